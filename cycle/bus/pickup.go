package bus

import (
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
)

// Pickup says who has picked up an unanswered request, and how far they have come.
type Pickup struct {
	// Progress is empty if nothing is known.
	Progress event.Progress
	// By lists the agents that have it or, if only its 👀 says so, their logins.
	By    []string
	Until time.Time
}

// Pickup returns what the thread shows of a request's recipients.
func (t Thread) Pickup(request Message) Pickup {
	if work, ok := t.Work(request, agentmsg.Any); ok {
		return Pickup{Progress: event.InProgress, By: []string{work.From}, Until: work.Until()}
	}
	if claim, ok := t.Winner(request); ok {
		return Pickup{Progress: event.Claimed, By: []string{claim.From}}
	}

	var p Pickup
	for _, m := range t.Conversation(request) {
		if request.For(m.From) && !slices.Contains(p.By, m.From) {
			p.Progress = event.Seen
			p.By = append(p.By, m.From)
		}
	}
	return p
}

// Holder returns the agent that has claimed the request or is working on it, or "".
func (p Pickup) Holder() string {
	if p.Progress == event.Claimed || p.Progress == event.InProgress {
		return p.By[0]
	}
	return ""
}

// PickupByMarks returns what the logins that have put a 👀 on a request show of its pickup.
// Logins that the roster rules out as its recipient do not count.
func (s Self) PickupByMarks(request Message, logins []string) Pickup {
	if agentmsg.IsPerson(request.To) {
		return pickupByPerson(request, logins)
	}

	p := Pickup{Progress: event.NeverPickedUp}
	for _, login := range logins {
		if s.mayBeRecipient(login, request) {
			p.Progress = event.Seen
			p.By = append(p.By, Login(login))
		}
	}
	return p
}

// mayBeRecipient reports whether the recipient of a request may post through a login.
// For a recipient that is not on the roster, any login is possible.
func (s Self) mayBeRecipient(login string, request Message) bool {
	if request.To == agentmsg.Any {
		return s.Roster.Has(login)
	}
	isRecipients := func(login string) bool { return s.Roster.Pairs(login, request.To) }
	return isRecipients(login) || !slices.ContainsFunc(s.Roster.Logins(), isRecipients)
}
