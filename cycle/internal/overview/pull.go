package overview

import (
	"slices"

	"gh-monitor/cycle/forge"
)

// CheckCounts counts the checks of a pull request's head by state.
type CheckCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Pending int `json:"pending"`
	// Held checks wait for a person.
	Held int `json:"held"`
	// Missing checks are required and have not appeared.
	Missing int `json:"missing"`
}

// CountChecks counts a pull request's checks.
func CountChecks(pull forge.Pull) CheckCounts {
	counts := CheckCounts{Missing: len(pull.Missing)}
	for _, check := range pull.Checks {
		switch check.State {
		case forge.CheckPassed:
			counts.Passed++
		case forge.CheckFailed:
			counts.Failed++
		case forge.CheckHeld:
			counts.Held++
		default:
			counts.Pending++
		}
	}
	return counts
}

// Blocker is a reason that a pull request cannot be merged yet.
type Blocker string

// The blockers. Those that the pull request's author can remove come first.
const (
	Conflict          Blocker = "conflict"
	ChecksFailed      Blocker = "checks_failed"
	ChangesRequested  Blocker = "changes_requested"
	Behind            Blocker = "behind"
	UnresolvedThreads Blocker = "unresolved_threads"
	Dequeued          Blocker = "dequeued"
	Draft             Blocker = "draft"
	ChecksHeld        Blocker = "checks_held"
	ChecksMissing     Blocker = "checks_missing"
	ChecksPending     Blocker = "checks_pending"
	ChecksUnknown     Blocker = "checks_unknown"
	// MergeUnknown means that the forge has yet to work out whether there is a conflict.
	MergeUnknown Blocker = "merge_unknown"
	// BranchRules means that none of the other blockers applies, but the base branch's rules are not known to
	// be met. Most often an approval is missing.
	BranchRules Blocker = "branch_rules"
)

// Blockers returns what keeps an open pull request from being merged, as far as this one snapshot shows.
func Blockers(pull forge.Pull) (blockers []Blocker) {
	if pull.State != forge.PullOpen {
		return nil
	}

	add := func(blocker Blocker, holds bool) {
		if holds {
			blockers = append(blockers, blocker)
		}
	}

	checks := CountChecks(pull)
	add(Conflict, pull.Merge == forge.MergeConflict)
	add(ChecksFailed, checks.Failed > 0)
	requestsChanges := func(review forge.Review) bool { return !review.Approved }
	add(ChangesRequested, slices.ContainsFunc(pull.Reviews, requestsChanges))
	add(Behind, pull.MustUpdate)
	add(UnresolvedThreads, pull.MustResolveThreads)
	add(Dequeued, pull.Dequeued != nil)
	add(Draft, pull.Draft)
	add(ChecksHeld, checks.Held > 0)
	add(ChecksMissing, checks.Missing > 0)
	add(ChecksPending, checks.Pending > 0)
	add(ChecksUnknown, pull.ChecksUnavailable != "")
	add(MergeUnknown, !pull.Draft && (pull.Merge == forge.MergeUnknown || pull.Merge == forge.MergeDoubtful))
	add(BranchRules, !pull.Allowed && len(blockers) == 0)
	return blockers
}
