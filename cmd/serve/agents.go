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

// pollGroup identifies the agents that share their reads: those with the same login and repository.
type pollGroup struct {
	login *forge.Client
	repo  string
}

// agent is the loop's state for one agent. A job may use only its engine and its atomic fields.
type agent struct {
	engine    *cycle.Engine
	pollGroup pollGroup
	history   history

	// schedule was computed at this revision of the agent's log. An empty revision forces a refresh.
	schedule cycle.Schedule
	revision string

	// These are the start times of the agent's jobs. Each is zero while that job is not running.
	pollStarted, timersStarted, wakeStarted, notifyStarted time.Time
	// The wake job sets these before and after it runs its command.
	wakeCommandRan, wakeCommandEnded atomic.Bool

	// roundsLeftDue counts the polls in a row after which the agent was still due.
	roundsLeftDue int
	// These delay the next poll and the next firing of timers.
	pollNotBefore, timersNotBefore time.Time

	logError, forgeError, lockError, wakeLimitError lastError
}

// invalidateSchedule makes the next refreshSchedule recompute the schedule, even if the log has not changed.
func (a *agent) invalidateSchedule() { a.revision = "" }

func agentLabel(e *cycle.Engine) string { return e.Agent.ID + " on " + e.Repo().Path() }

func (a *agent) hasRunningJob() bool {
	return !latest(a.pollStarted, a.timersStarted, a.wakeStarted, a.notifyStarted).IsZero()
}

// lastError is the text of the most recent error of one kind, so that a lasting error is reported once.
type lastError string

// update stores an error, which may be nil, and reports whether it is a new one.
func (last *lastError) update(err error) bool {
	if err == nil {
		*last = ""
		return false
	}
	previous := *last
	*last = lastError(err.Error())
	return *last != previous
}

// warn reports an agent's error, unless it is nil or only says that serve is stopping.
func (s *server) warn(a *agent, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		s.machine.Warn(fmt.Errorf("%s: %w", agentLabel(a.engine), err))
	}
}

// warnOnce reports an agent's error, unless it repeats the last one of its kind.
func (s *server) warnOnce(a *agent, last *lastError, err error) {
	if isNew := last.update(err); isNew {
		s.warn(a, err)
	}
}

// rescan picks up new agents and changed settings, and drops the agents that are gone.
func (s *server) rescan() {
	s.lastRescan = s.now
	s.engines = s.machine.Engines()
	s.warnOfBrokenSettings()

	previous := map[string]*agent{}
	for _, a := range s.agents {
		previous[a.engine.Dir()] = a
	}

	s.agents = nil
	for _, e := range s.engines {
		a := previous[e.Dir()]
		delete(previous, e.Dir())
		if a == nil {
			a = &agent{engine: e, history: loadHistory(e)}
			s.Log("Serving %s", agentLabel(e))
		}
		a.setEngine(e)
		s.agents = append(s.agents, a)
	}

	for _, gone := range previous {
		if gone.hasRunningJob() {
			s.agents = append(s.agents, gone)
		}
	}
}

func (s *server) warnOfBrokenSettings() {
	if s.Broken == nil {
		return
	}
	err := errors.Join(s.Broken()...)
	if isNew := s.settingsError.update(err); isNew {
		s.machine.Warn(fmt.Errorf("some agents are not served until their settings are fixed: %w", err))
	}
}

// setEngine gives the agent a newly loaded engine, and invalidates its schedule if its settings have changed.
func (a *agent) setEngine(e *cycle.Engine) {
	client, _ := e.Client(e.Agent, e.Repo().Host) // its next poll reports a failure
	group := pollGroup{login: client, repo: e.Repo().Key()}
	if group != a.pollGroup || !reflect.DeepEqual(e.Profile, a.engine.Profile) {
		a.invalidateSchedule()
	}
	a.pollGroup = group
	a.engine = e
}

// refreshSchedule recomputes an agent's schedule if its log has changed. A log that could not be read is
// tried again at each rescan.
func (s *server) refreshSchedule(a *agent) {
	revision := a.engine.Revision()
	retry := a.logError != "" && s.lastRescan.Equal(s.now)
	if revision == a.revision && !retry {
		return
	}

	schedule, err := a.engine.Schedule()
	a.schedule = schedule
	a.revision = revision
	s.warnOnce(a, &a.logError, err)
	if err == nil {
		s.rememberWakeTimers(a)
	}
}

// rememberWakeTimers stores which of the agent's timers were set with --wake, since a timer's event does not
// say so. A fired timer is kept while a delivery has leased it, because that delivery may fail.
func (s *server) rememberWakeTimers(a *agent) {
	timers := slices.Clone(a.schedule.WakeTimers)
	for _, id := range a.history.Timers {
		if slices.Contains(a.schedule.FiredTimers, id) {
			timers = append(timers, id)
		}
	}
	slices.Sort(timers)

	if !slices.Equal(timers, a.history.Timers) {
		a.history.Timers = timers
		s.saveHistory(a)
	}
}

// saveHistory writes the agent's history to disk, and warns if that fails.
func (s *server) saveHistory(a *agent) { s.warn(a, a.history.save(a.engine)) }
