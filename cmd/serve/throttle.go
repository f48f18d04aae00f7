package serve

import (
	"time"

	"golang.org/x/time/rate"

	"gh-monitor/cycle/forge"
)

// rateLimit bounds the polls that deliveries cause: burst of them at once, and then one in each interval.
type rateLimit struct {
	burst    int
	interval time.Duration
}

var (
	defaultRateLimit = rateLimit{burst: 60, interval: 10 * time.Second}
	meteredRateLimit = rateLimit{burst: 3, interval: 5 * time.Minute}
)

func rateLimitFor(capabilities forge.Capabilities) rateLimit {
	if capabilities.Metered {
		return meteredRateLimit
	}
	return defaultRateLimit
}

// minPollGap is the least time between two polls that a repository's deliveries cause.
const minPollGap = 250 * time.Millisecond

// throttle decides when a repository's deliveries make a poll due. A delivery gets one poll as soon as the
// rate limit allows, and a follow-up on a forge whose API lags behind its deliveries.
type throttle struct {
	limit   rateLimit
	limiter *rate.Limiter
	// waiting is set by a delivery that no poll has followed yet.
	waiting bool
	// visibleAt is when reads will surely show the last delivery's change, which is
	// readLag after it came.
	visibleAt time.Time
	readLag   time.Duration
	lastPoll  time.Time
}

func newThrottle(limit rateLimit) *throttle {
	return &throttle{limit: limit, limiter: rate.NewLimiter(rate.Every(limit.interval), limit.burst)}
}

func (t *throttle) recordDelivery(now time.Time, readLag time.Duration) {
	t.waiting = true
	t.readLag = readLag
	t.visibleAt = now.Add(readLag)
}

func (t *throttle) recordPoll(now time.Time) {
	t.waiting = false
	t.lastPoll = now
	t.limiter.ReserveN(now, 1)
}

// pending reports whether a poll or a follow-up is still to come.
func (t *throttle) pending() bool { return t.waiting || t.visibleAt.After(t.lastPoll) }

// idle reports whether a new throttle would behave the same, so that this one can be dropped.
func (t *throttle) idle(now time.Time) bool {
	return !t.pending() && t.limiter.TokensAt(now) >= float64(t.limit.burst)
}

// nextPoll returns the earliest time for the pending poll.
func (t *throttle) nextPoll(now time.Time) time.Time {
	missingTokens := max(1-t.limiter.TokensAt(now), 0)
	// Tokens are floats. Rounding keeps their error from delaying a poll by a nanosecond.
	refill := time.Duration(missingTokens * float64(t.limit.interval)).Round(time.Microsecond)

	at := latest(now.Add(refill), t.lastPoll.Add(minPollGap))
	if t.waiting {
		return at
	}
	return latest(at, t.visibleAt)
}

// resetIfClockMovedBack starts afresh if the clock was set back, but keeps a pending poll. The limiter would
// otherwise earn no token until the clock had caught up.
func (t *throttle) resetIfClockMovedBack(now time.Time) {
	if !t.lastPoll.After(now) {
		return
	}
	fresh := newThrottle(t.limit)
	if t.pending() {
		fresh.recordDelivery(now, t.readLag)
	}
	*t = *fresh
}
