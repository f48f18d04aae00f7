package ghtest

import (
	"net/http"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// maxBody is in bytes, although the refusal speaks of characters.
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

type commentKey struct {
	kind forge.Kind
	id   int64
}

type commentState struct {
	exists, hidden bool
	body           string
	verdict        string // a review's state
	updatedAt      time.Time
	publishedAt    time.Time // zero for a draft
	// history is empty until the first edit, which also enters the original.
	history []revision
}

type revision struct {
	objectID
	editor *account
	at     time.Time
	body   string
}

func (s *commentState) isDraft() bool { return s.publishedAt.IsZero() }

func (m *comment) key() int64                         { return m.id }
func (m *comment) updatedAsOf(at time.Time) time.Time { return m.state.asOf(at).updatedAt }

// commentKinds holds how each kind is named in ids, URLs, GraphQL and webhooks.
var commentKinds = map[forge.Kind]struct{ prefix, anchor, typeName, event string }{
	forge.Conversation: {"IC", "#issuecomment-", "IssueComment", "issue_comment"},
	forge.Inline:       {"PRRC", "#discussion_r", "PullRequestReviewComment", "pull_request_review_comment"},
	forge.ReviewBody:   {"PRR", "#pullrequestreview-", "PullRequestReview", "pull_request_review"},
}

// commentVisible reports whether the caller can read the comment. A draft is its author's alone.
func (c *call) commentVisible(m *comment) bool {
	state := m.state.asOf(c.asOf)
	return state.exists && !m.item.removed && !m.item.repo.hides(m.item) && (!state.isDraft() || m.author == c.actor)
}

func (c *call) commentsOf(it *item, kind forge.Kind) []*comment {
	return filter(it.comments, func(m *comment) bool { return m.kind == kind && c.commentVisible(m) })
}

func (c *call) commentWebURL(m *comment) string {
	return c.itemWebURL(m.item) + commentKinds[m.kind].anchor + m.String()
}

func checkBody(body string) *reply {
	switch {
	case strings.TrimSpace(body) == "":
		return validationError("IssueComment", "body", "Body cannot be blank")
	case len(body) > maxBody:
		return validationError("IssueComment", "body", "Body is too long (maximum is 65536 characters)")
	}
	return nil
}

func (c *call) checkMayComment(it *item, body string) *reply {
	if it.state.current.locked && !c.hasRole(Write) {
		return errorReply(http.StatusForbidden, "Unable to create comment because issue is locked.")
	}
	return checkBody(body)
}

// addDraft adds a comment that is not published yet.
func (c *call) addDraft(it *item, kind forge.Kind, body string) *comment {
	m := &comment{kind: kind, item: it, author: c.actor, createdAt: c.server.now()}
	m.objectID = c.server.newID(commentKinds[kind].prefix, it.repo, m)
	it.comments = append(it.comments, m)
	it.repo.comments[commentKey{kind, m.id}] = m
	state := c.touchComment(m)
	state.exists, state.body = true, body
	return m
}

// touchComment moves updated_at and returns the state to change.
func (c *call) touchComment(m *comment) *commentState {
	state := m.state.forWrite(c.server)
	state.updatedAt = c.server.now()
	if f := m.item.repo.commentFeeds[m.kind]; f != nil {
		f.recordUpdate(m, state.updatedAt)
	}
	return state
}

func (c *call) addConversationComment(it *item, body string) (*comment, *reply) {
	if refusal := c.checkMayComment(it, body); refusal != nil {
		return nil, refusal
	}
	m := c.addDraft(it, forge.Conversation, body)
	m.state.current.publishedAt = m.createdAt
	c.touchItem(it).commentCount++
	c.emitComment(m, "created")
	return m, nil
}

// checkMayChange lets anyone with write access edit or delete anyone's comment.
func (c *call) checkMayChange(m *comment) *reply {
	if m.author != c.actor && !c.hasRole(Write) {
		return rightsRequired()
	}
	return nil
}

func (c *call) editComment(m *comment, body string) *reply {
	if refusal := c.checkMayChange(m); refusal != nil {
		return refusal
	}
	if m.kind == forge.Description {
		c.editDescription(m, body)
		return nil
	}
	if refusal := checkBody(body); refusal != nil || body == m.state.current.body {
		return refusal
	}
	state := m.state.forWrite(c.server)
	if !c.server.switches.EditsKeepUpdatedAt {
		state = c.touchComment(m)
	}
	c.replaceBody(m, state, body)
	if !state.isDraft() {
		if !c.server.switches.EditsAreQuiet {
			c.touchItem(m.item)
		}
		c.emitComment(m, "edited")
	}
	return nil
}

// replaceBody replaces the text and enters the caller in its history.
func (c *call) replaceBody(m *comment, state *commentState, body string) {
	if state.history == nil {
		state.history = []revision{{c.server.newID("UCE", nil, nil), m.author, m.createdAt, state.body}}
	}
	state.body = body
	state.history = append(state.history, revision{c.server.newID("UCE", nil, nil), c.actor, c.server.now(), body})
}

func (c *call) removeComment(m *comment) {
	m.state.forWrite(c.server).exists = false
	if state := c.touchItem(m.item); m.kind == forge.Conversation {
		state.commentCount--
	}
	c.emitComment(m, "deleted")
}
