package ghtest

import "net/http"

func (q *query) mutationRoot() node {
	return newNode("Mutation", object{
		"addComment":                      resolver(q.addComment),
		"addReaction":                     resolver(q.addReaction),
		"updateIssueComment":              resolver(q.updateIssueComment),
		"createPullRequest":               resolver(q.createPullRequest),
		"addPullRequestReview":            resolver(q.addPullRequestReview),
		"addPullRequestReviewThreadReply": resolver(q.addThreadReply),
	})
}

// mutate runs change on the object that id names, if that is a T which the caller may write to. It returns a
// payload of the named type, with the changed object in the named field.
func mutate[T entity](q *query, id, payload, field string, change func(T) (entity, *reply)) any {
	entry := q.server.nodes[id]
	subject, isT := entry.entity.(T)
	if !isT || !q.canSee(entry.repo) || subject.node(q) == nil {
		return notResolved("a node with the global id of '%s'", id)
	}

	q.repo = entry.repo
	if refusal := q.checkMayWrite(); refusal != nil {
		return refusal.graphError()
	}

	changed, refusal := change(subject)
	if refusal != nil {
		return refusal.graphError()
	}
	return newNode(payload, object{field: changed, "clientMutationId": nil})
}

func (q *query) updateIssueComment(a args) any {
	input := a.input("input")
	id := input.text("id")
	return mutate(q, id, "UpdateIssueCommentPayload", "issueComment", func(comment *comment) (entity, *reply) {
		return comment, q.editComment(comment, input.text("body"))
	})
}

func (q *query) createPullRequest(a args) any {
	input := a.input("input")
	id := input.text("repositoryId")
	return mutate(q, id, "CreatePullRequestPayload", "pullRequest", func(*repo) (entity, *reply) {
		return q.openPullFromBranch(pullInput{
			Title: input.text("title"),
			Head:  input.text("headRefName"),
			Base:  input.text("baseRefName"),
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
	return mutate(q, id, "AddPullRequestReviewThreadReplyPayload", "comment", func(thread *thread) (entity, *reply) {
		return q.addInlineComment(thread.comments[0].item, thread, input.text("body"))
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

	comment, refusal := q.addConversationComment(it, input.text("body"))
	if refusal != nil {
		return refusal.graphError()
	}

	commentEdge := newNode("IssueCommentEdge", object{"node": comment})
	return newNode("AddCommentPayload", object{"subject": it, "clientMutationId": nil, "commentEdge": commentEdge})
}

// addReaction reacts to a comment of any kind. It is the only way to react to a review.
func (q *query) addReaction(a args) any {
	input := a.input("input")
	comment, isComment := q.server.nodes[input.text("subjectId")].entity.(*comment)
	if !isComment || !q.canSee(comment.item.repo) || !q.commentVisible(comment) {
		return notResolved("a node with the global id of '%s'", input.text("subjectId"))
	}

	q.repo = comment.item.repo
	if refusal := q.checkMayWrite(); refusal != nil {
		return refusal.graphError()
	}

	var content emoji // react refuses one that is not known
	for _, e := range emojis {
		if e.graph == input.text("content") {
			content = e
		}
	}

	answer := q.react(comment, content.rest)
	if answer.status >= http.StatusBadRequest {
		return answer.graphError()
	}

	return newNode("AddReactionPayload", object{
		"subject":  comment,
		"reaction": newNode("Reaction", object{"content": content.graph}),
	})
}

// graphError converts a REST refusal to the error that GraphQL reports for it.
func (r *reply) graphError() graphError {
	return graphError{
		Type:    ifElse(r.status == http.StatusUnprocessableEntity, "UNPROCESSABLE", "FORBIDDEN"),
		Message: r.message(),
	}
}
