//go:build harness

package trials

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
)

// idleTerminal opens Claude Code, and returns after a turn, with a waiter on duty.
func (f *fixture) idleTerminal() terminal {
	term := f.open("Claude Code", "claude", "--allowedTools", "Bash")
	term.prompt(firstPrompt)
	f.expect(1, firstPrompt)
	f.waitForState(harness.Idle)
	f.waitUntil("one waiter is on duty", func() bool { return f.waiters() == 1 && f.agent.Awaited() })
	return term
}

// upgradeUnderWaiter renames a new program over the one that the waiter runs, and waits until the waiter runs that.
func (f *fixture) upgradeUnderWaiter(program string) {
	f.t.Helper()
	running := fmt.Sprintf("/proc/%d/exe", harness.SessionOf(f.agent).Waiter)
	f.must(os.Rename(filepath.Join(f.copyProgram(), "gh-monitor"), program))
	f.waitUntil("the waiter runs the new program", func() bool {
		path, _ := os.Readlink(running) // that of a replaced file ends in "(deleted)"
		return path == program
	})
}

func TestClaudeWaiterOutlivesAnUpgrade(t *testing.T) {
	f := claude(t)
	program := filepath.Join(f.copyProgram(), "gh-monitor")
	f.run(program, "setup", "claude")
	term := f.idleTerminal()

	f.upgradeUnderWaiter(program)
	f.wokenNext("asked-after-the-upgrade")

	term.startLongTool("run-a-long-tool")
	f.waitUntil("one waiter stands by", func() bool { return f.waiters() == 1 })
	f.upgradeUnderWaiter(program)
	term.escape()
	f.wokenNext("asked-after-an-upgrade-in-a-turn")

	if screen := term.screen(); strings.Contains(screen, "hook error") {
		t.Errorf("a hook has failed:\n%s", screen)
	}
	term.quit()
}

func TestClaudeIsNotWokenAfterRemoval(t *testing.T) {
	f := claude(t)
	term := f.idleTerminal()

	f.run("gh-monitor", "setup", "claude", "--remove")
	f.ask("asked-after-the-removal")
	f.waitUntil("the waiter has gone", func() bool { return f.waiters() == 0 })
	waitOutAWake()
	f.expectRequestCount(1)

	if inbox := f.run("gh-monitor", "cycle"); !strings.Contains(inbox, "asked-after-the-removal") {
		t.Errorf("the request is lost: %s", inbox)
	}
	term.quit()
}

// userCount is what a session's start shows once one entry waits for the user.
const userCount = "1 entry waits for you"

// escalate leaves an entry in the user's inbox.
func (f *fixture) escalate() {
	f.ask("too-hard-for-an-agent")
	id := gjson.Get(f.run("gh-monitor", "cycle"), "id").Str
	f.run("gh-monitor", "ack", id, "--outcome", "escalated", "--note", "over-to-you")
}

// expectCountOnlyOnScreen sends the first prompt, and expects the count on the screen and the greeting in the request.
func (term terminal) expectCountOnlyOnScreen() {
	term.t.Helper()
	term.prompt(firstPrompt)
	term.expect(1, greeting, firstPrompt)
	term.waitForText(userCount)
	term.waitForState(harness.Idle)

	if strings.Contains(term.model.seen()[0], userCount) {
		term.t.Error("the count reached the model")
	}
	if screen := strings.ToLower(term.screen()); strings.Contains(screen, "error") || strings.Contains(screen, "fail") {
		term.t.Error("a hook has failed")
	}
}

func TestClaudeShowsTheUsersInbox(t *testing.T) {
	f := claude(t)
	f.escalate()
	term := f.open(userCount, "claude")
	term.expectCountOnlyOnScreen()

	f.wokenNext("asked-while-idle")
	term.waitForText("gh-monitor has news")
	term.quit()
}

func TestCodexShowsTheUsersInbox(t *testing.T) {
	f := codex(t)
	f.escalate()
	f.stopCodexDaemonAtEnd()
	f.open("stub", "codex").expectCountOnlyOnScreen()
}

func TestGeminiShowsTheUsersInbox(t *testing.T) {
	f := geminiCLI(t)
	f.escalate()
	f.open("Type your message", "gemini").expectCountOnlyOnScreen()
}
