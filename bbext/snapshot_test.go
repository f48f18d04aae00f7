package bbext_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func (f *fixture) checks() []string {
	return forge.MapSlice(f.snapshot().Checks, func(c forge.Check) string { return fmt.Sprint(c.Name, " ", c.State) })
}

func TestChecksAreTheHeads(t *testing.T) {
	withAndWithoutQuirks(t, "HeadStatusesOnly EverythingUpdates", func(t *testing.T, f *fixture) {
		for i := range 120 {
			f.SetCheck(f.pr, fmt.Sprint("old", i), forge.CheckFailed)
		}
		assertEqual(t, "checks on two pages", len(f.checks()), 120)
		f.Push(f.pr)
		assertEqual(t, "after a push", f.checks(), nil)
		for _, s := range []bbtest.Status{
			{Key: "a", Name: "unit", State: "SUCCESSFUL"}, {Key: "b", Name: "unit", State: "STOPPED"},
			{Key: "c", Name: "lint", State: "STOPPED"}, {Key: "d", State: "INPROGRESS"},
		} {
			f.SetStatus(f.pr, s)
		}
		assertEqual(t, "checks", f.checks(), []string{"unit passed", "lint failed", "d pending"})
	})
}

func TestPipelineCheckKeepsItsName(t *testing.T) {
	withAndWithoutQuirks(t, "StatusPerStep RerunIsNewBuild", func(t *testing.T, f *fixture) {
		build := f.StartPipeline(bbtest.Pipeline{Pull: f.pr})
		f.FinishPipeline(build, bbtest.Failed, "Test")
		assertEqual(t, "failed", f.checks()[0], "Pipeline for retry failed")
		f.RerunPipeline(build)
		assertEqual(t, "re-run", f.checks()[0], "Pipeline for retry pending")
	})
}

func TestUnreadableChecksAreNotNoChecks(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	for _, status := range []int{401, 403, 404} {
		f.Fail(bbtest.Fault{Path: "/statuses", Status: status, Times: 1})
		if why := f.snapshot().ChecksUnavailable; !strings.Contains(why, fmt.Sprint(status)) {
			t.Errorf("%d: ChecksUnavailable is %q", status, why)
		}
	}
	f.Fail(bbtest.Fault{Path: "/statuses", Status: 502})
	assertError(t, f.read(f.pr)[0].Err, forge.Unavailable)
}

func TestConflictsAndReadiness(t *testing.T) {
	withAndWithoutQuirks(t, "NoMergeChecks SameNicknames", func(t *testing.T, f *fixture) {
		f.client = f.Client(forgetest.Reader, f.env) // fails the permission check
		for i, step := range []struct {
			change  func()
			merge   forge.Merge
			allowed bool
		}{
			{func() {}, forge.MergeClean, false},
			{func() { f.Review(reviewer, f.pr, forgetest.Approve, "") }, forge.MergeClean, true},
			{func() { f.Review(owner, f.pr, forgetest.RequestChanges, "") }, forge.MergeClean, false},
			{func() { f.Withdraw(owner, f.pr) }, forge.MergeClean, true},
			{func() { f.Conflict(f.pr) }, forge.MergeConflict, false},
			{func() { f.ResolveConflict(f.pr) }, forge.MergeClean, true},
			{func() { f.SetDraft(f.pr, true) }, forge.MergeClean, false},
		} {
			step.change()
			s := f.snapshot()
			assertEqual(t, fmt.Sprint("Merge at step ", i), s.Merge, step.merge)
			assertEqual(t, fmt.Sprint("Allowed at step ", i), s.Allowed, step.allowed)
		}
	})
}

func TestOnlyABlockingRuleBlocks(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.Review(reviewer, f.pr, forgetest.Approve, "")
	f.SetTasks(f.pr, 1)
	assertEqual(t, "with an advisory rule failed", f.snapshot().Allowed, true)
	f.Require("e2e")
	assertEqual(t, "with a build missing", f.snapshot().Allowed, false)
	f.SetCheck(f.pr, "e2e", forge.CheckPassed)
	assertEqual(t, "with the build passed", f.snapshot().Allowed, true)
	f.SetQuirks(bbtest.Quirks{NoMergeChecks: true})
	assertEqual(t, "with a task and no way to read the rules", f.snapshot().Allowed, false)
}

func TestMergeChecksThatFailForAWhile(t *testing.T) {
	for _, status := range []int{429, 500} {
		f := newFixture(t, bbtest.Quirks{})
		f.Review(reviewer, f.pr, forgetest.Approve, "")
		f.Fail(bbtest.Fault{Path: "/mergeability", Status: status, Times: 1})
		s := f.snapshot()
		assertEqual(t, "merge", s.Merge, forge.MergeClean)
		assertEqual(t, "allowed while the rules are unknown", s.Allowed, false)
		f.clock.Advance(5 * time.Minute)
		assertEqual(t, "allowed afterwards", f.snapshot().Allowed, true)
	}
}

func TestRefusedConflictsAreUnknown(t *testing.T) {
	for _, status := range []int{401, 403, 404} {
		f := newFixture(t, bbtest.Quirks{NoMergeChecks: true, ConflictsRefusal: status})
		f.Conflict(f.pr)
		assertEqual(t, "merge", f.snapshot().Merge, forge.MergeUnknown)
	}
}

func TestReviewIDStandsWithItsVerdict(t *testing.T) {
	withAndWithoutQuirks(t, "NoVerdictActivity LongActivityPages SameNicknames", func(t *testing.T, f *fixture) {
		f.Review(reviewer, f.pr, forgetest.RequestChanges, "No.")
		f.Review(owner, f.pr, forgetest.RequestChanges, "")
		want := f.snapshot().Reviews
		assertEqual(t, "two reviewers share an id", want[0].ID == want[1].ID, false)
		assertEqual(t, "requests when nothing changed", f.countRequests(func() { f.snapshot() }), 4)
		f.Push(f.pr)
		chatter := func(n int) {
			for range n {
				f.Comment(reviewer, f.pr, "And another thing.")
			}
		}
		chatter(60)
		f.client = f.Client(owner, forgetest.NewEnv(f.clock))
		assertEqual(t, "after a push, comments and lost notes", f.snapshot().Reviews, want)
		chatter(200)
		assertEqual(t, "once it is too old to find", f.snapshot().Reviews, want)
	})
}

func TestLateActivityLogRenamesNoReview(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{NoVerdictActivity: true})
	f.Review(reviewer, f.pr, forgetest.RequestChanges, "")
	want := f.snapshot().Reviews
	f.SetQuirks(bbtest.Quirks{})
	f.Comment(reviewer, f.pr, "One more thing.")
	assertEqual(t, "reviews", f.snapshot().Reviews, want)
}

func TestSecondChangeRequestIsNew(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.Review(reviewer, f.pr, forgetest.RequestChanges, "")
	first := f.snapshot().Reviews[0].ID
	f.Review(reviewer, f.pr, forgetest.Approve, "")
	f.Review(reviewer, f.pr, forgetest.RequestChanges, "")
	assertEqual(t, "the id is the first one's", f.snapshot().Reviews[0].ID == first, false)
}

func TestBatchReadsAsSinglesDo(t *testing.T) {
	withAndWithoutQuirks(t, "NoListParticipants NoIDFilter", func(t *testing.T, f *fixture) {
		numbers := append(f.openPulls(6), 99)
		f.Review(reviewer, 1, forgetest.Approve, "")
		f.Merge(2)
		f.Close(3)
		f.Supersede(4)
		f.SetDraft(5, true)
		f.Orphan(6)
		results := f.read(numbers...)
		assertError(t, results[6].Err, forge.NotFound)
		for i, state := range []forge.PullState{"open", "merged", "closed", "closed", "open", "open"} {
			must(t, results[i].Err)
			assertEqual(t, "state", results[i].Pull.State, state)
			assertEqual(t, "snapshot", results[i].Pull, f.read(numbers[i])[0].Pull)
		}
		assertEqual(t, "an orphan's checks are unavailable", results[5].Pull.ChecksUnavailable != "", true)
	})
}

func TestLostRepository(t *testing.T) {
	for quirks, class := range map[bbtest.Quirks]forge.Class{{}: forge.NotFound, {HiddenIsForbidden: true}: forge.Forbidden} {
		f := newFixture(t, quirks)
		f.DeleteRepo()
		assertError(t, f.read(f.pr)[0].Err, class)
	}
}

func TestPullForBranch(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	const branch = `fix/"quoted"+more`
	find := func(owner string) (int, error) {
		return f.client.Pulls.PullForBranch(t.Context(), f.Repo(), owner, branch)
	}
	for i := range 55 {
		f.OpenForkPull(writer, fmt.Sprint("stranger", i), "Theirs", branch)
	}
	f.Close(f.OpenPull(writer, "Declined", branch))
	_, err := find("")
	assertError(t, err, forge.NotFound)
	local, fork := f.OpenPull(writer, "Ours", branch), f.OpenForkPull(writer, "mine", "Mine", branch)
	for owner, want := range map[string]int{"": local, "acme": local, "Mine": fork} {
		got, err := find(owner)
		must(t, err)
		assertEqual(t, "for "+owner, got, want)
	}
}
