package scenario

import (
	"fmt"
	"strings"
	"testing"

	"gh-monitor/cycle/markdown"
	"gh-monitor/cycle/watch"
)

func TestAListOfChecksThatIsCutIsFlagged(t *testing.T) {
	s := newFixture(t, github)
	s.keepWatching("pr.ci.failed")
	for i := range watch.MaxListed {
		s.setCheck(fmt.Sprint("test ", i), failed)
	}
	s.expectSettled("pr.ci.failed")

	s.setCheck("one more", failed)
	e := s.expectSettled("pr.ci.failed[truncated]")[0]
	equal(s, "listed checks", len(e.Details.Checks), watch.MaxListed)

	s.Push(s.pr)
	s.setCheck(strings.Repeat("long ", 50), failed)
	s.expectSettled("pr.ci.failed[truncated]")
}

func TestAListOfOpenThreadsThatIsCutIsFlagged(t *testing.T) {
	s := newFixture(t, github)
	for range watch.MaxListed + 1 {
		s.InlineComment(reviewer, s.pr, "Optional: rename this.")
	}
	s.setCheck("test", passed)
	s.watch("pr.ready")
	s.expectContains(s.expectSettled("pr.ready[truncated]")[0].Summary, "101 open threads")
}

func TestOneReviewCannotHideAnother(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.Review(owner, s.pr, object, "Rename it.\n\n<!-- never closed")
	s.Review(reviewer, s.pr, object, "The lock leaks.\n\n<!-- never closed")
	shown := markdown.Visible(s.expectSettled("pr.review.changes_requested[truncated]")[0].Body)
	equal(s, "visible text", shown, "Rename it.\n\nThe lock leaks.")
}
