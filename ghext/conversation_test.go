package ghext_test

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

// longDiscussion returns a fixture with a pull request that has 450 comments, and a
// snapshot of it.
func longDiscussion(t *testing.T, apart time.Duration) (*fixture, forge.Pull, []forge.Ref) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	var refs []forge.Ref
	for range 450 {
		refs = append(refs, s.Comment(owner, number, "old"))
		s.clock.Advance(apart)
	}
	pull := s.pull(number)
	assertEqual(t, "comments for an empty stamp", len(pull.Talk.Comments), len(refs))
	return s, pull, refs
}

// readChanges reads a pull request again, requires the comments, and counts the requests.
func (s *fixture) readChanges(before forge.Pull, refs ...forge.Ref) (after forge.Pull, requests int) {
	s.t.Helper()
	requests = s.cost(func() { after = s.snapshot(s.followUpQuery(before)) }).Requests
	if after.Talk == nil {
		s.t.Fatal("the talk passes for unchanged")
	}
	assertEqual(s.t, "missing", missing(refs, after.Talk.Comments), nil)
	return after, requests
}

// commentLate posts a comment that reads show only after a minute.
func (s *fixture) commentLate(number int) forge.Ref {
	s.Server.Set(func(all *ghtest.Switches) { all.ReadLag = time.Minute })
	defer s.Server.Set(func(all *ghtest.Switches) { all.ReadLag = 0 })
	return s.Comment(reviewer, number, "late")
}

func TestOnlyTheEndOfALongConversationIsReadAgain(t *testing.T) {
	for _, apart := range []time.Duration{0, time.Second, time.Hour} {
		s, pull, _ := longDiscussion(t, apart)
		for _, c := range []struct{ added, requests int }{{1, 2}, {250, 4}, {1, 2}} {
			var requests int
			pull, requests = s.readChanges(pull, s.addComments(pull.Number, c.added, 1000)...)
			assertEqual(t, "requests", requests, c.requests)
			assertEqual(t, "an unchanged talk", s.snapshot(s.followUpQuery(pull)).Talk, nil)
		}
		assertEqual(t, "the stamp of a whole read", s.pull(pull.Number).Talk.Stamp, pull.Talk.Stamp)
	}
}

func TestACommentThatShowsLateIsNotPassedOver(t *testing.T) {
	for _, apart := range []time.Duration{0, time.Minute} {
		for _, c := range []struct{ behind, deleted int }{{1, 0}, {1, 1}, {250, 0}, {250, 2}} {
			s, pull, old := longDiscussion(t, apart)
			late := s.commentLate(pull.Number)
			pull, _ = s.readChanges(pull, s.addComments(pull.Number, c.behind, 1000)...)
			assertEqual(t, "missing while hidden", missing([]forge.Ref{late}, pull.Talk.Comments), []string{late.Key()})

			s.clock.Advance(time.Minute)
			for _, ref := range old[:c.deleted] {
				s.Delete(ref)
			}
			pull, _ = s.readChanges(pull, late)
			if again := s.snapshot(s.followUpQuery(pull)); again.Talk != nil {
				assertEqual(t, "the talk after one more read", s.snapshot(s.followUpQuery(again)).Talk, nil)
			}
		}
	}
}

func TestADeletionHidesNoNewComment(t *testing.T) {
	s, pull, old := longDiscussion(t, time.Minute)
	for _, deleted := range [][]forge.Ref{old[449:], old[:1], old[200:449]} {
		for _, ref := range deleted {
			s.Delete(ref)
		}
		var requests int
		pull, requests = s.readChanges(pull, s.Comment(owner, pull.Number, "new"))
		assertEqual(t, "requests", requests, 2)
	}
}

func TestALaggingEarlierPageIsReadAgain(t *testing.T) {
	s, pull, _ := longDiscussion(t, 0)
	added := s.addComments(pull.Number, 250, 1000)
	s.patch("query Earlier", "data.node.comments.nodes.60", nil)
	pull, _ = s.readChanges(pull)
	s.restart(writer)
	pull, _ = s.readChanges(pull, added...)
	assertEqual(t, "an unchanged talk", s.snapshot(s.followUpQuery(pull)).Talk, nil)
}

func TestAStampWithoutAPositionStillServes(t *testing.T) {
	s, pull, old := longDiscussion(t, 0)
	pull.Talk.Stamp, _, _ = strings.Cut(pull.Talk.Stamp, " ")
	assertEqual(t, "an unchanged talk", s.snapshot(s.followUpQuery(pull)).Talk, nil)
	s.readChanges(pull, append(old, s.Comment(owner, pull.Number, "new"))...)
}
