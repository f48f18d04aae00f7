package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
	"gh-monitor/ghext/ghtest"
)

func TestASkippedTwinHidesNoFailure(t *testing.T) {
	s := newFixture(t, github)
	s.keepWatching()
	run := s.gh.StartRun(ghtest.RunSpec{Pull: s.pr})
	run.SetJob(ghtest.Job{Name: "test", Conclusion: "failure"})
	run.SetJob(ghtest.Job{Name: "test", Conclusion: "skipped"})
	run.Finish("failure")
	s.expectSettled("pr.ci.failed")
}

func TestRunsOutsideTheRollupAreNotThePullRequestsCI(t *testing.T) {
	s := newFixture(t, github)
	s.keepWatching()
	s.gh.StartRun(ghtest.RunSpec{Pull: s.pr, Workflow: "deploy.yml", Event: "workflow_dispatch", Jobs: []string{"deploy"}}).Finish("failure")
	s.gh.StartRun(ghtest.RunSpec{Pull: s.pr, Workflow: "copilot.yml", Event: "dynamic", Jobs: []string{"review"}})
	s.gh.StartRun(ghtest.RunSpec{Pull: s.pr, Workflow: "labels.yml", Event: "pull_request_review"}).AwaitApproval()
	s.expectSettled("")
	s.gh.StartRun(ghtest.RunSpec{Pull: s.pr, Jobs: []string{"test"}}).Finish("success")
	s.expectContains(s.expectSettled("pr.ci.passed pr.ready")[0].Summary, "1 check passed")
}

func TestGiteasRulesOnBehindAndStale(t *testing.T) {
	s := newFixture(t, gitea)
	admin := s.asAgent("admin", owner)
	s.tea.RequireApprovals(1)
	s.tea.RequireUpToDate(true)
	s.tea.IgnoreStaleApprovals(true)
	s.tea.AdvanceBase(s.pr)
	s.tea.AwaitMergeable(s.pr)
	s.Review(reviewer, s.pr, approve, "")
	s.setCheck("test", passed)

	s.keepWatching("pr.ready", "pr.blocked")
	admin.keepWatching("pr.ready", "pr.blocked")
	s.expectContains(s.expectSettled("pr.ready")[0].Reason, "behind")
	admin.expectBlocked(event.Behind, "up-to-date")

	s.tea.RequireUpToDate(false)
	s.Push(s.pr)
	s.setCheck("test", passed)
	s.expectContains(s.expectSettled("pr.ready")[0].Reason, "stale")
	admin.expectBlocked(event.ApprovalDismissed, "after a push")
	if s.tea.TryMerge(s.pr) == "" {
		t.Error("Gitea merged on a stale approval, so the test shows nothing")
	}
}

func TestBitbucketsWarningsAreNamed(t *testing.T) {
	s := newFixture(t, bitbucket)
	s.bb.SetMergeCheck(bbtest.TwoApprovals, bbtest.Warns)
	s.bb.SetTasks(s.pr, 2)
	s.Review(reviewer, s.pr, approve, "")
	s.setCheck("test", passed)
	s.watch("pr.ready")
	e := s.expectSettled("pr.ready")[0]
	s.expectContains(e.Summary, "may be ready")
	s.expectContains(e.Reason, "approvals")
	s.expectContains(e.Reason, "2 tasks")
}

func TestReadyNamesTheBaseOpenThreadsAndAwaitedReviewers(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		thread := s.InlineComment(reviewer, s.pr, "Optional: rename this.")
		s.Review(reviewer, s.pr, approve, "")
		s.World.(reviewRequester).RequestReview(s.pr, owner)
		s.setCheck("test", pending)
		s.expectContains(strings.Join(s.subscribe().Notes, ""), "#1 already has 1 open thread, which no event will announce; see `gh monitor status`")
		open := []event.Thread{{Path: "work.txt", Line: 1, Code: "line 1", URL: thread.URL, Author: "user3"}}
		equal(s, "threads in status", s.status().Watches[0].Threads, open)

		s.watch("pr.ready")
		s.setCheck("test", passed)
		e := s.expectSettled("pr.ready")[0]
		equal(s, "summary", e.Summary, "#1 is ready to merge, with 1 open thread, 1 awaited reviewer")
		equal(s, "base", e.Details.Base, "main")
		equal(s, "threads", e.Details.Threads, open)
		equal(s, "awaited", e.Details.Awaited, []string{"user1"})
	})
}

type reviewRequester interface {
	RequestReview(number int, from forgetest.User)
}

func TestSkippedJobsAreCountedApart(t *testing.T) {
	onForges(t, func(s *fixture) {
		skip := func(name string) {
			if s.gh != nil {
				s.gh.SetCheckRun(s.pr, "ci", ghtest.Job{Name: name, Conclusion: "skipped"})
			} else {
				s.tea.SetStatus(s.pr, name, "skipped", "")
			}
		}
		s.keepWatching("pr.ci.passed", "pr.ready")
		skip("lint")
		skip("test")
		events := s.expectSettled("pr.ci.passed pr.ready")
		s.expectContains(events[0].Summary, "nothing ran")
		equal(s, "skipped", events[0].Details.Skipped, 2)
		s.expectContains(events[1].Reason, "nothing ran")

		head := s.Push(s.pr)
		skip("lint")
		s.setCheck("test", passed)
		equal(s, "summary", s.expectSettled("pr.ci.passed pr.ready")[0].Summary, "1 check passed on "+head[:7]+" of #1; 1 skipped")
	}, github, gitea)
}

func TestAFailureDoesNotWaitForEverForAnotherCheck(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.subscribe()
		s.setCheck("lint", failed)
		s.setCheck("preview", pending)
		s.expectNow("")
		s.clock.Advance(9 * time.Minute)
		s.expectNow("")
		s.clock.Advance(time.Minute)
		e := s.expectNow("pr.ci.failed")[0]
		s.expectContains(e.Summary, "1 still pending")
		equal(s, "failed and pending", append(checkNames(e), e.Details.Pending[0].Name), []string{"lint", "preview"})
		s.clock.Advance(7 * time.Hour)
		s.expectNow("")
	})
}

func TestRequiredAndOptionalChecks(t *testing.T) {
	requirements := func(e event.Event) (all []string) {
		for _, c := range e.Details.Checks {
			if c.Required != nil {
				all = append(all, fmt.Sprint(c.Name, " required: ", *c.Required))
			}
		}
		return all
	}
	onForges(t, func(s *fixture) {
		s.Require("test")
		s.keepWatching("pr.ci.failed")
		s.setCheck("preview", pending)
		s.setCheck("test", pending)
		s.expectNow("")
		s.clock.Advance(2 * time.Hour)
		s.expectNow("")

		s.setCheck("test", passed)
		s.expectNow("")
		s.clock.Advance(59 * time.Minute)
		s.expectNow("")
		s.clock.Advance(time.Minute)
		equal(s, "stuck", requirements(s.expectNow("pr.ci.stuck")[0]), []string{"preview required: false"})

		s.setCheck("preview", failed)
		s.setCheck("test", failed)
		equal(s, "failed", requirements(s.expectSettled("pr.ci.failed")[0]), []string{"preview required: false", "test required: true"})
	}, github, gitea)
}

func TestOneFailureThatCancelsFive(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.keepWatching("pr.ci.failed")
		cancelled := []string{"a", "b", "c", "d", "e"}
		if s.gh != nil {
			run := s.gh.StartRun(ghtest.RunSpec{Pull: s.pr})
			for _, name := range cancelled {
				run.SetJob(ghtest.Job{Name: name, Conclusion: "cancelled"})
			}
			log := "--- FAIL: TestLogin (0.01s)\n    login_test.go:12: got 401, want 200\n" + strings.Repeat("ok  \tother/package\t0.1s\n", 500)
			run.SetJob(ghtest.Job{Name: "z", Conclusion: "failure", Steps: []ghtest.Step{{Name: "test", Conclusion: "failure", Log: log}}})
			run.Finish("failure")
		} else {
			for _, name := range cancelled {
				s.World.(interface{ CancelCheck(int, string) }).CancelCheck(s.pr, name)
			}
			s.setCheck("z", failed)
		}

		e := s.expectSettled("pr.ci.failed")[0]
		s.expectContains(e.Summary, "1 of 6 checks failed")
		s.expectContains(e.Summary, "5 cancelled")
		equal(s, "checks", checkNames(e), append([]string{"z"}, cancelled...))
		equal(s, "required, where the base requires nothing", e.Details.Checks[0].Required, nil)
		if s.gh != nil {
			s.expectContains(e.Details.Checks[0].Log, "got 401, want 200")
		}
	})
}

func TestAnIssueIsCalledAnIssue(t *testing.T) {
	onForges(t, func(s *fixture) {
		issue := ref.Ref{Repo: s.Repo(), Number: s.World.(forgetest.BusWorld).OpenIssue(writer, "A bug")}
		s.expectRefused(cycle.WatchRequest{Subject: issue, Subscribe: true}, "#2 is an issue")
		s.expectError(s.agent.Link(s.t.Context(), issue, watch.Created), "#2 is an issue")

		issue.Number = 99
		if _, err := s.tryWatch(cycle.WatchRequest{Subject: issue}); err == nil || strings.Contains(err.Error(), "is an issue") {
			s.t.Errorf("watching a number that does not exist gave %v", err)
		}
	}, github, gitea)
}

func TestReadyIsReportedAgainOnceItsWarningsAreGone(t *testing.T) {
	s := newFixture(t, bitbucket)
	s.bb.SetMergeCheck(bbtest.TwoApprovals, bbtest.Warns)
	s.Review(reviewer, s.pr, approve, "")
	s.setCheck("test", passed)
	s.watch("pr.ready")
	s.expectContains(s.expectSettled("pr.ready")[0].Summary, "may be ready")
	s.watch("pr.ready")
	s.Review(owner, s.pr, approve, "")
	equal(s, "summary", s.expectSettled("pr.ready")[0].Summary, "#1 is ready to merge")
}
