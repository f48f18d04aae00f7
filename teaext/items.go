package teaext

import (
	"context"
	"slices"
	"sync"

	"gh-monitor/cycle/forge"
)

// Item reads one issue or pull request.
func (c *client) Item(ctx context.Context, repo forge.Repo, number int) (forge.Item, error) {
	return readPinnedUnlessProven(ctx, c, repo, func(target repoTarget) (forge.Item, bool, error) {
		found, err := c.readIssue(ctx, target.name, number)
		if err != nil {
			return forge.Item{}, false, err
		}
		return found.toItem(), target.ownsAll(found), nil
	})
}

func (c *client) readIssue(ctx context.Context, repo forge.Repo, number int) (issue, error) {
	found, _, err := fetch[issue](ctx, c, getRequest(repo, "issues/%d", number))
	return found, err
}

// Items lists the issues and pull requests that changed. A step is one page.
func (c *client) Items(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Item], error) {
	recent := recentItems{since: from.Since}
	issues, state, err := c.pinnedIssues(ctx, repo, from, func(name forge.Repo) pagedList[issue] {
		recent.name = name
		return changedIssues(name, from)
	})
	if err != nil {
		return forge.Batch[forge.Item]{}, err
	}

	if from.Resume == "" && state.Listed {
		recent.list = &page[issue]{rows: issues, began: state.Began}
	}
	c.storeRecent(repo, recent)
	return stepBatch(c, "items", state, forge.MapSlice(issues, issue.toItem))
}

// OpenItems lists the open items, most recently updated first. It reads them all even if there is a
// limit, since Gitea sorts only by creation.
func (c *client) OpenItems(ctx context.Context, repo forge.Repo, limit int) ([]forge.Item, error) {
	issues, _, err := c.pinnedIssues(ctx, repo, forge.Cursor{}, openIssues)
	items := forge.MapSlice(issues, issue.toItem)
	sortByLatestUpdate(items)
	if limit > 0 && len(items) > limit {
		items = items[:limit]
	}
	return items, err
}

// sortByLatestUpdate puts the most recently updated item first.
func sortByLatestUpdate(items []forge.Item) {
	slices.SortStableFunc(items, func(a, b forge.Item) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
}

// OpenItemsStep reads one page of the open items. The steps hold them all, whatever the limit.
func (c *client) OpenItemsStep(
	ctx context.Context, repo forge.Repo, _ int, resume string,
) (forge.Batch[forge.Item], error) {
	issues, state, err := c.pinnedIssues(ctx, repo, forge.Cursor{Stepwise: true, Resume: resume}, openIssues)
	if err != nil {
		return forge.Batch[forge.Item]{}, err
	}
	return stepBatch(c, "open items", state, forge.MapSlice(issues, issue.toItem))
}

// changedIssues returns the list of the issues and pull requests that were updated since the cursor.
func changedIssues(repo forge.Repo, from forge.Cursor) pagedList[issue] {
	return pagedList[issue]{noun: "items", req: getRequest(repo, "issues").with("state", "all").since(from.Since)}
}

func openIssues(repo forge.Repo) pagedList[issue] {
	return pagedList[issue]{noun: "open items", req: getRequest(repo, "issues").with("state", "open")}
}

// pinnedIssues is nextIssues for a name that may be pinned. It also returns the state after the read.
func (c *client) pinnedIssues(
	ctx context.Context, repo forge.Repo, from forge.Cursor, listIn func(name forge.Repo) pagedList[issue],
) ([]issue, *resumeState, error) {
	var state *resumeState
	issues, err := readPinnedUnlessProven(ctx, c, repo, func(target repoTarget) ([]issue, bool, error) {
		// A feed is usually empty, which proves nothing. Checking the name beside the
		// read and not after it saves an idle cycle the time of one request.
		var checking sync.WaitGroup
		var nameHolds bool
		if target.id != "" && from.Resume == "" && !from.Since.IsZero() {
			checking.Go(func() {
				found, err := c.locate(ctx, target)
				nameHolds = err == nil && !found.displaced
			})
		}

		state = parseResumeState(from.Resume)
		issues, err := c.nextIssues(ctx, listIn(target.name), from.Stepwise, state)
		checking.Wait()

		// Of several pages, the last may be an empty one from another repository.
		onePage := from.Stepwise || len(issues) < pageSize
		provenByRows := onePage && target.ownsAll(issues...)
		provenByName := nameHolds && len(issues) == 0
		return issues, provenByRows || provenByName, err
	})
	return issues, state, err
}

// nextIssues reads the next page of a list if stepwise is set, and otherwise all of it.
func (c *client) nextIssues(
	ctx context.Context, l pagedList[issue], stepwise bool, state *resumeState,
) ([]issue, error) {
	if !stepwise {
		rows, now, err := l.readAll(ctx, c)
		state.setBegan(now)
		state.Listed = true
		return rows, c.endIfTurnedOff(ctx, l.req.repo, state, err)
	}
	p, ended, err := nextPage[issue](ctx, c, l.req, &state.Page)
	state.setBegan(p.began)
	state.Listed = ended
	return p.rows, c.endIfTurnedOff(ctx, l.req.repo, state, err)
}
