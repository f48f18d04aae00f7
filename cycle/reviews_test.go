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
func (s *scene) summary(as forgetest.User, body string) forge.Ref {
	s.Helper()
	s.pass(time.Second)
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
func (s *scene) editSummary(as forgetest.User, summary forge.Ref, body string) {
	s.Helper()
	s.pass(time.Second)
	s.Edit(as, summary, body)
	s.Comment(forgetest.Reader, s.item, "Unrelated.")
}

// failSummaries makes the read of a pull request's summaries, and no feed, answer 502.
func (s *scene) failSummaries(number int) (lift func()) {
	if s.github != nil {
		return s.github.Server.Fail(ghtest.Fault{Contains: "reviews(", Status: http.StatusBadGateway})
	}
	return s.gitea.Inject(teatest.Fault{Path: fmt.Sprintf("/issues/%d/timeline", number), Status: http.StatusBadGateway})
}

// hearsDespiteFailure is hears for a cycle that must report a read that failed.
func (s *scene) hearsDespiteFailure(a *cycletest.Agent, want string) {
	s.Helper()
	events, unread := a.Try(cycle.All)
	s.refused("the reviews of #")("", unread)
	s.equal("events", cycletest.Brief(events), want)
}

func TestARequestInASummaryIsOwedUntilAnswered(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		summary := s.summary(forgetest.Writer, fromReviewer)
		e := s.hears(s.builder, "message.request")[0]
		s.equal("event", e.From+" "+e.URL+" "+e.Body, "reviewer "+summary.URL+" Written by hand.")
		s.eyed(summary, forgetest.Owner)
		s.hears(s.builder, "")
		s.holds(s.builder, "message.request")
		s.hears(s.reviewer, "")
		s.labelled("agent/awaiting-reply")

		s.reply(s.builder, e.ID, "")
		s.holds(s.builder, "")
		s.hears(s.reviewer, "message.response")
		s.labelled()
	})
}

func TestARequestInASummaryCanBeAcknowledged(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		s.summary(forgetest.Writer, fromReviewer)
		e := s.hears(s.builder, "message.request")[0]
		s.builder.Must(s.builder.Ack(ctx, []string{e.ID}, "", "Out of date."))
		s.Comment(forgetest.Reader, s.item, "Unrelated.")
		s.hears(s.builder, "")
		s.holds(s.builder, "")
	})
}

func TestAResponseInASummarySettlesItsRequest(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		asked, _ := s.ask()
		summary := s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Response, asked.URL))
		s.equal("URL", s.hears(s.builder, "message.response[handwritten]")[0].URL, summary.URL)
		s.hears(s.reviewer, "")
		s.holds(s.reviewer, "")
		s.labelled()
	})
}

func TestARequestInASummaryCanBeClaimed(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		summary := s.summary(forgetest.Writer, byHand("reviewer", "any", agentmsg.Request, ""))
		e := s.hears(tester, "message.request")[0]
		s.claims(s.builder, summary.URL, cycle.Won) // before any cycle of builder's has seen it
		s.equal("holder", s.claims(tester, e.ID, cycle.Lost).Holder, "builder")
		s.hears(s.builder, "message.request[claimed]")
	})
}

func TestAReplyToASummaryForAnotherAgentIsRefused(t *testing.T) {
	s := onGitHub(t)
	summary := s.summary(forgetest.Writer, byHand("reviewer", "tester", agentmsg.Request, ""))
	s.hears(s.builder, "")
	s.eyed(summary)
	s.refused("from reviewer to tester")(s.builder.Reply(ctx, cycle.Answer{Event: summary.URL, Body: "Done."}))
}

func TestARequestInASummaryIsRemindedOfUntilItIsGone(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		s.builder.Set("remind_after=1m")
		summary := s.summary(forgetest.Writer, fromReviewer)
		s.hears(s.builder, "message.request")
		s.pass(2 * time.Minute)
		s.hears(s.builder, "message.request[reminder]")
		s.Delete(summary)
		s.pass(2 * time.Minute)
		s.hears(s.builder, "message.withdrawn")
		s.holds(s.builder, "")
	})
}

func TestASummaryIsAttributedLikeAComment(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		s.summary(forgetest.Writer, "Only prose.")
		stranger := s.summary(forgetest.Reviewer, byHand("tester", "builder", agentmsg.Request, ""))
		malformed := s.summary(forgetest.Writer, byHand("reviewer", "builder", "ping", ""))
		s.hears(s.builder, "message.untrusted message.malformed")
		s.eyed(stranger)

		s.editSummary(forgetest.Writer, malformed, fromReviewer)
		mended := s.builder.Tick()[0]
		s.equal("mended", string(mended.Type)+" "+mended.URL, "message.request "+malformed.URL)
		s.machine.Roster.Add(string(forgetest.Reviewer), "tester")
		s.equal("trusted", s.hears(s.builder, "message.request")[0].URL, stranger.URL)
		s.editSummary(forgetest.Writer, malformed, fromReviewer+" And more.")
		s.equal("an edit", s.builder.Tick()[0].Type, event.Edited)
	})
}

func TestASummaryThatAnotherRewroteIsNotTrusted(t *testing.T) {
	s := onGitHub(t)
	summary := s.summary(forgetest.Writer, "Looks fine.")
	s.hears(s.builder, "")
	s.editSummary(forgetest.Reviewer, summary, fromReviewer)
	e := s.builder.Tick()[0]
	s.equal("verdict", string(e.Type)+": "+e.Reason, "message.untrusted: edited by user3, who is not trusted to post as that agent")
	s.holds(s.builder, "")
}

func TestADraftReviewIsNoMessageUntilSubmitted(t *testing.T) {
	s := onGitHub(t)
	twin := s.machine.Agent("twin", forgetest.Writer) // only the same login can see a draft
	asking := byHand("reviewer", "twin", agentmsg.Request, "")
	s.github.DraftReview(forgetest.Writer, s.item, asking)
	s.hears(twin, "")
	s.pass(time.Hour)
	s.hears(twin, "")

	// What was said while it was a draft came before it, and cannot end it.
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "twin", agentmsg.Done, ""))
	s.summary(forgetest.Writer, asking)
	s.hears(twin, "message.done message.request")
	s.holds(twin, "message.request")
}

func TestADraftReviewOnGiteaCountsFromItsSubmission(t *testing.T) {
	s := giteaScene(t, &scene{})
	draft := map[string]any{"body": fromReviewer + " Not finished."}
	s.gitea.API(forgetest.Writer, http.MethodPost, fmt.Sprintf("pulls/%d/reviews", s.item), draft)
	s.hears(s.builder, "") // Owner is a site admin, who can see drafts
	s.pass(time.Second)
	s.hears(s.builder, "")

	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Done, ""))
	summary := s.summary(forgetest.Writer, fromReviewer)
	s.equal("text", s.hears(s.builder, "message.done message.request")[1].Body, "Written by hand.")
	s.eyed(summary, forgetest.Owner)
	s.holds(s.builder, "message.request")
}

func TestSummariesAreRecoveredAfterAWipe(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		s.summary(forgetest.Writer, fromReviewer)
		open := s.hears(s.builder, "message.request")[0]
		asked, _ := s.ask()
		s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Response, asked.URL))
		s.hears(s.builder, "message.response[handwritten]")

		s.builder.Wipe()
		s.reviewer.Wipe()
		s.equal("id", s.hears(s.builder, "message.request[recovered]")[0].ID, open.ID)

		// Without the summary, reviewer cannot know that it has answered.
		lift := s.failSummaries(s.item)
		s.hearsDespiteFailure(s.reviewer, "")
		lift()
		s.hears(s.reviewer, "")
		s.holds(s.reviewer, "")
	})
}

func TestAFirstCycleLooksBackAtSummariesAsFarAsAtComments(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, byHand("reviewer", "late", agentmsg.Status, ""))
	s.summary(forgetest.Writer, fromReviewer)
	s.hears(s.reviewer, "") // which labels the pull request
	asked := s.hears(s.builder, "message.request")[0]
	s.pass(10 * 24 * time.Hour)
	recent := s.summary(forgetest.Writer, byHand("reviewer", "late", agentmsg.Request, ""))

	s.equal("URL", s.hears(s.machine.Agent("late", forgetest.Reviewer), "message.request")[0].URL, recent.URL)
	s.builder.Wipe()
	s.equal("id", s.hears(s.builder, "message.request[recovered]")[0].ID, asked.ID)
}

func TestASubscriberHearsASummaryWithAHeaderAsAMessage(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		s.builder.Set("notify_merge_conflict=false")
		s.subscribe(s.builder)
		s.builder.Tick()
		s.summary(forgetest.Writer, fromReviewer)
		s.pass(5 * time.Minute)
		s.hears(s.builder, "message.request")
		s.summary(forgetest.Writer, "Only prose.")
		s.pass(5 * time.Minute)
		s.hears(s.builder, "pr.new.comment")

		s.Review(forgetest.Writer, s.item, forgetest.RequestChanges, byHand("reviewer", "builder", agentmsg.Status, ""))
		s.pass(5 * time.Minute)
		verdict := s.hears(s.builder, "message.status "+string(event.ChangesRequested))[1]
		s.equal("the verdict's text", verdict.Body, "")
	})
}

func TestASubscriberHearsASummaryThatWasEditedIntoAMessage(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		s.builder.Set("notify_merge_conflict=false")
		s.subscribe(s.builder)
		s.builder.Tick()
		placeholder := s.summary(forgetest.Writer, "Reviewing.")
		s.pass(5 * time.Minute)
		s.pass(time.Second) // Gitea's clock, too, must be well past the review
		s.hears(s.builder, "pr.new.comment")

		s.Edit(forgetest.Writer, placeholder, fromReviewer)
		var events []event.Event
		for range 3 {
			s.pass(time.Minute)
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
	s.pass(time.Hour)
	s.builder.Tick()
	s.hears(s.reviewer, "")

	// A watch sees the review, and the next poll of messages reads it.
	s.summary(forgetest.Writer, fromReviewer)
	s.summary(forgetest.Owner, byHand("builder", "reviewer", agentmsg.Status, ""))
	s.pass(2 * time.Minute)
	s.hears(s.builder, "")
	s.hears(s.builder, "message.request")
	s.equal("reads of summaries once idle", s.queries(s.builder, "updatedAt: submittedAt"), 0)

	// Without a watch, it waits for the pull request's next change.
	s.hears(s.reviewer, "")
	s.pass(time.Hour)
	s.Comment(forgetest.Reader, s.item, "Unrelated.")
	s.hears(s.reviewer, "message.status")
}

func TestACatchUpOnSummariesKeepsItsProgress(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	for i := range 300 {
		s.pass(time.Second)
		s.item = s.OpenPull(forgetest.Owner, "Work", fmt.Sprint("work", i))
	}
	summary := s.summary(forgetest.Writer, byHand("reviewer", "late", agentmsg.Request, ""))
	s.pass(5 * time.Minute)

	// The summaries alone take 13 requests, which is more than any one cycle has.
	late := s.machine.Agent("late", forgetest.Reviewer)
	events := s.catchesUp(late, cycle.Due, 6, 8)
	s.equal("events", cycletest.Brief(events), "message.request")
	s.equal("URL", events[0].URL, summary.URL)
	s.hears(late, "")
}

func TestANewScopeKeepsASummaryThatWasYetToBeRead(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, fromReviewer)
	s.pass(time.Hour)
	s.Comment(forgetest.Reader, s.item, "Unrelated.")
	s.pass(time.Hour)
	lift := s.failSummaries(s.item)
	s.hearsDespiteFailure(s.builder, "")
	lift()

	s.builder.Set("since=1m")
	s.hears(s.builder, "message.request")
}

func TestTheLastSummaryBeforeAMergeIsDelivered(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Status, ""))
	s.Merge(s.item)
	s.hears(s.builder, "message.status[closed]")
	s.pass(time.Hour)
	s.summary(forgetest.Writer, fromReviewer)
	s.hears(s.builder, "")
}

func TestNothingLostOfASummaryInTheSecondOfTheLastChange(t *testing.T) {
	s := onGitHub(t)
	s.Review(forgetest.Writer, s.item, forgetest.JustComment, byHand("reviewer", "any", agentmsg.Request, ""))
	s.Review(forgetest.Writer, s.item, forgetest.JustComment, fromReviewer)
	s.hears(s.builder, "") // the feed of items shows no change
	s.pass(2 * time.Minute)
	s.hears(s.builder, "message.request message.request")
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
	s.pass(time.Second)
	s.claims(tester, toAny.URL, cycle.Won)

	lags = true
	s.pass(45 * time.Second)
	s.hears(s.builder, "")
	lags = false
	s.pass(20 * time.Second)
	s.builder.Tick()
	// The claim went by before the request that it names.
	s.equal("to", s.holds(s.builder, "message.request")[0].To, "builder")
}

func TestNothingLostOfASummaryThroughAnOutage(t *testing.T) {
	onBothPulls(t, func(s *scene) {
		s.summary(forgetest.Writer, fromReviewer)
		s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Status, ""))
		lift := s.failSummaries(s.item)
		s.hearsDespiteFailure(s.builder, "message.status")
		s.pass(5 * time.Minute)
		s.hearsDespiteFailure(s.builder, "")
		lift()
		s.hears(s.builder, "message.request")
	})
}

func TestNothingLostOfASummaryWhoseAuthorCannotBeChecked(t *testing.T) {
	s := onGitHub(t)
	s.summary(forgetest.Writer, fromReviewer)
	s.pass(5 * time.Minute)
	lift := s.github.Server.Fail(ghtest.Fault{Contains: "userContentEdits", Status: http.StatusBadGateway})
	events, unread := s.builder.Try(cycle.All)
	s.equal("held back", len(events) == 0 && unread != nil, true)
	lift()
	s.hears(s.builder, "message.request")
}

func TestOnePullRequestsReviewsHoldUpNoOthers(t *testing.T) {
	s := giteaScene(t, &scene{})
	broken := s.item
	s.summary(forgetest.Writer, fromReviewer)
	s.item = s.OpenPull(forgetest.Owner, "Other", "other")
	s.summary(forgetest.Writer, byHand("reviewer", "builder", agentmsg.Status, ""))
	lift := s.failSummaries(broken)
	s.hearsDespiteFailure(s.builder, "item.opened message.status")
	lift()
	s.equal("number", s.hears(s.builder, "message.request")[0].Number, broken)
}

func TestASummaryIsRecordedOnceThroughACrashAtEveryWrite(t *testing.T) {
	s := onGitHub(t)
	for write := 1; ; write++ {
		summary := s.summary(forgetest.Writer, fromReviewer)
		s.pass(2 * time.Minute) // so that one read settles the pull request
		events, died := s.crashAndRecover(s.builder, write)
		if len(events) != 1 || events[0].URL != summary.URL {
			s.Fatalf("after a crash at write %d: %+v", write, events)
		}
		s.eyed(summary, forgetest.Owner)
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
	refusal := s.hears(s.builder, "message.status message.untrusted")[1]
	_, err := s.builder.AckUser(ctx, []string{refusal.ID})
	s.builder.Must(err)

	// The cursors of the feeds pass the summaries while the pull request's own cannot.
	lift := s.failSummaries(s.item)
	s.pass(time.Hour)
	s.summary(forgetest.Reader, "Unrelated.")
	s.hearsDespiteFailure(s.builder, "")
	lift()
	for range 3 {
		s.pass(time.Hour)
		s.summary(forgetest.Reader, "Unrelated.")
		s.equal("requests about the old summaries", s.queries(s.builder, "userContentEdits"), 0)
		s.userHolds(s.builder, "")
	}
}

// queries runs a cycle that delivers nothing, and counts its requests whose path or body holds a text.
func (s *scene) queries(a *cycletest.Agent, text string) (n int) {
	s.Helper()
	s.github.Server.Before(func(r ghtest.Request) {
		if strings.Contains(r.Path+r.Body, text) {
			n++
		}
	})
	defer s.github.Server.Before(nil)
	s.hears(a, "")
	return n
}

func TestSummariesAreReadTwiceForAChangeAndNeverWhenIdle(t *testing.T) {
	s := onGitHub(t)
	s.builder.Set("items=prs")
	s.reviewer.Set("items=issues")
	s.pass(time.Hour)
	s.hears(s.builder, "")
	s.hears(s.reviewer, "")

	s.Push(s.item)
	var reads []int
	for range 5 {
		reads = append(reads, s.queries(s.builder, "reviews"))
		s.equal("reads by an agent that reads only issues", s.queries(s.reviewer, "reviews"), 0)
		s.pass(25 * time.Second)
	}
	s.equal("reads in cycles 25 s apart", fmt.Sprint(reads), "[1 0 0 1 0]")
}
