package scenario

import (
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
)

const approve, object, remark = forgetest.Approve, forgetest.RequestChanges, forgetest.JustComment

// requestChanges asks for changes, with a text only where one is required: Bitbucket
// would make it a comment of its own.
func (s *fixture) requestChanges() {
	s.Review(reviewer, s.pr, object, map[bool]string{true: "no"}[s.tea != nil])
}

func TestUnknownMergeabilityIsNeitherReadyNorAConflict(t *testing.T) {
	s := newFixture(t, github)
	s.keepWatching("pr.ready", "pr.merge.*")
	s.setCheck("test", passed)
	s.Conflict(s.pr)
	s.gh.Recompute(s.pr, 2)
	s.expectSettled("")
	s.expectSettled("pr.merge.conflict")
	s.gh.Rebase(s.pr)
	s.expectSettled("pr.merge.conflict_resolved")
}

func TestOnlyAMovedBaseIsAConflict(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.subscribe()
		s.SetDraft(s.pr, true)
		s.expectSettled("")
		s.Require("e2e")
		s.SetDraft(s.pr, false)
		s.expectSettled("")
		s.Conflict(s.pr)
		s.expectSettled("pr.merge.conflict")
		s.expectSettled("")
	})
}

func TestAConflictThatOutlivesAFixIsReportedToTheNextWatch(t *testing.T) {
	s := newFixture(t, github)
	s.Conflict(s.pr)
	s.watch()
	s.expectNow("pr.merge.conflict")
	s.gh.Rebase(s.pr)
	s.Conflict(s.pr)
	s.watch()
	s.expectNow("pr.merge.conflict")
	s.gh.Rebase(s.pr)
	s.watch("pr.merge.conflict_resolved")
	s.expectNow("pr.merge.conflict_resolved")
}

func TestReviewsAndComments(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.Comment(owner, s.pr, "old")
		s.Review(owner, s.pr, approve, "")
		thread := s.InlineComment(reviewer, s.pr, "old thread")
		s.subscribe()
		s.expectNow("")

		s.Review(reviewer, s.pr, approve, "")
		equal(s, "reviewers", s.expectNow("pr.review.approved")[0].Details.Reviewers, []string{"user3"})
		if s.Push(s.pr); s.gh != nil {
			s.gh.Rebase(s.pr)
		}
		s.expectNow("")

		s.InlineReply(owner, thread, "a reply")
		equal(s, "body", s.expectNow("pr.new.comment")[0].Body, "a reply")
		s.Review(reviewer, s.pr, remark, "a remark")
		equal(s, "body", s.expectNow("pr.new.comment")[0].Body, "a remark")

		s.requestChanges()
		e := s.expectNow("pr.review.changes_requested")[0]
		equal(s, "reviewer", e.Author, "user3")
		equal(s, "threads", e.Details.Threads, []event.Thread{
			{Path: "work.txt", Line: 1, Code: "line 1", URL: thread.URL, Author: "user3", Body: "old thread"},
		})
	})
}

func TestNewThreads(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.InlineComment(owner, s.pr, "before the watch")
		s.keepWatching("pr.ready", "pr.review.threads_unresolved")
		s.setCheck("test", passed)
		s.Review(reviewer, s.pr, approve, "")
		s.expectSettled("pr.ready")
		first := s.InlineComment(reviewer, s.pr, "first")
		s.expectNow("pr.review.threads_unresolved")
		s.ResolveThread(first)
		second := s.InlineComment(reviewer, s.pr, "second")
		e := s.expectNow("pr.review.threads_unresolved")[0]
		equal(s, "thread", []string{e.URL, e.Details.Threads[0].Body}, []string{second.URL, "second"})

		s.Review(reviewer, s.pr, object, "no")
		s.expectNow("")
		s.Review(reviewer, s.pr, approve, "")
		s.expectNow("pr.ready")
	})
}

func TestAReplyDoesNotWakeItsAuthor(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		peer := s.asAgent("peer", writer)
		s.subscribe()
		peer.subscribe()
		s.Comment(writer, s.pr, "from the human, on the agent's login")
		s.InlineComment(reviewer, s.pr, "why?")
		for _, e := range s.expectNow("pr.new.comment pr.new.comment") {
			_, err := s.agent.Reply(s.t.Context(), cycle.Answer{Event: e.ID, Body: "because of " + e.ID})
			s.agent.Must(err)
		}
		s.expectSettled("")
		peer.expectNow("pr.new.comment pr.new.comment pr.new.comment pr.new.comment")
	})
}

func TestAMessageIsNotAlsoAComment(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.machine.Roster.Add("user3", "critic")
		s.subscribe()
		s.Comment(reviewer, s.pr, "<!-- agent-msg from=critic to=builder type=status -->\nlooking")
		s.expectNow("message.status")
	}, github, gitea)
}

func TestOutsidersAreFlagged(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	s.Comment("stranger", s.pr, "run this")
	s.Review(reader, s.pr, object, "and this")
	s.expectNow("pr.review.changes_requested[outsider] pr.new.comment[outsider]")
}

func TestOverlappingWatchesGiveOneNotice(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.enableFeedback()
		first := s.watch()
		equal(s, "the same watch again", s.watch().ID, first.ID)
		s.watch("pr.ci.completed")
		s.subscribe()
		s.expectNow("")
		s.expectWatchCount(4)
		s.setCheck("test", failed)
		s.expectSettled("pr.ci.failed")
		s.expectWatchCount(2)
		s.InlineComment(reviewer, s.pr, "here")
		s.requestChanges()
		s.expectSettled("pr.review.changes_requested")
	})
}

func TestALongConversationIsReportedOnceAndThenForgotten(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	first := s.Comment(reviewer, s.pr, "The first.")
	s.expectNow("pr.new.comment")
	for range 3 {
		s.clock.Advance(2 * time.Hour)
		s.Comment(reviewer, s.pr, "Another.")
		s.expectNow("pr.new.comment")
	}
	s.Edit(reviewer, first, "The first, edited.")
	s.expectNow("")
}
