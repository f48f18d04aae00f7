package cycle_test

import (
	"context"
	"fmt"
	"net/http"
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

// fromReviewer is a request as a reviewer agent writes it in a summary.
var fromReviewer = byHand("reviewer", "builder", agentmsg.Request, "")

// summary submits a review of the scene's pull request, a second after whatever came before.
func (s *fixture) summary(as forgetest.User, body string) forge.Ref {
	s.Helper()
	s.advance(time.Second)
	s.Review(as, s.item, forgetest.JustComment, body)
	if s.github != nil {
		return s.github.LastReview(as, s.item)
	}
	lister := s.Client(as, forgetest.NewEnv(s.local)).Bus.(forge.ReviewLister)
	found, err := lister.ReviewSummaries(ctx, s.Repo(), []int{s.item})
	s.builder.Must(err)
	return found[s.item][len(found[s.item])-1].Ref
}

// editSummary also moves the pull request, which an edit does not do on Gitea.
func (s *fixture) editSummary(as forgetest.User, summary forge.Ref, body string) {
	s.Helper()
	s.advance(time.Second)
	s.Edit(as, summary, body)
	s.Comment(forgetest.Reader, s.item, "Unrelated.")
}

// failSummaries makes the read of a pull request's summaries, and no feed, answer 502.
func (s *fixture) failSummaries(number int) (lift func()) {
	if s.github != nil {
		return s.github.Server.Fail(ghtest.Fault{Contains: "reviews(", Status: http.StatusBadGateway})
	}
	return s.gitea.Inject(teatest.Fault{Path: fmt.Sprintf("/issues/%d/timeline", number), Status: http.StatusBadGateway})
}

// expectDeliveryDespiteFailure is expectDelivery for a cycle that must report a read that failed.
func (s *fixture) expectDeliveryDespiteFailure(a *cycletest.Agent, want string) {
	s.Helper()
	events, unread := a.Try(cycle.All)
	s.refused("the reviews of #")("", unread)
	s.equal("events", cycletest.Brief(events), want)
}

func TestARequestInASummaryIsOwedUntilAnswered(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		summary := s.summary(forgetest.Writer, fromReviewer)
		e := s.expectDelivery(s.builder, "message.request")[0]
		s.equal("event", e.From+" "+e.URL+" "+e.Body, "reviewer "+summary.URL+" Written by hand.")
		s.expectEyes(summary, forgetest.Owner)
		s.expectDelivery(s.builder, "")
		s.expectInbox(s.builder, "message.request")
		s.expectDelivery(s.reviewer, "")
		s.expectLabels("agent/awaiting-reply")

		s.reply(s.builder, e.ID, "")
		s.expectInbox(s.builder, "")
		s.expectDelivery(s.reviewer, "message.response")
		s.expectLabels()
	})
}

func TestARequestInASummaryCanBeAcknowledged(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.summary(forgetest.Writer, fromReviewer)
		e := s.expectDelivery(s.builder, "message.request")[0]
		s.builder.Must(s.builder.Ack(ctx, []string{e.ID}, "", "Out of date."))
		s.Comment(forgetest.Reader, s.item, "Unrelated.")
		s.expectDelivery(s.builder, "")
		s.expectInbox(s.builder, "")
	})
}

func TestAResponseInASummarySettlesItsRequest(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		asked, _ := s.ask()
		summary := s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Response, asked.URL))
		s.equal("URL", s.expectDelivery(s.builder, "message.response[handwritten]")[0].URL, summary.URL)
		s.expectDelivery(s.reviewer, "")
		s.expectInbox(s.reviewer, "")
		s.expectLabels()
	})
}

func TestARequestInASummaryCanBeClaimed(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		summary := s.summary(forgetest.Writer, byHand("reviewer", "any", agentmsg.Request, ""))
		e := s.expectDelivery(tester, "message.request")[0]
		s.claims(s.builder, summary.URL, cycle.Won) // before any cycle of builder's has seen it
		s.equal("holder", s.claims(tester, e.ID, cycle.Lost).Holder, "builder")
		s.expectDelivery(s.builder, "message.request[claimed]")
	})
}

func TestAReplyToASummaryForAnotherAgentIsRefused(t *testing.T) {
	s := onGitHub(t)
	summary := s.summary(forgetest.Writer, byHand("reviewer", "tester", agentmsg.Request, ""))
	s.expectDelivery(s.builder, "")
	s.expectEyes(summary)
	s.refused("from reviewer to tester")(s.builder.Reply(ctx, cycle.Answer{Event: summary.URL, Body: "Done."}))
}

func TestARequestInASummaryIsRemindedOfUntilItIsGone(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.builder.Set("remind_after=1m")
		summary := s.summary(forgetest.Writer, fromReviewer)
		s.expectDelivery(s.builder, "message.request")
		s.advance(2 * time.Minute)
		s.expectDelivery(s.builder, "message.request[reminder]")
		s.Delete(summary)
		s.advance(2 * time.Minute)
		s.expectDelivery(s.builder, "message.withdrawn")
		s.expectInbox(s.builder, "")
	})
}

func TestASummaryIsAttributedLikeAComment(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.summary(forgetest.Writer, "Only prose.")
		stranger := s.summary(forgetest.Reviewer, byHand("tester", "builder", agentmsg.Request, ""))
		malformed := s.summary(forgetest.Writer, byHand("reviewer", "builder", "ping", ""))
		s.expectDelivery(s.builder, "message.untrusted message.malformed")
		s.expectEyes(stranger)

		s.editSummary(forgetest.Writer, malformed, fromReviewer)
		mended := s.builder.Tick()[0]
		s.equal("mended", string(mended.Type)+" "+mended.URL, "message.request "+malformed.URL)
		s.machine.Roster.Add(string(forgetest.Reviewer), "tester")
		s.equal("trusted", s.expectDelivery(s.builder, "message.request")[0].URL, stranger.URL)
		s.editSummary(forgetest.Writer, malformed, fromReviewer+" And more.")
		s.equal("an edit", s.builder.Tick()[0].Type, event.Edited)
	})
}

func TestASummaryThatAnotherRewroteIsNotTrusted(t *testing.T) {
	s := onGitHub(t)
	summary := s.summary(forgetest.Writer, "Looks fine.")
	s.expectDelivery(s.builder, "")
	s.editSummary(forgetest.Reviewer, summary, fromReviewer)
	e := s.builder.Tick()[0]
	s.equal("verdict", string(e.Type)+": "+e.Reason, "message.untrusted: edited by user3, who is not trusted to post as that agent")
	s.expectInbox(s.builder, "")
}

func TestADraftReviewIsNoMessageUntilSubmitted(t *testing.T) {
	s := onGitHub(t)
	twin := s.machine.Agent("twin", forgetest.Writer) // only the same login can see a draft
	asking := byHand("reviewer", "twin", agentmsg.Request, "")
	s.github.DraftReview(forgetest.Writer, s.item, asking)
	s.expectDelivery(twin, "")
	s.advance(time.Hour)
	s.expectDelivery(twin, "")

	// What was said while it was a draft came before it, and cannot end it.
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "twin", agentmsg.Done, ""))
	s.summary(forgetest.Writer, asking)
	s.expectDelivery(twin, "message.done message.request")
	s.expectInbox(twin, "message.request")
}

func TestADraftReviewOnGiteaCountsFromItsSubmission(t *testing.T) {
	s := giteaFixture(t, &fixture{})
	draft := map[string]any{"body": fromReviewer + " Not finished."}
	s.gitea.API(forgetest.Writer, http.MethodPost, fmt.Sprintf("pulls/%d/reviews", s.item), draft)
	s.expectDelivery(s.builder, "") // Owner is a site admin, who can see drafts
	s.advance(time.Second)
	s.expectDelivery(s.builder, "")

	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Done, ""))
	summary := s.summary(forgetest.Writer, fromReviewer)
	s.equal("text", s.expectDelivery(s.builder, "message.done message.request")[1].Body, "Written by hand.")
	s.expectEyes(summary, forgetest.Owner)
	s.expectInbox(s.builder, "message.request")
}

func TestSummariesAreRecoveredAfterAWipe(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.summary(forgetest.Writer, fromReviewer)
		open := s.expectDelivery(s.builder, "message.request")[0]
		asked, _ := s.ask()
		s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Response, asked.URL))
		s.expectDelivery(s.builder, "message.response[handwritten]")

		s.builder.Wipe()
		s.reviewer.Wipe()
		s.equal("id", s.expectDelivery(s.builder, "message.request[recovered]")[0].ID, open.ID)

		// Without the summary, reviewer cannot know that it has answered.
		lift := s.failSummaries(s.item)
		s.expectDeliveryDespiteFailure(s.reviewer, "")
		lift()
		s.expectDelivery(s.reviewer, "")
		s.expectInbox(s.reviewer, "")
	})
}

func TestAFirstCycleLooksBackAtSummariesAsFarAsAtComments(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, byHand("reviewer", "late", agentmsg.Status, ""))
	s.summary(forgetest.Writer, fromReviewer)
	s.expectDelivery(s.reviewer, "") // which labels the pull request
	asked := s.expectDelivery(s.builder, "message.request")[0]
	s.advance(10 * 24 * time.Hour)
	recent := s.summary(forgetest.Writer, byHand("reviewer", "late", agentmsg.Request, ""))

	s.equal("URL", s.expectDelivery(s.machine.Agent("late", forgetest.Reviewer), "message.request")[0].URL, recent.URL)
	s.builder.Wipe()
	s.equal("id", s.expectDelivery(s.builder, "message.request[recovered]")[0].ID, asked.ID)
}

func TestASubscriberHearsASummaryWithAHeaderAsAMessage(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.builder.Set("notify_merge_conflict=false")
		s.subscribe(s.builder)
		s.builder.Tick()
		s.summary(forgetest.Writer, fromReviewer)
		s.advance(5 * time.Minute)
		s.expectDelivery(s.builder, "message.request")
		s.summary(forgetest.Writer, "Only prose.")
		s.advance(5 * time.Minute)
		s.expectDelivery(s.builder, "pr.new.comment")

		s.Review(forgetest.Writer, s.item, forgetest.RequestChanges, byHand("reviewer", "builder", agentmsg.Status, ""))
		s.advance(5 * time.Minute)
		verdict := s.expectDelivery(s.builder, "message.status "+string(event.ChangesRequested))[1]
		s.equal("the verdict's text", verdict.Body, "")
	})
}

func TestASubscriberHearsASummaryThatWasEditedIntoAMessage(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.builder.Set("notify_merge_conflict=false")
		s.subscribe(s.builder)
		s.builder.Tick()
		placeholder := s.summary(forgetest.Writer, "Reviewing.")
		s.advance(5 * time.Minute)
		s.advance(time.Second) // Gitea's clock, too, must be well past the review
		s.expectDelivery(s.builder, "pr.new.comment")

		s.Edit(forgetest.Writer, placeholder, fromReviewer)
		var events []event.Event
		for range 3 {
			s.advance(time.Minute)
			events = append(events, s.builder.Tick()...)
		}
		s.equal("events", len(events), 1)
		s.equal("event", string(events[0].Type)+" "+events[0].URL, "message.request "+placeholder.URL)
	})
}

func TestNothingLostOfAReviewThatDoesNotMoveItsPullRequest(t *testing.T) {
	s := onGitHub(t)
	s.github.Server.Set(func(switches *ghtest.Switches) { switches.ReviewsAreQuiet = true })
	s.subscribe(s.builder)
	s.advance(time.Hour)
	s.builder.Tick()
	s.expectDelivery(s.reviewer, "")

	// A watch sees the review, and the next poll of messages reads it.
	s.summary(forgetest.Writer, fromReviewer)
	s.summary(forgetest.Owner, byHand("builder", "reviewer", agentmsg.Status, ""))
	s.advance(2 * time.Minute)
	s.expectDelivery(s.builder, "")
	s.expectDelivery(s.builder, "message.request")
	s.equal("reads of summaries once idle", s.queries(s.builder, "updatedAt: submittedAt"), 0)

	// Without a watch, it waits for the pull request's next change.
	s.expectDelivery(s.reviewer, "")
	s.advance(time.Hour)
	s.Comment(forgetest.Reader, s.item, "Unrelated.")
	s.expectDelivery(s.reviewer, "message.status")
}

func TestACatchUpOnSummariesKeepsItsProgress(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	for i := range 300 {
		s.advance(time.Second)
		s.item = s.OpenPull(forgetest.Owner, "Work", fmt.Sprint("work", i))
	}
	summary := s.summary(forgetest.Writer, byHand("reviewer", "late", agentmsg.Request, ""))
	s.advance(5 * time.Minute)

	// The summaries alone take 13 requests, which is more than any one cycle has.
	late := s.machine.Agent("late", forgetest.Reviewer)
	events := s.catchesUp(late, cycle.Due, 6, 8)
	s.equal("events", cycletest.Brief(events), "message.request")
	s.equal("URL", events[0].URL, summary.URL)
	s.expectDelivery(late, "")
}

func TestANewScopeKeepsASummaryThatWasYetToBeRead(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, fromReviewer)
	s.advance(time.Hour)
	s.Comment(forgetest.Reader, s.item, "Unrelated.")
	s.advance(time.Hour)
	lift := s.failSummaries(s.item)
	s.expectDeliveryDespiteFailure(s.builder, "")
	lift()

	s.builder.Set("since=1m")
	s.expectDelivery(s.builder, "message.request")
}

func TestTheLastSummaryBeforeAMergeIsDelivered(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Status, ""))
	s.Merge(s.item)
	s.expectDelivery(s.builder, "message.status[closed]")
	s.advance(time.Hour)
	s.summary(forgetest.Writer, fromReviewer)
	s.expectDelivery(s.builder, "")
}

func TestNothingLostOfASummaryInTheSecondOfTheLastChange(t *testing.T) {
	s := onGitHub(t)
	s.Review(forgetest.Writer, s.item, forgetest.JustComment, byHand("reviewer", "any", agentmsg.Request, ""))
	s.Review(forgetest.Writer, s.item, forgetest.JustComment, fromReviewer)
	s.expectDelivery(s.builder, "") // the feed of items shows no change
	s.advance(2 * time.Minute)
	s.expectDelivery(s.builder, "message.request message.request")
}

// laggingSummaries is a forge whose summaries are behind its feeds, for as long as lags is set.
type laggingSummaries struct {
	forge.Bus
	lags *bool
}

func (b laggingSummaries) ReviewSummaries(ctx context.Context, repo forge.Repo, numbers []int) (map[int][]forge.Comment, error) {
	found, err := b.Bus.(forge.ReviewLister).ReviewSummaries(ctx, repo, numbers)
	for number := range found {
		if *b.lags {
			found[number] = nil
		}
	}
	return found, err
}

func TestNothingLostOfASummaryThatLagsBehindTheFeed(t *testing.T) {
	s := onGitHub(t)
	tester := s.machine.Agent("tester", forgetest.Reviewer)
	lags := false
	s.wrapClients(func(client *forge.Client) { client.Bus = laggingSummaries{client.Bus, &lags} })
	s.summary(forgetest.Writer, fromReviewer)
	toAny := s.summary(forgetest.Writer, byHand("reviewer", "any", agentmsg.Request, ""))
	s.advance(time.Second)
	s.claims(tester, toAny.URL, cycle.Won)

	lags = true
	s.advance(45 * time.Second)
	s.expectDelivery(s.builder, "")
	lags = false
	s.advance(20 * time.Second)
	s.builder.Tick()
	// The claim went by before the request that it names.
	s.equal("to", s.expectInbox(s.builder, "message.request")[0].To, "builder")
}

func TestNothingLostOfASummaryThroughAnOutage(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.summary(forgetest.Writer, fromReviewer)
		s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Status, ""))
		lift := s.failSummaries(s.item)
		s.expectDeliveryDespiteFailure(s.builder, "message.status")
		s.advance(5 * time.Minute)
		s.expectDeliveryDespiteFailure(s.builder, "")
		lift()
		s.expectDelivery(s.builder, "message.request")
	})
}

func TestNothingLostOfASummaryWhoseAuthorCannotBeChecked(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, fromReviewer)
	s.advance(5 * time.Minute)
	lift := s.github.Server.Fail(ghtest.Fault{Contains: "userContentEdits", Status: http.StatusBadGateway})
	events, unread := s.builder.Try(cycle.All)
	s.equal("held back", len(events) == 0 && unread != nil, true)
	lift()
	s.expectDelivery(s.builder, "message.request")
}

func TestOnePullRequestsReviewsHoldUpNoOthers(t *testing.T) {
	s := giteaFixture(t, &fixture{})
	broken := s.item
	s.summary(forgetest.Writer, fromReviewer)
	s.item = s.OpenPull(forgetest.Owner, "Other", "other")
	s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Status, ""))
	lift := s.failSummaries(broken)
	s.expectDeliveryDespiteFailure(s.builder, "item.opened message.status")
	lift()
	s.equal("number", s.expectDelivery(s.builder, "message.request")[0].Number, broken)
}

func TestASummaryIsRecordedOnceThroughACrashAtEveryWrite(t *testing.T) {
	s := onGitHub(t)
	for write := 1; ; write++ {
		summary := s.summary(forgetest.Writer, fromReviewer)
		s.advance(2 * time.Minute) // so that one read settles the pull request
		events, died := s.crashAndRecover(s.builder, write)
		if len(events) != 1 || events[0].URL != summary.URL {
			s.Fatalf("after a crash at write %d: %+v", write, events)
		}
		s.expectEyes(summary, forgetest.Owner)
		s.reply(s.builder, events[0].ID, "")
		if !died {
			s.equal("a cycle makes at least the three writes", write > 3, true)
			return
		}
	}
}

func TestAnOldSummaryDoesNotComeAgain(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Status, ""))
	s.summary(forgetest.Reviewer, fromReviewer)
	refusal := s.expectDelivery(s.builder, "message.status message.untrusted")[1]
	_, err := s.builder.AckUser(ctx, []string{refusal.ID})
	s.builder.Must(err)

	// The cursors of the feeds pass the summaries while the pull request's own cannot.
	lift := s.failSummaries(s.item)
	s.advance(time.Hour)
	s.summary(forgetest.Reader, "Unrelated.")
	s.expectDeliveryDespiteFailure(s.builder, "")
	lift()
	for range 3 {
		s.advance(time.Hour)
		s.summary(forgetest.Reader, "Unrelated.")
		s.equal("requests about the old summaries", s.queries(s.builder, "userContentEdits"), 0)
		s.expectUserInbox(s.builder, "")
	}
}

// queries runs a cycle that delivers nothing, and counts its requests whose path or body holds a text.
func (s *fixture) queries(a *cycletest.Agent, text string) (n int) {
	s.Helper()
	s.github.Server.Before(func(r ghtest.Request) {
		if strings.Contains(r.Path+r.Body, text) {
			n++
		}
	})
	defer s.github.Server.Before(nil)
	s.expectDelivery(a, "")
	return n
}

func TestSummariesAreReadTwiceForAChangeAndNeverWhenIdle(t *testing.T) {
	s := onGitHub(t)
	s.builder.Set("items=prs")
	s.reviewer.Set("items=issues")
	s.advance(time.Hour)
	s.expectDelivery(s.builder, "")
	s.expectDelivery(s.reviewer, "")

	s.Push(s.item)
	var reads []int
	for range 5 {
		reads = append(reads, s.queries(s.builder, "reviews"))
		s.equal("reads by an agent that reads only issues", s.queries(s.reviewer, "reviews"), 0)
		s.advance(25 * time.Second)
	}
	s.equal("reads in cycles 25 s apart", fmt.Sprint(reads), "[1 0 0 1 0]")
}
