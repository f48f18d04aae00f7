package scenario

import (
	"testing"

	"gh-monitor/cycle"
)

func TestBeforeDeliveryAnEditReplacesAndADeletionDrops(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.subscribe()
		kept := s.Comment(reviewer, s.pr, "Typo hree.")
		regretted := s.Comment(reviewer, s.pr, "Wrong tab.")
		s.pollWithoutDelivery()
		recorded, err := s.agent.Inbox()
		s.agent.Must(err)

		s.Edit(reviewer, kept, "Typo here.")
		s.Delete(regretted)
		e := s.deliverDue("pr.new.comment")[0]
		equal(s, "text", e.Body, "Typo here.")
		equal(s, "id", e.ID, recorded[len(recorded)-2].ID)
		s.expectSettled("")
	})
}

func TestAMinimisedCommentIsDropped(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	conversation, inline := s.Comment(reviewer, s.pr, "Outdated."), s.InlineComment(reviewer, s.pr, "Spam.")
	s.pollWithoutDelivery()
	s.gh.Hide(conversation)
	s.gh.Hide(inline)
	s.deliverDue("")

	s.gh.Hide(s.Comment(reviewer, s.pr, "Hidden before any read."))
	s.expectSettled("")
}

func TestAWaitingPlaceholderWakesTheAgentOnceItIsAReview(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	comment := s.Comment(reviewBot, s.pr, "## Reviewing\n- [ ] Read the diff")
	s.pollWithoutDelivery()
	s.expectWake("")

	s.Edit(reviewBot, comment, "The lock is never released.")
	s.pollWithoutDelivery()
	s.expectWake("pr.new.comment")
	equal(s, "text", s.expectSettled("pr.new.comment")[0].Body, "The lock is never released.")
}

func TestWaitingReviewsGetThePresentText(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.expectNow("")
	older := s.InlineComment(reviewer, s.pr, "Older.")
	s.expectNow("pr.review.threads_unresolved")

	regretted := s.InlineComment(reviewer, s.pr, "Wrong pull request.")
	s.pollWithoutDelivery()
	s.Delete(regretted)
	s.deliverDue("")

	s.subscribe()
	s.Review(reviewer, s.pr, object, "Two problms.")
	s.pollWithoutDelivery()
	s.Edit(reviewer, s.gh.LastReview(reviewer, s.pr), "Two problems.")
	s.Edit(reviewer, older, "Older, and clearer.")
	e := s.deliverDue("pr.review.changes_requested")[0]
	equal(s, "texts", []string{e.Body, e.Details.Threads[0].Body}, []string{"Two problems.", "Older, and clearer."})
	s.expectSettled("")
}

func TestAWatchThatEndedOnADeletedCommentSaysSo(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.watch("pr.new.comment")
		comment := s.Comment(reviewer, s.pr, "Wrong tab.")
		s.pollWithoutDelivery()
		s.Delete(comment)
		s.expectContains(s.deliverDue("watch.ended")[0].Reason, "deleted or hidden before delivery")
	})
}

func TestAQuietEventSwallowsNoEdit(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.enableFeedback()
	s.expectNow("")
	c := s.InlineComment(reviewBot, s.pr, "Reviewing…")
	s.expectNow("pr.review.threads_unresolved")
	s.InlineComment("codecov[bot]", s.pr, "Not covered.")
	s.pollWithoutDelivery()
	s.expectWake("")
	s.Edit(reviewBot, c, "The lock is never released.")
	s.pollWithoutDelivery()
	s.pollWithoutDelivery()
	s.expectWake("pr.new.comment[edited] pr.review.threads_unresolved[quiet]")
}

func TestADroppedEventTakesNoEditWithIt(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.enableFeedback()
	s.expectNow("")
	c := s.InlineComment(reviewBot, s.pr, "Reviewing…")
	s.expectNow("pr.review.threads_unresolved")
	wrong := s.InlineComment(reviewer, s.pr, "Wrong tab.")
	s.pollWithoutDelivery()
	s.Edit(reviewBot, c, "The lock is never released.")
	s.pollWithoutDelivery()
	s.Delete(wrong)
	s.expectSettled("pr.new.comment[edited]")
}

func TestAWatchForCommentsHearsAnEditThatAReviewQuotes(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	c := s.InlineComment(reviewBot, s.pr, "Reviewing…")
	s.expectNow("pr.new.comment")
	s.agent.Set("quiet_authors=user3")
	s.Review(reviewer, s.pr, object, "Coverage fell.")
	s.pollWithoutDelivery()
	s.watch("pr.new.comment")
	s.Edit(reviewBot, c, "The lock is never released.")
	s.pollWithoutDelivery()
	s.pollWithoutDelivery()
	s.expectWake("pr.new.comment[edited] pr.review.changes_requested[quiet]")
}

func TestAnEditThatIsUndoneWakesNobody(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	c := s.Comment(reviewer, s.pr, "v0")
	s.expectNow("pr.new.comment")
	s.Edit(reviewer, c, "v1")
	s.pollWithoutDelivery()
	s.Edit(reviewer, c, "v0")
	s.expectSettled("pr.new.comment[edited,quiet]")
}

func TestAMinimisedReviewLosesItsText(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.Review(reviewer, s.pr, object, "Spam.")
	s.pollWithoutDelivery()
	s.gh.Hide(s.gh.LastReview(reviewer, s.pr))
	equal(s, "body", s.deliverDue("pr.review.changes_requested")[0].Body, "")
}

func TestAThreadOutlivesItsFirstComment(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.expectNow("")
	a := s.InlineComment(reviewer, s.pr, "Typo")
	s.InlineReply(reviewer, a, "This leaks.")
	s.pollWithoutDelivery()
	s.Delete(a)
	equal(s, "text", s.expectSettled("pr.review.threads_unresolved")[0].Details.Threads[0].Body, "This leaks.")
}

func TestAnEventIsDroppedWithItsLastNewThread(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.expectNow("")
	s.InlineComment(reviewer, s.pr, "Older.")
	s.expectNow("pr.review.threads_unresolved")
	a := s.InlineComment(reviewer, s.pr, "A")
	b := s.InlineComment(reviewer, s.pr, "B")
	s.pollWithoutDelivery()
	s.Delete(a)
	s.pollWithoutDelivery()
	s.Delete(b)
	s.deliverDue("")
}

func TestAnEventSpeaksOfTheNewThreadThatIsLeft(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.expectNow("")
	s.InlineComment(reviewer, s.pr, "Older.")
	s.expectNow("pr.review.threads_unresolved")
	deleted := s.InlineComment(reviewer, s.pr, "Wrong tab.")
	left := s.InlineComment(owner, s.pr, "This leaks.")
	s.pollWithoutDelivery()
	s.Delete(deleted)

	e := s.deliverDue("pr.review.threads_unresolved")[0]
	equal(s, "summary", e.Summary, "1 new review thread on #1; 2 unresolved in all")
	equal(s, "URL", e.URL, left.URL)
	equal(s, "reviewers", e.Details.Reviewers, []string{"user1"})
	_, err := s.agent.Reply(t.Context(), cycle.Answer{Event: e.ID, Body: "Fixed."})
	s.agent.Must(err)
}
