package ghtest

import (
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

func (s *itemState) graphQLState() string {
	return ifElse(s.merged, "MERGED", strings.ToUpper(s.restState()))
}

// textFields holds what everything with an author and a body shares.
func (q *query) textFields(r *repo, author *account, body string, history []revision) object {
	fields := object{
		"author": author, "authorAssociation": r.association(author), "viewerDidAuthor": author == q.actor, "repository": r,
		"body": body, "bodyText": body, "editor": nil, "lastEditedAt": nil, "includesCreatedEdit": history != nil,
		"userContentEdits": connectionField("UserContentEdit", func(args) []node {
			edits := mapSlice(history, func(e revision) node {
				return node{"UserContentEdit", object{
					"id": e.nodeID, "editor": e.editor, "diff": e.body, "deletedAt": nil, "deletedBy": nil,
					"editedAt": timestamp(e.at), "createdAt": timestamp(e.at), "updatedAt": timestamp(e.at),
				}}
			})
			slices.Reverse(edits)
			return edits
		}),
	}
	if history != nil {
		last := history[len(history)-1]
		fields["editor"], fields["lastEditedAt"] = last.editor, timestamp(last.at)
	}
	return fields
}

func (q *query) reactionFields(reactions []*reaction) object {
	with := func(e emoji) []*reaction {
		return filter(reactions, func(r *reaction) bool { return r.content == e.rest })
	}
	mine := func(r *reaction) bool { return r.user == q.actor }
	return object{
		"reactionGroups": resolver(func(args) any {
			return mapSlice(emojis, func(e emoji) node {
				users := mapSlice(with(e), func(r *reaction) *account { return r.user })
				return node{"ReactionGroup", object{
					"content": e.graph, "viewerHasReacted": slices.ContainsFunc(with(e), mine), "reactors": fixedConnection("Reactor", users),
					"users": fixedConnection("ReactingUser", filter(users, func(a *account) bool { return !a.isBot() })),
				}}
			})
		}),
		"reactions": resolver(func(a args) any {
			var rows []node
			reacted := false
			for _, e := range filter(emojis, func(e emoji) bool { return a.allows("content", e.graph) }) {
				for _, r := range with(e) {
					reacted = reacted || mine(r)
					user := node{"User", q.accountFields(r.user)}
					rows = append(rows, node{"Reaction", object{"id": r.nodeID, "content": e.graph, "createdAt": timestamp(r.createdAt), "user": user}})
				}
			}
			list := connectionPage("Reaction", rows, a)
			list.fields["viewerHasReacted"] = reacted
			return list
		}),
	}
}

func (i objectID) idFields() object {
	return object{"id": i.nodeID, "databaseId": i.id, "fullDatabaseId": i.String()}
}

func (it *item) node(q *query) any {
	if !q.itemVisible(it) {
		return nil
	}
	state := it.state.asOf(q.asOf)
	text := it.description.state.asOf(q.asOf)
	fields := it.idFields().with(q.textFields(it.repo, it.author, text.body, text.history))
	fields.with(q.reactionFields(q.reactionsOf(it.description, ""))).with(object{
		"number": it.number, "title": it.title, "url": q.itemWebURL(it), "state": state.graphQLState(), "closed": !state.isOpen(), "locked": state.locked,
		"createdAt": timestamp(it.createdAt), "updatedAt": timestamp(state.updatedAt), "closedAt": timestamp(state.closedAt),
		"labels": fixedConnection("Label", state.labels), "assignees": fixedConnection[node]("User", nil), "milestone": nil,
		"comments": connectionField("IssueComment", func(a args) []*comment {
			rows := q.commentsOf(it, forge.Conversation)
			if order := a.input("orderBy"); order != nil {
				slices.SortStableFunc(rows, func(a, b *comment) int { return a.updatedAsOf(q.asOf).Compare(b.updatedAsOf(q.asOf)) })
				sortRows(rows, true, order.text("direction") == "DESC")
			}
			return rows
		}),
	})
	if it.pull == nil {
		return node{"Issue", fields.with(object{"stateReason": orNull(ifElse(state.isOpen(), "", "COMPLETED"))})}
	}
	if !q.pullsRead[it] {
		if q.pullsRead[it] = true; q.exceedsMaxBatch() && q.server.switches.PartialBatch {
			return graphError{Type: "RESOURCE_LIMITS_EXCEEDED", Message: "Resource limits for this query exceeded."}
		}
	}
	return node{"PullRequest", fields.with(q.pullFields(it))}
}

func (q *query) pullFields(it *item) object {
	p, state := it.pull, it.state.asOf(q.asOf)
	merge := func(part int) resolver {
		return func(args) any {
			if _, known := q.mergeStates[it]; !known {
				mergeable, status := q.mergeability(it)
				q.mergeStates[it] = [2]string{mergeable, status}
			}
			return q.mergeStates[it][part]
		}
	}
	return object{
		"isDraft": p.draft, "merged": state.merged, "mergedAt": state.mergedAt(), "mergeable": merge(0), "mergeStateStatus": merge(1),
		"isInMergeQueue": p.queued, "isMergeQueueEnabled": it.repo.hasMergeQueue,
		"autoMergeRequest": nil, "maintainerCanModify": false,
		"headRefName": p.branch, "headRefOid": p.head.sha, "headRepository": it.headRepo(), "headRepositoryOwner": it.headRepo().owner,
		"isCrossRepository": p.fork != nil, "baseRefName": p.baseBranch, "baseRefOid": q.baseOid(it), "baseRepository": it.repo,
		"baseRef":           resolver(func(args) any { return q.refNode(it.repo, p.baseBranch) }),
		"statusCheckRollup": resolver(func(args) any { return q.rollup(p.head) }),
		"reviewDecision":    resolver(func(args) any { return orNull(q.reviewDecision(it)) }),
		"totalCommentsCount": resolver(func(args) any {
			return len(filter(it.comments, func(m *comment) bool {
				seen := m.state.asOf(q.asOf)
				return seen.exists && !seen.isDraft() && seen.body != ""
			}))
		}),
		"commits": connectionField("PullRequestCommit", func(args) []node {
			return mapSlice(p.commits(), func(k *commit) node { return node{"PullRequestCommit", object{"commit": k}} })
		}),
		"reviews": connectionField("PullRequestReview", func(a args) []*comment {
			return filter(p.reviews, func(m *comment) bool {
				return q.commentVisible(m) && a.allows("states", m.state.asOf(q.asOf).verdict) && a.allows("author", m.author.login)
			})
		}),
		"latestReviews": connectionField("PullRequestReview", func(args) []*comment {
			return q.latestReviews(it, func(m *comment, _ string) bool { return m.author != it.author && !p.reviewRequestedFrom(m.author) })
		}),
		"latestOpinionatedReviews": connectionField("PullRequestReview", func(a args) []*comment {
			return filter(q.latestVerdicts(it, a.flag("writersOnly")), func(m *comment) bool {
				return !q.server.switches.RerequestedVanish || !p.reviewRequestedFrom(m.author)
			})
		}),
		"reviewThreads":  connectionField("PullRequestReviewThread", func(args) []*thread { return q.threadsOf(it) }),
		"reviewRequests": fixedConnection("ReviewRequest", p.requests),
		"timelineItems": connectionField("PullRequestTimelineItems", func(a args) []*timelineEntry {
			return filter(p.timeline, func(e *timelineEntry) bool { return a.allows("itemTypes", e.kind.itemType) })
		}),
		"viewerCanUpdateBranch": resolver(func(args) any {
			return state.isOpen() && p.fork == nil && it.repo.role(q.actor) >= Write && it.behind()
		}),
	}
}

func (l *label) node(*query) any {
	return node{"Label", object{"id": l.nodeID, "name": l.name, "color": l.color, "description": l.description}}
}

func (m *comment) node(q *query) any {
	if !q.commentVisible(m) {
		return nil
	}
	state, it := m.state.asOf(q.asOf), m.item
	fields := m.idFields().with(q.textFields(it.repo, m.author, state.body, state.history)).with(q.reactionFields(q.reactionsOf(m, ""))).with(object{
		"url": q.commentWebURL(m), "createdAt": timestamp(m.createdAt), "updatedAt": timestamp(state.updatedAt), "publishedAt": timestamp(state.publishedAt),
		"isMinimized": state.hidden, "minimizedReason": orNull(ifElse(state.hidden, "outdated", "")), "pullRequest": ifElse(it.pull == nil, nil, it),
	})
	switch m.kind {
	case forge.Conversation:
		fields["issue"] = node{"Issue", object{"number": it.number, "url": q.itemWebURL(it)}}
	case forge.ReviewBody:
		fields.with(object{
			"state": state.verdict, "submittedAt": timestamp(state.publishedAt), "commit": m.commit,
			"authorCanPushToRepository": it.repo.role(m.author) >= Write,
			"comments":                  fixedConnection("PullRequestReviewComment", filter(m.inline, q.commentVisible)),
		})
	case forge.Inline:
		t := m.thread
		fields.with(object{
			"state": ifElse(state.isDraft(), reviewPending, "SUBMITTED"), "draftedAt": timestamp(m.createdAt), "pullRequestReview": m.review,
			"replyTo": ifElse(t.comments[0] == m, nil, t.comments[0]), "commit": it.pull.head, "originalCommit": m.commit,
			"path": t.path, "line": t.line, "originalLine": t.line, "diffHunk": t.hunk(), "outdated": t.outdated,
		})
	}
	return node{commentKinds[m.kind].typeName, fields}
}

func (t *thread) node(q *query) any {
	comments := filter(t.comments, q.commentVisible)
	if comments == nil {
		return nil
	}
	return node{"PullRequestReviewThread", object{
		"id": t.nodeID, "isResolved": t.resolved, "isOutdated": t.outdated, "path": t.path,
		"line": ifElse[any](t.outdated, nil, t.line), "originalLine": t.line,
		"pullRequest": comments[0].item, "comments": fixedConnection("PullRequestReviewComment", comments),
	}}
}
