package cycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/watching"
)

// MaxHandOver is the most events that are passed to Delivery.Hand at once.
const MaxHandOver = inbox.MaxBatch

// confirmTimeout is how long a wake waits for a pull request to be read again, to confirm a notice.
const confirmTimeout = 5 * time.Second

// Delivery says how events are delivered to an agent.
//
// The events are leased while Hand runs: no other delivery gets them. No lock is held, so Hand may take long
// and may itself use the agent. If it fails or its process dies, the events are due again.
type Delivery struct {
	// Hand passes events to the agent, and returns how many it took, counting from the first. Only those are
	// marked delivered, and only if it returns no error.
	Hand func([]event.Event) (taken int, err error)
	// Fit, if not nil, is called first and returns how many of the events Hand can take. The others stay
	// available to other deliveries.
	Fit func([]event.Event) int
	// Waking delivers nothing if all waiting events are passive.
	Waking bool
	// Owed includes the requests that were delivered before and are still unanswered. Those repeats are not
	// leased.
	Owed bool
	// Resume begins with the open items that were delivered before, flagged replay. They are not leased, and
	// stay open. A Wait replays them only once. With a new log, the first look-back also takes the older
	// requests that are still unanswered.
	Resume bool
	// Recheck makes a cycle read the pull requests of the open items, and close the items whose cause is
	// gone. Resume implies it.
	Recheck bool
	// Once calls Hand one time at most, with passive events last, and leaves the
	// rest for the next delivery.
	Once bool
	// Fold, with Once, delivers three or more passive events of one type as a single event that counts them.
	Fold bool
	// Unattended says that the events go to a run that nobody watches, which may be denied every tool. Each
	// event that is not passive then stays an open item, which wakes nobody, until it is acknowledged,
	// answered or its cause is gone. Unless it is informational, like a merge or a passed check, it goes to
	// the user after the time in the setting overdue.
	Unattended bool
}

func (d Delivery) selection() inbox.Selection {
	return inbox.Selection{
		Audience:   event.Agent,
		Waking:     d.Waking,
		Owed:       d.Owed,
		Replay:     d.Resume,
		Once:       d.Once,
		Fold:       d.Fold,
		Unattended: d.Unattended,
	}
}

func (d Delivery) toConfirm() watching.ConfirmScope {
	return watching.ConfirmScope{Undelivered: d.Hand != nil, Open: d.Resume || d.Recheck}
}

// Deliver delivers the waiting events without reading the forge, and returns how many were taken.
func (e *Engine) Deliver(ctx context.Context, d Delivery) (taken int, err error) {
	a, err := e.open()
	if err != nil {
		return 0, err
	}
	return e.deliver(ctx, a, d)
}

func (e *Engine) deliver(ctx context.Context, a *agent.Agent, d Delivery) (int, error) {
	sel := d.selection()
	consumer := inbox.Consumer{
		Hand: func(bundles []inbox.Bundle) (int, error) { return d.Hand(e.toEvents(bundles, sel)) },
	}
	if d.Fit != nil {
		consumer.Fit = func(bundles []inbox.Bundle) int { return d.Fit(e.toEvents(bundles, sel)) }
	}
	return inbox.Deliver(ctx, a.Log, sel, consumer)
}

// Pending lists the events that would wake the agent, and then the passive ones
// that would be delivered with them.
func (e *Engine) Pending() ([]event.Event, error) {
	a, err := e.open()
	if err != nil {
		return nil, err
	}
	return e.pending(a), nil
}

func (e *Engine) pending(a *agent.Agent) []event.Event {
	if a.View().Agent.Archived {
		return nil
	}
	sel := Delivery{Waking: true, Once: true}.selection()
	return e.toEvents(inbox.Waiting(a.Log, sel), sel)
}

// Wake is WakeWith for a callback that always takes all the events that fit.
func (e *Engine) Wake(
	ctx context.Context, fit func([]event.Event) int, wake func([]event.Event) error,
) (taken int, err error) {
	return e.WakeWith(ctx, Delivery{Fit: fit, Hand: func(events []event.Event) (int, error) {
		return len(events), wake(events)
	}})
}

// WakeWith makes one waking delivery of events that were recorded earlier. Like a cycle, it first confirms
// that the commits and comments that they mention are still current, and briefly waits for their 👀 to be
// added. An archived agent gets nothing.
func (e *Engine) WakeWith(ctx context.Context, d Delivery) (taken int, err error) {
	a, err := e.open()
	if err != nil {
		return 0, err
	}
	if slices.ContainsFunc(inbox.List(a.View(), inbox.Entry.Undelivered), watching.MayGoStale) {
		confirmCtx, cancel := context.WithTimeout(ctx, confirmTimeout)
		defer cancel()
		// If this fails, the notices are delivered unconfirmed.
		_, _ = pollOneAgent(confirmCtx, a, Due, watching.ConfirmScope{Undelivered: true}, confirmTimeout)
	}

	effectsCtx, cancel := context.WithTimeout(ctx, cmp.Or(e.HeadStart, defaultHeadStart))
	defer cancel()
	runEffects(effectsCtx, a, messaging.New(a), true)

	if err := a.Log.Refresh(); err != nil || a.View().Agent.Archived {
		return 0, err
	}

	d.Waking, d.Once = true, true
	return e.deliver(ctx, a, d)
}

// Notify calls notify with the entries of the user's inbox that the user has not been notified of. The
// entries stay in that inbox.
func (e *Engine) Notify(ctx context.Context, notify func([]Entry) error) error {
	a, err := e.open()
	if err != nil {
		return err
	}
	_, err = inbox.Deliver(ctx, a.Log, inbox.Selection{Audience: event.User}, inbox.Consumer{
		Hand: func(bundles []inbox.Bundle) (int, error) {
			return len(bundles), notify(e.toEntriesForUser(a, slices.Concat(bundles...)))
		},
	})
	return err
}
