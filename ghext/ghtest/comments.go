package ghtest

import (
	"net/http"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// maxBody is the longest comment in bytes, although GitHub's error message counts characters.
const maxBody = 262_144

// comment is a conversation comment, an inline comment or a review.
type comment struct {
	objectID
	kind      forge.Kind
	item      *item
	author    *account
	createdAt time.Time
	state     lagged[commentState]
	reactions []*reaction

	commit *commit    // of an inline comment or a review
	review *comment   // of an inline comment
	thread *thread    // of an inline comment
	inline []*comment // of a review
}

// commentKey identifies a comment in its repository. The id alone does not, because each kind is numbered
// separately.
type commentKey struct {
	kind forge.Kind
	id   int64
}

// commentState is the part of a comment that can change.
type commentState struct {
	exists, hidden bool
	body           string
	verdict        string // a review's state
	updatedAt      time.Time
	publishedAt    time.Time // zero for a draft
	// history is empty until the first edit, which also enters the original.
	history []revision
}

// revision is one entry of a comment's edit history.
type revision struct {
	objectID
	editor *account
	at     time.Time
	body   string
}

func (s *commentState) isDraft() bool { return s.publishedAt.IsZero() }

func (cm *comment) key() int64 { return cm.id }

func (cm *comment) updatedAsOf(at time.Time) time.Time { return cm.state.asOf(at).updatedAt }

// commentKinds holds how each kind is named in ids, URLs, GraphQL and webhooks.
var commentKinds = map[forge.Kind]struct{ prefix, anchor, typeName, event string }{
	forge.Conversation: {"IC", "#issuecomment-", "IssueComment", "issue_comment"},
	forge.Inline:       {"PRRC", "#discussion_r", "PullRequestReviewComment", "pull_request_review_comment"},
	forge.ReviewBody:   {"PRR", "#pullrequestreview-", "PullRequestReview", "pull_request_review"},
}

// commentVisible reports whether the caller can read the comment. Only its author can read a draft.
func (c *call) commentVisible(comment *comment) bool {
	state := comment.state.asOf(c.asOf)
	if !state.exists || comment.item.removed || comment.item.repo.hides(comment.item) {
		return false
	}
	return !state.isDraft() || comment.author == c.actor
}

// commentsOf returns an item's comments of one kind that the caller can read.
func (c *call) commentsOf(it *item, kind forge.Kind) []*comment {
	return filter(it.comments, func(comment *comment) bool { return comment.kind == kind && c.commentVisible(comment) })
}

func (c *call) commentWebURL(comment *comment) string {
	return c.itemWebURL(comment.item) + commentKinds[comment.kind].anchor + comment.String()
}

// checkBody returns the refusal for a blank or overlong comment, or nil.
func checkBody(body string) *reply {
	switch {
	case strings.TrimSpace(body) == "":
		return validationError("IssueComment", "body", "Body cannot be blank")
	case len(body) > maxBody:
		return validationError("IssueComment", "body", "Body is too long (maximum is 65536 characters)")
	}
	return nil
}

// checkMayComment returns the refusal if the caller may not post this text on the item, or nil.
func (c *call) checkMayComment(it *item, body string) *reply {
	if it.state.current.locked && !c.hasRole(Write) {
		return errorReply(http.StatusForbidden, "Unable to create comment because issue is locked.")
	}
	return checkBody(body)
}

// addDraft stores a comment by the caller, without publishing it.
func (c *call) addDraft(it *item, kind forge.Kind, body string) *comment {
	comment := &comment{kind: kind, item: it, author: c.actor, createdAt: c.server.now()}
	comment.objectID = c.server.newID(commentKinds[kind].prefix, it.repo, comment)
	it.comments = append(it.comments, comment)
	it.repo.comments[commentKey{kind: kind, id: comment.id}] = comment
	state := c.touchComment(comment)
	state.exists = true
	state.body = body
	return comment
}

// touchComment sets the comment's updated_at to now, and returns its state for the caller to change.
func (c *call) touchComment(comment *comment) *commentState {
	state := comment.state.forWrite(c.server)
	state.updatedAt = c.server.now()
	if f := comment.item.repo.commentFeeds[comment.kind]; f != nil {
		f.recordUpdate(comment, state.updatedAt)
	}
	return state
}

// addConversationComment publishes a comment by the caller, or returns a refusal.
func (c *call) addConversationComment(it *item, body string) (*comment, *reply) {
	if refusal := c.checkMayComment(it, body); refusal != nil {
		return nil, refusal
	}
	comment := c.addDraft(it, forge.Conversation, body)
	comment.state.current.publishedAt = comment.createdAt
	c.touchItem(it).commentCount++
	c.emitComment(comment, "created")
	return comment, nil
}

// checkMayChange returns the refusal if the caller may not edit or delete the comment, or nil. Anyone with
// write access may change anyone's comment.
func (c *call) checkMayChange(comment *comment) *reply {
	if comment.author != c.actor && !c.hasRole(Write) {
		return rightsRequired()
	}
	return nil
}

// editComment replaces the text of a comment or description, and returns nil or a refusal.
func (c *call) editComment(comment *comment, body string) *reply {
	if refusal := c.checkMayChange(comment); refusal != nil {
		return refusal
	}
	if comment.kind == forge.Description {
		c.editDescription(comment, body)
		return nil
	}
	if refusal := checkBody(body); refusal != nil {
		return refusal
	}
	if body == comment.state.current.body {
		return nil
	}

	state := comment.state.forWrite(c.server)
	if !c.server.switches.EditsKeepUpdatedAt {
		c.touchComment(comment)
	}
	c.replaceBody(comment, state, body)
	if state.isDraft() {
		return nil
	}

	if !c.server.switches.EditsAreQuiet {
		c.touchItem(comment.item)
	}
	c.emitComment(comment, "edited")
	return nil
}

// replaceBody sets a comment's text, and records the caller's edit in its history.
func (c *call) replaceBody(comment *comment, state *commentState, body string) {
	if state.history == nil {
		state.history = []revision{{
			objectID: c.server.newID("UCE", nil, nil),
			editor:   comment.author,
			at:       comment.createdAt,
			body:     state.body,
		}}
	}

	state.body = body
	state.history = append(state.history, revision{
		objectID: c.server.newID("UCE", nil, nil),
		editor:   c.actor,
		at:       c.server.now(),
		body:     body,
	})
}

func (c *call) removeComment(comment *comment) {
	comment.state.forWrite(c.server).exists = false
	state := c.touchItem(comment.item)
	if comment.kind == forge.Conversation {
		state.commentCount--
	}
	c.emitComment(comment, "deleted")
}
