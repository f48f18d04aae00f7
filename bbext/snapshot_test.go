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

func (r *rig) checks() []string {
	return each(r.snapshot().Checks, func(c forge.Check) string { return fmt.Sprint(c.Name, " ", c.State) })
}

func TestChecksAreTheHeads(t *testing.T) {
	eitherWay(t, "HeadStatusesOnly EverythingUpdates", func(t *testing.T, r *rig) {
		for i := range 120 {
			r.SetCheck(r.pr, fmt.Sprint("old", i), forge.CheckFailed)
		}
		same(t, "checks on two pages", len(r.checks()), 120)
		r.Push(r.pr)
		same(t, "after a push", r.checks(), nil)
		for _, s := range []bbtest.Status{
			{Key: "a", Name: "unit", State: "SUCCESSFUL"}, {Key: "b", Name: "unit", State: "STOPPED"},
			{Key: "c", Name: "lint", State: "STOPPED"}, {Key: "d", State: "INPROGRESS"},
		} {
			r.SetStatus(r.pr, s)
		}
		same(t, "checks", r.checks(), []string{"unit passed", "lint failed", "d pending"})
	})
}

func TestPipelineCheckKeepsItsName(t *testing.T) {
	eitherWay(t, "StatusPerStep RerunIsNewBuild", func(t *testing.T, r *rig) {
		build := r.StartPipeline(bbtest.Pipeline{Pull: r.pr})
		r.FinishPipeline(build, bbtest.Failed, "Test")
		same(t, "failed", r.checks()[0], "Pipeline for retry failed")
		r.RerunPipeline(build)
		same(t, "re-run", r.checks()[0], "Pipeline for retry pending")
	})
}

func TestUnreadableChecksAreNotNoChecks(t *testing.T) {
	r := newRig(t, bbtest.Quirks{})
	for _, status := range []int{401, 403, 404} {
		r.Fail(bbtest.Fault{Path: "/statuses", Status: status, Times: 1})
		if why := r.snapshot().ChecksUnavailable; !strings.Contains(why, fmt.Sprint(status)) {
			t.Errorf("%d: ChecksUnavailable is %q", status, why)
		}
	}
	r.Fail(bbtest.Fault{Path: "/statuses", Status: 502})
	fails(t, r.read(r.pr)[0].Err, forge.Unavailable)
}

func TestConflictsAndReadiness(t *testing.T) {
	eitherWay(t, "NoMergeChecks SameNicknames", func(t *testing.T, r *rig) {
		r.client = r.Client(forgetest.Reader, r.env) // fails the permission check
		for i, step := range []struct {
			change  func()
			merge   forge.Merge
			allowed bool
		}{
			{func() {}, forge.MergeClean, false},
			{func() { r.Review(reviewer, r.pr, forgetest.Approve, "") }, forge.MergeClean, true},
			{func() { r.Review(owner, r.pr, forgetest.RequestChanges, "") }, forge.MergeClean, false},
			{func() { r.Withdraw(owner, r.pr) }, forge.MergeClean, true},
			{func() { r.Conflict(r.pr) }, forge.MergeConflict, false},
			{func() { r.ResolveConflict(r.pr) }, forge.MergeClean, true},
			{func() { r.SetDraft(r.pr, true) }, forge.MergeClean, false},
		} {
			step.change()
			s := r.snapshot()
			same(t, fmt.Sprint("step ", i), fmt.Sprint(s.Merge, s.Allowed), fmt.Sprint(step.merge, step.allowed))
		}
	})
}

func TestOnlyABlockingRuleBlocks(t *testing.T) {
	r := newRig(t, bbtest.Quirks{})
	r.Review(reviewer, r.pr, forgetest.Approve, "")
	r.SetTasks(r.pr, 1)
	same(t, "with an advisory rule failed", r.snapshot().Allowed, true)
	r.Require("e2e")
	same(t, "with a build missing", r.snapshot().Allowed, false)
	r.SetCheck(r.pr, "e2e", forge.CheckPassed)
	same(t, "with the build passed", r.snapshot().Allowed, true)
	r.SetQuirks(bbtest.Quirks{NoMergeChecks: true})
	same(t, "with a task and no way to read the rules", r.snapshot().Allowed, false)
}

func TestMergeChecksThatFailForAWhile(t *testing.T) {
	for _, status := range []int{429, 500} {
		r := newRig(t, bbtest.Quirks{})
		r.Review(reviewer, r.pr, forgetest.Approve, "")
		r.Fail(bbtest.Fault{Path: "/mergeability", Status: status, Times: 1})
		s := r.snapshot()
		same(t, "merge", s.Merge, forge.MergeClean)
		same(t, "allowed while the rules are unknown", s.Allowed, false)
		r.clock.Advance(5 * time.Minute)
		same(t, "allowed afterwards", r.snapshot().Allowed, true)
	}
}

func TestRefusedConflictsAreUnknown(t *testing.T) {
	for _, status := range []int{401, 403, 404} {
		r := newRig(t, bbtest.Quirks{NoMergeChecks: true, ConflictsRefusal: status})
		r.Conflict(r.pr)
		same(t, "merge", r.snapshot().Merge, forge.MergeUnknown)
	}
}

func TestReviewIDStandsWithItsVerdict(t *testing.T) {
	eitherWay(t, "NoVerdictActivity LongActivityPages SameNicknames", func(t *testing.T, r *rig) {
		r.Review(reviewer, r.pr, forgetest.RequestChanges, "No.")
		r.Review(owner, r.pr, forgetest.RequestChanges, "")
		want := r.snapshot().Reviews
		same(t, "two reviewers share an id", want[0].ID == want[1].ID, false)
		same(t, "requests when nothing changed", r.cost(func() { r.snapshot() }), 4)
		r.Push(r.pr)
		chatter := func(n int) {
			for range n {
				r.Comment(reviewer, r.pr, "And another thing.")
			}
		}
		chatter(60)
		r.client = r.Client(owner, forgetest.NewEnv(r.clock))
		same(t, "after a push, comments and lost notes", r.snapshot().Reviews, want)
		chatter(200)
		same(t, "once it is too old to find", r.snapshot().Reviews, want)
	})
}

func TestLateActivityLogRenamesNoReview(t *testing.T) {
	r := newRig(t, bbtest.Quirks{NoVerdictActivity: true})
	r.Review(reviewer, r.pr, forgetest.RequestChanges, "")
	want := r.snapshot().Reviews
	r.SetQuirks(bbtest.Quirks{})
	r.Comment(reviewer, r.pr, "One more thing.")
	same(t, "reviews", r.snapshot().Reviews, want)
}

func TestSecondChangeRequestIsNew(t *testing.T) {
	r := newRig(t, bbtest.Quirks{})
	r.Review(reviewer, r.pr, forgetest.RequestChanges, "")
	first := r.snapshot().Reviews[0].ID
	r.Review(reviewer, r.pr, forgetest.Approve, "")
	r.Review(reviewer, r.pr, forgetest.RequestChanges, "")
	same(t, "the id is the first one's", r.snapshot().Reviews[0].ID == first, false)
}

func TestBatchReadsAsSinglesDo(t *testing.T) {
	eitherWay(t, "NoListParticipants NoIDFilter", func(t *testing.T, r *rig) {
		numbers := append(r.openPulls(6), 99)
		r.Review(reviewer, 1, forgetest.Approve, "")
		r.Merge(2)
		r.Close(3)
		r.Supersede(4)
		r.SetDraft(5, true)
		r.Orphan(6)
		results := r.read(numbers...)
		fails(t, results[6].Err, forge.NotFound)
		for i, state := range []forge.PullState{"open", "merged", "closed", "closed", "open", "open"} {
			must(t, results[i].Err)
			same(t, "state", results[i].Pull.State, state)
			same(t, "snapshot", results[i].Pull, r.read(numbers[i])[0].Pull)
		}
		same(t, "an orphan's checks are unavailable", results[5].Pull.ChecksUnavailable != "", true)
	})
}

func TestLostRepository(t *testing.T) {
	for quirks, class := range map[bbtest.Quirks]forge.Class{{}: forge.NotFound, {HiddenIsForbidden: true}: forge.Forbidden} {
		r := newRig(t, quirks)
		r.DeleteRepo()
		fails(t, r.read(r.pr)[0].Err, class)
	}
}

func TestPullForBranch(t *testing.T) {
	r := newRig(t, bbtest.Quirks{})
	const branch = `fix/"quoted"+more`
	find := func(owner string) (int, error) {
		return r.client.Pulls.PullForBranch(t.Context(), r.Repo(), owner, branch)
	}
	for i := range 55 {
		r.OpenForkPull(writer, fmt.Sprint("stranger", i), "Theirs", branch)
	}
	r.Close(r.OpenPull(writer, "Declined", branch))
	_, err := find("")
	fails(t, err, forge.NotFound)
	local, fork := r.OpenPull(writer, "Ours", branch), r.OpenForkPull(writer, "mine", "Mine", branch)
	for owner, want := range map[string]int{"": local, "acme": local, "Mine": fork} {
		got, err := find(owner)
		must(t, err)
		same(t, "for "+owner, got, want)
	}
}
