package inbox

import (
	"cmp"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// Routing says whose inbox a new event goes to, and what is stored with it.
type Routing struct {
	ToAgent, ToUser bool
	// Actionable keeps it an open item after its delivery.
	Actionable bool
	Comment    *forge.Ref
	UserText   string
	// Origin is as in Entry.
	Origin string
}

// ToAgent is the routing of most events.
var ToAgent = Routing{ToAgent: true}

// Add records an event and reports whether it did. It does nothing if the live log already has that id,
// unless that entry was retracted, dropped or forwarded.
func Add(tx *store.Tx, e event.Event, routing Routing) bool {
	if old, live := Get(tx.View, e.ID); live && !old.mayRecur() {
		return false
	}

	tx.Agent.Seq++
	e.Time = e.Time.UTC().Truncate(time.Second)
	en := Entry{
		Event:    e,
		Seq:      tx.Agent.Seq,
		Comment:  routing.Comment,
		UserText: routing.UserText,
		Origin:   routing.Origin,
	}
	if routing.ToAgent {
		en.toAgent.state = due
	}
	if routing.ToUser {
		en.toUser.state = due
	}
	if routing.Actionable {
		en.answer = actionable
	}

	put(tx, en)
	return true
}

func put(tx *store.Tx, en Entry) {
	tx.Events.Put(en.Event.ID, en.Event)
	tx.EventStates.Put(en.Event.ID, en.encode())
}

// AddOnce is like Add, but also does nothing if the history has the event. If the history cannot be read, it
// adds the event and returns the error, since a repeat is better than a loss.
func AddOnce(tx *store.Tx, e event.Event, routing Routing) (bool, error) {
	known, err := Find(tx.View, e.ID)
	if len(known) > 0 {
		return false, nil
	}
	return Add(tx, e, routing), err
}

// Restore puts an entry from the history back into the live log, where the
// other transitions can reach it. A live entry is left as it is.
func Restore(tx *store.Tx, en Entry) {
	if !tx.Events.Has(en.Event.ID) {
		put(tx, en)
	}
}

// edit changes a live entry. It does nothing for any other id.
func edit(tx *store.Tx, id string, change func(*Entry)) {
	if en, live := Get(tx.View, id); live {
		change(&en)
		tx.EventStates.Put(id, en.encode())
	}
}

// dequeue takes the entry out of the agent's queue without delivering it.
func (en *Entry) dequeue() { en.toAgent = delivery{state: notQueued} }

// requeue makes the entry due again, and says why with a flag. A lease on it is void.
func (en *Entry) requeue(why event.Flag) {
	en.toAgent = delivery{state: due}
	en.setFlag(why, true)
}

// escalate puts the entry into the user's inbox, for a reason other than neglect.
func (en *Entry) escalate() {
	if !en.ForUser() {
		en.toUser.state = due
	}
	en.Neglected = false
}

// leaveUser takes the entry out of the user's inbox.
func (en *Entry) leaveUser() {
	en.toUser = delivery{state: notQueued}
	en.Neglected, en.Takeover = false, ""
}

// endNeglect takes the entry out of the user's inbox, if only neglect put it there.
func (en *Entry) endNeglect() {
	if en.Neglected {
		en.leaveUser()
	}
}

// Acknowledge records the outcome that the agent gave with ack.
func Acknowledge(tx *store.Tx, id, outcome, note string) {
	edit(tx, id, func(en *Entry) {
		if en.Unanswered() {
			tx.Agent.Handled++
		}
		takesBackEscalation := en.Outcome == watch.Escalated && outcome != watch.Escalated
		if takesBackEscalation || en.Neglected && outcome != watch.Escalated {
			en.leaveUser()
		}

		// The user may have been notified of the event, but not yet of the agent's question about it.
		hasNewQuestion := outcome == watch.Escalated && note != "" && note != en.Note
		if hasNewQuestion && en.ForUser() {
			en.toUser = delivery{state: due}
		}

		// A request has exactly one outcome, and one that the thread gave it stands.
		settledByThread := en.IsRequest() && !en.Unanswered() && !en.Acknowledged()
		if !settledByThread {
			en.answer, en.Outcome, en.Note = acknowledged, outcome, cmp.Or(note, en.Note)
		}
		en.dequeue()
		if outcome == watch.Escalated {
			en.Note = cmp.Or(note, en.Note) // the user needs the question, whatever the outcome
			en.escalate()
		}
	})
}

// Settle updates the entry of a request or question to match its state in the thread. claimed says that the
// agent holds the claim on it.
func Settle(tx *store.Tx, id string, standing bus.Standing, claimed bool) {
	edit(tx, id, func(en *Entry) {
		if en.Outcome == watch.Escalated && endsEscalation(standing) {
			en.leaveUser()
		}
		if en.Acknowledged() || en.Outcome == string(standing) {
			return
		}
		if standing != bus.Open {
			en.endNeglect()
		}

		hadOutcome := en.Outcome != ""
		en.answer, en.Outcome = settled, string(standing)
		en.setFlag(event.FlagClaimed, claimed && standing.Pending())
		en.setFlag(event.FlagSettled, false)

		switch standing {
		case bus.Open:
			en.answer, en.Outcome = owed, ""
			if hadOutcome {
				en.requeue(event.FlagReopened)
				en.Reminders = 0
			}
		case bus.Parked:
			en.answer = parked
			en.dequeue()
		case bus.Answered, bus.Declined:
			tx.Agent.Handled++
			en.dequeue()
			if standing == bus.Declined {
				en.escalate()
			}
		case bus.Withdrawn, bus.Abandoned:
			en.dequeue()
		default:
			// The request is still delivered once, but does not wake the agent.
			en.setFlag(event.FlagSettled, true)
			if !en.DeliveredAt.IsZero() {
				en.dequeue()
			}
		}
	})
}

// endsEscalation reports whether a request in this state leaves the user nothing to decide.
func endsEscalation(standing bus.Standing) bool {
	return !standing.Pending() && standing != bus.Declined && standing != bus.Abandoned
}

// SetHolder records which agent has claimed or answered a request.
func SetHolder(tx *store.Tx, id, holder string) {
	edit(tx, id, func(en *Entry) { en.holder = holder })
}

// Working records that the agent has said that it is working on a request. Its reminders start again.
func Working(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		en.Reminders, en.Unattended = 0, false
		en.endNeglect()
	})
}

// Responded records that the agent has responded to a message, so has seen it.
// A declineReason goes to the user.
func Responded(tx *store.Tx, id, declineReason string) {
	edit(tx, id, func(en *Entry) {
		en.dequeue()
		if en.answer == actionable {
			en.answer, en.Outcome = settled, string(bus.Answered)
			en.endNeglect()
		}
		if declineReason != "" {
			en.Note = declineReason
			en.escalate()
		}
	})
}

// RepliedPlain records that the agent has replied with a plain comment to an event that is not a message.
func RepliedPlain(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		en.dequeue()
		en.endNeglect()
		if en.answer == noOutcome || en.answer == actionable {
			en.answer, en.Outcome = settled, string(bus.Answered)
		}
	})
}

// SetClaimKey records the key of the claim that the agent is about to post.
func SetClaimKey(tx *store.Tx, id, key string) {
	edit(tx, id, func(en *Entry) { en.ClaimKey = key })
}

// LoseClaim records that a request went to someone else. The thread cannot undo
// that, since the holder may be an agent of the same id on another machine.
func LoseClaim(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		if en.Owed() {
			en.answer = acknowledged
		}
		en.Outcome = cmp.Or(en.Outcome, string(bus.Taken))
		en.setFlag(event.FlagClaimed, false)
		en.dequeue()
	})
}

// Remind delivers an owed event again.
func Remind(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		en.Reminders++
		en.requeue(event.FlagReminder)
	})
}

// ReplaceBody makes the entry show the text that its comment was edited to.
func ReplaceBody(tx *store.Tx, id, body string) {
	edit(tx, id, func(en *Entry) {
		en.editedBody = body
		en.setFlag(event.FlagEdited, true)
	})
}

// Revise replaces the event with that id, and the comment that a reply to it would
// answer, if the agent has yet to see it.
func Revise(tx *store.Tx, e event.Event, comment *forge.Ref) {
	if en, live := Get(tx.View, e.ID); live && en.Unseen() {
		en.Event, en.Comment = e, comment
		put(tx, en)
	}
}

// SealLeased keeps the leased entries that match from being revised or retracted, even if their leases end
// with no commit. A reader ignores an id that it has seen, so a later change needs an event of its own.
func SealLeased(tx *store.Tx, matches func(Entry) bool) {
	var leasedIDs []string
	for id, state := range tx.EventStates.Unordered() {
		if state.Leased {
			leasedIDs = append(leasedIDs, id)
		}
	}
	for _, id := range leasedIDs {
		edit(tx, id, func(en *Entry) { en.sealed = en.sealed || matches(*en) })
	}
}

// retracted is the outcome of an event whose cause was gone before its delivery.
const retracted = "retracted"

// Retract drops an event that the agent has yet to see.
func Retract(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		if en.Unseen() {
			en.answer, en.Outcome = settled, retracted
			en.dequeue()
		}
	})
}

// MarkStale flags a notice about a commit that is no longer the head.
func MarkStale(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) { en.setFlag(event.FlagStale, true) })
}

// ForwardToUser moves an entry from the agent's queue to the user's inbox.
func ForwardToUser(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		en.close(overtaken)
		en.dequeue()
		en.escalate()
	})
}

// Dismiss takes an entry out of the user's inbox. One that was meant for the
// user is then not delivered to the agent either.
func Dismiss(tx *store.Tx, id string) {
	edit(tx, id, func(en *Entry) {
		en.leaveUser()
		en.dismissed = true
		if en.Event.Audience == event.User {
			en.dequeue()
		}
	})
}
