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
	if err != nil || slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&net.FlagUp != 0 && l.Flags&net.FlagLoopback == 0 }) {
		fmt.Fprintln(os.Stderr, "these tests must have no network but loopback; run script/test-harness")
		os.Exit(1)
	}
	defer gitea.Stop()
	m.Run()
}

// rig is the agent builder in a checkout, with one harness on PATH.
type rig struct {
	cmdtest.Shell
	t     *testing.T
	world *teatest.World
	model *model
	agent *cycle.Engine // enough of one to see its session and to make reads due
	issue int
	skill string // what shows in a request that the harness has found the skill
}

// newBareRig has a harness on PATH, and no forge, checkout or agent.
func newBareRig(t *testing.T, variable string) *rig {
	r := &rig{Shell: cmdtest.NewShell(t), t: t, model: newModel(t), skill: "Says how to triage events"}
	r.agent = &cycle.Engine{Machine: &cycle.Machine{
		StateDir: filepath.Join(r.Home, "state", "gh-monitor"),
		CacheDir: filepath.Join(r.Home, "cache", "gh-monitor"),
		Clock:    forge.SystemClock{},
	}}
	r.Shell = r.With("TMPDIR="+os.TempDir(), "SHELL=/bin/bash", "LANG=C.UTF-8")
	r.putOnPath(variable)
	return r
}

// putOnPath adds the directory of a harness, which a variable names.
func (r *rig) putOnPath(variable string) {
	r.Shell = r.With("PATH=" + forgetest.File(r.t, variable) + ":" + r.getenv("PATH"))
}

func newRig(t *testing.T, variable string) *rig {
	r := newBareRig(t, variable)
	r.world = gitea.NewRepo(t)
	repo := r.world.Repo()
	r.agent.Agent = settings.Agent{Repository: settings.NewRepository(repo), ID: "builder"}
	r.Shell = r.With(r.world.Environ(forgetest.Writer)...) // which sets PATH anew
	r.putOnPath(variable)
	r.run("git", "init", "-q", "-b", "main")
	r.run("git", "remote", "add", "origin", "http://"+repo.String()+".git")
	r.run("gh-monitor", "init", "--as", "builder", "-R", repo.String(), "--login", string(forgetest.Writer), "--trust", string(forgetest.Reviewer)+"=reviewer")
	r.issue = r.world.OpenIssue(forgetest.Owner, "Plans")
	return r
}

func (r *rig) getenv(name string) (value string) {
	for _, variable := range r.Environ {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

// run finds the program on the rig's own PATH.
func (r *rig) run(args ...string) string {
	r.t.Helper()
	return r.Must(r.Program("timeout", append([]string{"-k", "5", "90"}, args...)...))
}

func (r *rig) write(path, text string) {
	r.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

// comment posts, and stands in for the passing of the polling interval.
func (r *rig) comment(number int, body string) {
	r.world.Comment(forgetest.Reviewer, number, body)
	if err := r.agent.Poke(r.world.Repo()); err != nil {
		r.t.Error(err)
	}
}

func (r *rig) ask(text string) {
	r.comment(r.issue, "<!-- agent-msg\nfrom: reviewer\nto: builder\ntype: request\n-->\n"+text)
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	for end := time.Now().Add(90 * time.Second); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			r.t.Fatalf("waited in vain until %s; %d requests, session %+v", what, len(r.model.seen()), harness.SessionOf(r.agent))
		}
	}
}

func (r *rig) untilState(state harness.State) {
	r.t.Helper()
	r.until("the session is "+string(state), func() bool { return harness.StateOf(r.agent) == state })
}

// expect waits for the model's nth request, which must hold the first text once
// and the others at all.
func (r *rig) expect(n int, texts ...string) {
	r.t.Helper()
	r.until(fmt.Sprintf("the model has request %d", n), func() bool { return len(r.model.seen()) >= n })
	request := r.model.seen()[n-1]
	for i, text := range texts {
		if count := strings.Count(request, text); count == 0 || i == 0 && count > 1 {
			r.t.Errorf("request %d has %q %d times; it ends:\n%s", n, text, count, ending(request))
		}
	}
}

// ending returns the last of a request's messages, for the report of a failure.
func ending(request string) string {
	messages := gjson.Get(request, "[messages,input,contents]").Raw
	return messages[max(0, len(messages)-4000):]
}

// staysQuiet lets pass the time in which a wake would come. A harness gives no sign of a turn that it does not start.
func staysQuiet() { time.Sleep(4 * time.Second) }

// expectOnly checks that no turn was continued or started beyond n requests.
func (r *rig) expectOnly(n int) {
	r.t.Helper()
	if got := len(r.model.seen()); got != n {
		r.t.Fatalf("the model has had %d requests, want %d", got, n)
	}
}

func (r *rig) serve() {
	var output strings.Builder
	cmd := r.Program("gh-monitor", "serve")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if _ = cmd.Wait(); r.t.Failed() {
			r.t.Logf("serve:\n%s", &output)
		}
	})
}

// terminal is a harness running in tmux.
type terminal struct {
	*rig
	socket string
}

// terminals counts those opened, to give each its own tmux server.
var terminals atomic.Int32

// open starts the harness and waits until the screen shows ready.
func (r *rig) open(ready string, command ...string) terminal {
	term := terminal{r, filepath.Join(os.TempDir(), fmt.Sprint("tmux", terminals.Add(1)))}
	term.tmux(append([]string{"new-session", "-d", "-x", "150", "-y", "50", "--", "env"}, command...)...)
	pid, _ := strconv.Atoi(strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_pid}")))
	program, running := process.Find(pid)
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("screen:\n%s", term.screen())
		}
		term.tmux("kill-server")
		// It writes files as it goes, in directories that are about to be removed.
		r.until("the harness has ended", func() bool { return !running || program.Dead() })
	})
	term.await(ready)
	return term
}

func (term terminal) tmux(args ...string) string {
	return term.Wait(term.Program("tmux", append([]string{"-f", "/dev/null", "-S", term.socket}, args...)...)).Stdout
}

func (term terminal) screen() string { return term.tmux("capture-pane", "-p") }

func (term terminal) await(text string) {
	term.t.Helper()
	term.until("the screen shows "+text, func() bool { return strings.Contains(term.screen(), text) })
}

func (term terminal) prompt(text string) {
	term.t.Helper()
	term.tmux("send-keys", "-l", text)
	term.await(text)
	// An Enter that comes too soon is taken for part of a paste.
	time.Sleep(500 * time.Millisecond)
	term.tmux("send-keys", "Enter")
}
