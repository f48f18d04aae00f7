package hook

import (
	"cmp"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/process"
)

// applyHook returns an agent's session record after a hook, and whether the hook's own session holds the
// agent. state is that of the record's session before the hook.
func applyHook(
	s harness.Session, state harness.State, in input, caller process.Process, now time.Time,
) (next harness.Session, holds bool) {
	if in.phase == processStart {
		if s.Harness == in.harness && state == harness.Exited {
			s.Viewer = caller
		}
		return s, false
	}

	switch {
	case s.ID != in.session && !mayTakeOver(s, state, in, caller):
		return s, false
	case s.ID != in.session:
		s = newSession(s, state, in, now)
		state = harness.None
	case state == harness.Exited: // the session is resumed
		s.Began = now.UTC()
		s.Branches = nil
		s.Prompts = 0
		s.Waiter = 0
	case s.Process != caller: // the session is open twice
		s.Viewer = s.Process
		s.Waiter = 0
	case s.Began.IsZero(): // an older release made the record
		s.Began = now.UTC()
	}

	s.Harness = cmp.Or(in.harness, s.Harness, harness.Claude)
	s.Process = caller
	s.Service = in.service
	s.Vacant = false
	return applyPhase(s, state, in, now), true
}

// applyPhase returns the record of the hook's own session after the hook's phase. before is its state until now.
func applyPhase(s harness.Session, before harness.State, in input, now time.Time) harness.Session {
	after := harness.Busy
	switch in.phase {
	case sessionStart:
		s.Greeted = false
		s.RulesShown = false
		// Compaction happens inside turns as well as between them.
		if !in.isCompaction() {
			s.TurnBegan = time.Time{}
		} else if before == harness.Idle {
			after = harness.Idle
		}
	case promptSubmit:
		s.Continued = 0
		s.TurnBegan = now.UTC()
		s.Prompts++
	case turnFailure:
		after = harness.Idle
	case sessionEnd:
		// After these the process goes straight on to another session.
		s.Vacant = in.cause == "clear" || in.cause == "resume"
		s.Waiter = 0
		if !s.Vacant {
			after = harness.Exited
		}
	}
	return withState(s, after, now)
}

// newSession returns the record of a session that takes an agent over. One that follows another in the same
// process, as after /clear, goes on with the same pull requests.
func newSession(old harness.Session, state harness.State, in input, now time.Time) harness.Session {
	s := harness.Session{ID: in.session, Dir: in.dir, Began: now.UTC(), HookTurns: old.HookTurns, Pending: old.Pending}
	if state != harness.None && state != harness.Exited {
		s = inheritPulls(s, old)
	}
	return s
}

// inheritPulls returns a session's record with what an earlier record knows of its branches and pull requests.
func inheritPulls(s, earlier harness.Session) harness.Session {
	if earlier.Began.IsZero() {
		return s
	}

	s.Began = earlier.Began
	s.Branches = earlier.Branches
	s.OtherWorktree = earlier.OtherWorktree
	s.Opened = earlier.Opened
	s.Guessed = earlier.Guessed
	s.Unwatched = earlier.Unwatched
	return s
}

// mayTakeOver reports whether the hook's session may take an agent from the session in its record. It may if
// that one is gone, or if their common process has switched from that one to this.
func mayTakeOver(s harness.Session, state harness.State, in input, caller process.Process) bool {
	switch {
	case in.phase == sessionEnd:
		return false
	case state == harness.None, state == harness.Exited:
		return true
	case s.Process != caller:
		return false
	}

	cleared := in.phase == sessionStart && in.cause == "clear"
	userSwitched := in.focused && state == harness.Idle
	return s.Vacant || cleared || userSwitched
}

// withState returns the record with its reported state set. Since changes only if the state does.
func withState(s harness.Session, state harness.State, now time.Time) harness.Session {
	if s.Reported != state {
		s.Reported = state
		s.Since = now.UTC()
	}
	return s
}
