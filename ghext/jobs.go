package ghext

import (
	"cmp"
	"slices"

	"gh-monitor/cycle/forge"
)

// currentJobs reduces the check runs of one suite to those that no re-run has replaced.
//
// An app's later check run replaces one of the same name. In a workflow, two jobs of
// one attempt may share a name. GitHub does not say which attempt a job is of, so after
// a re-run that is inferred from their times and from how the run ended.
func currentJobs(suite suiteNode, jobs []checkReport) []checkReport {
	var current, replaced []checkReport
	for _, job := range jobs {
		if slices.ContainsFunc(jobs, func(other checkReport) bool { return other.replaces(job) }) {
			replaced = append(replaced, job)
		} else {
			current = append(current, job)
		}
	}

	// If the run failed and no job explains it, a failure was not replaced after all.
	if suite.failed() && !slices.ContainsFunc(current, checkReport.notPassed) {
		failures := slices.DeleteFunc(replaced, func(job checkReport) bool {
			return job.check.State != forge.CheckFailed
		})
		if len(failures) > 0 {
			current = append(current, slices.MaxFunc(failures, compareReports))
		}
	}
	return current
}

func (x checkReport) notPassed() bool { return x.check.State != forge.CheckPassed }

// isLaterThan reports whether x was made after another check run of its suite. How either ended
// does not matter: a re-run that is cancelled has still taken the place of the result before it.
func (x checkReport) isLaterThan(other checkReport) bool {
	return cmp.Or(cmp.Compare(x.id, other.id), x.started.Compare(other.started), cmp.Compare(x.index, other.index)) > 0
}

// replaces reports whether x looks like a re-run of another check run of its suite.
func (x checkReport) replaces(other checkReport) bool {
	if x.check.Name != other.check.Name || !x.isLaterThan(other) {
		return false
	}

	// Steps can add check runs of their own, so in a run that has passed even a first
	// attempt may hold a failure that was later corrected.
	recovered := other.check.State == forge.CheckFailed && x.suite.Conclusion == "SUCCESS"
	if x.suite.WorkflowRun.RunAttempt == 1 && !recovered {
		return false
	}
	if !x.suite.isActions() || other.check.Cancelled {
		return true
	}

	// A re-run starts after the attempt before it has ended.
	overlapped := !x.started.IsZero() && x.started.Before(other.check.Finished)
	if overlapped {
		return false
	}
	// A skipped job replaces a failure only if the whole run has passed.
	if x.check.Skipped && !other.check.Skipped {
		return recovered
	}
	return true
}
