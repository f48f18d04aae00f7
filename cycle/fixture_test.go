package cycle_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

var (
	gitea teatest.Shared
	ctx   = context.Background()
	epoch = time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)
)

func TestMain(m *testing.M) {
	code := m.Run()
	gitea.Stop()
	os.Exit(code)
}

// fixture is two agents on one machine, who have both run their first cycle, and
// an open item on which they talk.
type fixture struct {
	*testing.T
	forgetest.BusWorld
	machine           *cycletest.Machine
	builder, reviewer *cycletest.Agent
	// item is a pull request, unless onIssue is set.
	item    int
	onIssue bool
	// One of github and gitea is set. Only GitHub's clock can be moved.
	github       *ghtest.World
	gitea        *teatest.World
	local, forge *forgetest.Clock
}

func newFixture(t *testing.T, s *fixture) *fixture {
	s.T = t
	if s.onIssue {
		s.item = s.OpenIssue(forgetest.Owner, "Sessions")
	} else {
		s.item = s.OpenPull(forgetest.Owner, "Sessions", "sessions")
	}
	s.machine = cycletest.New(t, s.local, s.BusWorld)
	s.builder, s.reviewer = s.machine.Agent("builder", forgetest.Owner), s.machine.Agent("reviewer", forgetest.Writer)
	s.expectDelivery(s.builder, "")
	s.expectDelivery(s.reviewer, "")
	return s
}

func onGitHub(t *testing.T) *fixture {
	s := &fixture{local: forgetest.NewClock(epoch), forge: forgetest.NewClock(epoch)}
	s.github = ghtest.New(t, s.forge)
	s.BusWorld = s.github
	return newFixture(t, s)
}

// onGitea is a fixture for a test that works on any kind of item. The quick run uses an issue, which costs Gitea a
// tenth of the work of a pull request.
func onGitea(t *testing.T) *fixture { return giteaFixture(t, &fixture{onIssue: teatest.Quick()}) }

func giteaFixture(t *testing.T, s *fixture) *fixture {
	s.local, s.gitea = forgetest.NewClock(time.Now()), gitea.NewRepo(t)
	s.BusWorld = s.gitea
	return newFixture(t, s)
}

// onBoth runs a test on the GitHub stand-in and on a real Gitea.
func onBoth(t *testing.T, test func(*fixture)) {
	t.Parallel()
	t.Run("github", func(t *testing.T) { test(onGitHub(t)) })
	t.Run("gitea", func(t *testing.T) { test(onGitea(t)) })
}

// onBothPulls is onBoth for a test that needs the item to be a pull request.
func onBothPulls(t *testing.T, test func(*fixture)) {
	t.Parallel()
	t.Run("github", func(t *testing.T) { test(onGitHub(t)) })
	t.Run("gitea", func(t *testing.T) { test(giteaFixture(t, &fixture{})) })
}

// advance moves the local clock, and the forge's as far as it can be moved.
func (s *fixture) advance(d time.Duration) {
	if s.local.Advance(d); s.github != nil {
		s.forge.Advance(d)
	} else {
		s.gitea.NextSecond()
	}
}

// fail makes matching requests answer 502, until lifted.
func (s *fixture) fail(method, path string) (lift func()) {
	const status = http.StatusBadGateway
	if s.github != nil {
		return s.github.Server.Fail(ghtest.Fault{Method: method, Path: path, Status: status})
	}
	return s.gitea.Inject(teatest.Fault{Method: method, Path: path, Status: status})
}

// expectDelivery runs a cycle and checks what it delivers, as cycletest.Brief writes it.
func (s *fixture) expectDelivery(a *cycletest.Agent, want string) []event.Event {
	s.Helper()
	events := a.Tick()
	if got := cycletest.Brief(events); got != want {
		s.Fatalf("%s heard %q, want %q", a.Agent.ID, got, want)
	}
	return events
}

// expectInbox checks an agent's inbox.
func (s *fixture) expectInbox(a *cycletest.Agent, want string) []cycle.Entry {
	s.Helper()
	entries, err := a.Inbox()
	return s.checkEntries(entries, err, want)
}

func (s *fixture) expectUserInbox(a *cycletest.Agent, want string) []cycle.Entry {
	s.Helper()
	entries, err := a.UserInbox()
	return s.checkEntries(entries, err, want)
}

func (s *fixture) checkEntries(entries []cycle.Entry, err error, want string) []cycle.Entry {
	s.Helper()
	var events []event.Event
	for _, en := range entries {
		events = append(events, en.Event)
	}
	if got := cycletest.Brief(events); err != nil || got != want {
		s.Fatalf("the inbox holds %q (%v), want %q", got, err, want)
	}
	return entries
}

func (s *fixture) send(from *cycletest.Agent, o cycle.Outgoing) forge.Ref {
	s.Helper()
	url, err := s.trySend(from, o)
	from.Must(err)
	var id int64
	_, _ = fmt.Sscanf(forge.CommentKey(url), "c%d", &id)
	return forge.Ref{Number: max(o.Number, s.item), Kind: forge.Conversation, ID: id, URL: url}
}

// trySend fills in what a test does not care about: a request on the pull request.
func (s *fixture) trySend(from *cycletest.Agent, o cycle.Outgoing) (string, error) {
	if o.Number == 0 {
		o.Number = s.item
	}
	if o.Type == "" {
		o.Type = agentmsg.Request
	}
	if o.Body == "" {
		o.Body = "Please review."
	}
	return from.Send(ctx, o)
}

// ask has builder ask reviewer, who receives it.
func (s *fixture) ask() (forge.Ref, event.Event) {
	s.Helper()
	comment := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	return comment, s.expectDelivery(s.reviewer, "message.request")[0]
}

func (s *fixture) reply(from *cycletest.Agent, id string, role agentmsg.Role) string {
	s.Helper()
	url, err := from.Reply(ctx, cycle.Answer{Event: id, Role: role, Body: "Looked at " + id + "."})
	from.Must(err)
	return url
}

// refused checks that an operation failed, and that its error says so.
func (s *fixture) refused(says string) func(string, error) {
	return func(_ string, err error) {
		s.Helper()
		if err == nil || !strings.Contains(err.Error(), says) {
			s.Fatalf("got the error %v, want one that says %q", err, says)
		}
	}
}

func (s *fixture) expectLabels(want ...string) {
	s.Helper()
	if got := slices.Sorted(slices.Values(s.Labels(s.item))); !slices.Equal(got, want) {
		s.Fatalf("labels %q, want %q", got, want)
	}
}

func (s *fixture) expectEyes(comment forge.Ref, want ...forgetest.User) {
	s.Helper()
	if got := s.Eyes(comment); !slices.Equal(got, want) {
		s.Fatalf("👀 from %v, want %v", got, want)
	}
}

func (s *fixture) equal(what string, got, want any) {
	s.Helper()
	if got != want {
		s.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (s *fixture) expectContains(text, words string) {
	s.Helper()
	if !strings.Contains(text, words) {
		s.Fatalf("%q does not say %q", text, words)
	}
}

// expectResumedDelivery is expectDelivery for the first cycle after a restart.
func (s *fixture) expectResumedDelivery(a *cycletest.Agent, want string) []event.Event {
	s.Helper()
	events := a.Resume()
	s.equal(a.Agent.ID+" resumed", cycletest.Brief(events), want)
	return events
}

func (s *fixture) stop(a *cycletest.Agent) cycle.StopReport {
	s.Helper()
	report, err := a.Stop(ctx, false)
	a.Must(err)
	return report
}

func (s *fixture) status(a *cycletest.Agent) cycle.Status {
	s.Helper()
	status, err := a.Status()
	a.Must(err)
	return status
}

// byHand writes a message as an agent without this tool does.
func byHand(from, to string, kind agentmsg.Type, re string) string {
	if re != "" {
		re = "re: " + re + "\n"
	}
	return fmt.Sprintf("<!-- agent-msg\nfrom: %s\nto: %s\ntype: %s\n%s-->\nWritten by hand.", from, to, kind, re)
}

var request = byHand("builder", "reviewer", agentmsg.Request, "")
