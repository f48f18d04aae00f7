//go:build harness

package trials

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/process"
	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/teaext/teatest"
)

var gitea teatest.Shared

func TestMain(m *testing.M) {
	links, err := net.Interfaces()
	reachesOutside := func(l net.Interface) bool { return l.Flags&net.FlagUp != 0 && l.Flags&net.FlagLoopback == 0 }
	if err != nil || slices.ContainsFunc(links, reachesOutside) {
		fmt.Fprintln(os.Stderr, "these tests must have no network but loopback; run script/test-harness")
		os.Exit(1)
	}
	defer gitea.Stop()
	m.Run()
}

// fixture is the agent builder in a checkout, with one harness on PATH.
type fixture struct {
	cmdtest.Shell
	t     *testing.T
	world *teatest.World
	model *model
	agent *cycle.Engine // enough of one to see its session and to make reads due
	issue int
	skill string // what shows in a request that the harness has found the skill
}

// newBareFixture returns a fixture with a harness on PATH, and no forge, checkout or agent.
func newBareFixture(t *testing.T, variable string) *fixture {
	f := &fixture{Shell: cmdtest.NewShell(t), t: t, model: newModel(t), skill: "Says how to triage events"}
	f.agent = &cycle.Engine{Machine: &cycle.Machine{
		StateDir: filepath.Join(f.Home, "state", "gh-monitor"),
		CacheDir: filepath.Join(f.Home, "cache", "gh-monitor"),
		Clock:    forge.SystemClock{},
	}}
	f.Shell = f.With("TMPDIR="+os.TempDir(), "SHELL=/bin/bash", "LANG=C.UTF-8")
	f.putOnPath(variable)
	return f
}

// putOnPath adds the directory of a harness, which a variable names.
func (f *fixture) putOnPath(variable string) {
	f.Shell = f.With("PATH=" + forgetest.File(f.t, variable) + ":" + f.getenv("PATH"))
}

// newFixture returns a fixture with a repository on Gitea, a checkout of it, and an agent.
func newFixture(t *testing.T, variable string) *fixture {
	f := newBareFixture(t, variable)
	f.world = gitea.NewRepo(t)
	repo := f.world.Repo()
	f.agent.Agent = settings.Agent{Repository: settings.NewRepository(repo), ID: "builder"}
	f.Shell = f.With(f.world.Environ(forgetest.Writer)...) // which sets PATH anew
	f.putOnPath(variable)
	f.run("git", "init", "-q", "-b", "main")
	f.run("git", "remote", "add", "origin", "http://"+repo.String()+".git")
	f.run("gh-monitor", "init", "--as", "builder", "-R", repo.String(),
		"--login", string(forgetest.Writer), "--trust", string(forgetest.Reviewer)+"=reviewer")
	f.issue = f.world.OpenIssue(forgetest.Owner, "Plans")
	return f
}

func (f *fixture) getenv(name string) (value string) {
	for _, variable := range f.Environ {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

// run runs a program from the fixture's own PATH, which must succeed, and returns its output.
func (f *fixture) run(args ...string) string {
	f.t.Helper()
	return f.Must(f.Program("timeout", append([]string{"-k", "5", "90"}, args...)...))
}

func (f *fixture) write(path, text string) {
	f.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// comment posts a comment and makes a read due, so that no trial waits for the polling interval.
func (f *fixture) comment(number int, body string) {
	f.world.Comment(forgetest.Reviewer, number, body)
	if err := f.agent.Poke(f.world.Repo()); err != nil {
		f.t.Error(err)
	}
}

// ask posts a request to the agent.
func (f *fixture) ask(text string) {
	f.comment(f.issue, "<!-- agent-msg\nfrom: reviewer\nto: builder\ntype: request\n-->\n"+text)
}

func (f *fixture) waitUntil(what string, holds func() bool) {
	f.t.Helper()
	for end := time.Now().Add(90 * time.Second); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			f.t.Fatalf("waited in vain until %s; %d requests, session %+v", what, len(f.model.seen()), harness.SessionOf(f.agent))
		}
	}
}

func (f *fixture) waitForState(state harness.State) {
	f.t.Helper()
	f.waitUntil("the session is "+string(state), func() bool { return harness.StateOf(f.agent) == state })
}

// expect waits for the model's nth request, which must hold the first text once
// and the others at all.
func (f *fixture) expect(n int, texts ...string) {
	f.t.Helper()
	f.waitUntil(fmt.Sprintf("the model has request %d", n), func() bool { return len(f.model.seen()) >= n })
	request := f.model.seen()[n-1]
	for i, text := range texts {
		if count := strings.Count(request, text); count == 0 || i == 0 && count > 1 {
			f.t.Errorf("request %d has %q %d times; it ends:\n%s", n, text, count, lastMessages(request))
		}
	}
}

// lastMessages returns the last of a request's messages, for the report of a failure.
func lastMessages(request string) string {
	messages := gjson.Get(request, "[messages,input,contents]").Raw
	return messages[max(0, len(messages)-4000):]
}

// waitOutAWake sleeps for the time in which a wake would come.
// A harness gives no sign of a turn that it does not start.
func waitOutAWake() { time.Sleep(4 * time.Second) }

// expectRequestCount checks that no turn was continued or started beyond n requests.
func (f *fixture) expectRequestCount(n int) {
	f.t.Helper()
	if got := len(f.model.seen()); got != n {
		f.t.Fatalf("the model has had %d requests, want %d", got, n)
	}
}

// serve runs gh-monitor serve until the trial ends.
func (f *fixture) serve() {
	var output strings.Builder
	cmd := f.Program("gh-monitor", "serve")
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		if f.t.Failed() {
			f.t.Logf("serve:\n%s", &output)
		}
	})
}

// terminal is a harness running in tmux.
type terminal struct {
	*fixture
	socket string
}

// terminals counts those opened, to give each its own tmux server.
var terminals atomic.Int32

// open starts the harness and waits until the screen shows ready.
func (f *fixture) open(ready string, command ...string) terminal {
	term := terminal{fixture: f, socket: filepath.Join(os.TempDir(), fmt.Sprint("tmux", terminals.Add(1)))}
	term.tmux(append([]string{"new-session", "-d", "-x", "150", "-y", "50", "--", "env"}, command...)...)
	pid, _ := strconv.Atoi(strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_pid}")))
	program, running := process.Find(pid)
	f.t.Cleanup(func() {
		if f.t.Failed() {
			f.t.Logf("screen:\n%s", term.screen())
		}
		term.tmux("kill-server")
		// It writes files as it goes, in directories that are about to be removed.
		f.waitUntil("the harness has ended", func() bool { return !running || program.Dead() })
	})
	term.waitForText(ready)
	return term
}

func (term terminal) tmux(args ...string) string {
	return term.Wait(term.Program("tmux", append([]string{"-f", "/dev/null", "-S", term.socket}, args...)...)).Stdout
}

func (term terminal) screen() string { return term.tmux("capture-pane", "-p") }

func (term terminal) waitForText(text string) {
	term.t.Helper()
	term.waitUntil("the screen shows "+text, func() bool { return strings.Contains(term.screen(), text) })
}

func (term terminal) prompt(text string) {
	term.t.Helper()
	term.tmux("send-keys", "-l", text)
	term.waitForText(text)
	// An Enter that comes too soon is taken for part of a paste.
	time.Sleep(500 * time.Millisecond)
	term.tmux("send-keys", "Enter")
}
