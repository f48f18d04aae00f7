package scenario

import "testing"

func TestAnInlineCommentEditedInTheSecondOfTheLastReadIsReported(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	comment := s.InlineComment(reviewer, s.pr, "Reviewing.")
	s.expectNow("pr.new.comment")

	s.Edit(reviewer, comment, "The lock is never released.")
	equal(s, "text", s.expectSettled("pr.new.comment[edited]")[0].Body, "The lock is never released.")
}
