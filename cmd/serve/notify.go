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

// notifyUser starts a job that runs notify_command, if the agent has new entries for the user's inbox.
func (s *server) notifyUser(ctx context.Context, a *agent) {
	e := a.engine
	if !a.schedule.ForUser || e.Profile.NotifyCommand == "" || !a.notifyStarted.IsZero() {
		return
	}
	if !s.dueOrSchedule(a.history.Notify.nextAttempt(s.now)) {
		return
	}

	a.notifyStarted = s.now
	s.startJob(func() func() {
		err := e.Notify(ctx, func(entries []cycle.Entry) error {
			events := make([]event.Event, len(entries))
			for i, entry := range entries {
				events[i] = entry.Event
			}
			s.Log("Notifying the user about %s: %s", agentLabel(e), describeEvents(events))
			return <-notify.Start(ctx, e, entries, s.Output)
		})
		return func() { s.finishNotify(ctx, a, err) }
	})
}

// finishNotify records how notify_command went. A failure while serve is stopping does not count.
func (s *server) finishNotify(ctx context.Context, a *agent, err error) {
	a.notifyStarted = time.Time{}
	a.invalidateSchedule()

	switch {
	case err != nil && ctx.Err() == nil:
		a.history.Notify = a.history.Notify.withFailure(s.now)
		s.warn(a, fmt.Errorf("notify_command failed: %w; "+
			"`gh monitor inbox --user` has the events, and the next try is in %s",
			err, ref.Duration(a.history.Notify.delay())))
		s.saveHistory(a)
	case err == nil && a.history.Notify.Failures > 0:
		a.history.Notify = backoff{}
		s.saveHistory(a)
	}
}
