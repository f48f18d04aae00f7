package teaext

import (
	"context"
	"net/http"

	"gh-monitor/cycle/forge"
)

// Thread reads every published comment of an item, oldest first.
func (c *client) Thread(ctx context.Context, repo forge.Repo, item forge.Item) ([]forge.Comment, error) {
	return readPinned(ctx, c, repo, func(name forge.Repo) ([]forge.Comment, error) {
		comments, err := c.readConversation(ctx, name, item.Number)
		if err != nil || !item.Pull {
			return comments, err
		}
		reviews, err := c.readReviews(ctx, name, item.Number)
		if err != nil {
			return nil, err
		}
		return sortOldestFirst(append(comments, inlineComments(item.Number, reviews)...)), nil
	})
}

// ThreadStep reads the next part of a thread: first the conversation, in windows of
// time, and then a pull request's reviews.
func (c *client) ThreadStep(
	ctx context.Context, repo forge.Repo, item forge.Item, resume string,
) (forge.Batch[forge.Comment], error) {
	var state *resumeState
	comments, err := readPinned(ctx, c, repo, func(name forge.Repo) ([]forge.Comment, error) {
		state = parseResumeState(resume)
		return c.nextOfThread(ctx, name, item, state)
	})
	if err != nil {
		return forge.Batch[forge.Comment]{}, err
	}
	return stepBatch(c, "comments", state, sortOldestFirst(comments))
}

// nextOfThread takes one step of ThreadStep.
func (c *client) nextOfThread(
	ctx context.Context, repo forge.Repo, item forge.Item, state *resumeState,
) ([]forge.Comment, error) {
	if state.Listed {
		return c.nextReviews(ctx, repo, true, state)
	}

	thread := getRequest(repo, "issues/%d/comments", item.Number)
	timeline := getRequest(repo, "issues/%d/timeline", item.Number)
	rows, err := c.nextThreadWindow(ctx, thread, timeline, state)
	if err != nil {
		return nil, c.explainMissingItem(ctx, repo, item.Number, err)
	}
	if state.Listed && item.Pull {
		state.Reviews = []reviewFetch{{Pull: item.Number}}
	}
	return conversationComments(item.Number, rows), nil
}

// readConversation reads an item's conversation comments, oldest first.
func (c *client) readConversation(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	req := getRequest(repo, "issues/%d/comments", number)
	rows, _, err := pagedList[comment]{noun: "comments", req: req, unpaged: true}.readAll(ctx, c)
	if err != nil {
		return nil, c.explainMissingItem(ctx, repo, number, err)
	}
	return sortOldestFirst(conversationComments(number, rows)), nil
}

// conversationComments converts the rows of an item's conversation.
func conversationComments(number int, rows []comment) []forge.Comment {
	return forge.MapSlice(rows, func(r comment) forge.Comment { return r.toComment(forge.Conversation, number) })
}

// explainMissingItem replaces a 500 with NotFound if the item does not exist. Gitea answers 500 for the
// comments of such an item.
func (c *client) explainMissingItem(ctx context.Context, repo forge.Repo, number int, err error) error {
	if forge.StatusOf(err) == http.StatusInternalServerError {
		if _, missing := c.readIssue(ctx, repo, number); forge.Is(missing, forge.NotFound) {
			return missing
		}
	}
	return err
}
