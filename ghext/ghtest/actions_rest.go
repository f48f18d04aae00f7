package ghtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// requireActions wraps a handler so that it refuses a token without the Actions permission.
func requireActions(handle func(*call) *reply) func(*call) *reply {
	return func(c *call) *reply {
		if c.token != nil && c.token.NoActions {
			return c.missingPermission("actions=read")
		}
		return handle(c)
	}
}

func (c *call) workflowAPIURL(workflow *workflow) string {
	return c.repoAPIURL(workflow.repo) + "/actions/workflows/" + workflow.String()
}

func (c *call) runAPIURL(run *workflowRun) string {
	return c.repoAPIURL(run.workflow.repo) + "/actions/runs/" + run.String()
}

func (c *call) workflowJSON(workflow *workflow) object {
	return object{
		"id":         workflow.id,
		"node_id":    workflow.nodeID,
		"name":       workflow.name,
		"path":       workflow.path(),
		"state":      "active",
		"created_at": fixedDate,
		"updated_at": fixedDate,
		"url":        c.workflowAPIURL(workflow),
		"html_url":   c.repoWebURL(workflow.repo) + "/blob/main/" + workflow.path(),
		"badge_url":  c.repoWebURL(workflow.repo) + "/workflows/" + workflow.file + "/badge.svg",
	}
}

func (c *call) listWorkflows() *reply {
	return paginateWithCount(c, "workflows", c.repo.workflows, c.workflowJSON)
}

// withWorkflow wraps a handler that takes the workflow which the path names by file, path or id.
func withWorkflow(handle func(*call, *workflow) *reply) func(*call) *reply {
	return requireActions(func(c *call) *reply {
		name := c.params["workflow_id"]
		workflow := findLast(c.repo.workflows, func(workflow *workflow) bool {
			return name == workflow.file || name == workflow.path() || name == workflow.String()
		})
		if workflow == nil {
			return notFound()
		}
		return handle(c, workflow)
	})
}

func (c *call) getWorkflow(workflow *workflow) *reply { return ok(c.workflowJSON(workflow)) }

// runJSON renders a run as of the attempt with that number.
func (c *call) runJSON(run *workflowRun, number int) object {
	attempt := run.attempts[number-1]
	commit := run.suite.commit
	workflow := run.workflow
	url := c.runAPIURL(run)
	return object{
		"id":                   run.id,
		"node_id":              run.nodeID,
		"name":                 workflow.name,
		"display_title":        commitMessage,
		"path":                 workflow.path(),
		"event":                run.event,
		"head_branch":          run.branch,
		"head_sha":             commit.sha,
		"run_number":           run.number,
		"run_attempt":          number,
		"workflow_id":          workflow.id,
		"status":               attempt.status,
		"conclusion":           orNull(attempt.conclusion),
		"check_suite_id":       run.suite.id,
		"check_suite_node_id":  run.suite.nodeID,
		"created_at":           timestamp(run.suite.createdAt),
		"run_started_at":       timestamp(attempt.startedAt),
		"updated_at":           timestamp(attempt.updatedAt),
		"url":                  url,
		"html_url":             c.runWebURL(run),
		"jobs_url":             url + "/jobs",
		"logs_url":             url + "/logs",
		"artifacts_url":        url + "/artifacts",
		"cancel_url":           url + "/cancel",
		"rerun_url":            url + "/rerun",
		"workflow_url":         c.workflowAPIURL(workflow),
		"check_suite_url":      c.repoAPIURL(workflow.repo) + "/check-suites/" + run.suite.String(),
		"previous_attempt_url": orNull(ifElse(number > 1, url+"/attempts/"+strconv.Itoa(number-1), "")),
		"actor":                c.userJSON(run.headRepo.owner),
		"pull_requests":        c.pullsAtCommitJSON(commit),
		"repository":           c.minimalRepoJSON(workflow.repo),
		"head_repository":      c.minimalRepoJSON(run.headRepo),
		"head_commit": object{
			"id":        commit.sha,
			"tree_id":   hashOf(commit.sha),
			"message":   commitMessage,
			"timestamp": timestamp(commit.at),
			"author":    c.signature(commit),
			"committer": c.signature(commit),
		},
	}
}

// maxFilteredRuns is the most runs that GitHub returns for a list with a filter.
const maxFilteredRuns = 1000

func (c *call) listAllRuns() *reply { return c.listRuns(nil) }

// listRuns lists the runs of one workflow, or of all if only is nil.
func (c *call) listRuns(only *workflow) *reply {
	if c.query.Has("created") {
		return errorReply(http.StatusNotImplemented, "the GitHub stand-in does not model the created filter")
	}

	filters := []string{"actor", "branch", "event", "status", "head_sha", "check_suite_id"}
	filtered := slices.ContainsFunc(filters, c.query.Has)
	rows := filter(c.repo.runs, func(run *workflowRun) bool {
		tooNew := filtered && c.server.now().Sub(run.suite.createdAt) < c.server.switches.FilteredRunsLag
		inWorkflow := only == nil || run.workflow == only
		return inWorkflow && !tooNew && c.runMatchesFilters(run)
	})
	if filtered {
		rows = rows[max(len(rows)-maxFilteredRuns, 0):]
	}

	if !c.server.switches.RunsOldestFirst {
		slices.Reverse(rows)
	}
	return paginateWithCount(c, "workflow_runs", rows, func(run *workflowRun) object {
		return c.runJSON(run, len(run.attempts))
	})
}

func (c *call) runMatchesFilters(run *workflowRun) bool {
	return c.matchesFilter("actor", run.headRepo.owner.login) &&
		c.matchesFilter("branch", run.branch) &&
		c.matchesFilter("event", run.event) &&
		c.matchesFilter("status", run.lastAttempt().status, run.lastAttempt().conclusion) &&
		c.matchesFilter("head_sha", run.suite.commit.sha) &&
		c.matchesFilter("check_suite_id", run.suite.String())
}

// withRun wraps a handler that takes the run and the attempt number in the path. If the path names no attempt,
// the handler gets the latest.
func withRun(handle func(*call, *workflowRun, int) *reply) func(*call) *reply {
	return requireActions(func(c *call) *reply {
		id := c.intParam("run_id")
		run := findLast(c.repo.runs, func(run *workflowRun) bool { return run.id == id })
		if run == nil {
			return notFound()
		}

		number := len(run.attempts)
		if c.params["attempt_number"] != "" {
			number = int(c.intParam("attempt_number"))
		}
		if number < 1 || number > len(run.attempts) {
			return notFound()
		}
		return handle(c, run, number)
	})
}

func (c *call) getRun(run *workflowRun, attempt int) *reply { return ok(c.runJSON(run, attempt)) }

func (c *call) listJobs(run *workflowRun, attempt int) *reply {
	jobs := run.jobs(attempt)
	if c.query.Get("filter") == "all" {
		jobs = run.suite.checks
	}
	return paginateWithCount(c, "jobs", jobs, c.jobJSON)
}

// listPendingDeployments lists the environment "production" while the run is waiting, and otherwise nothing.
func (c *call) listPendingDeployments(run *workflowRun, _ int) *reply {
	if run.lastAttempt().status != "waiting" {
		return ok([]object{})
	}
	return ok([]object{{
		"environment":              object{"id": 1, "name": "production"},
		"wait_timer":               0,
		"wait_timer_started_at":    nil,
		"current_user_can_approve": c.hasRole(Admin),
		"reviewers":                []object{{"type": "User", "reviewer": c.userJSON(c.repo.owner)}},
	}})
}

// numberedStep is a Step with its number and status. A step has no times of its own, and reports those of its
// job.
type numberedStep struct {
	Step
	number int
	status string
}

func (check *checkRun) steps() (steps []numberedStep) {
	for i, s := range check.Steps {
		steps = append(steps, numberedStep{Step: s, number: i + 1, status: statusFor(s.Conclusion)})
	}
	return steps
}

func (c *call) jobJSON(check *checkRun) object {
	run := check.suite.run
	api := c.repoAPIURL(run.workflow.repo)
	return c.progressJSON(check).with(object{
		"url":               api + "/actions/jobs/" + check.String(),
		"check_run_url":     api + "/check-runs/" + check.String(),
		"run_id":            run.id,
		"run_url":           c.runAPIURL(run),
		"run_attempt":       check.attempt,
		"workflow_name":     run.workflow.name,
		"head_branch":       run.branch,
		"labels":            []string{"ubuntu-latest"},
		"created_at":        timestamp(check.createdAt),
		"started_at":        timestamp(cmp.Or(check.startedAt, check.createdAt)),
		"runner_id":         nil,
		"runner_name":       nil,
		"runner_group_id":   nil,
		"runner_group_name": nil,
		"steps": mapSlice(check.steps(), func(s numberedStep) object {
			return object{
				"name":         s.Name,
				"number":       s.number,
				"status":       s.status,
				"conclusion":   orNull(s.Conclusion),
				"started_at":   timestamp(check.startedAt),
				"completed_at": timestamp(check.completedAt),
			}
		}),
	})
}

func (c *call) getJob(check *checkRun) *reply { return ok(c.jobJSON(check)) }

// getJobLog redirects to a finished job's log. The log has what a real runner writes: a byte order mark, a time
// on every line, colours around each command, and clean-up lines after the failure.
func (c *call) getJobLog(check *checkRun) *reply {
	if check.Status != completed || len(check.Steps) == 0 {
		return notFound()
	}

	var log strings.Builder
	log.WriteString("\ufeff")
	writeLine := func(line string) {
		fmt.Fprintf(&log, "%s %s\n", check.startedAt.Format("2006-01-02T15:04:05.0000000Z"), line)
	}

	writeLine("Current runner version: '2.330.0'")
	for _, step := range check.Steps {
		if step.Conclusion == "skipped" {
			continue
		}
		writeLine("##[group]Run " + step.Name)
		writeLine("\x1b[36;1m" + step.Name + "\x1b[0m")
		writeLine("shell: /usr/bin/bash -e {0}")
		writeLine("##[endgroup]")
		for line := range strings.Lines(step.Log) {
			writeLine(strings.TrimSuffix(line, "\n"))
		}
		if step.Conclusion == failure {
			writeLine("##[error]Process completed with exit code 1.")
		}
	}
	writeLine("Post job cleanup.")
	writeLine("Cleaning up orphan processes")

	return c.redirectToStorage("logs/"+check.String(), "text/plain", log.String())
}
