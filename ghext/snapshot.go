package ghext

import (
	"context"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// The number of pull requests in one query. Time is the limit, not points: GitHub stops a query after
// 10 seconds.
const (
	stateBatchSize      = 25
	discussionBatchSize = 10
)

// pollFields returns what every poll reads of a pull request: its state, and enough to tell whether its
// discussion has changed. It has nine lists for each pull request, none below another, which makes a
// full batch cost 2 points. A tenth would make it 3. A bare count is no list.
func (s schema) pollFields() string {
	return s.stateFields() + "\n" + s.stampFields() + "\n" + threadStatesField.first(100)
}

// stateFields returns the part of pollFields that discussionFields lacks.
func (s schema) stateFields() string {
	return `number url title state isDraft isCrossRepository headRefOid baseRefOid baseRefName
mergeable mergeStateStatus reviewDecision author ` + actorFields + `
repository { id databaseId }
reviewRequests { totalCount }
baseRef { ` + baseFields + ` }
commits(last: 1) { nodes { commit { ` + s.commitFields() + ` } } }
` + s.optional(branchUpdates, "viewerCanUpdateBranch") + s.optional(mergeQueues, queueFields)
}

// pullNode is a pull request as pollFields asks for it.
type pullNode struct {
	stampNode
	queueNode
	Number                                      int
	URL, Title, State                           string
	IsDraft, IsCrossRepository                  bool
	HeadRefOid, BaseRefOid, BaseRefName         string
	Mergeable, MergeStateStatus, ReviewDecision string
	ViewerCanUpdateBranch                       bool
	Author                                      *actor
	Repository                                  struct {
		ID         string
		DatabaseID int64
	}
	ReviewRequests struct{ TotalCount int }
	BaseRef        baseNode
	Commits        connection[struct{ Commit commitNode }]

	// discussion is set if it came in the same answer.
	discussion *discussionNode
}

// pendingSnapshot is a snapshot that is still being filled in, by the steps that serve many pull
// requests with one request. pull and err point into the results of Snapshots.
type pendingSnapshot struct {
	query forge.PullQuery
	node  *pullNode
	pull  *forge.Pull
	err   *error
}

func (p pendingSnapshot) queryByID() forge.PullQuery {
	return forge.PullQuery{Repo: p.query.Repo, Number: p.query.Number, ID: p.node.ID}
}

// fail replaces the snapshot with an error.
func (p pendingSnapshot) fail(err error) {
	*p.pull = forge.Pull{}
	*p.err = err
}

// Snapshots reads the state of each pull request, and the discussion of those that have changed. The
// results are in the order of the queries.
func (a *adapter) Snapshots(ctx context.Context, queries []forge.PullQuery) []forge.PullResult {
	results := make([]forge.PullResult, len(queries))
	reads, server := a.readStates(ctx, queries)

	var pending, open []pendingSnapshot
	for i, read := range reads {
		result := &results[i]
		result.Pull, result.Err = a.snapshot(ctx, server, queries[i], read)
		if result.Err != nil {
			continue
		}
		p := pendingSnapshot{query: queries[i], node: read.node, pull: &result.Pull, err: &result.Err}
		pending = append(pending, p)
		if p.pull.State == forge.PullOpen {
			open = append(open, p)
		}
	}

	a.markBehind(ctx, open)
	a.addAwaitedReviewers(ctx, open)
	a.addDiscussions(ctx, server, pending)
	return results
}

// snapshot builds one pull request's snapshot from its share of the batch. It first reads the remaining
// pages of its lists.
func (a *adapter) snapshot(
	ctx context.Context, server schema, q forge.PullQuery, read pullResult[pullNode],
) (forge.Pull, error) {
	if err := read.validate(deniesChecksOrOptionalField); err != nil {
		return forge.Pull{}, err
	}

	n := read.node
	if err := n.readRemaining(ctx, a, threadStatesField); err != nil {
		return forge.Pull{}, err
	}
	if err := n.BaseRef.Rules.readRemaining(ctx, a, rulesField, n.BaseRef.ID); ignoreNoAccess(err) != nil {
		return forge.Pull{}, err
	}

	pull := n.toPull(read.now)
	pull.MustResolveThreads = n.mustResolveThreads(pull)
	if err := a.addChecks(ctx, server, &pull, q.Repo, read); err != nil {
		return forge.Pull{}, err
	}
	return pull, nil
}

// toPull converts the node, without its checks and its discussion.
func (n *pullNode) toPull(now time.Time) forge.Pull {
	pull := forge.Pull{
		ID:         n.ID,
		RepoID:     strconv.FormatInt(n.Repository.DatabaseID, 10),
		Number:     n.Number,
		URL:        n.URL,
		Title:      n.Title,
		State:      forge.PullState(strings.ToLower(n.State)),
		Draft:      n.IsDraft,
		Head:       n.HeadRefOid,
		Base:       n.BaseRefOid,
		BaseBranch: n.BaseRefName,
		Reviews:    n.verdicts(),
		Now:        now,
	}
	if pull.State == forge.PullOpen {
		pull.Dequeued = n.dequeued()
	}

	switch n.Mergeable {
	case "MERGEABLE":
		pull.Merge = forge.MergeClean
	case "CONFLICTING":
		pull.Merge = forge.MergeConflict
	}

	switch n.MergeStateStatus {
	case "CLEAN", "HAS_HOOKS", "UNSTABLE":
		// The decision is null where no review is required.
		reviewed := n.ReviewDecision == "" || n.ReviewDecision == "APPROVED"
		// In the merge queue, the merge is already under way.
		pull.Allowed = reviewed && !n.IsInMergeQueue
	}
	pull.ReviewsMet = reviewsSuffice(n.ReviewDecision, pull.Reviews, n.BaseRef.rules().approvals)
	return pull
}
