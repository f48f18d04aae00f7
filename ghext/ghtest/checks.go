package ghtest

import (
	"slices"
	"time"
)

// The statuses and conclusions of a check, as REST spells them.
const (
	queued         = "queued"
	inProgress     = "in_progress"
	completed      = "completed"
	success        = "success"
	failure        = "failure"
	actionRequired = "action_required"
)

const actionsApp = "github-actions"

// Job describes a check run. Its status and conclusion are spelled as in REST, in lower case.
type Job struct {
	Name string
	// Status defaults to completed with a Conclusion and to in_progress without.
	Status, Conclusion string
	Title, Summary     string
	// Annotations are messages at the level of failure.
	Annotations []string
	// Steps make the log. A job with none has no log.
	Steps []Step
}

// Step is a step of an Actions job.
type Step struct {
	Name, Conclusion string
	Log              string // what the step printed
}

type checkRun struct {
	objectID
	Job
	suite                             *checkSuite
	attempt                           int // zero outside Actions
	createdAt, startedAt, completedAt time.Time
}

// checkSuite holds the check runs of one App, or of one workflow run, on a commit.
type checkSuite struct {
	objectID
	app       string
	commit    *commit
	createdAt time.Time
	checks    []*checkRun
	run       *workflowRun // nil outside Actions
}

// commitStatus is a result from the commit status API. A later one with the same context replaces it.
type commitStatus struct {
	objectID
	commit                      *commit
	context, state, description string
	createdAt                   time.Time
}

// passes reports whether a conclusion satisfies a required check.
func passes(conclusion string) bool {
	return conclusion == success || conclusion == "neutral" || conclusion == "skipped"
}

func (c *call) newSuite(commit *commit, app string) *checkSuite {
	suite := &checkSuite{app: app, commit: commit, createdAt: c.server.now()}
	suite.objectID = c.server.newID("CS", commit.repo, suite)
	commit.suites = append(commit.suites, suite)
	return suite
}

// reportCheckRun updates the suite's unfinished check run that has the job's name. If there is none, it adds
// one and leaves any finished ones in place.
func (c *call) reportCheckRun(suite *checkSuite, job Job) *checkRun {
	attempt := 0
	if suite.run != nil {
		attempt = len(suite.run.attempts)
	}
	check := findLast(suite.checks, func(check *checkRun) bool {
		return check.Name == job.Name && check.attempt == attempt && check.Status != completed
	})
	if check == nil {
		check = c.newCheckRun(suite, attempt)
	}
	return c.updateCheckRun(check, job)
}

func (c *call) newCheckRun(suite *checkSuite, attempt int) *checkRun {
	check := &checkRun{suite: suite, attempt: attempt, createdAt: c.server.now()}
	check.objectID = c.server.newID("CR", c.repo, check)
	suite.checks = append(suite.checks, check)
	c.repo.checks[check.id] = check
	return check
}

// updateCheckRun gives a check run the job's state, sets its times, and sends the webhook.
func (c *call) updateCheckRun(check *checkRun, job Job) *checkRun {
	check.Job = job
	if check.Status == "" {
		check.Status = statusFor(job.Conclusion)
	}

	if check.startedAt.IsZero() && (check.Status == inProgress || check.Status == completed) {
		check.startedAt = c.server.now()
	}
	action := "created"
	if check.Status == completed {
		check.completedAt = c.server.now()
		action = completed
	}

	c.emit(c.repo, "check_run", func() object { return object{"action": action, "check_run": c.checkRunJSON(check)} })
	return check
}

// statusFor returns the status that a conclusion implies: a job or step without one is in progress.
func statusFor(conclusion string) string {
	if conclusion == "" {
		return inProgress
	}
	return completed
}

// latestCheckRuns returns the last check run of each name.
func (s *checkSuite) latestCheckRuns() []*checkRun {
	return filter(s.checks, func(check *checkRun) bool {
		return check == findLast(s.checks, func(other *checkRun) bool { return other.Name == check.Name })
	})
}

// progress returns the suite's status and conclusion. They are those of its workflow run if it has one, and
// otherwise sum up its check runs. A suite without check runs stays queued for ever.
func (s *checkSuite) progress() (status, conclusion string) {
	if s.run != nil {
		return s.run.lastAttempt().status, s.run.lastAttempt().conclusion
	}
	if len(s.checks) == 0 {
		return queued, ""
	}

	conclusion = success
	for _, check := range s.latestCheckRuns() {
		if check.Status != completed {
			return inProgress, ""
		}
		if !passes(check.Conclusion) {
			conclusion = check.Conclusion
		}
	}
	return completed, conclusion
}

// inRollup reports whether the suite counts in a pull request's statusCheckRollup. That of a run started by
// hand or by Copilot does not: it is on the commit, but the pull request neither shows its jobs nor waits for
// them.
func (s *checkSuite) inRollup() bool {
	return s.run == nil || s.run.event != "workflow_dispatch" && s.run.event != "dynamic"
}

// checkRuns returns a commit's check runs. Like GitHub's rollup, it includes superseded ones.
func (c *call) checkRuns(commit *commit) (all []*checkRun) {
	for _, suite := range commit.suites {
		all = append(all, filter(suite.checks, func(check *checkRun) bool {
			return !c.server.switches.OldAttemptsVanish || suite.run == nil || check.attempt == len(suite.run.attempts)
		})...)
	}
	return all
}

// currentStatuses returns the last commit status of each context.
func (cm *commit) currentStatuses() []*commitStatus {
	return filter(cm.statuses, func(status *commitStatus) bool {
		return status == findLast(cm.statuses, func(other *commitStatus) bool {
			return other.context == status.context
		})
	})
}

// passingByName reports, for each check's name, whether its newest result allows a merge. If another workflow
// or event reports the same name, that must pass too.
func (cm *commit) passingByName() map[string]bool {
	type source struct{ origin, name string }
	results := map[source]bool{}
	for _, suite := range filter(cm.suites, (*checkSuite).inRollup) {
		origin := suite.app
		if suite.run != nil {
			origin = suite.run.workflow.file + " " + suite.run.event
		}
		for _, check := range suite.checks {
			// Jobs of one attempt that share a name must all pass.
			passed := passes(check.Conclusion) && !suite.hasFailingJob(check.Name, check.attempt)
			results[source{origin: origin, name: check.Name}] = passed
		}
	}

	for _, status := range cm.statuses {
		results[source{origin: "", name: status.context}] = status.state == success
	}
	passing := map[string]bool{}
	for from, passed := range results {
		earlier, seen := passing[from.name]
		passing[from.name] = passed && (earlier || !seen)
	}
	return passing
}

// hasFailingJob reports whether the suite's workflow run has a job of that name and attempt which has not passed.
func (s *checkSuite) hasFailingJob(name string, attempt int) bool {
	if s.run == nil {
		return false
	}
	return slices.ContainsFunc(s.run.jobs(attempt), func(job *checkRun) bool {
		return job.Name == name && !passes(job.Conclusion)
	})
}

// combinedState sums up check runs and commit statuses as one state: failure, pending or success.
// With no results at all it is pending.
func combinedState(checks []*checkRun, statuses []*commitStatus) string {
	states := mapSlice(statuses, func(status *commitStatus) string { return status.state })
	for _, check := range checks {
		switch {
		case check.Status != completed:
			states = append(states, "pending")
		case passes(check.Conclusion):
			states = append(states, success)
		default:
			states = append(states, failure)
		}
	}

	switch {
	case slices.Contains(states, failure), slices.Contains(states, "error"):
		return failure
	case len(states) == 0, slices.Contains(states, "pending"):
		return "pending"
	}
	return success
}
