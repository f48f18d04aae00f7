package bus

import (
	"slices"

	"gh-monitor/cycle/agentmsg"
)

// Standing is the state of a request for one of its recipients.
type Standing string

// The states of a request. All but Open and Parked are outcomes.
const (
	Open      Standing = "open"      // the agent owes a response
	Parked    Standing = "parked"    // the agent has asked a question, and waits for the answer
	Answered  Standing = "answered"  // the agent has responded with a result
	Declined  Standing = "declined"  // the agent has declined it
	Taken     Standing = "taken"     // another agent answered or claimed it
	Ended     Standing = "ended"     // one side has sent a done message
	Withdrawn Standing = "withdrawn" // the sender cancelled or deleted it
	Abandoned Standing = "abandoned" // the agent stopped; the sender is still waiting
)

// Pending reports whether the request still has no outcome.
func (s Standing) Pending() bool { return s == Open || s == Parked }

// Standing returns the state of a request for an agent. It needs only the thread, so it survives the loss of the log.
func (t Thread) Standing(request Message, agent string) Standing {
	if request.AnsweredLocally && agent == request.To {
		return Answered
	}

	own := t.standingByOwnResponses(request, agent)
	if !own.Pending() {
		return own
	}

	claim, claimed := t.Winner(request)
	switch {
	case t.Withdrawn(request):
		return Withdrawn
	case t.fulfilled(request), claimed && claim.From != agent:
		return Taken
	case t.ended(request, agent):
		return Ended
	}
	return own
}

// standingByOwnResponses returns the state of a request as far as the agent's own responses decide it.
func (t Thread) standingByOwnResponses(request Message, agent string) Standing {
	standing := Open
	for _, response := range t.responses(request) {
		if response.From != agent {
			continue
		}

		switch {
		case response.Role == agentmsg.Question:
			if standing == Open && !t.Answered(response) {
				standing = Parked
			}
		case t.fulfils(request, response), response.Handwritten() && !request.Exclusive:
			return Answered
		case response.Abandoned:
			standing = Abandoned
		default:
			standing = Declined
		}
	}
	return standing
}

// Unanswered reports whether the sender of a request is still waiting. It is if
// the request was abandoned, until it cancels or someone answers.
func (t Thread) Unanswered(request Message) bool {
	standing := t.Standing(request, request.To)
	if request.To != agentmsg.Any && standing != Abandoned {
		return standing.Pending()
	}

	recipient := request.To
	if claim, ok := t.Winner(request); ok {
		recipient = claim.From
	}
	return !t.Withdrawn(request) && !t.fulfilled(request) && !t.ended(request, recipient)
}

// Withdrawn reports whether a request was deleted or cancelled.
func (t Thread) Withdrawn(request Message) bool {
	_, cancelled := t.Cancellation(request)
	return request.Deleted || cancelled
}

// Cancellation finds the status by which the sender withdrew a request.
func (t Thread) Cancellation(request Message) (Message, bool) {
	return findFirst(t.replies[request.Key()], func(m Message) bool {
		return m.isStatus(agentmsg.Cancel) && m.From == request.From
	})
}

// Reassignment finds the request that the sender posted in place of an earlier one.
func (t Thread) Reassignment(request Message) (Message, bool) {
	// A request that named this one while it was still open is only a follow-up.
	if t.Unanswered(request) {
		return Message{}, false
	}
	cancellation, _ := t.Cancellation(request)
	return findFirst(t.replies[request.Key()], func(m Message) bool {
		return m.Type == request.Type && m.From == request.From && !m.Deleted && comparePosted(m, cancellation) > 0
	})
}

// Holder returns the agent that has answered a request or holds the claim on it, or "".
func (t Thread) Holder(request Message) string {
	if result, ok := t.result(request); ok {
		return result.From
	}
	if claim, ok := t.Winner(request); ok && !t.Withdrawn(request) {
		return claim.From
	}
	return ""
}

// Questions lists the questions on a request that its sender has yet to answer.
func (t Thread) Questions(request Message) []Message {
	return filter(t.responses(request), func(r Message) bool {
		return r.Role == agentmsg.Question && !t.Answered(r) && t.Standing(request, r.From) == Parked
	})
}

// Answered reports whether the agent that a question was put to has replied.
func (t Thread) Answered(question Message) bool {
	if question.AnsweredLocally {
		return true
	}
	candidates := slices.Concat(t.replies[question.Key()], t.replies[question.Re])
	return slices.ContainsFunc(candidates, func(m Message) bool { return answersQuestion(m, question) })
}

// answersQuestion reports whether m is the answer to a question. It allows for an agent that writes headers
// by hand, which may name its own request instead of the question, or answer with a new request.
func answersQuestion(m, question Message) bool {
	if m.From != question.To || !m.For(question.From) {
		return false
	}
	if m.Re == question.Key() {
		return m.Type == agentmsg.Response || m.Type.Asks()
	}
	return m.Re == question.Re && m.Type == agentmsg.Response && comparePosted(m, question) > 0
}

// Reopens finds the request that m makes open again, by answering the agent's question on it.
func (t Thread) Reopens(m Message, agent string) (Message, bool) {
	request, found := t.Root(m)
	if !found || m.Type.Asks() {
		return request, false
	}

	return request, slices.ContainsFunc(t.responses(request), func(q Message) bool {
		return q.From == agent && q.Role == agentmsg.Question && answersQuestion(m, q)
	})
}

// LastResponse finds the agent's latest response to a message.
func (t Thread) LastResponse(to Message, agent string) (Message, bool) {
	for _, m := range slices.Backward(t.replies[to.Key()]) {
		if m.From == agent && m.Type == agentmsg.Response {
			return m, true
		}
	}
	return Message{}, false
}

// responses lists the responses that name the request, come from one of its recipients, and are addressed to its sender.
func (t Thread) responses(request Message) []Message {
	return filter(t.replies[request.Key()], func(m Message) bool {
		return m.Type == agentmsg.Response && request.For(m.From) && m.For(request.From)
	})
}

// result finds the first response that fulfils a request.
func (t Thread) result(request Message) (Message, bool) {
	return findFirst(t.responses(request), func(r Message) bool { return t.fulfils(request, r) })
}

func (t Thread) fulfilled(request Message) bool {
	_, ok := t.result(request)
	return ok
}

// fulfils reports whether a response is a result, as opposed to a decline or a question. Written by hand
// they look alike, so a handwritten response takes a request from the other agents only if its sender
// holds the claim. On an exclusive request, every response needs the claim.
func (t Thread) fulfils(request, response Message) bool {
	if response.Role == agentmsg.Question || response.Role == agentmsg.Decline {
		return false
	}
	needsClaim := request.Exclusive || (request.To == agentmsg.Any && response.Handwritten())
	claim, _ := t.Winner(request)
	return !needsClaim || claim.From == response.From
}
