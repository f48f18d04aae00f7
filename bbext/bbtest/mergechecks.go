package bbtest

import (
	"maps"
	"slices"

	"gh-monitor/cycle/forge/forgetest"
)

// MergeCheck is the kind of one of Bitbucket's standard merge checks.
type MergeCheck string

// The merge checks that a World can apply.
const (
	TwoApprovals  MergeCheck = "minimum_approvals"      // fails with fewer than two
	ResolvedTasks MergeCheck = "resolved_tasks"         // fails after SetTasks; it warns until it is set otherwise
	CommitsBehind MergeCheck = "maximum_commits_behind" // fails from AdvanceBase until UpdateBranch
)

// Enforcement is what a failed merge check does.
type Enforcement int

// A merge check can block only on a Premium plan.
const (
	Off Enforcement = iota
	Warns
	Blocks
)

// SetMergeCheck applies a merge check to every pull request.
func (w *World) SetMergeCheck(kind MergeCheck, how Enforcement) {
	defer w.lock()()
	w.mergeCheckRules[kind] = how
}

func (w *World) listMergeChecks(c call) reply {
	if w.quirks.NoMergeChecks {
		return noRoute()
	}
	p := c.pull

	git := renderMergeCheck("git_mergeability_check", Blocks, !p.conflict)
	git["reason"] = "clean"
	if p.conflict {
		git["reason"] = "conflicts"
	}
	values := []object{
		renderMergeCheck("pullrequest_state_check", Blocks, p.state == stateOpen && !p.draft),
		renderMergeCheck("current_user_permission_check", Blocks, c.user != forgetest.Reader),
		git,
	}

	if len(w.requiredChecks) > 0 {
		missing := slices.ContainsFunc(w.requiredChecks, func(name string) bool { return !p.passed(name) })
		values = append(values, renderStandardCheck("minimum_successful_builds", Blocks, !missing))
	}
	for _, kind := range slices.Sorted(maps.Keys(w.mergeCheckRules)) {
		if how := w.mergeCheckRules[kind]; how != Off {
			values = append(values, renderStandardCheck(kind, how, p.meets(kind)))
		}
	}
	return okReply(object{"size": len(values), "values": values})
}

// meets reports whether the pull request passes a standard merge check.
func (p *pull) meets(kind MergeCheck) bool {
	switch kind {
	case TwoApprovals:
		approvals := 0
		for _, person := range p.participants {
			if person.state == stateApproved {
				approvals++
			}
		}
		return approvals >= 2
	case ResolvedTasks:
		return p.tasks == 0
	case CommitsBehind:
		return !p.behind
	}
	return false // a kind that a test made up
}

func renderStandardCheck(kind MergeCheck, how Enforcement, passed bool) object {
	check := renderMergeCheck("standard_merge_check", how, passed)
	check["check"] = object{"kind": string(kind)}
	return check
}

func renderMergeCheck(checkType string, how Enforcement, passed bool) object {
	status := "FAILED"
	if passed {
		status = "PASSED"
	}
	required := how == Blocks
	return object{"type": checkType, "status": status, "required": required, "blocking": required && !passed}
}
