package ghext

import (
	"context"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// PullForBranch returns the number of the pull request that FindBranchPull finds.
func (a *adapter) PullForBranch(ctx context.Context, repo forge.Repo, owner, branch string) (int, error) {
	found, err := a.FindBranchPull(ctx, repo, owner, branch)
	return found.Number, err
}

// FindBranchPull returns the open pull request from a branch. It prefers a branch of owner, then one in
// the repository itself, then one in this login's fork. Among equals it takes the newest.
func (a *adapter) FindBranchPull(ctx context.Context, repo forge.Repo, owner, branch string) (forge.BranchPull, error) {
	var pulls branchPulls
	err := a.queryByName(ctx, repo, func(name forge.Repo) (repoID int64, err error) {
		pulls, err = a.listBranchPulls(ctx, name, branch)
		return pulls.repoID, err
	})
	if graphQLUnavailable(err) {
		pulls, err = a.listBranchPullsByREST(ctx, repo, owner, branch)
	}
	if err != nil {
		return forge.BranchPull{}, err
	}

	var found forge.BranchPull
	var bestRank int
	for _, c := range pulls.candidates {
		rank := c.rank(owner, pulls.viewer)
		winsTie := rank > 0 && rank == bestRank && c.Number > found.Number
		if rank > bestRank || winsTie {
			found = forge.BranchPull{
				Number:    c.Number,
				URL:       c.URL,
				Author:    c.Author.name(),
				CreatedAt: c.CreatedAt.UTC(),
				Now:       pulls.now,
			}
			bestRank = rank
		}
	}
	if found.Number == 0 {
		return found, forge.Errorf(forge.NotFound, "open one, or give its number",
			"%s has no open pull request for the branch %q", repo.Path(), branch)
	}
	return found, nil
}

var candidatesField = connectionField{
	parentType: "Repository",
	field:      "pullRequests",
	args:       ", states: [OPEN], headRefName: $branch",
	nodes:      "number url createdAt author { __typename login } isCrossRepository headRepositoryOwner { login }",
}

// branchCandidate is an open pull request from a branch of the wanted name, in any fork.
type branchCandidate struct {
	Number              int
	URL                 string
	CreatedAt           time.Time
	Author              *actor
	IsCrossRepository   bool
	HeadRepositoryOwner *actor
}

// rank returns how likely the pull request is to be the one meant. Zero means that it is from a
// stranger's fork.
func (c branchCandidate) rank(owner, viewer string) int {
	switch from := c.HeadRepositoryOwner.name(); {
	case strings.EqualFold(from, owner):
		return 3
	case !c.IsCrossRepository:
		return 2
	case strings.EqualFold(from, viewer):
		return 1
	}
	return 0
}

// branchPulls holds the open pull requests from branches of one name.
type branchPulls struct {
	candidates []branchCandidate
	viewer     string
	repoID     int64
	now        time.Time // on the forge
}

// listBranchPulls lists the open pull requests from every branch of that name.
func (a *adapter) listBranchPulls(ctx context.Context, repo forge.Repo, branch string) (branchPulls, error) {
	text := `query Branch($owner: String!, $name: String!, $branch: String!, $after: String) {
  viewer { login }
  repository(owner: $owner, name: $name) { databaseId ` + candidatesField.selection("first: 100, after: $after") + ` }
}`
	type data struct {
		Viewer     actor
		Repository struct {
			DatabaseID   int64
			PullRequests connection[branchCandidate]
		}
	}
	action := "list the pull requests of " + repo.Path()

	// There may be several pages, since many forks call their branch main or patch-1.
	var pulls branchPulls
	candidates, err := forge.Collect(a.env, "pull requests", "", func(after string) ([]branchCandidate, string, error) {
		vars := variables{"owner": repo.Owner, "name": repo.Name, "branch": branch}
		if after != "" {
			vars["after"] = after
		}
		got, err := queryPartial[data](ctx, a, action, text, vars)
		if err == nil {
			err = firstError(action, got.Errors, nil)
		}
		if err != nil {
			return nil, "", err
		}

		found := got.Data.Repository
		pulls.viewer = got.Data.Viewer.Login
		pulls.repoID = found.DatabaseID
		pulls.now = got.now
		return found.PullRequests.Nodes, found.PullRequests.nextCursor(), nil
	})
	pulls.candidates = candidates
	return pulls, err
}
