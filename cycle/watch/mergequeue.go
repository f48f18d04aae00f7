package watch

import (
	"slices"

	"gh-monitor/cycle/event"
)

// queueRemoval is the last removal from the merge queue that a read has shown.
type queueRemoval struct {
	ID string `json:"id"`
	// Head is the head at that read. A forge goes on showing the removal after a push.
	Head string `json:"head"`
	// Checks is the digest of the checks at that read, if the removal was reported.
	Checks string `json:"checks,omitempty"`
}

// dequeueFacts returns a fact if the present head was removed from the merge queue.
func (s *pullStep) dequeueFacts() []fact {
	// A new watch for readiness must not wait for ever because of a removal that the agent already knows of.
	newlyAwaitsReady := func(w Watch) bool { return !w.Started && s.wants(w, event.Ready) }
	if slices.ContainsFunc(s.watches, newlyAwaitsReady) {
		s.tracker.Removal.Checks = ""
	}

	removal := s.pull.Dequeued
	if removal == nil {
		return nil
	}
	if removal.ID != s.tracker.Removal.ID {
		s.recordRemoval(removal.ID)
	}
	if !s.dequeuedOnHead() {
		return nil
	}

	summary := s.label() + " was removed from the merge queue; look at the reason and the queue's own checks, " +
		"then push a fix or queue it again"
	f := s.blockedFact(event.Dequeued, summary)
	f.Event.Reason = clipText(&f.Event, removal.Reason, maxReason)
	return []fact{f}
}

// recordRemoval records a removal from the merge queue that no earlier read has shown.
func (s *pullStep) recordRemoval(id string) {
	s.tracker.Removal = queueRemoval{ID: id, Head: s.pull.Head}
	s.resetReady()

	wanted := slices.ContainsFunc(s.watches, func(w Watch) bool { return s.wants(w, event.Blocked) })
	if wanted && !s.tracker.wasReported(s.blockedKey(event.Dequeued)) {
		s.tracker.Removal.Checks = s.tracker.Checks.Value
	}
}

// dequeuedOnHead reports whether the present head was removed from the merge queue and has not been queued again.
func (s *pullStep) dequeuedOnHead() bool {
	return s.pull.Dequeued != nil && s.tracker.Removal.Head == s.pull.Head
}

// unchangedSinceDequeue reports whether the checks are as they were when a removal from the queue was
// reported. The queue runs its own checks on another commit, so these still look green, and a report
// that the pull request is ready would contradict that of the removal.
func (s *pullStep) unchangedSinceDequeue() bool {
	return s.tracker.Removal.Checks == s.tracker.Checks.Value
}
