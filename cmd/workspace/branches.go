package workspace

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// maxEarlierBranches is how many of the branches that a session has left are still looked at.
const maxEarlierBranches = 5

// branchSwitch matches an entry of git's reflog. It captures the time, and the branch that was left.
var branchSwitch = regexp.MustCompile(`(?m)^HEAD@\{(\d+)\} checkout: moving from (\S+) to `)

// sessionBranch is a branch from which a session may open a pull request.
type sessionBranch struct {
	owner, name string
	// pushed is the commit that was last pushed or fetched, or empty if git knows of none.
	pushed  string
	current bool
}

func (b sessionBranch) key() string { return b.owner + ":" + b.name }

// branchesSince lists the branch that a checkout is on, and the pushed branches that it has left since a
// time. It leaves out the repository's own default branch.
func branchesSince(ctx context.Context, dir string, repo forge.Repo, since time.Time) (branches []sessionBranch) {
	locals := append([]string{checkedOut(ctx, dir)}, branchesLeft(ctx, dir, since)...)
	for i, local := range locals {
		if repeated := slices.Contains(locals[:i], local); repeated {
			continue
		}
		branch := sessionBranch{current: i == 0}
		branch.owner, branch.name = pushedAs(ctx, dir, local)
		if branch.name == "" {
			continue
		}

		var isDefault bool
		branch.pushed, isDefault = remoteState(ctx, dir, branch.name)
		inFork := branch.owner != "" && !strings.EqualFold(branch.owner, repo.Owner)
		if isDefault && !inFork {
			continue
		}
		if branch.current || branch.pushed != "" {
			branches = append(branches, branch)
		}
	}
	return branches
}

// branchesLeft lists the branches that a checkout has switched away from since a time, latest first.
func branchesLeft(ctx context.Context, dir string, since time.Time) (left []string) {
	reflog := git(ctx, dir, "reflog", "show", "--date=unix", "--format=%gd %gs", "--max-count=200", "HEAD", "--")
	for _, match := range branchSwitch.FindAllStringSubmatch(reflog, -1) {
		leftAt, _ := strconv.ParseInt(match[1], 10, 64)
		branch := match[2]
		if leftAt >= since.Unix() && len(left) < maxEarlierBranches && !slices.Contains(left, branch) {
			left = append(left, branch)
		}
	}
	return left
}

// remoteState returns the commits that the remotes have for a branch, joined into one string, and whether it
// is their default branch.
func remoteState(ctx context.Context, dir, branch string) (commits string, isDefault bool) {
	refs := git(ctx, dir, "for-each-ref", "--format=%(objectname) %(symref:lstrip=3)",
		"refs/remotes/*/"+branch, "refs/remotes/*/HEAD")

	isDefault = branch == "main" || branch == "master"
	for line := range strings.Lines(refs) {
		// Only a remote's HEAD has a target, which is that remote's default branch.
		commit, target, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch target {
		case "":
			commits += commit
		case branch:
			isDefault = true
		}
	}
	return commits, isDefault
}
