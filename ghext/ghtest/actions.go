package ghtest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

type workflow struct {
	objectID
	repo       *repo
	file, name string
	runCount   int
}

func (w *workflow) path() string { return ".github/workflows/" + w.file }

// workflowRun is one run of a workflow. Its jobs are the check runs of its suite, and each re-run adds an
// attempt.
type workflowRun struct {
	objectID
	workflow      *workflow
	number        int
	event, branch string
	headRepo      *repo
	suite         *checkSuite
	attempts      []*attempt
}

type attempt struct {
	status, conclusion   string
	startedAt, updatedAt time.Time
}

func (r *workflowRun) lastAttempt() *attempt { return r.attempts[len(r.attempts)-1] }

func (r *workflowRun) awaitsApproval() bool { return r.lastAttempt().conclusion == actionRequired }

// jobs returns the jobs of one attempt. Attempts count from 1.
func (r *workflowRun) jobs(attempt int) []*checkRun {
	return filter(r.suite.checks, func(check *checkRun) bool { return check.attempt == attempt })
}

func (c *call) runWebURL(run *workflowRun) string {
	return c.repoWebURL(run.workflow.repo) + "/actions/runs/" + run.String()
}

// setRunStatus updates the run's latest attempt, and sends the webhooks for that.
func (c *call) setRunStatus(run *workflowRun, status, conclusion string) {
	attempt := run.lastAttempt()
	attempt.status = status
	attempt.conclusion = conclusion
	attempt.updatedAt = c.server.now()
	c.emit(c.repo, "workflow_run", func() object {
		return object{
			"action":       ifElse(status == queued, "requested", status),
			"workflow_run": c.runJSON(run, len(run.attempts)),
		}
	})

	if status == completed {
		c.emit(c.repo, "check_suite", func() object {
			return object{
				"action": completed,
				"check_suite": object{
					"id":         run.suite.id,
					"head_sha":   run.suite.commit.sha,
					"status":     status,
					"conclusion": conclusion,
				},
			}
		})
	}
}

// newAttempt starts another attempt of the run, with the named jobs queued.
func (c *call) newAttempt(run *workflowRun, jobs []string) {
	run.attempts = append(run.attempts, &attempt{startedAt: c.server.now()})
	c.setRunStatus(run, queued, "")
	for _, name := range jobs {
		c.updateCheckRun(c.newCheckRun(run.suite, len(run.attempts)), Job{Name: name, Status: queued})
	}
}

// ensureWorkflow returns the workflow in that file. On first use it registers one, named after the file.
func (c *call) ensureWorkflow(file string) *workflow {
	if existing := findLast(c.repo.workflows, func(w *workflow) bool { return w.file == file }); existing != nil {
		return existing
	}

	name, _, _ := strings.Cut(file, ".")
	added := &workflow{repo: c.repo, file: file, name: name}
	added.objectID = c.server.newID("W", c.repo, added)
	c.repo.workflows = append(c.repo.workflows, added)
	return added
}

// AddWorkflow registers a workflow file, such as ci.yml, under a name.
func (w *World) AddWorkflow(file, name string) {
	w.act(forgetest.Owner, func(c *call) { c.ensureWorkflow(file).name = name })
}

// RunSpec says what a run is for. The zero value is ci.yml on a push to the default branch.
type RunSpec struct {
	Workflow string // its file, registered on first use
	Pull     int    // run on the head of this pull request, or else
	Branch   string // on the tip of this branch
	// Event is by default pull_request or push. A run for workflow_dispatch, or for
	// dynamic as Copilot's are, has a suite on the commit but is not in its rollup.
	Event string
	Jobs  []string
}

// Run is a handle with which a test moves a workflow run along.
type Run struct {
	ID     int64
	Number int
	URL    string

	world *World
	run   *workflowRun
}

// StartRun queues a run and its jobs.
func (w *World) StartRun(spec RunSpec) *Run {
	return actWithResult(w, forgetest.Owner, func(c *call) *Run {
		workflow := c.ensureWorkflow(cmp.Or(spec.Workflow, "ci.yml"))
		workflow.runCount++
		run := &workflowRun{
			workflow: workflow,
			number:   workflow.runCount,
			event:    cmp.Or(spec.Event, "push"),
			branch:   cmp.Or(spec.Branch, defaultBranch),
			headRepo: c.repo,
		}

		head := c.repo.branches[run.branch]
		if spec.Pull != 0 {
			it := c.mustPull(spec.Pull)
			head = it.pull.head
			run.branch = it.pull.branch
			run.headRepo = it.headRepo()
			run.event = cmp.Or(spec.Event, "pull_request")
		}
		c.require(head != nil, "there is no branch %s", run.branch)

		run.objectID = c.server.newID("WFR", c.repo, run)
		run.suite = c.newSuite(head, actionsApp)
		run.suite.run = run
		c.repo.runs = append(c.repo.runs, run)
		c.newAttempt(run, spec.Jobs)
		return &Run{ID: run.id, Number: run.number, URL: c.runWebURL(run), world: w, run: run}
	})
}

func (r *Run) act(f func(*call)) { r.world.act(forgetest.Owner, f) }

// SetJob adds or updates a job of the latest attempt and returns its id. The run
// stays in progress, or waiting if the job is, until Finish. If the job of that name
// has ended, it adds another with the same name.
func (r *Run) SetJob(job Job) (id int64) {
	r.act(func(c *call) {
		id = c.reportCheckRun(r.run.suite, job).id
		c.setRunStatus(r.run, ifElse(job.Status == "waiting", "waiting", inProgress), "")
	})
	return id
}

// Finish ends the latest attempt, and its unfinished jobs, with that conclusion.
func (r *Run) Finish(conclusion string) {
	r.act(func(c *call) {
		for _, check := range r.run.jobs(len(r.run.attempts)) {
			if job := check.Job; job.Status != completed {
				job.Status = completed
				job.Conclusion = conclusion
				c.updateCheckRun(check, job)
			}
		}
		c.setRunStatus(r.run, completed, conclusion)
	})
}

// Rerun starts another attempt with the same jobs, queued.
func (r *Run) Rerun() {
	r.act(func(c *call) {
		jobs := r.run.jobs(len(r.run.attempts))
		c.newAttempt(r.run, mapSlice(jobs, func(check *checkRun) string { return check.Name }))
	})
}

// AwaitApproval holds a run that has no jobs, as GitHub holds one from a fork, or one
// for the event pull_request_review after a review by Copilot. It reads as completed
// and action_required, and is absent from the rollup. SetJob lets it go on.
func (r *Run) AwaitApproval() {
	r.act(func(c *call) {
		c.require(len(r.run.suite.checks) == 0, "a run that awaits approval has no jobs")
		c.setRunStatus(r.run, completed, actionRequired)
	})
}

// BillingMessage is the annotation on a job that an unpaid bill kept from starting.
const BillingMessage = "The job was not started because recent account payments have failed " +
	"or your spending limit needs to be increased. Please check the 'Billing & plans' section in your settings"

// FailBilling fails the job and the run with no steps and no log.
func (r *Run) FailBilling(job string) {
	r.SetJob(Job{Name: job, Conclusion: failure, Annotations: []string{BillingMessage}})
	r.Finish(failure)
}

// Delete removes the run with its suite and jobs.
func (r *Run) Delete() {
	r.act(func(c *call) {
		suite := r.run.suite
		c.repo.runs = slices.DeleteFunc(c.repo.runs, func(other *workflowRun) bool { return other == r.run })
		suite.commit.suites = slices.DeleteFunc(suite.commit.suites, func(other *checkSuite) bool {
			return other == suite
		})
		delete(c.server.nodes, r.run.nodeID)
		delete(c.server.nodes, suite.nodeID)
		for _, check := range suite.checks {
			delete(c.repo.checks, check.id)
			delete(c.server.nodes, check.nodeID)
		}
	})
}
