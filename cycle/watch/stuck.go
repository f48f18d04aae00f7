package watch

import (
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
)

const (
	// hungAfter is how long checks may stay pending with no change at all. It is
	// the longest that a hosted job may run.
	hungAfter = 6 * time.Hour
	// optionalHungAfter is the same for optional checks, once all others have passed.
	optionalHungAfter = time.Hour
)

// stuckFacts returns a fact if the head's checks will give no result unless someone acts.
func (s *pullStep) stuckFacts(set checkSet) []fact {
	p := s.pull
	running := len(set.pending) > 0
	hasFailure := len(set.failed) > 0
	overdue := set.unchangedFor >= s.rules.StuckAfter

	f := newFact(event.CIStuck, "stuck "+s.headKey(), "")
	f.implied = append([]event.Type{event.Ready}, ciTypes...)
	e := &f.Event

	switch {
	case p.ChecksUnavailable != "":
		// Every watch that would report a failure must report that it cannot.
		f.impliedForAll = true
		f.keys = []string{"checks unavailable"}
		e.Summary = "checks unavailable on " + s.label()
		e.Reason = p.ChecksUnavailable

	case !running && hasFailure:
		return nil // the failure is the result

	case len(set.held) > 0 && !hasFailure && set.unchangedFor >= s.settleTime(set):
		e.Summary = "checks on " + s.commitLabel() + " are waiting for someone to act"
		e.Reason = set.held[0].Reason
		e.Details.Checks = s.listWithRequired(e, set.held)

	case !running && len(p.Missing) > 0 && overdue:
		e.Summary = "a required check has not started on " + s.commitLabel()
		e.Reason = "required but missing: " + strings.Join(p.Missing, ", ")
		e.Details.Checks = listMissingChecks(p.Missing)

	case len(p.Checks) == 0 && overdue:
		// A subscription in a repository without CI would otherwise report this after every push.
		f.plainOnly = !s.tracker.HadChecks
		e.Summary = "no check has started on " + s.commitLabel()
		e.Reason = "no checks"

	case s.onlyOptionalPending(set) && set.unchangedFor >= max(optionalHungAfter, s.rules.StuckAfter):
		// This has its own key, so that it is reported even after a report that the runs waited for a maintainer.
		f.covers = f.keys
		f.keys = []string{"stuck on optional " + s.headKey()}
		e.Summary = "only optional checks are pending on " + s.commitLabel() +
			", and have been for an hour or more"
		e.Reason = "still pending"
		e.Details.Checks = s.listWithRequired(e, set.pending)

	case running && set.unchangedFor >= max(hungAfter, s.rules.StuckAfter):
		// The report of the failure has already listed these checks as pending.
		if hasFailure && s.tracker.Told[failedCommitKey(p.Head)] == event.Agent {
			return nil
		}
		e.Summary = "checks on " + s.commitLabel() + " have been pending for hours"
		e.Reason = "still pending"
		e.Details.Checks = s.listWithRequired(e, set.pending)

	default:
		return nil
	}
	return []fact{f}
}

func listMissingChecks(names []string) (checks []event.Check) {
	for _, name := range names {
		checks = append(checks, event.Check{Name: name, Reason: "required, and not started", Required: new(true)})
	}
	return checks
}

// onlyOptionalPending reports whether all checks have passed, but for pending ones
// that the base does not require.
func (s *pullStep) onlyOptionalPending(set checkSet) bool {
	restPassed := len(set.passed) > 0 && len(set.failed)+len(set.held)+len(s.pull.Missing) == 0
	return restPassed && len(set.pending) > 0 && !slices.ContainsFunc(set.pending, isRequired)
}
