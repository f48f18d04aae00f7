package teaext

import (
	"strconv"

	"gh-monitor/cycle/forge"
)

// writeCache stores a value in the cache that all processes share. It ignores a failure, which only
// means that the value is looked up again.
func writeCache[T any](env forge.Env, key string, value T) {
	_ = forge.UpdateMemo(env.Memo, key, func(stored *T) { *stored = value })
}

// cacheKey returns the key of a cache entry that belongs to this credential. Newer releases of tea keep
// OAuth tokens elsewhere, so the user and the time of the login are part of the key too.
func (s savedLogin) cacheKey(kind string) string {
	return "gitea-" + kind + "-" + forge.Digest(s.URL, s.Token, s.User, strconv.FormatInt(s.Created, 10))
}
