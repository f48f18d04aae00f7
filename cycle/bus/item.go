package bus

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
)

// Awaited lists the agent's own requests that are unanswered.
func (t Thread) Awaited(agent string) []Message {
	return filter(t.Requests(), func(r Message) bool { return r.From == agent && t.Unanswered(r) })
}

// Owed lists the requests to the agent that have no outcome.
func (t Thread) Owed(agent string) []Message {
	return filter(t.Requests(), func(r Message) bool { return r.For(agent) && t.Standing(r, agent).Pending() })
}

// Holds reports whether the agent has an open request here, sent or received.
func (t Thread) Holds(agent string) bool {
	return len(t.Awaited(agent))+len(t.Owed(agent)) > 0
}

// Finished lists the agents to whom this one can send a done message. They are its peers in the conversations
// that it owns and has not ended, provided that it has no open request, sent or received. An agent owns the
// conversations that its requests started, until someone accepts a handoff from it, and those handed to it.
func (t Thread) Finished(agent string) []string {
	abandoned := func(r Message) bool { return t.Standing(r, agent) == Abandoned && t.Unanswered(r) }
	if t.Holds(agent) || slices.ContainsFunc(t.Requests(), abandoned) {
		return nil
	}

	var peers []string
	for _, request := range t.Requests() {
		for _, response := range t.responses(request) {
			handedOver := request.Type == agentmsg.Handoff && t.fulfils(request, response)
			switch {
			case handedOver && request.From == agent:
				peers = nil
			case t.lastDone.between(request, response.From):
				// This conversation has been ended.
			case request.From == agent:
				peers = append(peers, response.From)
			case handedOver && response.From == agent:
				peers = append(peers, request.From)
			}
		}
	}
	return sortedSet(slices.DeleteFunc(peers, agentmsg.IsPerson))
}

// AcceptedHandoff finds the handoff by which the agent holds the item: it has
// accepted it, and has neither handed the item on nor said done since.
func (t Thread) AcceptedHandoff(agent string) (handoff Message, holds bool) {
	// The latest acceptance decides, since handoffs need not be accepted in the order in which they were sent.
	var latest Message
	for _, request := range t.Requests() {
		acceptance, accepted := t.result(request)
		if request.Type != agentmsg.Handoff || !accepted || comparePosted(acceptance, latest) < 0 {
			continue
		}

		switch agent {
		case request.From:
			latest = acceptance
			holds = false
		case acceptance.From:
			latest = acceptance
			handoff = request
			holds = !t.lastEnding.sentSince(agent, request.From, request)
		}
	}
	return handoff, holds
}

// TakenOverBy finds the handoff that a response accepts, if the response's sender still holds the item and says
// that it is subscribed to it. A response that is written by hand or by an older release never says so.
func (t Thread) TakenOverBy(response Message) (Message, bool) {
	if !response.Subscribed {
		return Message{}, false
	}
	handoff, holds := t.AcceptedHandoff(response.From)
	acceptance, _ := t.result(handoff)
	return handoff, holds && acceptance.Key() == response.Key()
}
