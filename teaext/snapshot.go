package teaext

import (
	"context"
	"sync"

	"gh-monitor/cycle/forge"
)

// branchRulesCache lets the pull requests of one call of Snapshots share the reads of each base branch's rules.
type branchRulesCache struct {
	rules      sync.Map
	adminRules sync.Map
}

// readOnce calls read for the first caller with a branch, and gives later ones the same result.
func readOnce[T any](results *sync.Map, repo forge.Repo, branch string, read func() (T, error)) (T, error) {
	result, _ := results.LoadOrStore(repo.Key()+" "+branch, sync.OnceValues(read))
	return result.(func() (T, error))()
}

// Snapshots reads the state and the discussion of each pull request. It costs four requests for each
// pull request, one for each of its reviews that has comments, and one for each base branch. No time
// stamp moves when a status arrives or a thread is resolved, so nothing can be skipped.
func (c *client) Snapshots(ctx context.Context, queries []forge.PullQuery) []forge.PullResult {
	var shared branchRulesCache
	results, _ := mapParallel(queries, func(q forge.PullQuery) (forge.PullResult, error) {
		snapshot, err := readPinnedUnlessProven(ctx, c, q.Repo, func(target repoTarget) (forge.Pull, bool, error) {
			q.Repo = target.name
			snapshot, err := c.snapshot(ctx, q, &shared)
			// The id covers the first request only, but an unchanged discussion holds nothing new.
			return snapshot, snapshot.RepoID == target.id && snapshot.Talk == nil, err
		})
		return forge.PullResult{Pull: snapshot, Err: err}, nil
	})
	return results
}

// snapshot reads everything about one pull request.
func (c *client) snapshot(ctx context.Context, q forge.PullQuery, shared *branchRulesCache) (forge.Pull, error) {
	// Unlike the list, this route starts a conflict check that the forge has put off.
	found, r, err := fetch[pull](ctx, c, getRequest(q.Repo, "pulls/%d", q.Number))
	if err != nil {
		return forge.Pull{}, err
	}
	out := found.toPull()
	out.Now = r.began

	statuses, err := c.readStatuses(ctx, q.Repo, out.Head)
	if forge.Is(err, forge.Forbidden, forge.NotFound) {
		out.ChecksUnavailable = err.Error()
	} else if err != nil {
		return forge.Pull{}, err
	}
	out.Checks = forge.MapSlice(statuses.latest, c.toCheck)

	reviews, err := c.readReviews(ctx, q.Repo, q.Number)
	if err != nil {
		return forge.Pull{}, err
	}

	var base branchPolicy
	if out.State == forge.PullOpen {
		base, err = c.readPolicy(ctx, q.Repo, found, reviews, shared)
		if err != nil {
			return forge.Pull{}, err
		}
		out.AwaitedReviewers = awaitedReviewers(q.Repo, reviews)
	}
	out.Reviews = toVerdicts(reviews, base.admin.IgnoresStale && base.Approvals > 0)

	if base.valid() { // unknown rules allow nothing
		base.apply(&out, statuses, reviews)
		if err := c.applyOutdatedRule(ctx, q.Repo, found, base, &out); err != nil {
			return forge.Pull{}, err
		}
	}

	if q.StateOnly {
		return out, nil
	}
	out.Talk, err = c.readDiscussion(ctx, q, found, reviews, out.Reviews)
	if err != nil {
		return forge.Pull{}, err
	}
	return out, nil
}
