//go:build harness

package trials

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-monitor/cmd/harness"
)

// wokenNext posts a request, and expects it to start the one next turn.
func (f *fixture) wokenNext(text string) {
	f.t.Helper()
	n := len(f.model.seen()) + 1
	f.ask(text)
	f.expectWake(n, text)
}

// expectWake waits for the turn that brings a text, as request n, and for its end.
func (f *fixture) expectWake(n int, text string) {
	f.t.Helper()
	f.expect(n, text)
	f.waitForDelivery()
	f.waitForState(harness.Idle)
	f.expectRequestCount(n)
}

// expectHeldBack posts a request during a turn, and expects the turn to go on without it.
func (f *fixture) expectHeldBack(text string) {
	f.t.Helper()
	n := len(f.model.seen())
	f.ask(text)
	waitOutAWake()

	f.expectRequestCount(n)
	if state := harness.StateOf(f.agent); state != harness.Busy {
		f.t.Fatalf("in the middle of a turn the session is %s", state)
	}
}

// startLongTool sends a prompt, and returns while the model's command runs.
func (term terminal) startLongTool(prompt string) {
	term.t.Helper()
	begun := filepath.Join(term.Dir, prompt)
	term.model.will(runs("touch " + begun + " && tail -f /dev/null")...)
	term.prompt(prompt)
	term.waitUntil("the tool runs", func() bool {
		_, err := os.Stat(begun)
		return err == nil
	})
}

// neverAnswer is a step that lasts as long as the trial.
func (f *fixture) neverAnswer() string {
	<-f.t.Context().Done()
	return ""
}

// startUnanswered sends a prompt, and returns once the model has a request that it will not answer.
func (term terminal) startUnanswered(prompt string) {
	term.t.Helper()
	n := len(term.model.seen()) + 1
	term.model.will(term.neverAnswer)
	term.prompt(prompt)
	term.expect(n, prompt)
}

// failTurn has the model refuse the turn that begin starts, as often as the harness tries.
func (f *fixture) failTurn(begin func()) {
	f.t.Helper()
	before := len(f.model.seen())
	f.model.will(runs(slices.Repeat([]string{apiError}, 20)...)...)
	begin()
	f.waitUntil("the model has refused a request", func() bool { return len(f.model.seen()) > before })
	f.waitForState(harness.Idle)
	f.model.will()
}

func (term terminal) escape() { term.tmux("send-keys", "Escape") }

// wokenAfterCutTurns cuts turns short in each way for which no Stop hook runs, and posts after each.
func (term terminal) wokenAfterCutTurns() {
	term.failTurn(func() { term.prompt("meet-an-error") })
	term.waitForText("refused-by-the-stub")
	term.wokenNext("asked-after-the-error")

	term.startLongTool("run-a-long-tool")
	term.escape()
	term.waitForState(harness.Idle)
	term.wokenNext("asked-after-esc-in-a-tool")

	term.startLongTool("run-another-tool")
	n := len(term.model.seen())
	term.expectHeldBack("asked-during-a-tool")
	term.escape()
	term.expectWake(n+1, "asked-during-a-tool")

	// The turn that a wake starts can be cut short as well.
	term.failTurn(func() { term.ask("asked-for-a-turn-that-fails") })
	term.wokenNext("asked-after-a-failed-wake")

	term.startUnanswered("wait-for-the-model")
	term.escape()
	term.waitForState(harness.Idle)
	term.wokenNext("asked-after-esc-before-an-answer")
}

func TestClaudeCutTurns(t *testing.T) {
	claude(t).open("Claude Code", "claude", "--allowedTools", "Bash").wokenAfterCutTurns()
}

func TestClaudeCutTurnsBesideABackgroundShell(t *testing.T) {
	f := claude(t)
	term := f.open("Claude Code", "claude", "--allowedTools", "Bash")
	f.model.will(runs("tail -f /dev/null" + inBackground)...)
	term.prompt(firstPrompt)
	f.expect(2, firstPrompt, "running in background")
	f.waitForState(harness.Idle)
	term.wokenAfterCutTurns()
}

func TestCodexCutTurns(t *testing.T) {
	f := codex(t)
	f.stopCodexDaemonAtEnd()
	f.serve()
	f.open("stub", "codex", "--sandbox", "danger-full-access").wokenAfterCutTurns()
}

func TestClaudePermissionPrompt(t *testing.T) {
	f := claude(t)
	term := f.open("Claude Code", "claude")
	const question = "Do you want to proceed?"

	f.model.will(runs("touch granted && git add granted")...)
	term.prompt("ask-and-be-granted")
	term.waitForText(question)
	f.expectHeldBack("asked-during-a-question")
	term.tmux("send-keys", "Enter")
	f.expect(3, "ask-and-be-granted", "asked-during-a-question")
	if strings.Contains(f.model.seen()[1], "asked-during-a-question") {
		t.Error("an event was delivered in the middle of a turn")
	}
	f.waitForState(harness.Idle)

	f.model.will(runs("touch refused && git add refused")...)
	term.prompt("ask-and-be-refused")
	term.waitForText(question)
	f.expectHeldBack("asked-before-a-refusal")
	term.escape()
	f.expectWake(5, "asked-before-a-refusal")
}

// The turn that follows an interrupt is started through the daemon, and must still ask the user in the terminal.
func TestCodexPermissionPrompt(t *testing.T) {
	f := codex(t)
	f.stopCodexDaemonAtEnd()
	f.serve()
	term := f.open("stub", "codex", "--sandbox", "read-only", "--ask-for-approval", "on-request")
	term.startUnanswered(firstPrompt)
	term.escape()
	f.waitForState(harness.Idle)

	f.model.will(runs("echo was-$(echo granted)" + outsideSandbox)...)
	f.ask("asked-after-esc")
	term.waitForText("may-it-run")
	f.expectHeldBack("asked-during-a-question")
	term.tmux("send-keys", "Enter")
	f.expect(3, "was-granted")
	f.expectWake(4, "asked-during-a-question")

	f.wokenNext("asked-through-the-queue")
}
