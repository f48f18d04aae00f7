package watch

import (
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// Conditions in Tracker.Holding.
const (
	conflictCondition = "conflict"
	readyCondition    = "ready"
	closedCondition   = "closed"
)

// endFact returns the fact that the pull request was merged or closed.
func (s *pullStep) endFact() fact {
	if s.pull.State == forge.PullMerged {
		return newFact(event.Merged, "merged", s.label()+" was merged")
	}
	s.tracker.setCondition(closedCondition)
	return newFact(event.Closed, s.tracker.occurrenceKey(closedCondition), s.label()+" was closed without merging")
}

// settledMergeState returns whether the pull request merges cleanly. A doubtful answer counts as a conflict
// once it has lasted for the settle time. With forge.MergeUnknown, the previous answer stands.
func (s *pullStep) settledMergeState() forge.Merge {
	p := s.pull
	if p.Merge != forge.MergeDoubtful {
		s.tracker.Doubt = stableValue{}
		return p.Merge
	}

	doubtfulFor := s.tracker.Doubt.observe(p.Head+" "+p.Base, s.now)
	if doubtfulFor >= s.rules.Settle {
		return forge.MergeConflict
	}
	s.raisePace(Settling)
	return forge.MergeUnknown
}

// mergeFacts returns the facts about whether the pull request can be merged, and if not, why.
func (s *pullStep) mergeFacts(checks checkSet) []fact {
	t := s.tracker
	mergeState := s.settledMergeState()

	// Only a definite obstacle resets readiness, because the forge's own verdict on it flickers.
	if mergeState == forge.MergeConflict || s.hasObjection() || len(checks.failed) > 0 {
		s.resetReady()
	}
	facts := s.blockedFacts(checks)

	switch mergeState {
	case forge.MergeConflict:
		t.setCondition(conflictCondition)
		key := t.occurrenceKey(conflictCondition)
		facts = append(facts, newFact(event.Conflict, key, s.label()+" conflicts with its base"))

	case forge.MergeClean:
		if t.hasCondition(conflictCondition) {
			key := "resolved " + t.occurrenceKey(conflictCondition)
			resolved := newFact(event.ConflictResolved, key, s.label()+" no longer conflicts with its base")
			resolved.skipAtStart = []Kind{Subscription}
			facts = append(facts, resolved)
		}
		t.clearCondition(conflictCondition)

		if s.isReady(checks) {
			t.setCondition(readyCondition)
			facts = append(facts, s.readyFact(checks))
		}

	default:
		// The forge works out mergeability only when it is asked, so ask again soon.
		if !s.pull.Draft {
			s.raisePace(Recent)
		}
	}
	return facts
}

// resetReady makes the pull request be reported when it is next ready, even on the same head.
func (s *pullStep) resetReady() { s.tracker.clearCondition(readyCondition) }

// hasObjection reports whether the pull request is a draft, or a reviewer has requested changes.
func (s *pullStep) hasObjection() bool {
	return s.pull.Draft || slices.ContainsFunc(s.pull.Reviews, func(r forge.Review) bool { return !r.Approved })
}

// isReady reports whether nothing stands in the way of a merge. That takes green checks or,
// once it is clear that no check is coming, an approval.
func (s *pullStep) isReady(checks checkSet) bool {
	p := s.pull
	if !p.Allowed || p.MustUpdate || p.MustResolveThreads || s.hasObjection() || s.unchangedSinceDequeue() {
		return false
	}
	if checks.green {
		return true
	}

	waitForChecks := s.rules.Settle
	if s.tracker.HadChecks {
		waitForChecks = s.rules.StuckAfter
	}
	noChecks := len(p.Checks) == 0 && len(p.Missing) == 0 && p.ChecksUnavailable == ""
	approved := slices.ContainsFunc(p.Reviews, func(r forge.Review) bool { return !r.Void })
	return noChecks && checks.unchangedFor >= waitForChecks && approved
}

// readyFact returns the fact that the pull request can be merged, with what one should know before doing so.
func (s *pullStep) readyFact(checks checkSet) fact {
	p := s.pull
	warnings := slices.Clone(p.Warnings)
	if checks.skipped > 0 && checks.skipped == len(p.Checks) {
		warnings = append(warnings, "nothing ran: every check was skipped")
	}
	if s.dequeuedOnHead() {
		warnings = append(warnings, "this commit was removed from the merge queue: "+p.Dequeued.Reason)
	}

	// With two keys, it is reported again once the warnings have gone, but not when one appears.
	cleanKey := s.tracker.occurrenceKey(readyCondition) + " " + s.headKey()
	warnedKey := cleanKey + " with warnings"
	f := newFact(event.Ready, cleanKey, s.readySummary(len(warnings)))
	f.covers = []string{warnedKey}
	if len(warnings) > 0 && !s.tracker.wasReported(cleanKey) {
		f.keys = []string{warnedKey}
	}

	f.Event.Reason = strings.Join(warnings, "; ")
	f.Event.Details = event.Details{Base: p.BaseBranch, Awaited: p.AwaitedReviewers}
	s.listOpenThreads(&f.Event)
	return f
}

func (s *pullStep) readySummary(warningCount int) string {
	summary := s.label() + " is ready to merge"
	if warningCount > 0 {
		summary = s.label() + " may be ready to merge"
	}

	var remarks []string
	addRemark := func(n int, noun string) {
		if n > 0 {
			remarks = append(remarks, countNoun(n, noun))
		}
	}
	addRemark(warningCount, "warning")
	addRemark(s.tracker.OpenThreadCount, "open thread")
	addRemark(len(s.pull.AwaitedReviewers), "awaited reviewer")

	if len(remarks) > 0 {
		summary += ", with " + strings.Join(remarks, ", ")
	}
	return summary
}
