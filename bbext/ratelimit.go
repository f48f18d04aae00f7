package bbext

import (
	"net/http"
	"strconv"
	"time"

	"gh-monitor/cycle/forge"
)

const (
	// hourlyLimit is the number of requests that all processes together may make in an hour.
	hourlyLimit = 1000
	// nearLimitTTL is how long Bitbucket's warning that the limit is near stays in effect.
	nearLimitTTL = 5 * time.Minute
)

// rateLimitState is the cached record of what Bitbucket has reported about its rate limit. Other
// programs may draw on the same allowance, so it can run out before the budget does.
type rateLimitState struct {
	BlockedUntil   time.Time `json:"until"`
	Rejections     int       `json:"strikes"` // 429s in a row
	NearLimitUntil time.Time `json:"near_until"`
}

// budget returns the local count of requests, which is kept whatever Bitbucket reports.
func (a *adapter) budget() forge.Budget {
	return forge.Budget{Key: a.cacheKey("budget"), Limit: hourlyLimit, Window: time.Hour}
}

// rateLimit returns the cached state of a rate limit group. The empty group covers every request.
func (a *adapter) rateLimit(group string) rateLimitState {
	return forge.LoadMemo[rateLimitState](a.env.Memo, a.cacheKey("hold", group))
}

// reserveRequest takes one request from the budget. It fails while a rate limit lasts or the budget is spent.
func (a *adapter) reserveRequest(r request) error {
	for _, group := range []string{"", r.rateLimitGroup} {
		if until := a.rateLimit(group).BlockedUntil; a.inFuture(until) {
			return r.rateLimitError(until, "Bitbucket's rate limit is used up")
		}
	}

	retryAt, err := a.budget().Spend(a.env)
	if err != nil {
		return r.errorf(forge.Unavailable, "make the cache directory writable",
			"the request could not be counted: %w", err)
	}
	if !retryAt.IsZero() {
		return r.rateLimitError(retryAt, "this hour's "+strconv.Itoa(hourlyLimit)+" requests to Bitbucket are used up")
	}
	return nil
}

// recordRateLimit caches what a response says about the rate limit. It returns an error for a 429.
func (a *adapter) recordRateLimit(r request, res response) error {
	limited := res.status == http.StatusTooManyRequests
	nearLimit := res.header.Get("X-RateLimit-NearLimit") == "true"
	if !limited && !nearLimit && a.rateLimit(r.rateLimitGroup) == (rateLimitState{}) {
		return nil
	}

	now := a.env.Clock.Now()
	until := now.Add(retryAfter(res))
	// A failed cache write only costs one more 429.
	_ = forge.UpdateMemo(a.env.Memo, a.cacheKey("hold", r.rateLimitGroup), func(state *rateLimitState) {
		switch {
		case a.inFuture(state.BlockedUntil):
			// This request was already under way when the wait began, so it changes nothing.
		case !limited:
			*state = rateLimitState{}
		default:
			state.Rejections++
			state.BlockedUntil = now.Add(forge.Backoff(state.Rejections, time.Minute, time.Hour))
			if until.After(now) {
				state.BlockedUntil = until
			}
		}
		if nearLimit {
			state.NearLimitUntil = now.Add(nearLimitTTL)
		}
		until = state.BlockedUntil
	})

	if limited {
		return r.rateLimitError(until, "Bitbucket's rate limit is used up")
	}
	return nil
}

// retryAfter returns the wait that a 429 asks for, up to an hour. It returns zero if there is none,
// since Bitbucket may omit every such header.
func retryAfter(res response) time.Duration {
	for _, name := range []string{"Retry-After", "X-RateLimit-Reset"} {
		value := res.header.Get(name)
		seconds, err := strconv.ParseInt(value, 10, 64)
		if at, dateErr := http.ParseTime(value); dateErr == nil {
			seconds, err = at.Unix(), nil
		}
		if seconds > 1e9 { // a Unix time, not a number of seconds from now
			seconds -= res.now.Unix()
		}
		if err == nil && seconds > 0 {
			return time.Duration(min(seconds, 3600)) * time.Second
		}
	}
	return 0
}

// rateLimitError returns a RateLimited error that says when to try again.
func (r request) rateLimitError(until time.Time, why string) error {
	err := r.errorf(forge.RateLimited, "try again after "+until.UTC().Format(time.RFC3339), "%s", why)
	err.RetryAt = until
	return err
}

// Quota reports the one budget that pays for every source.
func (a *adapter) Quota(forge.Source) (forge.Quota, bool) {
	q := forge.Quota{Name: "bitbucket", Limit: hourlyLimit}
	q.Remaining, q.Reset = a.budget().Left(a.env)
	const nearLimit = hourlyLimit/5 - 1 // the warning means less than a fifth
	state := a.rateLimit("")
	switch {
	case a.inFuture(state.BlockedUntil):
		q.Remaining = 0
		q.Reset = state.BlockedUntil
	case a.inFuture(state.NearLimitUntil) && q.Remaining > nearLimit:
		q.Remaining = nearLimit
		q.Reset = state.NearLimitUntil
	}
	return q, !q.Reset.IsZero()
}
