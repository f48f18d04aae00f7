package scenario

import (
	"testing"
	"time"
)

func TestAnInlineCommentEditedInTheSecondOfTheLastReadIsReported(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	comment := s.InlineComment(reviewer, s.pr, "Reviewing.")
	s.expectNow("pr.new.comment")

	s.Edit(reviewer, comment, "The lock is never released.")
	equal(s, "text", s.expectSettled("pr.new.comment[edited]")[0].Body, "The lock is never released.")
}

func TestACommentReadInItsOwnSecondEndsTheSlowPolling(t *testing.T) {
	s := newFixture(t, github)
	s.setCheck("test", passed)
	s.InlineComment(reviewer, s.pr, "Reviewing.")
	s.subscribe()
	s.follow(2 * time.Hour)

	comment := s.InlineComment(reviewer, s.pr, "One more thing.")
	s.expectNow("pr.new.comment")
	s.Edit(reviewer, comment, "The lock is never released.")
	s.expectEvents(s.follow(2*time.Minute), "pr.new.comment[edited]")
}
