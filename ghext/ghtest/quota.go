package ghtest

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

// Resource names a primary quota.
type Resource string

// The quotas.
const (
	Core    Resource = "core"
	GraphQL Resource = "graphql"
)

// anonymous is the login of the account that is charged for requests without a token.
const anonymous = ""

// usageWindow counts usage over a period that starts with the first use.
type usageWindow struct {
	used  int
	reset time.Time
}

func (w *usageWindow) resetIfExpired(now time.Time, length time.Duration) {
	if !now.Before(w.reset) {
		*w = usageWindow{reset: now.Add(length)}
	}
}

type quota struct {
	usageWindow
	limit int
}

func (q *quota) remaining() int { return max(q.limit-q.used, 0) }

// quotaOf returns an account's quota for the current hour.
func (s *Server) quotaOf(a *account, resource Resource) *quota {
	if a.quotas[resource] == nil {
		a.quotas[resource] = &quota{limit: a.defaultHourlyLimit()}
	}
	q := a.quotas[resource]
	q.resetIfExpired(s.now(), time.Hour)
	return q
}

func (a *account) defaultHourlyLimit() int {
	switch a.login {
	case anonymous:
		return 60
	case string(ActionsBot):
		return 1000
	}
	return 5000
}

// SetQuota sets an hourly limit and what is left of it, and returns when it resets.
func (s *Server) SetQuota(as forgetest.User, resource Resource, limit, remaining int) (reset time.Time) {
	return withLockResult(s, func() time.Time {
		q := s.quotaOf(s.ensureAccount(as), resource)
		q.limit = limit
		q.used = limit - remaining
		return q.reset
	})
}

// Throttle puts the user under a secondary rate limit for d.
func (s *Server) Throttle(as forgetest.User, d time.Duration) {
	s.withLock(func() { s.ensureAccount(as).throttledUntil = s.now().Add(d) })
}

func (c *call) billedAccount() *account {
	if c.actor == nil {
		return c.server.ensureAccount(anonymous)
	}
	return c.actor
}

// charge spends points of the caller's quota, and sets the reply's X-RateLimit headers.
func (c *call) charge(resource Resource, points int) {
	if c.server.traffic.charged == nil {
		c.server.traffic.charged = map[Resource]int{}
	}
	c.server.traffic.charged[resource] += points
	c.charged += points
	if c.server.switches.Unlimited {
		return
	}

	q := c.server.quotaOf(c.billedAccount(), resource)
	q.used += points
	c.replyHeader.Set("X-RateLimit-Limit", strconv.Itoa(q.limit))
	c.replyHeader.Set("X-RateLimit-Remaining", strconv.Itoa(q.remaining()))
	c.replyHeader.Set("X-RateLimit-Used", strconv.Itoa(q.used))
	c.replyHeader.Set("X-RateLimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
	c.replyHeader.Set("X-RateLimit-Resource", string(resource))
}

// primaryLimitMessage returns GitHub's error message if the caller's quota is spent, and otherwise "". Either
// way it sets the reply's X-RateLimit headers.
func (c *call) primaryLimitMessage(resource Resource) string {
	c.charge(resource, 0)
	if c.server.switches.Unlimited || c.server.quotaOf(c.billedAccount(), resource).remaining() > 0 {
		return ""
	}
	return "API rate limit exceeded for user ID " + c.billedAccount().String() + "."
}

// requestWeight describes how one request counts against the secondary rate limits.
type requestWeight struct {
	endpoint       string
	perMinute      int  // the endpoint's limit, in points
	isWrite        bool // it costs 5 points rather than 1
	createsContent bool // it also counts against the limits on creating content
}

// secondaryLimitMessage counts a request against the secondary rate limits. It returns GitHub's error message if
// the caller is over one, and otherwise "". Unlike the quota, these limits count a 304 too.
func (c *call) secondaryLimitMessage(weight requestWeight) string {
	a := c.billedAccount()
	now := c.server.now()
	spend := func(key string, points, limit int, length time.Duration) {
		if !c.server.switches.SecondaryLimits || now.Before(a.throttledUntil) {
			return
		}
		if a.secondaryUsage[key] == nil {
			a.secondaryUsage[key] = &usageWindow{}
		}
		window := a.secondaryUsage[key]
		window.resetIfExpired(now, length)
		window.used += points
		if window.used > limit {
			a.throttledUntil = window.reset
		}
	}

	spend(weight.endpoint, ifElse(weight.isWrite, 5, 1), weight.perMinute, time.Minute)
	if weight.createsContent {
		spend("minute", 1, 80, time.Minute)
		spend("hour", 1, 500, time.Hour)
	}
	if !now.Before(a.throttledUntil) {
		return ""
	}

	if !c.server.switches.NoRetryAfter {
		c.replyHeader.Set("Retry-After", strconv.Itoa(int(a.throttledUntil.Sub(now).Seconds())))
	}
	if c.server.switches.AbuseWording {
		return "You have triggered an abuse detection mechanism. Please wait a few minutes before you try again."
	}
	return "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
}

// checkRateLimits returns the refusal for a REST request that is over a primary or secondary limit, or nil.
func (c *call) checkRateLimits() *reply {
	status := ifElse(c.server.switches.LimitsAre429, http.StatusTooManyRequests, http.StatusForbidden)
	if message := c.primaryLimitMessage(Core); message != "" {
		return errorReply(status, message)
	}

	template := c.route.template
	isReactionOrLabel := strings.Contains(template, "/reactions") || strings.Contains(template, "/labels")
	exempt := isReactionOrLabel && c.server.switches.ReceiptsAreFree
	weight := requestWeight{
		endpoint:       c.method + template,
		perMinute:      900,
		isWrite:        !c.isRead(),
		createsContent: !c.isRead() && !exempt,
	}
	if message := c.secondaryLimitMessage(weight); message != "" {
		return errorReply(status, message)
	}
	return nil
}

func (c *call) getRateLimit() *reply {
	if c.server.switches.Unlimited {
		return errorReply(http.StatusNotFound, "Rate limiting is not enabled.")
	}
	resources := object{}
	for _, resource := range []Resource{Core, GraphQL, "search"} {
		q := c.server.quotaOf(c.billedAccount(), resource)
		resources[string(resource)] = object{
			"limit":     q.limit,
			"used":      q.used,
			"remaining": q.remaining(),
			"reset":     q.reset.Unix(),
		}
	}
	return ok(object{"resources": resources, "rate": resources[string(Core)]})
}
