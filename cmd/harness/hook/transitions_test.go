package hook

import (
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

		wantHolder string
		wantState  harness.State
	}{
		"a second terminal": {
			state: harness.Idle, caller: second, in: input{session: "b", phase: sessionStart},
			wantHolder: "a", wantState: harness.Idle,
		},
		"its clear": {
			state: harness.Idle, caller: second, in: input{session: "b", phase: sessionStart, cause: "clear"},
			wantHolder: "a", wantState: harness.Idle,
		},
		"its end": {
			state: harness.Exited, caller: second, in: input{session: "b", phase: sessionEnd},
			wantHolder: "a", wantState: harness.Exited,
		},
		"after the holder's exit": {
			state: harness.Exited, caller: second, in: input{session: "b", phase: promptSubmit},
			wantHolder: "b", wantState: harness.Busy,
		},
		"a sibling in one daemon": {
			state: harness.Idle, caller: first, in: input{session: "b", phase: promptSubmit},
			wantHolder: "a", wantState: harness.Idle,
		},
		"the holder leaves": {
			state: harness.Idle, caller: first, in: input{session: "a", phase: sessionEnd, cause: "resume"},
			wantHolder: "a", wantState: harness.Busy,
		},
		"its successor": {
			state: harness.Busy, vacant: true, caller: first, in: input{session: "b", phase: sessionStart},
			wantHolder: "b", wantState: harness.Busy,
		},
		"not its successor": {
			state: harness.Busy, vacant: true, caller: second, in: input{session: "b", phase: promptSubmit},
			wantHolder: "a", wantState: harness.Busy,
		},
		"the user turns to another": {
			state: harness.Idle, caller: first, in: input{session: "b", phase: promptSubmit, focused: true},
			wantHolder: "b", wantState: harness.Busy,
		},
		"while the holder works": {
			state: harness.Busy, caller: first, in: input{session: "b", phase: promptSubmit, focused: true},
			wantHolder: "a", wantState: harness.Busy,
		},
		"compaction when idle": {
			state: harness.Idle, caller: first, in: input{session: "a", phase: sessionStart, cause: "compact"},
			wantHolder: "a", wantState: harness.Idle,
		},
		"a failed turn": {
			state: harness.Busy, caller: first, in: input{session: "a", phase: turnFailure},
			wantHolder: "a", wantState: harness.Idle,
		},
	} {
		before := harness.Session{ID: "a", Process: first, Reported: c.state, Vacant: c.vacant}
		after, holds := applyHook(before, c.state, c.in, c.caller, time.Time{})
		if after.ID != c.wantHolder || after.Reported != c.wantState || holds != (c.wantHolder == c.in.session) {
			t.Errorf("%s: got %s %s, holds %v; want %s %s",
				title, after.ID, after.Reported, holds, c.wantHolder, c.wantState)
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
