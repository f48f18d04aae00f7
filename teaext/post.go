package teaext

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// newComment is a comment to post, with its line if it is a review's.
type newComment struct {
	Body    string `json:"body"`
	Path    string `json:"path,omitempty"`
	NewLine int    `json:"new_position,omitempty"`
	OldLine int    `json:"old_position,omitempty"`
}

// Post adds a comment. A reply to a review comment goes into its thread if that can be done, and
// otherwise into the conversation.
func (c *client) Post(ctx context.Context, repo forge.Repo, draft forge.Draft) (forge.Comment, error) {
	to, err := c.Resolve(ctx, repo)
	if err != nil {
		return forge.Comment{}, err
	}
	if draft.ReplyTo != nil && draft.ReplyTo.Kind == forge.Inline {
		posted, inThread, err := c.replyInline(ctx, repo, to, draft)
		if inThread || err != nil {
			return posted, err
		}
		if err := c.verifyName(ctx, repo, to); err != nil {
			return forge.Comment{}, err
		}
	}

	req := postRequest(to, newComment{Body: draft.Body}, "issues/%d/comments", draft.Number)
	posted, r, err := fetch[comment](ctx, c, req)
	if err != nil {
		return forge.Comment{}, c.explainMissingItem(ctx, to.Repo, draft.Number, err)
	}
	if r.status != http.StatusCreated {
		return forge.Comment{}, c.notAPIError(req, r)
	}
	return verifyStoredBody(posted.toComment(forge.Conversation, draft.Number), draft)
}

// verifyStoredBody returns the posted comment, or an error if the forge stored a different text. A
// damaged message must not count as delivered.
func verifyStoredBody(posted forge.Comment, draft forge.Draft) (forge.Comment, error) {
	if posted.Body != string([]rune(draft.Body)) { // JSON carries invalid UTF-8 as U+FFFD
		return forge.Comment{}, forge.Errorf(forge.Unavailable, "correct that comment by hand",
			"%s was posted, but the forge stored different text", posted.URL)
	}
	return posted, nil
}

// replyInline posts a reply in the thread of a review comment. It reports false, having posted nothing,
// if the reply cannot join its thread.
func (c *client) replyInline(
	ctx context.Context, repo forge.Repo, to forge.RepoInfo, draft forge.Draft,
) (forge.Comment, bool, error) {
	reviews, err := c.readReviews(ctx, to.Repo, draft.Number)
	if err != nil {
		return forge.Comment{}, false, err
	}
	parent, first, ok := findComment(reviews, draft.ReplyTo.ID)
	if !ok || !parent.positionLeadsTo(first) {
		return forge.Comment{}, false, nil
	}
	replyBody := newComment{Body: draft.Body, Path: first.Path, NewLine: first.NewLine, OldLine: first.OldLine}

	// Forgejo has a route for this. Gitea answers it with 405. No other repository has the review's id.
	req := postRequest(to, replyBody, "pulls/%d/reviews/%d/comments", draft.Number, parent.ID)
	posted, r, err := fetch[reviewComment](ctx, c, req)
	switch {
	case err == nil:
		stored, err := verifyStoredBody(posted.toInlineComment(draft.Number), draft)
		return stored, true, err
	case forge.Is(err, forge.Forbidden): // commenting needs a narrower scope than reviewing
		return forge.Comment{}, false, nil
	case r.status != http.StatusMethodNotAllowed:
		return forge.Comment{}, false, err
	}

	me, err := c.Login(ctx)
	if err != nil {
		return forge.Comment{}, false, err
	}

	// After a push the line may hold other code. And a new review would publish
	// the draft of a person who shares the login.
	hasDraft := slices.ContainsFunc(reviews, func(r review) bool {
		return r.State == reviewPending && strings.EqualFold(r.User.Login, me)
	})
	if parent.Stale || hasDraft {
		return forge.Comment{}, false, nil
	}
	if err := c.verifyName(ctx, repo, to); err != nil {
		return forge.Comment{}, false, err
	}

	stored, err := c.postAsReview(ctx, to, draft, replyBody)
	if forge.Is(err, forge.Forbidden) {
		return forge.Comment{}, false, nil
	}
	return stored, true, err
}

// findComment returns the review comment with that id, and the review that it belongs to.
func findComment(reviews []review, id int64) (review, reviewComment, bool) {
	for _, r := range reviews {
		if i := slices.IndexFunc(r.comments, func(c reviewComment) bool { return c.ID == id }); i >= 0 {
			return r, r.comments[i], true
		}
	}
	return review{}, reviewComment{}, false
}

// positionLeadsTo reports whether a reply that is sent with the position of one of the
// review's comments lands in that comment's thread. The API has no other way to name it.
func (r review) positionLeadsTo(target reviewComment) bool {
	if target.NewLine == 0 {
		// A removed line is looked up in the present diff. Forgejo stores the line's number in
		// the last commit that had it, and names that commit; in the diff, that is other code.
		return !r.Stale && target.Commit == r.Commit
	}

	// Forgejo joins the review's first comment with that position, which may count in another commit.
	return !slices.ContainsFunc(r.comments, func(c reviewComment) bool {
		sameNumber := c.Path == target.Path && c.NewLine == target.NewLine
		return sameNumber && c.ID < target.ID && c.Commit != target.Commit
	})
}

// postAsReview posts a review of one comment. Gitea's diff shows all the comments
// of a line as one thread.
func (c *client) postAsReview(
	ctx context.Context, to forge.RepoInfo, draft forge.Draft, replyBody newComment,
) (forge.Comment, error) {
	payload := struct {
		Event    string       `json:"event"`
		Comments []newComment `json:"comments"`
	}{Event: reviewCommented, Comments: []newComment{replyBody}}
	created, _, err := fetch[review](ctx, c, postRequest(to, payload, "pulls/%d/reviews", draft.Number))
	if err != nil {
		return forge.Comment{}, err
	}

	// Two replies by one login at one moment may share a review.
	created.comments, err = c.reviewComments(ctx, to.Repo, draft.Number, created.ID)
	for _, posted := range inlineComments(draft.Number, []review{created}) {
		if stored, err := verifyStoredBody(posted, draft); err == nil {
			return stored, nil
		}
	}

	unread := forge.Errorf(forge.Unavailable, "look at it before sending again",
		"%s was posted, but its text could not be read back", created.URL)
	unread.Err = err
	return forge.Comment{}, unread
}
