package ghext_test

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// strict requires an up-to-date branch, and an approval whose lack masks that.
var strict = ghtest.Rules{Checks: []string{"test"}, UpToDate: true, Approvals: 1}

// ruleKinds holds the two ways to set rules.
var ruleKinds = map[string]func(*ghtest.World, ghtest.Rules){
	"protection": (*ghtest.World).Protect,
	"ruleset":    (*ghtest.World).SetRuleset,
}

func TestABlockedBranchIsFoundToBeBehind(t *testing.T) {
	for _, c := range []struct {
		kind string
		as   forgetest.User
		want bool
	}{
		{"ruleset", writer, true},
		{"ruleset", reader, true},
		{"protection", owner, true},
		{"protection", writer, false},
	} {
		t.Run(c.kind+" as "+string(c.as), func(t *testing.T) {
			s := newCI(t)
			ruleKinds[c.kind](s.World, strict)
			s.restart(c.as)
			assertEqual(t, "up to date", s.pull(1).MustUpdate, false)
			s.AdvanceBase(1)
			assertEqual(t, "behind", s.pull(1).MustUpdate, c.want)
			s.Push(1)
			assertEqual(t, "after a push", s.pull(1).MustUpdate, c.want)
			s.Rebase(1)
			assertEqual(t, "after a rebase", s.pull(1).MustUpdate, false)
		})
	}
}

func TestABranchNeedsNoUpdateWithoutTheRule(t *testing.T) {
	for kind, set := range ruleKinds {
		for _, as := range []forgetest.User{owner, writer, reader} {
			s := newCI(t)
			set(s.World, ghtest.Rules{Checks: []string{"test"}})
			s.AdvanceBase(1)
			s.restart(as)
			assertEqual(t, kind+" as "+string(as), s.pull(1).MustUpdate, false)
		}
	}
}

func TestOneBranchThatShowsBehindRevealsTheRuleForAWhile(t *testing.T) {
	s := newCI(t)
	s.Protect(strict)
	approved := s.OpenPull(owner, "Approved", "approved")
	s.SetCheck(approved, "test", forge.CheckPassed)
	s.Review(reviewer, approved, forgetest.Approve, "")
	s.AdvanceBase(1)

	assertEqual(t, "the one that shows it", s.pull(approved).MustUpdate, true)
	assertEqual(t, "the blocked one", s.pull(1).MustUpdate, true)
	s.Protect(ghtest.Rules{Checks: []string{"test"}})
	s.clock.Advance(time.Hour)
	assertEqual(t, "an hour after the rule was dropped", s.pull(1).MustUpdate, false)
}

func TestAFailedComparisonFailsNoSnapshotAndIsNotHammered(t *testing.T) {
	s := newCI(t)
	s.SetRuleset(strict)
	s.AdvanceBase(1)
	s.restart(reader)
	lift := s.Server.Fail(ghtest.Fault{Contains: "query Behind", Status: 502})
	pull := s.pull(1)
	assertEqual(t, "while it fails", pull.MustUpdate, false)
	assertEqual(t, "requests of the next poll", s.cost(func() { s.snapshot(s.followUpQuery(pull)) }).Requests, 1)

	lift()
	s.clock.Advance(15 * time.Minute)
	assertEqual(t, "later", s.pull(1).MustUpdate, true)
}

func TestBlockedAndAwaitedPullRequestsAddNothingToAPoll(t *testing.T) {
	s := newFixture(t)
	s.SetRuleset(strict)
	var queries []forge.PullQuery
	for i := range 200 {
		number := s.OpenPull(owner, "Work", fmt.Sprint("branch-", i))
		s.SetCheck(number, "test", forge.CheckPassed)
		s.RequestTeamReview(number, "acme/core")
		if i%4 == 0 {
			s.Review(reviewer, number, forgetest.Approve, "")
		}
		queries = append(queries, forge.PullQuery{Repo: s.repo, Number: number})
	}
	var behind, awaiting int
	poll := func() {
		behind, awaiting = 0, 0
		for i, result := range s.Pulls.Snapshots(s.ctx, queries) {
			s.must(result.Err)
			if result.Pull.Talk != nil {
				queries[i] = s.followUpQuery(result.Pull)
			}
			if result.Pull.MustUpdate {
				behind++
			}
			awaiting += len(result.Pull.AwaitedReviewers)
		}
	}
	requestsAndPoints := usage{Requests: 8, Charged: 16}

	poll()
	s.restart(writer)
	assertEqual(t, "an idle poll", s.cost(poll), requestsAndPoints)
	assertEqual(t, "awaiting", awaiting, 50)
	assertEqual(t, "behind", behind, 0)

	s.AdvanceBase(1)
	assertEqual(t, "the poll after the base moved", s.cost(poll), requestsAndPoints)
	assertEqual(t, "behind then", behind, 200)

	s.restart(reader)
	poll()
	s.AdvanceBase(1)
	assertEqual(t, "for a login that cannot push", s.cost(poll), requestsAndPoints)
	assertEqual(t, "behind for it", behind, 200)
}

func TestOpenThreadsBlockOnceTheReviewsSuffice(t *testing.T) {
	for kind, set := range ruleKinds {
		for _, as := range []forgetest.User{owner, reader} {
			t.Run(kind+" as "+string(as), func(t *testing.T) {
				s := newCI(t)
				s.restart(as)
				thread := s.InlineComment(reviewer, 1, "rename this")
				s.Push(1)
				s.OutdateThread(thread)
				set(s.World, ghtest.Rules{Checks: []string{"test"}})
				assertEqual(t, "without the rule", s.pull(1).MustResolveThreads, false)

				set(s.World, ghtest.Rules{ResolveThreads: true})
				assertEqual(t, "with no approval required", s.pull(1).MustResolveThreads, true)
				s.Review(reviewer, 1, forgetest.RequestChanges, "no")
				assertEqual(t, "with changes requested", s.pull(1).MustResolveThreads, false)
				s.Dismiss(reviewer, 1)

				set(s.World, ghtest.Rules{ResolveThreads: true, Approvals: 1})
				assertEqual(t, "before the approval", s.pull(1).MustResolveThreads, false)
				s.Review(reviewer, 1, forgetest.Approve, "")
				assertEqual(t, "after it", s.pull(1).MustResolveThreads, true)
				s.ResolveThread(thread)
				assertEqual(t, "once resolved", s.pull(1).MustResolveThreads, false)
			})
		}
	}
}

func TestARemovalFromTheQueueStandsUntilItIsOvertaken(t *testing.T) {
	s := newCI(t)
	assertEqual(t, "never queued", s.pull(1).Dequeued, nil)
	seen := map[string]bool{}
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"queued again", func() { s.Enqueue(1) }},
		{"pushed to", func() { s.Push(1) }},
		{"force-pushed", func() { s.Rebase(1) }},
		{"reopened", func() { s.Close(1); s.Reopen(1) }},
		{"merged, but still shown as open", func() { s.Enqueue(1); s.Dequeue(1, "merged") }},
		{"merged by hand", func() { s.Merge(1) }},
	} {
		s.Enqueue(1)
		s.Dequeue(1, "failed_checks")
		s.Comment(owner, 1, "it fell out")
		removal := s.pull(1).Dequeued
		if removal == nil || removal.Reason != "failed_checks" || seen[removal.ID] {
			t.Fatalf("before it is %s: removal = %+v", step.name, removal)
		}
		seen[removal.ID] = true

		step.do()
		assertEqual(t, step.name, s.pull(1).Dequeued, nil)
	}
}

func TestOnlyADismissalTakesAnApprovalAway(t *testing.T) {
	for _, vanish := range []bool{false, true} {
		s := newCI(t, ghtest.Switches{DismissedVanish: vanish, RerequestedVanish: vanish})
		s.Protect(ghtest.Rules{Approvals: 1, DismissStale: true})
		for _, dismiss := range []func(){
			func() { s.Dismiss(reviewer, 1) },
			func() { s.Push(1) },
			func() { s.SetBase(1, "release") },
		} {
			s.Review(reviewer, 1, forgetest.Approve, "")
			approval := s.pull(1).Reviews
			assertEqual(t, "approvals", len(approval), 1)
			s.Review(reviewer, 1, forgetest.JustComment, "one more thought")
			s.RequestReview(1, reviewer)
			assertEqual(t, "when asked again", s.pull(1).Reviews, approval)

			dismiss()
			assertEqual(t, "when dismissed", s.pull(1).Reviews, nil)
		}
		assertEqual(t, "base", s.pull(1).BaseBranch, "release")
	}
}

func TestAwaitedReviewersAreNamedAsFarAsTheTokenAllows(t *testing.T) {
	for name, c := range map[string]struct {
		credential ghtest.Credential
		team       string
	}{
		"gh's own token":   {ghtest.Credential{}, "acme/core"},
		"without read:org": {ghtest.Credential{Scopes: []string{"repo"}}, "a team"},
		"fine-grained":     {ghtest.Credential{FineGrained: true}, "a team"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCI(t)
			s.Server.NewToken(writer, c.credential)
			s.restart(writer)
			s.RequestReview(1, reviewer)
			s.RequestReview(1, "critic[bot]")
			s.RequestTeamReview(1, "acme/core")
			assertEqual(t, "awaited", s.pull(1).AwaitedReviewers, []string{c.team, "critic[bot]", string(reviewer)})

			s.Review(reviewer, 1, forgetest.Approve, "")
			assertEqual(t, "after a review", s.pull(1).AwaitedReviewers, []string{c.team, "critic[bot]"})
		})
	}
}

func TestAnOlderServerIsAskedForLess(t *testing.T) {
	s := newCI(t, ghtest.Switches{UnknownFields: "runAttempt isInMergeQueue viewerCanUpdateBranch"})
	s.SetRuleset(strict)
	s.AdvanceBase(1)
	pull := s.pull(1)
	assertEqual(t, "behind", pull.MustUpdate, true)
	s.restart(writer)
	assertEqual(t, "requests of the next process", s.cost(func() { s.snapshot(s.followUpQuery(pull)) }).Requests, 1)

	s.Server.Set(func(all *ghtest.Switches) { all.UnknownFields = "" })
	s.Dequeue(1, "manual")
	s.clock.Advance(25 * time.Hour)
	assertEqual(t, "a removal is seen after an upgrade", s.pull(1).Dequeued != nil, true)
}

func TestAForbiddenTimelineFailsNoSnapshot(t *testing.T) {
	s := newCI(t)
	s.Server.Fail(ghtest.Fault{Contains: "timelineItems", Status: 200, Body: `{
		"data": {"p0": {"pullRequest": null}},
		"errors": [{"type": "FORBIDDEN", "path": ["p0", "pullRequest", "timelineItems"], "message": "No"}]
	}`})
	pull := s.pull(1)
	assertEqual(t, "title", pull.Title, "Work")
	assertEqual(t, "requests of the next poll", s.cost(func() { s.snapshot(s.followUpQuery(pull)) }).Requests, 1)
}
