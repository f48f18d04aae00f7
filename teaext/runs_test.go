package teaext_test

import (
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/teaext/teatest"
)

func TestRunFromQueuedToFailed(t *testing.T) {
	w, asWriter := newRepo(t)
	// Another repository's run makes the numbers differ from the ids.
	other := gitea.NewRepo(t)
	other.AddWorkflow("ci.yml", "workflow_dispatch")
	other.Dispatch("ci.yml")

	runs := w.Client(owner, newEnv()).Runs
	w.AddWorkflow("ci.yml", "workflow_dispatch")
	w.Dispatch("ci.yml")
	query := forge.RunQuery{RunTarget: forge.RunTarget{Run: 1}}
	queued := must(runs.Runs(t.Context(), w.Repo(), query))(t)
	if run := queued.Rows[0]; run.Done || run.Ref != 1 || run.ID == "1" || run.Attempt != 1 || run.Name != "ci.yml" || run.Branch != "main" {
		t.Errorf("got %+v, want run 1 of ci.yml, queued on main", run)
	}

	query.Tag = queued.Tag
	before := w.Requests()
	same := must(runs.Runs(t.Context(), w.Repo(), query))(t)
	assertEqual(t, "unchanged run", same, forge.Batch[forge.Run]{Tag: queued.Tag, Now: same.Now})
	assertEqual(t, "its requests", w.Requests()-before, 1)

	w.FinishJob(false, "compiling", "boom")
	run := must(runs.Runs(t.Context(), w.Repo(), query))(t).Rows[0]
	if !run.Done || !run.Failed || run.Result != "failure" {
		t.Errorf("got %+v, want a failure", run)
	}
	jobs := must(runs.FailedJobs(t.Context(), w.Repo(), run))(t)
	if len(jobs) != 1 || jobs[0].Name != "test" || !strings.HasPrefix(jobs[0].URL, run.URL) {
		t.Fatalf("got %+v, want the job test", jobs)
	}
	assertEqual(t, "log", must(asWriter.Pulls.Explain(t.Context(), w.Repo(), jobs[0]))(t).Log, "compiling\nboom")

	_, err := runs.Runs(t.Context(), w.Repo(), forge.RunQuery{RunTarget: forge.RunTarget{Run: 9}})
	assertError(t, err, forge.NotFound, "no run 9")
	_, err = runs.Runs(t.Context(), w.Repo(), forge.RunQuery{RunTarget: forge.RunTarget{Run: 1, Attempt: 2}})
	assertError(t, err, forge.Refused, "latest attempt")
	_, err = asWriter.Runs.Runs(t.Context(), w.Repo(), query)
	assertError(t, err, forge.Forbidden, "owners only")
}

func TestRunsOfAWorkflow(t *testing.T) {
	w, _ := newRepo(t)
	runs := w.Client(owner, newEnv()).Runs
	numbers := func(file, branch string, after int64) (found []int64) {
		t.Helper()
		for _, run := range must(runs.Runs(t.Context(), w.Repo(), forge.RunQuery{RunTarget: forge.RunTarget{Workflow: file, Branch: branch}, After: after}))(t).Rows {
			found = append(found, run.Number)
		}
		return found
	}
	w.AddWorkflow("ci.yml", "workflow_dispatch")
	w.AddWorkflow("docs.yml", "workflow_dispatch")
	assertEqual(t, "before any run", numbers("ci.yml", "", -1), nil)
	for _, file := range []string{"ci.yml", "docs.yml", "ci.yml"} {
		w.Dispatch(file)
	}
	before := w.Requests()
	assertEqual(t, "newest", numbers("ci.yml", "", -1), []int64{3, 1})
	assertEqual(t, "its requests", w.Requests()-before, 1)
	assertEqual(t, "after the first", numbers("ci.yml", "main", 1), []int64{3})
	assertEqual(t, "on another branch", numbers("ci.yml", "other", 0), nil)
	_, err := runs.Runs(t.Context(), w.Repo(), forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "cl.yml"}, After: -1})
	assertError(t, err, forge.NotFound, "no workflow")
}

func TestExplainAddsTheLogOfAnActionsCheck(t *testing.T) {
	w, asWriter := newRepo(t)
	asOwner := w.Client(owner, newEnv())
	w.AddWorkflow("ci.yml", "pull_request")
	number := w.OpenPull(writer, "change", "work")
	w.FinishJob(false, "\x1b[31mFAIL\x1b[0m TestLogin", "  ❌  Failure - Main make test", "cleaning up")
	check := snapshot(t, asOwner, w.Repo(), number).Checks[0]
	if check.State != forge.CheckFailed || !strings.HasPrefix(check.URL, "http://"+w.Repo().String()+"/actions/runs/1/") {
		t.Fatalf("got %+v, want a failure with an absolute link", check)
	}
	assertEqual(t, "log", must(asOwner.Pulls.Explain(t.Context(), w.Repo(), check))(t).Log, "FAIL TestLogin")
	assertEqual(t, "check for a login that cannot list runs", must(asWriter.Pulls.Explain(t.Context(), w.Repo(), check))(t), check)
}

func TestRerunIsReportedAsANewAttempt(t *testing.T) {
	w, _ := newRepo(t)
	w.AddWorkflow("ci.yml", "workflow_dispatch")
	watch := func(target forge.RunTarget) *runWatcher {
		return watchRuns(t, w.Client(owner, newEnv()), w.Repo(), target)
	}
	workflow := watch(forge.RunTarget{Workflow: "ci.yml"})
	w.Dispatch("ci.yml")
	one := watch(forge.RunTarget{Run: 1})
	bothTold := func(want ...string) {
		t.Helper()
		workflow.expectNotices(want...)
		one.expectNotices(want...)
	}
	w.FinishJob(false, "boom")
	workflow.expectNotices("1/1 failure")
	assertEqual(t, "log", one.expectNotices("1/1 failure")[0].Details.Checks[0].Log, "boom")

	w.Rerun(1)
	w.FinishJob(false, "boom again")
	bothTold("1/2 failure")
	bothTold()

	w.Rerun(1)
	bothTold()
	w.FinishJob(true)
	bothTold("1/3 success")
	bothTold()

	watch(forge.RunTarget{Run: 1}).expectNotices("1/3 success")
	watch(forge.RunTarget{Run: 1, Attempt: 3}).expectNotices("1/3 success")
}

func TestPullRequestRunCountsForItsHeadBranch(t *testing.T) {
	w, _ := newRepo(t)
	w.AddWorkflow("ci.yml", "pull_request")
	watcher := watchRuns(t, w.Client(owner, newEnv()), w.Repo(), forge.RunTarget{Workflow: "ci.yml", Branch: "work"})

	w.OpenForkPull(reviewer, "work")
	w.FinishJob(false)
	watcher.expectNotices()

	w.OpenPull(writer, "change", "work")
	w.FinishJob(true)
	w.API(owner, "DELETE", "branches/work", nil)
	assertEqual(t, "branch", watcher.expectNotices("2/1 success")[0].Details.Branch, "work")
	watcher.expectIdle(w.Requests)
}

func testWorkflowAmongThousandsOfRuns(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	w.AddWorkflow("ci.yml", "workflow_dispatch")
	w.BulkRuns("other.yml", 3000)
	watcher := watchRuns(t, w.Client(owner, newEnv()), w.Repo(), forge.RunTarget{Workflow: "ci.yml"})
	watcher.expectIdle(w.Requests)

	// The run leaves the first page before it is seen, and finishes there.
	w.Dispatch("ci.yml")
	w.BulkRuns("other.yml", 60)
	watcher.expectNotices()
	w.FinishJob(false)
	watcher.expectNotices("3001/1 failure")
	watcher.expectNotices()
	w.BulkRuns("other.yml", 5)
	watcher.expectIdle(w.Requests)

	w.Rerun(3001)
	w.FinishJob(true)
	watcher.expectNotices("3001/2 success")
	watcher.expectIdle(w.Requests)
}
