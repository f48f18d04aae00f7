package ghext

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"gh-monitor/cycle/forge"
)

// Item reads an issue or a pull request.
func (a *adapter) Item(ctx context.Context, repo forge.Repo, number int) (forge.Item, error) {
	req := request{action: "read " + itemName(repo, number), path: fmt.Sprintf("issues/%d", number)}
	issue, r, err := fetch[restIssue](ctx, a, repo, req)
	if err == nil && issue.Number != number {
		err = notAPIError(req, r)
	}
	if err != nil {
		return forge.Item{}, err
	}
	return issue.toItem(), nil
}

// Thread returns an item's conversation and published inline comments, oldest first.
func (a *adapter) Thread(ctx context.Context, repo forge.Repo, item forge.Item) ([]forge.Comment, error) {
	rows, err := a.conversationPager(repo, item.Number).readRemaining(ctx, firstPage, nil)
	if err != nil {
		return nil, err
	}
	if item.Pull {
		inline, err := a.publishedInline(ctx, repo, item.Number)
		if err != nil {
			return nil, err
		}
		rows = append(rows, inline...)
	}
	return threadComments(rows), nil
}

// publishedInline returns a pull request's inline comments, without this login's drafts.
func (a *adapter) publishedInline(ctx context.Context, repo forge.Repo, number int) ([]restComment, error) {
	rows, err := a.inlinePager(repo, number).readRemaining(ctx, firstPage, nil)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	reviews, err := listAll[restReview](ctx, a, repo, reviewsNoun(number), reviewsPath(number))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(rows, func(c restComment) bool {
		return slices.ContainsFunc(reviews, func(r restReview) bool { return r.ID == c.Review && r.pending() })
	}), nil
}

// conversationPager returns a pager for an item's conversation. It goes by page numbers: the route has
// no order but that of ids, which an edit does not disturb.
func (a *adapter) conversationPager(repo forge.Repo, number int) pager[restComment] {
	noun := fmt.Sprintf("comments on #%d", number)
	return pager[restComment]{adapter: a, repo: repo, noun: noun, path: fmt.Sprintf("issues/%d/comments?", number)}
}

// inlinePager returns a pager for a pull request's inline comments.
func (a *adapter) inlinePager(repo forge.Repo, number int) pager[restComment] {
	noun := fmt.Sprintf("inline comments on #%d", number)
	return pager[restComment]{adapter: a, repo: repo, noun: noun, path: fmt.Sprintf("pulls/%d/comments?", number)}
}

func reviewsNoun(number int) string { return fmt.Sprintf("reviews of #%d", number) }

func reviewsPath(number int) string { return fmt.Sprintf("pulls/%d/reviews?", number) }

// threadComments converts rows, and puts the oldest first.
func threadComments(rows []restComment) []forge.Comment {
	comments := forge.MapSlice(rows, restComment.toComment)
	slices.SortFunc(comments, forge.OldestFirst)
	return comments
}

// Post adds a comment. A reply to an inline comment goes into its thread if GitHub allows it, and
// otherwise into the conversation.
func (a *adapter) Post(ctx context.Context, repo forge.Repo, draft forge.Draft) (forge.Comment, error) {
	if to := draft.ReplyTo; to != nil && to.Kind == forge.Inline {
		top := cmp.Or(to.Place, strconv.FormatInt(to.ID, 10))
		path := fmt.Sprintf("pulls/%d/comments/%s/replies", draft.Number, url.PathEscape(top))
		posted, err := a.post(ctx, repo, draft, path)
		// GitHub refuses a reply while this login has a review pending, and cannot
		// find the thread once its first comment is deleted.
		if !forge.Is(err, forge.Refused, forge.NotFound) {
			return posted, err
		}
	}
	return a.post(ctx, repo, draft, fmt.Sprintf("issues/%d/comments", draft.Number))
}

// post sends a draft's body to path, and returns the new comment.
func (a *adapter) post(ctx context.Context, repo forge.Repo, draft forge.Draft, path string) (forge.Comment, error) {
	body := struct {
		Body string `json:"body"`
	}{Body: draft.Body}
	req := request{
		action: "comment on " + itemName(repo, draft.Number),
		method: http.MethodPost,
		path:   path,
		body:   body,
	}

	posted, r, err := fetch[restComment](ctx, a, repo, req)
	if err == nil && posted.ID == 0 {
		err = notAPIError(req, r)
	}
	if err != nil {
		return forge.Comment{}, err
	}
	return posted.toComment(), nil
}
