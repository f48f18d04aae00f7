package ghtest

import (
	"math"

	"gh-monitor/cycle/forge"
)

func (c *call) commentAPIURL(comment *comment) string {
	family := ifElse(comment.kind == forge.Inline, "/pulls", "/issues")
	return c.repoAPIURL(comment.item.repo) + family + "/comments/" + comment.String()
}

func href(url string) object { return object{"href": url} }

// commentJSON renders a conversation comment, an inline comment or a review.
func (c *call) commentJSON(comment *comment) object {
	state := comment.state.asOf(c.asOf)
	web := c.commentWebURL(comment)
	out := object{
		"id":                 comment.id,
		"node_id":            comment.nodeID,
		"html_url":           web,
		"user":               c.userJSON(comment.author),
		"body":               state.body,
		"author_association": comment.item.repo.association(comment.author),
	}

	pullURL := c.itemAPIURL(comment.item, "pulls")
	if comment.kind == forge.ReviewBody {
		if !state.isDraft() {
			out["submitted_at"] = timestamp(state.publishedAt)
		}
		return out.with(object{
			"state":            state.verdict,
			"commit_id":        comment.commit.sha,
			"pull_request_url": pullURL,
			"_links":           object{"html": href(web), "pull_request": href(pullURL)},
		})
	}

	url := c.commentAPIURL(comment)
	out.with(object{
		"url":        url,
		"created_at": timestamp(comment.createdAt),
		"updated_at": timestamp(state.updatedAt),
		"reactions":  reactionCounts(url, c.reactionsOf(comment, "")),
	})

	if comment.kind == forge.Conversation {
		if state.hidden {
			out["minimized"] = object{"reason": "outdated"}
		}
		return out.with(object{"issue_url": c.itemAPIURL(comment.item, "issues"), "performed_via_github_app": nil})
	}

	thread := comment.thread
	if top := thread.comments[0]; top != comment {
		out["in_reply_to_id"] = top.id
	}

	return out.with(object{
		"pull_request_review_id": comment.review.id,
		"pull_request_url":       pullURL,
		"diff_hunk":              thread.hunk(),
		"path":                   thread.path,
		"commit_id":              comment.item.pull.head.sha,
		"original_commit_id":     comment.commit.sha,
		"subject_type":           "line",
		"side":                   "RIGHT",
		"line":                   thread.line,
		"original_line":          thread.line,
		"position":               thread.line,
		"original_position":      thread.line,
		"start_line":             nil,
		"original_start_line":    nil,
		"start_side":             nil,
		"_links":                 object{"self": href(url), "html": href(web), "pull_request": href(pullURL)},
	})
}

// commentListed reports whether REST lists show the comment to the caller.
func (c *call) commentListed(comment *comment) bool {
	return c.commentVisible(comment) && (c.server.switches.DraftsInFeed || !comment.state.asOf(c.asOf).isDraft())
}

// sortComments orders rows as the request asks. Like GitHub, it ignores direction unless sort is given too.
func (c *call) sortComments(rows []*comment) []*comment {
	sort := c.query.Get("sort")
	return sortRows(rows, sort == "updated", sort != "" && c.query.Get("direction") == "desc")
}

// listRepoComments returns the handler that lists a whole repository's comments of one kind.
func listRepoComments(kind forge.Kind) func(*call) *reply {
	return func(c *call) *reply {
		since, refusal := c.sinceParam(maxCommentRows)
		if refusal != nil {
			return refusal
		}
		rows := c.repo.commentFeeds[kind].list(since, c.asOf, c.commentListed)
		return ok(paginate(c, c.sortComments(rows), c.commentJSON))
	}
}

// listItemComments returns the handler that lists one item's comments of one kind. Only inline comments can
// be sorted.
func listItemComments(kind forge.Kind) func(*call) *reply {
	return func(c *call) *reply {
		since, refusal := c.sinceParam(math.MaxInt)
		if refusal != nil {
			return refusal
		}
		keep := func(comment *comment) bool {
			recent := !comment.updatedAsOf(c.asOf).Before(since)
			return comment.item == c.item && comment.kind == kind && c.commentListed(comment) && recent
		}
		if kind == forge.Inline && c.query.Has("sort") {
			return ok(paginate(c, c.sortComments(c.repo.commentFeeds[kind].list(since, c.asOf, keep)), c.commentJSON))
		}
		return ok(paginate(c, filter(c.item.comments, keep), c.commentJSON))
	}
}

func (c *call) listReviews() *reply {
	return ok(paginate(c, c.commentsOf(c.item, forge.ReviewBody), c.commentJSON))
}

func (c *call) getReview() *reply {
	review := c.repo.comments[commentKey{kind: forge.ReviewBody, id: c.intParam("review_id")}]
	if review == nil || review.item != c.item || !c.commentVisible(review) {
		return notFound()
	}
	return ok(c.commentJSON(review))
}

func (c *call) getComment() *reply { return ok(c.commentJSON(c.comment)) }

type textInput struct{ Body string }

// createdComment returns the 201 for a new comment, or the refusal if there is one.
func (c *call) createdComment(comment *comment, refusal *reply) *reply {
	if refusal != nil {
		return refusal
	}
	return created(c.commentJSON(comment)).withHeader("Location", c.commentAPIURL(comment))
}

func (c *call) postComment(in textInput) *reply {
	return c.createdComment(c.addConversationComment(c.item, in.Body))
}

func (c *call) postReply(in textInput) *reply {
	if c.comment.item != c.item {
		return notFound()
	}
	if c.comment != c.comment.thread.comments[0] {
		return validationError("PullRequestReviewComment", "in_reply_to", "Replies to replies are not supported")
	}
	return c.createdComment(c.addInlineComment(c.item, c.comment.thread, in.Body))
}

func (c *call) patchComment(in textInput) *reply {
	if refusal := c.editComment(c.comment, in.Body); refusal != nil {
		return refusal
	}
	return c.getComment()
}

func (c *call) deleteComment() *reply {
	if refusal := c.checkMayChange(c.comment); refusal != nil {
		return refusal
	}
	c.removeComment(c.comment)
	return noContent()
}
