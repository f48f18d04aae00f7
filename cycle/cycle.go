package cycle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/internal/watching"
)

const (
	// optionalLockTimeout is how long optional work waits for an agent's poll lock. A process that holds the lock
	// for longer is already doing that work.
	optionalLockTimeout = 250 * time.Millisecond
	defaultHeadStart    = time.Second
	// effectsAfterDelivery is the time that the remaining reactions and labels get after a delivery, as a
	// multiple of Machine.HeadStart.
	effectsAfterDelivery = 3
)

// PollMode says which sources a cycle reads. A source is a repository's feeds, a pull request or a run.
type PollMode int

// The poll modes.
const (
	// Due reads the sources whose time has come, unless another process is reading.
	Due PollMode = iota
	// All reads every source now, as far as quotas allow.
	All
	// None reads nothing, but still fires timers.
	None
)

// Report is the result of a cycle.
type Report struct {
	Delivered int
	// Unread is why some sources could not be read. The others were.
	Unread error
	// Next is when a source or a timer is next due, and Timer when a timer is.
	// They are zero for never.
	Next, Timer time.Time
	// Ended, if not empty, says why there is nothing more to wait for.
	Ended string
}

// Cycle reads the forge, records what is new, marks messages with 👀 and, if d has a Hand, delivers the
// waiting events. If the context's deadline passes during the read, the events already in the log are still
// delivered.
//
// The error is a failure of the log or of the delivery. A failure to read the forge is in Report.Unread.
func (e *Engine) Cycle(ctx context.Context, mode PollMode, d Delivery) (Report, error) {
	a, err := e.open()
	if err != nil {
		return Report{}, err
	}
	if a.Dormant() {
		return Report{Ended: a.EndReason()}, nil
	}
	if err := prepare(ctx, a, d); err != nil {
		return Report{}, err
	}

	delivering := d.Hand != nil
	headStart := cmp.Or(e.HeadStart, defaultHeadStart)

	// If another process is busy with a slow read, first deliver what is already in the log.
	var early Report
	if mode == All && delivering && deliveryBlockedByPoll(ctx, a, headStart) {
		early, err = e.Cycle(ctx, None, d)
		if err != nil || d.Once {
			return early, err
		}
		d.Resume = false // the open items have just been replayed
	}

	// Fetch and apply.
	pass, unread := pollOneAgent(ctx, a, mode, d.toConfirm(), optionalLockTimeout)
	if err := cmp.Or(a.Log.Err(), watching.FireTimers(ctx, a)); err != nil {
		return early, err
	}
	report := Report{Delivered: early.Delivered, Unread: unread}

	// Add the 👀 before the agent acts on its messages, but do not delay waiting events for long.
	eventsWait := delivering && len(inbox.Waiting(a.Log, d.selection())) > 0
	if eventsWait {
		pass.runEffectsFor(ctx, headStart)
	} else {
		pass.runEffects(ctx)
	}

	report.Timer = watching.NextTimer(a.View())
	report.Ended = a.EndReason()
	report.Next = times.Earlier(schedule.Load(a).NextRead(), report.Timer)
	if delivering && !errors.Is(ctx.Err(), context.Canceled) {
		taken, err := e.deliver(ctx, a, d)
		report.Delivered += taken
		if err != nil {
			return report, err
		}
	}

	// A caller that takes one batch passes it on only when Cycle returns, so skip the optional work.
	if eventsWait && d.Once {
		return report, a.Log.Err()
	}
	if eventsWait {
		pass.runEffectsFor(ctx, effectsAfterDelivery*headStart)
	}

	pass.pollForArchived(ctx, mode)
	return report, a.Log.Err()
}

// prepare records what the cycle's read depends on: the agent's checkout, and whether the agent is resuming.
func prepare(ctx context.Context, a *agent.Agent, d Delivery) error {
	if err := watching.RememberCheckout(ctx, a); err != nil || !d.Resume {
		return err
	}
	return messaging.NoteResume(ctx, a)
}

// deliveryBlockedByPoll reports whether another process holds the poll lock for longer than timeout, while an
// event that would wake the agent is waiting. In that case it fires the timers that are due.
func deliveryBlockedByPoll(ctx context.Context, a *agent.Agent, timeout time.Duration) bool {
	unlock, err := lockIfFree(ctx, a, timeout)
	if unlock != nil {
		unlock()
		return false
	}
	if err != nil {
		return false
	}

	if err := a.Log.Refresh(); err != nil {
		return false
	}
	if err := watching.FireTimers(ctx, a); err != nil {
		return false
	}
	return len(inbox.Waiting(a.Log, Delivery{Waking: true}.selection())) > 0
}

// pollOneAgent polls for one agent. Its error says why some sources could not be read. In the mode Due it gives
// up if another process holds the poll lock for longer than timeout.
func pollOneAgent(
	ctx context.Context, a *agent.Agent, mode PollMode, toConfirm watching.ConfirmScope, timeout time.Duration,
) (*pass, error) {
	p := &pass{toConfirm: toConfirm}
	if mode == None || mode == Due && !hasWork(a, toConfirm) {
		return p, nil
	}

	var unlock func()
	var err error
	if mode == All {
		unlock, err = a.LockPolling(ctx)
	} else {
		unlock, err = lockIfFree(ctx, a, timeout)
	}
	if unlock == nil {
		return p, cmp.Or(err, a.Log.Refresh())
	}
	defer unlock()

	poll := p.add(a)
	poll.Everything = mode == All
	p.run(ctx)
	return p, poll.Err()
}

// hasWork reports whether a source is due, a notice may need confirming, or it is time to report unfinished
// work to the user.
func hasWork(a *agent.Agent, toConfirm watching.ConfirmScope) bool {
	poll := schedule.NewPoll(a)
	if neglect := poll.Schedule.NextNeglect(); !neglect.IsZero() && !neglect.After(a.Now()) {
		return true
	}
	return slices.ContainsFunc(poll.Schedule.Sources(), poll.Wants) || len(inbox.List(a.View(), toConfirm.Includes)) > 0
}

// lockIfFree takes the agent's poll lock. unlock is nil if another process holds the lock for longer than
// timeout.
func lockIfFree(ctx context.Context, a *agent.Agent, timeout time.Duration) (unlock func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	unlock, err = a.LockPolling(waiting)
	if err != nil && errors.Is(err, waiting.Err()) {
		return nil, nil
	}
	return unlock, err
}
