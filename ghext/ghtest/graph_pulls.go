package ghtest

// pullFields returns the GraphQL fields that a pull request has and an issue does not.
func (q *query) pullFields(it *item) object {
	p := it.pull
	state := it.state.asOf(q.asOf)
	return object{
		"isDraft":             p.draft,
		"merged":              state.merged,
		"mergedAt":            state.mergedAt(),
		"mergeable":           resolver(func(args) any { return q.mergeStateOf(it).mergeable }),
		"mergeStateStatus":    resolver(func(args) any { return q.mergeStateOf(it).status }),
		"isInMergeQueue":      p.queued,
		"isMergeQueueEnabled": it.repo.hasMergeQueue,
		"autoMergeRequest":    nil,
		"maintainerCanModify": false,
		"headRefName":         p.branch,
		"headRefOid":          p.head.sha,
		"headRepository":      it.headRepo(),
		"headRepositoryOwner": it.headRepo().owner,
		"isCrossRepository":   p.fork != nil,
		"baseRefName":         p.baseBranch,
		"baseRefOid":          q.baseOid(it),
		"baseRepository":      it.repo,
		"baseRef":             resolver(func(args) any { return q.refNode(it.repo, p.baseBranch) }),
		"statusCheckRollup":   resolver(func(args) any { return q.rollup(p.head) }),
		"reviewDecision":      resolver(func(args) any { return orNull(q.reviewDecision(it)) }),
		"totalCommentsCount": resolver(func(args) any {
			return len(filter(it.comments, func(comment *comment) bool {
				seen := comment.state.asOf(q.asOf)
				return seen.exists && !seen.isDraft() && seen.body != ""
			}))
		}),
		"commits": connectionField("PullRequestCommit", func(args) []node {
			return mapSlice(p.commits(), func(commit *commit) node {
				return newNode("PullRequestCommit", object{"commit": commit})
			})
		}),
		"reviews": connectionField("PullRequestReview", func(a args) []*comment {
			return filter(p.reviews, func(comment *comment) bool {
				return q.commentVisible(comment) &&
					a.allows("states", comment.state.asOf(q.asOf).verdict) &&
					a.allows("author", comment.author.login)
			})
		}),
		"latestReviews": connectionField("PullRequestReview", func(args) []*comment {
			return q.latestReviews(it, func(comment *comment, _ string) bool {
				return comment.author != it.author && !p.reviewRequestedFrom(comment.author)
			})
		}),
		"latestOpinionatedReviews": connectionField("PullRequestReview", func(a args) []*comment {
			return filter(q.latestVerdicts(it, a.flag("writersOnly")), func(comment *comment) bool {
				return !q.server.switches.RerequestedVanish || !p.reviewRequestedFrom(comment.author)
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

// mergeStateOf returns a pull request's merge state. It reads that once in a query, so that the two fields agree
// and count as one read for World.Recompute.
func (q *query) mergeStateOf(it *item) mergeState {
	state, known := q.mergeStates[it]
	if !known {
		state = q.mergeability(it)
		q.mergeStates[it] = state
	}
	return state
}

func (t *thread) node(q *query) any {
	comments := filter(t.comments, q.commentVisible)
	if comments == nil {
		return nil
	}

	return newNode("PullRequestReviewThread", object{
		"id":           t.nodeID,
		"isResolved":   t.resolved,
		"isOutdated":   t.outdated,
		"path":         t.path,
		"line":         ifElse[any](t.outdated, nil, t.line),
		"originalLine": t.line,
		"pullRequest":  comments[0].item,
		"comments":     fixedConnection("PullRequestReviewComment", comments),
	})
}
