package watch

import (
	"cmp"
	"fmt"
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// checkFacts returns the facts about the head's checks: failed, failing, passed or stuck.
func (s *pullStep) checkFacts(set checkSet) (facts []fact) {
	if len(set.failed) > 0 {
		// A check that is held or missing may never run, so a failure does not wait for it.
		// For a pending check that has stopped changing it waits only for settleTime.
		failing := s.failingFact(set)
		if set.unchangedFor >= s.settleTime(set) {
			facts = append(facts, s.failedFact(set, failing))
		}
		facts = append(facts, failing)
	}
	if set.green {
		facts = append(facts, s.passedFact(set))
	}
	return append(facts, s.stuckFacts(set)...)
}

// failingFact returns the early warning that a check has failed, whatever the others are doing.
func (s *pullStep) failingFact(set checkSet) fact {
	causes := Causes(set.failed)
	summary := fmt.Sprintf("%s %s on %s", countNoun(len(causes), "check"), set.failureVerb(), s.commitLabel())
	if len(set.pending) > 0 {
		summary += fmt.Sprintf(", with %d still running", len(set.pending))
	}

	f := newFact(event.CIFailing, "failing "+s.headKey(), summary)
	f.Failed = set.failed
	f.Event.Details = event.Details{Result: "failure", Skipped: set.skipped, Cancelled: set.cancelled}
	f.Event.Details.Checks = s.listWithRequired(&f.Event, set.failed)

	for _, c := range causes {
		f.findings = append(f.findings, checkFindingPrefix+c.Name)
	}
	f.findings = sortedSet(f.findings)
	return f
}

// failedFact returns the settled result that the head's checks have failed. It extends and covers the early warning.
func (s *pullStep) failedFact(set checkSet, failing fact) fact {
	f := failing
	f.types = []event.Type{event.CIFailed, event.CICompleted}
	f.covers = append([]string{failedCommitKey(s.pull.Head)}, failing.keys...)

	// Only the causes get a key, so that a job that is cancelled later does not make the failure new again.
	causes := Causes(set.failed)
	verdictKey := s.recordVerdict(forge.CheckFailed)
	var keys []string
	for _, c := range causes {
		keys = append(keys, verdictKey+" "+c.Name)
	}
	f.keys = sortedSet(keys)

	e := &f.Event
	total := countNoun(len(s.pull.Checks), "check")
	e.Summary = fmt.Sprintf("%d of %s %s on %s", len(causes), total, set.failureVerb(), s.commitLabel())
	e.Summary += countSuffix(len(set.failed)-len(causes), "cancelled")
	e.Summary += countSuffix(set.skipped, "skipped")
	e.Summary += countSuffix(len(set.pending), "still pending")
	e.Details.Pending = s.listWithRequired(e, set.pending)
	return f
}

// passedFact returns the settled result that all of the head's checks have passed or were skipped.
func (s *pullStep) passedFact(set checkSet) fact {
	ran := len(set.passed) - set.skipped
	summary := fmt.Sprintf("%s passed on %s%s",
		countNoun(ran, "check"), s.commitLabel(), countSuffix(set.skipped, "skipped"))
	if ran == 0 {
		summary = fmt.Sprintf("nothing ran on %s: %s %s skipped",
			s.commitLabel(), countNoun(set.skipped, "check"), wasOrWere(set.skipped))
	}

	key := s.recordVerdict(forge.CheckPassed)
	f := newFact(event.CIPassed, key, summary)
	f.types = append(f.types, event.CICompleted)
	f.Event.Details = event.Details{Result: "success", Skipped: set.skipped}
	return f
}

func (set checkSet) failureVerb() string {
	if set.cancelled == len(set.failed) {
		return wasOrWere(set.cancelled) + " cancelled"
	}
	return "failed"
}

// listWithRequired is like listChecks. If the base requires any check, it also says of each whether it is required.
func (s *pullStep) listWithRequired(e *event.Event, checks []forge.Check) []event.Check {
	listed := listChecks(e, checks)
	if len(s.pull.Missing) > 0 || slices.ContainsFunc(s.pull.Checks, isRequired) {
		for i := range listed {
			listed[i].Required = new(checks[i].Required)
		}
	}
	return listed
}

// Explained returns the notice with details, such as log excerpts, added to its failed checks.
// detailed maps a check of n.Failed to its version with those details, and may leave some out.
func (n Notice) Explained(detailed map[forge.Check]forge.Check) Notice {
	if len(n.Failed) == 0 {
		return n
	}

	failed := slices.Clone(n.Failed)
	for i, check := range failed {
		failed[i] = cmp.Or(detailed[check], check)
	}

	listed := listChecks(&n.Event, failed)
	for i := range listed {
		listed[i].Required = n.Event.Details.Checks[i].Required
	}
	n.Event.Details.Checks = listed
	return n
}
