package bbext

import (
	"time"

	"gh-monitor/cycle/forge"
)

// cacheKey returns the key of a cache entry that belongs to this credential. All processes share the cache.
func (a *adapter) cacheKey(kind string, about ...string) string {
	return "bitbucket-" + kind + "-" + forge.Digest(append([]string{a.credentialID}, about...)...)
}

// inFuture reports whether a cached deadline is still to come. None is set more than an hour ahead.
func (a *adapter) inFuture(t time.Time) bool { return forge.InFuture(t, a.env.Clock.Now(), time.Hour) }

// featureMissing reports whether an optional feature was found missing within the hour, in
// which case asking for it would waste a request.
func (a *adapter) featureMissing(feature string, repo forge.Repo) bool {
	return a.inFuture(forge.LoadMemo[time.Time](a.env.Memo, a.cacheKey("lacks", feature, repo.Key())))
}

// markFeatureMissing stops requests for an optional feature of the repository for an hour.
func (a *adapter) markFeatureMissing(feature string, repo forge.Repo) {
	forge.StoreMemo(a.env.Memo, a.cacheKey("lacks", feature, repo.Key()), a.env.Clock.Now().Add(time.Hour))
}
