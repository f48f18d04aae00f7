package watch

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// approval is an approval that counted, with the head and base at the last read that showed it.
type approval struct {
	ReviewID string `json:"review"`
	Head     string `json:"head"`
	Base     string `json:"base,omitempty"`
	// MissingSince is when a read first lacked it.
	MissingSince time.Time `json:"missing_since,omitzero"`
	// FactKey is the key of the last fact about its dismissal. The approval is remembered
	// until that fact has been reported, which may not be before a later watch.
	FactKey string `json:"notice,omitempty"`
}

// approvalCounts reports whether a review is an approval that counts towards a merge.
func approvalCounts(r forge.Review) bool { return r.Approved && !r.Outsider && !r.Void }

// dismissalFacts returns a fact if approvals that counted are gone and another is needed. Forges
// record a dismissal in different ways, or not at all, so it is detected by the approval's absence.
func (s *pullStep) dismissalFacts() []fact {
	reviewers := s.trackApprovals()
	if len(reviewers) == 0 {
		return nil
	}
	if !s.lacksApproval() {
		for _, reviewer := range reviewers {
			delete(s.tracker.Approvals, reviewer)
		}
		return nil
	}
	s.resetReady()

	occasion := ""
	if last := s.tracker.Approvals[reviewers[0]]; last.Base != s.pull.BaseBranch {
		occasion = " after its base was changed"
	} else if last.Head != s.pull.Head {
		occasion = " after a push"
	}

	summary := fmt.Sprintf("%s of %s %s dismissed%s; ask for a new review",
		countNoun(len(reviewers), "approval"), s.label(), wasOrWere(len(reviewers)), occasion)
	f := s.blockedFact(event.ApprovalDismissed, summary)
	f.Event.Details.Reviewers = reviewers

	for _, reviewer := range reviewers {
		dismissed := s.tracker.Approvals[reviewer]
		dismissed.FactKey = f.keys[0]
		s.tracker.Approvals[reviewer] = dismissed
	}
	return []fact{f}
}

// lacksApproval reports whether another approval is needed, either for the base's rules
// or to take the place of checks where there are none.
func (s *pullStep) lacksApproval() bool {
	rulesMet := s.pull.Allowed || s.pull.ReviewsMet
	approved := slices.ContainsFunc(s.pull.Reviews, approvalCounts)
	return !rulesMet || (!s.tracker.HadChecks && !approved)
}

// trackApprovals records the approvals that count at present. It returns the reviewers whose
// approval has been missing for too long to be explained by a lagging read.
func (s *pullStep) trackApprovals() (dismissed []string) {
	p := s.pull
	missing := s.tracker.Approvals
	maps.DeleteFunc(missing, func(_ string, old approval) bool { return s.tracker.wasReported(old.FactKey) })

	s.tracker.Approvals = map[string]approval{}
	for _, r := range p.Reviews {
		if r.Void {
			continue
		}
		// A reviewer who has replaced an approval with a change request has not been dismissed.
		maps.DeleteFunc(missing, func(author string, old approval) bool {
			return author == r.Author || old.ReviewID == r.ID
		})
		if approvalCounts(r) {
			s.tracker.Approvals[r.Author] = approval{ReviewID: r.ID, Head: p.Head, Base: p.BaseBranch}
		}
	}

	for _, author := range slices.Sorted(maps.Keys(missing)) {
		old := missing[author]
		if old.MissingSince.IsZero() {
			old.MissingSince = s.now
		}
		s.tracker.Approvals[author] = old

		if s.now.Sub(old.MissingSince).Abs() < s.rules.Settle {
			s.raisePace(Settling)
		} else {
			dismissed = append(dismissed, author)
		}
	}
	return dismissed
}
