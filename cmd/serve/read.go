package serve

import (
	"context"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

const (
	// minPollBackoff is the pause after a round that left an agent due.
	minPollBackoff = 50 * time.Millisecond
	// timerRetryDelay is the pause after a timer could not be recorded.
	timerRetryDelay = 5 * time.Second
)

// pollIfDue starts a round for the agent's group, if the agent is due.
func (s *server) pollIfDue(ctx context.Context, due *agent) {
	group := due.pollGroup
	if s.pollingGroups[group] || !due.pollStarted.IsZero() || due.schedule.Read.IsZero() || !s.checkDue(latest(due.schedule.Read, due.pollNotBefore)) {
		return
	}
	var members []*agent
	var engines []*cycle.Engine
	for _, a := range s.agents {
		if a.pollGroup == group && a.pollStarted.IsZero() && !a.pollNotBefore.After(s.now) {
			a.pollStarted = s.now
			members = append(members, a)
			engines = append(engines, a.engine)
		}
	}
	s.pollingGroups[group] = true
	everyone := s.engines
	s.startJob(func() func() {
		turns := cycle.Round(ctx, engines, everyone)
		return func() {
			delete(s.pollingGroups, group)
			for i, a := range members {
				s.finishPoll(a, turns[i])
			}
		}
	})
}

// finishPoll reports how an agent's part in a round went, and rests an agent that is still due.
func (s *server) finishPoll(a *agent, turn cycle.Turn) {
	a.pollStarted, a.revision = time.Time{}, ""
	s.refreshSchedule(a)
	if a.logError == "" {
		s.warnOnce(a, &a.lockError, turn.Err)
	}
	if turn.Ran {
		s.warnOnce(a, &a.forgeError, turn.Unread)
	}

	// A disk that takes no writes leaves every source due for ever, and must not drain a quota.
	stillDue := !a.schedule.Read.IsZero() && !a.schedule.Read.After(s.machine.Clock.Now())
	switch {
	case !stillDue:
		a.roundsLeftDue = 0
		return
	case turn.CatchingUp:
		a.roundsLeftDue = 1 // just long enough for the agent's own commands to get its poll lock
	default:
		a.roundsLeftDue++
	}
	a.pollNotBefore = s.now.Add(forge.Backoff(a.roundsLeftDue, minPollBackoff, a.engine.Profile.Interval))
}

// fireTimers records the timers that are due. That needs no forge, so no round holds it up.
func (s *server) fireTimers(ctx context.Context, a *agent) {
	if !a.timersStarted.IsZero() || a.schedule.Timer.IsZero() || !s.checkDue(latest(a.schedule.Timer, a.timersNotBefore)) {
		return
	}
	a.timersStarted = s.now
	e := a.engine
	s.startJob(func() func() {
		_, err := e.Cycle(ctx, cycle.None, cycle.Delivery{})
		return func() {
			a.timersStarted, a.revision = time.Time{}, ""
			s.warnOnce(a, &a.lockError, err)
			if err != nil {
				a.timersNotBefore = s.now.Add(timerRetryDelay)
			}
		}
	})
}
