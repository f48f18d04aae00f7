package watch

import (
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

const (
	conflictCondition = "conflict"
	readyCondition    = "ready"
	closedCondition   = "closed"
)

func simple(t event.Type, atom, summary string) fact {
	return fact{Notice: Notice{Event: event.Event{Summary: summary}}, types: []event.Type{t}, atoms: []string{atom}}
}

func (s *step) endFact() fact {
	if s.pull.State == forge.PullMerged {
		return simple(event.Merged, "merged", s.label()+" was merged")
	}
	s.hold(closedCondition, closedCondition)
	return simple(event.Closed, s.episode(closedCondition), s.label()+" was closed without merging")
}

// mergeability waits out a doubt. Unknown means that the last answer stands.
func (s *step) mergeability() forge.Merge {
	p := s.pull
	if p.Merge != forge.MergeDoubtful {
		s.Doubt = spell{}
		return p.Merge
	}
	if s.Doubt.observe(p.Head+" "+p.Base, s.now) >= s.Settle {
		return forge.MergeConflict
	}
	s.hurry(Settling)
	return forge.MergeUnknown
}

func (s *step) mergeFacts(checks checkSet) []fact {
	var facts []fact
	merge := s.mergeability()
	// Only a plain obstacle makes readiness news again: the forge's own word on it flickers.
	if merge == forge.MergeConflict || s.objected() || len(checks.failed) > 0 {
		s.hold(readyCondition)
	}
	switch merge {
	case forge.MergeConflict:
		s.hold(conflictCondition, conflictCondition)
		facts = append(facts, simple(event.Conflict, s.episode(conflictCondition), s.label()+" conflicts with its base"))
	case forge.MergeClean:
		if slices.Contains(s.Holding, conflictCondition) {
			f := simple(event.ConflictResolved, "resolved "+s.episode(conflictCondition), s.label()+" no longer conflicts with its base")
			f.old = []Kind{Subscription}
			facts = append(facts, f)
		}
		s.hold(conflictCondition)
		if s.ready(checks) {
			s.hold(readyCondition, readyCondition)
			facts = append(facts, simple(event.Ready, s.episode(readyCondition)+" "+s.pull.Head, s.label()+" is ready to merge"))
		}
	default:
		if !s.pull.Draft {
			s.hurry(Recent) // asking is what makes the forge work it out
		}
	}
	return facts
}

// objected reports whether its author or a reviewer holds the pull request back.
func (s *step) objected() bool {
	return s.pull.Draft || slices.ContainsFunc(s.pull.Reviews, func(r forge.Review) bool { return !r.Approved })
}

// ready needs green checks. Where there are none, an approval stands in for
// them, once it is clear that none is coming.
func (s *step) ready(checks checkSet) bool {
	p := s.pull
	if !p.Allowed || s.objected() {
		return false
	}
	wait := s.Settle
	if s.HadChecks {
		wait = s.StuckAfter
	}
	none := len(p.Checks)+len(p.Missing) == 0 && p.ChecksUnavailable == "" && checks.steady >= wait
	return checks.green || none && len(p.Reviews) > 0
}
