package ghext

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

// The quotas that GitHub keeps apart.
const (
	coreResource    = "core"
	graphQLResource = "graphql"
)

// longestWait bounds the wait for a rate limit. It is GitHub's hourly window, with room to spare.
const longestWait = 65 * time.Minute

// errGraphQLThrottled marks GraphQL's secondary rate limit, which passes in a minute or so.
var errGraphQLThrottled = fmt.Errorf("%w for a short while", forge.ErrPartialAPI)

// rateLimiter tracks one quota of one credential, in the cache that all processes share. A failed cache
// write only costs a request, so it is ignored.
type rateLimiter struct {
	env      forge.Env
	host     string
	resource string
	key      string
}

// rateLimitState is what a rateLimiter caches.
type rateLimitState struct {
	Quota forge.Quota `json:"quota"`
	// Window is the reset time as GitHub gave it. Unlike Quota.Reset it does not
	// vary from one response to the next.
	Window int64 `json:"window"`
	// BlockedUntil ends a wait, on the local clock. Rejections counts the recent rate limit errors.
	BlockedUntil time.Time `json:"until,omitzero"`
	Rejections   int       `json:"strikes,omitempty"`
	// Throttled is set if the wait is for the secondary rate limit.
	Throttled bool `json:"throttled,omitempty"`
}

// rateLimiter returns the limiter for one of a credential's quotas.
func (a *adapter) rateLimiter(cred credential, resource string) rateLimiter {
	return rateLimiter{
		env:      a.env,
		host:     a.host,
		resource: resource,
		key:      "github-limit-" + resource + "-" + cred.digest,
	}
}

// check returns a RateLimited error while a wait lasts. It makes no request.
func (l rateLimiter) check() error {
	state := forge.LoadMemo[rateLimitState](l.env.Memo, l.key)
	if forge.InFuture(state.BlockedUntil, l.env.Clock.Now(), longestWait) {
		return l.limitError(state.BlockedUntil, state.Throttled)
	}
	return nil
}

// record caches the quota that a response reports. If the request was rate limited, it also starts a
// wait and returns the error.
func (l rateLimiter) record(r response) error {
	now := l.env.Clock.Now()
	l.recordQuota(r, now)
	if !r.rateLimited() {
		return nil
	}

	until := now.Add(r.retryDelay(1))
	_ = forge.UpdateMemo(l.env.Memo, l.key, func(state *rateLimitState) {
		if now.Sub(state.BlockedUntil) > 10*time.Minute {
			state.Rejections = 0
		}
		state.Rejections++
		until = now.Add(r.retryDelay(state.Rejections))
		state.BlockedUntil = until
		state.Throttled = r.throttled()
	})
	return l.limitError(until, r.throttled())
}

// recordQuota caches the quota in a response's headers, unless it has not changed.
func (l rateLimiter) recordQuota(r response, now time.Time) {
	limit := r.intHeader("X-RateLimit-Limit")
	remaining := r.intHeader("X-RateLimit-Remaining")
	window := r.intHeader("X-RateLimit-Reset")
	if limit <= 0 || remaining < 0 || window < 0 {
		return // Enterprise Server has no limits by default.
	}

	quota := forge.Quota{Name: l.resource, Limit: int(limit), Remaining: int(remaining), Reset: now.Add(r.untilReset())}
	old := forge.LoadMemo[rateLimitState](l.env.Memo, l.key)
	// While nothing is spent, no window has begun and the reset time slides.
	sameWindow := old.Window == window || (remaining == limit && old.Quota.Reset.After(now))
	if sameWindow && old.Quota.Limit == quota.Limit && old.Quota.Remaining == quota.Remaining {
		return
	}

	_ = forge.UpdateMemo(l.env.Memo, l.key, func(state *rateLimitState) {
		state.Quota = quota
		state.Window = window
	})
}

// limitError returns the error for a spent quota, or for the secondary rate limit. That of GraphQL wraps
// ErrPartialAPI, since REST still works.
func (l rateLimiter) limitError(until time.Time, throttled bool) error {
	api := "REST"
	if l.resource == graphQLResource {
		api = "GraphQL"
	}
	cause := "the " + api + " rate limit of " + l.host + " is used up"
	if throttled {
		cause = l.host + " is slowing down " + api + " requests (its secondary rate limit)"
	}

	err := rateLimitError(until, cause)
	switch {
	case l.resource == graphQLResource && throttled:
		err.Err = errGraphQLThrottled
	case l.resource == graphQLResource:
		err.Err = forge.ErrPartialAPI
	}
	return err
}

func rateLimitError(until time.Time, cause string) *forge.Error {
	return &forge.Error{
		Class:   forge.RateLimited,
		Cause:   cause,
		Next:    "wait until " + until.UTC().Format(time.RFC3339),
		RetryAt: until,
	}
}

// rateLimited reports whether the request hit the primary or the secondary rate limit. REST reports
// them as 403 or 429, and GraphQL also as an error inside a 200.
func (r response) rateLimited() bool {
	switch r.status {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		spent := r.intHeader("X-RateLimit-Remaining") == 0
		return spent || r.header.Get("Retry-After") != "" || mentionsRateLimit(r.message())
	case http.StatusUnprocessableEntity:
		return strings.Contains(r.message(), "submitted too quickly")
	case http.StatusOK:
		for _, e := range gjson.GetBytes(r.body, "errors").Array() {
			if strings.HasPrefix(e.Get("type").Str, "RATE_LIMIT") || mentionsRateLimit(e.Get("message").Str) {
				return true
			}
		}
	}
	return false
}

// throttled reports whether a rate-limited request hit the secondary limit, with quota still left.
func (r response) throttled() bool {
	saysSecondary := r.header.Get("Retry-After") != "" || mentionsSecondaryLimit(string(r.body))
	return saysSecondary && r.intHeader("X-RateLimit-Remaining") != 0
}

func mentionsRateLimit(message string) bool {
	return strings.Contains(strings.ToLower(message), "rate limit") || mentionsSecondaryLimit(message)
}

// mentionsSecondaryLimit also knows the limit's older name, abuse detection.
func mentionsSecondaryLimit(message string) bool {
	message = strings.ToLower(message)
	return strings.Contains(message, "secondary rate limit") || strings.Contains(message, "abuse detection")
}

// retryDelay returns how long GitHub's guidance says to wait after that many rate limit errors in a row.
func (r response) retryDelay(rejections int) time.Duration {
	wait := forge.Backoff(rejections, time.Minute, 16*time.Minute)
	if seconds := r.intHeader("Retry-After"); seconds >= 0 {
		wait = time.Duration(seconds) * time.Second
	} else if r.intHeader("X-RateLimit-Remaining") == 0 && r.untilReset() > 0 {
		wait = r.untilReset()
	}
	return min(max(wait, time.Second), longestWait)
}

// untilReset returns the time until the quota is reset. It uses the forge's clock, since the local one
// may be far off.
func (r response) untilReset() time.Duration {
	return time.Unix(r.intHeader("X-RateLimit-Reset"), 0).Sub(r.date)
}

// intHeader returns a header's value as a number, or -1 if it is not one.
func (r response) intHeader(header string) int64 {
	n, err := strconv.ParseInt(r.header.Get(header), 10, 64)
	if err != nil {
		return -1
	}
	return n
}
