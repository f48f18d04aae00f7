package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

// run is a run on either stand-in, with one job, "test".
type run struct {
	forge.RunTarget
	number int64
	// end takes GitHub's words: success, failure or cancelled.
	end           func(result string)
	rerun, remove func()
}

func (s *fixture) startRun(branch string) run {
	s.clock.Advance(time.Second)
	if s.gh != nil {
		if branch != "main" {
			s.gh.Commit(branch, "file", "text")
		}
		r := s.gh.StartRun(ghtest.RunSpec{Branch: branch, Jobs: []string{"test"}})
		return run{forge.RunTarget{Run: r.ID}, int64(r.Number), r.Finish, r.Rerun, r.Delete}
	}
	n := s.bb.StartPipeline(bbtest.Pipeline{Branch: branch})
	end := func(result string) {
		s.bb.FinishPipeline(n, map[string]bbtest.Result{"success": bbtest.Successful, "failure": bbtest.Failed, "cancelled": bbtest.Stopped}[result], "test")
	}
	return run{forge.RunTarget{Run: n}, n, end, func() { s.bb.RerunPipeline(n) }, func() { s.bb.DeletePipeline(n) }}
}

func (s *fixture) workflow(branch string) forge.RunTarget {
	if s.bb != nil {
		return forge.RunTarget{Workflow: "pipelines", Branch: branch}
	}
	return forge.RunTarget{Workflow: "ci.yml", Branch: branch}
}

func (s *fixture) runRequest(target forge.RunTarget, keep bool, on ...string) cycle.WatchRequest {
	return cycle.WatchRequest{Subject: ref.Ref{Repo: s.Repo(), Run: target}, Keep: keep, On: on}
}

func TestOneRun(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		r := s.startRun("main")
		s.expectRefused(s.runRequest(r.RunTarget, false, "pr.merged"), "choose from ci.run.completed, ci.run.failed")
		s.expectRefused(s.runRequest(forge.RunTarget{Run: 987654}, false), "cannot watch")
		s.expectRefused(s.runRequest(forge.RunTarget{Workflow: "absent.yml"}, false), "cannot watch")
		s.mustWatch(s.runRequest(r.RunTarget, false, "ci.run.failed", "github.workflow_run.failed", "github.workflow_run.completed"))
		s.expectNow("")
		r.end("cancelled")
		e := s.expectNow("ci.run.failed")[0]
		equal(s, "run", e.Details.Run, 1)
		equal(s, "attempt", e.Details.Attempt, 1)
		equal(s, "jobs", checkNames(e), []string{"test"})
		s.expectContains(e.Details.Checks[0].URL, "://")
		r.rerun()
		r.end("failure")
		s.expectNow("")

		r = s.startRun("main")
		r.end("success")
		s.mustWatch(s.runRequest(r.RunTarget, false, "ci.run.failed"))
		s.expectNow("watch.ended")
		s.mustWatch(s.runRequest(r.RunTarget, false))
		s.expectNow("ci.run.completed")

		r = s.startRun("main")
		s.mustWatch(s.runRequest(r.RunTarget, false))
		r.remove()
		s.expectFailedRead("")
		s.expectNow("watch.ended")
		s.expectWatchCount(0)
	})
}

func TestAFailedRunQuotesTheLogsOfItsFirstJobs(t *testing.T) {
	s := newFixture(t, github)
	r := s.gh.StartRun(ghtest.RunSpec{Branch: "main"})
	s.mustWatch(s.runRequest(forge.RunTarget{Run: r.ID}, false))
	steps := []ghtest.Step{{Name: "test", Conclusion: "failure", Log: "boom"}}
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		r.SetJob(ghtest.Job{Name: name, Conclusion: "failure", Steps: steps})
	}
	r.Finish("failure")
	var explained []string
	for _, job := range s.expectNow("ci.run.failed")[0].Details.Checks {
		if job.Log != "" {
			explained = append(explained, job.Name)
		}
	}
	equal(s, "jobs with a log", explained, []string{"a", "b", "c", "d", "e"})
}

func TestAKeptWatchReportsEachAttempt(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		r := s.startRun("main")
		first := s.asAgent("first", writer)
		first.mustWatch(s.runRequest(forge.RunTarget{Run: r.Run, Attempt: 1}, true))
		s.mustWatch(s.runRequest(r.RunTarget, true))
		r.end("failure")
		s.expectSettled("ci.run.failed")
		first.expectNow("ci.run.failed")
		first.expectWatchCount(0)
		r.rerun()
		r.end("success")
		equal(s, "attempt", s.expectSettled("ci.run.completed")[0].Details.Attempt, 2)
		if s.gh == nil {
			return // Bitbucket shows only the latest attempt.
		}
		for range 2 {
			r.rerun()
			r.end("failure")
		}
		s.expectSettled("ci.run.failed ci.run.failed")
	})
}

func TestTheNextRunOfAWorkflow(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		old, running := s.startRun("main"), s.startRun("main")
		old.end("failure")
		fast := *s.agent.Machine
		fast.Clock = skewedClock{s.clock, time.Hour}
		s.agent.Machine = &fast
		notes := strings.Join(s.mustWatch(s.runRequest(s.workflow("main"), false)).Notes, "")
		s.expectContains(notes, fmt.Sprintf("run 2 is in progress and will not count; to follow it, watch %s:run/%d", s.Repo(), running.Run))
		running.end("failure")
		old.rerun()
		old.end("failure")
		s.startRun("other").end("failure")
		s.expectSettled("")
		next := s.startRun("main")
		s.expectNow("")
		equal(s, "state", s.status().Watches[0].State, "running")
		next.remove()
		s.expectNow("")
		equal(s, "state", s.status().Watches[0].State, "waiting")
		s.startRun("main").end("success")
		equal(s, "run", s.expectNow("ci.run.completed")[0].Details.Run, 5)
		s.expectWatchCount(0)
	})
}

type skewedClock struct {
	forge.Clock
	by time.Duration
}

func (c skewedClock) Now() time.Time { return c.Clock.Now().Add(c.by) }

func TestABurstIsReadInFull(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.startRun("main").end("success")
		s.mustWatch(s.runRequest(s.workflow(""), true))
		quiet := s.asAgent("quiet", writer)
		quiet.mustWatch(s.runRequest(s.workflow("release"), false))
		slow := s.startRun("main")
		for range 99 {
			s.startRun("main").end("success")
		}
		s.expectSettled(strings.TrimSpace(strings.Repeat("ci.run.completed ", 99)))
		s.clock.Advance(time.Hour)
		slow.end("failure")
		equal(s, "run", s.expectSettled("ci.run.failed")[0].Details.Run, slow.number)

		for i := range 600 {
			s.startRun(map[bool]string{true: "release", false: "main"}[i == 149]).end("success")
		}
		equal(s, "the 250th run after the watch", quiet.expectNow("ci.run.completed")[0].Details.Run, 251)
	})
}

func TestUnchangedRunsCostNoQuota(t *testing.T) {
	s := newFixture(t, github)
	s.mustWatch(s.runRequest(s.startRun("main").RunTarget, false))
	s.mustWatch(s.runRequest(s.workflow(""), false))
	for range 2 {
		s.clock.Advance(5 * time.Minute)
		s.expectSettled("")
	}
	before := s.gh.Server.Charged()
	s.expectSettled("")
	equal(s, "charged", s.gh.Server.Charged()-before, 0)
}

func TestCustomPipelinesScopesAndCaps(t *testing.T) {
	s := newFixture(t, bitbucket)
	s.bb.SetScopes(writer, bbtest.ScopeUser, bbtest.ScopeRepository, bbtest.ScopePullRequest)
	nightly := s.runRequest(forge.RunTarget{Workflow: "pipelines/nightly", Branch: "main"}, false)
	s.expectRefused(nightly, bbtest.ScopePipeline)
	s.bb.SetScopes(writer)
	s.mustWatch(nightly)
	s.startRun("main").end("failure")
	s.bb.FinishPipeline(s.bb.StartPipeline(bbtest.Pipeline{Branch: "other", Custom: "nightly"}), bbtest.Failed)
	s.expectNow("")
	s.bb.FinishPipeline(s.bb.StartPipeline(bbtest.Pipeline{Branch: "main", Custom: "nightly"}), bbtest.Expired)
	equal(s, "result", s.expectNow("ci.run.failed")[0].Details.Result, "expired")

	s.watchMany(10)
	for range 5 {
		s.mustWatch(s.runRequest(s.startRun("main").RunTarget, false))
	}
	other := s.asAgent("other", writer)
	other.expectRefused(cycle.WatchRequest{}, "10 pull requests")
	other.expectRefused(s.runRequest(s.workflow(""), false), "5 runs")

	s.clock.Advance(time.Hour)
	before := s.Requests()
	s.follow(time.Hour - time.Second)
	if spent := s.Requests() - before; spent < 500 || spent > 800 {
		t.Errorf("an hour at both caps took %d requests, want 500 to 800", spent)
	}
	before = s.Requests()
	s.expectNow("")
	if early := s.Requests() - before; early > 45 {
		t.Errorf("a plain cycle on a low budget took %d requests", early)
	}
}

func TestGiteaActions(t *testing.T) {
	s := newFixture(t, gitea)
	s.tea.AddWorkflow("ci.yml", "workflow_dispatch")
	s.tea.Dispatch("ci.yml")
	s.expectRefused(s.runRequest(s.workflow(""), false), "owners only")
	s = s.asAgent("owner", owner)
	s.expectRefused(s.runRequest(forge.RunTarget{Workflow: "absent.yml"}, false), "no workflow")
	s.expectContains(strings.Join(s.mustWatch(s.runRequest(s.workflow("main"), false)).Notes, ""), ":run/1")
	s.mustWatch(s.runRequest(forge.RunTarget{Run: 1}, false))
	s.expectNow("")
	s.tea.FinishJob(false, "boom")
	equal(s, "jobs", checkNames(s.expectNow("ci.run.failed")[0]), []string{"test"})
	s.tea.Dispatch("ci.yml")
	s.tea.FinishJob(true)
	equal(s, "run", s.expectNow("ci.run.completed")[0].Details.Run, 2)
	s.expectWatchCount(0)
}
