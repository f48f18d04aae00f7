package hook

import (
	"context"
	"fmt"
	"time"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/event"
)

// upkeepTimeout is the part of a hook's Deadline that runUpkeep may take.
const upkeepTimeout = 3 * time.Second

// runUpkeep retires the agents of worktrees that are gone, and searches for the pull requests of the
// session's branches. A later hook or the waiter repeats whatever fails, so a failure is shown only at a
// session's start.
func (inv *invocation) runUpkeep(ctx context.Context, occasion workspace.Occasion) {
	ctx, cancel := context.WithTimeout(ctx, upkeepTimeout)
	defer cancel()

	_ = inv.hook.Space.RetireAbandoned(ctx)
	if occasion == workspace.ForGreeting && inv.sessionIsNew {
		occasion = workspace.AtOpening
	}

	pull, err := inv.hook.Space.MaintainSession(ctx, inv.engine, occasion)
	inv.branchPull = pull
	if err != nil {
		cause := render.OneLine(event.ClipError(err, 200))
		notice := fmt.Sprintf("this session's pull request could not be looked up or followed (%s)", cause)
		inv.userNotices = append(inv.userNotices, notice)
	}
}
