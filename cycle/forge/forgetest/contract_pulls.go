package forgetest

import (
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// queryPull returns the snapshot for one query, which must succeed.
func (f *fixture) queryPull(query forge.PullQuery) forge.Pull {
	f.t.Helper()
	results := f.client.Pulls.Snapshots(f.ctx, []forge.PullQuery{query})
	if len(results) != 1 {
		f.t.Fatalf("%d results for one query", len(results))
	}
	f.must(results[0].Err)
	return results[0].Pull
}

// snapshot returns a pull request with its discussion.
func (f *fixture) snapshot(number int) forge.Pull {
	f.t.Helper()
	pull := f.queryPull(forge.PullQuery{Repo: f.repo, Number: number})
	if pull.Talk == nil || pull.Talk.Stamp == "" {
		f.t.Fatalf("a query without a stamp got the discussion %+v", pull.Talk)
	}
	return pull
}

func (f *fixture) discussion(number int) *forge.Discussion {
	f.t.Helper()
	return f.snapshot(number).Talk
}

// nextQuery returns the query that a poller makes after this snapshot, which carries its id and its
// discussion's stamp.
func (f *fixture) nextQuery(pull forge.Pull) forge.PullQuery {
	return forge.PullQuery{Repo: f.repo, Number: pull.Number, ID: pull.ID, Stamp: pull.Talk.Stamp}
}

// awaitPull polls a pull request for up to a minute, until holds accepts it. It is for state that forges compute in
// the background.
func (f *fixture) awaitPull(number int, what string, holds func(forge.Pull) bool) forge.Pull {
	f.t.Helper()
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()

	deadline := time.Now().Add(time.Minute)
	for {
		pull := f.snapshot(number)
		if holds(pull) {
			return pull
		}
		if time.Now().After(deadline) {
			f.t.Fatalf("#%d never came to be %s: %+v", number, what, pull)
		}
		<-tick.C
	}
}

func mergesCleanly(p forge.Pull) bool { return p.Merge == forge.MergeClean }

func checkSnapshot(f *fixture) {
	number := f.world.OpenPull(Owner, "A snapshot", "snapshot")
	info, err := f.client.Account.Resolve(f.ctx, f.repo)
	f.must(err)

	pull := f.awaitPull(number, "clean", mergesCleanly)
	identified := pull.RepoID == info.ID && pull.Number == number && pull.URL == f.item(number).URL
	if !identified || pull.Title != "A snapshot" || pull.State != forge.PullOpen || pull.Draft || pull.Head == "" {
		f.t.Errorf("snapshot = %+v", pull)
	}
	hasChecks := len(pull.Checks) > 0 || len(pull.Missing) > 0
	hasFeedback := len(pull.Reviews) > 0 || len(pull.Talk.Comments) > 0 || len(pull.Talk.Threads) > 0
	if hasChecks || hasFeedback || pull.ChecksUnavailable != "" {
		f.t.Errorf("a new pull request has %+v and %+v", pull, pull.Talk)
	}
	f.wantRecent("Pull.Now", pull.Now)

	f.push(number)
	f.world.SetDraft(number, true)
	if draft := f.snapshot(number); !draft.Draft || draft.ID != pull.ID || draft.Merge == forge.MergeConflict {
		f.t.Errorf("a draft = %+v", draft)
	}

	f.world.SetDraft(number, false)
	if f.snapshot(number).Draft {
		f.t.Error("still a draft")
	}
}

// push adds a commit, and returns the first snapshot that has it as its head. A forge may abbreviate the
// hash.
func (f *fixture) push(number int) forge.Pull {
	f.t.Helper()
	head := f.world.Push(number)
	return f.awaitPull(number, "at "+head, func(p forge.Pull) bool {
		return p.Head != "" && strings.HasPrefix(head, p.Head)
	})
}

// checkSeveralSnapshots requires one result for each query, in order, and a failed query not to affect the
// others.
func checkSeveralSnapshots(f *fixture) {
	one := f.world.OpenPull(Owner, "One", "one")
	two := f.world.OpenPull(Owner, "Two", "two")
	results := f.client.Pulls.Snapshots(f.ctx, []forge.PullQuery{
		{Repo: f.repo, Number: two},
		{Repo: f.repo, Number: missingNumber},
		{Repo: f.missingRepo(), Number: one},
		f.nextQuery(f.snapshot(one)),
		{Repo: f.repo, Number: two},
	})
	if len(results) != 5 {
		f.t.Fatalf("%d results for 5 queries", len(results))
	}
	for i, title := range []string{"Two", "", "", "One", "Two"} {
		if title == "" {
			f.wantError("an unknown pull request", results[i].Err, forge.NotFound)
		} else if results[i].Err != nil || results[i].Pull.Title != title {
			f.t.Errorf("result %d = %+v, want %s", i, results[i], title)
		}
	}

	n := f.countRequests(func() { results = f.client.Pulls.Snapshots(f.ctx, nil) })
	if n != 0 || len(results) != 0 {
		f.t.Errorf("no queries gave %d requests and %d results", n, len(results))
	}
}

func checkPullForBranch(f *fixture) {
	number := f.world.OpenPull(Owner, "By branch", "by-branch")
	for _, owner := range []string{"", f.repo.Owner} {
		if got, err := f.client.Pulls.PullForBranch(f.ctx, f.repo, owner, "by-branch"); got != number || err != nil {
			f.t.Errorf("PullForBranch with the owner %q = %d, %v; want %d", owner, got, err, number)
		}
	}

	if finder, ok := f.client.Pulls.(forge.BranchFinder); ok {
		got, err := finder.FindBranchPull(f.ctx, f.repo, "", "by-branch")
		item, _ := f.client.Threads.Item(f.ctx, f.repo, number)
		want := forge.BranchPull{
			Number:    number,
			URL:       item.URL,
			Author:    item.Author,
			CreatedAt: item.CreatedAt,
			Now:       got.Now,
		}
		if got != want || got.Now.IsZero() || err != nil {
			f.t.Errorf("FindBranchPull = %+v, %v; want %+v with the forge's clock", got, err, want)
		}
	}

	_, err := f.client.Pulls.PullForBranch(f.ctx, f.repo, "", "by")
	f.wantError("part of a branch's name", err, forge.NotFound)

	f.world.Close(number)
	_, err = f.client.Pulls.PullForBranch(f.ctx, f.repo, "", "by-branch")
	f.wantError("the branch of a closed pull request", err, forge.NotFound)
}

// wantChecks requires a pull request's checks to be want, each written as "NAME STATE" and sorted. It returns
// them.
func (f *fixture) wantChecks(number int, want ...string) []forge.Check {
	f.t.Helper()
	checks := f.snapshot(number).Checks
	var got []string
	for _, check := range checks {
		got = append(got, check.Name+" "+string(check.State))
		if check.URL != "" && !strings.HasPrefix(check.URL, "http") {
			f.t.Errorf("the URL of %s, %q, is not absolute", check.Name, check.URL)
		}
	}

	slices.Sort(got)
	if !slices.Equal(got, want) {
		f.t.Fatalf("checks = %q, want %q", got, want)
	}
	return checks
}

func checkChecks(f *fixture) {
	number := f.world.OpenPull(Owner, "Checks", "checks")
	f.world.SetCheck(number, "test", forge.CheckPending)
	f.wantChecks(number, "test pending")

	f.world.SetCheck(number, "test", forge.CheckFailed)
	failed := f.wantChecks(number, "test failed")[0]
	explained, err := f.client.Pulls.Explain(f.ctx, f.repo, failed)
	explained.Reason = failed.Reason
	explained.Log = failed.Log
	if err != nil || explained != failed {
		f.t.Errorf("Explain = %+v, %v; want only Reason and Log of %+v changed", explained, err, failed)
	}

	f.world.SetCheck(number, "lint", forge.CheckFailed)
	f.world.SetCheck(number, "test", forge.CheckPassed)
	f.wantChecks(number, "lint failed", "test passed")

	f.push(number)
	f.wantChecks(number)
}

// checkRequired requires a missing required check to be reported, and a merge to be allowed once it passes.
func checkRequired(f *fixture) {
	number := f.world.OpenPull(Owner, "Required", "required")
	f.world.Require("e2e", "lint")
	f.world.Review(Reviewer, number, Approve, "") // Bitbucket counts nothing as allowed without one
	f.world.SetCheck(number, "lint", forge.CheckPassed)
	pull := f.awaitPull(number, "clean", mergesCleanly)

	// A forge without a bus counts required checks but does not name them.
	named := slices.Equal(pull.Missing, []string{"e2e"}) || (f.busWorld == nil && len(pull.Missing) == 0)
	if !named || (pull.Allowed && f.busWorld != nil) {
		f.t.Errorf("without e2e: missing %q, allowed %t", pull.Missing, pull.Allowed)
	}

	f.world.SetCheck(number, "e2e", forge.CheckPassed)
	f.awaitPull(number, "allowed", func(p forge.Pull) bool { return p.Allowed && len(p.Missing) == 0 })
}

func checkConflict(f *fixture) {
	number := f.world.OpenPull(Owner, "Conflict", "conflict")
	f.awaitPull(number, "clean", mergesCleanly)
	f.world.Conflict(number)
	f.awaitPull(number, "in conflict", func(p forge.Pull) bool {
		return p.Merge == forge.MergeConflict || p.Merge == forge.MergeDoubtful
	})
}

func checkMergedAndClosed(f *fixture) {
	merged := f.world.OpenPull(Owner, "Merged", "merged")
	closed := f.world.OpenPull(Owner, "Closed", "closed")
	before := f.awaitPull(merged, "clean", mergesCleanly)
	f.world.Merge(merged)
	f.world.Close(closed)
	if got := f.queryPull(f.nextQuery(before)).State; got != forge.PullMerged {
		f.t.Errorf("a merged pull request is %s", got)
	}
	if got := f.snapshot(closed).State; got != forge.PullClosed {
		f.t.Errorf("a closed pull request is %s", got)
	}
}
