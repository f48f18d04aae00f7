package ghext_test

import (
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

func TestPullRequestsThatAreOffCostAnIdleCycleNothing(t *testing.T) {
	s := newFixture(t)
	s.SetPullRequests(false)
	r := newFeedReader(s)
	assertEqual(t, "an idle cycle", s.cost(r.cycle), usage{Requests: 3, Charged: 0})

	message := s.Comment(owner, s.OpenIssue(owner, "Work"), "message")
	r.cycle()
	assertEqual(t, "seen", r.seen[message.Key()], true)
	r.cycle()
	assertEqual(t, "an idle cycle after the repository changed", s.cost(r.cycle), usage{Requests: 3, Charged: 0})

	s.SetPullRequests(true)
	inline := s.InlineComment(owner, s.OpenPull(owner, "Work", "work"), "message")
	r.cycle()
	assertEqual(t, "seen once they are on", r.seen[inline.Key()], true)
	r.cycle()
	assertEqual(t, "an idle cycle once they are on", s.cost(r.cycle), usage{Requests: 3, Charged: 0})
}

func TestAFeedThatIsOffHasTheForgesTime(t *testing.T) {
	s := newFixture(t)
	s.SetPullRequests(false)
	s.Rename("renamed")
	for range 2 {
		s.clock.Advance(time.Hour)
		batch, err := s.Bus.InlineComments(s.ctx, s.repo, forge.Cursor{})
		s.must(err)
		assertEqual(t, "batch", batch, forge.Batch[forge.Comment]{Now: s.clock.Now()})
	}
}

func TestALostRepositoryIsNotTakenForOneWithoutPullRequests(t *testing.T) {
	losses := map[string]struct {
		lose  func(*fixture)
		words string
	}{
		"deleted":  {func(s *fixture) { s.DeleteRepo() }, "404"},
		"hidden":   {func(s *fixture) { s.SetRole(writer, ghtest.NoAccess) }, "404"},
		"replaced": {func(s *fixture) { s.DeleteRepo(); s.replaceRepo() }, "another repository has taken its name"},
	}
	for name, loss := range losses {
		t.Run(name, func(t *testing.T) {
			for _, on := range []bool{true, false} {
				s := newFixture(t)
				s.pin()
				s.SetPullRequests(on)
				_, err := s.Bus.InlineComments(s.ctx, s.repo, forge.Cursor{})
				s.must(err)

				loss.lose(s)
				_, err = s.Bus.InlineComments(s.ctx, s.repo, forge.Cursor{})
				s.assertError(err, forge.NotFound, loss.words)
			}
		})
	}
}
