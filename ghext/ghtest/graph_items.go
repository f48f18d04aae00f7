package ghtest

import (
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

func (s *itemState) graphQLState() string {
	return ifElse(s.merged, "MERGED", strings.ToUpper(s.restState()))
}

// textFields returns the GraphQL fields that everything with an author and a body has.
func (q *query) textFields(r *repo, author *account, body string, history []revision) object {
	fields := object{
		"author":              author,
		"authorAssociation":   r.association(author),
		"viewerDidAuthor":     author == q.actor,
		"repository":          r,
		"body":                body,
		"bodyText":            body,
		"editor":              nil,
		"lastEditedAt":        nil,
		"includesCreatedEdit": history != nil,
		"userContentEdits": connectionField("UserContentEdit", func(args) []node {
			edits := mapSlice(history, func(e revision) node {
				return newNode("UserContentEdit", object{
					"id":        e.nodeID,
					"editor":    e.editor,
					"diff":      e.body,
					"deletedAt": nil,
					"deletedBy": nil,
					"editedAt":  timestamp(e.at),
					"createdAt": timestamp(e.at),
					"updatedAt": timestamp(e.at),
				})
			})
			slices.Reverse(edits)
			return edits
		}),
	}
	if history != nil {
		last := history[len(history)-1]
		fields["editor"] = last.editor
		fields["lastEditedAt"] = timestamp(last.at)
	}
	return fields
}

// reactionFields returns the two GraphQL fields that describe reactions: reactionGroups and reactions.
func (q *query) reactionFields(reactions []*reaction) object {
	withEmoji := func(e emoji) []*reaction {
		return filter(reactions, func(r *reaction) bool { return r.content == e.rest })
	}
	byViewer := func(r *reaction) bool { return r.user == q.actor }

	group := func(e emoji) node {
		users := mapSlice(withEmoji(e), func(r *reaction) *account { return r.user })
		return newNode("ReactionGroup", object{
			"content":          e.graph,
			"viewerHasReacted": slices.ContainsFunc(withEmoji(e), byViewer),
			"reactors":         fixedConnection("Reactor", users),
			"users": fixedConnection("ReactingUser", filter(users, func(a *account) bool {
				return !a.isBot()
			})),
		})
	}

	list := func(a args) any {
		var rows []node
		viewerHasReacted := false
		for _, e := range filter(emojis, func(e emoji) bool { return a.allows("content", e.graph) }) {
			for _, r := range withEmoji(e) {
				viewerHasReacted = viewerHasReacted || byViewer(r)
				user := newNode("User", q.accountFields(r.user))
				rows = append(rows, newNode("Reaction", object{
					"id":        r.nodeID,
					"content":   e.graph,
					"createdAt": timestamp(r.createdAt),
					"user":      user,
				}))
			}
		}
		page := connectionPage("Reaction", rows, a)
		page.fields["viewerHasReacted"] = viewerHasReacted
		return page
	}

	return object{
		"reactionGroups": resolver(func(args) any { return mapSlice(emojis, group) }),
		"reactions":      resolver(list),
	}
}

func (it *item) node(q *query) any {
	if !q.itemVisible(it) {
		return nil
	}
	state := it.state.asOf(q.asOf)
	text := it.description.state.asOf(q.asOf)
	fields := it.idFields()
	fields.with(q.textFields(it.repo, it.author, text.body, text.history))
	fields.with(q.reactionFields(q.reactionsOf(it.description, "")))
	fields.with(object{
		"number":    it.number,
		"title":     it.title,
		"url":       q.itemWebURL(it),
		"state":     state.graphQLState(),
		"closed":    !state.isOpen(),
		"locked":    state.locked,
		"createdAt": timestamp(it.createdAt),
		"updatedAt": timestamp(state.updatedAt),
		"closedAt":  timestamp(state.closedAt),
		"labels":    fixedConnection("Label", state.labels),
		"assignees": fixedConnection[node]("User", nil),
		"milestone": nil,
		"comments": connectionField("IssueComment", func(a args) []*comment {
			rows := q.commentsOf(it, forge.Conversation)
			if order := a.input("orderBy"); order != nil {
				slices.SortStableFunc(rows, func(a, b *comment) int {
					return a.updatedAsOf(q.asOf).Compare(b.updatedAsOf(q.asOf))
				})
				sortRows(rows, true, order.text("direction") == "DESC")
			}
			return rows
		}),
	})
	if it.pull == nil {
		return newNode("Issue", fields.with(object{"stateReason": orNull(ifElse(state.isOpen(), "", "COMPLETED"))}))
	}

	if !q.pullsRead[it] {
		q.pullsRead[it] = true
		if q.exceedsMaxBatch() && q.server.switches.PartialBatch {
			return graphError{Type: "RESOURCE_LIMITS_EXCEEDED", Message: "Resource limits for this query exceeded."}
		}
	}
	return newNode("PullRequest", fields.with(q.pullFields(it)))
}

func (l *label) node(*query) any {
	return newNode("Label", object{"id": l.nodeID, "name": l.name, "color": l.color, "description": l.description})
}

func (cm *comment) node(q *query) any {
	if !q.commentVisible(cm) {
		return nil
	}
	state := cm.state.asOf(q.asOf)
	it := cm.item
	fields := cm.idFields()
	fields.with(q.textFields(it.repo, cm.author, state.body, state.history))
	fields.with(q.reactionFields(q.reactionsOf(cm, "")))
	fields.with(object{
		"url":             q.commentWebURL(cm),
		"createdAt":       timestamp(cm.createdAt),
		"updatedAt":       timestamp(state.updatedAt),
		"publishedAt":     timestamp(state.publishedAt),
		"isMinimized":     state.hidden,
		"minimizedReason": orNull(ifElse(state.hidden, "outdated", "")),
		"pullRequest":     ifElse(it.pull == nil, nil, it),
	})

	switch cm.kind {
	case forge.Conversation:
		fields["issue"] = newNode("Issue", object{"number": it.number, "url": q.itemWebURL(it)})
	case forge.ReviewBody:
		inline := filter(cm.inline, q.commentVisible)
		fields.with(object{
			"state":                     state.verdict,
			"submittedAt":               timestamp(state.publishedAt),
			"commit":                    cm.commit,
			"authorCanPushToRepository": it.repo.role(cm.author) >= Write,
			"comments":                  fixedConnection("PullRequestReviewComment", inline),
		})
	case forge.Inline:
		thread := cm.thread
		fields.with(object{
			"state":             ifElse(state.isDraft(), reviewPending, "SUBMITTED"),
			"draftedAt":         timestamp(cm.createdAt),
			"pullRequestReview": cm.review,
			"replyTo":           ifElse(thread.comments[0] == cm, nil, thread.comments[0]),
			"commit":            it.pull.head,
			"originalCommit":    cm.commit,
			"path":              thread.path,
			"line":              thread.line,
			"originalLine":      thread.line,
			"diffHunk":          thread.hunk(),
			"outdated":          thread.outdated,
		})
	}
	return newNode(commentKinds[cm.kind].typeName, fields)
}
