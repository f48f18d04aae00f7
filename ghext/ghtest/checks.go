package ghtest

import (
	"cmp"
	"slices"
	"time"
)

// Words for a check's status and conclusion, as REST spells them.
const (
	queued         = "queued"
	inProgress     = "in_progress"
	completed      = "completed"
	success        = "success"
	failure        = "failure"
	actionRequired = "action_required"
)

const actionsApp = "github-actions"

// Job describes a check run. Its words are those of REST, in lower case.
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

type checkSuite struct {
	objectID
	app       string
	commit    *commit
	createdAt time.Time
	checks    []*checkRun
	run       *workflowRun // nil outside Actions
}

// commitStatus is a commit status. A later one with the same context replaces it.
type commitStatus struct {
	objectID
	commit                      *commit
	context, state, description string
	createdAt                   time.Time
}

func passes(conclusion string) bool {
	return conclusion == success || conclusion == "neutral" || conclusion == "skipped"
}

func (c *call) newSuite(k *commit, app string) *checkSuite {
	s := &checkSuite{app: app, commit: k, createdAt: c.server.now()}
	s.objectID = c.server.newID("CS", k.repo, s)
	k.suites = append(k.suites, s)
	return s
}

// reportCheckRun updates the unfinished check run of that name, or adds one beside the finished.
func (c *call) reportCheckRun(s *checkSuite, job Job) *checkRun {
	attempt := 0
	if s.run != nil {
		attempt = len(s.run.attempts)
	}
	k := findLast(s.checks, func(k *checkRun) bool { return k.Name == job.Name && k.attempt == attempt && k.Status != completed })
	if k == nil {
		k = c.newCheckRun(s, attempt)
	}
	return c.updateCheckRun(k, job)
}

func (c *call) newCheckRun(s *checkSuite, attempt int) *checkRun {
	k := &checkRun{suite: s, attempt: attempt, createdAt: c.server.now()}
	k.objectID = c.server.newID("CR", c.repo, k)
	s.checks = append(s.checks, k)
	c.repo.checks[k.id] = k
	return k
}

func (c *call) updateCheckRun(k *checkRun, job Job) *checkRun {
	k.Job = job
	k.Status = cmp.Or(job.Status, ifElse(job.Conclusion == "", inProgress, completed))
	if k.startedAt.IsZero() && (k.Status == inProgress || k.Status == completed) {
		k.startedAt = c.server.now()
	}
	if k.Status == completed {
		k.completedAt = c.server.now()
	}
	c.emit(c.repo, "check_run", func() object {
		return object{"action": ifElse(k.Status == completed, completed, "created"), "check_run": c.checkRunJSON(k)}
	})
	return k
}

// latestCheckRuns keeps the last check run of each name.
func (s *checkSuite) latestCheckRuns() []*checkRun {
	return filter(s.checks, func(k *checkRun) bool {
		return k == findLast(s.checks, func(other *checkRun) bool { return other.Name == k.Name })
	})
}

// progress is its run's, or else what its check runs add up to. With none it
// stays queued for ever.
func (s *checkSuite) progress() (status, conclusion string) {
	if s.run != nil {
		return s.run.lastAttempt().status, s.run.lastAttempt().conclusion
	}
	if len(s.checks) == 0 {
		return queued, ""
	}
	conclusion = success
	for _, k := range s.latestCheckRuns() {
		if k.Status != completed {
			return inProgress, ""
		}
		conclusion = ifElse(passes(k.Conclusion), conclusion, k.Conclusion)
	}
	return completed, conclusion
}

// inRollup is false for a run that was started by hand or by Copilot. Its suite is
// on the commit, but a pull request neither shows its jobs nor waits for them.
func (s *checkSuite) inRollup() bool {
	return s.run == nil || s.run.event != "workflow_dispatch" && s.run.event != "dynamic"
}

// checkRuns lists superseded runs too, as the rollup does.
func (c *call) checkRuns(k *commit) (all []*checkRun) {
	for _, s := range k.suites {
		all = append(all, filter(s.checks, func(k *checkRun) bool {
			return !c.server.switches.OldAttemptsVanish || s.run == nil || k.attempt == len(s.run.attempts)
		})...)
	}
	return all
}

func (k *commit) currentStatuses() []*commitStatus {
	return filter(k.statuses, func(s *commitStatus) bool {
		return s == findLast(k.statuses, func(other *commitStatus) bool { return other.context == s.context })
	})
}

// passingByName tells for each name whether its newest result lets a merge through. The
// same name from another workflow or event must pass too.
func (k *commit) passingByName() map[string]bool {
	type source struct{ origin, name string }
	results := map[source]bool{}
	for _, s := range filter(k.suites, (*checkSuite).inRollup) {
		origin := s.app
		if s.run != nil {
			origin = s.run.workflow.file + " " + s.run.event
		}
		for _, check := range s.checks {
			// Jobs of one attempt that share a name must all pass.
			twinFails := s.run != nil && slices.ContainsFunc(s.run.jobs(check.attempt), func(twin *checkRun) bool {
				return twin.Name == check.Name && !passes(twin.Conclusion)
			})
			results[source{origin, check.Name}] = passes(check.Conclusion) && !twinFails
		}
	}
	for _, s := range k.statuses {
		results[source{"", s.context}] = s.state == success
	}
	passing := map[string]bool{}
	for from, passed := range results {
		earlier, seen := passing[from.name]
		passing[from.name] = passed && (earlier || !seen)
	}
	return passing
}

// combinedState sums up results in the words of a commit status.
func combinedState(checks []*checkRun, statuses []*commitStatus) string {
	states := mapSlice(statuses, func(s *commitStatus) string { return s.state })
	for _, k := range checks {
		states = append(states, ifElse(k.Status != completed, "pending", ifElse(passes(k.Conclusion), success, failure)))
	}
	if slices.Contains(states, failure) || slices.Contains(states, "error") {
		return failure
	}
	return ifElse(len(states) == 0 || slices.Contains(states, "pending"), "pending", success)
}
