package scenario

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
	"gh-monitor/ghext/ghtest"
)

// The tests in this file are for the guarantee "Silence means that nothing happened".

// expectOnResume runs the first cycle after a restart.
func (s *fixture) expectOnResume(want string) []event.Event {
	s.t.Helper()
	return s.expectEvents(s.agent.Resume(), want)
}

// expectOpenItems checks the open items, as the log has them.
func (s *fixture) expectOpenItems(want string) {
	s.t.Helper()
	entries, _, err := s.agent.ListInbox(true)
	s.agent.Must(err)
	var events []event.Event
	for _, en := range entries {
		events = append(events, en.Event)
	}
	s.expectEvents(events, want)
}

func (s *fixture) acknowledge(e event.Event, outcome string) {
	s.t.Helper()
	s.agent.Must(s.agent.Ack(s.t.Context(), []string{e.ID}, outcome, ""))
}

// failCheck makes a check fail, and returns the event that reports it.
func (s *fixture) failCheck() event.Event {
	s.t.Helper()
	s.setCheck("test", failed)
	return s.expectSettled("pr.ci.failed")[0]
}

func TestAFailureIsOpenUntilItIsAcknowledgedOrOvertaken(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.keepWatching("pr.ci.failed")
		failure := s.failCheck()
		s.expectNow("")
		s.Comment(reviewer, s.pr, "Not watched for.")
		replay := s.expectOnResume("pr.ci.failed[replay]")[0]
		equal(s, "id and next", []string{replay.ID, replay.Next}, []string{failure.ID, failure.Next})

		entries, unlisted, err := s.agent.ListInbox(false)
		s.agent.Must(err)
		equal(s, "listed and unlisted", []int{len(entries), unlisted}, []int{0, 1})

		s.setCheck("test", pending)
		s.expectOnResume("pr.ci.failed[replay]")
		s.setCheck("test", passed)
		s.expectOnResume("")

		s.Push(s.pr)
		s.failCheck()
		s.Push(s.pr)
		s.expectOnResume("")

		s.acknowledge(s.failCheck(), watch.Acknowledged)
		s.expectOnResume("")
	})
}

func TestReplaysComeBeforeWhatIsNew(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.subscribe()
		s.failCheck()
		s.Comment(reviewer, s.pr, "Why?")
		s.expectOnResume("pr.ci.failed[replay] pr.new.comment")
		s.Close(s.pr)
		s.expectOnResume("pr.closed")
	}, github)
}

func TestAWaitResumesOnce(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.subscribe()
		s.failCheck()
		var events []event.Event
		how := cycle.Waiting{Delivery: cycletest.Into(&events), Follow: true, Until: s.clock.Now().Add(10 * time.Minute)}
		how.Resume = true
		_, err := s.agent.Wait(s.t.Context(), how)
		s.agent.Must(err)
		s.expectEvents(events, "pr.ci.failed[replay]")
	}, github)
}

func TestAResultReplacesItsEarlySignal(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.keepWatching("pr.ci.failing", "pr.ci.failed")
		s.setCheck("slow", pending)
		s.setCheck("test", failed)
		s.expectSettled("pr.ci.failing")
		s.setCheck("slow", passed)
		s.expectSettled("pr.ci.failed")
		s.expectOpenItems("pr.ci.failed")
	}, github)
}

func TestReviewFeedbackIsOpenUntilItIsDealtWith(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.keepWatching("pr.review.changes_requested", "pr.review.threads_unresolved", "pr.new.comment")
		s.Review(reviewer, s.pr, forgetest.RequestChanges, "Rename it.")
		s.expectSettled("pr.review.changes_requested")
		thread := s.InlineComment(reviewer, s.pr, "Why?")
		s.expectSettled("pr.review.threads_unresolved")
		answered, deleted := s.Comment(reviewer, s.pr, "And the docs?"), s.Comment(reviewer, s.pr, "Never mind.")
		s.expectSettled("pr.new.comment pr.new.comment")

		s.Push(s.pr)
		s.expectOnResume("pr.review.threads_unresolved[replay] pr.new.comment[replay] pr.new.comment[replay]")
		s.ResolveThread(thread)
		s.Delete(deleted)
		s.expectOnResume("pr.new.comment[replay]")
		_, err := s.agent.Reply(s.t.Context(), cycle.Answer{Event: answered.URL, Body: "Updated."})
		s.agent.Must(err)
		s.expectOnResume("")

		s.Review(owner, s.pr, forgetest.RequestChanges, "Split it.")
		s.expectSettled("pr.review.changes_requested")
		s.Review(owner, s.pr, forgetest.Approve, "")
		s.expectOnResume("")
	}, github, gitea)
}

func TestAReviewersOwnChangeRequestIsNotItsToActOn(t *testing.T) {
	onForges(t, func(s *fixture) {
		critic := s.asAgent("critic", reviewer)
		critic.subscribe()
		s.Review(reviewer, s.pr, forgetest.RequestChanges, "Rename it.")
		critic.expectSettled("pr.review.changes_requested")
		critic.expectOpenItems("")
	}, github, gitea)
}

func TestAConflictIsOpenWhileItLasts(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.keepWatching("pr.merge.conflict")
		s.Conflict(s.pr)
		s.expectSettled("pr.merge.conflict")
		s.expectOnResume("pr.merge.conflict[replay]")
		s.Close(s.pr)
		s.agent.Tick()
		s.expectOpenItems("")
	})
}

func TestAResolvedConflictClosesForTheAgentAndTheUser(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.keepWatching("pr.merge.conflict")
		owning := s.asAgent("owning", writer)
		owning.enableFeedback()
		owning.expectNow("")

		s.Conflict(s.pr)
		s.expectSettled("pr.merge.conflict")
		owning.expectSettled("")
		owning.expectUserInbox("pr.merge.conflict")

		s.gh.Rebase(s.pr)
		s.expectOnResume("")
		owning.expectSettled("")
		owning.expectUserInbox("")
	}, github)
}

func TestABlockIsOpenUntilItsCauseIsGone(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.gh.Protect(ghtest.Rules{Checks: []string{"test"}, UpToDate: true})
		s.setCheck("test", passed)
		s.keepWatching("pr.blocked")
		s.gh.AdvanceBase(s.pr)
		s.expectBlocked(event.Behind, "rebase")
		s.expectOnResume("pr.blocked[replay]")
		s.gh.Rebase(s.pr)
		s.expectOnResume("")
	}, github)
}

func TestABlockThatIsLiftedOnTheSameHeadCloses(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.gh.Protect(ghtest.Rules{Approvals: 1})
		s.setCheck("test", passed)
		s.Review(reviewer, s.pr, approve, "")
		s.keepWatching("pr.blocked")
		s.gh.Dismiss(reviewer, s.pr)
		s.expectBlocked(event.ApprovalDismissed, "ask for a new review")
		s.expectOnResume("pr.blocked[replay]")
		s.Review(reviewer, s.pr, approve, "")
		s.expectOnResume("")
	}, github)
}

func TestADequeueAndBlockingThreadsCloseOnTheSameHead(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.gh.Protect(ghtest.Rules{Checks: []string{"test"}, ResolveThreads: true})
		thread := s.InlineComment(reviewer, s.pr, "Why?")
		s.setCheck("test", passed)
		s.keepWatching("pr.blocked")
		s.expectBlocked(event.UnresolvedThreads, "1 open thread")
		s.expectOnResume("pr.blocked[replay]")
		s.ResolveThread(thread)
		s.expectOnResume("")

		s.gh.Enqueue(s.pr)
		s.gh.Dequeue(s.pr, "failed_checks")
		s.expectBlocked(event.Dequeued, "queue it again")
		s.expectOnResume("pr.blocked[replay]")
		s.gh.Enqueue(s.pr)
		s.expectOnResume("")
	}, github)
}

func TestListingOpenItemsMakesNoRequest(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.watch("pr.ci.failed")
		s.failCheck()
		s.clock.Advance(time.Hour)
		before := s.Requests()
		s.expectOpenItems("pr.ci.failed")
		s.expectUserInbox("pr.ci.failed")
		equal(s, "requests", s.Requests()-before, 0)
	}, github)
}

func TestNoiseIsNeverOpen(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.agent.Set("quiet_authors=" + string(reviewer))
		s.subscribe()
		s.Comment(reviewer, s.pr, "Coverage is 80%.")
		s.expectSettled("pr.new.comment[quiet]")
		s.expectOpenItems("")
	}, github)
}

func TestAnOpenItemOutlivesItsWatch(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.watch("pr.ci.failed")
		s.failCheck()
		s.expectWatchCount(0)
		s.expectOnResume("pr.ci.failed[replay]")
		s.setCheck("test", passed)
		s.expectOnResume("")
	})
}

func TestAnUnwatchedPullRequestIsReadOnlyWhenItChanges(t *testing.T) {
	onForges(t, func(s *fixture) {
		idleCost := func() int {
			for range 2 { // until the feeds' cursors have come to rest
				s.clock.Advance(5 * time.Minute)
				s.expectNow("")
			}
			before := s.Requests()
			s.clock.Advance(time.Minute)
			s.expectNow("")
			return s.Requests() - before
		}
		s.expectNow("")
		without := idleCost()
		s.watch("pr.ci.failed")
		s.failCheck()
		equal(s, "requests in an idle cycle", idleCost(), without)

		s.clock.Advance(time.Hour)
		s.expectNow("")
		s.expectUserInbox("pr.ci.failed")
		equal(s, "requests once the user is notified", idleCost(), without)

		s.Merge(s.pr)
		s.expectNow("")
		s.expectOpenItems("")
		s.expectUserInbox("")
	}, github)
}

func TestTheUserHearsOfWhatNobodyHasActedOn(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.keepWatching("pr.ci.failed", "pr.review.changes_requested", "pr.new.comment")
		failure := s.failCheck()
		s.Review(reviewer, s.pr, forgetest.RequestChanges, "Rename it.")
		s.expectSettled("pr.review.changes_requested")
		s.Comment(reviewer, s.pr, "Any news?")
		s.expectSettled("pr.new.comment")
		s.clock.Advance(55 * time.Minute)
		s.expectUserInbox("")

		s.clock.Advance(5 * time.Minute)
		s.expectUserInbox("pr.ci.failed pr.review.changes_requested") // though the agent runs no cycle
		s.expectNow("")
		s.acknowledge(failure, watch.Fixed)
		s.expectUserInbox("pr.review.changes_requested")
		s.Push(s.pr)
		s.expectNow("")
		s.expectUserInbox("")
	}, github, gitea)
}

func TestTheUserIsNotNotifiedOfAFailureThatWasFixedUnwatched(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.watch("pr.ci.failed")
		s.failCheck()
		s.setCheck("test", passed)
		s.clock.Advance(time.Hour)
		s.expectNow("")
		s.expectUserInbox("")
	})
}

func TestWhatTheUserHasClearedStaysCleared(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.subscribe()
		s.failCheck()
		s.clock.Advance(time.Hour)
		_, err := s.agent.AckUser(s.t.Context(), nil)
		s.agent.Must(err)
		s.expectOnResume("pr.ci.failed[replay]")
		s.expectUserInbox("")
	}, github)
}

func TestAnEscalationClearsItself(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.keepWatching("pr.ci.failed")
		s.acknowledge(s.failCheck(), watch.Escalated)
		s.expectOnResume("")
		s.expectUserInbox("pr.ci.failed")
		s.setCheck("test", passed)
		s.expectNow("")
		s.expectUserInbox("")

		s.Push(s.pr)
		failure := s.failCheck()
		s.acknowledge(failure, watch.Escalated)
		s.acknowledge(failure, watch.Fixed)
		s.expectUserInbox("")
	})
}

func TestOpenItemsAreBounded(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.subscribe()
		s.failCheck()
		for i := range 80 {
			s.Comment(reviewer, s.pr, fmt.Sprint("Remark ", i))
		}
		s.agent.Tick()

		replays := s.agent.Resume()
		equal(s, "open items", len(replays), 50)
		equal(s, "the oldest", replays[0].Type, event.CIFailed)
		equal(s, "the oldest comment", replays[1].Body, "Remark 31")

		s.clock.Advance(15 * ref.Day)
		s.expectOnResume("")
		s.expectUserInbox("pr.ci.failed")
	}, github)
}
