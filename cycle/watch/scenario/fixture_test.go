package scenario

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

const (
	owner, writer, reviewer, reader = forgetest.Owner, forgetest.Writer, forgetest.Reviewer, forgetest.Reader
	pending, passed, failed         = forge.CheckPending, forge.CheckPassed, forge.CheckFailed
	github, bitbucket, gitea        = "github", "bitbucket", "gitea"
)

var sharedGitea teatest.Shared

func TestMain(m *testing.M) {
	defer sharedGitea.Stop()
	m.Run()
}

// fixture is a repository with the pull request pr from the branch "work", seen by one agent.
type fixture struct {
	forgetest.World
	gh  *ghtest.World // one of these three is the World
	bb  *bbtest.World
	tea *teatest.World

	t       *testing.T
	clock   *forgetest.Clock
	machine *cycletest.Machine
	agent   *cycletest.Agent
	pr      int
}

func newFixture(t *testing.T, on string) *fixture {
	t.Helper()
	t.Parallel()
	s := &fixture{t: t, clock: forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC))}
	switch on {
	case github:
		s.gh = ghtest.New(t, s.clock)
		s.World = s.gh
	case bitbucket:
		s.bb = bbtest.New(t, s.clock)
		s.World = s.bb
	default:
		s.tea = sharedGitea.NewRepo(t)
		s.World = s.tea
	}
	s.pr = s.OpenPull(writer, "Work", "work")
	s.machine = cycletest.New(t, s.clock, s.World)
	s.agent = s.machine.Agent("builder", writer)
	return s
}

func onAllForges(t *testing.T, test func(*fixture)) { onForges(t, test, github, bitbucket, gitea) }

func onStandIns(t *testing.T, test func(*fixture)) { onForges(t, test, github, bitbucket) }

func onForges(t *testing.T, test func(*fixture), forges ...string) {
	t.Parallel()
	for _, name := range forges {
		t.Run(name, func(t *testing.T) { test(newFixture(t, name)) })
	}
}

// asAgent is the fixture as a new agent sees it.
func (s *fixture) asAgent(id string, login forgetest.User, set ...string) *fixture {
	other := *s
	other.agent = s.machine.Agent(id, login, set...)
	return &other
}

// withNewPull is the fixture with a new pull request.
func (s *fixture) withNewPull(branch string) *fixture {
	other := *s
	other.pr = s.OpenPull(writer, "More", branch)
	return &other
}

func (s *fixture) pull() ref.Ref { return ref.Ref{Repo: s.Repo(), Number: s.pr} }

func (s *fixture) tryWatch(request cycle.WatchRequest) (cycle.Watched, error) {
	if request.Subject == (ref.Ref{}) && request.Due.IsZero() {
		request.Subject = s.pull()
	}
	return s.agent.Watch(s.t.Context(), request)
}

func (s *fixture) mustWatch(request cycle.WatchRequest) cycle.Watched {
	s.t.Helper()
	made, err := s.tryWatch(request)
	s.agent.Must(err)
	return made
}

func (s *fixture) expectRefused(request cycle.WatchRequest, words string) {
	s.t.Helper()
	_, err := s.tryWatch(request)
	s.expectError(err, words)
}

func (s *fixture) expectError(err error, words string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		s.t.Fatalf("got %v, want an error that says %q", err, words)
	}
}

func (s *fixture) watch(on ...string) cycle.Watched {
	s.t.Helper()
	return s.mustWatch(cycle.WatchRequest{On: on})
}

func (s *fixture) keepWatching(on ...string) {
	s.t.Helper()
	s.mustWatch(cycle.WatchRequest{On: on, Keep: true})
}

func (s *fixture) subscribe() cycle.Watched {
	s.t.Helper()
	return s.mustWatch(cycle.WatchRequest{Subscribe: true})
}

// enableFeedback turns automatic feedback on, with the agent's checkout on the branch "work".
func (s *fixture) enableFeedback() {
	s.agent.Set("feedback=true")
	s.agent.Agent.Checkouts = []string{"work"}
}

// Push also waits for Gitea's conflict check, which reads as a conflict if the test's clock outruns it.
func (s *fixture) Push(number int) string {
	head := s.World.Push(number)
	if s.tea != nil {
		s.tea.AwaitMergeable(number)
	}
	return head
}

// SetDraft waits for that check too, since a draft hides one that is running.
func (s *fixture) SetDraft(number int, draft bool) {
	s.World.SetDraft(number, draft)
	if s.tea != nil {
		s.tea.AwaitMergeable(number)
	}
}

func (s *fixture) setCheck(name string, state forge.CheckState) { s.SetCheck(s.pr, name, state) }

func withoutItemOpened(events []event.Event) []event.Event {
	return slices.DeleteFunc(events, func(e event.Event) bool { return e.Type == event.ItemOpened })
}

func (s *fixture) expectEvents(events []event.Event, want string) []event.Event {
	s.t.Helper()
	events = withoutItemOpened(events)
	if cycletest.Brief(events) != want {
		s.t.Fatalf("%s got %q, want %q\n%+v", s.agent.Agent.ID, cycletest.Brief(events), want, events)
	}
	return events
}

// expectNow runs one cycle, with no time passing, and checks the events that it delivers.
func (s *fixture) expectNow(want string) []event.Event {
	s.t.Helper()
	return s.expectEvents(s.agent.Tick(), want)
}

// expectSettled runs two cycles, far enough apart for anything to settle, and checks their events.
func (s *fixture) expectSettled(want string) []event.Event {
	s.t.Helper()
	events := s.agent.Tick()
	s.clock.Advance(15 * time.Second)
	return s.expectEvents(append(events, s.agent.Tick()...), want)
}

// expectFailedRead runs a cycle in which a read must fail, and returns the error's text.
func (s *fixture) expectFailedRead(want string) string {
	s.t.Helper()
	events, err := s.agent.Try(cycle.All)
	s.expectEvents(events, want)
	if err == nil {
		s.t.Fatal("every read worked")
	}
	return err.Error()
}

// pollWithoutDelivery reads without delivering, as happens while the agent is busy.
func (s *fixture) pollWithoutDelivery() {
	s.t.Helper()
	for range 2 {
		_, err := s.agent.Cycle(s.t.Context(), cycle.All, cycle.Delivery{})
		s.agent.Must(err)
		s.clock.Advance(15 * time.Second)
	}
}

func (s *fixture) expectUserInbox(want string) {
	s.t.Helper()
	entries, err := s.agent.UserInbox()
	s.agent.Must(err)
	var events []event.Event
	for _, en := range entries {
		events = append(events, en.Event)
	}
	s.expectEvents(events, want)
}

func (s *fixture) status() cycle.Status {
	s.t.Helper()
	status, err := s.agent.Status()
	s.agent.Must(err)
	return status
}

func (s *fixture) expectWatchCount(want int) {
	s.t.Helper()
	if got := s.status().Watches; len(got) != want {
		s.t.Fatalf("%s has the watches %+v, want %d", s.agent.Agent.ID, got, want)
	}
}

func (s *fixture) stop() {
	s.t.Helper()
	_, err := s.agent.Stop(s.t.Context(), false)
	s.agent.Must(err)
}

// outage answers every request with that status and a proxy's page.
func (s *fixture) outage(status int) (lift func()) {
	switch {
	case s.gh != nil:
		return s.gh.Server.Fail(ghtest.Fault{Status: status, HTML: true})
	case s.bb != nil:
		s.bb.Fail(bbtest.Fault{Status: status, HTML: true})
		return s.bb.ClearFaults
	}
	return s.tea.Inject(teatest.Fault{Status: status, Body: teatest.HTMLPage})
}

func equal[T any](s *fixture, what string, got, want T) {
	s.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *fixture) expectContains(text, words string) {
	s.t.Helper()
	if !strings.Contains(text, words) {
		s.t.Errorf("%q does not say %q", text, words)
	}
}

func checkNames(e event.Event) (names []string) {
	for _, c := range e.Details.Checks {
		names = append(names, c.Name)
	}
	return names
}
