package ghext_test

import (
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

const bot forgetest.User = "critic[bot]"

// silentEdits is the GitHub on which an edit moves no time of update at all.
var silentEdits = ghtest.Switches{EditsAreQuiet: true, EditsKeepUpdatedAt: true}

// commentIn returns a comment that the snapshot's discussion must hold.
func (s *fixture) commentIn(pull forge.Pull, ref forge.Ref) forge.Comment {
	s.t.Helper()
	if pull.Talk == nil {
		s.t.Fatalf("a change to %s went unnoticed", ref.Key())
	}
	i := slices.IndexFunc(pull.Talk.Comments, func(c forge.Comment) bool { return c.Key() == ref.Key() })
	if i < 0 {
		s.t.Fatalf("the talk lacks %s", ref.Key())
	}
	return pull.Talk.Comments[i]
}

func TestAPollSeesOlderCommentsAndReviewsChange(t *testing.T) {
	s := newCI(t, silentEdits)
	comment := s.Comment(bot, 1, "Reviewing")
	s.Review(bot, 1, forgetest.JustComment, "Reviewing")
	review := s.LastReview(bot, 1)
	s.Comment(owner, 1, "later")
	s.Review(reviewer, 1, forgetest.JustComment, "later")

	pull := s.pull(1)
	for _, ref := range []forge.Ref{comment, review} {
		s.clock.Advance(time.Second)
		s.Edit(bot, ref, "Found a leak")
		pull = s.snapshot(s.followUpQuery(pull))
		got := s.commentIn(pull, ref)
		if got.Body != "Found a leak" || !got.Edited || !got.Bot || got.Author != string(bot) || got.Minimized {
			t.Errorf("after the edit: %+v", got)
		}

		s.Hide(ref)
		pull = s.snapshot(s.followUpQuery(pull))
		assertEqual(t, "minimised", s.commentIn(pull, ref).Minimized, true)
	}
	assertEqual(t, "complete from", pull.Talk.CompleteFrom, 0)
}

func TestARecheckFindsWhatChangedInline(t *testing.T) {
	s := newCI(t, silentEdits)
	inline := s.InlineComment(bot, 1, "Reviewing")
	s.addComments(1, 300, 1)
	query := s.followUpQuery(s.pull(1))
	s.Edit(bot, inline, "Found a leak")
	s.Hide(inline)
	assertEqual(t, "the talk of a plain poll", s.snapshot(query).Talk, nil)

	query.Recheck = true
	var pull forge.Pull
	assertEqual(t, "requests", s.cost(func() { pull = s.snapshot(query) }).Requests, 2)
	if got := s.commentIn(pull, inline); got.Body != "Found a leak" || !got.Minimized || !got.Bot {
		t.Errorf("comment = %+v", got)
	}
}

func TestTheEditOfTheFirstOf3000CommentsComesCheaply(t *testing.T) {
	s := newCI(t)
	first := s.Comment(bot, 1, "Reviewing")
	later := s.addComments(1, 2999, 1)
	pull := s.pull(1)

	for _, switches := range []ghtest.Switches{{EditsKeepUpdatedAt: true}, {EditsAreQuiet: true}, {}} {
		s.Server.Set(func(all *ghtest.Switches) { *all = switches })
		s.clock.Advance(time.Minute)
		text := "Found a leak at " + s.clock.Now().String()
		s.Edit(bot, first, text)

		// The older stamp serves for as long as its holder keeps it.
		before := pull
		for range 2 {
			var requests int
			pull, requests = s.readChanges(before)
			assertEqual(t, "text", s.commentIn(pull, first).Body, text)
			assertEqual(t, "requests", requests, 3)
		}
		assertEqual(t, "comments", len(pull.Talk.Comments), 101)
		assertEqual(t, "complete from", pull.Talk.CompleteFrom, later[len(later)-100].ID)
		assertEqual(t, "an unchanged talk", s.snapshot(s.followUpQuery(pull)).Talk, nil)
	}

	_, requests := s.readChanges(pull, s.Comment(owner, 1, "new"))
	assertEqual(t, "requests for a new comment", requests, 3)
}

func TestNoEditIsCrowdedOutByOtherChanges(t *testing.T) {
	s, pull, old := longDiscussion(t, time.Minute)
	s.Edit(owner, old[200], "edited")
	s.clock.Advance(time.Second)
	s.addComments(pull.Number, 199, 1)
	pull, _ = s.readChanges(pull, old[200])

	for _, ref := range old[100:350] {
		s.clock.Advance(time.Second)
		s.Edit(owner, ref, "edited again")
	}
	pull, _ = s.readChanges(pull, old[100:350]...)
	assertEqual(t, "an unchanged talk", s.snapshot(s.followUpQuery(pull)).Talk, nil)
}

func TestAnEditWhoseTextLagsIsReadAgain(t *testing.T) {
	s, pull, old := longDiscussion(t, time.Minute)
	s.Edit(owner, old[200], "edited")
	s.patch("query Edited", "data.nodes.0.lastEditedAt", nil)
	pull, _ = s.readChanges(pull)

	s.restart(writer)
	pull, _ = s.readChanges(pull, old[200])
	assertEqual(t, "an unchanged talk", s.snapshot(s.followUpQuery(pull)).Talk, nil)
}
