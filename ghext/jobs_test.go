package ghext_test

import (
	"slices"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

// endJobs ends one job named test for each conclusion, and then the run.
func endJobs(run *ghtest.Run, runConclusion string, conclusions ...string) {
	for _, conclusion := range conclusions {
		run.SetJob(ghtest.Job{Name: "test", Conclusion: conclusion})
	}
	run.Finish(runConclusion)
}

func TestJobsThatShareANameAreDistinct(t *testing.T) {
	for name, c := range map[string]struct {
		stage func(s *fixture, run *ghtest.Run)
		want  []string
	}{
		"failed, then skipped": {
			func(_ *fixture, run *ghtest.Run) { endJobs(run, "failure", "failure", "skipped") },
			[]string{"test failed", "test passed"},
		},
		"failed, then passed": {
			func(_ *fixture, run *ghtest.Run) { endJobs(run, "failure", "failure", "success") },
			[]string{"test failed", "test passed"},
		},
		"beside another failure": {func(_ *fixture, run *ghtest.Run) {
			run.SetJob(ghtest.Job{Name: "lint", Conclusion: "failure"})
			endJobs(run, "failure", "failure", "skipped")
		}, []string{"lint failed", "test failed", "test passed"}},
		"a re-run that passed": {func(_ *fixture, run *ghtest.Run) {
			endJobs(run, "failure", "failure")
			run.Rerun()
			endJobs(run, "success", "success")
		}, []string{"test passed"}},
		"a re-run in which only another job fails": {func(_ *fixture, run *ghtest.Run) {
			endJobs(run, "failure", "failure")
			run.Rerun()
			run.SetJob(ghtest.Job{Name: "lint", Conclusion: "failure"})
			endJobs(run, "failure", "success")
		}, []string{"lint failed", "test passed"}},
		"a failed run with no failed job": {
			func(_ *fixture, run *ghtest.Run) { endJobs(run, "failure", "success") },
			[]string{"CI failed", "test passed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, switches := range []ghtest.Switches{{}, {OldAttemptsVanish: true}, {UnknownFields: "runAttempt"}} {
				s := newCI(t, switches)
				c.stage(s, s.ci("pull_request", ""))
				assertEqual(t, "checks", s.checks(1), c.want)
			}
		})
	}
}

func TestARerunOfJobsThatShareANameHasTheRunsVerdict(t *testing.T) {
	for _, vanish := range []bool{false, true} {
		for _, c := range []struct{ first, second, run string }{
			{"failure", "skipped", "failure"},
			{"failure", "success", "failure"},
			{"skipped", "failure", "failure"},
			{"success", "failure", "failure"},
			{"success", "skipped", "success"},
			{"skipped", "success", "success"},
		} {
			s := newCI(t, ghtest.Switches{OldAttemptsVanish: vanish})
			run := s.ci("pull_request", "")
			endJobs(run, "failure", "failure", "skipped")
			run.Rerun()
			// The later of two queued jobs is the first to be set.
			endJobs(run, c.run, c.second, c.first)

			failed := slices.Contains(s.checks(1), "test failed")
			assertEqual(t, "failed after "+c.first+" and "+c.second, failed, c.run == "failure")
		}
	}
}

func TestARunOutsideTheRollupIsNotThePullRequestsCI(t *testing.T) {
	for name, stage := range map[string]func(s *fixture){
		"a failed deploy":     func(s *fixture) { s.ci("workflow_dispatch", "failure", "deploy") },
		"a deploy that waits": func(s *fixture) { s.ci("workflow_dispatch", "").SetJob(ghtest.Job{Name: "go", Status: "waiting"}) },
		"Copilot at work":     func(s *fixture) { s.ci("dynamic", "", "review") },
		"a held review run":   func(s *fixture) { s.ci("pull_request_review", "").AwaitApproval() },
	} {
		t.Run(name, func(t *testing.T) {
			for _, hidden := range []bool{false, true} {
				s := newFixture(t, ghtest.Switches{HeldSuitesHidden: hidden})
				s.AddWorkflow("ci.yml", "CI")
				s.OpenForkPull("stranger", "Work", "work")
				s.SetCheck(1, "test", forge.CheckPassed)
				stage(s)
				assertEqual(t, "checks", s.checks(1), []string{"test passed"})

				s.ci("pull_request", "").AwaitApproval()
				want := []string{"CI held a maintainer must approve this workflow run", "test passed"}
				assertEqual(t, "with the fork's own run held", s.checks(1), want)
			}
		})
	}
}

func TestAHeldReviewRunDoesNotReplaceOneInTheRollup(t *testing.T) {
	s := newCI(t)
	s.ci("pull_request_review", "failure", "gate")
	s.ci("pull_request_review", "").AwaitApproval()
	assertEqual(t, "checks", s.checks(1), []string{"gate failed"})
}

// namesOf lists the names of the checks that match.
func namesOf(checks []forge.Check, matches func(forge.Check) bool) []string {
	var names []string
	for _, check := range checks {
		if matches(check) {
			names = append(names, check.Name)
		}
	}
	return names
}

func TestChecksSayWhetherTheyAreRequiredSkippedOrCancelled(t *testing.T) {
	s := newCI(t)
	s.Require("test")
	s.SetRuleset(ghtest.Rules{Checks: []string{"legal"}})
	s.SetStatus(1, "legal", "success", "")
	s.StartRun(ghtest.RunSpec{Workflow: "docs.yml", Pull: 1}).Finish("skipped")
	s.StartRun(ghtest.RunSpec{Workflow: "slow.yml", Pull: 1}).Finish("cancelled")
	run := s.ci("pull_request", "")
	run.SetJob(ghtest.Job{Name: "deploy", Conclusion: "skipped"})
	run.SetJob(ghtest.Job{Name: "e2e", Conclusion: "cancelled"})
	endJobs(run, "failure", "failure")

	checks := s.pull(1).Checks
	cancelled := func(c forge.Check) bool { return c.Cancelled && c.State == forge.CheckFailed }
	skipped := func(c forge.Check) bool { return c.Skipped && c.State == forge.CheckPassed }
	assertEqual(t, "required", namesOf(checks, func(c forge.Check) bool { return c.Required }), []string{"legal", "test"})
	assertEqual(t, "skipped", namesOf(checks, skipped), []string{"deploy", "docs"})
	assertEqual(t, "cancelled", namesOf(checks, cancelled), []string{"e2e", "slow"})

	runs, err := s.Runs.Runs(s.ctx, s.repo, forge.RunQuery{RunTarget: forge.RunTarget{Run: run.ID}})
	s.must(err)
	jobs, err := s.Runs.FailedJobs(s.ctx, s.repo, runs.Rows[0])
	s.must(err)
	assertEqual(t, "failed jobs", len(jobs), 2)
	assertEqual(t, "cancelled jobs", namesOf(jobs, cancelled), []string{"e2e"})
}
