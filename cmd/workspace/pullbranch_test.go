package workspace

import (
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
)

func TestTheBranchOfACheckedOutPullRequest(t *testing.T) {
	const fork = "http://github.localhost/them/r.git"
	tracking := func(local, remote, merge string) []string {
		section := "config branch." + local
		return []string{"switch -q -c " + local, section + ".remote " + remote, section + ".merge " + merge}
	}
	teaFetch := []string{"remote add pulls/them " + fork, "update-ref refs/remotes/pulls/them/fix HEAD"}
	detach := []string{"switch -q --detach"}

	for name, c := range map[string]struct {
		git           []string
		owner, branch string
	}{
		"gh, with the fork's address": {tracking("them/main", fork, "refs/heads/main"), "them", "main"},
		"gh, with an ssh address":     {tracking("x", "git@github.localhost:them/r.git", "refs/heads/a/b"), "them", "a/b"},
		"gh, with the ref": {
			tracking("fix", "origin", "refs/pull/7/head"), "", "github.localhost/o/r:refs/pull/7/head",
		},
		"gh, with the ref and no remote": {
			tracking("fix", "git@work.github.localhost:up/r.git", "refs/pull/7/head"),
			"", "github.localhost/up/r:refs/pull/7/head",
		},
		"gh's, since sent elsewhere": {
			append(tracking("mine", fork, "refs/heads/fix"), "config branch.mine.pushRemote origin"), "o", "mine",
		},
		"tea":                      {slices.Concat(teaFetch, detach), "them", "fix"},
		"tea, then git checkout":   {slices.Concat(teaFetch, tracking("fix", "pulls/them", "refs/heads/fix")), "them", "fix"},
		"tea --branch":             {slices.Concat(teaFetch, tracking("pulls/7", "pulls/them", "refs/heads/fix")), "them", "fix"},
		"tea --branch, of no fork": {tracking("pulls/7", "origin", "refs/heads/fix"), "o", "fix"},
		"tea, of no branch": {
			append(detach, "update-ref refs/remotes/origin/pulls/7 HEAD"), "", "github.localhost/o/r:refs/pull/7/head",
		},
		"tea --branch, of no branch": {
			tracking("pulls/7-refs/pull/7/head", "origin", "refs/heads/pulls/7"), "", "github.localhost/o/r:refs/pull/7/head",
		},
		"only based on another": {tracking("mine", "origin", "refs/heads/fix"), "o", "mine"},
		"detached by hand":      {append(detach, "update-ref refs/remotes/origin/fix HEAD"), "", ""},
		"detached where a fork is too": {
			slices.Concat(teaFetch, detach, []string{"update-ref refs/remotes/origin/fix HEAD"}), "", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			begin := []string{"remote add origin http://github.localhost/o/r.git", "commit -q --allow-empty -m Begin"}
			dir := r.checkout(slices.Concat(begin, c.git)...)

			owner, branch := currentBranch(t.Context(), dir)
			equal(t, "owner", owner, c.owner)
			equal(t, "branch", branch, c.branch)

			var searched sessionBranch
			if all := branchesSince(t.Context(), dir, forge.Repo{Owner: "o", Name: "r"}, time.Time{}); len(all) > 0 {
				searched = all[0]
			}
			equal(t, "the branch that a session searches", searched.key(), c.owner+":"+c.branch)
		})
	}
}
