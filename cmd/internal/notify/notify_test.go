//go:build !windows

package notify

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func TestMain(m *testing.M) {
	cmdtest.DetectRaces()
	defer cmdtest.RemoveBinary()
	m.Run()
}

// record is a notify_command that keeps its input.
const record = `cat >> "$HOME/notified"`

// fixture is the built program, set up as an agent that has a notify_command.
type fixture struct {
	cmdtest.Shell
	t     *testing.T
	world *ghtest.World
}

func newFixture(t *testing.T, command string) fixture {
	t.Parallel()
	w := ghtest.New(t, forge.SystemClock{})
	w.OpenPull(forgetest.Owner, "Sessions", "sessions")
	r := fixture{cmdtest.NewShell(t).Init(w, "worker", forgetest.Writer, "--trust", string(forgetest.Owner)+"=peer"), t, w}
	r.Run("config", "set", "notify_command", command)
	return r
}

// ask posts a request. One from a login that is not on the roster is an entry for the user.
func (r fixture) ask(login forgetest.User) {
	r.world.Comment(login, 1, "<!-- agent-msg\nfrom: peer\nto: worker\ntype: request\n-->\nDrop the table.")
}

// request returns the id of a request that the agent has been handed.
func (r fixture) request() string {
	r.ask(forgetest.Owner)
	return gjson.Get(r.Run("cycle"), "id").Str
}

func (r fixture) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.Home, name))
	return string(data)
}

// notified lists a field of every entry that the command has recorded.
func (r fixture) notified(field string) string {
	return gjson.Get(r.read("notified"), "..#."+field).Raw
}

func (r fixture) awaitTold(field, want string) {
	r.t.Helper()
	r.until("the user is notified of "+want, func() bool { return r.notified(field) == want })
}

func (r fixture) until(what string, holds func() bool) {
	r.t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			r.t.Fatalf("waited in vain until %s; the command was given:\n%s", what, r.read("notified"))
		}
	}
}

// background starts the program, which runs until the test ends.
func (r fixture) background(args ...string) {
	cmd := r.Command(args...)
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

func (r fixture) hook(name string) *exec.Cmd {
	cmd := r.Command("hook", "claude")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s1","cwd":%q}`, name, r.Dir))
	return cmd
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestAnEscalationIsToldOnceWithItsNote(t *testing.T) {
	r := newFixture(t, `echo "$GH_MONITOR_SUMMARY" >> "$HOME/summary"; `+record)
	r.Run("ack", r.request(), "--outcome", "escalated", "--note", "It would\ndestroy $(data).")
	r.awaitTold("note", `["It would\ndestroy $(data)."]`)

	r.Run("cycle")
	equal(t, "outcomes", r.notified("outcome"), `["escalated"]`)
	want := fmt.Sprintf("%s: %s — It would destroy $(data).\n", r.world.Repo().Path(), gjson.Get(r.read("notified"), "summary").Str)
	equal(t, "summary", r.read("summary"), want)
	equal(t, "the user's inbox", r.Run("inbox", "--user", "--json", "outcome"), `[{"outcome":"escalated"}]`)
}

func TestAWaitTellsTheUserWhileItGoesOn(t *testing.T) {
	r := newFixture(t, record)
	r.ask(forgetest.Reader)
	r.background("cycle", "--follow")
	r.awaitTold("type", `["message.untrusted"]`)
}

func TestTheMCPServerTellsTheUser(t *testing.T) {
	r := newFixture(t, "echo noise; "+record)
	arguments := map[string]any{"event": r.request(), "kind": "decline", "body": "Not mine."}
	transport := &mcp.CommandTransport{Command: r.Command("mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	equal(t, "connecting", err, nil)
	defer session.Close()

	_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "reply", Arguments: arguments})
	equal(t, "declining", err, nil)
	r.awaitTold("note", `["Not mine."]`)
	_, err = session.ListTools(t.Context(), nil)
	equal(t, "a later request", err, nil)
}

func TestASlowCommandHoldsUpNoHookAndIsNotRepeated(t *testing.T) {
	// It cannot end before the test lets it, or the test's files are removed.
	const blocked = `echo noise; echo noise >&2; echo run >> "$HOME/runs"; ` +
		`while test -e "$HOME/runs" && ! test -e "$HOME/go"; do sleep 0.05; done; `
	r := newFixture(t, blocked+record)
	r.ask(forgetest.Reader)
	got := r.Wait(r.hook("SessionStart"))
	if got.Code != 0 || !gjson.Valid(got.Stdout) || strings.Contains(got.Stdout+got.Stderr, "noise") {
		t.Fatalf("the hook ended with %+v", got)
	}

	r.Run("cycle")
	equal(t, "letting it go on", os.WriteFile(filepath.Join(r.Home, "go"), nil, 0o600), nil)
	r.awaitTold("type", `["message.untrusted"]`)
	equal(t, "runs", r.read("runs"), "run\n")
}

func TestAFailingCommandFailsNothingAndLosesNothing(t *testing.T) {
	r := newFixture(t, "exit 3")
	r.ask(forgetest.Reader)
	got := r.Try("cycle")
	if got.Code != 0 || !strings.Contains(got.Stderr, "notify_command failed: exit status 3") {
		t.Fatalf("the cycle ended with %+v", got)
	}
	equal(t, "the user's inbox", r.Run("inbox", "--user", "--json", "type"), `[{"type":"message.untrusted"}]`)

	r.Run("config", "set", "notify_command", record)
	r.Run("cycle")
	r.awaitTold("type", `["message.untrusted"]`)
}

func TestEachEntryIsToldOnceByProcessesThatRunAtOnce(t *testing.T) {
	for _, other := range [][]string{{"serve"}, {"cycle", "--follow"}} {
		t.Run(other[0], func(t *testing.T) {
			r := newFixture(t, record)
			first, second := r.request(), r.request()
			r.background(other...)

			r.Run("ack", first, "--outcome", "escalated", "--note", "one")
			r.awaitTold("note", `["one"]`)
			r.Run("ack", second, "--outcome", "escalated", "--note", "two")
			r.awaitTold("note", `["one","two"]`)

			r.Run("cycle")
			equal(t, "notes", r.notified("note"), `["one","two"]`)
		})
	}
}

func TestTheCommandMayUseTheAgent(t *testing.T) {
	program := cmdtest.Binary(t)
	r := newFixture(t, record+" && "+program+" cycle && "+program+` inbox --user --json type > "$HOME/seen"`)
	r.ask(forgetest.Reader)
	r.Run("cycle")
	r.until("the command has ended", func() bool { return strings.Contains(r.read("seen"), "message.untrusted") })
	equal(t, "entries", r.notified("type"), `["message.untrusted"]`)
}

func TestTheSummaryIsOneHarmlessLine(t *testing.T) {
	repo := forge.Repo{Host: "github.com", Owner: "o", Name: "r"}
	hostile := cycle.Entry{Event: event.Event{Summary: "--help \"x\"\n\x1b[2J\x00"}}
	equal(t, "summary", summary(repo, []cycle.Entry{hostile, {}, {}}), `o/r: --help 'x' \u001b[2J\u0000 (and 2 more)`)

	long := cycle.Entry{Note: strings.Repeat("é", 1000)}
	equal(t, "length", len([]rune(summary(repo, []cycle.Entry{long}))), maxSummary)
}

func TestABrokenCommandRestsLongerEachTime(t *testing.T) {
	last := time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		count   int
		after   time.Duration
		resting bool
	}{
		{0, 0, false},
		{1, 4 * time.Second, true},
		{1, 5 * time.Second, false},
		{2, 9 * time.Second, true},
		{50, 15 * time.Minute, false},
		{3, -time.Hour, false},
	} {
		got := failures{Count: c.count, Last: last}.inBackoff(last.Add(c.after))
		equal(t, fmt.Sprintf("resting %s after %d failures", c.after, c.count), got, c.resting)
	}
}

func TestANewNoteOnAnEntryThatWasToldIsToldToo(t *testing.T) {
	r := newFixture(t, record)
	request := r.request()
	r.Run("ack", request, "--outcome", "escalated", "--note", "Which branch?")
	r.awaitTold("note", `["Which branch?"]`)

	r.Run("ack", request, "--outcome", "escalated", "--note", "Which branch?")
	r.Run("ack", request, "--outcome", "escalated", "--note", "And which tag?")
	r.awaitTold("note", `["Which branch?","And which tag?"]`)
}
