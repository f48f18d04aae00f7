package bbext_test

import (
	"fmt"
	"strings"
	"testing"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
)

func (r *rig) runs(q forge.RunQuery) (forge.Batch[forge.Run], error) {
	return r.client.Runs.Runs(r.t.Context(), r.Repo(), q)
}

func (r *rig) run(number int64) forge.Run {
	r.t.Helper()
	batch, err := r.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: number}})
	must(r.t, err)
	return batch.Rows[0]
}

func (r *rig) numbers(workflow, branch string, after int64) []int64 {
	r.t.Helper()
	batch, err := r.runs(forge.RunQuery{RunTarget: forge.RunTarget{Workflow: workflow, Branch: branch}, After: after})
	must(r.t, err)
	return each(batch.Rows, func(run forge.Run) int64 { return run.Number })
}

func (r *rig) busy(runs int) {
	for range runs {
		r.StartPipeline(bbtest.Pipeline{Branch: "busy"})
	}
}

func TestEveryResult(t *testing.T) {
	eitherWay(t, "NoBuildNumbers Parsing", func(t *testing.T, r *rig) {
		for _, result := range []bbtest.Result{bbtest.Successful, bbtest.Failed, bbtest.Errored, bbtest.Stopped, bbtest.Expired} {
			n := r.StartPipeline(bbtest.Pipeline{Queued: true, Custom: "nightly"})
			for _, step := range []func(int64){r.ResumePipeline, r.PausePipeline, r.HaltPipeline, r.ResumePipeline} {
				if run := r.run(n); run.Done || run.Failed {
					t.Errorf("a run that is %s has ended", run.Result)
				}
				step(n)
			}
			r.FinishPipeline(n, result)
			got := r.run(n)
			same(t, "run", got, forge.Run{
				ID: got.ID, SHA: got.SHA[:40], Ref: n, Number: n, Attempt: 1, Name: "nightly", Branch: "main", URL: r.PipelineURL(n),
				Done: true, Failed: result != bbtest.Successful, Result: strings.ToLower(string(result)), CreatedAt: epoch,
			})
		}
	})
}

func TestRerunAndTag(t *testing.T) {
	eitherWay(t, "RerunIsNewBuild NoBuildNumbers", func(t *testing.T, r *rig) {
		n := r.StartPipeline(bbtest.Pipeline{})
		r.FinishPipeline(n, bbtest.Failed)
		q := forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "pipelines", Branch: "main"}}
		first, err := r.runs(q)
		must(t, err)
		q.Tag = first.Tag
		r.busy(1)
		quiet, err := r.runs(q)
		must(t, err)
		same(t, "unchanged", quiet, forge.Batch[forge.Run]{Now: epoch, Tag: first.Tag})

		again := r.RerunPipeline(n)
		r.FinishPipeline(again, bbtest.Failed)
		changed, err := r.runs(q)
		must(t, err)
		latest := changed.Rows[len(changed.Rows)-1]
		same(t, "passes for the first attempt", latest.Number == n && latest.Attempt == 1, false)
		_, err = r.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: again, Attempt: latest.Attempt}})
		must(t, err)
		_, err = r.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: again, Attempt: 3}})
		fails(t, err, forge.NotFound, "attempt")
	})
}

func TestOldRunAmongDeletedOnes(t *testing.T) {
	eitherWay(t, "NoBuildNumbers", func(t *testing.T, r *rig) {
		r.busy(1200)
		for n := int64(400); n < 850; n++ {
			r.DeletePipeline(n)
		}
		for _, n := range []int64{1, 50, 51, 399, 850, 900, 901, 1100, 1101, 1200} {
			if cost := r.cost(func() { same(t, "number", r.run(n).Number, n) }); cost > 7 {
				t.Errorf("run %d took %d requests", n, cost)
			}
			same(t, "requests the second time", r.cost(func() { r.run(n) }), 1)
		}
		r.DeletePipeline(1)
		for _, n := range []int64{1, 500, 1201} {
			_, err := r.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: n}})
			fails(t, err, forge.NotFound)
		}
	})
}

func TestWorkflowTargets(t *testing.T) {
	eitherWay(t, "NewestFirst", func(t *testing.T, r *rig) {
		for _, spec := range []bbtest.Pipeline{
			{}, {Custom: "nightly"}, {Custom: "nightly", Branch: "retry"}, {Pull: r.pr}, {Tag: "main"}, {Custom: "main"},
		} {
			r.StartPipeline(spec)
		}
		same(t, "all", r.numbers("pipelines", "", -1), []int64{1, 2, 3, 4, 5, 6})
		same(t, "after 4", r.numbers("pipelines", "", 4), []int64{5, 6})
		same(t, "main", r.numbers("pipelines", "main", 0), []int64{1, 2, 6})
		same(t, "a pull request's branch", r.numbers("pipelines", "retry", 0), []int64{3, 4})
		same(t, "custom", r.numbers("pipelines/nightly", "", 0), []int64{2, 3})
		same(t, "custom on main", r.numbers("pipelines/nightly", "main", 0), []int64{2})
		same(t, "custom, named like a branch", r.numbers("pipelines/main", "", 0), []int64{6})
		for _, workflow := range []string{"ci.yml", "pipelines/", ""} {
			_, err := r.runs(forge.RunQuery{RunTarget: forge.RunTarget{Workflow: workflow}})
			fails(t, err, forge.NotFound, "acme/widgets:pipelines")
		}
		r.SetScopes(owner, bbtest.ScopePullRequest)
		_, err := r.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: 1}})
		fails(t, err, forge.Forbidden, `lacks the scope "read:pipeline:bitbucket"`)
	})
}

func TestBranchInABurst(t *testing.T) {
	for _, c := range []struct{ before, after int }{{0, 249}, {249, 0}, {0, 900}, {249, 900}, {900, 249}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := newRig(t, bbtest.Quirks{})
			r.busy(130)
			r.busy(c.before)
			n := r.StartPipeline(bbtest.Pipeline{})
			r.busy(c.after)
			same(t, "runs", r.numbers("pipelines", "main", 130), []int64{n})
			same(t, "runs, read again", r.numbers("pipelines", "main", 130), []int64{n})
		})
	}
}

func TestQuietBranchCostsOnePage(t *testing.T) {
	r := newRig(t, bbtest.Quirks{})
	last := r.StartPipeline(bbtest.Pipeline{})
	for range 8 {
		r.busy(80)
		same(t, "requests", r.cost(func() { same(t, "runs", r.numbers("pipelines", "main", last), nil) }), 1)
	}
	next := r.StartPipeline(bbtest.Pipeline{})
	same(t, "runs", r.numbers("pipelines", "main", last), []int64{next})
	same(t, "runs for an earlier watch", r.numbers("pipelines", "busy", next-3), []int64{next - 2, next - 1})
}

func TestFailedSteps(t *testing.T) {
	for quirks, names := range map[bbtest.Quirks][]string{{}: {"Unit", "Lint"}, {NoStepNames: true}: {"step 2", "step 3"}} {
		r := newRig(t, quirks)
		n := r.StartPipeline(bbtest.Pipeline{})
		r.FinishPipeline(n, bbtest.Errored, "Unit", "Lint")
		jobs, err := r.client.Runs.FailedJobs(t.Context(), r.Repo(), r.run(n))
		must(t, err)
		same(t, "names", each(jobs, func(c forge.Check) string { return c.Name }), names)
		same(t, "reason", jobs[0].Reason, "The configuration is not valid.")
		same(t, "links to the step", strings.HasPrefix(jobs[0].URL, r.PipelineURL(n)+"/steps/%7B"), true)
	}
}
