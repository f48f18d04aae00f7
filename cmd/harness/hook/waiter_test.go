package hook_test

import (
	"os/exec"
	"strings"
	"testing"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/hook"
)

// background starts a program, and returns what waits for its end.
func (r fixture) background(cmd *exec.Cmd) func() cmdtest.Result {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	r.must(cmd.Start())
	r.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return func() cmdtest.Result {
		_ = cmd.Wait()
		return cmdtest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	}
}

// endTurn starts a waiter and then the hook beside it.
func (r fixture) endTurn() (*exec.Cmd, func() cmdtest.Result) {
	cmd := r.command(r.input("Stop"), "--wait")
	result := r.background(cmd)
	r.expectSilence("Stop")
	r.waitUntil("the waiter is on duty", func() bool { return harness.SessionOf(r.agent).Waiter == cmd.Process.Pid && r.agent.Awaited() })
	return cmd, result
}

func (r fixture) expectQuietExit(got cmdtest.Result) {
	r.t.Helper()
	if got != (cmdtest.Result{}) {
		r.t.Fatalf("want silence and 0, got %+v", got)
	}
}

func TestOneWaiterWakesAnIdleSession(t *testing.T) {
	r := newFixture(t, "claude")
	_, older := r.endTurn()
	_, newer := r.endTurn()
	r.expectQuietExit(older())
	r.sendRequest("wake-up")
	if got := newer(); got.Code != hook.ExitWake || !strings.Contains(got.Stderr, "wake-up") {
		t.Fatalf("the waiter: %+v", got)
	}
	r.expectState(harness.Busy)
	r.expectSilence("Stop")
}

func TestANoteFromTheUserWakesAnIdleSession(t *testing.T) {
	r := newFixture(t, "claude")
	r.Run("config", "set", "interval", "1h")
	r.sendRequest("deploy-it")
	r.Run("cycle")
	id := r.Run("inbox", "--json", "id", "--jq", ".[0].id")
	r.Run("ack", id, "--outcome", "escalated", "--note", "Where?")

	_, waiter := r.endTurn()
	r.Run("reply", id, "--user", "--body", "to-staging")
	if got := waiter(); got.Code != hook.ExitWake || !strings.Contains(got.Stderr, "to-staging") {
		t.Fatalf("the waiter: %+v", got)
	}
}

func TestAWaiterDeliversNothingToABusySession(t *testing.T) {
	r := newFixture(t, "claude")
	_, waiter := r.endTurn()
	r.runHook("UserPromptSubmit")
	r.sendRequest("after-the-prompt")
	r.expectQuietExit(waiter())
	r.expectDelivery("Stop", "after-the-prompt")
}

// A turn can begin with no prompt. The waiter that its end starts may then be on duty
// before the hook beside it, which keeps the session busy for as long as it runs.
func TestAWaiterOutlastsABusySpellThatNoPromptBegan(t *testing.T) {
	r := newFixture(t, "claude")
	_, waiter := r.endTurn()
	r.expectSilence("PostToolUse")
	r.waitUntil("the waiter stops listening", func() bool { return !r.agent.Awaited() })
	r.expectSilence("Stop")

	r.sendRequest("wake-up")
	if got := waiter(); got.Code != hook.ExitWake || !strings.Contains(got.Stderr, "wake-up") {
		t.Fatalf("the waiter: %+v", got)
	}
}

func TestAWaiterEndsWithItsSession(t *testing.T) {
	r := newFixture(t, "claude")
	_, waiter := r.endTurn()
	r.expectSilence("SessionEnd")
	r.expectQuietExit(waiter())
}

func TestNoWaiterInAHeadlessRunOrASecondSession(t *testing.T) {
	r := newFixture(t, "claude")
	r.expectSilence("Stop")
	r.sendRequest("not-for-these")
	headless, other := r, r
	headless.Shell, other.session = r.With("CLAUDE_CODE_ENTRYPOINT=sdk-cli"), "s2"
	r.expectQuietExit(r.Wait(headless.command(r.input("Stop"), "--wait")))
	r.expectQuietExit(r.Wait(other.command(other.input("Stop"), "--wait")))
}

func TestATerminalThatIsNeverPromptedLosesNothing(t *testing.T) {
	r := newFixture(t, "claude")
	r.Shell = r.With("CLAUDE_CODE_ENTRYPOINT=cli")
	r.sendRequest("before-the-start")
	if got := r.runHook("SessionStart"); !strings.Contains(got, greeting) || strings.Contains(got, "before-the-start") {
		t.Fatalf("at the start:\n%s", got)
	}
	if got := r.Wait(r.command(r.input("SessionStart"), "--wait")); !strings.Contains(got.Stderr, "before-the-start") {
		t.Fatalf("the waiter: %+v", got)
	}
}

func TestAReplyThatThePluginDoesNotConfirmIsRepeated(t *testing.T) {
	r := newFixture(t, "opencode")
	r.sendRequest("try-again")
	for _, confirmation := range []string{"", "ok\n"} {
		if got := r.Wait(r.command(r.input("Stop", `"confirms":true`) + confirmation)); !strings.Contains(got.Stdout, "try-again") {
			t.Fatalf("got %+v", got)
		}
	}
	r.expectSilence("Stop")
}
