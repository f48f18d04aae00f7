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
// a re-run that is told from their times and from how the run ended.
func currentJobs(suite suiteNode, jobs []attempt) []attempt {
	var current, replaced []attempt
	for _, job := range jobs {
		if slices.ContainsFunc(jobs, func(other attempt) bool { return other.replaces(job) }) {
			replaced = append(replaced, job)
		} else {
			current = append(current, job)
		}
	}

	// If the run failed and no job explains it, a failure was not replaced after all.
	if suite.failed() && !slices.ContainsFunc(current, attempt.unpassed) {
		failures := slices.DeleteFunc(replaced, func(job attempt) bool { return job.check.State != forge.CheckFailed })
		if len(failures) > 0 {
			current = append(current, slices.MaxFunc(failures, compareAttempts))
		}
	}
	return current
}

func (x attempt) unpassed() bool { return x.check.State != forge.CheckPassed }

// isLaterThan reports whether x was made after another check run of its suite. How either ended
// does not matter: a re-run that is cancelled has still taken the place of the result before it.
func (x attempt) isLaterThan(other attempt) bool {
	return cmp.Or(cmp.Compare(x.id, other.id), x.at.Compare(other.at), cmp.Compare(x.place, other.place)) > 0
}

// replaces reports whether x looks like a re-run of another check run of its suite.
func (x attempt) replaces(other attempt) bool {
	if x.check.Name != other.check.Name || !x.isLaterThan(other) {
		return false
	}
	// Steps can add check runs of their own, so in a run that has passed even a first
	// attempt may hold a failure that was made good.
	madeGood := other.check.State == forge.CheckFailed && x.suite.Conclusion == "SUCCESS"
	if x.suite.WorkflowRun.RunAttempt == 1 && !madeGood {
		return false
	}
	if !x.suite.actions() || other.check.Cancelled {
		return true
	}
	// A re-run starts after the attempt before it has ended.
	ranBeside := !x.at.IsZero() && x.at.Before(other.check.Finished)
	if ranBeside {
		return false
	}
	// A skipped job takes back a failure only if the whole run has passed.
	if x.check.Skipped && !other.check.Skipped {
		return madeGood
	}
	return true
}
