//go:build unix

package upgradetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

// The agent on another machine, whose messages the tests post by hand.
const peerID, peerLogin = "planner", forgetest.Owner

func TestMain(m *testing.M) {
	code := m.Run()
	cmdtest.RemoveBinary()
	os.Exit(code)
}

// home is one user's machine, on which gh-monitor is installed as an extension of gh.
type home struct {
	*testing.T
	shell   cmdtest.Shell
	world   *ghtest.World
	clock   *forgetest.PastClock
	program string
	// asked counts the peer's requests, to give each a text of its own.
	asked int
}

func newHome(t *testing.T, binary string) *home {
	h := &home{T: t, shell: cmdtest.NewShell(t), clock: &forgetest.PastClock{}}
	h.world = ghtest.New(t, h.clock)

	dir, err := filepath.EvalSymlinks(h.shell.Home)
	h.must(err)
	h.program = filepath.Join(dir, "data", "gh", "extensions", "gh-monitor", "gh-monitor")
	h.install(binary)
	return h
}

// install puts a binary in the program's place, as an upgrade of the extension does.
func (h *home) install(binary string) {
	data, err := os.ReadFile(binary)
	h.must(err)
	h.must(os.MkdirAll(filepath.Dir(h.program), 0o700))
	h.must(teatest.WriteProgram(h.program+".new", data))
	h.must(os.Rename(h.program+".new", h.program))
}

func (h *home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) path(name string) string { return filepath.Join(h.shell.Home, name) }

func (h *home) read(name string) string {
	h.Helper()
	data, err := os.ReadFile(h.path(name))
	h.must(err)
	return string(data)
}

// waitFor tries a condition until it holds. The real program reads the forge only when that is due.
func (h *home) waitFor(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("waited in vain for %s", what)
		}
	}
}

// post writes a message of the peer's.
func (h *home) post(number int, to, kind, body string) forge.Ref {
	return h.world.Comment(peerLogin, number, message(to, kind, body))
}

func message(to, kind, body string) string {
	return fmt.Sprintf("<!-- agent-msg\nfrom: %s\nto: %s\ntype: %s\n-->\n%s", peerID, to, kind, body)
}

// agent is an agent of the home, with a checkout of its own.
type agent struct {
	home  *home
	id    string
	shell cmdtest.Shell
	// issue is where the peer writes to it.
	issue int
}

func (h *home) newAgent(id string, login forgetest.User, flags ...string) agent {
	a := agent{home: h, id: id, shell: h.shell.With(h.world.Environ(login)...)}
	a.issue = h.world.OpenIssue(peerLogin, "Work for "+id)
	a.shell.Dir = h.path(id)
	h.shell.Must(h.shell.Program("git", "init", "--quiet", a.shell.Dir))
	a.shell.Must(a.shell.Program("git", "remote", "add", "origin", "http://"+h.world.Repo().String()+".git"))

	a.run(append([]string{"init", "--as", id, "--trust", string(peerLogin) + "=" + peerID}, flags...)...)
	return a
}

func (a agent) command(args ...string) *exec.Cmd { return a.shell.Program(a.home.program, args...) }

// run runs the installed program in the agent's checkout. It must succeed.
func (a agent) run(args ...string) string {
	a.home.Helper()
	return a.shell.Must(a.command(args...))
}

// stateFile returns the name of one of the agent's files, below the home.
func (a agent) stateFile(name string) string {
	return filepath.Join("state", "gh-monitor", a.home.world.Repo().String(), a.id, name)
}

// ask posts a new request to the agent, and returns its text.
func (a agent) ask() string {
	a.home.asked++
	text := fmt.Sprintf("Please do task %d.", a.home.asked)
	a.home.post(a.issue, a.id, "request", text)
	return text
}

// cycle runs the agent's cycle.sh from outside its checkout, and returns the events.
func (a agent) cycle() []gjson.Result {
	a.home.Helper()
	script := a.shell.Program(a.home.path(a.stateFile("cycle.sh")))
	script.Dir = a.home.shell.Dir

	var events []gjson.Result
	for line := range strings.Lines(a.shell.Must(script)) {
		events = append(events, gjson.Parse(line))
	}
	return events
}

// expect runs a cycle, which must deliver exactly these events, each given as "TYPE #NUMBER".
func (a agent) expect(want ...string) []gjson.Result {
	a.home.Helper()
	events := a.cycle()
	var got []string
	for _, e := range events {
		got = append(got, about(e.Get("type").Str, int(e.Get("number").Int())))
	}

	inAnyOrder := cmpopts.SortSlices(func(x, y string) bool { return x < y })
	if diff := cmp.Diff(want, got, inAnyOrder); diff != "" {
		a.home.Fatalf("the cycle of %s (-want +got):\n%s\n%v", a.id, diff, events)
	}
	return events
}

func about(eventType string, number int) string { return fmt.Sprintf("%s #%d", eventType, number) }
