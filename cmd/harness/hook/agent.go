package hook

import (
	"context"
	"os"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/workspace"
)

// findAgent finds the agent that the session works as, and its checkout. It leaves no agent where hooks do not serve.
func (v *invocation) findAgent(ctx context.Context) (err error) {
	dirs := []string{v.input.dir}
	// Claude Code's cwd follows the agent's cd, even into another agent's worktree.
	if home := os.Getenv("CLAUDE_PROJECT_DIR"); home != "" && v.input.harness == harness.Claude {
		dirs = []string{home, v.input.dir}
	}
	v.Engine, v.checkout, err = v.Space.SessionAgent(ctx, workspace.SessionRequest{
		Selector: v.Selector, Harness: v.input.harness, ID: v.input.session, Process: v.caller,
		Dirs: dirs, Starting: v.input.phase == sessionStart, MayHold: v.mayHold,
	})
	return err
}

// mayHold reports whether the session holds, or may take, the agent that has this record.
func (v *invocation) mayHold(s harness.Session) bool {
	switch {
	case s.ID == v.input.session, v.input.phase == processStart:
		return true
	case v.input.subagent:
		return false
	}
	return mayTakeOver(s, s.State(), v.input, v.caller)
}

// takeAgent records the hook in the session's record, and reports whether the session holds the agent.
func (v *invocation) takeAgent(ctx context.Context) (holds bool, err error) {
	if v.input.subagent {
		v.session = harness.SessionOf(v.Engine)
		return v.session.ID == v.input.session && v.input.phase == toolUse, nil
	}

	former := v.previousSession()
	var arrived bool
	for range maxAttempts {
		err = v.updateSession(ctx, func(s *harness.Session) {
			now := v.Clock.Now()
			arrived = s.ID != v.input.session
			if *s, holds = applyHook(*s, s.State(), v.input, v.caller, now); !holds {
				return
			}
			if arrived && former.Open() {
				*s = inheritPulls(*s, former)
				s.Pending = append(s.Pending, former.Pending...)
			}
			v.sessionIsNew = s.Began.Equal(now)
			v.recordLocation(s)
			v.stopWaiterAtPrompt(s)
		})
		if err != nil || holds || v.input.phase == processStart {
			break
		}

		// Another session may have taken the agent just now.
		lost := v.Dir()
		if err := v.findAgent(ctx); v.Engine == nil || v.Dir() == lost {
			return false, err
		}
	}
	if err != nil || !holds {
		return false, err
	}

	if err := harness.Bind(ctx, v.Engine, v.session, v.checkout); err != nil || !arrived {
		return true, err
	}
	return true, v.Space.AttachSession(ctx, v.Engine, v.checkout)
}

// previousSession returns the session's record under the agent that it has held so far, if it has one.
func (v *invocation) previousSession() harness.Session {
	if binding, ok := harness.BindingOf(v.Machine, v.input.session); ok && binding.AgentDir != v.Agent.Dir() {
		return binding.Record(v.Machine)
	}
	return harness.Session{}
}

// maxAttempts is how many agents a session tries, when others start in the same instant.
const maxAttempts = 8

// recordLocation records where the session works, and where the end of its turns can be seen.
func (v *invocation) recordLocation(s *harness.Session) {
	if v.input.phase != sessionEnd {
		s.TurnFile = s.FindTurnFile(v.input.transcript)
	}
	if v.input.phase != toolUse && v.input.phase != turnStop {
		return
	}
	if here := workspace.Checkout(v.input.dir); here != v.checkout && harness.GitDir(here) == harness.GitDir(v.checkout) {
		s.OtherWorktree = here
	}
}

// canReceiveEvents reports whether anything can come for the agent by itself. Outside git,
// an agent that follows nothing has no branch on which a pull request could appear.
func (v *invocation) canReceiveEvents() bool { return harness.GitDir(v.checkout) != "" || !v.Dormant() }
