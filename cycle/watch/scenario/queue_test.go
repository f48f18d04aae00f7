package scenario

import (
	"testing"

	"gh-monitor/cycle/event"
)

func TestADequeueBetweenTwoReads(t *testing.T) {
	s := newFixture(t, github)
	onlyReady := s.asAgent("merger", writer)
	s.setCheck("test", passed)
	s.keepWatching()
	onlyReady.keepWatching("pr.ready")
	s.expectSettled("pr.ci.passed pr.ready")
	onlyReady.expectSettled("pr.ready")

	s.gh.Enqueue(s.pr)
	s.gh.Dequeue(s.pr, "failed_checks")
	s.expectContains(s.expectBlocked(event.Dequeued, "queue it again").Reason, "failed")
	s.expectContains(onlyReady.expectSettled("pr.ready")[0].Reason, "removed from the merge queue")

	// It is ready again, on the same head, once its checks have run again.
	s.setCheck("test", pending)
	s.expectSettled("")
	s.setCheck("test", passed)
	s.expectSettled("pr.ready")

	s.Push(s.pr)
	s.expectSettled("")
	s.setCheck("test", passed)
	equal(s, "warnings", s.expectSettled("pr.ci.passed pr.ready")[1].Reason, "")
	s.gh.Enqueue(s.pr)
	s.expectSettled("")
	s.Merge(s.pr)
	s.expectSettled("pr.merged")
}

func TestASecondDequeueOnOneHeadIsAWarning(t *testing.T) {
	s := newFixture(t, github)
	s.setCheck("test", passed)
	s.keepWatching()
	s.expectSettled("pr.ci.passed pr.ready")
	s.gh.Enqueue(s.pr)
	s.gh.Dequeue(s.pr, "failed_checks")
	s.expectSettled("pr.blocked")
	s.gh.Enqueue(s.pr)
	s.expectSettled("")
	s.gh.Dequeue(s.pr, "failed_checks")
	s.expectContains(s.expectSettled("pr.ready")[0].Reason, "removed from the merge queue")
}

func TestAPullRequestInTheQueueIsNotReady(t *testing.T) {
	s := newFixture(t, github)
	s.setCheck("test", passed)
	s.subscribe()
	s.watch()
	s.expectSettled("pr.ci.passed pr.ready")
	s.gh.Enqueue(s.pr)
	s.gh.Dequeue(s.pr, "failed_checks")
	s.expectSettled("pr.blocked")
	s.gh.Enqueue(s.pr)
	s.watch()
	s.expectSettled("")
	s.expectWatchCount(2)
}

func TestAnUnrelatedWatchDoesNotMakeADequeuedHeadReady(t *testing.T) {
	s := newFixture(t, github)
	s.setCheck("test", passed)
	s.keepWatching()
	s.expectSettled("pr.ci.passed pr.ready")
	s.gh.Enqueue(s.pr)
	s.gh.Dequeue(s.pr, "failed_checks")
	s.expectSettled("pr.blocked")
	s.watch("pr.new.comment")
	s.expectSettled("")
}
