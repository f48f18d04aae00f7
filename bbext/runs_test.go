package bbext_test

import (
	"fmt"
	"strings"
	"testing"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
)

func (f *fixture) runs(q forge.RunQuery) (forge.Batch[forge.Run], error) {
	return f.client.Runs.Runs(f.t.Context(), f.Repo(), q)
}

func (f *fixture) run(number int64) forge.Run {
	f.t.Helper()
	batch, err := f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: number}})
	must(f.t, err)
	return batch.Rows[0]
}

func (f *fixture) numbers(workflow, branch string, after int64) []int64 {
	f.t.Helper()
	batch, err := f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Workflow: workflow, Branch: branch}, After: after})
	must(f.t, err)
	return forge.MapSlice(batch.Rows, func(run forge.Run) int64 { return run.Number })
}

func (f *fixture) addManyRuns(runs int) {
	for range runs {
		f.StartPipeline(bbtest.Pipeline{Branch: "busy"})
	}
}

func TestEveryResult(t *testing.T) {
	withAndWithoutQuirks(t, "NoBuildNumbers Parsing", func(t *testing.T, f *fixture) {
		for _, result := range []bbtest.Result{bbtest.Successful, bbtest.Failed, bbtest.Errored, bbtest.Stopped, bbtest.Expired} {
			n := f.StartPipeline(bbtest.Pipeline{Queued: true, Custom: "nightly"})
			for _, step := range []func(int64){f.ResumePipeline, f.PausePipeline, f.HaltPipeline, f.ResumePipeline} {
				if run := f.run(n); run.Done || run.Failed {
					t.Errorf("a run that is %s has ended", run.Result)
				}
				step(n)
			}
			f.FinishPipeline(n, result)
			got := f.run(n)
			assertEqual(t, "run", got, forge.Run{
				ID: got.ID, SHA: got.SHA[:40], Ref: n, Number: n, Attempt: 1, Name: "nightly", Branch: "main", URL: f.PipelineURL(n),
				Done: true, Failed: result != bbtest.Successful, Result: strings.ToLower(string(result)), CreatedAt: epoch,
			})
		}
	})
}

func TestRerunAndTag(t *testing.T) {
	withAndWithoutQuirks(t, "RerunIsNewBuild NoBuildNumbers", func(t *testing.T, f *fixture) {
		n := f.StartPipeline(bbtest.Pipeline{})
		f.FinishPipeline(n, bbtest.Failed)
		q := forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "pipelines", Branch: "main"}}
		first, err := f.runs(q)
		must(t, err)
		q.Tag = first.Tag
		f.addManyRuns(1)
		quiet, err := f.runs(q)
		must(t, err)
		assertEqual(t, "unchanged", quiet, forge.Batch[forge.Run]{Now: epoch, Tag: first.Tag})

		again := f.RerunPipeline(n)
		f.FinishPipeline(again, bbtest.Failed)
		changed, err := f.runs(q)
		must(t, err)
		latest := changed.Rows[len(changed.Rows)-1]
		assertEqual(t, "passes for the first attempt", latest.Number == n && latest.Attempt == 1, false)
		_, err = f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: again, Attempt: latest.Attempt}})
		must(t, err)
		_, err = f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: again, Attempt: 3}})
		assertError(t, err, forge.NotFound, "attempt")
	})
}

func TestOldRunAmongDeletedOnes(t *testing.T) {
	withAndWithoutQuirks(t, "NoBuildNumbers", func(t *testing.T, f *fixture) {
		f.addManyRuns(1200)
		for n := int64(400); n < 850; n++ {
			f.DeletePipeline(n)
		}
		for _, n := range []int64{1, 50, 51, 399, 850, 900, 901, 1100, 1101, 1200} {
			if cost := f.countRequests(func() { assertEqual(t, "number", f.run(n).Number, n) }); cost > 7 {
				t.Errorf("run %d took %d requests", n, cost)
			}
			assertEqual(t, "requests the second time", f.countRequests(func() { f.run(n) }), 1)
		}
		f.DeletePipeline(1)
		for _, n := range []int64{1, 500, 1201} {
			_, err := f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: n}})
			assertError(t, err, forge.NotFound)
		}
	})
}

func TestWorkflowTargets(t *testing.T) {
	withAndWithoutQuirks(t, "NewestFirst", func(t *testing.T, f *fixture) {
		for _, spec := range []bbtest.Pipeline{
			{}, {Custom: "nightly"}, {Custom: "nightly", Branch: "retry"}, {Pull: f.pr}, {Tag: "main"}, {Custom: "main"},
		} {
			f.StartPipeline(spec)
		}
		assertEqual(t, "all", f.numbers("pipelines", "", -1), []int64{1, 2, 3, 4, 5, 6})
		assertEqual(t, "after 4", f.numbers("pipelines", "", 4), []int64{5, 6})
		assertEqual(t, "main", f.numbers("pipelines", "main", 0), []int64{1, 2, 6})
		assertEqual(t, "a pull request's branch", f.numbers("pipelines", "retry", 0), []int64{3, 4})
		assertEqual(t, "custom", f.numbers("pipelines/nightly", "", 0), []int64{2, 3})
		assertEqual(t, "custom on main", f.numbers("pipelines/nightly", "main", 0), []int64{2})
		assertEqual(t, "custom, named like a branch", f.numbers("pipelines/main", "", 0), []int64{6})
		for _, workflow := range []string{"ci.yml", "pipelines/", ""} {
			_, err := f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Workflow: workflow}})
			assertError(t, err, forge.NotFound, "acme/widgets:pipelines")
		}
		f.SetScopes(owner, bbtest.ScopePullRequest)
		_, err := f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: 1}})
		assertError(t, err, forge.Forbidden, `lacks the scope "read:pipeline:bitbucket"`)
	})
}

func TestBranchInABurst(t *testing.T) {
	for _, c := range []struct{ before, after int }{{0, 249}, {249, 0}, {0, 900}, {249, 900}, {900, 249}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			f := newFixture(t, bbtest.Quirks{})
			f.addManyRuns(130)
			f.addManyRuns(c.before)
			n := f.StartPipeline(bbtest.Pipeline{})
			f.addManyRuns(c.after)
			assertEqual(t, "runs", f.numbers("pipelines", "main", 130), []int64{n})
			assertEqual(t, "runs, read again", f.numbers("pipelines", "main", 130), []int64{n})
		})
	}
}

func TestQuietBranchCostsOnePage(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	last := f.StartPipeline(bbtest.Pipeline{})
	for range 8 {
		f.addManyRuns(80)
		assertEqual(t, "requests", f.countRequests(func() { assertEqual(t, "runs", f.numbers("pipelines", "main", last), nil) }), 1)
	}
	next := f.StartPipeline(bbtest.Pipeline{})
	assertEqual(t, "runs", f.numbers("pipelines", "main", last), []int64{next})
	assertEqual(t, "runs for an earlier watch", f.numbers("pipelines", "busy", next-3), []int64{next - 2, next - 1})
}

func TestFailedSteps(t *testing.T) {
	for quirks, names := range map[bbtest.Quirks][]string{{}: {"Unit", "Lint"}, {NoStepNames: true}: {"step 2", "step 3"}} {
		f := newFixture(t, quirks)
		n := f.StartPipeline(bbtest.Pipeline{})
		f.FinishPipeline(n, bbtest.Errored, "Unit", "Lint")
		jobs, err := f.client.Runs.FailedJobs(t.Context(), f.Repo(), f.run(n))
		must(t, err)
		assertEqual(t, "names", forge.MapSlice(jobs, func(c forge.Check) string { return c.Name }), names)
		assertEqual(t, "reason", jobs[0].Reason, "The configuration is not valid.")
		assertEqual(t, "links to the step", strings.HasPrefix(jobs[0].URL, f.PipelineURL(n)+"/steps/%7B"), true)
	}
}
