package ghtest

import (
	"maps"
	"slices"
	"strings"
)

// requireChecksPermission gives a token without the Checks permission an error in place of the node.
func (q *query) requireChecksPermission(n node) any {
	if q.token.NoChecks {
		return graphError{Type: "FORBIDDEN", Message: q.missingPermission("").message()}
	}
	return n
}

func enumValue(word string) any { return orNull(strings.ToUpper(word)) }

func (k *commit) node(q *query) any {
	return node{"Commit", object{
		"id": k.nodeID, "oid": k.sha, "abbreviatedOid": k.sha[:7], "committedDate": timestamp(k.at), "message": commitMessage,
		"statusCheckRollup": resolver(func(args) any { return q.rollup(k) }),
		"status": resolver(func(args) any {
			if statuses := k.currentStatuses(); statuses != nil {
				return node{"Status", object{"state": enumValue(combinedState(nil, statuses)), "contexts": statuses}}
			}
			return nil
		}),
		"checkSuites": connectionField("CheckSuite", func(args) []*checkSuite {
			return filter(k.suites, func(s *checkSuite) bool {
				return !q.server.switches.HeldSuitesHidden || s.run == nil || !s.run.awaitsApproval()
			})
		}),
	}}
}

// rollup is null with nothing to show. Its state counts superseded runs too.
func (q *query) rollup(k *commit) any {
	checks := filter(q.checkRuns(k), func(check *checkRun) bool { return check.suite.inRollup() })
	statuses := k.currentStatuses()
	if len(checks)+len(statuses) == 0 {
		return nil
	}
	// Check runs and statuses can share an id, so these rows are paged by place.
	var rows []resolver
	checkStates, statusStates := map[string]int{}, map[string]int{}
	for _, check := range checks {
		rows = append(rows, func(args) any { return check })
		checkStates[ifElse(check.Status == completed, check.Conclusion, check.Status)]++
	}
	for _, s := range statuses {
		rows = append(rows, func(args) any { return s })
		statusStates[s.state]++
	}
	counts := func(typeName string, states map[string]int) []node {
		return mapSlice(slices.Sorted(maps.Keys(states)), func(state string) node {
			return node{typeName, object{"state": enumValue(state), "count": states[state]}}
		})
	}
	return node{"StatusCheckRollup", object{
		"id": rollupPrefix + k.nodeID, "state": enumValue(combinedState(checks, statuses)), "commit": k,
		"contexts": resolver(func(a args) any {
			list := connectionPage("StatusCheckRollupContext", rows, a)
			list.fields.with(object{
				"checkRunCount": len(checks), "checkRunCountsByState": counts("CheckRunStateCount", checkStates),
				"statusContextCount": len(statuses), "statusContextCountsByState": counts("StatusContextStateCount", statusStates),
			})
			return list
		}),
	}}
}

func isRequired(r *repo, name string) resolver {
	return func(a args) any {
		if a["pullRequestId"] == nil && a["pullRequestNumber"] == nil {
			return graphError{Type: "UNPROCESSABLE", Message: "A pull request ID or pull request number is required."}
		}
		return slices.Contains(r.rules().Checks, name)
	}
}

func (k *checkRun) node(q *query) any {
	r, web := k.suite.commit.repo, q.checkWebURL(k)
	return q.requireChecksPermission(node{"CheckRun", k.idFields().with(object{
		"name": k.Name, "status": enumValue(k.Status), "conclusion": enumValue(k.Conclusion), "title": orNull(k.Title), "summary": orNull(k.Summary), "text": nil,
		"startedAt": timestamp(k.startedAt), "completedAt": timestamp(k.completedAt), "detailsUrl": web, "url": web, "permalink": web,
		"checkSuite": k.suite, "repository": r, "isRequired": isRequired(r, k.Name),
		"annotations": fixedConnection("CheckAnnotation", mapSlice(k.Annotations, func(message string) node {
			return node{"CheckAnnotation", object{"message": message, "annotationLevel": "FAILURE", "path": ".github", "title": "", "rawDetails": nil}}
		})),
		"steps": fixedConnection("CheckStep", mapSlice(k.steps(), func(s numberedStep) node {
			return node{"CheckStep", object{
				"name": s.Name, "number": s.number, "status": enumValue(s.status), "conclusion": enumValue(s.Conclusion),
				"startedAt": timestamp(k.startedAt), "completedAt": timestamp(k.completedAt),
			}}
		})),
	})})
}

func (s *commitStatus) node(q *query) any {
	return node{"StatusContext", object{
		"id": s.nodeID, "context": s.context, "state": enumValue(s.state), "description": orNull(s.description), "targetUrl": q.statusWebURL(s),
		"createdAt": timestamp(s.createdAt), "updatedAt": timestamp(s.createdAt), "isRequired": isRequired(s.commit.repo, s.context),
	}}
}

func (s *checkSuite) node(q *query) any {
	status, conclusion := s.progress()
	updated := s.createdAt
	for _, k := range s.checks {
		updated = ifElse(k.completedAt.After(updated), k.completedAt, updated)
	}
	if s.run != nil {
		updated = s.run.lastAttempt().updatedAt
	}
	return q.requireChecksPermission(node{"CheckSuite", s.idFields().with(object{
		"status": enumValue(status), "conclusion": enumValue(conclusion), "createdAt": timestamp(s.createdAt), "updatedAt": timestamp(updated),
		"url":    q.repoWebURL(s.commit.repo) + "/commit/" + s.commit.sha + "/checks?check_suite_id=" + s.String(),
		"app":    node{"App", object{"slug": s.app, "name": appName(s.app), "databaseId": appID(s.app)}},
		"commit": s.commit, "workflowRun": s.run,
		"checkRuns": connectionField("CheckRun", func(a args) []*checkRun {
			filterBy := a.input("filterBy")
			return filter(ifElse(filterBy.text("checkType") == "ALL", s.checks, s.latestCheckRuns()), func(k *checkRun) bool {
				return filterBy.allows("checkName", k.Name) && filterBy.allows("status", strings.ToUpper(k.Status)) &&
					filterBy.allows("conclusions", strings.ToUpper(k.Conclusion))
			})
		}),
	})})
}

func (r *workflowRun) node(q *query) any {
	return node{"WorkflowRun", r.idFields().with(object{
		"event": r.event, "runNumber": r.number, "runAttempt": len(r.attempts), "url": q.runWebURL(r), "workflow": r.workflow, "checkSuite": r.suite,
		"createdAt": timestamp(r.suite.createdAt), "updatedAt": timestamp(r.lastAttempt().updatedAt),
	})}
}

func (f *workflow) node(q *query) any {
	return node{"Workflow", f.idFields().with(object{"name": f.name, "state": "ACTIVE", "url": q.repoWebURL(f.repo) + "/actions/workflows/" + f.file})}
}
