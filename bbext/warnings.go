package bbext

import (
	"cmp"
	"fmt"
	"slices"

	"gh-monitor/cycle/forge"
)

// The kinds of standard merge check that get special treatment.
const (
	commitsBehind = "maximum_commits_behind"
	resolvedTasks = "resolved_tasks"
)

// longestCheckName bounds the name that an app gives its merge check, in bytes.
const longestCheckName = 80

// failureClauses says what it means that a standard merge check of each kind has failed.
var failureClauses = map[string]string{
	commitsBehind:                        "the branch is too far behind its base",
	resolvedTasks:                        "tasks are open",
	"minimum_approvals":                  "it has too few approvals",
	"minimum_default_reviewer_approvals": "it has too few approvals from default reviewers",
	"minimum_successful_builds":          "too few builds have passed",
	"no_changes_requested":               "changes are requested",
	"no_failed_builds":                   "a build has failed",
	"no_in_progress_builds":              "a build is still running",
}

// mergeWarnings names the open tasks, and each merge check that has failed without blocking.
// Without a Premium plan no check blocks, so these may be all the rules that a team has.
func mergeWarnings(checks []mergeCheck, openTasks int) []string {
	var clauses []string
	switch {
	case openTasks == 1:
		clauses = append(clauses, "1 task is open")
	case openTasks > 1:
		clauses = append(clauses, fmt.Sprintf("%d tasks are open", openTasks))
	}

	for _, c := range checks {
		counted := c.Check.Kind == resolvedTasks && openTasks > 0
		isWarning := c.Status == "FAILED" && !c.Blocking && c.Type != permissionCheck
		if !isWarning || counted {
			continue
		}
		if clause := c.describeFailure(); !slices.Contains(clauses, clause) {
			clauses = append(clauses, clause)
		}
	}
	return clauses
}

// describeFailure returns a short clause that says what has failed.
func (c mergeCheck) describeFailure() string {
	if clause, ok := failureClauses[c.Check.Kind]; ok {
		return clause
	}
	name := cmp.Or(c.Check.Name, c.Check.Kind, c.Type)
	return fmt.Sprintf("the merge check %q has failed", forge.Excerpt(name, longestCheckName))
}
