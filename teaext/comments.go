package teaext

import (
	"context"

	"gh-monitor/cycle/forge"
)

// Comments lists the conversation comments that changed. The first step is one page,
// and each later step a window of time.
func (c *client) Comments(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Comment], error) {
	recent := c.takeRecent(repo, commentFeed)

	var state *resumeState
	rows, err := readPinnedUnlessProven(ctx, c, repo, func(target repoTarget) ([]comment, bool, error) {
		state = parseResumeState(from.Resume)
		rows, err := c.nextComments(ctx, commentsRequest(target.name), from, state)
		err = c.endIfTurnedOff(ctx, target.name, state, err)
		idle := from.Resume == "" && state.Listed && len(rows) == 0
		return rows, idle && recent.verifiedName(target), err
	})
	if err != nil {
		return forge.Batch[forge.Comment]{}, err
	}

	var comments []forge.Comment
	for _, r := range rows {
		// A comment without a URL belongs to an item that was just deleted.
		if number, _ := parseCommentURL(r.URL); number != 0 {
			comments = append(comments, r.toComment(forge.Conversation, number))
		}
	}
	return stepBatch(c, commentFeed, state, comments)
}

// commentsRequest returns the request for the conversation comments of a whole repository.
func commentsRequest(repo forge.Repo) request { return getRequest(repo, "issues/comments") }

// nextComments takes the next step if from is stepwise, and otherwise reads the whole feed.
func (c *client) nextComments(
	ctx context.Context, feed request, from forge.Cursor, state *resumeState,
) ([]comment, error) {
	if !from.Stepwise {
		all := pagedList[comment]{noun: commentFeed, req: feed.since(from.Since), unpaged: true}
		rows, now, err := all.readAll(ctx, c)
		state.setBegan(now)
		state.Listed = true
		return rows, err
	}
	if !state.Began.IsZero() {
		return c.nextFeedWindow(ctx, feed, state)
	}

	// One page is nearly always all there is. If not, the windows start from the beginning.
	p, ended, err := nextPage[comment](ctx, c, feed.since(from.Since), &pagePosition{})
	state.setBegan(p.began)
	state.Listed = ended
	state.Window = window{From: from.Since}
	return p.rows, err
}
