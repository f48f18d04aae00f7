// Package workspace owns the wiring between this machine and the engine: where
// files are, which adapter serves a host, and which repository and agent a
// command means.
package workspace

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/adrg/xdg"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
)

const programName = "gh-monitor"

// Options are a workspace's ways of speaking to the user. Only Warn is required.
type Options struct {
	Warn func(error)
	// Note is told what the user should know of a choice that was made for them. By default that is a warning.
	Note     func(text string)
	Debug    io.Writer
	Progress func(what string, rows int)
}

// Workspace is this user's agents. It is safe for concurrent use.
type Workspace struct {
	Store   settings.Store
	Machine *cycle.Machine
	env     forge.Env
	note    func(text string)

	mu       sync.Mutex
	registry settings.Registry // as last read
	clients  map[string]*forge.Client
}

// Open reads nothing yet.
func Open(opts Options) *Workspace {
	configDir, stateDir := filepath.Join(xdg.ConfigHome, programName), filepath.Join(xdg.StateHome, programName)
	if stateDir == configDir { // as on macOS and Windows
		stateDir = filepath.Join(stateDir, "state")
	}
	w := &Workspace{Store: settings.Store(configDir), clients: map[string]*forge.Client{}}
	w.note = opts.Note
	if w.note == nil {
		w.note = func(text string) { opts.Warn(errors.New(Spell(text))) }
	}
	w.env = forge.Env{Clock: forge.SystemClock{}, Memo: disk.Memo(filepath.Join(stateDir, ".notes")), Debug: opts.Debug, Progress: opts.Progress}
	w.Machine = &cycle.Machine{
		StateDir: stateDir, CacheDir: filepath.Join(xdg.CacheHome, programName), Clock: w.env.Clock, Sync: disk.Durable,
		Client: w.client, Branch: currentBranch, Command: w.command, Warn: opts.Warn,
		Engines: func() []*cycle.Engine {
			engines, _ := w.Engines()
			return engines
		},
	}
	return w
}

// Registry reads who is set up on this machine.
func (w *Workspace) Registry() settings.Registry {
	registry := w.Store.Registry()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.registry = registry
	return registry
}

func (w *Workspace) lastRegistry() settings.Registry {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.registry
}

// Engine reads an agent's settings.
func (w *Workspace) Engine(agent settings.Agent) (*cycle.Engine, error) {
	if len(agent.Checkouts) == 0 && !agent.Derived() {
		agent.Enlisted = w.enlistedIn(agent)
	}
	profile, err := w.Store.Load(agent.Scope())
	return &cycle.Engine{Machine: w.Machine, Agent: agent, Profile: profile}, err
}

// Engines lists every agent on this machine, and why any is left out.
func (w *Workspace) Engines() (engines []*cycle.Engine, broken []error) {
	registry := w.Registry()
	for _, agent := range registry.Agents {
		e, err := w.Engine(agent)
		if err == nil {
			err = registry.Problem(agent)
		}
		if err == nil {
			engines = append(engines, e)
		} else if !slices.ContainsFunc(broken, func(listed error) bool { return listed.Error() == err.Error() }) {
			broken = append(broken, err)
		}
	}
	return engines, broken
}
