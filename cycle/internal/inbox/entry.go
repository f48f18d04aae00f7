// Package inbox defines an event's states, the transitions between them, and the
// leases under which it is delivered. Nothing else changes an event's state.
//
// An event has a delivery state for each of its two audiences, the agent and the
// user, and one answer state:
//
//	delivery:  notQueued ─► due ─► leased ─► delivered
//	                         ▲ ▲─────┘ the lease ends without a commit
//	                         └──────────────────┘ a reminder, or a reopened request
//
//	answer:    noOutcome ─► owed ◄─► parked
//	               ├─────────┴─────────┴─► settled (by the thread or the facts)
//	           actionable ───────────────► or acknowledged (by ack)
//
// An event that no longer needs delivering leaves its queue from any state.
package inbox

import (
	"cmp"
	"slices"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// deliveryState is how far an event has come on its way to one audience.
type deliveryState int

const (
	// notQueued is an event that is not, or no longer, meant for the audience.
	notQueued deliveryState = iota
	due
	// leased is an event that some process is delivering. If that process has released its lease or died, the
	// event counts as due.
	leased
	// delivered is final for the agent. The user's inbox keeps the event until it is dismissed.
	delivered
)

// delivery is an event's place in one audience's queue.
type delivery struct {
	state deliveryState
	// lease names the lease that holds a leased event.
	lease string
}

func (d delivery) waiting() bool { return d.state == due || d.state == leased }

// answerState is what has been done about an event.
type answerState int

const (
	noOutcome answerState = iota
	// actionable is a notice or response that calls for work, though nobody waits for an answer.
	actionable
	// owed is a request, handoff or question that waits for the agent's answer.
	owed
	// parked is a request on which the agent has asked a question.
	parked
	// settled is an outcome that the thread shows, and may yet undo.
	settled
	// acknowledged is an outcome that only the log knows, and the thread cannot undo.
	acknowledged
)

// Entry is an event with its state. The event itself can change only while it is Unseen.
type Entry struct {
	Event event.Event
	// Seq orders the entries of one log.
	Seq int64
	// DeliveredAt is when it was last delivered to the agent.
	DeliveredAt time.Time
	Reminders   int
	Outcome     string
	Note        string
	// Comment is the comment that it is about, if any.
	Comment *forge.Ref
	// UserText is text that only the user is shown.
	UserText string
	// ClaimKey is the key in the agent's claim on this request.
	ClaimKey string
	// Neglected is set if it is in the user's inbox only because the agent has not acted on it.
	Neglected bool
	// Origin is the checkout in which the watch behind it was made, if that is known.
	Origin string
	// Unattended is set if it was last delivered to a run that nobody watched.
	Unattended bool
	// Takeover tells the user how to take it over, once its agent is gone.
	Takeover string

	toAgent, toUser delivery
	answer          answerState
	flags           []event.Flag
	editedBody      string
	// holder is the agent that has claimed or answered this request.
	holder string
	// dismissed is set once the user has cleared it, so that neglect does not bring it back.
	dismissed bool
	// sealed is set if the event must stay as it is, although no delivery of it has been committed.
	sealed bool
}

// Undelivered reports whether the entry waits to be delivered to the agent.
func (en Entry) Undelivered() bool { return en.toAgent.waiting() }

// Unseen reports whether it waits for the agent, and no delivery can have shown it.
func (en Entry) Unseen() bool {
	return en.toAgent.state == due && en.DeliveredAt.IsZero() && !en.sealed
}

// Retracted reports whether it was dropped before delivery.
func (en Entry) Retracted() bool { return en.Outcome == retracted }

// ForUser reports whether it is in the user's inbox.
func (en Entry) ForUser() bool { return en.toUser.state != notQueued }

// Owed reports whether it waits for the agent's answer.
func (en Entry) Owed() bool { return en.answer == owed }

// Actionable reports whether the entry calls for work, the agent has not dealt with it, and its cause
// remains.
func (en Entry) Actionable() bool { return en.answer == actionable && !en.Current().Passive() }

// Open reports whether it is an open item: one that still needs the agent, delivered or not.
func (en Entry) Open() bool { return en.Owed() || en.Actionable() }

// Unanswered reports whether the agent has yet to give it an outcome, now or
// once its own question is answered.
func (en Entry) Unanswered() bool { return en.answer == owed || en.answer == parked }

// Acknowledged reports whether it has an outcome that the thread does not show.
func (en Entry) Acknowledged() bool { return en.answer == acknowledged }

// IsRequest reports whether it is a request or a handoff.
func (en Entry) IsRequest() bool {
	return en.Event.Type == event.Request || en.Event.Type == event.Handoff
}

// Question returns the note with which the agent escalated the entry, or "". A request that already had an
// outcome from its thread keeps that outcome, but can still have such a note.
func (en Entry) Question() string {
	if en.Outcome == watch.Escalated || en.answer == settled && en.Outcome != string(bus.Declined) {
		return en.Note
	}
	return ""
}

// Current returns the event with its present flags and text.
func (en Entry) Current() event.Event {
	current := en.Event.With(en.flags...)
	current.Body = cmp.Or(en.editedBody, current.Body)
	current.Details.Holder = cmp.Or(en.holder, current.Details.Holder)
	return current
}

func (en *Entry) setFlag(flag event.Flag, on bool) {
	en.flags = slices.DeleteFunc(slices.Clone(en.flags), func(other event.Flag) bool { return other == flag })
	if on {
		en.flags = append(en.flags, flag)
	}
}

// decode converts a stored event to an entry with named states.
func decode(stored store.StoredEvent) Entry {
	s := stored.State
	en := Entry{
		Event:       stored.Event,
		Seq:         s.Seq,
		DeliveredAt: s.Shown,
		Reminders:   s.Reminders,
		Outcome:     s.Outcome,
		Note:        s.Note,
		Comment:     s.Comment,
		UserText:    s.UserText,
		ClaimKey:    s.ClaimKey,
		flags:       s.Flags,
		editedBody:  s.Body,
		Neglected:   s.Neglected,
		dismissed:   s.Dismissed,
		holder:      s.Holder,
		Origin:      s.Origin,
		Unattended:  s.Unattended,
		Takeover:    s.Takeover,
		sealed:      s.Sealed,
	}
	switch {
	case s.Due && s.Leased:
		en.toAgent = delivery{state: leased, lease: cmp.Or(s.Lease, unnamedLease)}
	case s.Due:
		en.toAgent.state = due
	case !s.Shown.IsZero():
		en.toAgent.state = delivered
	}

	switch {
	case s.User && s.Notified:
		en.toUser.state = delivered
	case s.User && s.UserLease != "":
		en.toUser = delivery{state: leased, lease: s.UserLease}
	case s.User:
		en.toUser.state = due
	}

	switch {
	case s.Owed:
		en.answer = owed
	case s.Acked:
		en.answer = acknowledged
	case s.Outcome == string(bus.Parked):
		en.answer = parked
	case s.Outcome != "":
		en.answer = settled
	case s.Open:
		en.answer = actionable
	}
	return en
}

// encode is the inverse of decode.
func (en Entry) encode() store.EventState {
	return store.EventState{
		Seq:        en.Seq,
		Shown:      en.DeliveredAt,
		Reminders:  en.Reminders,
		Outcome:    en.Outcome,
		Note:       en.Note,
		Comment:    en.Comment,
		UserText:   en.UserText,
		ClaimKey:   en.ClaimKey,
		Flags:      en.flags,
		Body:       en.editedBody,
		Neglected:  en.Neglected,
		Dismissed:  en.dismissed,
		Holder:     en.holder,
		Origin:     en.Origin,
		Unattended: en.Unattended,
		Takeover:   en.Takeover,
		Sealed:     en.sealed,

		Due:       en.Undelivered(),
		Leased:    en.toAgent.state == leased,
		Lease:     en.toAgent.lease,
		User:      en.ForUser(),
		Notified:  en.toUser.state == delivered,
		UserLease: en.toUser.lease,
		Owed:      en.Owed(),
		Acked:     en.Acknowledged(),
		Open:      en.answer == actionable,
	}
}
