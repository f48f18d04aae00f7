package cycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/journal"
)

const (
	// glance is how often a wait looks for what other processes have changed.
	glance = 200 * time.Millisecond
	// timerMargin is too little time before a timer to start a read in.
	timerMargin = 2 * time.Second
	// lastRead is how long a read may take that starts as the wait runs out.
	lastRead = 5 * time.Second
)

// Waiting says how to wait.
type Waiting struct {
	Delivery
	// Follow goes on after a delivery.
	Follow bool
	// Until, if not zero, ends the wait.
	Until time.Time
	// Reload, if not nil, gives the engine anew, so that a changed setting or
	// roster applies without a restart.
	Reload func() (*Engine, error)
}

func (e *Engine) waiterPath() string { return filepath.Join(e.Dir(), "waiter.lock") }

// Awaited reports whether some process is waiting for the agent's events.
func (e *Engine) Awaited() bool { return disk.Held(e.waiterPath()) }

// Wait runs cycles as sources fall due, until something is delivered, the time
// is up, the agent has stopped or the context ends. Trouble with a forge is a
// warning, and the last of it is in the Report. Only a login that is missing
// from the start ends the wait.
func (e *Engine) Wait(ctx context.Context, w Waiting) (total Report, err error) {
	w.Waking = true
	var unlock func()
	defer func() {
		if unlock != nil {
			unlock()
		}
	}()
	// One holder is enough, but it may leave at any time.
	announce := func() {
		if unlock == nil {
			unlock, _ = disk.TryLock(e.waiterPath())
		}
	}
	for first := true; ; first = false {
		announce()
		report, err := e.cycleBefore(ctx, w)
		if ctx.Err() != nil {
			return total, ctx.Err()
		}
		e.tally(&total, report)
		over := report.Ended != "" || !w.Follow && report.Delivered > 0
		if err != nil || over || first && report.Timer.IsZero() && forge.Is(report.Unread, forge.LoginNeeded) {
			return total, err
		}
		if err := e.pause(ctx, report.Next, w.Until, announce); err != nil || !w.Until.IsZero() && !e.Clock.Now().Before(w.Until) {
			return total, err
		}
		e = e.reloaded(w.Reload)
	}
}

// tally keeps a failure until a read works again, and warns of each new one.
func (e *Engine) tally(total *Report, report Report) {
	if report.Unread != nil && fmt.Sprint(report.Unread) != fmt.Sprint(total.Unread) {
		e.Warn(report.Unread)
	}
	if report.Unread != nil || !e.failing() {
		total.Unread = report.Unread
	}
	total.Delivered, total.Ended = total.Delivered+report.Delivered, report.Ended
}

func (e *Engine) failing() bool {
	for _, sl := range e.loadSchedule().Slots {
		if sl.Failures > 0 {
			return true
		}
	}
	return false
}

func (e *Engine) reloaded(reload func() (*Engine, error)) *Engine {
	if reload == nil {
		return e
	}
	fresh, err := reload()
	if err != nil {
		e.Warn(fmt.Errorf("keeping the settings as they were: %w", err))
		return e
	}
	return fresh
}

// cycleBefore keeps a slow forge from delaying a timer or the end of the wait.
func (e *Engine) cycleBefore(ctx context.Context, w Waiting) (Report, error) {
	var timer time.Time
	if s, err := e.view(); err == nil {
		timer = s.nextTimer()
	}
	now, reach := e.Clock.Now(), Due
	limit := time.Duration(1<<63 - 1)
	if !w.Until.IsZero() {
		limit = max(w.Until.Sub(now), lastRead)
	}
	if left := timer.Sub(now); !timer.IsZero() && left < timerMargin {
		reach = None
	} else if !timer.IsZero() {
		limit = min(limit, left)
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	report, err := e.Cycle(bounded, reach, w.Delivery)
	switch {
	case err != nil && bounded.Err() != nil && report.Delivered == 0 && errors.Is(err, context.DeadlineExceeded):
		return Report{Next: now, Timer: timer}, nil // another process held the lock all that time
	case reach == None && report.Timer.Sub(now) < timerMargin && !report.Timer.IsZero():
		report.Next = report.Timer
	}
	return report, err
}

// pause sleeps until next, or until another process changes what is due. It
// calls each at every glance.
func (e *Engine) pause(ctx context.Context, next, until time.Time, each func()) error {
	before := e.Revision()
	// What was added between the cycle and that revision would go unnoticed.
	if s, err := e.view(); err == nil {
		due, timer := s.nextDue(e.loadSchedule())
		if next = soonest(next, timer); timer.IsZero() || timer.Sub(e.Clock.Now()) >= timerMargin {
			next = soonest(next, later(due, e.Clock.Now().Add(glance)))
		}
		if _, waiting := s.queued(Delivery{Waking: true}, s.leased()); len(waiting) > 0 {
			next = soonest(next, e.Clock.Now().Add(glance))
		}
	}
	for ; ; each() {
		left := glance
		for _, end := range []time.Time{next, until} {
			if !end.IsZero() {
				left = min(left, end.Sub(e.Clock.Now()))
			}
		}
		if left <= 0 || e.Revision() != before {
			return ctx.Err()
		}
		if err := e.Clock.Sleep(ctx, left); err != nil {
			return err
		}
	}
}

// Revision changes whenever the agent's log does, or a source is poked. It is
// cheap enough to ask for often.
func (e *Engine) Revision() string {
	var size int64
	var changed time.Time
	if info, err := os.Stat(journal.Path(e.Dir())); err == nil {
		size, changed = info.Size(), info.ModTime()
	}
	return fmt.Sprint(size, changed.UnixNano(), string(e.pokes().Get("pokes")))
}
