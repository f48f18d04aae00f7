package ghext

import (
	"time"

	"gh-monitor/cycle/forge"
)

// writeCache stores a value in the cache that all processes share. It ignores a failure, which only
// costs a repeated request.
func writeCache[T any](env forge.Env, key string, value T) {
	_ = forge.UpdateMemo(env.Memo, key, func(stored *T) { *stored = value })
}

// inFuture reports whether a cached deadline is still to come. One that is more than longest away is
// ignored, because it was written before the clock was set back.
func inFuture(deadline, now time.Time, longest time.Duration) bool {
	left := deadline.Sub(now)
	return left > 0 && left <= longest
}
