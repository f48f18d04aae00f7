package serve

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

// pollGroup names the agents that share their reads.
type pollGroup struct {
	login *forge.Client
	repo  string
}

// agent is what the loop knows of one agent. Jobs get only its engine and the atomics.
type agent struct {
	engine    *cycle.Engine
	pollGroup pollGroup
	history   history

	// schedule is as of revision. An empty revision asks for a new look.
	schedule cycle.Schedule
	revision string

	// When its jobs began, or zero for one that is not running.
	pollStarted, timersStarted, wakeStarted, notifyStarted time.Time
	// wakeCommandRan and ended are set by the wake job, around its command.
	wakeCommandRan, wakeCommandEnded atomic.Bool
	// roundsLeftDue counts the rounds in a row that left it due.
	roundsLeftDue int
	// It is not read before rest, nor are its timers fired before timersNotBefore.
	pollNotBefore, timersNotBefore time.Time

	logError, forgeError, lockError, wakeLimitError lastError
}

func agentLabel(e *cycle.Engine) string { return e.Agent.ID + " on " + e.Repo().Path() }

func (a *agent) hasRunningJob() bool {
	return !latest(a.pollStarted, a.timersStarted, a.wakeStarted, a.notifyStarted).IsZero()
}

// lastError is the trouble last told, so that lasting trouble is told once.
type lastError string

func (c *lastError) update(err error) bool {
	old := *c
	if *c = ""; err != nil {
		*c = lastError(err.Error())
	}
	return err != nil && *c != old
}

func (s *server) warn(a *agent, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		s.machine.Warn(fmt.Errorf("%s: %w", agentLabel(a.engine), err))
	}
}

func (s *server) warnOnce(a *agent, c *lastError, err error) {
	if c.update(err) {
		s.warn(a, err)
	}
}

// rescan takes up new agents and new settings, and lets go of agents that are gone.
func (s *server) rescan() {
	s.lastRescan, s.engines = s.now, s.machine.Engines()
	if s.Broken != nil {
		if err := errors.Join(s.Broken()...); s.settingsError.update(err) {
			s.machine.Warn(fmt.Errorf("some agents are not served until their settings are mended: %w", err))
		}
	}
	old := map[string]*agent{}
	for _, a := range s.agents {
		old[a.engine.Dir()] = a
	}
	s.agents = nil
	for _, e := range s.engines {
		a := old[e.Dir()]
		if delete(old, e.Dir()); a == nil {
			a = &agent{engine: e, history: loadHistory(e)}
			s.Log("Serving %s", agentLabel(e))
		}
		client, _ := e.Client(e.Agent, e.Repo().Host) // its cycle reports a failure
		if group := (pollGroup{client, e.Repo().Key()}); group != a.pollGroup || !reflect.DeepEqual(e.Profile, a.engine.Profile) {
			a.pollGroup, a.revision = group, ""
		}
		a.engine, s.agents = e, append(s.agents, a)
	}
	for _, a := range old {
		if a.hasRunningJob() {
			s.agents = append(s.agents, a)
		}
	}
}

// refreshSchedule renews an agent's schedule if anything has changed.
func (s *server) refreshSchedule(a *agent) {
	revision := a.engine.Revision()
	if retry := a.logError != "" && s.lastRescan.Equal(s.now); revision == a.revision && !retry {
		return
	}
	schedule, err := a.engine.Schedule()
	a.schedule, a.revision = schedule, revision
	if s.warnOnce(a, &a.logError, err); err != nil {
		return
	}
	// An event does not say that its timer had a wake, so the ledger does. It
	// keeps a timer that some delivery has leased, since that may fail.
	timers := slices.Clone(schedule.WakeTimers)
	for _, id := range a.history.Timers {
		if slices.Contains(schedule.FiredTimers, id) {
			timers = append(timers, id)
		}
	}
	if slices.Sort(timers); !slices.Equal(timers, a.history.Timers) {
		a.history.Timers = timers
		s.warn(a, a.history.save(a.engine))
	}
}
