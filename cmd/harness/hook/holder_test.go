package hook

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/process"
)

func TestWhoHoldsTheAgent(t *testing.T) {
	first, second := process.Process{PID: 1}, process.Process{PID: 2}
	for title, c := range map[string]struct {
		state  harness.State
		vacant bool
		in     input
		caller process.Process
		want   string // the holder and its state
	}{
		"a second terminal":         {harness.Idle, false, input{session: "b", phase: sessionStart}, second, "a idle"},
		"its clear":                 {harness.Idle, false, input{session: "b", phase: sessionStart, cause: "clear"}, second, "a idle"},
		"its end":                   {harness.Exited, false, input{session: "b", phase: sessionEnd}, second, "a exited"},
		"after the holder's exit":   {harness.Exited, false, input{session: "b", phase: promptSubmit}, second, "b busy"},
		"a sibling in one daemon":   {harness.Idle, false, input{session: "b", phase: promptSubmit}, first, "a idle"},
		"the holder leaves":         {harness.Idle, false, input{session: "a", phase: sessionEnd, cause: "resume"}, first, "a busy"},
		"its successor":             {harness.Busy, true, input{session: "b", phase: sessionStart}, first, "b busy"},
		"not its successor":         {harness.Busy, true, input{session: "b", phase: promptSubmit}, second, "a busy"},
		"the user turns to another": {harness.Idle, false, input{session: "b", phase: promptSubmit, focused: true}, first, "b busy"},
		"while the holder works":    {harness.Busy, false, input{session: "b", phase: promptSubmit, focused: true}, first, "a busy"},
		"compaction when idle":      {harness.Idle, false, input{session: "a", phase: sessionStart, cause: "compact"}, first, "a idle"},
		"a failed turn":             {harness.Busy, false, input{session: "a", phase: turnFailure}, first, "a idle"},
	} {
		before := harness.Session{ID: "a", Process: first, Reported: c.state, Vacant: c.vacant}
		after, holds := applyHook(before, c.state, c.in, c.caller, time.Time{})
		if got := after.ID + " " + string(after.Reported); got != c.want || holds != strings.HasPrefix(c.want, c.in.session) {
			t.Errorf("%s: got %s, holds %v; want %s", title, got, holds, c.want)
		}
	}
}

func TestAProcessThatMayShowTheSessionIsRemembered(t *testing.T) {
	first, second := process.Process{PID: 1}, process.Process{PID: 2}
	before := harness.Session{ID: "a", Harness: harness.OpenCode, Process: first}
	if s, _ := applyHook(before, harness.Idle, input{session: "a", phase: sessionStart}, second, time.Time{}); s.Viewer != first {
		t.Errorf("opened twice: %+v", s)
	}
	if s, _ := applyHook(before, harness.Exited, input{harness: harness.OpenCode, phase: processStart}, second, time.Time{}); s.Viewer != second {
		t.Errorf("OpenCode started again: %+v", s)
	}
}
