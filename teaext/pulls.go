package teaext

import (
	"cmp"
	"context"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// pull is a pull request.
type pull struct {
	record
	Number       int       `json:"number"`
	URL          string    `json:"html_url"`
	Title        string    `json:"title"`
	State        string    `json:"state"`
	Author       user      `json:"user"`
	CreatedAt    time.Time `json:"created_at"`
	Merged       bool      `json:"merged"`
	Draft        bool      `json:"draft"`
	Mergeable    bool      `json:"mergeable"`
	MergeBase    string    `json:"merge_base"`
	CommentCount int       `json:"comments"`
	Head         pullSide  `json:"head"`
	Base         pullSide  `json:"base"`
}

// pullSide is the head or the base of a pull request.
type pullSide struct {
	Ref    string     `json:"ref"`
	SHA    string     `json:"sha"`
	RepoID int64      `json:"repo_id"`
	Repo   repository `json:"repo"`
}

// toPull converts the pull request, without its checks, reviews and discussion.
func (p pull) toPull() forge.Pull {
	out := forge.Pull{
		ID:         formatID(p.ID),
		RepoID:     formatID(p.Base.RepoID),
		Number:     p.Number,
		URL:        p.URL,
		Title:      p.Title,
		State:      forge.PullOpen,
		Draft:      p.Draft,
		Head:       p.Head.SHA,
		Base:       p.Base.SHA,
		BaseBranch: p.Base.Ref,
	}
	switch {
	case p.Merged:
		out.State = forge.PullMerged
	case p.State != "open":
		out.State = forge.PullClosed
	case p.Draft: // never mergeable, whatever its changes
	case p.Mergeable:
		out.Merge = forge.MergeClean
	default:
		out.Merge = forge.MergeDoubtful
	}
	return out
}

// PullForBranch returns the number of the pull request that FindBranchPull finds.
func (c *client) PullForBranch(ctx context.Context, repo forge.Repo, owner, branch string) (int, error) {
	found, err := c.FindBranchPull(ctx, repo, owner, branch)
	return found.Number, err
}

// FindBranchPull returns the newest open pull request from a branch. It prefers a branch of owner to
// one in the repository itself, and ignores other people's forks.
func (c *client) FindBranchPull(ctx context.Context, repo forge.Repo, owner, branch string) (forge.BranchPull, error) {
	var now time.Time
	pulls, err := readPinned(ctx, c, repo, func(name forge.Repo) (pulls []pull, err error) {
		open := pagedList[pull]{noun: "pull requests", req: getRequest(name, "pulls").with("state", "open")}
		pulls, now, err = open.readAll(ctx, c)
		return pulls, err
	})
	if err != nil {
		return forge.BranchPull{}, err
	}

	var owned, local int // the highest number from owner's repository, and from this one
	byNumber := map[int]pull{}
	for _, p := range pulls {
		byNumber[p.Number] = p
		switch {
		case p.Head.Ref != branch:
		case owner != "" && strings.EqualFold(p.Head.Repo.Owner.Login, owner):
			owned = max(owned, p.Number)
		case p.Head.RepoID == p.Base.RepoID:
			local = max(local, p.Number)
		}
	}
	if owned == 0 && local == 0 {
		return forge.BranchPull{}, forge.Errorf(forge.NotFound, "open one with `tea pulls create`, or give its number",
			"%s has no open pull request from the branch %q", repo, branch)
	}

	p := byNumber[cmp.Or(owned, local)]
	return forge.BranchPull{
		Number:    p.Number,
		URL:       p.URL,
		Author:    p.Author.name(),
		CreatedAt: p.CreatedAt.UTC(),
		Now:       now,
	}, nil
}
