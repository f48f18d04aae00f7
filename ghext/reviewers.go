package ghext

import (
	"context"
	"slices"
	"strconv"

	"gh-monitor/cycle/forge"
)

const (
	reviewersBatchSize = 100
	// unnamedTeam stands for a team that the token may not read.
	unnamedTeam = "a team"

	accountReviewers = "__typename ... on User { login } ... on Bot { login } ... on Mannequin { login }"
	teamReviewers    = " ... on Team { combinedSlug }"
)

// reviewersFields returns the fields that name the requested reviewers. One page holds all the requests
// that GitHub allows.
func reviewersFields(reviewer string) string {
	return "reviewRequests(first: 100) { nodes { requestedReviewer { " + reviewer + " } } }"
}

type reviewersNode struct {
	ReviewRequests connection[struct {
		RequestedReviewer struct {
			actor
			CombinedSlug string
		}
	}]
}

// names returns the requested logins and teams, sorted.
func (n *reviewersNode) names() []string {
	var names []string
	for _, request := range n.ReviewRequests.Nodes {
		switch reviewer := request.RequestedReviewer; {
		case reviewer.Login != "":
			names = append(names, reviewer.name())
		case reviewer.CombinedSlug != "":
			names = append(names, reviewer.CombinedSlug)
		default:
			names = append(names, unnamedTeam)
		}
	}
	slices.Sort(names)
	return names
}

// awaitedReviewersCache holds a pull request's awaited reviewers for as long as it has that Version.
type awaitedReviewersCache struct {
	Version string
	Names   []string
}

func (a *adapter) awaitedKey(p pendingSnapshot) string {
	return "github-awaited-" + forge.Digest(a.host, p.pull.ID)
}

// awaitedVersion returns a digest that changes when a review is requested or given, or a request is withdrawn.
func (n *pullNode) awaitedVersion() string {
	return forge.Digest(n.UpdatedAt, strconv.Itoa(n.ReviewRequests.TotalCount), strconv.Itoa(n.RecentReviews.TotalCount))
}

// addAwaitedReviewers names the awaited reviewers of the pull requests that may be
// merged. A poll only counts them: their list would cost it a point, and the name
// of a team needs a scope without which GitHub rejects the whole query.
func (a *adapter) addAwaitedReviewers(ctx context.Context, pulls []pendingSnapshot) {
	var unknown []pendingSnapshot
	for _, p := range pulls {
		if p.query.StateOnly || !p.pull.Allowed || p.node.ReviewRequests.TotalCount == 0 {
			continue
		}
		cached := forge.LoadMemo[awaitedReviewersCache](a.env.Memo, a.awaitedKey(p))
		if cached.Version == p.node.awaitedVersion() {
			p.pull.AwaitedReviewers = cached.Names
		} else {
			unknown = append(unknown, p)
		}
	}

	for i, read := range a.readReviewers(ctx, forge.MapSlice(unknown, pendingSnapshot.queryByID)) {
		p := unknown[i]
		if read.err != nil && !forge.Is(read.err, forge.Forbidden, forge.Refused) {
			p.fail(read.err)
			continue
		}
		if read.node != nil {
			p.pull.AwaitedReviewers = read.node.names()
		}
		cached := awaitedReviewersCache{Version: p.node.awaitedVersion(), Names: p.pull.AwaitedReviewers}
		forge.StoreMemo(a.env.Memo, a.awaitedKey(p), cached)
	}
}

// readReviewers reads the requested reviewers of each pull request. If the token may not read teams, it
// asks again without their names.
func (a *adapter) readReviewers(ctx context.Context, queries []forge.PullQuery) []pullResult[reviewersNode] {
	reads := readPulls[reviewersNode](ctx, a, queries, reviewersFields(accountReviewers+teamReviewers), reviewersBatchSize)
	if len(reads) > 0 && forge.Is(reads[0].err, forge.Forbidden) {
		return readPulls[reviewersNode](ctx, a, queries, reviewersFields(accountReviewers), reviewersBatchSize)
	}
	return reads
}
