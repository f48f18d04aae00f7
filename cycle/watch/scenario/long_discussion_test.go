package scenario

import (
	"testing"
	"time"
)

func TestOneCommentAmongThousandsIsCheapAndReportedOnce(t *testing.T) {
	s := newFixture(t, github)
	for range 3000 {
		s.Comment(reviewer, s.pr, "old")
	}
	s.clock.Advance(10 * time.Minute) // so that the feeds do not read them again with their overlap
	s.keepWatching("pr.new.comment")
	s.expectNow("")

	for _, wait := range []time.Duration{0, time.Minute, 2 * time.Hour, time.Minute} {
		s.clock.Advance(wait)
		s.Comment(reviewer, s.pr, "new")
		before := s.Requests()
		s.expectNow("pr.new.comment")
		if requests := s.Requests() - before; requests > 6 {
			t.Errorf("after %v, the cycle made %d requests", wait, requests)
		}
	}

	// A new watch reads everything, and tells only what the first has yet to tell.
	s.Comment(reviewer, s.pr, "new")
	s.keepWatching("pr.new.comment", "pr.merged")
	s.expectNow("pr.new.comment")
}
