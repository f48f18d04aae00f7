package ghtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// requireActions guards a route with the Actions permission.
func requireActions(handle func(*call) *reply) func(*call) *reply {
	return func(c *call) *reply {
		if c.token != nil && c.token.NoActions {
			return c.missingPermission("actions=read")
		}
		return handle(c)
	}
}

func (c *call) workflowAPIURL(f *workflow) string {
	return c.repoAPIURL(f.repo) + "/actions/workflows/" + f.String()
}

func (c *call) runAPIURL(r *workflowRun) string {
	return c.repoAPIURL(r.workflow.repo) + "/actions/runs/" + r.String()
}

func (c *call) workflowJSON(f *workflow) object {
	return object{
		"id": f.id, "node_id": f.nodeID, "name": f.name, "path": f.path(), "state": "active", "created_at": fixedDate, "updated_at": fixedDate,
		"url": c.workflowAPIURL(f), "html_url": c.repoWebURL(f.repo) + "/blob/main/" + f.path(), "badge_url": c.repoWebURL(f.repo) + "/workflows/" + f.file + "/badge.svg",
	}
}

func (c *call) listWorkflows() *reply {
	return paginateWithCount(c, "workflows", c.repo.workflows, c.workflowJSON)
}

func withWorkflow(handle func(*call, *workflow) *reply) func(*call) *reply {
	return requireActions(func(c *call) *reply {
		name := c.params["workflow_id"]
		if f := findLast(c.repo.workflows, func(f *workflow) bool { return name == f.file || name == f.path() || name == f.String() }); f != nil {
			return handle(c, f)
		}
		return notFound()
	})
}

func (c *call) getWorkflow(f *workflow) *reply { return ok(c.workflowJSON(f)) }

func (c *call) runJSON(r *workflowRun, number int) object {
	a, k, f, url := r.attempts[number-1], r.suite.commit, r.workflow, c.runAPIURL(r)
	return object{
		"id": r.id, "node_id": r.nodeID, "name": f.name, "display_title": commitMessage, "path": f.path(), "event": r.event,
		"head_branch": r.branch, "head_sha": k.sha, "run_number": r.number, "run_attempt": number, "workflow_id": f.id,
		"status": a.status, "conclusion": orNull(a.conclusion), "check_suite_id": r.suite.id, "check_suite_node_id": r.suite.nodeID,
		"created_at": timestamp(r.suite.createdAt), "run_started_at": timestamp(a.startedAt), "updated_at": timestamp(a.updatedAt),
		"url": url, "html_url": c.runWebURL(r), "jobs_url": url + "/jobs", "logs_url": url + "/logs", "artifacts_url": url + "/artifacts",
		"cancel_url": url + "/cancel", "rerun_url": url + "/rerun", "workflow_url": c.workflowAPIURL(f),
		"check_suite_url":      c.repoAPIURL(f.repo) + "/check-suites/" + r.suite.String(),
		"previous_attempt_url": orNull(ifElse(number > 1, url+"/attempts/"+strconv.Itoa(number-1), "")),
		"actor":                c.userJSON(r.headRepo.owner), "pull_requests": c.pullsAtCommitJSON(k),
		"repository": c.minimalRepoJSON(f.repo), "head_repository": c.minimalRepoJSON(r.headRepo),
		"head_commit": object{
			"id": k.sha, "tree_id": hashOf(k.sha), "message": commitMessage, "timestamp": timestamp(k.at), "author": c.signature(k), "committer": c.signature(k),
		},
	}
}

func (c *call) listAllRuns() *reply { return c.listRuns(nil) }

// listRuns caps a filtered list at 1,000, as GitHub does.
func (c *call) listRuns(f *workflow) *reply {
	if c.query.Has("created") {
		return errorReply(http.StatusNotImplemented, "the GitHub stand-in does not model the created filter")
	}
	filtered := slices.ContainsFunc([]string{"actor", "branch", "event", "status", "head_sha", "check_suite_id"}, c.query.Has)
	rows := filter(c.repo.runs, func(r *workflowRun) bool {
		fresh := filtered && c.server.now().Sub(r.suite.createdAt) < c.server.switches.FilteredRunsLag
		return (f == nil || r.workflow == f) && !fresh && c.matchesFilter("actor", r.headRepo.owner.login) && c.matchesFilter("branch", r.branch) &&
			c.matchesFilter("event", r.event) && c.matchesFilter("status", r.lastAttempt().status, r.lastAttempt().conclusion) &&
			c.matchesFilter("head_sha", r.suite.commit.sha) && c.matchesFilter("check_suite_id", r.suite.String())
	})
	if filtered {
		rows = rows[max(len(rows)-1000, 0):]
	}
	if !c.server.switches.RunsOldestFirst {
		slices.Reverse(rows)
	}
	return paginateWithCount(c, "workflow_runs", rows, func(r *workflowRun) object { return c.runJSON(r, len(r.attempts)) })
}

// withRun makes a handler of one that needs the run in the path, and the attempt
// there or else the latest.
func withRun(handle func(*call, *workflowRun, int) *reply) func(*call) *reply {
	return requireActions(func(c *call) *reply {
		id := c.intParam("run_id")
		r := findLast(c.repo.runs, func(r *workflowRun) bool { return r.id == id })
		if r == nil {
			return notFound()
		}
		number := ifElse(c.params["attempt_number"] == "", len(r.attempts), int(c.intParam("attempt_number")))
		if number < 1 || number > len(r.attempts) {
			return notFound()
		}
		return handle(c, r, number)
	})
}

func (c *call) getRun(r *workflowRun, attempt int) *reply { return ok(c.runJSON(r, attempt)) }

func (c *call) listJobs(r *workflowRun, attempt int) *reply {
	return paginateWithCount(c, "jobs", ifElse(c.query.Get("filter") == "all", r.suite.checks, r.jobs(attempt)), c.jobJSON)
}

func (c *call) listPendingDeployments(r *workflowRun, _ int) *reply {
	return ok(mapSlice(ifElse(r.lastAttempt().status == "waiting", []string{"production"}, nil), func(name string) object {
		return object{
			"environment": object{"id": 1, "name": name}, "wait_timer": 0, "wait_timer_started_at": nil, "current_user_can_approve": c.hasRole(Admin),
			"reviewers": []object{{"type": "User", "reviewer": c.userJSON(c.repo.owner)}},
		}
	}))
}

// numberedStep is a Step in its place. Every step of a job bears the job's times.
type numberedStep struct {
	Step
	number int
	status string
}

func (k *checkRun) steps() (steps []numberedStep) {
	for i, s := range k.Steps {
		steps = append(steps, numberedStep{s, i + 1, ifElse(s.Conclusion == "", inProgress, completed)})
	}
	return steps
}

func (c *call) jobJSON(k *checkRun) object {
	r := k.suite.run
	api := c.repoAPIURL(r.workflow.repo)
	return c.progressJSON(k).with(object{
		"url": api + "/actions/jobs/" + k.String(), "check_run_url": api + "/check-runs/" + k.String(), "run_id": r.id, "run_url": c.runAPIURL(r),
		"run_attempt": k.attempt, "workflow_name": r.workflow.name, "head_branch": r.branch, "labels": []string{"ubuntu-latest"},
		"created_at": timestamp(k.createdAt), "started_at": timestamp(cmp.Or(k.startedAt, k.createdAt)),
		"runner_id": nil, "runner_name": nil, "runner_group_id": nil, "runner_group_name": nil,
		"steps": mapSlice(k.steps(), func(s numberedStep) object {
			return object{
				"name": s.Name, "number": s.number, "status": s.status, "conclusion": orNull(s.Conclusion),
				"started_at": timestamp(k.startedAt), "completed_at": timestamp(k.completedAt),
			}
		}),
	})
}

func (c *call) getJob(k *checkRun) *reply { return ok(c.jobJSON(k)) }

// getJobLog writes the log as a runner does: a byte order mark, a time on every
// line, colours around the command, and clean-up after the failure.
func (c *call) getJobLog(k *checkRun) *reply {
	if k.Status != completed || len(k.Steps) == 0 {
		return notFound()
	}
	lines := []string{"Current runner version: '2.330.0'"}
	for _, s := range filter(k.Steps, func(s Step) bool { return s.Conclusion != "skipped" }) {
		lines = append(lines, "##[group]Run "+s.Name, "\x1b[36;1m"+s.Name+"\x1b[0m", "shell: /usr/bin/bash -e {0}", "##[endgroup]")
		for line := range strings.Lines(s.Log) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
		if s.Conclusion == failure {
			lines = append(lines, "##[error]Process completed with exit code 1.")
		}
	}
	var log strings.Builder
	log.WriteString("\ufeff")
	for _, line := range append(lines, "Post job cleanup.", "Cleaning up orphan processes") {
		fmt.Fprintf(&log, "%s %s\n", k.startedAt.Format("2006-01-02T15:04:05.0000000Z"), line)
	}
	return c.redirectToStorage("logs/"+k.String(), "text/plain", log.String())
}

// blob is a download whose URL lasts a minute.
type blob struct {
	contentType, data string
	expires           time.Time
}

func (c *call) redirectToStorage(name, contentType, data string) *reply {
	c.server.blobs[name] = blob{contentType, data, c.server.now().Add(time.Minute)}
	return jsonReply(http.StatusFound, nil).withHeader("Location", c.site.storage+"/"+name+"?sig="+hashOf(name))
}

func (c *call) download(name string) *reply {
	b, found := c.server.blobs[name]
	if !found || c.server.now().After(b.expires) {
		return textReply(http.StatusForbidden, "application/xml", "<Error><Code>AuthenticationFailed</Code></Error>")
	}
	return textReply(http.StatusOK, b.contentType, b.data)
}
