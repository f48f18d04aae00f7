package cycle_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

func TestNothingLostWhenTheLocalClockIsOff(t *testing.T) {
	onBoth(t, func(s *fixture) {
		for _, skew := range []time.Duration{10 * time.Minute, -20 * time.Minute} {
			s.local.Advance(skew)
			s.expectDelivery(s.reviewer, "")
			s.Comment(forgetest.Owner, s.item, request)
			s.expectDelivery(s.reviewer, "message.request")
			s.expectDelivery(s.reviewer, "")
		}
	})
}

func TestNothingLostToALateRead(t *testing.T) {
	s := onGitHub(t)
	s.github.Server.Set(func(sw *ghtest.Switches) { sw.ReadLag = 30 * time.Second })
	s.Comment(forgetest.Reader, s.item, "This moves the cursor.")
	s.advance(10 * time.Second)
	s.Comment(forgetest.Owner, s.item, request)
	s.advance(25 * time.Second)
	s.expectDelivery(s.reviewer, "")
	s.advance(time.Minute)
	s.expectDelivery(s.reviewer, "message.request")
	s.expectDelivery(s.reviewer, "")
}

func TestNothingLostWhenCommentsChangeBetweenPages(t *testing.T) {
	s := onGitHub(t)
	var postComments []forge.Ref
	for range 130 {
		postComments = append(postComments, s.Comment(forgetest.Reader, s.item, "Chatter."))
		s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Status, ""))
		s.advance(time.Second)
	}
	s.github.Server.Before(func(r ghtest.Request) {
		if strings.HasSuffix(r.Path, "/issues/comments") {
			s.Delete(postComments[0])
			s.Edit(forgetest.Reader, postComments[1], "Edited.")
			postComments = postComments[2:]
		}
	})
	s.equal("messages", len(s.reviewer.Tick()), 130)
	s.expectDelivery(s.reviewer, "")
}

func TestAnItemOpenedBetweenTwoReadsOfOneCycle(t *testing.T) {
	onBoth(t, func(s *fixture) {
		open := func() { s.Comment(forgetest.Owner, s.OpenIssue(forgetest.Owner, "New"), request) }
		if s.gitea != nil {
			s.gitea.Inject(teatest.Fault{Path: "/issues/comments", Times: 1, Before: open})
		} else {
			s.github.Server.Before(func(r ghtest.Request) {
				if strings.HasSuffix(r.Path, "/issues/comments") {
					s.github.Server.Before(nil)
					open()
				}
			})
		}
		s.expectDelivery(s.reviewer, "item.opened message.request")
		s.expectDelivery(s.reviewer, "")
	})
}

func TestScope(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.reviewer.Set("labels=agent/managed", "items=prs")
		issue := s.OpenIssue(forgetest.Owner, "An issue")
		s.Label(issue, "agent/managed")
		s.Comment(forgetest.Owner, issue, request)
		comment := s.Comment(forgetest.Owner, s.item, request)
		s.expectDelivery(s.reviewer, "")
		s.expectEyes(comment)
		s.advance(10 * time.Minute)
		s.Comment(forgetest.Reader, issue, "This moves the cursor.")
		s.expectDelivery(s.reviewer, "")
		s.Label(s.item, "agent/managed")
		s.equal("item", s.expectDelivery(s.reviewer, "message.request")[0].Number, s.item)
		s.reviewer.Set("items=both")
		s.equal("item", s.expectDelivery(s.reviewer, "message.request")[0].Number, issue)
	})
}

func TestAnAnswerComesFromOutsideTheScope(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.builder.Set("items=issues")
		s.expectDelivery(s.builder, "")
		_, asked := s.ask()
		s.reply(s.reviewer, asked.ID, "")
		s.expectDelivery(s.builder, "message.response")
	})
}

func TestAFailedFeedKeepsItsCursor(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.Comment(forgetest.Owner, s.item, request)
		s.InlineComment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Status, ""))
		lift := s.fail(http.MethodGet, "/issues/comments?")
		if s.github != nil {
			lift = s.fail(http.MethodGet, "/issues/comments")
		}
		s.advance(10 * time.Minute)
		events, unread := s.reviewer.Try(cycle.All)
		s.equal("the good feed", cycletest.Brief(events), "message.status")
		s.refused("cannot read the comments of")("", unread)
		lift()
		s.expectDelivery(s.reviewer, "message.request")
	})
}

func TestAWebPageIsNotAnEmptyFeed(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.Comment(forgetest.Owner, s.item, request)
		var lift func()
		if s.github != nil {
			lift = s.github.Server.Fail(ghtest.Fault{HTML: true})
		} else {
			lift = s.gitea.Inject(teatest.Fault{Status: http.StatusOK, Body: teatest.HTMLPage})
		}
		s.advance(10 * time.Minute)
		if events, unread := s.reviewer.Try(cycle.All); len(events) > 0 || unread == nil {
			s.Fatalf("got %v and the error %v", events, unread)
		}
		lift()
		s.expectDelivery(s.reviewer, "message.request")
	})
}

func TestADraftIsDeliveredWhenSubmitted(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		if s.github != nil {
			s.github.Server.Set(func(sw *ghtest.Switches) { sw.DraftsInFeed = true })
		}
		// The reviewer's own login can see the draft.
		s.machine.Roster.Add(string(forgetest.Writer), "tester")
		submit := s.DraftComment(forgetest.Writer, s.item, byHand("tester", "reviewer", agentmsg.Request, ""))
		s.expectDelivery(s.reviewer, "")
		s.advance(10 * time.Minute)
		s.Comment(forgetest.Reader, s.item, "This moves the cursor.")
		s.expectDelivery(s.reviewer, "")
		submit()
		s.expectDelivery(s.reviewer, "message.request")
		s.expectDelivery(s.reviewer, "")
	})
}

func TestCommentsOfTwoKindsMayShareAnID(t *testing.T) {
	s := onGitHub(t)
	a, b := s.Comment(forgetest.Owner, s.item, request), s.InlineComment(forgetest.Owner, s.item, request)
	s.equal("the stand-in's ids", a.ID, b.ID)
	if events := s.expectDelivery(s.reviewer, "message.request message.request"); events[0].ID == events[1].ID {
		t.Error("two comments have one event id")
	}
}

func TestTheFirstCycle(t *testing.T) {
	s := onGitHub(t)
	s.machine.Roster.Add(string(forgetest.Reviewer), "tester")
	toTester := byHand("builder", "tester", agentmsg.Request, "")
	s.Comment(forgetest.Owner, s.item, toTester)
	s.advance(8 * 24 * time.Hour)
	answered := s.Comment(forgetest.Owner, s.item, toTester)
	s.Comment(forgetest.Reviewer, s.item, byHand("tester", "builder", agentmsg.Response, answered.URL))
	open := s.Comment(forgetest.Owner, s.OpenIssue(forgetest.Owner, "Exists already"), toTester)
	closed := s.OpenIssue(forgetest.Owner, "Closed")
	s.Comment(forgetest.Owner, closed, toTester)
	s.Close(closed)
	tester := s.machine.Agent("tester", forgetest.Reviewer)
	s.equal("url", s.expectDelivery(tester, "message.request")[0].URL, open.URL)
	s.expectDelivery(tester, "")
}

func TestClosedItems(t *testing.T) {
	onBoth(t, func(s *fixture) {
		status := byHand("builder", "reviewer", agentmsg.Status, "")
		s.advance(time.Second)
		issue := s.OpenIssue(forgetest.Owner, "Short-lived")
		s.Comment(forgetest.Owner, issue, status)
		s.Close(issue)
		s.expectDelivery(s.reviewer, "message.status[closed]")
		s.advance(2 * time.Second)
		s.Comment(forgetest.Owner, issue, status)
		s.expectDelivery(s.reviewer, "")
		s.Reopen(issue)
		s.expectDelivery(s.reviewer, "item.opened message.status")

		_, asked := s.ask()
		s.Close(s.item)
		s.builder.Tick()
		s.advance(time.Hour / 4)
		s.reply(s.reviewer, asked.ID, "")
		s.expectDelivery(s.builder, "message.response[closed]")
	})
}

func TestARenamedRepository(t *testing.T) {
	onBoth(t, func(s *fixture) {
		_, asked := s.ask()
		s.Rename("renamed")
		s.reply(s.reviewer, asked.ID, "")
		s.equal("comments", len(s.Bodies(s.item)), 2)
		s.expectDelivery(s.builder, "message.response")
		s.expectLabels()
		comment, _ := s.ask()
		s.expectEyes(comment, forgetest.Writer)
	})
}

func TestAnIdleCycleOnGitHubSpendsNothing(t *testing.T) {
	s := onGitHub(t)
	server := s.github.Server
	s.advance(2 * time.Minute)
	s.expectDelivery(s.reviewer, "")
	before := server.Charged()
	s.Comment(forgetest.Owner, s.item, request)
	s.expectDelivery(s.reviewer, "message.request")
	for range 3 {
		s.advance(time.Minute)
		s.expectDelivery(s.reviewer, "")
	}
	if cost := server.Charged() - before; cost > 5 {
		t.Errorf("one message cost %d requests, want 5 at most", cost)
	}
	s.send(s.reviewer, cycle.Outgoing{To: "builder"})
	for range 3 {
		s.advance(time.Minute)
		s.expectDelivery(s.reviewer, "")
	}
	server.ResetLog()
	revision := s.reviewer.Revision()
	s.advance(time.Minute)
	s.expectDelivery(s.reviewer, "")
	s.equal("requests", len(server.Log()), 3)
	for _, r := range server.Log() {
		s.equal(r.Path, r.Status, http.StatusNotModified)
	}
	s.equal("the log", s.reviewer.Revision(), revision)
}

func TestAnIdleCycleOnGiteaRunsTeaThreeTimes(t *testing.T) {
	t.Parallel()
	w := gitea.NewRepo(t)
	runs := w.CountTea()
	s := newFixture(t, &fixture{BusWorld: w, gitea: w, local: forgetest.NewClock(time.Now())})
	s.reviewer.Set("overlap=5s")
	for i := range teatest.ManyPulls() - 1 {
		s.OpenPull(forgetest.Owner, "Another", fmt.Sprint("branch-", i))
	}
	s.Comment(forgetest.Owner, s.item, request)
	s.equal("events", len(s.reviewer.Tick()), teatest.ManyPulls())
	// Gitea's clock cannot be injected, so the overlap has to pass on it.
	for idle := w.NextSecond().Add(6 * time.Second); w.NextSecond().Before(idle); {
		continue
	}
	s.expectDelivery(s.reviewer, "")
	before := runs()
	s.expectDelivery(s.reviewer, "")
	s.equal("runs of tea", runs()-before, 3)
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	s := onGitHub(t)
	s.Comment(forgetest.Owner, s.item, request)
	s.github.Server.Throttle(forgetest.Writer, 5*time.Minute)
	before := s.Requests()
	for range 2 {
		if _, unread := s.reviewer.Try(cycle.All); !forge.Is(unread, forge.RateLimited) {
			t.Fatalf("got %v, want a rate limit", unread)
		}
	}
	s.equal("requests", s.Requests()-before, 1)
	s.advance(6 * time.Minute)
	s.expectDelivery(s.reviewer, "message.request")
}

func TestLastWordsSurviveAChangeOfScope(t *testing.T) {
	s := onGitHub(t)
	s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Status, ""))
	s.Close(s.item)
	s.advance(time.Hour)
	s.reviewer.Set("items=prs")
	s.expectDelivery(s.reviewer, "message.status[closed]")
}
