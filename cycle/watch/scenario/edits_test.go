package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

const reviewBot forgetest.User = "review-bot[bot]"

// deliverDue delivers as a hook does: it reads only what is due, or needs confirming.
func (s *fixture) deliverDue(want string) []event.Event {
	s.t.Helper()
	events, unread := s.agent.Try(cycle.Due)
	s.agent.Must(unread)
	return s.expectEvents(events, want)
}

func TestAnEditIsReportedOnceItsTextHasHeld(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.agent.Set("settle=5m")
		s.subscribe()
		comment := s.Comment(reviewer, s.pr, "Reviewing…")
		inline := s.InlineComment(reviewer, s.pr, "Looking.")
		first := s.expectNow("pr.new.comment pr.new.comment")

		s.Edit(reviewer, comment, "Half of the rev")
		s.expectNow("")
		s.clock.Advance(time.Minute)
		s.Edit(reviewer, comment, "The lock is never released.")
		s.Edit(reviewer, inline, "This overflows.")
		s.expectNow("")
		s.clock.Advance(4 * time.Minute)
		s.expectNow("")
		s.clock.Advance(time.Minute)
		edits := s.expectNow("pr.new.comment[edited] pr.new.comment[edited]")
		equal(s, "texts", []string{edits[0].Body, edits[1].Body}, []string{"The lock is never released.", "This overflows."})
		if edits[0].ID == first[0].ID || edits[0].URL != first[0].URL {
			s.t.Errorf("the edit %+v should have its own id, and the URL of %+v", edits[0], first[0])
		}

		s.Edit(reviewer, comment, "<!-- state: 2 -->\n\nThe lock is never released.\n\n[run]: https://ci.example/2")
		s.expectNow("")
		s.clock.Advance(5 * time.Minute)
		s.expectNow("")
	})
}

func TestAnEditToACommentFromBeforeTheWatch(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		untouched := s.Comment(reviewer, s.pr, "First try.")
		s.Edit(reviewer, untouched, "Edited before the watch.")
		placeholder := s.Comment(reviewer, s.pr, "Reviewing…")
		s.clock.Advance(time.Minute)
		s.watch("pr.new.comment")
		s.expectSettled("")

		s.Edit(reviewer, placeholder, "Found one.")
		equal(s, "text", s.expectSettled("pr.new.comment[edited]")[0].Body, "Found one.")
		s.expectWatchCount(0)
	})
}

func TestEditsOfEveryKindOnGitHub(t *testing.T) {
	for _, quietForge := range []bool{false, true} {
		t.Run(fmt.Sprint("an edit leaves the pull request's time alone: ", quietForge), func(t *testing.T) {
			s := newFixture(t, github)
			s.gh.Server.Set(func(sw *ghtest.Switches) { sw.EditsAreQuiet = quietForge })
			oldest := s.Comment(reviewBot, s.pr, "Reviewing…")
			inline := s.InlineComment(reviewBot, s.pr, "Looking.")
			s.Review(reviewer, s.pr, remark, "Some thoughts.")
			review := s.gh.LastReview(reviewer, s.pr)
			s.Review(owner, s.pr, remark, "Mine too.")
			for range 350 {
				s.clock.Advance(time.Minute)
				s.Comment(reviewer, s.pr, "More talk.")
			}
			s.subscribe()
			s.expectSettled("")

			for _, comment := range []forge.Ref{oldest, inline, review} {
				s.clock.Advance(10 * time.Minute)
				s.Edit(owner, comment, "A finding.")
				equal(s, "URL", s.expectSettled("pr.new.comment[edited]")[0].URL, comment.URL)
			}
		})
	}
}

func TestAfterThreeEditsOnOneHeadTheRestArePassive(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.subscribe()
		comment := s.Comment(reviewer, s.pr, "Version 0")
		s.expectNow("pr.new.comment")
		for i, flags := range []string{"edited", "edited", "edited", "edited,quiet", "edited,quiet"} {
			s.Edit(reviewer, comment, fmt.Sprint("Version ", (i+1)%2)) // a text that comes back is an edit too
			s.expectSettled("pr.new.comment[" + flags + "]")
		}
		s.Push(s.pr)
		s.Edit(reviewer, comment, "About the new head")
		s.expectSettled("pr.new.comment[edited]")
	})
}

func TestProgressUpdatesDoNotSilenceTheResult(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	progress := func(done int) string {
		return "### Reviewing\n" + strings.Repeat("- [x] Read a file\n", done) + "- [ ] Write up"
	}
	comment := s.Comment(reviewBot, s.pr, progress(0))
	s.expectNow("pr.new.comment[quiet]")
	for done := range 5 {
		s.Edit(reviewBot, comment, progress(done+1))
		s.expectSettled("pr.new.comment[edited,quiet]")
	}
	s.Edit(reviewBot, comment, "The lock is never released.")
	s.expectSettled("pr.new.comment[edited]")
}

func TestAFindingBehindLongHiddenStateIsKept(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.enableFeedback()
	s.expectNow("")
	body := "<!-- " + strings.Repeat("state ", 14_000) + "-->\n\nThe lock is never released."
	s.Comment(reviewBot, s.pr, body)
	s.InlineComment(reviewBot, s.pr, body)
	events := s.expectNow("pr.review.threads_unresolved pr.new.comment")
	if events[0].Details.Threads[0].Body != body || events[1].Body != body {
		t.Error("an event does not have the forge's exact text")
	}
}

func TestEditsThatNobodyHeardDoNotCount(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.keepWatching("pr.merged")
		c := s.Comment(reviewer, s.pr, "v0")
		s.expectSettled("")
		for i := range 3 {
			s.Edit(reviewer, c, fmt.Sprint("v", i+1))
			s.expectSettled("")
		}
		s.watch("pr.new.comment")
		s.Edit(reviewer, c, "The lock is never released.")
		s.expectSettled("pr.new.comment[edited]")
	})
}

func TestTwoEditsWithinOneSecond(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.agent.Set("settle=0s")
		s.subscribe()
		c := s.Comment(reviewer, s.pr, "v0")
		s.expectNow("pr.new.comment")
		s.Edit(reviewer, c, "v1")
		s.expectNow("pr.new.comment[edited]")
		s.Edit(reviewer, c, "v2")
		s.expectNow("pr.new.comment[edited]")
		s.expectNow("")
	})
}

func TestAnEditJustBeforeTheMerge(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	c := s.Comment(reviewBot, s.pr, "Reviewing…")
	s.expectNow("pr.new.comment")
	s.Edit(reviewBot, c, "The lock is never released.")
	s.Merge(s.pr)
	s.expectSettled("pr.new.comment[edited] pr.merged")
}

func TestProgressThatWakesTheAgentDoesNotSilenceTheResult(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	c := s.Comment(reviewBot, s.pr, "Working…")
	s.expectNow("pr.new.comment")
	list := ""
	for range 3 {
		list += "- [x] Step\n"
		s.Edit(reviewBot, c, "### Reviewing\n"+list+"- [ ] Write up\n\n[View job run](https://ci.example.com/1)")
		s.expectSettled("pr.new.comment[edited]")
	}
	s.Edit(reviewBot, c, "The lock is never released.")
	s.expectSettled("pr.new.comment[edited]")
}

func TestProgressDoesNotSilenceAWatchForEveryComment(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.keepWatching("pr.*")
	c := s.Comment(reviewBot, s.pr, "## R\n- [ ] a")
	s.expectNow("pr.new.comment")
	for i := range 3 {
		s.Edit(reviewBot, c, fmt.Sprint("## R\n- [ ] a", i))
		s.expectSettled("pr.new.comment[edited]")
	}
	s.Edit(reviewBot, c, "The lock is never released.")
	s.expectSettled("pr.new.comment[edited]")
}

func TestOldTextsAreForgottenUnlessTheyAreABots(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	sticky, remark := s.Comment(reviewBot, s.pr, "Coverage is 80%."), s.Comment(reviewer, s.pr, "Why?")
	s.expectSettled("pr.new.comment pr.new.comment")
	s.clock.Advance(72 * time.Hour)
	for range 30 {
		s.Comment(reviewer, s.pr, "More.")
	}
	s.agent.Tick()

	s.clock.Advance(time.Minute)
	s.Edit(reviewBot, sticky, "Coverage is 80%.<!-- run 2 -->")
	s.expectSettled("")

	// With its text forgotten, any edit counts, so none is missed.
	s.Edit(reviewer, remark, "Why?<!-- note -->")
	s.expectSettled("pr.new.comment[edited]")
}
