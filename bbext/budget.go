package bbext

import (
	"net/http"
	"strconv"
	"time"

	"gh-monitor/cycle/forge"
)

const (
	hourlyLimit = 1000
	// warningLasts is how long Bitbucket's word that the limit is near is believed.
	warningLasts = 5 * time.Minute
)

// hold is what Bitbucket itself has said of the limit. Other programs may draw on
// the same allowance, so it can run out before the budget does.
type hold struct {
	Until     time.Time `json:"until"`
	Strikes   int       `json:"strikes"` // 429s in a row
	NearUntil time.Time `json:"near_until"`
}

func (a *adapter) budget() forge.Budget {
	return forge.Budget{Key: a.noteKey("budget"), Limit: hourlyLimit, Window: time.Hour}
}

func (a *adapter) hold(route string) hold {
	return forge.Recall[hold](a.env.Memo, a.noteKey("hold", route))
}

// ahead reports whether t is still to come. No note lasts over an hour, so one
// that seems to was left by a clock that has since been set back.
func (a *adapter) ahead(t time.Time) bool {
	left := t.Sub(a.env.Clock.Now())
	return left > 0 && left <= time.Hour
}

// admit charges one request, unless it has to wait.
func (a *adapter) admit(r request) error {
	for _, route := range []string{"", r.ownLimit} {
		if until := a.hold(route).Until; a.ahead(until) {
			return r.limited(until, "its rate limit was reached")
		}
	}
	retryAt, err := a.budget().Spend(a.env)
	if err != nil {
		return r.fail(forge.Unavailable, "make the cache directory writable", "the request could not be counted: %w", err)
	}
	if !retryAt.IsZero() {
		return r.limited(retryAt, "this hour's "+strconv.Itoa(hourlyLimit)+" requests are spent")
	}
	return nil
}

// observe shares what a response says of the limit, and fails on a 429.
func (a *adapter) observe(r request, res response) error {
	limited := res.status == http.StatusTooManyRequests
	near := res.header.Get("X-RateLimit-NearLimit") == "true"
	if !limited && !near && a.hold(r.ownLimit) == (hold{}) {
		return nil
	}
	now := a.env.Clock.Now()
	until := now.Add(statedWait(res))
	// A note that cannot be kept costs one more 429.
	_ = forge.Revise(a.env.Memo, a.noteKey("hold", r.ownLimit), func(h *hold) {
		switch {
		case a.ahead(h.Until): // a request that was already under way
		case !limited:
			*h = hold{}
		default:
			h.Strikes++
			h.Until = now.Add(forge.Backoff(h.Strikes, time.Minute, time.Hour))
			if until.After(now) {
				h.Until = until
			}
		}
		if near {
			h.NearUntil = now.Add(warningLasts)
		}
		until = h.Until
	})
	if limited {
		return r.limited(until, "its rate limit was reached")
	}
	return nil
}

// statedWait is the wait that a 429 asks for, or zero: every header is optional.
func statedWait(res response) time.Duration {
	for _, name := range []string{"Retry-After", "X-RateLimit-Reset"} {
		value := res.header.Get(name)
		seconds, err := strconv.ParseInt(value, 10, 64)
		if at, dateErr := http.ParseTime(value); dateErr == nil {
			seconds, err = at.Unix(), nil
		}
		if seconds > 1e9 { // a time, not a number of seconds from now
			seconds -= res.now.Unix()
		}
		if err == nil && seconds > 0 {
			return time.Duration(min(seconds, 3600)) * time.Second
		}
	}
	return 0
}

func (r request) limited(until time.Time, why string) error {
	err := r.fail(forge.RateLimited, "try again after "+until.UTC().Format(time.RFC3339), "%s", why)
	err.RetryAt = until
	return err
}

// Quota reports the one budget that pays for every source.
func (a *adapter) Quota(forge.Source) (forge.Quota, bool) {
	q := forge.Quota{Name: "bitbucket", Limit: hourlyLimit}
	q.Remaining, q.Reset = a.budget().Left(a.env)
	const nearLimit = hourlyLimit/5 - 1 // the warning means less than a fifth
	switch h := a.hold(""); {
	case a.ahead(h.Until):
		q.Remaining, q.Reset = 0, h.Until
	case a.ahead(h.NearUntil) && q.Remaining > nearLimit:
		q.Remaining, q.Reset = nearLimit, h.NearUntil
	}
	return q, !q.Reset.IsZero()
}

// lacks reports whether an optional feature was found missing within the hour, in
// which case asking for it would waste a request.
func (a *adapter) lacks(feature string, repo forge.Repo) bool {
	return a.ahead(forge.Recall[time.Time](a.env.Memo, a.noteKey("lacks", feature, repo.Key())))
}

func (a *adapter) noteLack(feature string, repo forge.Repo) {
	remember(a, a.noteKey("lacks", feature, repo.Key()), a.env.Clock.Now().Add(time.Hour))
}

// remember keeps a note whose loss costs no more than a request.
func remember[T any](a *adapter, key string, note T) {
	_ = forge.Revise(a.env.Memo, key, func(old *T) { *old = note })
}
