package bus

import (
	"cmp"
	"fmt"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// messageNotice returns the notice for a new message to the agent.
func (r *router) messageNotice(parsed ParsedComment, m Message) Notice {
	verb, flags := r.describe(m)
	summary := fmt.Sprintf("%s %s %s on #%d", m.From, verb, m.To, m.Number)

	e := r.self.newEvent(m, event.Type("message."+m.Type), r.self.MessageID(m.Key()), summary).With(flags...)
	e.Time = m.Posted
	e.Author = parsed.Comment.Author
	e.Body = parsed.Message.Body
	e.Re = parsed.Message.Re
	e.Details.Threads = placeInDiff(parsed.Comment)
	if parsed.Unproven {
		e = e.With(event.FlagEdited)
	}

	n := Notice{Event: e, Comment: m.Ref, Eyes: !parsed.Marked, Handoff: parsed.Message.Deliverable}
	if m.Type.Asks() {
		return n
	}

	// The request is unknown if it is older than anything that the agent remembers.
	request, known := r.thread.Root(m)
	if known {
		n.Event.Details.Request = r.self.MessageID(request.Key())
	}

	switch {
	case m.isStatus(agentmsg.Cancel) && (!known || request.From == m.From):
		r.describeCancellation(&n.Event, m, request)
	case m.isStatus(agentmsg.Claim) && known:
		r.nameWinner(&n.Event, request)
	case m.isStatus(agentmsg.Working):
		describeWork(&n.Event, m)
	case m.Type == agentmsg.Response && m.Abandoned:
		r.describeAbandonment(&n, m, request, known)
	case m.Type == agentmsg.Response && request.From == r.self.ID:
		n.Actionable = m.Role != agentmsg.Question && m.Role != agentmsg.Accept
		_, takesOver := r.thread.TakenOverBy(m)
		n.HandedOver = takesOver && !r.thread.Withdrawn(request)
	}
	return n
}

// placeInDiff returns the line that an inline comment is on, and nil for any other comment.
func placeInDiff(c forge.Comment) []event.Thread {
	if c.On.Path == "" {
		return nil
	}
	return []event.Thread{{Path: c.On.Path, Line: c.On.Line, Code: c.On.Code}}
}

// describe returns the words between a message's sender and recipient in its summary, and its flags.
func (r *router) describe(m Message) (verb string, flags []event.Flag) {
	switch {
	case m.Type == agentmsg.Request && m.Exclusive:
		return "asks", []event.Flag{event.FlagExclusive}
	case m.Type == agentmsg.Request:
		return "asks", nil
	case m.Type == agentmsg.Handoff:
		return "hands work to", nil
	case m.Type == agentmsg.Done:
		return "is done with", nil
	case m.isStatus(agentmsg.Claim):
		return "claims a request from", []event.Flag{event.FlagClaim}
	case m.Type == agentmsg.Status && m.Blocked:
		return "reports being blocked to", []event.Flag{event.FlagBlocked}
	case m.Type == agentmsg.Status:
		return "reports to", nil
	}
	return r.describeResponse(m)
}

// describeResponse is describe for a response.
func (r *router) describeResponse(m Message) (verb string, flags []event.Flag) {
	request, known := r.thread.Root(m)
	_, isAnswer := r.thread.Reopens(m, r.self.ID)
	switch {
	case m.Abandoned:
		return "abandons a request from", nil
	case m.Role == agentmsg.Question:
		return "has a question for", []event.Flag{event.FlagQuestion}
	case m.Role == agentmsg.Accept:
		return "accepts a handoff from", []event.Flag{event.FlagAccepted}
	case isAnswer:
		return "answers a question from", []event.Flag{event.FlagAnswer}
	}

	if m.Handwritten() && !agentmsg.IsPerson(m.From) {
		flags = append(flags, event.FlagHandwritten)
	}

	// A response to an exclusive request counts as a decline unless its sender holds the claim.
	toOwnRequest := known && m.Re == request.Key() && request.From == r.self.ID
	lacksClaim := toOwnRequest && request.Exclusive && !r.thread.fulfils(request, m)
	if m.Role == agentmsg.Decline || lacksClaim {
		return "declines a " + requestNoun(request) + " from", append(flags, event.FlagDeclined)
	}
	return "responds to", flags
}

// requestNoun returns "request" or "handoff". For an unknown request, the zero Message, it returns "request".
func requestNoun(request Message) string { return string(cmp.Or(request.Type, agentmsg.Request)) }

// describeCancellation turns the event into a withdrawal. It wakes the agent only if that may be working on the request.
func (r *router) describeCancellation(e *event.Event, m, request Message) {
	e.Type = event.Withdrawn
	e.Summary = fmt.Sprintf("%s cancelled its %s on #%d", m.From, requestNoun(request), m.Number)
	_, recorded := r.routedBefore.Get(request.Key())
	if !recorded || !r.routedBefore.Standing(request, r.self.ID).Pending() {
		*e = e.With(event.FlagSettled)
	}
}

// nameWinner adds to the event for a claim which agent holds the request.
func (r *router) nameWinner(e *event.Event, request Message) {
	winner, claimed := r.thread.Winner(request)
	if !claimed || r.thread.Withdrawn(request) {
		e.Summary += "; the claim no longer counts"
		return
	}
	e.Details.Holder = winner.From
	e.Summary += "; " + winner.From + " won it"
}

// describeWork fills in the event for a Working status. It is passive, since it gives the agent nothing to do.
func describeWork(e *event.Event, m Message) {
	*e = e.With(event.FlagQuiet)
	e.Summary = fmt.Sprintf("%s is working for %s on #%d", m.From, m.To, m.Number)
	e.Details.Holder = m.From
	e.Details.Until = m.Until()
	if m.ETA > 0 {
		e.Summary += ", and expects to answer within " + ref.Duration(m.ETA)
	}
}

// describeAbandonment fills in the notice for a decline that an agent posted because it stopped.
func (r *router) describeAbandonment(n *Notice, m, request Message, known bool) {
	e := &n.Event
	e.Type = event.Abandoned
	e.Summary = fmt.Sprintf("%s stopped without answering your %s on #%d", m.From, requestNoun(request), m.Number)
	n.Actionable = true
	switch {
	case known && !r.thread.Unanswered(request):
		*e = e.With(event.FlagSettled)
	case request.To == agentmsg.Any:
		e.Summary += "; another agent can take it"
	}
}

// editNotice returns the notice that a delivered message was edited.
func (r *router) editNotice(parsed ParsedComment, m Message) Notice {
	m.Updated = parsed.Comment.UpdatedAt
	id := r.self.EventID("edit", m.Key(), parsed.Hash, m.Updated.Format(time.RFC3339))
	summary := fmt.Sprintf("the %s from %s on #%d was edited", m.Type, m.From, m.Number)

	e := r.self.newEvent(m, event.Edited, id, summary)
	e.Author = parsed.Comment.Author
	e.Body = event.Clip(parsed.Message.Body, agentmsg.MaxBytes)
	e.Details.Request = r.self.MessageID(m.Key())
	e.Details.Threads = placeInDiff(parsed.Comment)
	if parsed.Unproven {
		e = e.With(event.FlagEdited)
	}
	return Notice{Event: e, Comment: m.Ref}
}

// rejectionNotice returns the notice, for the user, that a comment is untrusted or malformed.
func (r *router) rejectionNotice(parsed ParsedComment) Notice {
	m := parsed.Note(r.read.Now)
	login := Login(parsed.Comment.Author)

	eventType := event.Untrusted
	summary := fmt.Sprintf("a message from %s on #%d is not trusted", login, m.Number)
	if parsed.Verdict == Malformed {
		eventType = event.Malformed
		summary = fmt.Sprintf("a message from %s on #%d has a malformed header", login, m.Number)
	}
	if parsed.ByPerson {
		summary = fmt.Sprintf("a comment from %s on #%d was rewritten by someone else, and is not trusted", login, m.Number)
	}

	id := r.self.EventID(string(eventType), m.Key(), parsed.Hash)
	e := r.self.newEvent(m, eventType, id, summary)
	e.Audience = event.User
	e.Author = parsed.Comment.Author
	e.Reason = parsed.Reason
	e.Details.Editor = parsed.Editor
	if eventType == event.Untrusted && parsed.Comment.Bot && parsed.Editor == "" {
		e = e.With(event.FlagCandidate)
		e.Summary = fmt.Sprintf("the bot %s posted an agent message on #%d, but is not on the roster", login, m.Number)
	}
	return Notice{Event: e, Comment: m.Ref, Text: event.Clip(parsed.Message.Body, MaxUntrustedText)}
}
