package watch

import (
	"fmt"
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// blockedFacts returns the reasons, other than checks and conflicts, why the pull request cannot
// be merged. Each of them resets readiness, so that it is reported again when the block is lifted.
func (s *pullStep) blockedFacts(checks checkSet) []fact {
	return slices.Concat(s.behindFacts(), s.dequeueFacts(), s.dismissalFacts(), s.unresolvedFacts(checks))
}

// blockedKey returns a fact key that lets each cause be reported once for each head.
func (s *pullStep) blockedKey(cause event.Cause) string {
	return fmt.Sprintf("blocked %s %s", cause, s.pull.Head)
}

func (s *pullStep) blockedFact(cause event.Cause, summary string) fact {
	f := newFact(event.Blocked, s.blockedKey(cause), summary)
	f.Event.Details.Cause = cause
	f.Event.Details.Base = s.pull.BaseBranch
	return f
}

// behindFacts returns a fact if the base requires an up-to-date branch and this one is behind.
func (s *pullStep) behindFacts() []fact {
	p := s.pull
	if !p.MustUpdate {
		return nil
	}

	// What a forge says just after a push may still be about the commit before.
	if s.now.Sub(s.tracker.LastPush).Abs() < s.rules.Settle {
		s.raisePace(Settling)
		return nil
	}
	s.resetReady()

	// Resolving a conflict updates the branch too, and a draft is not to be merged yet.
	if p.Draft || p.Merge == forge.MergeConflict || p.Merge == forge.MergeDoubtful {
		return nil
	}

	summary := s.label() + " is behind its base, which requires an up-to-date branch; " +
		"merge the base in or rebase, then push"
	return []fact{s.blockedFact(event.Behind, summary)}
}

// unresolvedFacts returns a fact if unresolved threads are all that keeps the pull request from being merged.
func (s *pullStep) unresolvedFacts(checks checkSet) []fact {
	p := s.pull
	if !p.MustResolveThreads {
		return nil
	}
	s.resetReady()

	requiredUnmet := slices.ContainsFunc(p.Checks, func(c forge.Check) bool {
		return c.Required && c.State != forge.CheckPassed
	})
	checksMet := !requiredUnmet && len(p.Missing) == 0 && p.ChecksUnavailable == ""
	otherwiseMergeable := checksMet && p.Merge == forge.MergeClean && !p.MustUpdate && !s.hasObjection()
	if !otherwiseMergeable || s.tracker.OpenThreadCount == 0 {
		return nil
	}
	if checks.unchangedFor < s.rules.Settle && !s.tracker.wasReported(s.blockedKey(event.UnresolvedThreads)) {
		s.raisePace(Settling)
		return nil
	}

	summary := fmt.Sprintf("%s is blocked only by %s, which must be resolved before it can be merged",
		s.label(), countNoun(s.tracker.OpenThreadCount, "open thread"))
	f := s.blockedFact(event.UnresolvedThreads, summary)
	s.listOpenThreads(&f.Event)
	return []fact{f}
}
