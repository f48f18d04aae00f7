package cycle

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/watching"
)

// Turn is the result of a Round for one agent.
type Turn struct {
	// Ran is false if nothing was read for the agent.
	Ran bool
	// CatchingUp is set if the agent is still due because it is working through a backlog.
	CatchingUp bool
	// Unread is a failure to read a forge, and Err is a failure of the agent's log.
	Unread, Err error
}

// Round reads what is due for any of the agents, and delivers nothing. Each source is fetched once for a
// login, and applied to every agent that has it. An agent is skipped if another process is polling for it.
// everyone lists all agents of the machine, and is used in place of Machine.Engines.
func Round(ctx context.Context, agents, everyone []*Engine) []Turn {
	turns := make([]Turn, len(agents))
	if len(agents) == 0 {
		return turns
	}
	before := schedule.Invalidations(agents[0].CacheDir)
	runRound(ctx, agents, everyone, turns)

	// A webhook that arrived during the round may announce a change that the round's fetch missed.
	if !maps.Equal(before, schedule.Invalidations(agents[0].CacheDir)) {
		runRound(ctx, agents, everyone, turns)
	}
	return turns
}

// runRound reads first for the agents that are up to date, and then for those that are behind, so that one
// agent's backlog does not keep the others waiting or locked.
func runRound(ctx context.Context, engines, everyone []*Engine, turns []Turn) {
	upToDate, behind := map[int]*agent.Agent{}, map[int]*agent.Agent{}
	for i, e := range engines {
		a, err := e.openAmong(func() []*Engine { return everyone })
		a.Log.Impatient = true // one agent's stuck log must not hold up the others
		switch {
		case err != nil:
			turns[i].Err = err
		case a.Dormant():
			// There is nothing to read, and no files may be created for it.
		case schedule.Load(a).Behind():
			behind[i] = a
		default:
			upToDate[i] = a
		}
	}

	hosts := schedule.Hosts{}
	for _, agents := range []map[int]*agent.Agent{upToDate, behind} {
		p := &pass{hosts: hosts}
		polls := pollTogether(ctx, p, agents, turns)
		p.runEffects(ctx)
		p.pollForArchived(ctx, Due)

		for i, poll := range polls {
			turns[i].Err = poll.Agent.Log.Err()
			if poll.Tried && turns[i].Err == nil {
				catchingUp := poll.Schedule.Statuses[schedule.Home].CatchingUp
				turns[i] = Turn{Ran: true, Unread: poll.Err(), CatchingUp: catchingUp}
			}
		}
	}
}

// pollTogether runs a pass for those of the agents whose poll lock is free. Both agents and the result are
// keyed by the index in turns.
func pollTogether(ctx context.Context, p *pass, agents map[int]*agent.Agent, turns []Turn) map[int]*schedule.Poll {
	polls := map[int]*schedule.Poll{}
	for _, i := range slices.Sorted(maps.Keys(agents)) {
		unlock, err := lockIfFree(ctx, agents[i], optionalLockTimeout)
		turns[i].Err = err
		if unlock == nil {
			continue
		}
		defer unlock()
		polls[i] = p.add(agents[i])
		polls[i].Schedule.Served = true
	}
	p.run(ctx)
	return polls
}

// Schedule is what serve needs to know to plan its work for an agent.
type Schedule struct {
	// Read is when a Round has something to do for it, and Timer when a timer
	// is due. They are zero for never.
	Read, Timer time.Time
	// WakeTimers are the ids of the outstanding timers that were set with a wake.
	WakeTimers []string
	// FiredTimers are the ids of the timers whose event has not been delivered, leased or not.
	FiredTimers []string
	// Pending is the result of Engine.Pending.
	Pending []event.Event
	// ForUser is set if there are new entries for Notify.
	ForUser bool
}

// Schedule returns when the agent is next due, and what waits for delivery. It takes no lock and makes no
// request.
func (e *Engine) Schedule() (Schedule, error) {
	a, err := e.open()
	if err != nil {
		return Schedule{}, err
	}

	sources := schedule.Load(a)
	sources.Served = true

	s := Schedule{Read: sources.NextRead(), Timer: watching.NextTimer(a.View()), Pending: e.pending(a)}
	s.ForUser = len(inbox.Waiting(a.Log, inbox.Selection{Audience: event.User})) > 0
	for id, w := range a.View().Watches.All() {
		if w.Wake {
			s.WakeTimers = append(s.WakeTimers, id)
		}
	}

	for _, en := range inbox.List(a.View(), inbox.Entry.Undelivered) {
		if en.Event.Type == event.TimeFired {
			s.FiredTimers = append(s.FiredTimers, en.Event.Watch)
		}
	}
	return s, nil
}

// Poke makes every source in a repository due, for all agents.
func (m *Machine) Poke(repo forge.Repo) error {
	return schedule.Invalidate(m.CacheDir, repo, m.Clock.Now())
}

// Poked returns when Poke was last called for a repository, or zero.
func (m *Machine) Poked(repo forge.Repo) time.Time {
	return schedule.Invalidations(m.CacheDir)[repo.Key()]
}

func (m *Machine) serveLock() string { return filepath.Join(m.StateDir, ".serve.lock") }

// Served reports whether serve is running.
func (m *Machine) Served() bool { return disk.Held(m.serveLock()) }

// ClaimServing makes this process the machine's one serve.
func (m *Machine) ClaimServing(ctx context.Context) (release func(), err error) {
	// A call of Served holds the lock for an instant, so wait briefly.
	lockCtx, cancel := context.WithTimeout(ctx, optionalLockTimeout)
	defer cancel()
	release, err = disk.Lock(lockCtx, m.serveLock())
	if err != nil && ctx.Err() == nil && lockCtx.Err() != nil {
		return nil, fmt.Errorf("serve is already running, and holds %s; one serves every agent, so use that one or stop it first",
			m.serveLock())
	}
	return release, err
}
