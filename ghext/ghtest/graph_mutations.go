package ghtest

import "net/http"

func (q *query) mutationRoot() node {
	return node{"Mutation", object{
		"addComment":                      resolver(q.addComment),
		"addReaction":                     resolver(q.addReaction),
		"updateIssueComment":              resolver(q.updateIssueComment),
		"createPullRequest":               resolver(q.createPullRequest),
		"addPullRequestReview":            resolver(q.addPullRequestReview),
		"addPullRequestReviewThreadReply": resolver(q.addThreadReply),
	}}
}

// mutate runs change on the object that id names, if that is a T which the caller may write to.
// The payload holds the changed object under the name field.
func mutate[T entity](q *query, id, payload, field string, change func(T) (entity, *reply)) any {
	at := q.server.nodes[id]
	subject, fits := at.entity.(T)
	if !fits || !q.canSee(at.repo) || subject.node(q) == nil {
		return notResolved("a node with the global id of '%s'", id)
	}

	q.repo = at.repo
	if refusal := q.checkMayWrite(); refusal != nil {
		return refusal.graphError()
	}

	changed, refusal := change(subject)
	if refusal != nil {
		return refusal.graphError()
	}
	return node{payload, object{field: changed, "clientMutationId": nil}}
}

func (q *query) updateIssueComment(a args) any {
	input := a.input("input")
	return mutate(q, input.text("id"), "UpdateIssueCommentPayload", "issueComment", func(m *comment) (entity, *reply) {
		return m, q.editComment(m, input.text("body"))
	})
}

func (q *query) createPullRequest(a args) any {
	input := a.input("input")
	return mutate(q, input.text("repositoryId"), "CreatePullRequestPayload", "pullRequest", func(*repo) (entity, *reply) {
		return q.openPullFromBranch(pullInput{
			Title: input.text("title"), Head: input.text("headRefName"), Base: input.text("baseRefName"),
			Draft: input.flag("draft"),
		})
	})
}

func (q *query) addPullRequestReview(a args) any {
	input := a.input("input")
	id := input.text("pullRequestId")
	return mutate(q, id, "AddPullRequestReviewPayload", "pullRequestReview", func(it *item) (entity, *reply) {
		if it.pull == nil {
			return nil, notFound()
		}
		return q.addReview(it, reviewInput{Event: input.text("event"), Body: input.text("body")})
	})
}

func (q *query) addThreadReply(a args) any {
	input := a.input("input")
	id := input.text("pullRequestReviewThreadId")
	return mutate(q, id, "AddPullRequestReviewThreadReplyPayload", "comment", func(t *thread) (entity, *reply) {
		return q.addInlineComment(t.comments[0].item, t, input.text("body"))
	})
}

func (q *query) addComment(a args) any {
	input := a.input("input")
	it, isItem := q.server.nodes[input.text("subjectId")].entity.(*item)
	if !isItem || it.removed || !q.canSee(it.repo) {
		return notResolved("a node with the global id of '%s'", input.text("subjectId"))
	}
	q.repo = it.repo
	if refusal := q.checkMayWrite(); refusal != nil {
		return refusal.graphError()
	}
	m, refusal := q.addConversationComment(it, input.text("body"))
	if refusal != nil {
		return refusal.graphError()
	}
	commentEdge := node{"IssueCommentEdge", object{"node": m}}
	return node{"AddCommentPayload", object{"subject": it, "clientMutationId": nil, "commentEdge": commentEdge}}
}

// addReaction reacts to a comment of any kind. It is the only way to react to a review.
func (q *query) addReaction(a args) any {
	input := a.input("input")
	m, isComment := q.server.nodes[input.text("subjectId")].entity.(*comment)
	if !isComment || !q.canSee(m.item.repo) || !q.commentVisible(m) {
		return notResolved("a node with the global id of '%s'", input.text("subjectId"))
	}
	q.repo = m.item.repo
	if refusal := q.checkMayWrite(); refusal != nil {
		return refusal.graphError()
	}
	var content emoji // react refuses one that is not known
	for _, e := range emojis {
		if e.graph == input.text("content") {
			content = e
		}
	}
	if answer := q.react(m, content.rest); answer.status >= http.StatusBadRequest {
		return answer.graphError()
	}
	return node{"AddReactionPayload", object{"subject": m, "reaction": node{"Reaction", object{"content": content.graph}}}}
}

// graphError is a refusal as GraphQL reports it.
func (r *reply) graphError() graphError {
	return graphError{Type: ifElse(r.status == http.StatusUnprocessableEntity, "UNPROCESSABLE", "FORBIDDEN"), Message: r.message()}
}
