package workspace

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// This file reads what `gh pr checkout` and `tea pr checkout` leave in git.

var (
	// numberedRef is what a branch merges from where its pull request's own branch is out of
	// reach: gh's form, or tea's.
	numberedRef = regexp.MustCompile(`^refs/(?:pull/(\d{1,9})/head|heads/pulls/(\d{1,9}))$`)
	// teaBranch is the local name that tea gives to a pull request's branch.
	teaBranch = regexp.MustCompile(`^pulls/\d+$`)
)

// teaPrefix begins the names of the remotes and the remote branches that tea makes.
const teaPrefix = "pulls/"

// pullSource returns the owner and name on the forge of a local branch that was checked out from a pull
// request. Git itself cannot say where such a branch is pushed. ok is false for any other branch.
func pullSource(ctx context.Context, dir, local string, all []remote) (owner, branch string, ok bool) {
	setting := func(name string) string { return gitConfig(ctx, dir, "branch."+local+"."+name) }
	merge := setting("merge")
	if merge == "" {
		return "", "", false
	}

	source := setting("remote")
	repo, isRemote := remoteNamed(all, source)
	if isRemote {
		if !numberedRef.MatchString(merge) && !teaBranch.MatchString(local) {
			return "", "", false
		}
		owner, branch = forgeBranch(repo, merge)
		return owner, branch, true
	}

	// gh writes an address where the checkout has no remote for the repository.
	repo, isAddress := repoAtAddress(source)
	if !isAddress || cmp.Or(setting("pushRemote"), source) != source {
		return "", "", false
	}
	owner, branch = forgeBranch(repo, merge)
	return owner, branch, true
}

// detachedSource returns the branch on which tea has left a checkout with a detached head, or "".
// A commit that another remote branch has too could be either's, and a fork copies every branch.
func detachedSource(ctx context.Context, dir string) (owner, branch string) {
	listing := git(ctx, dir, "for-each-ref", "--points-at=HEAD", "--format=%(refname:lstrip=2)", "refs/remotes")
	refs := strings.Fields(listing)
	if len(refs) != 1 {
		return "", ""
	}
	for _, r := range remotes(ctx, dir) {
		name, inRemote := strings.CutPrefix(refs[0], r.name+"/")
		if inRemote && (strings.HasPrefix(r.name, teaPrefix) || teaBranch.MatchString(name)) {
			return forgeBranch(r.repo, "refs/heads/"+name)
		}
	}
	return "", ""
}

// forgeBranch returns the owner and name for one of a repository's refs, in the form that Machine.Branch uses.
func forgeBranch(repo forge.Repo, gitRef string) (owner, branch string) {
	if m := numberedRef.FindStringSubmatch(gitRef); m != nil {
		number, _ := strconv.Atoi(m[1] + m[2]) // the pattern has matched digits
		return "", ref.Ref{Repo: ref.Canonical(repo), Number: number}.Head()
	}
	return repo.Owner, strings.TrimPrefix(gitRef, "refs/heads/")
}
