package hook

import (
	"context"
	"fmt"
	"strings"
	"time"

	ghtext "github.com/cli/go-gh/v2/pkg/text"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/event"
)

// upkeepTimeout is the part of a hook's Deadline that looking around may take.
const upkeepTimeout = 3 * time.Second

// runUpkeep retires the agents of worktrees that are gone, and looks for the pull requests of the
// session's branches. A later hook or the waiter repeats what fails, so only a session's start tells of it.
func (v *invocation) runUpkeep(ctx context.Context, occasion workspace.Occasion) {
	ctx, cancel := context.WithTimeout(ctx, upkeepTimeout)
	defer cancel()

	_ = v.Space.RetireAbandoned(ctx)
	if occasion == workspace.ForGreeting && v.sessionIsNew {
		occasion = workspace.AtOpening
	}

	var err error
	if v.branchPull, err = v.Space.MaintainSession(ctx, v.Engine, occasion); err != nil {
		cause := render.OneLine(event.ClipError(err, 200))
		v.userNotices = append(v.userNotices, fmt.Sprintf("this session's pull request could not be looked up or followed (%s)", cause))
	}
}

// userMessage returns what the user is shown when a session starts, or nothing. The model does not see it.
func (v *invocation) userMessage() string {
	if v.input.phase != sessionStart || v.input.cause == "compact" || v.session.Harness == harness.OpenCode {
		return ""
	}

	var parts []string
	engines, _ := v.Space.Engines()
	if waiting, _ := workspace.UserInbox(engines); len(waiting) == 1 {
		parts = append(parts, fmt.Sprintf("1 entry waits for you in `%s inbox --user`", workspace.Program()))
	} else if len(waiting) > 1 {
		parts = append(parts, fmt.Sprintf("%d entries wait for you in `%s inbox --user`", len(waiting), workspace.Program()))
	}
	if agents := v.Space.AgentsWithoutSession(v.Agent.Repository, v.checkout); len(agents) > 0 {
		parts = append(parts, fmt.Sprintf("this checkout has %s with work and no session (%s), and each new session here takes one",
			ghtext.Pluralize(len(agents), "more agent"), strings.Join(agents, ", ")))
	}

	if parts = append(parts, v.userNotices...); len(parts) == 0 {
		return ""
	}
	return "gh-monitor: " + strings.Join(parts, "; ")
}
