package forge

import (
	"slices"
	"time"
)

// Budget is an allowance of requests in a rolling window, shared by every
// process that uses the same Key. It serves limits that a forge does not report.
type Budget struct {
	Key    string
	Limit  int
	Window time.Duration
}

// Spend takes one request. If none is left it returns when one will be.
func (b Budget) Spend(env Env) (retryAt time.Time, err error) {
	now := env.Clock.Now()
	err = Revise(env.Memo, b.Key, func(spent *[]int64) {
		*spent = b.current(*spent, now)
		if len(*spent) >= b.Limit {
			retryAt = b.freed(*spent)
			return
		}
		*spent = append(*spent, now.Unix())
	})
	return retryAt, err
}

// Left reports what remains, and when the oldest request stops counting.
func (b Budget) Left(env Env) (remaining int, reset time.Time) {
	spent := b.current(Recall[[]int64](env.Memo, b.Key), env.Clock.Now())
	if len(spent) == 0 {
		return b.Limit, time.Time{}
	}
	return max(0, b.Limit-len(spent)), b.freed(spent)
}

// current also drops requests dated far ahead, which a clock set back leaves.
func (b Budget) current(spent []int64, now time.Time) []int64 {
	return slices.DeleteFunc(spent, func(at int64) bool {
		return now.Sub(time.Unix(at, 0)).Abs() >= b.Window
	})
}

func (b Budget) freed(spent []int64) time.Time {
	return time.Unix(slices.Min(spent), 0).UTC().Add(b.Window)
}
