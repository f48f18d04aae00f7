package ghtest

import (
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

type pullInput struct {
	Title, Head, Base string
	Draft             bool
}

// openPullFromBranch opens a pull request from a branch that the repository already has.
func (c *call) openPullFromBranch(in pullInput) (*item, *reply) {
	branch := strings.TrimPrefix(in.Head, c.repo.owner.login+":")
	head := c.repo.branches[branch]
	base := c.repo.branches[in.Base]
	proposesIt := func(it *item) bool {
		p := it.pull
		return p != nil && p.fork == nil && p.branch == branch && p.baseBranch == in.Base && it.state.current.isOpen()
	}

	switch {
	case in.Title == "":
		return nil, validationError("PullRequest", "title", "Title can't be blank")
	case head == nil:
		return nil, validationError("PullRequest", "head", "Head ref must be a branch")
	case base == nil:
		return nil, validationError("PullRequest", "base", "Base ref must be a branch")
	case base.commitsBehind(head) == 0:
		return nil, validationError("PullRequest", "head", fmt.Sprintf("No commits between %s and %s", in.Base, branch))
	case slices.ContainsFunc(c.repo.items, proposesIt):
		return nil, validationError("PullRequest", "head",
			fmt.Sprintf("A pull request already exists for %s:%s.", c.repo.owner.login, branch))
	}

	ancestor := base
	for ancestor.parent != nil && head.commitsBehind(ancestor) > 0 {
		ancestor = ancestor.parent
	}
	p := &pull{
		branch:         branch,
		baseBranch:     in.Base,
		head:           head,
		mergeBase:      ancestor,
		baseAtLastPush: base,
		draft:          in.Draft,
	}
	return c.openItem(in.Title, "", p), nil
}

func (c *call) createPull(in pullInput) *reply {
	it, refusal := c.openPullFromBranch(in)
	if refusal != nil {
		return refusal
	}
	return created(c.fullPullJSON(it))
}

// reviewStates maps the event that submits a review to the state that it leaves.
var reviewStates = map[string]string{"APPROVE": approved, "REQUEST_CHANGES": changesRequested, "COMMENT": commented}

type reviewInput struct {
	Event, Body string
	Comments    []textInput
}

// addReview submits a review with its inline comments. Without an event it stays pending.
func (c *call) addReview(it *item, in reviewInput) (*comment, *reply) {
	state := reviewStates[in.Event]
	switch {
	case state == "" && in.Event != "":
		return nil, validationError("PullRequestReview", "event", "Event is not included in the list")
	case state == approved && it.author == c.actor:
		return nil, validationError("PullRequestReview", "event", "Can not approve your own pull request")
	case state == changesRequested && it.author == c.actor:
		return nil, validationError("PullRequestReview", "event", "Can not request changes on your own pull request")
	case c.pendingReview(it) != nil:
		return nil, validationError("PullRequestReview", "user_id",
			"User can only have one pending review per pull request")
	}

	review := c.ensureReview(it)
	for _, inline := range in.Comments {
		c.draftInline(it, nil, inline.Body)
	}
	if state == "" {
		c.touchComment(review).body = in.Body
	} else {
		c.submitReview(review, state, in.Body)
	}
	return review, nil
}

func (c *call) postReview(in reviewInput) *reply {
	review, refusal := c.addReview(c.item, in)
	if refusal != nil {
		return refusal
	}
	return ok(c.commentJSON(review))
}

type inlineInput struct {
	Body      string
	InReplyTo int64 `json:"in_reply_to"`
}

// postInline opens a review thread, or answers in one.
func (c *call) postInline(in inlineInput) *reply {
	if in.InReplyTo == 0 {
		return c.createdComment(c.addInlineComment(c.item, nil, in.Body))
	}

	c.comment = c.repo.comments[commentKey{kind: forge.Inline, id: in.InReplyTo}]
	if c.comment == nil {
		return notFound()
	}
	return c.postReply(textInput{Body: in.Body})
}
