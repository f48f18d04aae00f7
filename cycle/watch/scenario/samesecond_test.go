package scenario

import "testing"

func TestAnInlineCommentEditedInTheSecondOfTheLastReadIsReported(t *testing.T) {
	s := newScene(t, github)
	s.subscribe()
	comment := s.InlineComment(reviewer, s.pr, "Reviewing.")
	s.now("pr.new.comment")

	s.Edit(reviewer, comment, "The lock is never released.")
	equal(s, "text", s.told("pr.new.comment[edited]")[0].Body, "The lock is never released.")
}
