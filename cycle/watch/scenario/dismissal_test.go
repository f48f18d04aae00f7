package scenario

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func TestADismissedApproval(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		var dismiss func()
		switch {
		case s.gh != nil:
			s.gh.Protect(ghtest.Rules{Approvals: 1})
			dismiss = func() { s.gh.Dismiss(reviewer, s.pr) }
		case s.bb != nil:
			dismiss = func() { s.bb.Withdraw(reviewer, s.pr) }
		default:
			s.tea.RequireApprovals(1)
			dismiss = func() { s.tea.DismissReview(s.pr, reviewer) }
		}
		s.setCheck("test", passed)
		s.Review(reviewer, s.pr, approve, "")
		s.keepWatching("pr.ready", "pr.blocked")
		s.expectSettled("pr.ready")

		dismiss()
		equal(s, "reviewers", s.expectBlocked(event.ApprovalDismissed, "ask for a new review").Details.Reviewers, []string{"user3"})
		s.Review(reviewer, s.pr, approve, "")
		s.expectSettled("pr.ready")
	})
}

func TestWhatDismissesAnApprovalAndWhatDoesNot(t *testing.T) {
	cases := map[string]struct {
		approver forgetest.User
		act      func(*fixture)
		says     string
	}{
		"a push":           {reviewer, func(s *fixture) { s.Push(s.pr) }, "after a push"},
		"a change of base": {reviewer, func(s *fixture) { s.gh.SetBase(s.pr, "release") }, "after its base was changed"},

		"a request for another review":   {reviewer, func(s *fixture) { s.gh.RequestReview(s.pr, reviewer) }, ""},
		"a change of mind":               {reviewer, func(s *fixture) { s.requestChanges() }, ""},
		"an approval that did not count": {reader, func(s *fixture) { s.gh.Dismiss(reader, s.pr) }, ""},
	}
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, github)
			s.gh.Protect(ghtest.Rules{Approvals: 1, DismissStale: true})
			s.Review(c.approver, s.pr, approve, "")
			s.keepWatching("pr.blocked")
			c.act(s)
			if c.says == "" {
				s.expectSettled("")
			} else {
				s.expectBlocked(event.ApprovalDismissed, c.says)
			}
		})
	}
}

func TestADismissalBetweenTwoWatchesIsReportedOnce(t *testing.T) {
	s := newFixture(t, github)
	s.gh.Protect(ghtest.Rules{Approvals: 1, DismissStale: true})
	s.Review(reviewer, s.pr, approve, "")
	s.setCheck("test", failed)
	s.watch()
	s.expectSettled("pr.ci.failed")
	s.Push(s.pr)
	s.setCheck("test", pending)
	s.watch()
	s.expectBlocked(event.ApprovalDismissed, "after a push")

	s.Push(s.pr)
	s.expectSettled("")
}

func TestADismissalOutlastsTheWatchThatSawIt(t *testing.T) {
	s := newFixture(t, github)
	s.gh.Protect(ghtest.Rules{Approvals: 1})
	s.Review(reviewer, s.pr, approve, "")
	s.setCheck("test", pending)
	s.watch()
	s.expectNow("")
	s.setCheck("test", passed)
	s.expectNow("")
	s.clock.Advance(15 * time.Second)
	s.gh.Dismiss(reviewer, s.pr)
	s.expectNow("pr.ci.passed")
	s.watch()
	s.expectSettled("pr.blocked")
}

func TestASpareApprovalBlocksNothing(t *testing.T) {
	t.Parallel()
	for _, needed := range []int{0, 1} {
		t.Run(fmt.Sprint(needed), func(t *testing.T) {
			s := newFixture(t, github)
			s.gh.Protect(ghtest.Rules{Approvals: needed, Checks: []string{"test"}})
			s.Review(reviewer, s.pr, approve, "")
			s.Review(owner, s.pr, approve, "")
			s.setCheck("test", pending)
			s.subscribe()
			s.expectSettled("")
			s.gh.Dismiss(reviewer, s.pr)
			s.expectSettled("")
		})
	}
}

func TestASpareApprovalBlocksNothingOnGitea(t *testing.T) {
	s := newFixture(t, gitea)
	s.Require("test")
	s.Review(reviewer, s.pr, approve, "")
	s.setCheck("test", pending)
	s.subscribe()
	s.expectSettled("")
	s.tea.DismissReview(s.pr, reviewer)
	s.expectSettled("")
}

func TestASpareApprovalBlocksNothingOnBitbucket(t *testing.T) {
	s := newFixture(t, bitbucket)
	s.Review(reviewer, s.pr, approve, "")
	s.Review(owner, s.pr, approve, "")
	s.setCheck("test", passed)
	s.subscribe()
	s.expectSettled("")
	s.bb.Withdraw(reviewer, s.pr)
	s.expectSettled("")
}
