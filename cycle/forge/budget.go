package forge

import (
	"slices"
	"time"
)

// Budget is an allowance of requests in a rolling window, shared by every
// process that uses the same Key. It is for limits that a forge does not report.
type Budget struct {
	Key    string
	Limit  int
	Window time.Duration
}

// budgetEntry is how a Budget is stored: the time of each request, in Unix seconds.
type budgetEntry []int64

// Spend takes one request from the budget. If none is left, it returns the time at which one will be.
func (b Budget) Spend(env Env) (retryAt time.Time, err error) {
	now := env.Clock.Now()
	err = UpdateMemo(env.Memo, b.Key, func(entry *budgetEntry) {
		spent := b.window().Recent(entry.times(), now)
		retryAt = b.window().FullUntil(spent, now)
		if retryAt.IsZero() {
			spent = append(spent, now)
		}
		*entry = newBudgetEntry(spent)
	})
	return retryAt, err
}

// Left returns how many requests remain, and when the oldest request stops counting.
func (b Budget) Left(env Env) (remaining int, reset time.Time) {
	entry := LoadMemo[budgetEntry](env.Memo, b.Key)
	spent := b.window().Recent(entry.times(), env.Clock.Now())
	if len(spent) == 0 {
		return b.Limit, time.Time{}
	}
	oldest := slices.MinFunc(spent, time.Time.Compare)
	return max(0, b.Limit-len(spent)), oldest.Add(b.Window)
}

func (b Budget) window() Window { return Window{Limit: b.Limit, Period: b.Window} }

func newBudgetEntry(times []time.Time) budgetEntry {
	entry := make(budgetEntry, len(times))
	for i, at := range times {
		entry[i] = at.Unix()
	}
	return entry
}

func (n budgetEntry) times() []time.Time {
	times := make([]time.Time, len(n))
	for i, seconds := range n {
		times[i] = time.Unix(seconds, 0).UTC()
	}
	return times
}
