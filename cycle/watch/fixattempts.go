package watch

import (
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// The outcomes that an agent can give an event when it acknowledges it.
const (
	Fixed        = "fixed"
	Escalated    = "escalated"
	Acknowledged = "acknowledged"
)

// MaxStrikes is how many failed attempts at one fix are allowed in a row.
const MaxStrikes = 3

const (
	// checkFindingPrefix and a check's name make up its key in Tracker.Strikes.
	checkFindingPrefix = "check:"
	// maxKeptAttempts bounds the failed attempts that are remembered for one finding.
	maxKeptAttempts = 10
)

// Triage returns the tracker with the outcome and note that the agent gave the event with this id.
func (t Tracker) Triage(id, outcome, note string) Tracker {
	t = t.clone()
	for finding, attempts := range t.Strikes {
		attempts = slices.Clone(attempts)
		for i := range attempts {
			if attempts[i].Event == id {
				attempts[i].Outcome = outcome
				attempts[i].Note = note
			}
		}
		t.Strikes[finding] = attempts
	}
	return t
}

// recordAttempt enters an event as the next attempt at each of its findings. It returns the event
// with the failed attempts before it, flagged for escalation if there are MaxStrikes or more.
func (t *Tracker) recordAttempt(e event.Event, findings []string) event.Event {
	for _, finding := range findings {
		failed, current := t.attemptsAt(finding, e.SHA)
		if len(failed) > e.Details.Retries {
			e.Details.Retries = len(failed)
			e.Details.Attempts = failed
		}

		current.Event = e.ID
		kept := failed[max(0, len(failed)-maxKeptAttempts):]
		t.Strikes[finding] = append(slices.Clone(kept), current)
	}

	if e.Details.Retries >= MaxStrikes {
		e = e.With(event.FlagEscalate)
		e.Summary += fmt.Sprintf("; %d attempts at a fix have failed, so stop pushing and ask the user", e.Details.Retries)
	}
	return e
}

// attemptsAt returns the failed attempts at a finding that has come up on a commit, and the attempt that it starts.
func (t *Tracker) attemptsAt(finding, sha string) (failed []event.Attempt, current event.Attempt) {
	attempts := t.Strikes[finding]
	current = event.Attempt{SHA: sha}

	if !strings.HasPrefix(finding, checkFindingPrefix) {
		// A reviewer may have moved on to something else, so an attempt counts only if the agent called it fixed.
		return filter(attempts, func(a event.Attempt) bool { return a.Outcome == Fixed }), current
	}

	// A second notice about one commit is the same attempt, and keeps its outcome and note.
	if i := slices.IndexFunc(attempts, func(a event.Attempt) bool { return a.SHA == sha }); i >= 0 {
		current = attempts[i]
	}
	// A check that fails again on a new commit is a failed attempt, unless the agent said that it made none.
	failed = filter(attempts, func(a event.Attempt) bool {
		return a.SHA != sha && (a.Outcome == Fixed || a.Outcome == "")
	})
	return failed, current
}

// resetAttempts restarts the count of attempts for each check that passed, if all checks of the
// same name did. A skipped job shows nothing about the fix.
func (s *pullStep) resetAttempts(passed []forge.Check) {
	for _, c := range passed {
		namesakeNotPassed := slices.ContainsFunc(s.pull.Checks, func(other forge.Check) bool {
			return other.Name == c.Name && other.State != forge.CheckPassed
		})
		if !namesakeNotPassed && !c.Skipped {
			delete(s.tracker.Strikes, checkFindingPrefix+c.Name)
		}
	}
}

// resetReviewerAttempts restarts the count of attempts for a reviewer's change request and threads.
func (s *pullStep) resetReviewerAttempts(d discussion, reviewer string) {
	delete(s.tracker.Strikes, reviewPrefix+reviewer)
	for key, thread := range d.threadOf {
		if key == thread.First && d.comments[key].Author == reviewer {
			delete(s.tracker.Strikes, threadPrefix+thread.ID)
		}
	}
}
