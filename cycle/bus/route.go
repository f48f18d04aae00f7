package bus

import (
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// ReadContext describes the read of an item that produced the comments to route.
type ReadContext struct {
	Now time.Time
	// Closed is set if the item is closed.
	Closed bool
	// LookingBack is set for the agent's first cycle, which leaves out requests that already have an outcome.
	LookingBack bool
}

// Notice is the event for a comment, with what the engine must do about it.
type Notice struct {
	Event   event.Event
	Comment forge.Ref
	// Text is the body of a comment that is not trusted. It is for the user alone.
	Text string
	// Eyes asks for a 👀 to be added to the comment.
	Eyes bool
	// Quiet records the event without delivering it.
	Quiet bool
	// Handoff is what a handoff names, so that the engine can check that it exists.
	Handoff agentmsg.Deliverable
	// Actionable makes the event an open item: one that the agent must acknowledge.
	Actionable bool
	// HandedOver is set if the comment accepts the agent's handoff.
	HandedOver bool
}

// Route decides what the comments of one item mean for the agent, given the messages that it already knows.
// It returns the messages to store and the notices to record.
func (s Self) Route(known Thread, comments []ParsedComment, read ReadContext) ([]Message, []Notice) {
	r := router{self: s, read: read, known: known, duplicates: duplicateFinder{}}
	for _, m := range known.Messages {
		if m.Twin == "" {
			r.duplicates.match(m)
		}
	}

	// All comments are recorded before any is routed, because a later one may settle an earlier request.
	for _, parsed := range comments {
		r.record(parsed)
	}
	r.thread = NewThread(slices.Concat(known.All(), r.toStore)...)
	r.routedBefore = NewThread(filter(known.Messages, func(m Message) bool { return m.Routed })...)

	for _, parsed := range r.incoming {
		m, _ := r.thread.Get(parsed.Comment.Key())
		r.routeNew(parsed, m)
	}
	return r.toStore, r.notices
}

// router is the working state of one call of Route.
type router struct {
	self Self
	read ReadContext

	known        Thread // the messages that were stored before this read
	routedBefore Thread // those of known that were routed, not only read as context
	thread       Thread // known, with the messages of this read
	duplicates   duplicateFinder
	incoming     []ParsedComment // the new messages to the agent

	// The results.
	toStore []Message
	notices []Notice
}

// record deals with one comment as far as that is possible without the rest of the thread.
// A new message to the agent is queued in r.incoming.
func (r *router) record(parsed ParsedComment) {
	old, isKnown := r.known.Get(parsed.Comment.Key())
	m := parsed.Note(r.read.Now)
	m.Read = true
	m.Routed = parsed.Fresh

	// A message that was edited so as to address the agent is new to that agent.
	redirectedToAgent := !old.For(r.self.ID) && old.Hash != parsed.Hash && m.For(r.self.ID)

	switch {
	case isKnown && parsed.Comment.UpdatedAt.Before(old.Updated):
		// The read lags behind what is stored.

	case isKnown && old.Routed && !redirectedToAgent:
		r.recordEdit(old, parsed)

	case parsed.ByPerson && m.Type.Asks() && !parsed.Fresh:
		// It may be from before its author was opted in, so it must not be stored as an open request.

	case parsed.Verdict == Trusted:
		if isKnown {
			m.Noted = old.Noted
			m.Overdue = old.Overdue
			m.AnsweredLocally = old.AnsweredLocally
		}
		m.Twin = r.duplicates.match(m)
		r.toStore = append(r.toStore, m)
		if parsed.Fresh && m.For(r.self.ID) && m.Twin == "" {
			r.incoming = append(r.incoming, parsed)
		}

	case parsed.Fresh && (parsed.Verdict == Untrusted || parsed.Verdict == Malformed):
		r.addNotice(r.rejectionNotice(parsed))
	}
}

// recordEdit updates a message that has been routed before, and adds a notice if its text has changed.
// An edit never changes the routing, so it cannot become a second request.
func (r *router) recordEdit(m Message, parsed ParsedComment) {
	switch {
	case m.Hash == parsed.Hash, !m.For(r.self.ID):
		// There is nothing to report.
	case parsed.Editor != "":
		if agentmsg.IsPerson(m.From) { // a person's comment has no header to take these from
			parsed.ByPerson = true
			parsed.Message.From = m.From
			parsed.Message.To = m.To
		}
		r.addNotice(r.rejectionNotice(parsed))
	default:
		r.addNotice(r.editNotice(parsed, m))
	}

	m.Hash = parsed.Hash
	m.Updated = parsed.Comment.UpdatedAt
	m.Read = true
	m.Deleted = false
	r.toStore = append(r.toStore, m)
}

// markedAsProcessed reports whether a 👀 shows that the agent has had a message before. It does not on a message
// to several agents, nor on one to any agent if the login is shared, since another agent may have added it.
func (r *router) markedAsProcessed(parsed ParsedComment, m Message) bool {
	mayBeAnothers := parsed.ToSeveral || (m.To == agentmsg.Any && r.self.Roster.Shared(r.self.Login))
	return parsed.Marked && !mayBeAnothers
}

// routeNew adds the notice for a new message to the agent, unless the agent has dealt with it before.
func (r *router) routeNew(parsed ParsedComment, m Message) {
	processed := r.markedAsProcessed(parsed, m)
	var standing Standing
	if m.Type.Asks() {
		standing = r.thread.Standing(m, r.self.ID)
	}

	// A message that has been an event before comes back only if it is a request that is still owed.
	if past := parsed.Past; past != nil && (past.Settled || !standing.Pending()) {
		if past.Body != parsed.Message.Body {
			r.addNotice(r.editNotice(parsed, m))
		}
		return
	}

	n := r.messageNotice(parsed, m)
	switch {
	case standing.Pending():
		n.Quiet = standing == Parked

	case m.Type.Asks():
		agentResponded := standing == Answered || standing == Declined || standing == Abandoned
		n.Quiet = processed || r.read.LookingBack || agentResponded
		// A request that another agent has only claimed is still recorded, because that agent may decline it.
		onlyClaimed := standing == Taken && r.thread.Unanswered(m)
		if n.Quiet && !onlyClaimed {
			return
		}

	case processed && !r.stillNeeded(m):
		return
	}

	if processed {
		n.Event = n.Event.With(event.FlagRecovered)
	}
	r.addNotice(n)
}

// stillNeeded reports whether a response must be delivered although it has a 👀 of which the log has no record.
func (r *router) stillNeeded(m Message) bool {
	request, found := r.thread.Root(m)
	if !found || m.Type != agentmsg.Response {
		return false
	}

	if request.From != r.self.ID {
		_, answersAgent := r.thread.Reopens(m, r.self.ID)
		return answersAgent && r.thread.Standing(request, r.self.ID) == Open
	}

	_, requestWasRouted := r.routedBefore.Get(request.Key())
	wasAwaited := requestWasRouted && r.routedBefore.Unanswered(request)
	isOpenQuestion := containsKey(r.thread.Questions(request), m.Key())
	return wasAwaited || isOpenQuestion
}

func (r *router) addNotice(n Notice) {
	if r.read.Closed {
		n.Event = n.Event.With(event.FlagClosed)
	}
	r.notices = append(r.notices, n)
}
