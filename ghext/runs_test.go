package ghext_test

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

// runs reads with the query's tag and hands the new one back to it.
func (s *fixture) runs(query *forge.RunQuery) (lines []string) {
	s.t.Helper()
	batch, err := s.Runs.Runs(s.ctx, s.repo, *query)
	s.must(err)
	query.Tag = batch.Tag
	for _, run := range batch.Rows {
		lines = append(lines, fmt.Sprintf("%d.%d %s done=%t failed=%t", run.Number, run.Attempt, run.Result, run.Done, run.Failed))
	}
	return lines
}

func (s *fixture) wantUnchanged(query *forge.RunQuery) {
	s.t.Helper()
	tag := query.Tag
	assertEqual(s.t, "charged for no change", s.cost(func() { assertEqual(s.t, "rows", s.runs(query), nil) }).Charged, 0)
	assertEqual(s.t, "tag", query.Tag, tag)
}

func (s *fixture) addManyRuns(n int) {
	for range n {
		s.StartRun(ghtest.RunSpec{}).Finish("success")
	}
}

func TestARunAndItsAttempts(t *testing.T) {
	s := newFixture(t)
	run := s.StartRun(ghtest.RunSpec{Jobs: []string{"test"}})
	latest := &forge.RunQuery{RunTarget: forge.RunTarget{Run: run.ID}}
	assertEqual(t, "queued", s.runs(latest), []string{"1.1 queued done=false failed=false"})
	s.wantUnchanged(latest)
	run.Finish("cancelled")
	assertEqual(t, "cancelled", s.runs(latest), []string{"1.1 cancelled done=true failed=true"})
	run.Rerun()
	run.Finish("success")
	assertEqual(t, "re-run", s.runs(latest), []string{"1.2 success done=true failed=false"})
	first := &forge.RunQuery{RunTarget: forge.RunTarget{Run: run.ID, Attempt: 1}, Tag: latest.Tag}
	assertEqual(t, "first attempt", s.runs(first), []string{"1.1 cancelled done=true failed=true"})
	run.Delete()
	_, err := s.Runs.Runs(s.ctx, s.repo, *latest)
	s.assertError(err, forge.NotFound, "run")
}

func TestFailedJobsAreThoseOfTheAttempt(t *testing.T) {
	s := newFixture(t)
	run := s.StartRun(ghtest.RunSpec{})
	for i := range 110 {
		run.SetJob(ghtest.Job{Name: fmt.Sprint("shard ", i), Conclusion: "success"})
	}
	run.SetJob(ghtest.Job{Name: "last", Conclusion: "failure", Annotations: []string{"out of disk"}})
	run.Finish("failure")
	batch, err := s.Runs.Runs(s.ctx, s.repo, forge.RunQuery{RunTarget: forge.RunTarget{Run: run.ID}})
	s.must(err)
	run.Rerun()
	jobs, err := s.Runs.FailedJobs(s.ctx, s.repo, batch.Rows[0])
	if err != nil || len(jobs) != 1 || jobs[0].Name != "last" || jobs[0].URL == "" {
		t.Fatalf("jobs = %+v, %v", jobs, err)
	}
	explained, err := s.Pulls.Explain(s.ctx, s.repo, jobs[0])
	s.must(err)
	assertEqual(t, "reason", explained.Reason, "out of disk")
}

func TestABurstOfRunsIsReadInFull(t *testing.T) {
	for _, reversed := range []bool{false, true} {
		s := newFixture(t, ghtest.Switches{RunsOldestFirst: reversed})
		s.addManyRuns(120)
		query := &forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "ci.yml"}, After: -1}
		newest := s.runs(query)
		assertEqual(t, "the newest", newest[len(newest)-1], "120.1 success done=true failed=false")
		query.After = 120
		s.wantUnchanged(query)

		slow := s.StartRun(ghtest.RunSpec{})
		s.addManyRuns(249)
		assertEqual(t, "rows", len(s.runs(query)), 250)
		s.wantUnchanged(query)
		slow.Finish("failure")
		assertEqual(t, "a change on the last page", s.runs(query)[0], "121.1 failure done=true failed=true")
		query.After = 0
		assertEqual(t, "rows from further back", len(s.runs(query)), 370)
	}
}

func TestAQuietBranchOfABusyWorkflowStaysCheap(t *testing.T) {
	s := newFixture(t, ghtest.Switches{FilteredRunsLag: 24 * time.Hour})
	s.Commit("release", "file", "text")
	release := ghtest.RunSpec{Branch: "release"}
	s.StartRun(release).Finish("success")
	s.addManyRuns(900)
	s.clock.Advance(48 * time.Hour)
	query := &forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "ci.yml", Branch: "release"}, After: -1}
	assertEqual(t, "the last run", s.runs(query), []string{"1.1 success done=true failed=false"})
	query.After = 1
	assertEqual(t, "looking back", s.cost(func() { assertEqual(t, "rows", s.runs(query), nil) }).Charged, 6)
	s.wantUnchanged(query)

	run := s.StartRun(release)
	s.addManyRuns(10)
	cost := s.cost(func() {
		assertEqual(t, "a run too new for the filter", s.runs(query), []string{"902.1 queued done=false failed=false"})
	})
	assertEqual(t, "charged", cost.Charged, 2)
	s.addManyRuns(300)
	s.runs(query)
	run.Finish("failure")
	assertEqual(t, "a run that sank", s.runs(query), []string{"902.1 failure done=true failed=true"})
}

func TestAForksBranchIsNotTheRepositorys(t *testing.T) {
	s := newFixture(t)
	s.StartRun(ghtest.RunSpec{Pull: s.OpenForkPull("stranger", "Change", "main")}).Finish("failure")
	s.addManyRuns(1)
	query := &forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "ci.yml", Branch: "main"}}
	assertEqual(t, "runs of main", s.runs(query), []string{"2.1 success done=true failed=false"})
	query.Branch = ""
	assertEqual(t, "runs of any branch", len(s.runs(query)), 2)
}
