package ghext

import (
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// A query that times out takes ten seconds and costs extra points, so the size that worked is cached.
// It is kept briefly at first, because one stray 502 looks the same and small batches cost
// points too, and twice as long each time that the time-out comes straight back.
const (
	firstLimitLifetime   = time.Hour
	longestLimitLifetime = 24 * time.Hour
)

// batchLimit restricts the batches of one kind of query in one repository, after a timeout.
type batchLimit struct {
	// Size is the most pull requests in a batch, or zero for no limit.
	Size int `json:"size,omitempty"`
	// Alone lists the pull requests that are too heavy to share a batch.
	Alone   []int     `json:"alone,omitempty"`
	Expires time.Time `json:"expires"`
	// Streak counts the limits in a row that were needed again soon after they expired.
	Streak int `json:"streak,omitempty"`
}

// active reports whether the limit still applies.
func (l batchLimit) active(now time.Time) bool {
	return forge.InFuture(l.Expires, now, longestLimitLifetime)
}

// renewed returns the limit if it is active, and otherwise the empty one that follows it.
func (l batchLimit) renewed(now time.Time) batchLimit {
	if l.active(now) {
		return l
	}
	streak := 1
	if now.Sub(l.Expires).Abs() < firstLimitLifetime {
		streak = l.Streak + 1
	}
	return batchLimit{Streak: streak, Expires: now.Add(forge.Backoff(streak, firstLimitLifetime, longestLimitLifetime))}
}

// batchLimits holds the limits for the query with these fields. All processes share them.
type batchLimits struct {
	env    forge.Env
	fields string
	// byRepo has those that were active when the read began.
	byRepo map[string]batchLimit
}

// loadBatchLimits reads the cached limits for the repositories of the queries.
func loadBatchLimits(env forge.Env, fields string, queries []forge.PullQuery) batchLimits {
	limits := batchLimits{env: env, fields: fields, byRepo: map[string]batchLimit{}}
	for _, q := range queries {
		if _, loaded := limits.byRepo[q.Repo.Key()]; loaded {
			continue
		}
		limit := forge.LoadMemo[batchLimit](env.Memo, limits.key(q.Repo))
		if !limit.active(env.Clock.Now()) {
			limit = batchLimit{}
		}
		limits.byRepo[q.Repo.Key()] = limit
	}
	return limits
}

func (b batchLimits) key(repo forge.Repo) string {
	return "github-batch-" + forge.Digest(repo.Key(), b.fields)
}

// firstBatch returns as many of the first queries as size and their limits allow.
func (b batchLimits) firstBatch(queries []forge.PullQuery, size int) []forge.PullQuery {
	for i, q := range queries {
		limit := b.byRepo[q.Repo.Key()]
		switch {
		case slices.Contains(limit.Alone, q.Number):
			size = 1
		case limit.Size > 0:
			size = min(size, limit.Size)
		}
		if i >= size {
			return queries[:i]
		}
	}
	return queries
}

// saveSize limits later batches in the repositories of one that timed out.
func (b batchLimits) saveSize(timedOut []forge.PullQuery, size int) {
	done := map[string]bool{}
	for _, q := range timedOut {
		if !done[q.Repo.Key()] {
			done[q.Repo.Key()] = true
			b.update(q.Repo, func(limit *batchLimit) { limit.Size = size })
		}
	}
}

// saveAlone keeps a pull request out of later batches.
func (b batchLimits) saveAlone(q forge.PullQuery) {
	b.update(q.Repo, func(limit *batchLimit) {
		if !slices.Contains(limit.Alone, q.Number) {
			limit.Alone = append(limit.Alone, q.Number)
		}
	})
}

// update changes the cached limit of a repository, and renews it if it has expired.
func (b batchLimits) update(repo forge.Repo, change func(*batchLimit)) {
	// If this write fails, the next read times out again.
	_ = forge.UpdateMemo(b.env.Memo, b.key(repo), func(limit *batchLimit) {
		*limit = limit.renewed(b.env.Clock.Now())
		change(limit)
	})
}
