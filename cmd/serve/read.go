package serve

import (
	"context"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
)

const (
	// firstRest is the pause after a round that left an agent due.
	firstRest = 50 * time.Millisecond
	// roundPatience is how long a timer or a wake waits for a round that holds its agent's log.
	roundPatience = 500 * time.Millisecond
	// timerRetry is the pause after a timer could not be recorded.
	timerRetry = 5 * time.Second
)

// read starts a round for the agent's crew, if the agent is due.
func (s *server) read(ctx context.Context, due *agent) {
	team := due.crew
	if s.rounds[team] != nil || !due.reading.IsZero() || due.outlook.Read.IsZero() || !s.reached(latest(due.outlook.Read, due.rest)) {
		return
	}
	var members []*agent
	var engines []*cycle.Engine
	for _, a := range s.agents {
		if a.crew == team && a.reading.IsZero() && !a.rest.After(s.now) {
			a.reading, members, engines = s.now, append(members, a), append(engines, a.engine)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	s.rounds[team] = cancel
	everyone := s.engines
	s.start(func() func() {
		defer cancel()
		turns := cycle.Round(ctx, engines, everyone)
		return func() {
			delete(s.rounds, team)
			for i, a := range members {
				s.tookTurn(a, turns[i])
			}
		}
	})
}

func (s *server) tookTurn(a *agent, turn cycle.Turn) {
	a.reading, a.revision = time.Time{}, ""
	if s.look(a); a.logTrouble == "" {
		s.warnOnce(a, &a.lockTrouble, turn.Err)
	}
	if turn.Ran {
		s.warnOnce(a, &a.forgeTrouble, turn.Unread)
	}
	// A disk that takes no writes leaves every source due for ever, and must not drain a quota.
	if a.outlook.Read.After(s.machine.Clock.Now()) || a.outlook.Read.IsZero() {
		a.restless = 0
		return
	}
	a.restless++
	a.rest = s.now.Add(forge.Backoff(a.restless, firstRest, a.engine.Profile.Interval))
}

// overtake breaks off the agent's round for a job that has been waiting since
// then. What the round has read is kept, and the rest stays due.
func (s *server) overtake(a *agent, since time.Time) {
	limit := since.Add(roundPatience)
	if cancel := s.rounds[a.crew]; cancel != nil && !a.reading.IsZero() && a.reading.Before(limit) && s.reached(limit) {
		cancel()
	}
}

// fireTimers needs no forge.
func (s *server) fireTimers(ctx context.Context, a *agent) {
	if !a.firing.IsZero() {
		s.overtake(a, a.firing)
		return
	}
	if a.outlook.Timer.IsZero() || !s.reached(latest(a.outlook.Timer, a.timerRest)) {
		return
	}
	a.firing = s.now
	e := a.engine
	s.start(func() func() {
		_, err := e.Cycle(ctx, cycle.None, cycle.Delivery{})
		return func() {
			a.firing, a.revision = time.Time{}, ""
			if s.warnOnce(a, &a.lockTrouble, err); err != nil {
				a.timerRest = s.now.Add(timerRetry)
			}
		}
	})
}
