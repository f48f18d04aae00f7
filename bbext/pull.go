package bbext

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

type commit struct {
	Hash string `json:"hash"` // 12 characters in a pull request, 40 elsewhere
}

// pullSide is the source or the destination of a pull request. Its parts are empty once a fork is deleted.
type pullSide struct {
	Branch struct {
		Name string `json:"name"`
	} `json:"branch"`
	Commit     commit     `json:"commit"`
	Repository repository `json:"repository"`
}

// pull is a pull request.
type pull struct {
	ID           int           `json:"id"`
	Title        string        `json:"title"`
	Description  string        `json:"description"`
	State        string        `json:"state"`
	Draft        bool          `json:"draft"`
	Queued       bool          `json:"queued"`
	TaskCount    int           `json:"task_count"` // open tasks only
	Author       account       `json:"author"`
	Source       pullSide      `json:"source"`
	Destination  pullSide      `json:"destination"`
	Participants []participant `json:"participants"`
	CreatedOn    time.Time     `json:"created_on"`
	UpdatedOn    time.Time     `json:"updated_on"`
}

func (p pull) valid() bool { return p.ID > 0 && p.State != "" }

// state converts the state. An unknown one counts as open, so that it does not end a watch.
func (p pull) state() forge.PullState {
	switch p.State {
	case "MERGED":
		return forge.PullMerged
	case "DECLINED", "SUPERSEDED":
		return forge.PullClosed
	}
	return forge.PullOpen
}

// requestForPull returns a request for a pull request or a path below it. verb starts its description
// in errors.
func requestForPull(repo forge.Repo, number int, subpath, verb string) request {
	return request{
		path:   fmt.Sprintf("%s/pullrequests/%d%s", repoPath(repo), number, subpath),
		action: fmt.Sprintf("%s %s#%d", verb, repo.Path(), number),
		scope:  scopePulls,
	}
}

// listPullsRequest returns the request that lists the open pull requests that meet a condition.
func listPullsRequest(repo forge.Repo, condition string) request {
	return request{
		path:   repoPath(repo) + "/pullrequests",
		query:  url.Values{"pagelen": {shortPageSize}, "q": {condition + ` AND state="OPEN"`}},
		action: "list the pull requests of " + repo.Path(),
		scope:  scopePulls,
	}
}

// Item reads a pull request, since Bitbucket has no issues.
func (a *adapter) Item(ctx context.Context, repo forge.Repo, number int) (forge.Item, error) {
	p, _, err := fetch[pull](ctx, a, requestForPull(repo, number, "", "read"))
	if err != nil {
		return forge.Item{}, err
	}

	item := forge.Item{
		Number:    p.ID,
		Pull:      true,
		Open:      p.state() == forge.PullOpen,
		Title:     p.Title,
		Body:      p.Description,
		Author:    p.Author.login(),
		URL:       pullURL(repo, p.ID),
		CreatedAt: p.CreatedOn.UTC(),
		UpdatedAt: p.UpdatedOn.UTC(),
	}
	if !item.Open {
		item.ClosedAt = item.UpdatedAt // the API has no closing time
	}
	return item, nil
}

// PullForBranch returns the number of the pull request that FindBranchPull finds.
func (a *adapter) PullForBranch(ctx context.Context, repo forge.Repo, owner, branch string) (int, error) {
	found, err := a.FindBranchPull(ctx, repo, owner, branch)
	return found.Number, err
}

// FindBranchPull returns the newest open pull request from a branch. It prefers one from a fork in
// owner's workspace, unless that is the repository's own workspace, and ignores other people's forks.
func (a *adapter) FindBranchPull(ctx context.Context, repo forge.Repo, owner, branch string) (forge.BranchPull, error) {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(branch)
	never := func([]pull) bool { return false }
	rows, now, err := listUntil(ctx, a, listPullsRequest(repo, `source.branch.name="`+quoted+`"`), never)
	if err != nil {
		return forge.BranchPull{}, err
	}

	var fromRepo, fromFork int // the highest number of each kind
	byNumber := map[int]forge.BranchPull{}
	for _, p := range rows {
		byNumber[p.ID] = forge.BranchPull{
			Number:    p.ID,
			URL:       pullURL(repo, p.ID),
			Author:    p.Author.login(),
			CreatedAt: p.CreatedOn.UTC(),
			Now:       now,
		}
		source := p.Source.Repository
		if p.Source.Branch.Name != branch || p.state() != forge.PullOpen || !source.valid() {
			continue
		}
		workspace, _, _ := strings.Cut(source.FullName, "/")
		switch {
		case source.UUID == p.Destination.Repository.UUID:
			fromRepo = max(fromRepo, p.ID)
		case strings.EqualFold(workspace, owner):
			fromFork = max(fromFork, p.ID)
		}
	}

	switch {
	case fromRepo != 0 && (fromFork == 0 || strings.EqualFold(owner, repo.Owner)):
		return byNumber[fromRepo], nil
	case fromFork != 0:
		return byNumber[fromFork], nil
	}
	return forge.BranchPull{}, forge.Errorf(forge.NotFound, "open one, or name the pull request",
		"%s has no open pull request from the branch %q", repo.Path(), branch)
}
