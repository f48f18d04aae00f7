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
	// wakeStartupTime is how long one wake has the machine to itself. A command that runs
	// longer has started its agent, which may be waiting for the next one's answer.
	wakeStartupTime = time.Minute
	// leaseTimeout is how long a wake may take to get its events out of the log.
	leaseTimeout = 8 * time.Second
)

// worthWaking reports whether some event may start a turn.
func worthWaking(events []event.Event, wakeTimers []string, state harness.State, advisory bool) bool {
	return state != harness.Busy && slices.ContainsFunc(events, func(e event.Event) bool {
		switch timer := e.Type == event.TimeFired; {
		case timer && slices.Contains(wakeTimers, e.Watch):
			return true
		case advisory, e.Passive():
			return false
		default:
			return !timer || state != harness.Exited
		}
	})
}

// wakeRoute is a way to wake an agent.
type wakeRoute struct {
	// fit says how many of the events it can carry.
	fit  func([]event.Event) int
	wake func(context.Context, []event.Event) error
	// fold is set where a model reads the events as text.
	fold bool
}

// wakeRouteFor prefers the user's own command to the harness's way.
func (s *server) wakeRouteFor(e *cycle.Engine) (wakeRoute, bool) {
	if e.Profile.WakeCommand != "" {
		return wakeRoute{
			fit: func(events []event.Event) int { return len(events) },
			wake: func(ctx context.Context, events []event.Event) error {
				cmd := usercmd.New(ctx, e, e.Profile.WakeCommand, len(events), s.Output)
				cmd.Stdin = strings.NewReader(render.Events(render.JSONL, events, render.Style{}))
				return usercmd.Run(cmd)
			},
		}, true
	}
	waker, ok := s.Route(e)
	var text string
	return wakeRoute{
		fit: func(events []event.Event) (taken int) {
			style := render.Style{Program: workspace.Program()}
			text, taken = style.Fit(render.PRActivity, events, waker.Limit)
			return taken
		},
		wake: func(ctx context.Context, _ []event.Event) error { return waker.Wake(ctx, text) },
		fold: true,
	}, ok
}

// wakeNext wakes, of the agents that should be, the one woken least recently.
func (s *server) wakeNext(ctx context.Context) {
	if slices.ContainsFunc(s.agents, s.isStarting) {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(s.agents), func(a *agent) bool {
		return len(a.schedule.Pending) == 0 || !a.wakeStarted.IsZero() || a.engine.Profile.MaxWakes == 0 || !s.checkDue(a.history.Wake.nextAttempt(s.now))
	})
	slices.SortStableFunc(waiting, func(a, b *agent) int { return a.history.lastWake().Compare(b.history.lastWake()) })
	for _, a := range waiting {
		e := a.engine
		if e.Awaited() || !worthWaking(a.schedule.Pending, a.history.Timers, s.State(e), e.Profile.EventDelivery == "advisory") {
			continue
		}
		if by, ok := s.wakeRouteFor(e); ok && s.checkWakeLimit(a) {
			s.wake(ctx, a, by)
			return
		}
	}
}

// isStarting reports whether a wake of the agent still has the machine to itself.
func (s *server) isStarting(a *agent) bool {
	return !a.wakeStarted.IsZero() && !a.wakeCommandEnded.Load() && !s.checkDue(a.wakeStarted.Add(wakeStartupTime))
}

func (s *server) checkWakeLimit(a *agent) bool {
	var err error
	most := a.engine.Profile.MaxWakes
	if at := a.history.nextWakeAllowed(s.now, most); !s.checkDue(at) {
		err = fmt.Errorf("it has had its %d wakes of the hour; its events wait until %s, or raise max_wakes", most, at.Format(time.RFC3339))
	}
	s.warnOnce(a, &a.wakeLimitError, err)
	return err == nil
}

// wake books the attempt as a failure first, so that a command which takes serve
// down with it still counts.
func (s *server) wake(ctx context.Context, a *agent, by wakeRoute) {
	e, before := a.engine, a.history
	a.wakeStarted = s.now
	a.history.Wakes, a.history.Wake = append(before.recentWakes(s.now), s.now), before.Wake.withFailure(s.now)
	s.warn(a, a.history.save(e))
	a.wakeCommandRan.Store(false)
	a.wakeCommandEnded.Store(false)
	s.startJob(func() func() {
		leasing, cancel := context.WithTimeout(ctx, leaseTimeout)
		defer cancel()
		_, err := e.WakeWith(leasing, cycle.Delivery{
			Fold: by.fold,
			// A session that has exited is resumed with nobody there to allow a tool.
			Unattended: e.Profile.WakeCommand == "" && s.State(e) == harness.Exited,
			Fit: func(events []event.Event) int {
				if s.State(e) == harness.Busy || e.Awaited() {
					return 0
				}
				return by.fit(events)
			},
			Hand: func(events []event.Event) (int, error) {
				a.wakeCommandRan.Store(true)
				defer a.wakeCommandEnded.Store(true)
				s.Log("Waking %s: %s", agentLabel(e), describeEvents(events))
				return len(events), by.wake(ctx, events)
			},
		})
		return func() {
			a.wakeStarted, a.revision = time.Time{}, ""
			if a.history.Wake.Last = s.now; !a.wakeCommandRan.Load() {
				a.history.Wakes = before.Wakes
			}
			if err == nil {
				a.history.Wake = backoff{}
			} else if ctx.Err() == nil {
				s.warn(a, fmt.Errorf("the wake failed: %w; the events wait, and the next try is in %s", err, ref.Duration(a.history.Wake.delay())))
			}
			s.warn(a, a.history.save(e))
		}
	})
}

func describeEvents(events []event.Event) string {
	if len(events) == 1 {
		return string(events[0].Type)
	}
	return fmt.Sprintf("%s and %d more", events[0].Type, len(events)-1)
}
