package watching

import (
	"context"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// PullForBranch returns the number of a branch's open pull request in an agent's repository. The branch may
// be a ref.Ref.Head. If there is no such pull request, the error is of class NotFound.
func PullForBranch(
	ctx context.Context, client *forge.Client, home settings.Repository, owner, branch string,
) (int, error) {
	if pull, numbered := ref.ParseHead(branch); numbered {
		found, err := ReadCheckedOutPull(ctx, client, home, pull)
		return found.Number, err
	}
	return client.Pulls.PullForBranch(ctx, home.Repo, owner, branch)
}

// ReadCheckedOutPull reads the pull request that a branch was checked out from.
// One that is closed, or not in the agent's repository, is an error of class NotFound.
func ReadCheckedOutPull(
	ctx context.Context, client *forge.Client, home settings.Repository, pull ref.Ref,
) (forge.BranchPull, error) {
	if !home.Named(pull.Repo) {
		return forge.BranchPull{}, forge.Errorf(forge.NotFound, "name the item, such as "+pull.String(),
			"the current branch is from a pull request in %s, not in %s", pull.Repo.Path(), home.Repo.Path())
	}

	item, err := client.Threads.Item(ctx, home.Repo, pull.Number)
	if err != nil {
		return forge.BranchPull{}, err
	}
	if !item.Pull || !item.Open {
		return forge.BranchPull{}, forge.Errorf(forge.NotFound, "name the item, such as 12",
			"the current branch is from %s#%d, which is not an open pull request", home.Repo.Path(), pull.Number)
	}
	return forge.BranchPull{Number: item.Number, URL: item.URL, Author: item.Author, CreatedAt: item.CreatedAt}, nil
}

// qualifiedBranch returns a branch's name, as OWNER:BRANCH if it is in a fork. Many forks use the same few
// names, such as main.
func qualifiedBranch(home forge.Repo, owner, branch string) string {
	if owner == "" || strings.EqualFold(owner, home.Owner) {
		return branch
	}
	return owner + ":" + branch
}
