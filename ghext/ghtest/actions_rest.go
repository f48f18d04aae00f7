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

// needsActions guards a route with the Actions permission.
func needsActions(handle func(*call) *reply) func(*call) *reply {
	return func(c *call) *reply {
		if c.token != nil && c.token.NoActions {
			return c.denied("actions=read")
		}
		return handle(c)
	}
}

func (c *call) workflowAPI(f *workflow) string {
	return c.repoAPI(f.repo) + "/actions/workflows/" + f.String()
}

func (c *call) runAPI(r *run) string {
	return c.repoAPI(r.workflow.repo) + "/actions/runs/" + r.String()
}

func (c *call) workflowJSON(f *workflow) object {
	return object{
		"id": f.id, "node_id": f.nodeID, "name": f.name, "path": f.path(), "state": "active", "created_at": founded, "updated_at": founded,
		"url": c.workflowAPI(f), "html_url": c.repoWeb(f.repo) + "/blob/main/" + f.path(), "badge_url": c.repoWeb(f.repo) + "/workflows/" + f.file + "/badge.svg",
	}
}

func (c *call) listWorkflows() *reply {
	return counted(c, "workflows", c.repo.workflows, c.workflowJSON)
}

func atWorkflow(handle func(*call, *workflow) *reply) func(*call) *reply {
	return needsActions(func(c *call) *reply {
		name := c.params["workflow_id"]
		if f := find(c.repo.workflows, func(f *workflow) bool { return name == f.file || name == f.path() || name == f.String() }); f != nil {
			return handle(c, f)
		}
		return notFound()
	})
}

func (c *call) getWorkflow(f *workflow) *reply { return ok(c.workflowJSON(f)) }

func (c *call) runJSON(r *run, number int) object {
	a, k, f, url := r.attempts[number-1], r.suite.commit, r.workflow, c.runAPI(r)
	return object{
		"id": r.id, "node_id": r.nodeID, "name": f.name, "display_title": commitMessage, "path": f.path(), "event": r.event,
		"head_branch": r.branch, "head_sha": k.sha, "run_number": r.number, "run_attempt": number, "workflow_id": f.id,
		"status": a.status, "conclusion": orNull(a.conclusion), "check_suite_id": r.suite.id, "check_suite_node_id": r.suite.nodeID,
		"created_at": stamp(r.suite.createdAt), "run_started_at": stamp(a.startedAt), "updated_at": stamp(a.updatedAt),
		"url": url, "html_url": c.runWeb(r), "jobs_url": url + "/jobs", "logs_url": url + "/logs", "artifacts_url": url + "/artifacts",
		"cancel_url": url + "/cancel", "rerun_url": url + "/rerun", "workflow_url": c.workflowAPI(f),
		"check_suite_url":      c.repoAPI(f.repo) + "/check-suites/" + r.suite.String(),
		"previous_attempt_url": orNull(pick(number > 1, url+"/attempts/"+strconv.Itoa(number-1), "")),
		"actor":                c.userJSON(r.headRepo.owner), "pull_requests": c.pullsAt(k),
		"repository": c.minimalRepoJSON(f.repo), "head_repository": c.minimalRepoJSON(r.headRepo),
		"head_commit": object{
			"id": k.sha, "tree_id": hashOf(k.sha), "message": commitMessage, "timestamp": stamp(k.at), "author": c.signature(k), "committer": c.signature(k),
		},
	}
}

func (c *call) listAllRuns() *reply { return c.listRuns(nil) }

// listRuns caps a filtered list at 1,000, as GitHub does.
func (c *call) listRuns(f *workflow) *reply {
	if c.query.Has("created") {
		return refuse(http.StatusNotImplemented, "the GitHub stand-in does not model the created filter")
	}
	filtered := slices.ContainsFunc([]string{"actor", "branch", "event", "status", "head_sha", "check_suite_id"}, c.query.Has)
	rows := where(c.repo.runs, func(r *run) bool {
		fresh := filtered && c.now().Sub(r.suite.createdAt) < c.switches.FilteredRunsLag
		return (f == nil || r.workflow == f) && !fresh && c.wants("actor", r.headRepo.owner.login) && c.wants("branch", r.branch) &&
			c.wants("event", r.event) && c.wants("status", r.last().status, r.last().conclusion) &&
			c.wants("head_sha", r.suite.commit.sha) && c.wants("check_suite_id", r.suite.String())
	})
	if filtered {
		rows = rows[max(len(rows)-1000, 0):]
	}
	if !c.switches.RunsOldestFirst {
		slices.Reverse(rows)
	}
	return counted(c, "workflow_runs", rows, func(r *run) object { return c.runJSON(r, len(r.attempts)) })
}

// atRun makes a handler of one that needs the run in the path, and the attempt
// there or else the latest.
func atRun(handle func(*call, *run, int) *reply) func(*call) *reply {
	return needsActions(func(c *call) *reply {
		id := c.number("run_id")
		r := find(c.repo.runs, func(r *run) bool { return r.id == id })
		if r == nil {
			return notFound()
		}
		number := pick(c.params["attempt_number"] == "", len(r.attempts), int(c.number("attempt_number")))
		if number < 1 || number > len(r.attempts) {
			return notFound()
		}
		return handle(c, r, number)
	})
}

func (c *call) getRun(r *run, attempt int) *reply { return ok(c.runJSON(r, attempt)) }

func (c *call) listJobs(r *run, attempt int) *reply {
	return counted(c, "jobs", pick(c.query.Get("filter") == "all", r.suite.checks, r.jobs(attempt)), c.jobJSON)
}

func (c *call) listPendingDeployments(r *run, _ int) *reply {
	return ok(each(pick(r.last().status == "waiting", []string{"production"}, nil), func(name string) object {
		return object{
			"environment": object{"id": 1, "name": name}, "wait_timer": 0, "wait_timer_started_at": nil, "current_user_can_approve": c.has(Admin),
			"reviewers": []object{{"type": "User", "reviewer": c.userJSON(c.repo.owner)}},
		}
	}))
}

// step is a Step in its place. Every step of a job bears the job's times.
type step struct {
	Step
	number int
	status string
}

func (k *checkRun) steps() (steps []step) {
	for i, s := range k.Steps {
		steps = append(steps, step{s, i + 1, pick(s.Conclusion == "", inProgress, completed)})
	}
	return steps
}

func (c *call) jobJSON(k *checkRun) object {
	r := k.suite.run
	api := c.repoAPI(r.workflow.repo)
	return c.progressJSON(k).with(object{
		"url": api + "/actions/jobs/" + k.String(), "check_run_url": api + "/check-runs/" + k.String(), "run_id": r.id, "run_url": c.runAPI(r),
		"run_attempt": k.attempt, "workflow_name": r.workflow.name, "head_branch": r.branch, "labels": []string{"ubuntu-latest"},
		"created_at": stamp(k.createdAt), "started_at": stamp(cmp.Or(k.startedAt, k.createdAt)),
		"runner_id": nil, "runner_name": nil, "runner_group_id": nil, "runner_group_name": nil,
		"steps": each(k.steps(), func(s step) object {
			return object{
				"name": s.Name, "number": s.number, "status": s.status, "conclusion": orNull(s.Conclusion),
				"started_at": stamp(k.startedAt), "completed_at": stamp(k.completedAt),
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
	for _, s := range where(k.Steps, func(s Step) bool { return s.Conclusion != "skipped" }) {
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
	c.blobs[name] = blob{contentType, data, c.now().Add(time.Minute)}
	return respond(http.StatusFound, nil).set("Location", c.site.storage+"/"+name+"?sig="+hashOf(name))
}

func (c *call) download(name string) *reply {
	b, found := c.blobs[name]
	if !found || c.now().After(b.expires) {
		return plain(http.StatusForbidden, "application/xml", "<Error><Code>AuthenticationFailed</Code></Error>")
	}
	return plain(http.StatusOK, b.contentType, b.data)
}
