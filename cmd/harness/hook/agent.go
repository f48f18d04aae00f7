package hook

import (
	"context"
	"os"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/workspace"
)

// findAgent sets the engine of the agent that the session works as, and its checkout. The engine is nil in a
// checkout that hooks do not serve.
func (inv *invocation) findAgent(ctx context.Context) (err error) {
	dirs := []string{inv.input.dir}
	// Claude Code's cwd follows the agent's cd, even into another agent's worktree.
	if projectDir := os.Getenv("CLAUDE_PROJECT_DIR"); projectDir != "" && inv.input.harness == harness.Claude {
		dirs = []string{projectDir, inv.input.dir}
	}

	inv.engine, inv.checkout, err = inv.hook.Space.SessionAgent(ctx, workspace.SessionRequest{
		Selector: inv.hook.Selector,
		Harness:  inv.input.harness,
		ID:       inv.input.session,
		Process:  inv.caller,
		Dirs:     dirs,
		Starting: inv.input.phase == sessionStart,
		MayHold:  inv.mayHold,
	})
	return err
}

// mayHold reports whether the session holds, or may take, the agent that has this record.
func (inv *invocation) mayHold(s harness.Session) bool {
	switch {
	case s.ID == inv.input.session, inv.input.phase == processStart:
		return true
	case inv.input.subagent:
		return false
	}
	return mayTakeOver(s, s.State(), inv.input, inv.caller)
}

// takeAgent applies the hook to the agent's session record, and reports whether the session holds the agent.
func (inv *invocation) takeAgent(ctx context.Context) (holds bool, err error) {
	// A subagent never changes the record, but its tools count as its session's.
	if inv.input.subagent {
		inv.session = harness.SessionOf(inv.engine)
		return inv.session.ID == inv.input.session && inv.input.phase == toolUse, nil
	}

	previous := inv.previousSession()
	var isNewHolder bool
	for range maxAttempts {
		err := inv.updateSession(ctx, func(s *harness.Session) {
			isNewHolder = s.ID != inv.input.session
			holds = inv.applyTo(s, previous)
		})
		if err != nil {
			return false, err
		}
		if holds || inv.input.phase == processStart {
			break
		}

		// Another session may have taken the agent just now, so look for the next one.
		takenDir := inv.engine.Dir()
		err = inv.findAgent(ctx)
		if inv.engine == nil || inv.engine.Dir() == takenDir {
			return false, err
		}
	}
	if !holds {
		return false, nil
	}

	if err := harness.Bind(ctx, inv.engine, inv.session, inv.checkout); err != nil {
		return true, err
	}
	if isNewHolder {
		return true, inv.hook.Space.AttachSession(ctx, inv.engine, inv.checkout)
	}
	return true, nil
}

// applyTo changes an agent's session record for this hook, and reports whether the session holds the agent.
// previous is the session's record under another agent, if it comes from one.
func (inv *invocation) applyTo(s *harness.Session, previous harness.Session) (holds bool) {
	now := inv.engine.Clock.Now()
	isNewHolder := s.ID != inv.input.session
	*s, holds = applyHook(*s, s.State(), inv.input, inv.caller, now)
	if !holds {
		return false
	}

	if isNewHolder && previous.Open() {
		*s = inheritPulls(*s, previous)
		s.Pending = append(s.Pending, previous.Pending...)
	}
	inv.sessionIsNew = s.Began.Equal(now)
	inv.recordLocation(s)
	inv.stopWaiterAtPrompt(s)
	return true
}

// previousSession returns the session's record under another agent that it has held so far, or the zero Session.
func (inv *invocation) previousSession() harness.Session {
	binding, ok := harness.BindingOf(inv.engine.Machine, inv.input.session)
	if ok && binding.AgentDir != inv.engine.Agent.Dir() {
		return binding.Record(inv.engine.Machine)
	}
	return harness.Session{}
}

// maxAttempts is how many agents a session tries to take, when other sessions start in the same instant.
const maxAttempts = 8

// recordLocation records where the session works, and where the end of its turns can be seen.
func (inv *invocation) recordLocation(s *harness.Session) {
	if inv.input.phase != sessionEnd {
		s.TurnFile = s.FindTurnFile(inv.input.transcript)
	}
	if inv.input.phase != toolUse && inv.input.phase != turnStop {
		return
	}

	here := workspace.Checkout(inv.input.dir)
	if here != inv.checkout && harness.GitDir(here) == harness.GitDir(inv.checkout) {
		s.OtherWorktree = here
	}
}

// canReceiveEvents reports whether any event can come for the agent. Outside git, an agent that follows
// nothing has no branch on which a pull request could appear.
func (inv *invocation) canReceiveEvents() bool {
	return harness.GitDir(inv.checkout) != "" || !inv.engine.Dormant()
}
