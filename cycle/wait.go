package cycle

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/journal"
)

const (
	// checkInterval is how often a wait looks for what other processes have changed.
	checkInterval = 200 * time.Millisecond
	// timerMargin is how close to a timer's due time a wait no longer starts a read.
	timerMargin = 2 * time.Second
	// lastReadTimeout is the time allowed for a read that starts just as the wait runs out.
	lastReadTimeout = 5 * time.Second
)

// Waiting holds the options of Wait.
type Waiting struct {
	Delivery
	// Follow continues the wait after a delivery.
	Follow bool
	// Until, if not zero, ends the wait.
	Until time.Time
	// Reload, if not nil, returns a new engine before each further cycle, so that a changed setting or roster
	// applies without a restart.
	Reload func() (*Engine, error)
}

// Awaited reports whether some process is waiting for the agent's events.
func (e *Engine) Awaited() bool { return disk.Held(schedule.WaiterLock(e.Dir())) }

// Wait runs cycles as sources fall due, until something is delivered, the time is up, the agent has stopped
// or the context ends. A failure to read a forge is a warning, and the last one is in the Report. The only
// such failure that ends the wait is a login that is missing from the start.
func (e *Engine) Wait(ctx context.Context, how Waiting) (total Report, err error) {
	how.Waking = true
	w := &waiter{engine: e, how: how}
	return w.run(ctx)
}

func (w *waiter) run(ctx context.Context) (total Report, err error) {
	defer w.releaseWaiterLock()

	for first := true; ; first = false {
		w.dormant = w.engine.Dormant()
		w.takeWaiterLock()
		report, err := w.cycle(ctx)
		if ctx.Err() != nil {
			return total, ctx.Err()
		}
		w.add(&total, report)
		if first {
			w.firstCycleEnded = w.engine.Clock.Now()
		}
		w.how.Recheck = false
		if w.how.Resume && (report.Delivered > 0 || !w.engine.hasReplays()) {
			w.how.Resume = false
		}

		reachedGoal := w.reachedGoal()
		finished := reachedGoal || report.Ended != "" || !w.how.Follow && report.Delivered > 0
		neverLoggedIn := first && w.goal == nil && report.Timer.IsZero() && forge.Is(report.Unread, forge.LoginNeeded)
		if err != nil || finished || neverLoggedIn {
			return total, err
		}
		if err := w.sleep(ctx, report.Next); err != nil || w.timeIsUp() {
			return total, err
		}
		w.reload()
	}
}

// waiter is one call of Wait or AwaitAnswers.
type waiter struct {
	engine *Engine
	how    Waiting
	// goal, if not nil, reports whether the log has what the wait is for. Such a wait delivers nothing.
	goal            func(*agent.Agent) bool
	firstCycleEnded time.Time
	// unlock is set while this waiter holds the lock that Awaited checks.
	unlock func()
	// dormant is the result of Engine.Dormant for this cycle. No lock file may be created for a dormant
	// agent.
	dormant bool
	// lastNow is the last reading of the clock. setBack is set if the clock has gone back since the last
	// cycle began, which invalidates the times that the cycle returned.
	lastNow time.Time
	setBack bool
}

// now reads the clock. If it was set back, the end of the wait moves with it.
func (w *waiter) now() time.Time {
	now := w.engine.Clock.Now()
	if now.Before(w.lastNow) {
		w.setBack = true
		if !w.how.Until.IsZero() {
			w.how.Until = w.how.Until.Add(now.Sub(w.lastNow))
		}
	}
	w.lastNow = now
	return now
}

// timeIsUp reports whether the wait has an end, and that has come.
func (w *waiter) timeIsUp() bool {
	now := w.now() // may move Until
	return !w.how.Until.IsZero() && !now.Before(w.how.Until)
}

// reachedGoal reports whether the wait has a goal, and the log meets it.
func (w *waiter) reachedGoal() bool {
	if w.goal == nil {
		return false
	}
	a, err := w.engine.open()
	return err == nil && w.goal(a) // the next cycle reports a log that cannot be read
}

// takeWaiterLock takes the waiter's lock if it is free, so that Awaited sees this wait. Another waiter may hold the
// lock but exit at any time, so it is tried again and again. A wait with a goal never takes it, since serve
// would then leave the agent's events to a process that does not deliver them.
func (w *waiter) takeWaiterLock() {
	if w.unlock == nil && !w.dormant && w.goal == nil {
		w.unlock, _ = disk.TryLock(schedule.WaiterLock(w.engine.Dir()))
	}
}

// releaseWaiterLock releases the waiter's lock, if this waiter holds it.
func (w *waiter) releaseWaiterLock() {
	if w.unlock != nil {
		w.unlock()
	}
}

// add adds a cycle's report to the total. It warns of each new failure, and keeps the last one until every
// source can be read again.
func (w *waiter) add(total *Report, report Report) {
	if report.Unread != nil && fmt.Sprint(report.Unread) != fmt.Sprint(total.Unread) {
		w.engine.Warn(report.Unread)
	}
	if report.Unread != nil || total.Unread != nil && !w.engine.failing() {
		total.Unread = report.Unread
	}
	total.Delivered += report.Delivered
	total.Ended = report.Ended
}

// hasReplays reports whether a delivery that resumes would repeat anything.
func (e *Engine) hasReplays() bool {
	a, _ := e.open() // the next cycle reports a log that cannot be read
	return len(inbox.List(a.View(), inbox.Selection{Replay: true}.Replays)) > 0
}

// failing reports whether the last read of any source failed.
func (e *Engine) failing() bool {
	a, _ := e.open() // the schedule does not need the log
	return schedule.Load(a).Worst().Failures > 0
}

func (w *waiter) reload() {
	if w.how.Reload == nil {
		return
	}
	fresh, err := w.how.Reload()
	if err != nil {
		w.engine.Warn(fmt.Errorf("keeping the settings as they were: %w", err))
		return
	}
	w.engine = fresh
}

// nextTimer returns when the next timer is due, or zero if there is none or the log cannot be read.
func (e *Engine) nextTimer() time.Time {
	a, _ := e.open()
	return watching.NextTimer(a.View())
}

// cycle runs a cycle in which a slow forge delays neither a timer nor the end of the wait.
func (w *waiter) cycle(ctx context.Context) (Report, error) {
	now, timer := w.now(), w.engine.nextTimer()
	w.setBack = false
	mode, limit := Due, time.Duration(math.MaxInt64)
	if !w.how.Until.IsZero() {
		limit = max(w.how.Until.Sub(now), lastReadTimeout)
	}
	if imminent(timer, now) {
		mode = None
	} else if !timer.IsZero() {
		limit = min(limit, timer.Sub(now))
	}

	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	go w.engine.cancelOnEarlierTimer(bounded, timer, cancel)
	report, err := w.engine.Cycle(bounded, mode, w.how.Delivery)
	switch {
	case report.Delivered == 0 && bounded.Err() != nil && errors.Is(err, bounded.Err()):
		return Report{Next: now, Timer: timer}, nil // another process held the log all that time
	case mode == None && imminent(report.Timer, now):
		report.Next = report.Timer
	}
	return report, err
}

// imminent reports whether a timer is due too soon to start a read.
func imminent(timer, now time.Time) bool { return !timer.IsZero() && timer.Sub(now) < timerMargin }

// cancelOnEarlierTimer cancels a long cycle if another process sets a timer that is due before the known one.
func (e *Engine) cancelOnEarlierTimer(ctx context.Context, known time.Time, cancel func()) {
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	revision := ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if current := e.Revision(); current != revision {
			revision = current
			if timer := e.nextTimer(); !times.Earlier(timer, known).Equal(known) {
				cancel()
			}
		}
	}
}

// hasResult reports whether the log has what this wait is waiting for.
func (w *waiter) hasResult(a *agent.Agent) bool {
	if w.goal != nil {
		return w.goal(a)
	}
	return len(inbox.Waiting(a.Log, w.how.selection())) > 0
}

// sleep waits until next, or until another process changes the log or what is due.
func (w *waiter) sleep(ctx context.Context, next time.Time) error {
	e := w.engine
	revision := e.Revision()
	// Check the log once more, since a change between the cycle and that revision would otherwise go
	// unnoticed.
	if a, err := e.open(); err == nil {
		timer, soon := watching.NextTimer(a.View()), w.now().Add(checkInterval)
		next = times.Earlier(next, timer)
		if read := schedule.Load(a).NextRead(); !read.IsZero() && !imminent(timer, w.now()) {
			next = times.Earlier(next, times.Later(read, soon))
		}
		if !a.ReadsHome() { // nothing else may come due, and a change to the settings may give it work
			next = times.Earlier(next, w.now().Add(e.Profile.Interval))
		}
		if w.hasResult(a) {
			next = times.Earlier(next, soon)
		}
	}

	for {
		now, left := w.now(), checkInterval
		if end := times.Earlier(next, w.how.Until); !end.IsZero() {
			left = min(left, end.Sub(now))
		}
		if left <= 0 || w.setBack || e.Revision() != revision {
			return ctx.Err()
		}
		if err := e.Clock.Sleep(ctx, left); err != nil {
			return err
		}
		w.takeWaiterLock()
	}
}

// Revision returns a string that changes whenever the agent's log does, a lease ends, or Poke is called. It
// is cheap enough to call often.
func (e *Engine) Revision() string {
	var size int64
	var changed time.Time
	if info, err := os.Stat(journal.Path(e.Dir())); err == nil {
		size, changed = info.Size(), info.ModTime()
	}
	return fmt.Sprint(size, changed.UnixNano(), inbox.HeldLeases(e.Dir()), schedule.Invalidations(e.CacheDir))
}
