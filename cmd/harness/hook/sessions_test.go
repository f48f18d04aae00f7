package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/hook"
	"gh-monitor/cycle/disk"
)

func TestEachSessionOfACheckoutKeepsItsAgent(t *testing.T) {
	r := newServedFixture(t)
	a, b := r.start("a"), r.start("b")
	first := a.id()
	expectEqual(t, "the second id", b.id(), first+"-2")

	b.runHook("SessionEnd", `"reason":"clear"`)
	b.session = "b2"
	expectEqual(t, "after /clear", b.greet("clear"), first+"-2")

	// While a is away, neither a running session nor a resumed one takes its work.
	a.reportOpenedPull(r.pull)
	a.exit()
	r.commentAsReviewer(r.pull, "for-a")
	b.expectSilence()
	b.exit()
	resumed := r.launch("b2").begin("SessionStart", `"source":"resume"`)()
	expectEqual(t, "b on resume", agentIn(forModel(resumed)), first+"-2")
	r.expectContains("the user's message", resumed.Get("systemMessage").Str, "with work and no session ("+first+")")
	r.expectContains("a on resume", r.launch("a").runHook("SessionStart", `"source":"resume"`), "agent "+first+" in", "for-a")
}

func TestSessionsThatStartAtOnceGetAnAgentEach(t *testing.T) {
	r := newServedFixture(t)
	var sessions []session
	for i := range 4 {
		sessions = append(sessions, r.launch(fmt.Sprint("s", i)))
	}
	var replies []func() gjson.Result
	for _, s := range sessions {
		replies = append(replies, s.begin("SessionStart"))
	}

	var ids []string
	for i, reply := range replies {
		ids = append(ids, agentIn(forModel(reply())))
		expectEqual(t, "the agent that it is bound to", sessions[i].id(), ids[i])
	}
	slices.Sort(ids)
	expectEqual(t, "the ids", strings.Join(ids, " "), strings.ReplaceAll("ID ID-2 ID-3 ID-4", "ID", ids[0]))
}

func TestCommandsActAsTheSessionsAgentFromAnyDirectory(t *testing.T) {
	r := newServedFixture(t)
	fix := r.worktree("fix")
	a, b := fix.start("a"), fix.start("b")
	whoAmI := []string{"status", "--json", "agent", "--jq", ".agent"}

	for _, dir := range []string{fix.Dir, r.Dir, r.Home} {
		expectEqual(t, "in "+dir, b.cd(dir).run(whoAmI...), b.id())
	}
	expectEqual(t, "by Codex's variable", r.With("CODEX_THREAD_ID=b").Run(whoAmI...), b.id())
	expectEqual(t, "by ancestry", strings.TrimSpace(b.spawn(b.Command(whoAmI...), "")().Stdout), b.id())
	expectEqual(t, "for the user", fix.Run(whoAmI...), a.id())
	expectEqual(t, "over MCP", r.statusOverMCP("b").Get("agent").Str, b.id())

	b.cd(r.Home).run("subscribe", strconv.Itoa(r.pull))
	b.expectSubscriptions(r.pull)
	a.expectSubscriptions()
}

// statusOverMCP calls the status tool as Codex does for a thread.
func (r fixture) statusOverMCP(thread string) gjson.Result {
	r.t.Helper()
	cmd := r.Command("mcp")
	in, _ := cmd.StdinPipe()
	output := filepath.Join(r.Home, "mcp-output")
	out, err := os.Create(output)
	r.must(err)
	cmd.Stdout = out
	r.must(cmd.Start())
	defer func() { _, _, _ = in.Close(), cmd.Wait(), out.Close() }()

	var result gjson.Result
	for id, call := range []string{
		`"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`,
		fmt.Sprintf(`"tools/call","params":{"name":"status","arguments":{},"_meta":{"threadId":%q}}`, thread),
	} {
		_, err := fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%s}`+"\n", id+1, call)
		r.must(err)
		r.waitUntil("the server answers", func() bool { return strings.Count(r.read("mcp-output"), "\n") > id })
		result = gjson.Get(strings.Split(r.read("mcp-output"), "\n")[id], "result.structuredContent")
	}
	return result
}

func TestADerivedAgentIsNoCandidateOutsideItsWorktree(t *testing.T) {
	r := newGitFixture(t)
	r.init()
	r.worktree("fix").start("a").reportOpenedPull(r.pull)
	expectEqual(t, "settings files", len(r.recordedAgents()), 2)

	whoAmI := []string{"status", "-R", r.world.Repo().String(), "--json", "agent", "--jq", ".agent"}
	for _, place := range []fixture{r, r.in(r.Home), r.worktree("other")} {
		expectEqual(t, "in "+place.Dir, place.Run(whoAmI...), "builder")
	}
}

func TestTheIDThatSetupPrintsStaysTheCheckoutsOwn(t *testing.T) {
	r := newServedFixture(t)
	id := r.Run("status", "--json", "agent", "--jq", ".agent")
	r.Run("subscribe", strconv.Itoa(r.pull), "--as", id)

	if elsewhere := r.worktree("fix").Run("status", "--json", "agent", "--jq", ".agent"); elsewhere == id {
		t.Errorf("%s is a candidate in another worktree", id)
	}
	r.start("a").expectSubscriptions(r.pull)
}

func TestANumberBelongsToTheWorkingDirectorysRepository(t *testing.T) {
	r := newServedFixture(t)
	s := r.start("a")
	library := r.clone(r.world.Server.NewRepo("library"), "library")
	expectEqual(t, "the other repository's number", library.openPull("change"), r.pull)
	number := strconv.Itoa(r.pull)
	followsLibrary := func(args ...string) {
		t.Helper()
		s.cd(library.Dir).run(append([]string{"subscribe", number}, args...)...)
		expectEqual(t, "the subscriptions", s.subscriptions(), library.subject(r.pull))
		s.cd(library.Dir).run("unwatch", number)
	}
	followsLibrary()
	followsLibrary("--as", s.id())

	// Agents that work in other clones of it change nothing.
	bound := r.clone(library.world, "bound")
	bound.Run("init", "--as", "keeper")
	followsLibrary()
	r.in(r.Home).Run("init", "--as", "tester", "-R", library.world.Repo().String())
	followsLibrary()

	s.cd(bound.Dir).run("subscribe", number)
	s.expectSubscriptions()
	r.expectContains("the keeper's status", bound.Run("status", "--json", "watches"), library.subject(r.pull))

	// There the session's own events are still its own, by id and by URL.
	s.reportOpenedPull(r.pull)
	r.commentAsReviewer(r.pull, "a-question")
	s.expectDelivery("a-question")
	event := gjson.Parse(s.run("inbox", "--all", "--json", "id,url")).Get("0")
	s.cd(bound.Dir).run("reply", event.Get("url").Str, "--body", "An answer")
	s.cd(bound.Dir).run("ack", event.Get("id").Str)
	r.expectContains("the thread", strings.Join(r.world.Bodies(r.pull), "\n"), "An answer")
}

func TestANumberFollowsARemoteThatHasChanged(t *testing.T) {
	r := newGitFixture(t)
	r.Run("setup", "claude", "--everywhere")
	s := r.start("a")
	upstream := r
	upstream.world = r.world.Server.NewRepo("upstream")
	upstream.openPull("change")
	r.git("remote", "set-url", "origin", "http://"+upstream.world.Repo().String()+".git")

	s.run("subscribe", strconv.Itoa(r.pull))
	expectEqual(t, "the subscriptions", s.subscriptions(), upstream.subject(r.pull))
	s.exit()
	expectEqual(t, "the user's repository", r.Run("status", "--json", "repo", "--jq", ".repo"), upstream.world.Repo().String())
}

func TestAnAgentWithTheSameIDInABoundCheckoutIsNotTheSessionsAgent(t *testing.T) {
	r := newGitFixture(t)
	r.init()
	library := r.clone(r.world.Server.NewRepo("library"), "library")
	library.init()
	got := r.start("a").cd(library.Dir).run("status", "--as", "builder", "--json", "repo", "--jq", ".repo")
	expectEqual(t, "the repository", got, library.world.Repo().String())
}

func TestTheAgentOfAWorktreeThatIsGoneIsArchived(t *testing.T) {
	r := newServedFixture(t)
	s := r.worktree("fix").start("a")
	s.reportOpenedPull(r.pull)
	id, dir := s.id(), s.engine().Dir()
	s.exit()
	r.git("worktree", "remove", s.Dir)

	reply := r.launch("b").begin("SessionStart")()
	r.expectContains("the user's message", reply.Get("systemMessage").Str, "1 entry waits for you", "inbox --user")
	expectEqual(t, "the model is told of it", strings.Contains(forModel(reply), "--user"), false)
	r.expectContains("the user's inbox", r.Run("inbox", "--user"), id+" is archived", "subscribe "+r.url(r.pull))
	entry := r.Run("inbox", "--user", "--json", "id", "--jq", ".[0].id")
	r.expectContains("an answer", r.Try("reply", entry, "--user", "--body", "Go on.").Stderr, "the entry stays", "is gone")
	r.expectContains("the user's inbox", r.Run("inbox", "--user"), entry)

	// The session is resumed in a worktree at the same path, which then goes too.
	s = r.worktree("fix").launch("a")
	expectEqual(t, "the id", s.greet("resume"), id)
	second := r.openPull("fix")
	s.reportOpenedPull(second)
	s.expectSubscriptions(second)
	s.exit()
	r.git("worktree", "remove", s.Dir)
	r.expectContains("the user's inbox", r.Run("inbox", "--user"), r.url(second))

	r.Run("ack", "--user")
	for _, c := range []struct {
		days int
		kept bool
	}{{29, true}, {30, false}} {
		r.must(disk.SaveJSON(filepath.Join(dir, "retired"), time.Now().Add(-time.Duration(c.days)*24*time.Hour), disk.Volatile))
		r.Run("inbox", "--user")
		_, err := os.Stat(dir)
		expectEqual(t, fmt.Sprintf("its state after %d days", c.days), err == nil, c.kept)
		expectEqual(t, fmt.Sprintf("its settings after %d days", c.days), slices.Contains(r.recordedAgents(), id), c.kept)
	}
}

func TestASessionTakesTheWatchesThatWereMadeInItsCheckout(t *testing.T) {
	r := newGitFixture(t)
	fix, second := r.worktree("fix"), r.openPull("second")
	r.Run("subscribe", strconv.Itoa(r.pull))
	fix.Run("subscribe", strconv.Itoa(second))
	r.Run("setup", "claude")

	fix.start("a").expectSubscriptions(second)
	r.start("b").expectSubscriptions(r.pull)
}

func TestInitTakesOverTheWatchesAndTheLiveSession(t *testing.T) {
	for _, before := range []string{"derived", "default"} {
		t.Run(before, func(t *testing.T) {
			r := newGitFixture(t)
			if before == "default" {
				r.Run("cycle")
			}
			r.Run("setup", "claude")
			s := r.start("a")
			expectEqual(t, "it is derived", s.binding().Derived, before == "derived")
			s.reportOpenedPull(r.pull)
			waiter := s.idle()

			r.init()
			expectEqual(t, "its agent", s.id(), "builder")
			r.commentAsReviewer(r.pull, "after-init")
			r.expectContains("the wake", waiter().Stderr, "after-init")
			expectEqual(t, "the next greeting", agentIn(s.runHook("UserPromptSubmit")), "builder")
			expectEqual(t, "the user's inbox", r.Run("inbox", "--user", "--json", "id"), "[]")
		})
	}
}

func TestHooksStartOnlySoManyTurnsAnHour(t *testing.T) {
	r := newFixture(t, "codex")
	s := r.start("a")
	turnsAgo := func(ago time.Duration, count int) {
		s.edit(func(record *harness.Session) {
			record.HookTurns = slices.Repeat([]time.Time{time.Now().Add(-ago)}, count)
		})
	}
	turnsAgo(time.Minute, hook.MaxTurnsPerHour-1)
	r.sendRequest("the-last")
	s.expectDelivery("the-last")

	r.sendRequest("held-back")
	s.expectSilence()
	s.expectSilence()
	expectEqual(t, "the user's entries", strings.Count(r.Run("inbox", "--user"), "looks like a loop"), 1)
	r.expectContains("the next prompt", s.runHook("UserPromptSubmit"), "held-back")

	// A waiter stands by at the cap, and wakes the session once the hour is over.
	s.harness = "claude"
	r.sendRequest("an-hour-later")
	waiter := s.idle()
	turnsAgo(time.Hour, hook.MaxTurnsPerHour)
	r.expectContains("the wake", waiter().Stderr, "an-hour-later")
	expectEqual(t, "the turns that count", len(harness.SessionOf(s.engine()).HookTurns), 1)
}

func TestAWorktreeThatGoesAfterItsMergeLeavesNothingForTheUser(t *testing.T) {
	r := newServedFixture(t)
	s := r.worktree("fix").start("a")
	s.reportOpenedPull(r.pull)
	s.exit()
	r.world.Merge(r.pull)
	r.git("worktree", "remove", s.Dir)

	expectEqual(t, "the user's inbox", r.Run("inbox", "--user", "--json", "summary"), "[]")
	expectEqual(t, "the agent's state", r.Run("status", "--all", "--json", "state", "--jq", ".[].state"), "archived")
}
