package hook

import (
	"cmp"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/process"
)

// applyHook is the record of the holder after a hook, and whether the hook's own
// session holds the agent. state is the holder's, before the hook.
func applyHook(s harness.Session, state harness.State, in input, caller process.Process, now time.Time) (harness.Session, bool) {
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
		s, state = newSession(s, state, in, now), harness.None
	case state == harness.Exited:
		s.Began, s.Branches, s.Prompts, s.Waiter = now.UTC(), nil, 0, 0 // it is resumed
	case s.Process != caller:
		s.Viewer, s.Waiter = s.Process, 0 // it is open twice
	case s.Began.IsZero():
		s.Began = now.UTC() // an older release made the record
	}
	s.Harness, s.Process, s.Service, s.Vacant = cmp.Or(in.harness, s.Harness, harness.Claude), caller, in.service, false
	next := harness.Busy
	switch in.phase {
	case sessionStart:
		s.Greeted, s.RulesShown = false, false
		// Compaction happens inside turns as well as between them.
		if in.cause == "compact" && state == harness.Idle {
			next = harness.Idle
		} else if in.cause != "compact" {
			s.TurnBegan = time.Time{}
		}
	case promptSubmit:
		s.Continued, s.TurnBegan = 0, now.UTC()
		s.Prompts++
	case turnFailure:
		next = harness.Idle
	case sessionEnd:
		// After these the process goes straight on to another session.
		if s.Vacant = in.cause == "clear" || in.cause == "resume"; !s.Vacant {
			next = harness.Exited
		}
		s.Waiter = 0
	}
	return withState(s, next, now), true
}

// newSession returns the record of a session that takes an agent over. One that follows
// another in the same process, as after /clear, goes on with the same work.
func newSession(old harness.Session, state harness.State, in input, now time.Time) harness.Session {
	s := harness.Session{ID: in.session, Dir: in.dir, Began: now.UTC(), HookTurns: old.HookTurns, Pending: old.Pending}
	if state != harness.None && state != harness.Exited {
		s = inheritPulls(s, old)
	}
	return s
}

// inheritPulls returns a session's record with what an earlier record knows of its branches and pull requests.
func inheritPulls(s, earlier harness.Session) harness.Session {
	if !earlier.Began.IsZero() {
		s.Began, s.Branches, s.OtherWorktree = earlier.Began, earlier.Branches, earlier.OtherWorktree
		s.Opened, s.Guessed, s.Unwatched = earlier.Opened, earlier.Guessed, earlier.Unwatched
	}
	return s
}

func mayTakeOver(s harness.Session, state harness.State, in input, caller process.Process) bool {
	switch {
	case in.phase == sessionEnd:
		return false
	case state == harness.None, state == harness.Exited:
		return true
	}
	return s.Process == caller && (s.Vacant || in.phase == sessionStart && in.cause == "clear" || in.focused && state == harness.Idle)
}

func withState(s harness.Session, state harness.State, now time.Time) harness.Session {
	if s.Reported != state {
		s.Reported, s.Since = state, now.UTC()
	}
	return s
}
