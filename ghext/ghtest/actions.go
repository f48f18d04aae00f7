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

func (f *workflow) path() string { return ".github/workflows/" + f.file }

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
func (r *workflowRun) awaitsApproval() bool  { return r.lastAttempt().conclusion == actionRequired }

func (r *workflowRun) jobs(attempt int) []*checkRun {
	return filter(r.suite.checks, func(k *checkRun) bool { return k.attempt == attempt })
}

func (c *call) runWebURL(r *workflowRun) string {
	return c.repoWebURL(r.workflow.repo) + "/actions/runs/" + r.String()
}

func (c *call) setRunStatus(r *workflowRun, status, conclusion string) {
	a := r.lastAttempt()
	a.status, a.conclusion, a.updatedAt = status, conclusion, c.server.now()
	c.emit(c.repo, "workflow_run", func() object {
		return object{"action": ifElse(status == queued, "requested", status), "workflow_run": c.runJSON(r, len(r.attempts))}
	})
	if status == completed {
		c.emit(c.repo, "check_suite", func() object {
			return object{"action": completed, "check_suite": object{"id": r.suite.id, "head_sha": r.suite.commit.sha, "status": status, "conclusion": conclusion}}
		})
	}
}

func (c *call) newAttempt(r *workflowRun, jobs []string) {
	r.attempts = append(r.attempts, &attempt{startedAt: c.server.now()})
	c.setRunStatus(r, queued, "")
	for _, name := range jobs {
		c.updateCheckRun(c.newCheckRun(r.suite, len(r.attempts)), Job{Name: name, Status: queued})
	}
}

func (c *call) ensureWorkflow(file string) *workflow {
	f := findLast(c.repo.workflows, func(f *workflow) bool { return f.file == file })
	if f == nil {
		name, _, _ := strings.Cut(file, ".")
		f = &workflow{repo: c.repo, file: file, name: name}
		f.objectID = c.server.newID("W", c.repo, f)
		c.repo.workflows = append(c.repo.workflows, f)
	}
	return f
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

// Run drives a workflow run.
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
		f := c.ensureWorkflow(cmp.Or(spec.Workflow, "ci.yml"))
		f.runCount++
		r := &workflowRun{workflow: f, number: f.runCount, event: cmp.Or(spec.Event, "push"), branch: cmp.Or(spec.Branch, defaultBranch), headRepo: c.repo}
		head := c.repo.branches[r.branch]
		if spec.Pull != 0 {
			it := c.mustPull(spec.Pull)
			head, r.branch, r.headRepo, r.event = it.pull.head, it.pull.branch, it.headRepo(), cmp.Or(spec.Event, "pull_request")
		}
		c.require(head != nil, "there is no branch %s", r.branch)
		r.objectID, r.suite = c.server.newID("WFR", c.repo, r), c.newSuite(head, actionsApp)
		r.suite.run, c.repo.runs = r, append(c.repo.runs, r)
		c.newAttempt(r, spec.Jobs)
		return &Run{ID: r.id, Number: r.number, URL: c.runWebURL(r), world: w, run: r}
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
		for _, k := range r.run.jobs(len(r.run.attempts)) {
			if job := k.Job; job.Status != completed {
				job.Status, job.Conclusion = completed, conclusion
				c.updateCheckRun(k, job)
			}
		}
		c.setRunStatus(r.run, completed, conclusion)
	})
}

// Rerun starts another attempt with the same jobs, queued.
func (r *Run) Rerun() {
	r.act(func(c *call) {
		c.newAttempt(r.run, mapSlice(r.run.jobs(len(r.run.attempts)), func(k *checkRun) string { return k.Name }))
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
const BillingMessage = "The job was not started because recent account payments have failed or your spending limit needs to be increased. " +
	"Please check the 'Billing & plans' section in your settings"

// FailBilling fails the job and the run with no steps and no log.
func (r *Run) FailBilling(job string) {
	r.SetJob(Job{Name: job, Conclusion: failure, Annotations: []string{BillingMessage}})
	r.Finish(failure)
}

// Delete removes the run with its suite and jobs.
func (r *Run) Delete() {
	r.act(func(c *call) {
		s := r.run.suite
		c.repo.runs = slices.DeleteFunc(c.repo.runs, func(other *workflowRun) bool { return other == r.run })
		s.commit.suites = slices.DeleteFunc(s.commit.suites, func(other *checkSuite) bool { return other == s })
		delete(c.server.nodes, r.run.nodeID)
		delete(c.server.nodes, s.nodeID)
		for _, k := range s.checks {
			delete(c.repo.checks, k.id)
			delete(c.server.nodes, k.nodeID)
		}
	})
}
