package ghext

import (
	"cmp"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

const awaitsApproval = "a maintainer must approve this workflow run"

// abandonedAfter is when a suite that stays queued with nothing to run stops
// counting. Some stay so for ever.
const abandonedAfter = time.Hour

// suiteNode is one app's checks on a commit, or one run of a workflow.
type suiteNode struct {
	ID, Status, Conclusion string
	CreatedAt, UpdatedAt   time.Time
	App                    struct{ Slug string }
	WorkflowRun            struct {
		Event, URL string
		RunNumber  int64
		Workflow   struct{ ID, Name string }
	}
}

func (s suiteNode) actions() bool {
	return s.App.Slug == "github-actions" || s.WorkflowRun.Workflow.ID != ""
}

// ranForPull shows that the suites include the runs that could need approval.
func (s suiteNode) ranForPull() bool { return s.WorkflowRun.Event == "pull_request" }

// line is the same for suites that replace one another. The runs of one workflow
// for a push and for the pull request do not.
func (s suiteNode) line() string {
	switch {
	case s.WorkflowRun.Workflow.ID != "":
		return "workflow " + s.WorkflowRun.Workflow.ID + " " + s.WorkflowRun.Event
	case s.App.Slug != "" && !s.actions():
		return "app " + s.App.Slug
	}
	return "suite " + s.ID
}

func (s suiteNode) compare(other suiteNode) int {
	return cmp.Or(cmp.Compare(s.WorkflowRun.RunNumber, other.WorkflowRun.RunNumber), s.CreatedAt.Compare(other.CreatedAt))
}

// superseded reports whether a later run of the workflow takes this one's place,
// even for the jobs that it has yet to create.
func (s suiteNode) superseded(all []suiteNode) bool {
	return s.actions() && slices.ContainsFunc(all, func(other suiteNode) bool {
		return other.line() == s.line() && other.compare(s) > 0 && other.Conclusion != "CANCELLED" && other.Conclusion != "SKIPPED"
	})
}

// standIn is a check that says what a workflow's jobs do not: that more are to
// come, or that the run ended before it had any. The empty suites of other apps
// mean nothing, since GitHub opens one for every app that is installed.
func (s suiteNode) standIn(all []suiteNode, jobs []forge.Check, now time.Time) (forge.Check, bool) {
	if !s.actions() || s.superseded(all) {
		return forge.Check{}, false
	}
	check := forge.Check{Name: cmp.Or(s.WorkflowRun.Workflow.Name, "GitHub Actions"), URL: s.WorkflowRun.URL}
	check.State, check.Reason = checkState(s.Status, s.Conclusion)
	switch {
	case s.Status != "COMPLETED":
		busy := slices.ContainsFunc(jobs, func(c forge.Check) bool { return c.State == forge.CheckPending || c.State == forge.CheckHeld })
		abandoned := s.Status == "QUEUED" && now.Sub(s.UpdatedAt) > abandonedAfter
		return check, !busy && !abandoned
	case len(jobs) > 0 || check.State == forge.CheckPassed:
		return forge.Check{}, false
	case check.State == forge.CheckHeld:
		check.Reason = awaitsApproval
		return check, true
	}
	check.Finished = s.UpdatedAt.UTC()
	hasTwin := slices.ContainsFunc(all, func(other suiteNode) bool {
		return other.line() == s.line() && (other.Conclusion != "CANCELLED" || other.compare(s) > 0)
	})
	return check, s.Conclusion != "CANCELLED" || !hasTwin
}
