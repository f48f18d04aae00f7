//go:build harness

package trials

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// checkout is a clone of a repository on the stand-in.
type checkout struct {
	*ghtest.World
	dir string
}

func (f *fixture) clone(server *ghtest.Server, name string) checkout {
	c := checkout{World: server.NewRepo(name), dir: filepath.Join(f.Home, name)}
	c.Clone(c.dir)
	return c
}

// addWorktree makes a linked worktree on a new branch, and returns its directory.
func (f *fixture) addWorktree(c checkout, branch string) string {
	dir := filepath.Join(f.Home, branch)
	f.run("git", "-C", c.dir, "worktree", "add", "-q", "-b", branch, dir)
	return dir
}

// session is one of several in a trial. Its fixture has a conversation and an agent of its own.
type session struct {
	terminal
	name string
	repo checkout
	pull int
}

// openSession starts a harness in dir.
func (f *fixture) openSession(name string, repo checkout, dir, ready string, command ...string) *session {
	own := *f
	own.Dir = dir
	own.model = f.model.conversation("begin-" + name)
	return &session{terminal: own.open(ready, command...), name: name, repo: repo}
}

// work sends a prompt, has the model run the commands, and returns the request that has their output.
func (s *session) work(prompt string, commands ...string) string {
	s.t.Helper()
	last := len(s.model.seen()) + len(commands) + 1
	s.model.will(runs(commands...)...)
	s.prompt(prompt)
	s.expect(last, prompt)
	return s.model.seen()[last-1]
}

var agentInGreeting = regexp.MustCompile(`This session is the agent (\S+) in`)

// begin has the model run the commands in its first turn, and learns the session's agent from its greeting.
func (s *session) begin(commands ...string) string {
	s.t.Helper()
	request := s.work("begin-"+s.name, commands...)
	greetings := agentInGreeting.FindAllStringSubmatch(request, -1)
	if len(greetings) != 1 {
		s.t.Fatalf("%s was greeted %d times:\n%s", s.name, len(greetings), lastMessages(request))
	}

	agent := settings.Agent{Repository: settings.NewRepository(s.repo.Repo()), ID: greetings[0][1]}
	s.agent = &cycle.Engine{Machine: s.agent.Machine, Agent: agent}
	s.waitForState(harness.Idle)
	return request
}

var pullInOutput = regexp.MustCompile(`/pull/(\d+)`)

// openPull has the model open a pull request in its first turn, with a command that prints the URL.
func (s *session) openPull(command string) {
	s.t.Helper()
	request := s.begin(command)
	urls := pullInOutput.FindAllStringSubmatch(request, -1)
	if len(urls) == 0 {
		s.t.Fatalf("%s has opened no pull request:\n%s", s.name, lastMessages(request))
	}
	s.pull = int(gjson.Parse(urls[len(urls)-1][1]).Int())
}

func (s *session) check() string { return "check-of-" + s.name }

// wokenAlone fails a check of each session's pull request in turn, and expects a turn in that session alone.
func wokenAlone(sessions ...*session) {
	requests := map[*session]int{}
	for _, s := range sessions {
		requests[s] = len(s.model.seen())
	}

	for _, s := range sessions {
		s.repo.SetCheck(s.pull, s.check(), forge.CheckFailed)
		s.must(s.agent.Poke(s.repo.Repo()))
		requests[s]++
		s.expect(requests[s], "begin-"+s.name, s.check())
		s.waitForState(harness.Idle)
	}

	waitOutAWake()
	for _, s := range sessions {
		s.expectRequestCount(requests[s])
		for _, other := range sessions {
			if other != s && strings.Contains(s.model.seen()[requests[s]-1], other.check()) {
				s.t.Errorf("%s was told of %s", s.name, other.check())
			}
		}
	}
}

// actsAsItsAgent has the model run commands with no flags, at home and then from another directory.
func (s *session) actsAsItsAgent(elsewhere string) {
	s.t.Helper()
	const whoAmI = `echo "$PLACE=$(gh-monitor status --json agent --jq .agent)="`
	inbox := []string{"gh-monitor", "inbox", "--all", "-R", s.repo.Repo().String(), "--as", s.agent.Agent.ID}
	id := s.run(append(inbox, "--json", "id", "--jq", ".[].id")...)
	if id == "" {
		s.t.Fatalf("%s has no open item", s.name)
	}

	request := s.work("who-are-you",
		"PLACE=home; "+whoAmI,
		"cd "+elsewhere+" && PLACE=away && "+whoAmI+" && gh-monitor ack "+id)
	for _, place := range []string{"home", "away"} {
		if want := place + "=" + s.agent.Agent.ID + "="; !strings.Contains(request, want) {
			s.t.Errorf("%s did not print %s:\n%s", s.name, want, lastMessages(request))
		}
	}
	if left := s.run(append(inbox, "--json", "id", "--jq", ".[].id")...); left != "" {
		s.t.Errorf("%s has not acknowledged %s:\n%s", s.name, left, lastMessages(request))
	}
	s.waitForState(harness.Idle)
}

// eachHearsOfItsOwnPull takes sessions in three worktrees from opening a pull request to acknowledging its failure.
func (f *fixture) eachHearsOfItsOwnPull(first, second, third *session) {
	for _, s := range []*session{first, second, third} {
		s.openPull(openPullCommand(s.name))
	}
	wokenAlone(first, second, third)

	first.actsAsItsAgent(f.Dir)          // no checkout
	second.actsAsItsAgent(third.Dir)     // another repository
	third.actsAsItsAgent(third.repo.dir) // the main checkout
	f.expectRequestCount(0)
}

func TestClaudeEverywhere(t *testing.T) {
	f := newBareFixture(t, "GH_MONITOR_TEST_CLAUDE")
	server := f.useGitHub()
	app, lib := f.clone(server, "app"), f.clone(server, "lib")
	f.configureClaude(f.Home, app.dir, lib.dir)
	f.run("gh-monitor", "setup", "claude", "--everywhere")

	command := []string{"claude", "--allowedTools", "Bash"}
	f.eachHearsOfItsOwnPull(
		f.openSession("one", app, app.dir, "Claude Code", append(command, "--worktree", "one")...),
		f.openSession("two", app, f.addWorktree(app, "two"), "Claude Code", command...),
		f.openSession("three", lib, f.addWorktree(lib, "three"), "Claude Code", command...),
	)
}

func TestCodexEverywhere(t *testing.T) {
	f := newBareFixture(t, "GH_MONITOR_TEST_CODEX")
	server := f.useGitHub()
	app, lib := f.clone(server, "app"), f.clone(server, "lib")
	f.configureCodex(app.dir, lib.dir)
	f.run("gh-monitor", "setup", "codex", "--everywhere", "--wake")
	f.trustCodexHooks()
	f.stopCodexDaemonAtEnd()
	f.serve()

	command := []string{"codex", "--sandbox", "danger-full-access"}
	f.eachHearsOfItsOwnPull(
		f.openSession("one", app, f.addWorktree(app, "one"), "stub", command...),
		f.openSession("two", app, f.addWorktree(app, "two"), "stub", command...),
		f.openSession("three", lib, f.addWorktree(lib, "three"), "stub", command...),
	)
}

func TestClaudeSecondSessionInACheckout(t *testing.T) {
	f := newBareFixture(t, "GH_MONITOR_TEST_CLAUDE")
	app := f.clone(f.useGitHub(), "app")
	f.configureClaude(app.dir)
	f.run("gh-monitor", "setup", "claude", "--everywhere")

	first := f.openSession("one", app, app.dir, "Claude Code", "claude", "--allowedTools", "Bash")
	first.openPull("git switch -q -c one && " + openPullCommand("One"))

	// The command prints no URL, so only the branch can show the pull request.
	second := f.openSession("two", app, app.dir, "Claude Code", "claude", "--allowedTools", "Bash")
	second.begin("git switch -q -c two main && git commit -q --allow-empty -m Two && git push -q -u origin HEAD && " +
		"gh api 'repos/{owner}/{repo}/pulls' -f title=Two -f head=two -f base=main --silent")
	second.pull = first.pull + 1

	wokenAlone(second, first)
	second.actsAsItsAgent(f.Dir)
	first.actsAsItsAgent(f.Dir)
}
