package ghext

import (
	"cmp"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

const awaitsApproval = "a maintainer must approve this workflow run"

// abandonedAfter is how long a suite may stay queued with nothing to run before it stops counting. Some
// stay queued for ever.
const abandonedAfter = time.Hour

// suiteNode is one app's checks on a commit, or one run of a workflow.
type suiteNode struct {
	ID, Status, Conclusion string
	CreatedAt, UpdatedAt   time.Time
	App                    struct{ Slug string }
	WorkflowRun            struct {
		Event, URL string
		RunNumber  int64
		RunAttempt int // zero where the server does not say
		Workflow   struct{ ID, Name string }
	}
}

// isActions reports whether the suite is a run of a GitHub Actions workflow.
func (s suiteNode) isActions() bool {
	return s.App.Slug == "github-actions" || s.WorkflowRun.Workflow.ID != ""
}

// isPullRequestRun reports whether the suite is a run for the pull_request event. One such suite shows
// that the runs that could need approval are listed.
func (s suiteNode) isPullRequestRun() bool { return s.WorkflowRun.Event == "pull_request" }

// failed reports whether a workflow's run has ended in a failure, not a cancellation.
func (s suiteNode) failed() bool {
	state, _ := checkState(s.Status, s.Conclusion)
	return s.isActions() && state == forge.CheckFailed && s.Conclusion != "CANCELLED"
}

// startsPullCI reports whether the runs for an event are a pull request's CI even
// before they show in its rollup. The event is empty where the token cannot read it.
func startsPullCI(event string) bool {
	return slices.Contains([]string{"pull_request", "pull_request_target", "push", ""}, event)
}

// pullSuites returns the suites that are the pull request's CI. It leaves out other runs on the head,
// such as a manual deploy, a run of Copilot, or one that a review left held.
func pullSuites(suites []suiteNode, jobs map[string][]checkReport) []suiteNode {
	seriesInRollup := map[string]bool{}
	for _, s := range suites {
		if len(jobs[s.ID]) > 0 {
			seriesInRollup[s.series()] = true
		}
	}

	var kept []suiteNode
	for _, s := range suites {
		inRollup := len(jobs[s.ID]) > 0
		soonInRollup := seriesInRollup[s.series()] && s.Status != "COMPLETED"
		if inRollup || soonInRollup || startsPullCI(s.WorkflowRun.Event) {
			kept = append(kept, s)
		}
	}
	return kept
}

// series returns a key that is the same for suites that replace one another. The runs of one workflow
// for a push and for the pull request have different keys.
func (s suiteNode) series() string {
	switch {
	case s.WorkflowRun.Workflow.ID != "":
		return "workflow " + s.WorkflowRun.Workflow.ID + " " + s.WorkflowRun.Event
	case s.App.Slug != "" && !s.isActions():
		return "app " + s.App.Slug
	}
	return "suite " + s.ID
}

// compare orders the suites of one series, oldest first.
func (s suiteNode) compare(other suiteNode) int {
	return cmp.Or(
		cmp.Compare(s.WorkflowRun.RunNumber, other.WorkflowRun.RunNumber),
		s.CreatedAt.Compare(other.CreatedAt),
	)
}

// superseded reports whether a later run of the workflow takes this one's place,
// even for the jobs that it has yet to create.
func (s suiteNode) superseded(all []suiteNode) bool {
	return s.isActions() && slices.ContainsFunc(all, func(other suiteNode) bool {
		isLater := other.series() == s.series() && other.compare(s) > 0
		return isLater && other.Conclusion != "CANCELLED" && other.Conclusion != "SKIPPED"
	})
}

// placeholderCheck returns a check for the workflow run itself, if its jobs leave something out: more
// are to come, the run failed although none of them did, or it ended before it had any. The empty
// suites of other apps mean nothing, since GitHub opens one for every app that is installed.
func (s suiteNode) placeholderCheck(all []suiteNode, jobs []checkReport, now time.Time) (forge.Check, bool) {
	if !s.isActions() || s.superseded(all) {
		return forge.Check{}, false
	}
	check := forge.Check{Name: cmp.Or(s.WorkflowRun.Workflow.Name, "GitHub Actions"), URL: s.WorkflowRun.URL}
	check.State, check.Reason = checkState(s.Status, s.Conclusion)

	if s.Status != "COMPLETED" {
		busy := slices.ContainsFunc(jobs, func(job checkReport) bool {
			return job.check.State == forge.CheckPending || job.check.State == forge.CheckHeld
		})
		abandoned := s.Status == "QUEUED" && now.Sub(s.UpdatedAt) > abandonedAfter
		return check, !busy && !abandoned
	}
	if check.State == forge.CheckHeld {
		check.Reason = awaitsApproval
		return check, len(jobs) == 0
	}

	check.Finished = s.UpdatedAt.UTC()
	check.Skipped = s.Conclusion == "SKIPPED"
	check.Cancelled = s.Conclusion == "CANCELLED"
	if check.Skipped || check.Cancelled {
		return check, len(jobs) == 0 && !s.hasMoreInformativeRun(all)
	}
	return check, s.failed() && !slices.ContainsFunc(jobs, checkReport.notPassed)
}

// hasMoreInformativeRun reports whether another run of the workflow says more than this one,
// which was skipped or cancelled: it got further, or it ended likewise but later.
func (s suiteNode) hasMoreInformativeRun(all []suiteNode) bool {
	return slices.ContainsFunc(all, func(other suiteNode) bool {
		switch {
		case other.series() != s.series():
			return false
		case other.Conclusion == s.Conclusion:
			return other.compare(s) > 0
		}
		return other.Conclusion != "CANCELLED"
	})
}
