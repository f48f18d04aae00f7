package ghext

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

const (
	// inferenceLifetime is how long one pull request that showed BEHIND counts as proof that its base
	// requires an up-to-date branch. It is short, since nothing tells when the rule is dropped.
	inferenceLifetime = time.Hour
	// inferenceRefresh is the shortest gap between two writes of that proof to the cache.
	inferenceRefresh = 5 * time.Minute

	compareBatchSize = 50
	// compareRetry is how long to wait before repeating a comparison that GitHub did not answer.
	compareRetry = 15 * time.Minute
)

// markBehind sets MustUpdate on the pull requests that must be brought up to date with their base.
// GitHub names only one obstacle to a merge, so for one that is BLOCKED, both the rule and the state of
// the branch must be found in other ways.
func (a *adapter) markBehind(ctx context.Context, pulls []pendingSnapshot) {
	for _, p := range pulls {
		if p.node.MergeStateStatus == "BEHIND" && !p.node.IsInMergeQueue {
			p.pull.MustUpdate = true
			a.inferUpToDateRule(p)
		}
	}

	var unknown []pendingSnapshot
	for _, p := range pulls {
		// A merge queue brings the branch up to date itself.
		if p.node.MergeStateStatus != "BLOCKED" || p.node.IsMergeQueueEnabled || !a.requiresUpToDate(p) {
			continue
		}
		behind, known := a.knownBehind(p)
		p.pull.MustUpdate = behind
		if !known {
			unknown = append(unknown, p)
		}
	}
	a.compareAll(ctx, unknown)
}

func (a *adapter) upToDateRuleKey(p pendingSnapshot) string {
	return "github-up-to-date-" + forge.Digest(a.host, p.pull.RepoID, p.pull.BaseBranch)
}

// inferUpToDateRule caches the fact that the base of a pull request that shows BEHIND requires an
// up-to-date branch. For classic protection, only an admin can learn that in another way.
func (a *adapter) inferUpToDateRule(p pendingSnapshot) {
	base := p.node.BaseRef
	if !base.hidesUpToDate() || base.rules().upToDate {
		return
	}
	key := a.upToDateRuleKey(p)
	seen := forge.LoadMemo[time.Time](a.env.Memo, key)
	if p.pull.Now.Sub(seen) > inferenceRefresh {
		forge.StoreMemo(a.env.Memo, key, p.pull.Now)
	}
}

// requiresUpToDate reports whether the base is known, or was lately inferred, to require an up-to-date branch.
func (a *adapter) requiresUpToDate(p pendingSnapshot) bool {
	base := p.node.BaseRef
	if base.rules().upToDate {
		return true
	}
	if !base.hidesUpToDate() {
		return false
	}
	seen := forge.LoadMemo[time.Time](a.env.Memo, a.upToDateRuleKey(p))
	return p.pull.Now.Sub(seen) < inferenceLifetime
}

// comparison is the cached result of comparing a pull request's head with its base.
type comparison struct {
	Head, BaseBranch, BaseTip string
	Behind                    bool
	// RetryAt is set if GitHub gave no answer.
	RetryAt time.Time `json:",omitzero"`
}

func (a *adapter) comparisonKey(p pendingSnapshot) string {
	return "github-behind-" + forge.Digest(a.host, p.pull.ID)
}

// knownBehind reports whether the branch is behind its base. known is false if finding out would take a
// request.
func (a *adapter) knownBehind(p pendingSnapshot) (behind, known bool) {
	// This is also false for a login that cannot push to the branch.
	if p.node.ViewerCanUpdateBranch {
		return true, true
	}

	last := forge.LoadMemo[comparison](a.env.Memo, a.comparisonKey(p))
	switch {
	case last.Head != p.pull.Head || last.BaseBranch != p.pull.BaseBranch:
		return false, false
	case last.Behind:
		return true, true // It stays behind, however far the base moves.
	case !last.RetryAt.IsZero():
		return false, p.pull.Now.Before(last.RetryAt)
	}
	return false, last.BaseTip == p.node.BaseRef.Target.Oid
}

// compareAll sets MustUpdate by comparing each head with its base, and caches the answers. A failure
// does not fail the snapshot: the pull request is BLOCKED either way, and is compared again later.
// After one batch has failed, the rest are not sent.
func (a *adapter) compareAll(ctx context.Context, pulls []pendingSnapshot) {
	var err error
	for batch := range slices.Chunk(pulls, compareBatchSize) {
		var answers map[string]comparedBase
		if err == nil {
			answers, err = a.compare(ctx, batch)
		}
		if ctx.Err() != nil {
			return
		}

		for i, p := range batch {
			result := comparison{Head: p.pull.Head, BaseBranch: p.pull.BaseBranch, BaseTip: p.node.BaseRef.Target.Oid}
			if answer := answers[fmt.Sprint("base", i)].Compare; answer != nil {
				result.Behind = answer.BehindBy > 0
			} else {
				result.RetryAt = p.pull.Now.Add(compareRetry)
			}
			p.pull.MustUpdate = result.Behind
			forge.StoreMemo(a.env.Memo, a.comparisonKey(p), result)
		}
	}
}

type comparedBase struct{ Compare *struct{ BehindBy int } }

// compare compares each head with its base in one query. The answer for batch[N] has the key "baseN".
func (a *adapter) compare(ctx context.Context, batch []pendingSnapshot) (map[string]comparedBase, error) {
	const root = "base%[1]d: node(id: $base%[1]d) { ... on Ref { compare(headRef: $head%[1]d) { behindBy } } }"
	var params, roots []string
	vars := variables{}
	for i, p := range batch {
		vars[fmt.Sprint("base", i)] = p.node.BaseRef.ID
		vars[fmt.Sprint("head", i)] = p.pull.Head
		params = append(params, fmt.Sprintf("$base%[1]d: ID!, $head%[1]d: String!", i))
		roots = append(roots, fmt.Sprintf(root, i))
	}
	text := buildQuery("Behind", params, roots)
	anyError := func(graphQLError) bool { return true }
	return queryData[map[string]comparedBase](ctx, a, "compare branches with their base", text, vars, anyError)
}
