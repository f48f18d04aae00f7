package teaext

import (
	"context"
	"slices"

	"gh-monitor/cycle/forge"
)

var _ forge.OpenThreadLister = (*client)(nil)

// OpenThreads reads the open items, and the closed ones that have q.Label, with their comments. It
// costs a request for each 50 open items, one for the closed ones, one for each issue and two for each
// pull request, and more for its reviews. Threads come whole, so none is Partial.
func (c *client) OpenThreads(
	ctx context.Context, repo forge.Repo, q forge.OpenThreadsQuery,
) (forge.OpenThreads, error) {
	items, err := c.OpenItems(ctx, repo, 0)
	if err != nil {
		return forge.OpenThreads{}, err
	}

	closed, err := c.closedWithLabel(ctx, repo, q.Label)
	items = append(items, closed...)
	if err != nil || len(items) == 0 {
		return forge.OpenThreads{}, err
	}
	sortByLatestUpdate(items)
	recent := items[:min(len(items), q.Limit)]

	threads, err := readPinned(ctx, c, repo, func(name forge.Repo) ([]forge.OpenThread, error) {
		return mapParallel(recent, func(item forge.Item) (forge.OpenThread, error) {
			comments, err := c.allComments(ctx, name, item)
			return forge.OpenThread{Item: item, Comments: comments}, err
		})
	})
	if err == nil && q.CheckAccess {
		err = c.flagOutsidersIn(ctx, repo, threads)
	}
	return forge.OpenThreads{Threads: threads, Omitted: len(items) - len(recent)}, err
}

// closedWithLabel lists the closed items that have a label. Gitea ignores the filter if the repository
// has no such label, so the first item without it ends the list.
func (c *client) closedWithLabel(ctx context.Context, repo forge.Repo, label string) ([]forge.Item, error) {
	lacksLabel := func(i issue) bool { return !slices.Contains(i.toItem().Labels, label) }
	issues, _, err := c.pinnedIssues(ctx, repo, forge.Cursor{}, func(name forge.Repo) pagedList[issue] {
		return pagedList[issue]{
			noun:   "closed items",
			req:    getRequest(name, "issues").with("state", "closed").with("labels", label),
			enough: func(page []issue) bool { return slices.ContainsFunc(page, lacksLabel) },
		}
	})
	return forge.MapSlice(slices.DeleteFunc(issues, lacksLabel), issue.toItem), err
}

// allComments reads an item's description and its comments of every kind.
func (c *client) allComments(ctx context.Context, repo forge.Repo, item forge.Item) ([]forge.Comment, error) {
	comments, err := c.readConversation(ctx, repo, item.Number)
	comments = append(comments, item.Description())
	if err != nil || !item.Pull {
		return comments, err
	}

	reviews, err := c.readReviews(ctx, repo, item.Number)
	comments = append(comments, inlineComments(item.Number, reviews)...)
	if err != nil || len(reviewTexts(item.Number, reviews)) == 0 {
		return comments, err
	}
	summaries, err := c.summariesOf(ctx, repo, item.Number)
	return append(comments, summaries...), err
}
