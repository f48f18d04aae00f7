package scenario

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

func TestLateChecksFailOnceAndGreenOnARerunIsReported(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.keepWatching("pr.ci.failed", "pr.ci.passed")
		s.expectSettled("")
		head := s.Push(s.pr)
		s.setCheck("test", failed)
		e := s.expectSettled("pr.ci.failed")[0]
		equal(s, "commit and checks", append(checkNames(e), e.SHA), []string{"test", head})
		s.setCheck("test", passed)
		s.expectSettled("pr.ci.passed")
	})
}

func TestNoChecksAreNeverGreen(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.watch()
		s.expectSettled("")
		s.clock.Advance(10 * time.Minute)
		equal(s, "reason", s.expectSettled("pr.ci.stuck")[0].Reason, "no checks")
		s.expectWatchCount(1)
	})
}

func TestAFastWorkflowGivesNoEarlyGreen(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.watch("pr.ci.completed")
		s.setCheck("lint", passed)
		s.expectNow("")
		s.setCheck("test", pending)
		s.expectSettled("")
		s.setCheck("test", passed)
		equal(s, "result", s.expectSettled("pr.ci.completed")[0].Details.Result, "success")
		s.expectWatchCount(0)
	})
}

func TestAMissingRequiredCheck(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.Require("e2e")
		s.setCheck("lint", passed)
		s.watch()
		s.expectSettled("")
		s.clock.Advance(10 * time.Minute)
		equal(s, "checks", checkNames(s.expectSettled("pr.ci.stuck")[0]), []string{"e2e"})
	}, github, gitea)
}

// Bitbucket does not name its required checks.
func TestAnUnmetRuleOnBitbucketIsNotReady(t *testing.T) {
	s := newFixture(t, bitbucket)
	s.Require("e2e")
	s.setCheck("lint", passed)
	s.watch("pr.ready")
	s.Review(reviewer, s.pr, "approve", "")
	s.expectSettled("")
	s.setCheck("e2e", passed)
	s.expectSettled("pr.ready")
}

func TestTwinsOfOneName(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.keepWatching("pr.ci.failed", "pr.ci.passed")
		var cancel func()
		if s.gh != nil {
			s.gh.StartRun(ghtest.RunSpec{Pull: s.pr, Event: "push", Jobs: []string{"test"}}).Finish("success")
			s.gh.StartRun(ghtest.RunSpec{Pull: s.pr, Jobs: []string{"test"}}).Finish("success")
			twin := s.gh.StartRun(ghtest.RunSpec{Pull: s.pr, Jobs: []string{"test"}})
			cancel = func() { twin.Finish("cancelled") }
		} else {
			s.bb.SetStatus(s.pr, bbtest.Status{Key: "push", Name: "test", State: "SUCCESSFUL"})
			s.bb.SetStatus(s.pr, bbtest.Status{Key: "pr", Name: "test", State: "INPROGRESS"})
			cancel = func() { s.bb.SetStatus(s.pr, bbtest.Status{Key: "pr", Name: "test", State: "STOPPED"}) }
		}
		s.expectSettled("")
		cancel()
		s.expectSettled("pr.ci.passed")
	})
}

func TestAFailureOvertakenByAPushIsStale(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		for _, keep := range []bool{false, true} {
			s.mustWatch(cycle.WatchRequest{On: []string{"pr.ci.failed"}, Keep: keep})
			old := s.Push(s.pr)
			s.setCheck("test", failed)
			s.pollWithoutDelivery()
			s.Push(s.pr)
			equal(s, "commit", s.expectNow("pr.ci.failed[stale]")[0].SHA, old)
		}
	})
}

func TestOneFailureIsOneNotice(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.subscribe()
		s.keepWatching()
		s.setCheck("test", failed)
		s.expectSettled("pr.ci.failed")
		for range 8 {
			s.setCheck("test", pending)
			s.expectNow("")
			s.setCheck("test", failed)
			s.expectSettled("")
			s.clock.Advance(5 * time.Minute)
		}
	})
}

func TestAWatchMadeForARerunHearsItsResult(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.setCheck("test", failed)
		s.clock.Advance(time.Minute)
		s.watch()
		equal(s, "ended", s.expectNow("pr.ci.failed")[0].Details.WatchEnded, true)
		s.expectContains(strings.Join(s.watch().Notes, ""), "already reported, and not repeated: pr.ci.failed")
		s.expectSettled("")
		s.setCheck("test", pending)
		s.expectNow("")
		s.setCheck("test", failed)
		s.expectSettled("pr.ci.failed")
		s.setCheck("test", pending)
		s.watch()
		s.setCheck("test", failed)
		s.expectSettled("pr.ci.failed")
		s.expectWatchCount(0)
	})
}

func TestFailingIsTheEarlySignal(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.keepWatching("pr.ci.failing", "pr.ci.failed")
		s.setCheck("lint", failed)
		s.setCheck("test", pending)
		s.expectNow("pr.ci.failing")
		s.clock.Advance(9 * time.Minute)
		s.expectNow("")
		s.setCheck("test", failed)
		equal(s, "checks", checkNames(s.expectSettled("pr.ci.failed")[0]), []string{"lint", "test"})
	})
}

func TestReasonsAndLogsArePassedOn(t *testing.T) {
	s := newFixture(t, github)
	s.keepWatching()
	s.gh.StartRun(ghtest.RunSpec{Pull: s.pr}).FailBilling("test")
	equal(s, "reason", s.expectSettled("pr.ci.failed")[0].Details.Checks[0].Reason, ghtest.BillingMessage)

	s.Push(s.pr)
	run := s.gh.StartRun(ghtest.RunSpec{Pull: s.pr})
	run.SetJob(ghtest.Job{Name: "test", Conclusion: "failure", Steps: []ghtest.Step{
		{Name: "test", Conclusion: "failure", Log: strings.Repeat("noise\n", 5000) + "\x1b[31mFAIL\x1b[0m TestLogin"},
	}})
	run.Finish("failure")
	check := s.expectSettled("pr.ci.failed")[0].Details.Checks[0]
	if s.expectContains(check.Log, "FAIL TestLogin"); len(check.Log) > 2048 || check.URL == "" {
		t.Errorf("got %+v, want a link and a short log", check)
	}

	s.pr = s.gh.OpenForkPull("stranger", "Fork", "fork")
	s.gh.StartRun(ghtest.RunSpec{Pull: s.pr}).AwaitApproval()
	s.watch()
	s.expectContains(s.expectSettled("pr.ci.stuck")[0].Reason, "must approve")
}

func TestHiddenChecksAreUnavailable(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.setCheck("test", failed)
		switch {
		case s.gh != nil:
			s.gh.MakePrivate()
			s.gh.Server.NewToken(writer, ghtest.Credential{FineGrained: true, NoChecks: true})
		case s.bb != nil:
			s.bb.Fail(bbtest.Fault{Path: "/statuses", Status: 403})
		default:
			s.tea.Inject(teatest.Fault{Path: "/status", Status: 403, Body: `{"message":"forbidden","url":"swagger"}`})
		}
		s.expectRefused(cycle.WatchRequest{On: []string{"pr.ci.failed"}}, "checks unavailable")
		s.subscribe()
		s.clock.Advance(time.Hour)
		s.expectContains(s.expectSettled("pr.ci.stuck")[0].Summary, "checks unavailable")
	})
}
