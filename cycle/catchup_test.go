package cycle_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

// requestBudget is a context whose deadline passes at a certain request, as that
// of a hook does on a slow forge.
type requestBudget struct {
	context.Context
	left    atomic.Int64
	expired chan struct{}
	expire  func()
}

func (b *requestBudget) Done() <-chan struct{} { return b.expired }

func (b *requestBudget) Err() error {
	select {
	case <-b.expired:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

func (b *requestBudget) spend() {
	if b.left.Add(-1) < 0 {
		b.expire()
	}
}

// shortCycle runs a cycle that has time for so many requests.
func (s *fixture) shortCycle(a *cycletest.Agent, mode cycle.PollMode, requests int) (events []event.Event) {
	s.Helper()
	budget := &requestBudget{Context: context.Background(), expired: make(chan struct{})}
	budget.expire = sync.OnceFunc(func() { close(budget.expired) })
	budget.left.Store(int64(requests))
	if s.github != nil {
		s.github.Server.Before(func(ghtest.Request) { budget.spend() })
		defer s.github.Server.Before(nil)
	} else {
		defer s.gitea.Inject(teatest.Fault{Before: budget.spend})()
	}
	_, err := a.Cycle(budget, mode, cycletest.Into(&events))
	a.Must(err)
	return events
}

// catchesUp runs short cycles until something is delivered, which must take
// several tries and no more than most.
func (s *fixture) catchesUp(a *cycletest.Agent, mode cycle.PollMode, requests, most int) []event.Event {
	s.Helper()
	for try := 1; try <= most; try++ {
		if events := s.shortCycle(a, mode, requests); len(events) > 0 {
			s.equal("the first try ran out of time", try > 1, true)
			return events
		}
	}
	s.Fatalf("nothing was delivered in %d tries", most)
	return nil
}

// postComments adds unrelated comments to the pull request, a second apart.
func (s *fixture) postComments(count int) {
	for range count {
		s.Comment(forgetest.Reader, s.item, "Chatter.")
		s.advance(time.Second)
	}
}

// A hook reads what is due, and an MCP call reads everything.
var callers = map[string]cycle.PollMode{"hook": cycle.Due, "mcp": cycle.All}

func TestACatchUpKeepsItsProgressOnGitHub(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.postComments(3000)
	for name, mode := range callers {
		s.Comment(forgetest.Owner, s.item, byHand("builder", name, agentmsg.Request, ""))
		s.advance(5 * time.Minute)
		a := s.machine.Agent(name, forgetest.Reviewer)
		s.equal("events", cycletest.Brief(s.catchesUp(a, mode, 8, 7)), "message.request")
		s.expectDelivery(a, "")
	}

	// An agent that was up to date once catches up in the same way.
	s.Comment(forgetest.Owner, s.item, request)
	s.equal("events", cycletest.Brief(s.catchesUp(s.reviewer, cycle.Due, 8, 7)), "message.request")
}

func TestACatchUpKeepsItsProgressOnGitea(t *testing.T) {
	t.Parallel()
	w := teatest.Start(t).NewRepo(t)
	s := newFixture(t, &fixture{BusWorld: w, gitea: w, local: forgetest.NewClock(time.Now())})
	w.BulkComments(forgetest.Reader, teatest.Bulk{
		Count: 3000, Items: []int{s.item}, Body: "Chatter {n}.", Last: time.Now().Add(-time.Hour), Over: time.Hour,
	})
	for name, mode := range callers {
		s.Comment(forgetest.Owner, s.item, byHand("builder", name, agentmsg.Request, ""))
		a := s.machine.Agent(name, forgetest.Reviewer)
		s.equal("events", cycletest.Brief(s.catchesUp(a, mode, 8, 10)), "message.request")
		s.expectDelivery(a, "")
	}
}

func TestACatchUpReportsNoRequestWhoseAnswerComesLater(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	asked := s.Comment(forgetest.Owner, s.item, byHand("builder", agentmsg.Any, agentmsg.Request, ""))
	s.postComments(1000)
	s.Comment(forgetest.Writer, s.item, agentmsg.Format(agentmsg.Message{
		Header: agentmsg.Header{From: "reviewer", To: "builder", Type: agentmsg.Response, Re: asked.URL},
		Meta:   agentmsg.Meta{Key: "0123456789ab"},
		Body:   "Done.",
	}))
	s.Comment(forgetest.Owner, s.item, byHand("builder", "tester", agentmsg.Status, ""))
	tester := s.machine.Agent("tester", forgetest.Reviewer)
	s.equal("events", cycletest.Brief(s.catchesUp(tester, cycle.Due, 5, 8)), "message.status")
}

func TestTheOtherLongReadsKeepTheirProgressToo(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	_, asked := s.ask()
	s.postComments(700)
	for range 700 {
		s.OpenIssue(forgetest.Owner, "Old")
	}
	s.advance(10 * 24 * time.Hour)
	s.expectLabels(bus.AwaitingLabel)
	s.reviewer.Wipe()

	// That takes the list of open items, and then the whole thread.
	events := s.catchesUp(s.reviewer, cycle.Due, 6, 10)
	s.equal("events", cycletest.Brief(events), "message.request[recovered]")
	s.equal("id", events[0].ID, asked.ID)
}

func TestACatchUpFinishesThoughOnePageFailsInEveryCycle(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.postComments(1950)
	s.Comment(forgetest.Owner, s.item, request)

	var heard []event.Event
	for range 3 {
		lift := s.github.Server.Fail(ghtest.Fault{Path: "/issues/comments", Method: http.MethodGet, Skip: 8, Status: http.StatusBadGateway})
		events, _ := s.reviewer.Try(cycle.All)
		heard = append(heard, events...)
		lift()
	}
	s.equal("events", cycletest.Brief(heard), "message.request")
}

func TestACatchUpSurvivesAKillAndADamagedCheckpoint(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.postComments(1000)
	s.Comment(forgetest.Owner, s.item, request)
	s.advance(5 * time.Minute)
	checkpoint := filepath.Join(s.reviewer.Dir(), "catchup.json")

	// A kill leaves the last of the checkpoints that are saved along the way.
	var saved []byte
	s.github.Server.Before(func(ghtest.Request) {
		s.local.Advance(time.Second)
		if data, err := os.ReadFile(checkpoint); err == nil {
			saved = data
		}
	})
	s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Status, ""))
	lift := s.fail(http.MethodPost, "graphql")
	_, unread := s.reviewer.Try(cycle.All)
	s.refused("who edited")("", unread)
	s.github.Server.Before(nil)
	lift()
	s.equal("a checkpoint was saved along the way", len(saved) > 0, true)

	s.reviewer.Must(os.WriteFile(checkpoint, saved[:len(saved)/2], 0o600))
	s.expectDelivery(s.reviewer, "message.request message.status")
	s.reviewer.Must(os.WriteFile(checkpoint, saved, 0o600))
	s.expectDelivery(s.reviewer, "")
	_, err := os.Stat(checkpoint)
	s.equal("the checkpoint is gone", os.IsNotExist(err), true)
}

func TestAnOldCheckpointMakesNoRequestOverdue(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	_, asked := s.ask()
	s.send(s.reviewer, cycle.Outgoing{To: "builder", Type: agentmsg.Status})
	s.advance(5 * time.Minute)
	// Time runs out during the last of the three feeds.
	s.equal("events", cycletest.Brief(s.shortCycle(s.builder, cycle.Due, 2)), "")

	s.reply(s.reviewer, asked.ID, "")
	s.advance(5 * time.Hour)
	s.equal("events", cycletest.Brief(s.shortCycle(s.builder, cycle.Due, 100)), "message.status message.response")
}

func TestHalfAReadIsNoRecovery(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	lift := s.fail("", "")
	for range 3 {
		_, _ = s.reviewer.Try(cycle.All)
	}
	lift()
	s.advance(10 * time.Minute)
	s.equal("events", cycletest.Brief(s.shortCycle(s.reviewer, cycle.Due, 1)), "")
	s.expectDelivery(s.reviewer, "monitor.recovered")
}

func TestAnOutageDuringAHalfReadFeedLosesNothing(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.postComments(150)
	stuck := s.github.Server.Fail(ghtest.Fault{Path: "/issues/comments", Method: http.MethodGet, Skip: 1, Status: http.StatusBadGateway})
	for range 3 {
		s.InlineComment(forgetest.Reader, s.item, "This moves the other cursors.")
		s.advance(10 * time.Minute)
		_, _ = s.reviewer.Try(cycle.All)
	}
	down := s.fail("", "")
	events, unread := s.reviewer.Try(cycle.All)
	s.equal("events", cycletest.Brief(events), "")
	s.refused("502")("", unread)
	down()
	stuck()

	shortLived := s.OpenIssue(forgetest.Owner, "Short-lived")
	s.Comment(forgetest.Owner, shortLived, request)
	s.Close(shortLived)
	s.advance(20 * time.Minute)
	s.expectDelivery(s.reviewer, "message.request[closed] monitor.recovered")
}

func TestAShorterLookBackReplacesOneThatNeverFinished(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	toTester := byHand("builder", "tester", agentmsg.Status, "")
	s.Comment(forgetest.Owner, s.item, toTester)
	s.advance(2 * time.Hour)
	recent := s.Comment(forgetest.Owner, s.item, toTester)

	tester := s.machine.Agent("tester", forgetest.Reviewer)
	lift := s.fail(http.MethodGet, "/issues/comments")
	_, unread := tester.Try(cycle.All)
	s.refused("cannot read the comments of")("", unread)
	lift()

	tester.Set("since=1h")
	s.equal("url", s.expectDelivery(tester, "message.status")[0].URL, recent.URL)
}

func TestAShorterLookBackSkipsNothingAfterOneThatDidFinish(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.Comment(forgetest.Owner, s.item, request)
	s.advance(5 * time.Hour)

	s.reviewer.Set("since=2h")
	lift := s.fail(http.MethodGet, "/issues/comments")
	_, unread := s.reviewer.Try(cycle.All)
	s.refused("cannot read the comments of")("", unread)
	lift()

	s.reviewer.Set("since=1h")
	s.expectDelivery(s.reviewer, "message.request")
}

func TestPassiveEventsAreFoldedBehindARequest(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	for range 300 {
		s.OpenIssue(forgetest.Owner, "News")
	}
	s.Comment(forgetest.Owner, s.item, request)

	var events []event.Event
	folding := cycletest.Into(&events)
	folding.Once, folding.Fold = true, true
	_, err := s.reviewer.Cycle(ctx, cycle.All, folding)
	s.reviewer.Must(err)
	s.equal("events", cycletest.Brief(events), "message.request item.opened")
	s.equal("count", events[1].Details.Count, 300)
	s.equal("next", events[1].Next, "gh monitor log --type item.opened")
	s.expectDelivery(s.reviewer, "")

	s.equal("events of a plain cycle", len(s.builder.Tick()), 300)
}

func TestAReactionBeyondTheQueueIsAWarning(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	for range 501 {
		s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Status, ""))
	}
	s.equal("events", len(s.reviewer.Tick()), 501)
	warnings := s.machine.Warnings()
	s.equal(fmt.Sprintf("%q tells of the limit", warnings), strings.Contains(warnings, "no 👀 goes on 1 more"), true)
}
