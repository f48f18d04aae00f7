package scenario

import (
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/event"
	"gh-monitor/ghext/ghtest"
)

// expectBlocked expects one pr.blocked with that cause, and advice.
func (s *fixture) expectBlocked(cause event.Cause, advice string) event.Event {
	s.t.Helper()
	e := s.expectSettled("pr.blocked")[0]
	equal(s, "cause", e.Details.Cause, cause)
	s.expectContains(e.Summary, advice)
	return e
}

func TestBehindIsReportedOnceForEachHead(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		var advance, update func(int)
		if s.gh != nil {
			s.gh.Protect(ghtest.Rules{Checks: []string{"test"}, UpToDate: true})
			advance, update = s.gh.AdvanceBase, s.gh.Rebase
		} else {
			s.bb.SetMergeCheck(bbtest.CommitsBehind, bbtest.Blocks)
			advance, update = s.bb.AdvanceBase, func(number int) { s.bb.UpdateBranch(number) }
		}
		s.Review(reviewer, s.pr, approve, "")
		s.setCheck("test", passed)
		s.keepWatching("pr.ready", "pr.blocked")
		s.expectSettled("pr.ready")

		for range 2 {
			advance(s.pr)
			s.expectBlocked(event.Behind, "rebase")
			advance(s.pr)
			s.expectSettled("")
			update(s.pr)
			s.setCheck("test", passed)
			s.expectSettled("pr.ready")
		}
	})
}

func TestBlockedCanMaskBehind(t *testing.T) {
	s := newFixture(t, github)
	s.gh.SetRuleset(ghtest.Rules{Checks: []string{"test"}, UpToDate: true, Approvals: 1})
	s.setCheck("test", passed)
	s.subscribe()
	s.expectSettled("")
	s.gh.AdvanceBase(s.pr)
	s.expectBlocked(event.Behind, "up-to-date")
}

func TestBehindWithoutTheRuleIsNoObstacle(t *testing.T) {
	s := newFixture(t, github)
	s.gh.SetRuleset(ghtest.Rules{Checks: []string{"test"}, Approvals: 1})
	s.setCheck("test", passed)
	s.keepWatching()
	s.expectSettled("pr.ci.passed")
	s.gh.AdvanceBase(s.pr)
	s.expectSettled("")
	s.Review(reviewer, s.pr, approve, "")
	s.expectSettled("pr.ready")
}

func TestWhoHearsOfABlockAndWhichWatchesItEnds(t *testing.T) {
	s := newFixture(t, github)
	s.gh.SetRuleset(ghtest.Rules{Checks: []string{"test"}, UpToDate: true})
	s.gh.AdvanceBase(s.pr)
	s.setCheck("test", pending)

	cases := []struct {
		agent string
		start func(*fixture)
		want  string
		live  int
	}{
		{"default", func(s *fixture) { s.watch() }, "pr.blocked", 1},
		{"pattern", func(s *fixture) { s.watch("pr.*") }, "pr.blocked", 1},
		{"named", func(s *fixture) { s.watch("pr.blocked") }, "pr.blocked", 0},
		{"other", func(s *fixture) { s.watch("pr.ready") }, "", 1},
		{"subscriber", func(s *fixture) { s.subscribe() }, "pr.blocked", 1},
		{"off", func(s *fixture) { s.agent.Set("notify_blocked=false"); s.subscribe() }, "", 1},
		{"feedback", func(s *fixture) { s.enableFeedback() }, "", 1},
	}
	for _, c := range cases {
		agent := s.asAgent(c.agent, writer)
		c.start(agent)
		agent.expectSettled(c.want)
		agent.expectWatchCount(c.live)
	}
}

func TestOnlyOpenThreadsStandInTheWay(t *testing.T) {
	s := newFixture(t, github)
	s.gh.Protect(ghtest.Rules{Checks: []string{"test"}, Approvals: 1, ResolveThreads: true})
	outdated := s.InlineComment(reviewer, s.pr, "Long ago.")
	s.gh.OutdateThread(outdated)
	s.ResolveThread(s.InlineComment(reviewer, s.pr, "Dealt with."))
	s.clock.Advance(30 * 24 * time.Hour)

	s.setCheck("test", pending)
	s.keepWatching("pr.ready", "pr.blocked")
	s.expectSettled("")
	s.Review(reviewer, s.pr, approve, "")
	s.expectSettled("")
	s.setCheck("test", passed)
	e := s.expectBlocked(event.UnresolvedThreads, "1 open thread")
	equal(s, "threads", e.Details.Threads, []event.Thread{{Path: "work.txt", Line: 1, Code: "line 1", URL: outdated.URL, Author: "user3"}})

	s.ResolveThread(outdated)
	s.expectSettled("pr.ready")
	s.gh.UnresolveThread(outdated)
	s.expectSettled("")
	s.ResolveThread(outdated)
	s.expectSettled("pr.ready")
}

func TestASubscriptionHearsOfRunsThatAwaitAMaintainer(t *testing.T) {
	s := newFixture(t, github)
	s.pr = s.gh.OpenForkPull("stranger", "Fork", "fork")
	off := s.asAgent("off", writer, "notify_blocked=false")
	s.subscribe()
	off.subscribe()
	s.clock.Advance(time.Hour)
	s.expectSettled("") // that a repository has no CI is not reported

	s.gh.StartRun(ghtest.RunSpec{Pull: s.pr}).AwaitApproval()
	s.expectContains(s.expectSettled("pr.ci.stuck")[0].Reason, "must approve")
	off.expectSettled("")
}

func TestPushesAndEarlyFailuresAreOptIn(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		eager := s.asAgent("eager", writer, "notify_pushed=true", "notify_ci_failing=true")
		waiting := s.asAgent("waiting", writer)
		s.subscribe()
		eager.subscribe()
		waiting.watch("pr.pushed")

		head := s.Push(s.pr)
		s.setCheck("lint", failed)
		s.setCheck("test", pending)
		s.expectNow("")
		equal(s, "commit", eager.expectNow("pr.pushed pr.ci.failing")[0].SHA, head)
		eager.expectNow("")
		waiting.expectNow("pr.pushed")
		waiting.expectWatchCount(0)
	})
}

func TestAPatternReportsAPushWithoutEnding(t *testing.T) {
	s := newFixture(t, github)
	s.watch("pr.*")
	s.Push(s.pr)
	s.expectNow("pr.pushed")
	s.expectWatchCount(1)
}

func TestRunsThatAwaitAMaintainerBesideAPendingStatus(t *testing.T) {
	s := newFixture(t, github)
	s.pr = s.gh.OpenForkPull("stranger", "Fork", "fork")
	s.subscribe()
	s.gh.StartRun(ghtest.RunSpec{Pull: s.pr}).AwaitApproval()
	s.gh.SetStatus(s.pr, "tide", "pending", "Not mergeable")
	s.expectNow("")
	s.clock.Advance(10 * time.Minute)
	s.expectSettled("pr.ci.stuck")
}
