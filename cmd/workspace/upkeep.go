package workspace

import (
	"context"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
)

// upkeepInterval is how often an idle session's branches are looked at, and worktrees are checked for.
const upkeepInterval = 30 * time.Second

// upkeepTimer says when upkeep is due.
type upkeepTimer struct{ last time.Time }

// startIfDue reports whether it is time for another round for an agent, and counts that round as begun.
func (c *upkeepTimer) startIfDue(e *cycle.Engine) bool {
	now := e.Clock.Now()
	if now.Sub(c.last).Abs() < min(upkeepInterval, e.Profile.Interval) && !e.Poked(e.Repo()).After(c.last) {
		return false
	}
	c.last = now
	return true
}

// KeepUpFor does for an agent's idle session what its hooks do between turns, until the
// context ends. What fails is tried again in the next round.
func (w *Workspace) KeepUpFor(ctx context.Context, e *cycle.Engine) {
	var clock upkeepTimer
	for e.Clock.Sleep(ctx, time.Second) == nil {
		if !clock.startIfDue(e) {
			continue
		}
		if fresh, err := w.Reload(e); err == nil {
			e = fresh
		}
		_, _ = w.MaintainSession(ctx, e, WhileIdle)
		_ = w.RetireAbandoned(ctx)
	}
}

// KeepUp is KeepUpFor for every idle session that has no waiter to do it.
func (w *Workspace) KeepUp(ctx context.Context) {
	const pause = 5 * time.Second
	clocks := map[string]*upkeepTimer{}
	for w.Machine.Clock.Sleep(ctx, pause) == nil {
		for _, e := range w.sessionsNeedingUpkeep(ctx) {
			if clocks[e.Dir()] == nil {
				clocks[e.Dir()] = &upkeepTimer{}
			}
			if clocks[e.Dir()].startIfDue(e) {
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
		needsUpkeep := state == harness.Idle && !s.HasWaiter() || state == harness.Exited && len(s.Pending) > 0
		if !needsUpkeep {
			continue
		}
		if e, ok := w.bindingEngine(ctx, binding); ok {
			engines = append(engines, e)
		}
	}
	return engines
}
