package hook_test

import (
	"fmt"
	"net/rpc"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// newGitFixture works in a real clone on its trunk, in which nothing is set up.
func newGitFixture(t *testing.T) fixture {
	r := newBareFixture(t, "claude")
	r.world.Clone(r.Dir)
	r.Dir = workspace.Checkout(r.Dir)
	r.Run("config", "set", "--global", "settle", "0s")
	return r
}

// newServedFixture has run setup alone.
func newServedFixture(t *testing.T) fixture {
	r := newGitFixture(t)
	r.Run("setup", "claude")
	return r
}

func (r fixture) git(args ...string) {
	r.t.Helper()
	r.Must(r.Program(forgetest.Program(r.t, "git"), args...))
}

// in returns the fixture in another directory.
func (r fixture) in(dir string) fixture {
	r.Dir = workspace.Checkout(dir)
	return r
}

// worktree adds a linked worktree on a branch of the same name.
func (r fixture) worktree(name string) fixture {
	dir := filepath.Join(r.Home, name)
	r.git("worktree", "add", "-B", name, dir)
	return r.in(dir)
}

// clone makes another clone of a repository.
func (r fixture) clone(world *ghtest.World, name string) fixture {
	dir := filepath.Join(r.Home, name)
	world.Clone(dir)
	r.world = world
	return r.in(dir)
}

// push pushes a new commit to the current branch.
func (r fixture) push() {
	r.git("commit", "--allow-empty", "--message", "Work")
	r.git("push", "--set-upstream", "origin", "HEAD")
}

// openPull opens a pull request as the user, in a way that no hook sees.
func (r fixture) openPull(branch string) int {
	return r.world.OpenPull(forgetest.Writer, "Work", branch)
}

// commentAsReviewer comments as a reviewer, and stands in for the passing of the polling interval.
func (r fixture) commentAsReviewer(pull int, body string) {
	r.pull = pull
	r.comment(body)
}

func (r fixture) url(pull int) string { return fmt.Sprintf("http://%s/pull/%d", r.world.Repo(), pull) }

func (r fixture) subject(pull int) string { return fmt.Sprintf("%s#%d", r.world.Repo(), pull) }

// recordedAgents lists the ids of the agents that have a settings file.
func (r fixture) recordedAgents() (ids []string) {
	for _, agent := range settings.Store(filepath.Join(r.Home, "config", "gh-monitor")).Registry().Agents {
		ids = append(ids, agent.ID)
	}
	return ids
}

// requestsDuring counts the API requests that arrive while work runs.
func (r fixture) requestsDuring(work func()) int {
	before := r.world.Requests()
	work()
	return r.world.Requests() - before
}

func (r fixture) expectContains(what, text string, wanted ...string) {
	r.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			r.t.Fatalf("%s lacks %q:\n%s", what, want, text)
		}
	}
}

func expectEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// session is a harness's session, in a process of its own.
type session struct {
	fixture
	process *rpc.Client
	kill    func()
}

// launch starts a session's process in the fixture's directory, and runs no hook.
func (r fixture) launch(id string) session {
	r.session = id
	s := session{fixture: r}
	s.process, s.kill = startLauncher(r.t)
	return s
}

// start starts a session, and begins its first turn.
func (r fixture) start(id string) session {
	r.t.Helper()
	s := r.launch(id)
	s.runHook("SessionStart", `"source":"startup"`)
	s.runHook("UserPromptSubmit")
	return s
}

// spawn starts a program from the session's process, and returns what waits for its end.
func (s session) spawn(cmd *exec.Cmd, stdin string) func() cmdtest.Result {
	var result cmdtest.Result
	launch := Launch{Path: cmd.Path, Args: cmd.Args[1:], Env: cmd.Env, Dir: cmd.Dir, Stdin: stdin}
	call := s.process.Go("Launcher.Run", launch, &result, nil)
	return func() cmdtest.Result {
		s.t.Helper()
		select {
		case <-call.Done:
			s.must(call.Error)
		case <-time.After(time.Minute):
			s.t.Fatalf("%s does not end", cmd)
		}
		return result
	}
}

// begin starts a hook, and returns what waits for its reply.
func (s session) begin(event string, more ...string) func() gjson.Result {
	wait := s.spawn(s.command(""), s.input(event, more...))
	return func() gjson.Result {
		s.t.Helper()
		got := wait()
		if got.Code != 0 || got.Stderr != "" {
			s.t.Fatalf("%s: %+v", event, got)
		}
		return gjson.Parse(got.Stdout)
	}
}

// runHook runs a hook and returns the text for the model.
func (s session) runHook(event string, more ...string) string {
	s.t.Helper()
	return forModel(s.begin(event, more...)())
}

func forModel(reply gjson.Result) string {
	return reply.Get("hookSpecificOutput.additionalContext").Str + reply.Get("reason").Str
}

var greetedAgent = regexp.MustCompile(`is the agent (\S+) in`)

// agentIn returns the id that a greeting names, or nothing.
func agentIn(greeting string) string {
	if match := greetedAgent.FindStringSubmatch(greeting); match != nil {
		return match[1]
	}
	return ""
}

// greet starts the session for a reason, and returns the id that it is told.
func (s session) greet(source string) string {
	s.t.Helper()
	return agentIn(s.runHook("SessionStart", fmt.Sprintf(`"source":%q`, source)))
}

func (s session) expectDelivery(texts ...string) {
	s.t.Helper()
	s.expectContains("the end of "+s.session+"'s turn", s.runHook("Stop"), texts...)
}

func (s session) expectSilence() {
	s.t.Helper()
	expectEqual(s.t, "the end of "+s.session+"'s turn", s.runHook("Stop"), "")
}

// exit ends the session and its process.
func (s session) exit() {
	s.t.Helper()
	s.runHook("SessionEnd")
	s.kill()
}

// idle ends the session's turn with a waiter on duty, and returns what waits for that.
func (s session) idle() func() cmdtest.Result {
	s.t.Helper()
	s.expectSilence()
	waiter := s.spawn(s.command("", "--wait"), s.input("Stop"))
	s.waitUntil("the waiter is on duty", func() bool { return harness.SessionOf(s.engine()).HasWaiter() })
	return waiter
}

// reportOpenedPull is the after-tool hook with the harness's own report of a new pull request.
func (s session) reportOpenedPull(pull int) string {
	s.t.Helper()
	return s.runHook("PostToolUse", `"tool_name":"Bash","tool_input":{"command":"./ship"}`,
		fmt.Sprintf(`"tool_response":{"stdout":"","gitOperation":{"pr":{"url":%q,"action":"created"}}}`, s.url(pull)))
}

// printPullURL is the after-tool hook of a tool whose result has a URL.
func (s session) printPullURL(url string) {
	s.t.Helper()
	s.runHook("PostToolUse", `"tool_name":"mcp__forge__open"`, fmt.Sprintf(`"tool_response":[{"text":%q}]`, url))
}

// cd returns the session in another working directory.
func (s session) cd(dir string) session {
	s.Dir = dir
	return s
}

// try runs a command as the session's shell does.
func (s session) try(args ...string) cmdtest.Result {
	s.t.Helper()
	return s.spawn(s.With("CLAUDE_CODE_SESSION_ID="+s.session).Command(args...), "")()
}

func (s session) run(args ...string) string {
	s.t.Helper()
	got := s.try(args...)
	if got.Code != 0 {
		s.t.Fatalf("%v: %+v", args, got)
	}
	return strings.TrimSpace(got.Stdout)
}

func (s session) binding() harness.Binding {
	s.t.Helper()
	binding, ok := harness.BindingOf(s.agent.Machine, s.session)
	if !ok {
		s.t.Fatalf("%s has no agent", s.session)
	}
	return binding
}

func (s session) id() string { return s.binding().Agent }

// engine returns enough of the session's agent to find its files.
func (s session) engine() *cycle.Engine {
	binding := s.binding()
	repo := settings.NewRepository(s.world.Repo())
	agent := settings.Agent{Repository: repo, ID: binding.Agent}
	if binding.Derived {
		agent.Worktree = binding.Checkout
	}
	return &cycle.Engine{Machine: s.agent.Machine, Agent: agent}
}

// edit changes the session's record, to stand in for time that has passed.
func (s session) edit(change func(*harness.Session)) {
	s.t.Helper()
	s.must(harness.Update(s.t.Context(), s.engine(), func(record *harness.Session) error {
		change(record)
		return nil
	}))
}

// subscriptions lists what the session's agent is subscribed to.
func (s session) subscriptions() string {
	s.t.Helper()
	binding := s.binding()
	list := s.Run("status", "-R", binding.Repo, "--as", binding.Agent, "--json", "watches",
		"--jq", `.watches[]? | select(.kind == "subscription") | .subject`)
	return strings.Join(slices.Sorted(slices.Values(strings.Fields(list))), " ")
}

// expectSubscriptions checks that the session's agent is subscribed to just these pull requests of its repository.
func (s session) expectSubscriptions(pulls ...int) {
	s.t.Helper()
	var want []string
	for _, pull := range pulls {
		want = append(want, s.subject(pull))
	}
	expectEqual(s.t, "the subscriptions of "+s.session, s.subscriptions(), strings.Join(want, " "))
}

// failLint fails the check lint.
func (r fixture) failLint(pull int) {
	r.world.SetCheck(pull, "lint", forge.CheckFailed)
	r.must(r.agent.Poke(r.world.Repo()))
}
