package watch

import (
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// checkSet is the head's checks, grouped by state.
type checkSet struct {
	passed  []forge.Check // includes the skipped ones
	failed  []forge.Check // ends with the cancelled ones
	pending []forge.Check
	held    []forge.Check // these wait for a person

	skipped, cancelled int
	// unchangedFor is how long no check has appeared, disappeared or changed its state.
	unchangedFor time.Duration
	// green is set if all checks have passed, none is missing, and that has settled.
	green bool
}

// groupChecks groups a pull request's checks by state.
func groupChecks(p forge.Pull) checkSet {
	var set checkSet
	for _, c := range cancelledLast(p.Checks) {
		c.Finished = finishTime(c, p)

		switch c.State {
		case forge.CheckPassed:
			set.passed = append(set.passed, c)
		case forge.CheckFailed:
			set.failed = append(set.failed, c)
		case forge.CheckHeld:
			set.held = append(set.held, c)
		default:
			set.pending = append(set.pending, c)
		}

		if c.Skipped {
			set.skipped++
		}
		if c.Cancelled {
			set.cancelled++
		}
	}
	return set
}

// digestChecks returns a digest that changes when the head or any of its checks does.
func digestChecks(p forge.Pull) string {
	parts := slices.Concat([]string{p.Head, p.ChecksUnavailable}, p.Missing)
	for _, c := range p.Checks {
		parts = append(parts, c.Name+" "+string(c.State)+" "+c.ID)
	}
	slices.Sort(parts)
	return forge.Digest(parts...)
}

// finishTime returns when a check finished, or the time of the snapshot if the forge gives none.
func finishTime(c forge.Check, p forge.Pull) time.Time {
	if c.Finished.IsZero() {
		return p.Now
	}
	return c.Finished
}

// sinceLastFinish returns how long before the snapshot its last check finished, by the forge's clock.
func sinceLastFinish(p forge.Pull) time.Duration {
	var last time.Time
	for _, c := range p.Checks {
		if finished := finishTime(c, p); finished.After(last) {
			last = finished
		}
	}
	return p.Now.Sub(last)
}

// cancelledLast returns the checks with the cancelled ones last.
func cancelledLast(checks []forge.Check) []forge.Check {
	var finished, cancelled []forge.Check
	for _, c := range checks {
		if c.Cancelled {
			cancelled = append(cancelled, c)
		} else {
			finished = append(finished, c)
		}
	}
	return append(finished, cancelled...)
}

// Causes returns the failed checks that are worth looking into: those that were not cancelled,
// or all of them if every one was.
func Causes(failed []forge.Check) []forge.Check {
	causes := filter(failed, func(c forge.Check) bool { return !c.Cancelled })
	if len(causes) == 0 {
		return failed
	}
	return causes
}

// updateChecks records the head's checks in the tracker and returns them, grouped by state.
func (s *pullStep) updateChecks() checkSet {
	p, t := s.pull, s.tracker
	set := groupChecks(p)
	digest := digestChecks(p)
	running := len(set.pending) > 0

	if digest != t.Checks.Value && s.awaitsRerun(running) {
		// This gives the next result a new key, even if it is the same result.
		t.Verdict = ""
		t.Flips++
	}
	if len(p.Checks) > 0 {
		t.HadChecks = true
	}

	set.unchangedFor = t.Checks.observe(digest, s.now)
	if s.isFirstRead && len(p.Checks) > 0 && !running {
		// With no earlier read to compare with, the forge's own times show how long the result has stood.
		if age := sinceLastFinish(p); age > set.unchangedFor {
			set.unchangedFor = age
			t.Checks.Since = s.now.Add(-age)
		}
	}

	allPassed := len(set.passed) > 0 && len(set.passed) == len(p.Checks)
	allKnown := len(p.Missing) == 0 && p.ChecksUnavailable == ""
	set.green = allPassed && allKnown && set.unchangedFor >= s.rules.Settle

	s.raisePace(s.paceForChecks(set))
	s.resetAttempts(set.passed)
	return set
}

// paceForChecks returns how soon the checks are worth reading again.
func (s *pullStep) paceForChecks(set checkSet) Pace {
	running := len(set.pending) > 0
	expectsMore := len(s.pull.Checks) == 0 || len(s.pull.Missing) > 0

	switch {
	case !running && set.unchangedFor < s.rules.Settle:
		return Settling
	case running && set.unchangedFor < time.Hour, expectsMore && set.unchangedFor < s.rules.StuckAfter:
		return Busy
	}
	return Settled
}

// awaitsRerun reports whether a watch was made after the head's last result, to learn how a re-run ends.
// The same result must then be reported again, or the watch would wait in silence until it expired.
func (s *pullStep) awaitsRerun(running bool) bool {
	if s.tracker.Verdict == "" {
		return false
	}
	lastResult := event.CIPassed
	if s.tracker.Verdict == forge.CheckFailed {
		lastResult = event.CIFailed
	}

	return slices.ContainsFunc(s.watches, func(w Watch) bool {
		stillWaiting := w.Started && !w.Keep
		madeDuringRerun := !w.Started && running
		wantsResult := slices.Contains(w.On, lastResult) || slices.Contains(w.On, event.CICompleted)
		return (stillWaiting || madeDuringRerun) && wantsResult
	})
}

// settleTime returns how long a set of checks must stay unchanged before it is reported.
// That is longer while some are pending, since those may be about to finish.
func (s *pullStep) settleTime(set checkSet) time.Duration {
	if len(set.pending) > 0 {
		return max(s.rules.Settle, s.rules.StuckAfter)
	}
	return s.rules.Settle
}

func isRequired(c forge.Check) bool { return c.Required }
