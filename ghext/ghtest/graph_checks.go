package ghtest

import (
	"maps"
	"slices"
	"strings"
)

// requireChecksPermission returns the node, or an error in its place for a token without the Checks
// permission.
func (q *query) requireChecksPermission(n node) any {
	if q.token.NoChecks {
		return graphError{Type: "FORBIDDEN", Message: q.missingPermission("").message()}
	}
	return n
}

// enumValue returns a REST word as a GraphQL enum value, or null if it is empty.
func enumValue(word string) any { return orNull(strings.ToUpper(word)) }

func (cm *commit) node(q *query) any {
	return newNode("Commit", object{
		"id":                cm.nodeID,
		"oid":               cm.sha,
		"abbreviatedOid":    cm.sha[:7],
		"committedDate":     timestamp(cm.at),
		"message":           commitMessage,
		"statusCheckRollup": resolver(func(args) any { return q.rollup(cm) }),
		"status": resolver(func(args) any {
			if statuses := cm.currentStatuses(); statuses != nil {
				return newNode("Status", object{"state": enumValue(combinedState(nil, statuses)), "contexts": statuses})
			}
			return nil
		}),
		"checkSuites": connectionField("CheckSuite", func(args) []*checkSuite {
			return filter(cm.suites, func(suite *checkSuite) bool {
				return !q.server.switches.HeldSuitesHidden || suite.run == nil || !suite.run.awaitsApproval()
			})
		}),
	})
}

// rollup returns a commit's statusCheckRollup, which is null if there are no results. Its state counts
// superseded check runs too.
func (q *query) rollup(commit *commit) any {
	checks := filter(q.checkRuns(commit), func(check *checkRun) bool { return check.suite.inRollup() })
	statuses := commit.currentStatuses()
	if len(checks)+len(statuses) == 0 {
		return nil
	}

	// Check runs and statuses can share an id, so these rows are paged by position.
	var rows []resolver
	checkStates := map[string]int{}
	statusStates := map[string]int{}
	for _, check := range checks {
		rows = append(rows, func(args) any { return check })
		checkStates[ifElse(check.Status == completed, check.Conclusion, check.Status)]++
	}

	for _, status := range statuses {
		rows = append(rows, func(args) any { return status })
		statusStates[status.state]++
	}

	counts := func(typeName string, states map[string]int) []node {
		return mapSlice(slices.Sorted(maps.Keys(states)), func(state string) node {
			return newNode(typeName, object{"state": enumValue(state), "count": states[state]})
		})
	}

	return newNode("StatusCheckRollup", object{
		"id":     rollupPrefix + commit.nodeID,
		"state":  enumValue(combinedState(checks, statuses)),
		"commit": commit,
		"contexts": resolver(func(a args) any {
			list := connectionPage("StatusCheckRollupContext", rows, a)
			list.fields.with(object{
				"checkRunCount":              len(checks),
				"checkRunCountsByState":      counts("CheckRunStateCount", checkStates),
				"statusContextCount":         len(statuses),
				"statusContextCountsByState": counts("StatusContextStateCount", statusStates),
			})
			return list
		}),
	})
}

// isRequired returns the resolver of a check's isRequired field. Like GitHub, it wants a pull request as its
// argument.
func isRequired(r *repo, name string) resolver {
	return func(a args) any {
		if a["pullRequestId"] == nil && a["pullRequestNumber"] == nil {
			return graphError{Type: "UNPROCESSABLE", Message: "A pull request ID or pull request number is required."}
		}
		return slices.Contains(r.rules().Checks, name)
	}
}

func (check *checkRun) node(q *query) any {
	r := check.suite.commit.repo
	web := q.checkWebURL(check)
	return q.requireChecksPermission(newNode("CheckRun", check.idFields().with(object{
		"name":        check.Name,
		"status":      enumValue(check.Status),
		"conclusion":  enumValue(check.Conclusion),
		"title":       orNull(check.Title),
		"summary":     orNull(check.Summary),
		"text":        nil,
		"startedAt":   timestamp(check.startedAt),
		"completedAt": timestamp(check.completedAt),
		"detailsUrl":  web,
		"url":         web,
		"permalink":   web,
		"checkSuite":  check.suite,
		"repository":  r,
		"isRequired":  isRequired(r, check.Name),
		"annotations": fixedConnection("CheckAnnotation", mapSlice(check.Annotations, func(message string) node {
			return newNode("CheckAnnotation", object{
				"message":         message,
				"annotationLevel": "FAILURE",
				"path":            ".github",
				"title":           "",
				"rawDetails":      nil,
			})
		})),
		"steps": fixedConnection("CheckStep", mapSlice(check.steps(), func(s numberedStep) node {
			return newNode("CheckStep", object{
				"name":        s.Name,
				"number":      s.number,
				"status":      enumValue(s.status),
				"conclusion":  enumValue(s.Conclusion),
				"startedAt":   timestamp(check.startedAt),
				"completedAt": timestamp(check.completedAt),
			})
		})),
	})))
}

func (s *commitStatus) node(q *query) any {
	return newNode("StatusContext", object{
		"id":          s.nodeID,
		"context":     s.context,
		"state":       enumValue(s.state),
		"description": orNull(s.description),
		"targetUrl":   q.statusWebURL(s),
		"createdAt":   timestamp(s.createdAt),
		"updatedAt":   timestamp(s.createdAt),
		"isRequired":  isRequired(s.commit.repo, s.context),
	})
}

func (s *checkSuite) node(q *query) any {
	status, conclusion := s.progress()
	updated := s.createdAt
	for _, check := range s.checks {
		if check.completedAt.After(updated) {
			updated = check.completedAt
		}
	}

	if s.run != nil {
		updated = s.run.lastAttempt().updatedAt
	}
	return q.requireChecksPermission(newNode("CheckSuite", s.idFields().with(object{
		"status":      enumValue(status),
		"conclusion":  enumValue(conclusion),
		"createdAt":   timestamp(s.createdAt),
		"updatedAt":   timestamp(updated),
		"url":         q.repoWebURL(s.commit.repo) + "/commit/" + s.commit.sha + "/checks?check_suite_id=" + s.String(),
		"app":         newNode("App", object{"slug": s.app, "name": appName(s.app), "databaseId": appID(s.app)}),
		"commit":      s.commit,
		"workflowRun": s.run,
		"checkRuns": connectionField("CheckRun", func(a args) []*checkRun {
			filterBy := a.input("filterBy")
			checks := ifElse(filterBy.text("checkType") == "ALL", s.checks, s.latestCheckRuns())
			return filter(checks, func(check *checkRun) bool {
				return filterBy.allows("checkName", check.Name) &&
					filterBy.allows("status", strings.ToUpper(check.Status)) &&
					filterBy.allows("conclusions", strings.ToUpper(check.Conclusion))
			})
		}),
	})))
}

func (r *workflowRun) node(q *query) any {
	return newNode("WorkflowRun", r.idFields().with(object{
		"event":      r.event,
		"runNumber":  r.number,
		"runAttempt": len(r.attempts),
		"url":        q.runWebURL(r),
		"workflow":   r.workflow,
		"checkSuite": r.suite,
		"createdAt":  timestamp(r.suite.createdAt),
		"updatedAt":  timestamp(r.lastAttempt().updatedAt),
	}))
}

func (w *workflow) node(q *query) any {
	return newNode("Workflow", w.idFields().with(object{
		"name":  w.name,
		"state": "ACTIVE",
		"url":   q.repoWebURL(w.repo) + "/actions/workflows/" + w.file,
	}))
}
