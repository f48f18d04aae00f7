package bbext_test

import (
	"testing"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// readiness is what a snapshot says about a merge.
type readiness struct {
	Allowed    bool
	MustUpdate bool
	Warnings   []string
}

func (f *fixture) readiness() readiness {
	f.t.Helper()
	s := f.snapshot()
	return readiness{Allowed: s.Allowed, MustUpdate: s.MustUpdate, Warnings: s.Warnings}
}

func allowedWith(warnings ...string) readiness { return readiness{Allowed: true, Warnings: warnings} }

func TestOpenTasksAndChecksThatOnlyWarnAreNamed(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.client = f.Client(forgetest.Reader, f.env) // fails the permission check
	f.Review(reviewer, f.pr, forgetest.Approve, "")
	assertEqual(t, "with nothing amiss", f.readiness(), allowedWith())

	f.SetTasks(f.pr, 2)
	assertEqual(t, "with tasks and their check", f.readiness(), allowedWith("2 tasks are open"))
	f.SetMergeCheck(bbtest.ResolvedTasks, bbtest.Off)
	f.SetTasks(f.pr, 1)
	assertEqual(t, "with a task and no check", f.readiness(), allowedWith("1 task is open"))

	f.SetTasks(f.pr, 0)
	f.SetMergeCheck(bbtest.TwoApprovals, bbtest.Warns)
	f.SetMergeCheck("signed_commits", bbtest.Warns)
	want := allowedWith("it has too few approvals", `the merge check "signed_commits" has failed`)
	assertEqual(t, "with two checks that warn", f.readiness(), want)

	f.SetMergeCheck("signed_commits", bbtest.Off)
	f.SetMergeCheck(bbtest.TwoApprovals, bbtest.Blocks)
	assertEqual(t, "with a check that blocks", f.readiness(), readiness{})
	assertEqual(t, "requests", f.countRequests(func() { f.snapshot() }), 4)
}

func TestBranchBehindItsBase(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.Review(reviewer, f.pr, forgetest.Approve, "")
	f.AdvanceBase(f.pr)
	assertEqual(t, "with no check", f.readiness(), allowedWith())
	f.SetMergeCheck(bbtest.CommitsBehind, bbtest.Warns)
	assertEqual(t, "with a check that warns", f.readiness(), allowedWith("the branch is too far behind its base"))
	f.SetMergeCheck(bbtest.CommitsBehind, bbtest.Blocks)
	assertEqual(t, "with a check that blocks", f.readiness(), readiness{MustUpdate: true})
	f.UpdateBranch(f.pr)
	assertEqual(t, "once it is up to date", f.readiness(), allowedWith())

	assertEqual(t, "base", f.snapshot().BaseBranch, "main")
	f.ChangeBase(f.pr, "release")
	assertEqual(t, "new base", f.snapshot().BaseBranch, "release")
}

func TestAwaitedReviewersAndLostApprovals(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.RequestReview(f.pr, reviewer)
	f.RequestReview(f.pr, owner)
	f.Comment(owner, f.pr, "I will look later.")
	f.Comment(forgetest.Reader, f.pr, "Nobody asked me.")
	assertEqual(t, "awaited", f.snapshot().AwaitedReviewers, []string{string(owner), string(reviewer)})

	f.Review(reviewer, f.pr, forgetest.Approve, "")
	approved := f.snapshot()
	assertEqual(t, "awaited after an approval", approved.AwaitedReviewers, []string{string(owner)})
	f.RequestReview(f.pr, reviewer)
	assertEqual(t, "reviews after a second request", f.snapshot().Reviews, approved.Reviews)

	f.ResetApprovals(f.pr)
	reset := f.snapshot()
	assertEqual(t, "reviews after a reset", reset.Reviews, nil)
	assertEqual(t, "awaited after a reset", reset.AwaitedReviewers, []string{string(owner), string(reviewer)})
}

func TestStoppedBuildsAndStepsAreCancelled(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	cancelled := func(c forge.Check) bool { return c.Cancelled }
	f.CancelCheck(f.pr, "e2e")
	f.SetCheck(f.pr, "lint", forge.CheckFailed)
	assertEqual(t, "cancelled checks", forge.MapSlice(f.snapshot().Checks, cancelled), []bool{true, false})

	for result, want := range map[bbtest.Result]bool{bbtest.Stopped: true, bbtest.Failed: false} {
		build := f.StartPipeline(bbtest.Pipeline{Pull: f.pr})
		f.FinishPipeline(build, result, "Test")
		jobs, err := f.client.Runs.FailedJobs(t.Context(), f.Repo(), f.run(build))
		must(t, err)
		assertEqual(t, "cancelled steps", forge.MapSlice(jobs, cancelled), []bool{want})
	}
}
