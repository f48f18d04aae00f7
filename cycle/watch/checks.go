package watch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

const (
	// hungAfter is how long checks may stay pending with no change at all. It is
	// the longest that a hosted job may run.
	hungAfter = 6 * time.Hour
	// MaxListed bounds the checks and threads that one event lists.
	MaxListed = 100
)

// checkSet is the head's checks, sorted by state.
type checkSet struct {
	passed, failed, pending, held []forge.Check
	// steady is how long the set has been as it is.
	steady time.Duration
	green  bool
}

// sortChecks also gives a digest that changes with any check, and the last time one did.
func sortChecks(p forge.Pull) (set checkSet, digest string, lastFinish time.Time) {
	signature := slices.Concat([]string{p.Head, p.ChecksUnavailable}, p.Missing)
	for _, c := range p.Checks {
		signature = append(signature, c.Name+" "+string(c.State)+" "+c.ID)
		if c.Finished.IsZero() {
			c.Finished = p.Now
		}
		if c.Finished.After(lastFinish) {
			lastFinish = c.Finished
		}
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
	}
	slices.Sort(signature)
	return set, forge.Digest(signature...), lastFinish
}

func (s *step) judgeChecks(first bool) checkSet {
	p := s.pull
	set, value, lastFinish := sortChecks(p)
	if value != s.Checks.Value && s.awaitsRerun(len(set.pending) > 0) {
		s.Verdict, s.Flips = "", s.Flips+1
	}
	set.steady = s.Checks.observe(value, s.now)
	// With no earlier read to go by, the forge's own times show what holds already.
	if age := p.Now.Sub(lastFinish); first && len(p.Checks) > 0 && len(set.pending) == 0 && age > set.steady {
		set.steady, s.Checks.Since = age, s.now.Add(-age)
	}
	s.HadChecks = s.HadChecks || len(p.Checks) > 0
	set.green = len(set.passed) > 0 && len(set.passed) == len(p.Checks) && len(p.Missing) == 0 && p.ChecksUnavailable == "" && set.steady >= s.Settle
	switch {
	case len(set.pending) == 0 && set.steady < s.Settle:
		s.hurry(Settling)
	case len(set.pending) > 0 && set.steady < time.Hour, (len(p.Checks) == 0 || len(p.Missing) > 0) && set.steady < s.StuckAfter:
		s.hurry(Busy)
	}
	s.forgive(set.passed)
	return set
}

// forgive restarts the count of attempts for each name that passed in every instance.
func (s *step) forgive(passed []forge.Check) {
	for _, c := range passed {
		if !slices.ContainsFunc(s.pull.Checks, func(twin forge.Check) bool { return twin.Name == c.Name && twin.State != forge.CheckPassed }) {
			delete(s.Strikes, checkFinding+c.Name)
		}
	}
}

// awaitsRerun reports whether a watch was made, after the head's last result, in
// order to hear how its checks end this time. The same result is then news: the
// watch would otherwise wait in silence until it expired.
func (s *step) awaitsRerun(running bool) bool {
	result := event.CIPassed
	if s.Verdict == forge.CheckFailed {
		result = event.CIFailed
	}
	return s.Verdict != "" && slices.ContainsFunc(s.watches, func(w Watch) bool {
		waits := w.Started && !w.Keep || !w.Started && running
		return waits && (slices.Contains(w.On, result) || slices.Contains(w.On, event.CICompleted))
	})
}

func failedCommit(head string) string { return "failed " + head }

func (s *step) label() string { return fmt.Sprintf("#%d", s.pull.Number) }

// commit names the head in the tool's own words.
func (s *step) commit() string {
	head := s.pull.Head
	if head == "" || strings.Trim(head, "0123456789abcdef") != "" {
		return "the head of " + s.label()
	}
	return head[:min(7, len(head))] + " of " + s.label()
}

// verdict names the present result on the head. Red again after green is news;
// red again after a re-run is not.
func (s *step) verdict(result forge.CheckState) string {
	if s.Verdict != "" && s.Verdict != result {
		s.Flips++
	}
	s.Verdict = result
	return fmt.Sprintf("%s %s/%d", result, s.pull.Head, s.Flips)
}

func (s *step) checkFacts(set checkSet) []fact {
	var facts []fact
	failing := "failing " + s.pull.Head
	total := len(s.pull.Checks)
	var findings []string
	for _, c := range set.failed {
		findings = append(findings, checkFinding+c.Name)
	}
	findings = sortedSet(findings)
	// A check that is held or missing may never run, so a failure does not wait for it.
	if len(set.failed) > 0 && len(set.pending) == 0 && set.steady >= s.Settle {
		f := fact{types: []event.Type{event.CIFailed, event.CICompleted}, covers: []string{failing, failedCommit(s.pull.Head)}}
		f.Notice = failure(fmt.Sprintf("%d of %s failed on %s", len(set.failed), counted(total, "check"), s.commit()), set.failed)
		verdict := s.verdict(forge.CheckFailed)
		for _, c := range set.failed {
			f.atoms = append(f.atoms, verdict+" "+c.Name)
		}
		f.atoms, f.findings = sortedSet(f.atoms), findings
		facts = append(facts, f)
	}
	if len(set.failed) > 0 {
		summary := fmt.Sprintf("%s failed on %s, with %d still running", counted(len(set.failed), "check"), s.commit(), len(set.pending))
		facts = append(facts, fact{Notice: failure(summary, set.failed), types: []event.Type{event.CIFailing}, atoms: []string{failing}, findings: findings})
	}
	if set.green {
		e := event.Event{Summary: fmt.Sprintf("%s passed on %s", counted(total, "check"), s.commit()), Details: event.Details{Result: "success"}}
		facts = append(facts, fact{Notice: Notice{Event: e}, types: []event.Type{event.CIPassed, event.CICompleted}, atoms: []string{s.verdict(forge.CheckPassed)}})
	}
	return append(facts, s.stuckFacts(set)...)
}

func failure(summary string, failed []forge.Check) Notice {
	return Notice{Event: event.Event{Summary: summary, Details: event.Details{Result: "failure", Checks: Listed(failed)}}, Failed: failed}
}

func (s *step) stuckFacts(set checkSet) []fact {
	p := s.pull
	f := fact{types: []event.Type{event.CIStuck}, implied: append([]event.Type{event.Ready}, ciTypes...), only: []Kind{Plain}, atoms: []string{"stuck " + p.Head}}
	e := &f.Event
	switch idle := len(set.pending) == 0; {
	case p.ChecksUnavailable != "":
		// Whoever counts on hearing of a failure must know that they will not.
		f.only, f.atoms = nil, []string{"checks unavailable"}
		e.Summary, e.Reason = "checks unavailable on "+s.label(), p.ChecksUnavailable
	case idle && len(set.failed) > 0:
		return nil
	case idle && len(set.held) > 0 && set.steady >= s.Settle:
		e.Summary, e.Reason, e.Details.Checks = "checks on "+s.commit()+" wait for a person", set.held[0].Reason, Listed(set.held)
	case idle && len(p.Missing) > 0 && set.steady >= s.StuckAfter:
		e.Summary, e.Reason = "a required check has not started on "+s.commit(), "required but missing: "+strings.Join(p.Missing, ", ")
		for _, name := range p.Missing {
			e.Details.Checks = append(e.Details.Checks, event.Check{Name: name, Reason: "required, and not started"})
		}
	case len(p.Checks) == 0 && set.steady >= s.StuckAfter:
		e.Summary, e.Reason = "no check has started on "+s.commit(), "no checks"
	case !idle && set.steady >= max(hungAfter, s.StuckAfter):
		e.Summary, e.Reason, e.Details.Checks = "checks on "+s.commit()+" have not moved for hours", "still pending", Listed(set.pending)
	default:
		return nil
	}
	return []fact{f}
}

// Listed is checks as an event shows them.
func Listed(checks []forge.Check) []event.Check {
	var listed []event.Check
	for _, c := range checks[:min(len(checks), MaxListed)] {
		listed = append(listed, event.Check{Name: event.Clip(c.Name, 200), URL: c.URL, Reason: event.Clip(c.Reason, 500), Log: event.Clip(c.Log, 2048)})
	}
	return listed
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
