package ghext_test

import (
	"fmt"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func TestMarkedByReadsEveryPage(t *testing.T) {
	const readers = 101
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	s.Review(reviewer, number, forgetest.JustComment, "Summary")

	for _, comment := range []forge.Ref{s.Comment(owner, number, "Plain"), s.LastReview(reviewer, number)} {
		for i := range readers {
			s.React(forgetest.User(fmt.Sprint("reader", i)), comment)
		}
		logins, err := s.Bus.(forge.MarkLister).MarkedBy(s.ctx, s.repo, comment)
		s.must(err)
		assertEqual(t, "logins on "+comment.URL, len(logins), readers)
	}
}
