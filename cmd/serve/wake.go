package serve

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/internal/usercmd"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

const (
	// wakeStartupTime is how long a running wake holds back the wakes of other agents. A command that runs
	// longer has started its agent, which may be waiting for the next agent's answer.
	wakeStartupTime = time.Minute
	// leaseTimeout is how long a wake may take to lease its events from the log.
	leaseTimeout = 8 * time.Second
)

// worthWaking reports whether any of the events should start a turn. wakeTimers are the ids of the timers
// that were set with --wake. advisory is set if event_delivery says that events wait for a prompt.
func worthWaking(events []event.Event, wakeTimers []string, state harness.State, advisory bool) bool {
	if state == harness.Busy {
		return false
	}

	return slices.ContainsFunc(events, func(e event.Event) bool {
		isTimer := e.Type == event.TimeFired
		switch {
		case isTimer && slices.Contains(wakeTimers, e.Watch):
			return true
		case advisory, e.Passive():
			return false
		case isTimer:
			return state != harness.Exited // only --wake lets a timer resume a session
		}
		return true
	})
}

// wakeRoute is a way to wake an agent.
type wakeRoute struct {
	// fit returns how many of the events one wake can carry. It is called before wake.
	fit  func([]event.Event) int
	wake func(context.Context, []event.Event) error
	// fold is the value for cycle.Delivery.Fold. It is set where a model reads the events as text.
	fold bool
}

// wakeRouteFor returns the way to wake an agent, if there is one: its wake_command, or else its harness.
func (s *server) wakeRouteFor(e *cycle.Engine) (wakeRoute, bool) {
	if e.Profile.WakeCommand != "" {
		return s.commandRoute(e), true
	}
	waker, ok := s.Route(e)
	return harnessRoute(waker), ok
}

// commandRoute returns the route that runs wake_command, with the events as JSON lines on its stdin.
func (s *server) commandRoute(e *cycle.Engine) wakeRoute {
	return wakeRoute{
		fit: func(events []event.Event) int { return len(events) },
		wake: func(ctx context.Context, events []event.Event) error {
			cmd := usercmd.New(ctx, e, e.Profile.WakeCommand, len(events), s.Output)
			cmd.Stdin = strings.NewReader(render.Events(render.JSONL, events, render.Style{}))
			return usercmd.Run(cmd)
		},
	}
}

// harnessRoute returns the route that starts a turn in a harness, with the text that fit has rendered.
func harnessRoute(waker harness.Waker) wakeRoute {
	var text string
	return wakeRoute{
		fit: func(events []event.Event) (taken int) {
			style := render.Style{Program: workspace.Program()}
			text, taken = style.Fit(render.PRActivity, events, waker.Limit)
			return taken
		},
		wake: func(ctx context.Context, _ []event.Event) error { return waker.Wake(ctx, text) },
		fold: true,
	}
}

// wakeNext wakes at most one agent: of those that need it, the one that was woken least recently.
func (s *server) wakeNext(ctx context.Context) {
	if slices.ContainsFunc(s.agents, s.isStarting) {
		return
	}

	for _, a := range s.wakeCandidates() {
		e := a.engine
		advisory := e.Profile.EventDelivery == "advisory"
		if e.Awaited() || !worthWaking(a.schedule.Pending, a.history.Timers, s.State(e), advisory) {
			continue
		}
		route, ok := s.wakeRouteFor(e)
		if !ok {
			continue
		}
		if s.checkWakeLimit(a) {
			s.wake(ctx, a, route)
			return
		}
	}
}

// wakeCandidates returns the agents that have pending events and may be woken now, least recently woken first.
func (s *server) wakeCandidates() []*agent {
	var candidates []*agent
	for _, a := range s.agents {
		if len(a.schedule.Pending) == 0 || !a.wakeStarted.IsZero() || a.engine.Profile.MaxWakes == 0 {
			continue
		}
		if s.dueOrSchedule(a.history.Wake.nextAttempt(s.now)) {
			candidates = append(candidates, a)
		}
	}

	slices.SortStableFunc(candidates, func(a, b *agent) int {
		return a.history.lastWake().Compare(b.history.lastWake())
	})
	return candidates
}

// isStarting reports whether the agent's wake is running and is still within wakeStartupTime.
func (s *server) isStarting(a *agent) bool {
	if a.wakeStarted.IsZero() || a.wakeCommandEnded.Load() {
		return false
	}
	return !s.dueOrSchedule(a.wakeStarted.Add(wakeStartupTime))
}

// checkWakeLimit reports whether max_wakes allows another wake now, and warns once if it does not.
func (s *server) checkWakeLimit(a *agent) bool {
	maxWakes := a.engine.Profile.MaxWakes
	allowedAt := a.history.nextWakeAllowed(s.now, maxWakes)

	var err error
	if !s.dueOrSchedule(allowedAt) {
		err = fmt.Errorf("it has reached the limit of %d wakes an hour, so its events wait until %s; "+
			"raise max_wakes to allow more",
			maxWakes, allowedAt.Format(time.RFC3339))
	}
	s.warnOnce(a, &a.wakeLimitError, err)
	return err == nil
}

// wake starts a job that wakes the agent. It first saves the attempt as a failure, so that a command which
// takes serve down with it still counts.
func (s *server) wake(ctx context.Context, a *agent, route wakeRoute) {
	earlierWakes := a.history.Wakes
	a.history.Wakes = append(a.history.recentWakes(s.now), s.now)
	a.history.Wake = a.history.Wake.withFailure(s.now)
	s.saveHistory(a)

	a.wakeStarted = s.now
	a.wakeCommandRan.Store(false)
	a.wakeCommandEnded.Store(false)
	e := a.engine
	s.startJob(func() func() {
		err := s.runWake(ctx, a, e, route)
		return func() { s.finishWake(ctx, a, earlierWakes, err) }
	})
}

// runWake leases the agent's events and passes them to the route. It runs outside the loop, so it is given
// the engine: the loop may replace a.engine meanwhile.
func (s *server) runWake(ctx context.Context, a *agent, e *cycle.Engine, route wakeRoute) error {
	leaseCtx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()

	_, err := e.WakeWith(leaseCtx, cycle.Delivery{
		Fold: route.fold,
		// A session that has exited is resumed with nobody there to allow a tool.
		Unattended: e.Profile.WakeCommand == "" && s.State(e) == harness.Exited,
		Fit: func(events []event.Event) int {
			if s.State(e) == harness.Busy || e.Awaited() {
				return 0
			}
			return route.fit(events)
		},
		Hand: func(events []event.Event) (int, error) {
			a.wakeCommandRan.Store(true)
			defer a.wakeCommandEnded.Store(true)
			s.Log("Waking %s: %s", agentLabel(e), describeEvents(events))
			return len(events), route.wake(ctx, events)
		},
	})
	return err
}

// finishWake records how a wake went. If no command ran, the attempt does not count against max_wakes.
func (s *server) finishWake(ctx context.Context, a *agent, earlierWakes []time.Time, err error) {
	a.wakeStarted = time.Time{}
	a.invalidateSchedule()

	a.history.Wake.Last = s.now
	if !a.wakeCommandRan.Load() {
		a.history.Wakes = earlierWakes
	}
	if err == nil {
		a.history.Wake = backoff{}
	} else if ctx.Err() == nil {
		s.warn(a, fmt.Errorf("the wake failed: %w; the events wait, and the next try is in %s",
			err, ref.Duration(a.history.Wake.delay())))
	}
	s.saveHistory(a)
}

func describeEvents(events []event.Event) string {
	if len(events) == 1 {
		return string(events[0].Type)
	}
	return fmt.Sprintf("%s and %d more", events[0].Type, len(events)-1)
}
