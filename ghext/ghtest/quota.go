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

// anonymous is the account that pays for requests with no token.
const anonymous = ""

// usageWindow counts from its first use until it resets.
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

func (s *Server) quotaOf(a *account, resource Resource) *quota {
	if a.quotas[resource] == nil {
		limit := ifElse(a.login == anonymous, 60, ifElse(a.login == string(ActionsBot), 1000, 5000))
		a.quotas[resource] = &quota{limit: limit}
	}
	q := a.quotas[resource]
	q.resetIfExpired(s.now(), time.Hour)
	return q
}

// SetQuota sets an hourly limit and what is left of it, and returns when it resets.
func (s *Server) SetQuota(as forgetest.User, resource Resource, limit, remaining int) (reset time.Time) {
	return withLockResult(s, func() time.Time {
		q := s.quotaOf(s.ensureAccount(as), resource)
		q.limit, q.used = limit, limit-remaining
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

// primaryLimitMessage returns GitHub's words for a spent quota, or nothing.
func (c *call) primaryLimitMessage(resource Resource) string {
	c.charge(resource, 0)
	if c.server.switches.Unlimited || c.server.quotaOf(c.billedAccount(), resource).remaining() > 0 {
		return ""
	}
	return "API rate limit exceeded for user ID " + c.billedAccount().String() + "."
}

// secondaryLimitMessage spends points on an endpoint and returns GitHub's words for a
// secondary limit, or nothing. Unlike quota, points are spent on a 304 too.
func (c *call) secondaryLimitMessage(endpoint string, perMinute int, write, content bool) string {
	a, now := c.billedAccount(), c.server.now()
	spend := func(key string, points, limit int, length time.Duration) {
		if !c.server.switches.SecondaryLimits || now.Before(a.throttledUntil) {
			return
		}
		if a.secondaryUsage[key] == nil {
			a.secondaryUsage[key] = &usageWindow{}
		}
		w := a.secondaryUsage[key]
		w.resetIfExpired(now, length)
		if w.used += points; w.used > limit {
			a.throttledUntil = w.reset
		}
	}
	spend(endpoint, ifElse(write, 5, 1), perMinute, time.Minute)
	if content {
		spend("minute", 1, 80, time.Minute)
		spend("hour", 1, 500, time.Hour)
	}
	if !now.Before(a.throttledUntil) {
		return ""
	}
	if !c.server.switches.NoRetryAfter {
		c.replyHeader.Set("Retry-After", strconv.Itoa(int(a.throttledUntil.Sub(now).Seconds())))
	}
	return "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
}

// checkRateLimits refuses a REST request that is over either kind of limit.
func (c *call) checkRateLimits() *reply {
	template := c.route.template
	receipt := strings.Contains(template, "/reactions") || strings.Contains(template, "/labels")
	message := c.primaryLimitMessage(Core)
	if message == "" {
		message = c.secondaryLimitMessage(c.method+template, 900, !c.isRead(), !c.isRead() && (!receipt || !c.server.switches.ReceiptsAreFree))
	}
	if message == "" {
		return nil
	}
	return errorReply(ifElse(c.server.switches.LimitsAre429, http.StatusTooManyRequests, http.StatusForbidden), message)
}

func (c *call) getRateLimit() *reply {
	if c.server.switches.Unlimited {
		return errorReply(http.StatusNotFound, "Rate limiting is not enabled.")
	}
	resources := object{}
	for _, resource := range []Resource{Core, GraphQL, "search"} {
		q := c.server.quotaOf(c.billedAccount(), resource)
		resources[string(resource)] = object{"limit": q.limit, "used": q.used, "remaining": q.remaining(), "reset": q.reset.Unix()}
	}
	return ok(object{"resources": resources, "rate": resources[string(Core)]})
}
