// Package overview describes conversations and pull requests from what the forge shows, for `thread` and
// `board`. It keeps no state and creates no events.
package overview

import (
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
)

// RequestState is how far a request has come, or how it ended.
type RequestState string

// The states of a request whose sender is still waiting.
const (
	// Waiting means that the recipient has posted nothing about the request. Only its 👀 can then distinguish
	// Seen from NeverPickedUp.
	Waiting       RequestState = "waiting"
	NeverPickedUp RequestState = "never_picked_up"
	Seen          RequestState = "seen"
	Claimed       RequestState = "claimed"
	Working       RequestState = "working"
	Blocked       RequestState = "blocked"
	// Questioned means that the recipient has asked the sender something.
	Questioned RequestState = "question"
	// Abandoned means that the recipient has stopped without answering.
	Abandoned RequestState = "abandoned"
)

// The outcomes of a request.
const (
	Answered  RequestState = "answered"
	Declined  RequestState = "declined"
	Withdrawn RequestState = "withdrawn"
	// Ended means that one side sent a done message.
	Ended RequestState = "ended"
)

// Standing is the state of a request, and the recipient that put it in that state.
type Standing struct {
	State RequestState
	// Open is set while the sender is still waiting.
	Open bool
	// By is the recipient that the state is about, or empty.
	By string
	// Until is when a working recipient expects to answer, or zero.
	Until time.Time
}

// StandingOf returns the state of a request from its thread alone. It does not know the reactions, so it
// never returns NeverPickedUp.
func StandingOf(request bus.SurveyedRequest) Standing {
	if !request.Thread.Unanswered(request.Message) {
		return outcomeOf(request.Thread, request.Message)
	}
	standing := progressOf(request.Thread, request.Message)
	standing.Open = true
	return standing
}

// outcomeOf returns the state of a request that is over.
func outcomeOf(thread bus.Thread, request bus.Message) Standing {
	recipient := request.To
	if recipient == agentmsg.Any {
		recipient = thread.Holder(request)
	}
	switch standing := thread.Standing(request, recipient); {
	case standing == bus.Answered:
		return Standing{State: Answered, By: recipient}
	case standing == bus.Declined:
		return Standing{State: Declined, By: recipient}
	case thread.Withdrawn(request):
		return Standing{State: Withdrawn}
	}
	return Standing{State: Ended}
}

// progressOf returns the state of a request that is still open.
func progressOf(thread bus.Thread, request bus.Message) Standing {
	if thread.Standing(request, request.To) == bus.Abandoned {
		return Standing{State: Abandoned, By: request.To}
	}
	if questions := thread.Questions(request); len(questions) > 0 {
		return Standing{State: Questioned, By: questions[0].From}
	}

	pickup := thread.Pickup(request)
	if agent, blocked := blockedRecipient(thread, request, pickup.Holder()); blocked {
		return Standing{State: Blocked, By: agent}
	}

	switch pickup.Progress {
	case event.InProgress:
		return Standing{State: Working, By: pickup.Holder(), Until: pickup.Until}
	case event.Claimed:
		return Standing{State: Claimed, By: pickup.Holder()}
	case event.Seen:
		return Standing{State: Seen, By: pickup.By[0]}
	}
	return Standing{State: Waiting}
}

// blockedRecipient finds a recipient whose last message on the item, since the request, says that
// it is blocked. Such a status need not name the request. Where there is a holder, only that one counts.
func blockedRecipient(thread bus.Thread, request bus.Message, holder string) (agent string, found bool) {
	postedLater := map[string]bool{}
	for _, m := range slices.Backward(thread.Messages) {
		if m.Key() == request.Key() {
			break
		}
		isRecipient := request.For(m.From) && (holder == "" || m.From == holder)
		if m.Blocked && isRecipient && !postedLater[m.From] && thread.Standing(request, m.From).Pending() {
			return m.From, true
		}
		postedLater[m.From] = true
	}
	return "", false
}
