//go:build harness

package trials

import (
	"fmt"
	"strings"
	"testing"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/forge/forgetest"
)

const (
	firstPrompt = "begin-the-work"
	greeting    = "This session is the agent builder"
)

// workOnAPull has the model open a pull request with tea, and a reviewer comment
// on it while the turn still runs. begin starts the turn.
func (f *fixture) workOnAPull(begin func()) {
	f.t.Helper()
	closed := f.world.OpenPull(forgetest.Writer, "For its branch", "feature")
	f.world.Close(closed)
	f.ask("asked-before-the-session")
	f.model.will(
		func() string {
			return fmt.Sprintf("tea pulls create --login %s --repo %s --head feature --base main --title Feature", forgetest.Writer, f.world.Repo().Path())
		},
		func() string {
			f.comment(closed+1, "said-during-the-turn")
			return "echo still-working"
		},
	)
	begin()
	f.expect(1, "asked-before-the-session", greeting, firstPrompt, f.skill)
	f.expect(3, firstPrompt, "still-working")
	if strings.Contains(f.model.seen()[2], "said-during-the-turn") {
		f.t.Error("an event was delivered in the middle of a turn")
	}
	if status := f.run("gh-monitor", "status", "--json", "links,watches"); !strings.Contains(status, `"created"`) || !strings.Contains(status, `"subscription"`) {
		f.t.Fatalf("the new pull request is not linked and subscribed to: %s", status)
	}
}

// resumedByServe has serve bring the session back with its history, as request n.
func (f *fixture) resumedByServe(n int) {
	f.t.Helper()
	f.waitForState(harness.Exited)
	f.expectRequestCount(n - 1)
	secret := f.Dir + "/secret.txt"
	f.write(secret, "content-of-a-local-file")
	f.serve()
	f.ask("asked-after-the-exit @" + secret + " --help $(false)")
	f.expect(n, "asked-after-the-exit", firstPrompt)
	if strings.Contains(f.model.seen()[n-1], "content-of-a-local-file") {
		f.t.Error("a comment made the harness attach a local file")
	}
	f.waitForDelivery()
	f.expectRequestCount(n)
}

func (f *fixture) waitForDelivery() {
	f.t.Helper()
	f.waitUntil("all is marked delivered", func() bool {
		return f.run("gh-monitor", "status", "--json", "undelivered", "--jq", ".undelivered") == "0"
	})
}

// headless goes through a whole run and its resumption.
func (f *fixture) headless(command ...string) {
	f.t.Helper()
	f.workOnAPull(func() { f.run(command...) })
	// Claude Code shows the reason for a block twice, so the comment is not counted.
	f.expect(4, greeting, "said-during-the-turn", "list_watches")
	f.resumedByServe(5)
}

// wokenWhenIdle posts to an idle session twice, and expects a turn each time.
func (f *fixture) wokenWhenIdle(n int) {
	f.t.Helper()
	for i, text := range []string{"asked-while-idle", "asked-once-more"} {
		f.waitForState(harness.Idle)
		f.expectRequestCount(n + i - 1)
		f.ask(text)
		f.expect(n+i, text)
		f.waitForDelivery()
	}
	f.waitForState(harness.Idle)
	f.expectRequestCount(n + 1)
}

func TestClaudeHeadless(t *testing.T) {
	claude(t).headless("claude", "-p", firstPrompt, "--allowedTools", "Bash")
}

func TestClaudeWaiter(t *testing.T) {
	f := claude(t)
	term := f.open("Claude Code", "claude")
	f.waitUntil("a waiter is on duty", f.agent.Awaited)
	f.ask("asked-before-any-prompt")
	f.expect(1, "asked-before-any-prompt", greeting)
	f.waitForState(harness.Idle)
	term.prompt(firstPrompt)
	f.expect(2, firstPrompt)
	f.wokenWhenIdle(3)

	before := harness.SessionOf(f.agent).ID
	term.prompt("/clear")
	f.waitUntil("the new session holds the agent", func() bool { return harness.SessionOf(f.agent).ID != before })
	f.waitForState(harness.Idle)
	f.ask("asked-after-the-clear")
	f.expect(5, "asked-after-the-clear", greeting, "asked-while-idle")

	f.waitForState(harness.Idle)
	term.tmux("kill-server")
	f.waitForState(harness.Exited)
	f.waitUntil("the waiter has gone", func() bool { return !f.agent.Awaited() })
}

func TestCodexHeadless(t *testing.T) {
	codex(t).headless("codex", "exec", "--sandbox", "danger-full-access", firstPrompt)
}

func TestCodexQueue(t *testing.T) {
	f := codex(t)
	f.stopCodexDaemonAtEnd()
	term := f.open("stub", "codex")
	term.prompt(firstPrompt)
	f.expect(1, firstPrompt, greeting)
	f.serve()
	f.wokenWhenIdle(2)
	term.waitForText("asked-once-more")
	// The daemon holds the thread for a minute more.
	term.tmux("kill-server")
	f.resumedByServe(4)
}

func TestGeminiHeadless(t *testing.T) {
	geminiCLI(t).headless("gemini", "--approval-mode", "yolo", "-p", firstPrompt)
}

func TestOpenCode1Headless(t *testing.T) {
	f := openCode(t, "GH_MONITOR_TEST_OPENCODE1")
	f.workOnAPull(func() { f.run("opencode", "run", firstPrompt) })
	// The run ends with its turn, so the comment waits for the next prompt.
	f.run("opencode", "run", "--continue", "go-on")
	f.expect(4, "said-during-the-turn", "list_watches")
	f.resumedByServe(5)
}

func TestOpenCode1Waiter(t *testing.T) {
	f := openCode(t, "GH_MONITOR_TEST_OPENCODE1")
	term := f.open("Ask anything", "opencode")
	f.workOnAPull(func() { term.prompt(firstPrompt) })
	f.expect(4, "said-during-the-turn")
	f.wokenWhenIdle(5)
}

func TestOpenCode2Service(t *testing.T) {
	f := openCode(t, "GH_MONITOR_TEST_OPENCODE2")
	t.Cleanup(func() { f.Wait(f.Program("timeout", "30", "opencode", "service", "stop")) })
	f.workOnAPull(func() { f.run("opencode", "run", firstPrompt) })
	f.expect(4, "said-during-the-turn")
	if mcp := f.run("opencode", "mcp", "list"); !strings.Contains(mcp, "gh-monitor") || !strings.Contains(mcp, "connected") {
		t.Errorf("the MCP server is not connected: %s", mcp)
	}
	f.serve()
	f.wokenWhenIdle(5)
	f.run("opencode", "service", "stop")
	f.waitForState(harness.Exited)
	f.ask("asked-after-the-exit")
	f.expect(7, "asked-after-the-exit", firstPrompt)
}
