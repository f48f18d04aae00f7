package serve

import (
	"context"
	"fmt"
	"time"

	"gh-monitor/cmd/internal/notify"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

// notifyUser runs notify_command for what has newly come to wait for the user.
func (s *server) notifyUser(ctx context.Context, a *agent) {
	e := a.engine
	if !a.schedule.ForUser || e.Profile.NotifyCommand == "" || !a.notifyStarted.IsZero() || !s.checkDue(a.history.Notify.nextAttempt(s.now)) {
		return
	}
	a.notifyStarted = s.now
	s.startJob(func() func() {
		err := e.Notify(ctx, func(entries []cycle.Entry) error {
			events := make([]event.Event, len(entries))
			for i, entry := range entries {
				events[i] = entry.Event
			}
			s.Log("Telling the user about %s: %s", agentLabel(e), describeEvents(events))
			return <-notify.Start(ctx, e, entries, s.Output)
		})
		return func() {
			a.notifyStarted, a.revision = time.Time{}, ""
			switch {
			case err != nil && ctx.Err() == nil:
				a.history.Notify = a.history.Notify.withFailure(s.now)
				s.warn(a, fmt.Errorf("notify_command failed: %w; `gh monitor inbox --user` has the events, and the next try is in %s", err, ref.Duration(a.history.Notify.delay())))
			case err == nil && a.history.Notify.Failures > 0:
				a.history.Notify = backoff{}
			default:
				return
			}
			s.warn(a, a.history.save(e))
		}
	})
}
