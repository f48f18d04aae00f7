// Package cycletest sets up agents for tests. They run the real engine and journal in a temporary directory,
// against any World and with an injected clock.
package cycletest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// Machine is one user's machine. Its agents share Roster.
type Machine struct {
	*cycle.Machine
	Roster bus.Roster
	// Worlds are the forges that it can reach; the first holds its agents.
	Worlds []forgetest.World

	t        forgetest.TB
	env      forge.Env
	mu       sync.Mutex
	agents   []*Agent
	clients  map[string]*forge.Client
	warnings []string
}

// New makes a machine whose local clock is clock.
func New(t forgetest.TB, clock forge.Clock, worlds ...forgetest.World) *Machine {
	dir := t.TempDir()
	m := &Machine{
		Roster:  bus.Roster{},
		Worlds:  worlds,
		t:       t,
		env:     forgetest.NewEnv(clock),
		clients: map[string]*forge.Client{},
	}

	m.Machine = &cycle.Machine{
		StateDir:  filepath.Join(dir, "state"),
		CacheDir:  filepath.Join(dir, "cache"),
		Clock:     clock,
		Sync:      disk.Volatile,
		Client:    m.client,
		Engines:   m.engines,
		HeadStart: time.Minute, // long, so that the 👀 comes first even on a busy machine
		// A checkout's name stands for the branch that it is on.
		Branch: func(_ context.Context, checkout string) (string, string) { return "", checkout },
		Command: func(_ settings.Agent, args ...string) string {
			return ref.Shell(slices.Concat([]string{"gh", "monitor"}, args)...)
		},
		Warn: func(err error) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.warnings = append(m.warnings, err.Error())
		},
	}
	return m
}

// client returns the client for an agent's login on a host, building it on first use.
func (m *Machine) client(agent settings.Agent, host string) (*forge.Client, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.Worlds, func(w forgetest.World) bool { return w.Repo().Host == host })
	if i < 0 {
		return nil, forge.Errorf(forge.LoginNeeded, "add its World", "there is no login for %s", host)
	}
	key := host + " " + agent.Login
	if m.clients[key] == nil {
		m.clients[key] = m.Worlds[i].Client(forgetest.User(agent.Login), m.env)
	}
	return m.clients[key], nil
}

func (m *Machine) engines() (all []*cycle.Engine) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, a := range m.agents {
		all = append(all, a.Engine)
	}
	return all
}

// Warnings returns the warnings so far, one on each line, and forgets them.
func (m *Machine) Warnings() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	text := strings.Join(m.warnings, "\n")
	m.warnings = nil
	return text
}

// Agent is an agent's engine, with helpers that fail the test on an error.
type Agent struct {
	*cycle.Engine
	t forgetest.TB
}

// Agent creates an agent and puts it on the roster, as init does. Each setting is NAME=VALUE.
func (m *Machine) Agent(id string, login forgetest.User, set ...string) *Agent {
	m.t.Helper()
	m.Roster.Add(string(login), id)
	return m.add(id, login, set)
}

// Derived makes the agent of a worktree, as a hook does. It is not on the roster.
func (m *Machine) Derived(id, worktree string, login forgetest.User, set ...string) *Agent {
	m.t.Helper()
	a := m.add(id, login, set)
	a.Agent.Worktree = worktree
	return a
}

func (m *Machine) add(id string, login forgetest.User, set []string) *Agent {
	m.t.Helper()
	a := &Agent{
		t: m.t,
		Engine: &cycle.Engine{
			Machine: m.Machine,
			Agent: settings.Agent{
				Repository: settings.NewRepository(m.Worlds[0].Repo()),
				ID:         id,
				Login:      string(login),
			},
			Profile: settings.Profile{Settings: settings.Defaults(), Roster: m.Roster},
		},
	}

	a.Set(set...)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.agents = append(m.agents, a)
	return a
}

// Set changes settings. Each is NAME=VALUE.
func (a *Agent) Set(set ...string) {
	a.t.Helper()
	for _, pair := range set {
		name, value, _ := strings.Cut(pair, "=")
		setting, err := settings.Find(name)
		a.Must(err)
		a.Must(setting.Set(&a.Profile.Settings, value))
	}
}

// Must fails the test on an error.
func (a *Agent) Must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatalf("%s: %v", a.Agent.ID, err)
	}
}

// Try runs a cycle and returns what it delivered and what it could not read.
func (a *Agent) Try(mode cycle.PollMode) (events []event.Event, unread error) {
	a.t.Helper()
	report, err := a.Cycle(context.Background(), mode, Into(&events))
	a.Must(err)
	return events, report.Unread
}

// Tick runs a cycle and returns what it delivered. It fails the test if anything could not be read.
func (a *Agent) Tick() []event.Event {
	a.t.Helper()
	events, unread := a.Try(cycle.All)
	a.Must(unread)
	return events
}

// Resume is Tick for the first cycle after a restart.
func (a *Agent) Resume() (events []event.Event) {
	a.t.Helper()
	delivery := Into(&events)
	delivery.Resume = true
	report, err := a.Cycle(context.Background(), cycle.All, delivery)
	a.Must(err)
	a.Must(report.Unread)
	return events
}

// Wipe deletes the agent's state and cache, and keeps its settings.
func (a *Agent) Wipe() {
	a.t.Helper()
	a.Must(os.RemoveAll(a.Dir()))
	a.Must(os.RemoveAll(filepath.Join(a.CacheDir, a.Agent.Dir())))
}

// Into returns a Delivery that accepts every event and appends it to events.
func Into(events *[]event.Event) cycle.Delivery {
	return cycle.Delivery{Hand: func(batch []event.Event) (int, error) {
		*events = append(*events, batch...)
		return len(batch), nil
	}}
}

// Brief formats events as "type[flag,flag] type", with the flags sorted, so that a test can compare them.
func Brief(events []event.Event) string {
	briefs := make([]string, len(events))
	for i, e := range events {
		briefs[i] = string(e.Type)
		if len(e.Flags) == 0 {
			continue
		}

		var flags []string
		for _, flag := range e.Flags {
			flags = append(flags, string(flag))
		}
		slices.Sort(flags)
		briefs[i] += "[" + strings.Join(flags, ",") + "]"
	}
	return strings.Join(briefs, " ")
}
