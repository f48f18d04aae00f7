package cycle

import (
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/watch"
)

// Workload counts an agent's watches and unfinished work.
type Workload struct {
	// Watches counts watches, subscriptions and automatic feedback, and Links the pull requests held by a link.
	Watches, Timers, Links int
	// Undelivered includes passive events.
	Undelivered int
	// Open counts the open items other than requests, delivered or not.
	Open int
	// Owed counts the unanswered requests and questions to the agent, and Awaited counts its own unanswered
	// requests.
	Owed, Awaited int

	// Spoken is set once the agent has posted a message.
	Spoken   bool
	Archived bool
}

// Idle reports whether every count is zero.
func (w Workload) Idle() bool { return w == Workload{Spoken: w.Spoken, Archived: w.Archived} }

// Workload returns the agent's counts. It reads only the log, and creates nothing.
func (e *Engine) Workload() (Workload, error) {
	a, err := e.open()
	if err != nil {
		return Workload{}, err
	}

	v := a.View()
	load := Workload{
		Links:       len(watching.HeldLinks(v)),
		Undelivered: len(inbox.List(v, inbox.Entry.Undelivered)),
		Open:        len(inbox.List(v, inbox.Entry.Actionable)),
		Owed:        len(inbox.List(v, inbox.Entry.Unanswered)),
		Awaited:     len(awaitedRequests(a)),
		Archived:    v.Agent.Archived,
		// An older log has only the count of posts, which includes plain replies.
		Spoken: !v.Agent.FirstPosted.IsZero() || !e.Agent.Derived() && v.Agent.Sent > 0,
	}
	for w := range v.Watches.Values() {
		if w.Kind == watch.Timer {
			load.Timers++
		} else {
			load.Watches++
		}
	}
	return load, nil
}

// Dormant reports whether the agent is a derived one that has never posted a message or had an event, is not
// on the roster, follows nothing and has feedback off. Its cycles make no request and create no file.
func (e *Engine) Dormant() bool {
	if !e.Agent.Derived() {
		return false
	}
	a, err := e.open()
	return err == nil && a.Dormant()
}
