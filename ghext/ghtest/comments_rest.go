package ghtest

import (
	"math"

	"gh-monitor/cycle/forge"
)

func (c *call) commentAPIURL(m *comment) string {
	return c.repoAPIURL(m.item.repo) + ifElse(m.kind == forge.Inline, "/pulls", "/issues") + "/comments/" + m.String()
}

func href(url string) object { return object{"href": url} }

func (c *call) commentJSON(m *comment) object {
	state, web := m.state.asOf(c.asOf), c.commentWebURL(m)
	out := object{
		"id": m.id, "node_id": m.nodeID, "html_url": web, "user": c.userJSON(m.author), "body": state.body,
		"author_association": m.item.repo.association(m.author),
	}
	pullURL := c.itemAPIURL(m.item, "pulls")
	if m.kind == forge.ReviewBody {
		if !state.isDraft() {
			out["submitted_at"] = timestamp(state.publishedAt)
		}
		return out.with(object{
			"state": state.verdict, "commit_id": m.commit.sha, "pull_request_url": pullURL,
			"_links": object{"html": href(web), "pull_request": href(pullURL)},
		})
	}
	url := c.commentAPIURL(m)
	out.with(object{"url": url, "created_at": timestamp(m.createdAt), "updated_at": timestamp(state.updatedAt), "reactions": reactionCounts(url, c.reactionsOf(m, ""))})
	if m.kind == forge.Conversation {
		if state.hidden {
			out["minimized"] = object{"reason": "outdated"}
		}
		return out.with(object{"issue_url": c.itemAPIURL(m.item, "issues"), "performed_via_github_app": nil})
	}
	t := m.thread
	if top := t.comments[0]; top != m {
		out["in_reply_to_id"] = top.id
	}
	return out.with(object{
		"pull_request_review_id": m.review.id, "pull_request_url": pullURL, "diff_hunk": t.hunk(), "path": t.path,
		"commit_id": m.item.pull.head.sha, "original_commit_id": m.commit.sha, "subject_type": "line", "side": "RIGHT",
		"line": t.line, "original_line": t.line, "position": t.line, "original_position": t.line,
		"start_line": nil, "original_start_line": nil, "start_side": nil,
		"_links": object{"self": href(url), "html": href(web), "pull_request": href(pullURL)},
	})
}

func (c *call) commentListed(m *comment) bool {
	return c.commentVisible(m) && (c.server.switches.DraftsInFeed || !m.state.asOf(c.asOf).isDraft())
}

// sortComments ignores direction without sort, as GitHub does.
func (c *call) sortComments(rows []*comment) []*comment {
	sort := c.query.Get("sort")
	return sortRows(rows, sort == "updated", sort != "" && c.query.Get("direction") == "desc")
}

func listRepoComments(kind forge.Kind) func(*call) *reply {
	return func(c *call) *reply {
		since, refusal := c.sinceParam(40_000)
		if refusal != nil {
			return refusal
		}
		return ok(paginate(c, c.sortComments(c.repo.commentFeeds[kind].list(since, c.asOf, c.commentListed)), c.commentJSON))
	}
}

// listItemComments lists one item's comments. Only the inline ones can be sorted.
func listItemComments(kind forge.Kind) func(*call) *reply {
	return func(c *call) *reply {
		since, refusal := c.sinceParam(math.MaxInt)
		if refusal != nil {
			return refusal
		}
		keep := func(m *comment) bool {
			return m.item == c.item && m.kind == kind && c.commentListed(m) && !m.updatedAsOf(c.asOf).Before(since)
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
	review := c.repo.comments[commentKey{forge.ReviewBody, c.intParam("review_id")}]
	if review == nil || review.item != c.item || !c.commentVisible(review) {
		return notFound()
	}
	return ok(c.commentJSON(review))
}

func (c *call) getComment() *reply { return ok(c.commentJSON(c.comment)) }

type textInput struct{ Body string }

func (c *call) createdComment(m *comment, refusal *reply) *reply {
	if refusal != nil {
		return refusal
	}
	return created(c.commentJSON(m)).withHeader("Location", c.commentAPIURL(m))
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
