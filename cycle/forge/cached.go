package forge

import "time"

// cacheEntry is how Cached stores an answer.
type cacheEntry[T any] struct {
	Value T         `json:"value"`
	At    time.Time `json:"at"`
}

// Cached returns the value that the Memo has under key, if that is younger than maxAge. Otherwise
// it calls read, and stores the result for every process. An error is not stored.
func Cached[T any](env Env, key string, maxAge time.Duration, read func() (T, error)) (T, error) {
	now := env.Clock.Now()
	entry := LoadMemo[cacheEntry[T]](env.Memo, key)
	if now.Sub(entry.At).Abs() < maxAge {
		return entry.Value, nil
	}

	value, err := read()
	if err != nil {
		return value, err
	}
	StoreMemo(env.Memo, key, cacheEntry[T]{Value: value, At: now})
	return value, nil
}

// InFuture reports whether a cached deadline is still to come. One that is more than longest away is
// ignored, because it was written before the clock was set back.
func InFuture(deadline, now time.Time, longest time.Duration) bool {
	left := deadline.Sub(now)
	return left > 0 && left <= longest
}
