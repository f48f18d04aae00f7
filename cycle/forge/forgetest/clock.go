package forgetest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"gh-monitor/cycle/forge"
)

// Clock is a forge.Clock that moves only through Advance and Sleep.
type Clock struct {
	mu  sync.Mutex
	now time.Time
}

// NewClock starts a clock at now.
func NewClock(now time.Time) *Clock { return &Clock{now: now.UTC()} }

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Advance moves the clock by d.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
}

// Sleep moves the clock by d, and returns at once.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	c.Advance(max(d, 0))
	return ctx.Err()
}

// PastClock runs behind the real one, so that a forge can be given a past.
type PastClock struct {
	forge.SystemClock
	behind atomic.Int64
}

// Now returns the clock's time.
func (c *PastClock) Now() time.Time { return c.SystemClock.Now().Add(-time.Duration(c.behind.Load())) }

// SetBack puts the clock d behind the real one.
func (c *PastClock) SetBack(d time.Duration) { c.behind.Store(int64(d)) }

// Sleep moves the clock towards the real time. It waits only if the clock is less than d behind.
func (c *PastClock) Sleep(ctx context.Context, d time.Duration) error {
	if c.behind.Load() < int64(d) {
		return c.SystemClock.Sleep(ctx, d)
	}
	c.behind.Add(-int64(d))
	return nil
}
