package simulation

import (
	"context"
	"fmt"
	"slices"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// This file holds the headers that are written by hand: good ones, forged ones and broken ones.

// The tallies of those.
const (
	handwrittenMessages = "messages, also counted by type: written by hand"
	toSeveral           = "messages, also counted by type: one of several from one send"
	toAny               = "messages, also counted by type: to any"
	untrustedHeaders    = "refused headers: from a stranger"
	rewrittenHeaders    = "refused headers: rewritten by another login"
	malformedHeaders    = "refused headers: malformed"
	endedByDone         = "requests ended by a done"
)

func header(from, to string, kind agentmsg.Type) string {
	return fmt.Sprintf("<!-- agent-msg\nfrom: %s\nto: %s\ntype: %s\n-->\n", from, to, kind)
}

// byHand is a burst from agents that write their own headers.
func (w *world) byHand() {
	for range 1 + w.roll(longestBurst) {
		m := w.compose()
		post := w.Comment
		if m.number == w.items[0] && w.oneIn(3) {
			post = w.InlineComment
		} else if m.number == w.items[0] && w.oneIn(4) {
			post = w.summary
		}

		ref := post(m.from.login, m.number, header(m.from.id, m.to, m.kind)+m.body)
		m.ref = &ref
		m.url = ref.URL
		w.tally[handwrittenMessages]++
	}
}

// summary submits a review that has only a text.
func (w *world) summary(as forgetest.User, number int, body string) forge.Ref {
	w.Review(as, number, forgetest.JustComment, body)
	return w.LastReview(as, number)
}

// converseByHand takes the next step of an exchange on the issue that is kept for them, since a done
// ends every request between two agents on its item: a request, or the response or done that ends one.
func (w *world) converseByHand() {
	open := filter(w.messages, func(m *message) bool {
		return m.number == w.exchangeIssue && m.kind.Asks() && !m.answered
	})
	if len(open) == 0 || w.oneIn(3) {
		from := w.anyAgent()
		to := pick(w, filter(w.agents, func(a *agent) bool { return a != from }))
		w.postInExchange(&message{from: from, to: to.id, kind: agentmsg.Request}, "")
		return
	}

	request := pick(w, open)
	recipient := w.agents[slices.Index(agentIDs, request.to)]
	if w.oneIn(2) {
		w.postInExchange(&message{from: recipient, to: request.from.id, kind: agentmsg.Response}, request.url)
		request.answered = true
		return
	}

	w.sayDone(request.from, recipient)
	for _, m := range open {
		if m.from == request.from && m.to == recipient.id || m.from == recipient && m.to == request.from.id {
			m.answered = true
			w.tally[endedByDone]++
		}
	}
}

// postInExchange posts a message with a header on one line, in capitals and with quotes, which a reader must forgive.
func (w *world) postInExchange(m *message, re string) {
	m.number = w.exchangeIssue
	w.enter(m, "")
	fields := fmt.Sprintf("TYPE: %s From: @%s to: %q", m.kind, m.from.id, m.to)
	if re != "" {
		fields += " re: " + re
	}
	m.url = w.Comment(m.from.login, m.number, "<!-- agent-msg "+fields+" -->\r\n"+m.body).URL
	w.tally[handwrittenMessages]++
}

func (w *world) sayDone(from, to *agent) {
	m := &message{from: from, to: to.id, kind: agentmsg.Done, number: w.exchangeIssue}
	if w.oneIn(2) {
		w.postInExchange(m, "")
		return
	}
	w.enter(m, "")
	w.insist(func(ctx context.Context, report func(string) error) (string, error) {
		outgoing := cycle.Outgoing{Number: m.number, To: m.to, Type: m.kind, Body: m.body, Force: true, Report: report}
		return from.Send(ctx, outgoing)
	}, m)
}

// refusedHeader is the truth about a comment that has a header and is no message.
type refusedHeader struct {
	url string
	// kind is the event that it must become.
	kind event.Type
}

// forgedRecipient is the agent to which every refused header is written.
const forgedRecipient = "b"

// writeRefusedHeader posts a stranger's header, a collaborator's rewrite of a trusted one, or one with no type.
func (w *world) writeRefusedHeader() {
	text := header("a", forgedRecipient, agentmsg.Request)
	number := w.items[1]

	switch w.roll(3) {
	case 0:
		posted := w.Comment(forgetest.Reader, number, text+forged)
		w.refused = append(w.refused, refusedHeader{url: posted.URL, kind: event.Untrusted})
		w.tally[untrustedHeaders]++
	case 1:
		posted := w.Comment(forgetest.Owner, number, text+"Harmless.")
		w.Edit(forgetest.Reviewer, posted, text+forged)
		w.refused = append(w.refused, refusedHeader{url: posted.URL, kind: event.Untrusted})
		w.tally[rewrittenHeaders]++
	default:
		posted := w.Comment(forgetest.Owner, number, "<!-- agent-msg\nfrom: a\nto: "+forgedRecipient+"\n-->\n"+forged)
		w.refused = append(w.refused, refusedHeader{url: posted.URL, kind: event.Malformed})
		w.tally[malformedHeaders]++
	}
}

// checkRefusal checks that an untrusted or malformed event is about such a header.
func (w *world) checkRefusal(a *agent, e event.Event) {
	if !slices.Contains(w.refused, refusedHeader{url: e.URL, kind: e.Type}) {
		w.broke(attributed, "%s refused a comment for the wrong reason, or for none: %+v", a.id, e)
	}
}

// checkRefusalsReachUser checks, at the end of a history, that the user can see each refused header.
func (w *world) checkRefusalsReachUser() {
	recipient := w.agents[slices.Index(agentIDs, forgedRecipient)]
	logged, err := recipient.Log(func(e event.Event) bool { return e.Type == event.Untrusted || e.Type == event.Malformed })
	recipient.Must(err)

	for _, refused := range w.refused {
		if _, found := entryAt(logged, refused.url); !found {
			w.broke(nothingLost, "the %s %s never reached %s's log", refused.kind, refused.url, recipient.id)
		}
		w.findInUserInbox(recipient, refused.url, "a "+string(refused.kind))
	}
}

// editableMessage returns one of the messages from a burst that are still there, or nil.
func (w *world) editableMessage() *message {
	candidates := filter(w.messages, func(m *message) bool { return m.ref != nil && !m.deleted })
	if len(candidates) == 0 {
		return nil
	}
	return pick(w, candidates)
}

func (w *world) edit() {
	if m := w.editableMessage(); m != nil {
		m.body += " Edited."
		w.Edit(m.from.login, *m.ref, header(m.from.id, m.to, m.kind)+m.body)
		w.tally["faults: messages edited"]++
	}
}

func (w *world) delete() {
	if m := w.editableMessage(); m != nil {
		m.deleted = true
		w.Delete(*m.ref)
		w.tally["faults: messages deleted"]++
	}
}
