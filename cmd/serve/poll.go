package serve

import (
	"context"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

const (
	// minPollBackoff is the first delay after a poll that left an agent due.
	minPollBackoff = 50 * time.Millisecond
	// timerRetryDelay is the pause after a timer could not be recorded.
	timerRetryDelay = 5 * time.Second
)

// pollIfDue starts a job that polls for the agent's whole group, if the agent is due.
func (s *server) pollIfDue(ctx context.Context, a *agent) {
	group := a.pollGroup
	alreadyPolling := s.pollingGroups[group] || !a.pollStarted.IsZero()
	if alreadyPolling || a.schedule.Read.IsZero() {
		return
	}
	if !s.dueOrSchedule(latest(a.schedule.Read, a.pollNotBefore)) {
		return
	}

	var members []*agent
	var engines []*cycle.Engine
	for _, member := range s.agents {
		if member.pollGroup == group && member.pollStarted.IsZero() && !member.pollNotBefore.After(s.now) {
			member.pollStarted = s.now
			members = append(members, member)
			engines = append(engines, member.engine)
		}
	}

	s.pollingGroups[group] = true
	allEngines := s.engines
	s.startJob(func() func() {
		results := cycle.Round(ctx, engines, allEngines)
		return func() {
			delete(s.pollingGroups, group)
			for i, member := range members {
				s.finishPoll(member, results[i])
			}
		}
	})
}

// finishPoll reports the errors of an agent's poll, and delays its next one if it is still due.
func (s *server) finishPoll(a *agent, result cycle.Turn) {
	a.pollStarted = time.Time{}
	a.invalidateSchedule()
	s.refreshSchedule(a)

	if a.logError == "" {
		s.warnOnce(a, &a.lockError, result.Err)
	}
	if result.Ran {
		s.warnOnce(a, &a.forgeError, result.Unread)
	}

	// A disk that takes no writes leaves every source due for ever, and must not drain a quota.
	stillDue := !a.schedule.Read.IsZero() && !a.schedule.Read.After(s.machine.Clock.Now())
	switch {
	case !stillDue:
		a.roundsLeftDue = 0
		return
	case result.CatchingUp:
		a.roundsLeftDue = 1 // just long enough for the agent's own commands to get its poll lock
	default:
		a.roundsLeftDue++
	}
	a.pollNotBefore = s.now.Add(forge.Backoff(a.roundsLeftDue, minPollBackoff, a.engine.Profile.Interval))
}

// fireTimers starts a job that records the agent's due timers. It is separate from polling, so that a slow
// forge cannot delay a timer.
func (s *server) fireTimers(ctx context.Context, a *agent) {
	if !a.timersStarted.IsZero() || a.schedule.Timer.IsZero() {
		return
	}
	if !s.dueOrSchedule(latest(a.schedule.Timer, a.timersNotBefore)) {
		return
	}

	a.timersStarted = s.now
	e := a.engine
	s.startJob(func() func() {
		_, err := e.Cycle(ctx, cycle.None, cycle.Delivery{})
		return func() {
			a.timersStarted = time.Time{}
			a.invalidateSchedule()
			s.warnOnce(a, &a.lockError, err)
			if err != nil {
				a.timersNotBefore = s.now.Add(timerRetryDelay)
			}
		}
	})
}
