package workspace

import (
	"context"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
)

// upkeepInterval is how often an idle session's branches are searched, and removed worktrees are looked for.
const upkeepInterval = 30 * time.Second

// upkeepTimer remembers when an agent's upkeep last ran.
type upkeepTimer struct{ last time.Time }

// startIfDue reports whether an agent's upkeep is due, by time or by a webhook delivery, and if
// so records it as begun.
func (t *upkeepTimer) startIfDue(e *cycle.Engine) bool {
	now := e.Clock.Now()
	intervalPassed := now.Sub(t.last).Abs() >= min(upkeepInterval, e.Profile.Interval)
	due := intervalPassed || e.Poked(e.Repo()).After(t.last)
	if due {
		t.last = now
	}
	return due
}

// KeepUpFor runs MaintainSession and RetireAbandoned for an agent's idle session, as its hooks do between
// turns, until the context ends. Whatever fails is tried again in the next round.
func (w *Workspace) KeepUpFor(ctx context.Context, e *cycle.Engine) {
	var timer upkeepTimer
	for e.Clock.Sleep(ctx, time.Second) == nil {
		if !timer.startIfDue(e) {
			continue
		}
		if fresh, err := w.Reload(e); err == nil {
			e = fresh
		}
		_, _ = w.MaintainSession(ctx, e, WhileIdle)
		_ = w.RetireAbandoned(ctx)
	}
}

// KeepUp does what KeepUpFor does, for every idle session that has no waiter to do it.
func (w *Workspace) KeepUp(ctx context.Context) {
	const pause = 5 * time.Second
	timers := map[string]*upkeepTimer{}
	for w.Machine.Clock.Sleep(ctx, pause) == nil {
		for _, e := range w.sessionsNeedingUpkeep(ctx) {
			if timers[e.Dir()] == nil {
				timers[e.Dir()] = &upkeepTimer{}
			}
			if timers[e.Dir()].startIfDue(e) {
				_, _ = w.MaintainSession(ctx, e, WhileIdle)
			}
		}
		_ = w.RetireAbandoned(ctx)
	}
}

// sessionsNeedingUpkeep lists the agents whose sessions are idle and have no waiter, or have
// exited before a pull request of theirs was followed.
func (w *Workspace) sessionsNeedingUpkeep(ctx context.Context) (engines []*cycle.Engine) {
	for _, binding := range harness.Bindings(w.Machine) {
		s := binding.Record(w.Machine)
		state := s.State()
		needsUpkeep := (state == harness.Idle && !s.HasWaiter()) || (state == harness.Exited && len(s.Pending) > 0)
		if !needsUpkeep {
			continue
		}
		if e, ok := w.bindingEngine(ctx, binding); ok {
			engines = append(engines, e)
		}
	}
	return engines
}
