package ghext_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func (s *fixture) checks(number int) (lines []string) {
	s.t.Helper()
	for _, check := range s.pull(number).Checks {
		lines = append(lines, strings.TrimSpace(check.Name+" "+string(check.State)+" "+check.Reason))
	}
	slices.Sort(lines)
	return lines
}

// ci starts the workflow CI on pull request 1, and ends it if there is a conclusion.
func (s *fixture) ci(event, conclusion string, jobs ...string) *ghtest.Run {
	run := s.StartRun(ghtest.RunSpec{Workflow: "ci.yml", Pull: 1, Event: event, Jobs: jobs})
	if conclusion != "" {
		run.Finish(conclusion)
	}
	return run
}

func newCI(t *testing.T, switches ...ghtest.Switches) *fixture {
	t.Helper()
	s := newFixture(t, switches...)
	s.AddWorkflow("ci.yml", "CI")
	s.OpenPull(owner, "Work", "work")
	return s
}

func TestWhichChecksCount(t *testing.T) {
	const pr, push = "pull_request", "push"
	for name, c := range map[string]struct {
		stage func(s *fixture)
		want  []string
	}{
		"none":                            {func(*fixture) {}, nil},
		"an app's empty suite":            {func(s *fixture) { s.AddEmptySuite(1, "coverage") }, nil},
		"a workflow with no jobs yet":     {func(s *fixture) { s.ci(push, "success", "lint"); s.ci(pr, "") }, []string{"CI pending", "lint passed"}},
		"a workflow abandoned in a queue": {func(s *fixture) { s.ci(pr, ""); s.clock.Advance(2 * time.Hour) }, nil},
		"a job long in a queue":           {func(s *fixture) { s.ci(pr, "", "test"); s.clock.Advance(2 * time.Hour) }, []string{"test pending"}},
		"between two jobs": {
			func(s *fixture) { s.ci(pr, "").SetJob(ghtest.Job{Name: "build", Conclusion: "success"}) },
			[]string{"CI pending", "build passed"},
		},
		"one name from two events": {func(s *fixture) { s.ci(push, "success", "test"); s.ci(pr, "", "test") }, []string{"test passed", "test pending"}},
		"one name from two workflows": {func(s *fixture) {
			s.ci(pr, "failure", "test")
			s.StartRun(ghtest.RunSpec{Workflow: "other.yml", Pull: 1, Jobs: []string{"test"}}).Finish("success")
		}, []string{"test failed", "test passed"}},
		"red, then a queued re-run":      {func(s *fixture) { s.ci(pr, "failure", "test").Rerun() }, []string{"test pending"}},
		"red, then green on a re-run":    {func(s *fixture) { r := s.ci(pr, "failure", "test"); r.Rerun(); r.Finish("success") }, []string{"test passed"}},
		"red, then green in a new run":   {func(s *fixture) { s.ci(pr, "failure", "test", "old"); s.ci(pr, "success", "test") }, []string{"test passed"}},
		"red, then a skipped run":        {func(s *fixture) { s.ci(pr, "failure", "test"); s.ci(pr, "skipped", "test") }, []string{"test failed"}},
		"green, then a cancelled twin":   {func(s *fixture) { s.ci(pr, "success", "test"); s.ci(pr, "cancelled", "test") }, []string{"test passed"}},
		"green, then an empty cancelled": {func(s *fixture) { s.ci(pr, "success", "test"); s.ci(pr, "cancelled") }, []string{"test passed"}},
		"cancelled for a run to come":    {func(s *fixture) { s.ci(pr, "cancelled", "test"); s.ci(pr, "") }, []string{"CI pending"}},
		"cancelled alone":                {func(s *fixture) { s.ci(pr, "cancelled", "test") }, []string{"test failed cancelled"}},
		"cancelled twice before any job": {func(s *fixture) { s.ci(pr, "cancelled"); s.ci(pr, "cancelled") }, []string{"CI failed cancelled"}},
		"a broken workflow file":         {func(s *fixture) { s.ci(pr, "startup_failure") }, []string{"CI failed startup failure"}},
		"lint fails while tests run": {
			func(s *fixture) { s.ci(pr, "", "test").SetJob(ghtest.Job{Name: "lint", Conclusion: "failure"}) },
			[]string{"lint failed", "test pending"},
		},
		"a deployment gate": {
			func(s *fixture) { s.ci(pr, "").SetJob(ghtest.Job{Name: "deploy", Status: "waiting"}) },
			[]string{"deploy held waits for a deployment to be approved"},
		},
		"every conclusion": {func(s *fixture) {
			for _, word := range []string{"neutral", "skipped", "stale", "timed_out"} {
				s.SetCheckRun(1, "app", ghtest.Job{Name: word, Conclusion: word})
			}
		}, []string{"neutral passed", "skipped passed", "stale failed stale", "timed_out failed timed out"}},
		"statuses": {func(s *fixture) {
			s.SetStatus(1, "a", "failure", "")
			s.SetStatus(1, "a", "success", "")
			s.SetStatus(1, "b", "error", "no agent")
			s.SetStatus(1, "c", "pending", "")
		}, []string{"a passed", "b failed no agent", "c pending"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, vanish := range []bool{false, true} {
				s := newCI(t, ghtest.Switches{OldAttemptsVanish: vanish})
				c.stage(s)
				assertEqual(t, "checks", s.checks(1), c.want)
			}
		})
	}
}

func TestRequiredChecksComeFromProtectionAndRulesets(t *testing.T) {
	s := newCI(t)
	s.Require("e2e", "lint")
	s.SetRuleset(ghtest.Rules{Checks: []string{"audit", "e2e"}})
	s.SetCheck(1, "lint", forge.CheckPassed)
	for _, as := range []forgetest.User{owner, writer, reader, "helper[bot]"} {
		s.restart(as)
		assertEqual(t, "missing for "+string(as), s.pull(1).Missing, []string{"audit", "e2e"})
	}
}

func TestAForksRunThatAwaitsApprovalIsHeld(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		s := newFixture(t, ghtest.Switches{HeldSuitesHidden: hidden})
		s.AddWorkflow("ci.yml", "CI")
		s.OpenForkPull("stranger", "Work", "work")
		s.ci("pull_request_target", "success", "label")
		run := s.ci("pull_request", "")
		run.AwaitApproval()
		for range 2 {
			assertEqual(t, "checks", s.checks(1), []string{"CI held a maintainer must approve this workflow run", "label passed"})
		}
		if charged := s.Server.Charged(ghtest.Core); charged > 1 {
			t.Errorf("asking twice was charged %d times", charged)
		}
		run.SetJob(ghtest.Job{Name: "test"})
		assertEqual(t, "checks once approved", s.checks(1), []string{"label passed", "test pending"})
	}
}

func TestHiddenChecksAreUnavailableNotAbsent(t *testing.T) {
	s := newCI(t)
	s.MakePrivate()
	s.Require("test")
	s.SetCheck(1, "test", forge.CheckFailed)
	s.SetStatus(1, "lint", "success", "")
	s.Server.NewToken(writer, ghtest.Credential{FineGrained: true, NoChecks: true})
	s.restart(writer)
	if pull := s.pull(1); pull.ChecksUnavailable == "" || pull.Checks != nil || pull.Missing != nil || pull.Title != "Work" {
		t.Errorf("snapshot = %+v", pull)
	}
}

func (s *fixture) explain() forge.Check {
	s.t.Helper()
	check, err := s.Pulls.Explain(s.ctx, s.repo, s.pull(1).Checks[0])
	s.must(err)
	return check
}

func TestExplainPassesOnABillingFailure(t *testing.T) {
	s := newCI(t)
	s.ci("", "").FailBilling("test")
	check := s.explain()
	assertEqual(t, "reason and log", []string{check.Reason, check.Log}, []string{ghtest.BillingMessage, ""})
}

func TestExplainQuotesTheFailedStepAndKeepsTheTokenHome(t *testing.T) {
	s := newCI(t)
	run := s.ci("", "")
	run.SetJob(ghtest.Job{Name: "test", Conclusion: "failure", Annotations: []string{"Process completed with exit code 1."}, Steps: []ghtest.Step{
		{Name: "build", Conclusion: "success", Log: "built"},
		{Name: "test", Conclusion: "failure", Log: "\x1b[31mFAIL\x1b[0m TestSession"},
		{Name: "upload", Conclusion: "success", Log: "uploaded"},
	}})
	run.Finish("failure")
	var downloads int
	s.rewrite(func(r *http.Request, resp *http.Response) {
		if r.URL.Host != "api."+ghtest.Host {
			downloads++
			assertEqual(t, "credential sent to "+r.URL.Host, r.Header.Get("Authorization"), "")
			// More than any answer that may be held whole.
			resp.Body = io.NopCloser(io.MultiReader(io.LimitReader(endlessReader{}, forge.MaxResponse+1), strings.NewReader("\n"), resp.Body))
		}
	})
	check := s.explain()
	assertEqual(t, "reason and log", []string{check.Reason, check.Log}, []string{"", "FAIL TestSession\nError: Process completed with exit code 1."})
	assertEqual(t, "downloads", downloads, 1)

	s.Server.NewToken(writer, ghtest.Credential{FineGrained: true, NoActions: true})
	s.restart(writer)
	assertEqual(t, "the log without the Actions permission", s.explain().Log, "")
}
