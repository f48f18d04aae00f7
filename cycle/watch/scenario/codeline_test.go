package scenario

import (
	"testing"

	"gh-monitor/cycle/event"
)

func TestANewCommentQuotesItsLine(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.InlineComment(reviewer, s.pr, "On the first line.")
		thread := s.InlineComment(reviewer, s.pr, "On the second.")
		s.subscribe()
		s.expectNow("")

		reply := s.InlineReply(owner, thread, "I agree.")
		want := []event.Thread{{Path: "work.txt", Line: 2, Code: "line 2", URL: reply.URL}}
		equal(s, "place", s.expectNow("pr.new.comment")[0].Details.Threads, want)
	})
}

func TestAThreadThatIsEditedBeforeDeliveryKeepsItsCode(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.expectNow("")
	thread := s.InlineComment(reviewer, s.pr, "Looking.")
	s.pollWithoutDelivery()
	s.Edit(reviewer, thread, "This leaks.")
	s.pollWithoutDelivery()

	want := []event.Thread{{Path: "work.txt", Line: 1, Code: "line 1", URL: thread.URL, Author: "user3", Body: "This leaks."}}
	equal(s, "threads", s.expectNow("pr.review.threads_unresolved")[0].Details.Threads, want)
}
