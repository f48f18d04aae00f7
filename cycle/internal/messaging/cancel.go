package messaging

import (
	"context"
	"fmt"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
)

// Cancellation asks to withdraw one of the agent's own requests or handoffs.
type Cancellation struct {
	// Event is the request's URL, or the id or URL of an event about it.
	Event string
	// Reassign, if not empty, is a new recipient to send the same text to.
	Reassign string
	// Force reassigns to an id that is not on the roster.
	Force bool
	// Report is as in Outgoing. It gets the URL of each comment in the result.
	Report func(url string) error
}

// Cancelled holds the URLs of the comments that a cancellation has posted.
type Cancelled struct {
	// URL is the withdrawal. A request that was declined needs none.
	URL string `json:"url,omitempty"`
	// Reassigned is the new request.
	Reassigned string `json:"reassigned,omitempty"`
}

// Cancel withdraws a request in its thread, and then sends it to a new recipient if c.Reassign is set. It
// posts only the comments that the thread lacks, so it is safe to run again.
func Cancel(ctx context.Context, a *agent.Agent, c Cancellation) (result Cancelled, err error) {
	unlock, err := a.LockPolling(ctx)
	if err != nil {
		return result, err
	}
	defer unlock()

	m := New(a)
	request, err := m.ownRequest(ctx, c.Event)
	if err != nil {
		return result, err
	}

	c.Reassign = m.resolveMe(resolveAgents(a, []string{c.Reassign}, c.Force))[0]
	thread := m.view().Thread(request.Number)
	if err := checkCancellable(thread, request, c.Reassign); err != nil {
		return result, err
	}

	reply := outgoingComment{
		repo:    a.Repo(),
		item:    m.fetcher.items[request.Number],
		replyTo: &request.Ref,
		report:  c.Report,
	}

	// The new request is checked first, so that a mistake in it leaves the old one open.
	newRequest := reply
	reassignment, reassigned := thread.Reassignment(request)
	if c.Reassign != "" && !reassigned {
		newRequest.message, err = m.composeReassigned(ctx, request, c)
		if err != nil {
			return result, err
		}
		if err := m.checkLoop(ctx, newRequest, c.Reassign); err != nil {
			return result, err
		}
	}

	result.URL, err = m.withdraw(ctx, thread, request, reply)
	if err != nil || c.Reassign == "" {
		return result, err
	}

	if reassigned {
		result.Reassigned = reassignment.URL
		return result, reply.reportURL(reassignment.URL)
	}

	result.Reassigned, err = m.postMessage(ctx, newRequest)
	if err != nil && result.Reassigned == "" {
		err = fmt.Errorf("the %s has not been sent to its new recipient; run the same command again: %w",
			request.Type, err)
	}
	return result, err
}

// withdraw posts a request's cancellation as a reply, unless the thread has one, and
// returns its URL. A request that was declined needs none.
func (m *Messenger) withdraw(
	ctx context.Context, thread bus.Thread, request bus.Message, reply outgoingComment,
) (string, error) {
	if cancellation, cancelled := thread.Cancellation(request); cancelled {
		return cancellation.URL, reply.reportURL(cancellation.URL)
	}
	if !thread.Unanswered(request) {
		return "", nil
	}
	reply.message = withdrawalOf(request)
	return m.postMessage(ctx, reply)
}

// ownRequest returns the request that an event id or URL refers to, after reading its thread again. It is an
// error if the agent did not send it.
func (m *Messenger) ownRequest(ctx context.Context, name string) (bus.Message, error) {
	// A sender's log has no event for its own request, but other events refer to the request by the id that
	// it would have.
	for message := range m.view().Messages.Values() {
		if strings.EqualFold(strings.TrimSpace(name), m.self.MessageID(message.Key())) {
			name = message.URL
		}
	}

	t, err := m.findTarget(name)
	if err != nil {
		return bus.Message{}, err
	}
	if t.commentKey == "" {
		t.commentKey = forge.CommentKey(t.entry.Event.URL)
	}

	message, isMessage, err := m.messageAt(ctx, t)
	if err != nil {
		return bus.Message{}, err
	}

	request, isRequest := m.view().Thread(t.number).Root(message)
	switch {
	case !isMessage || !isRequest:
		return request, fmt.Errorf("%s is not a request or handoff from %s; `%s` lists those that are open",
			name, m.agent.ID, m.agent.Command("status"))
	case request.From != m.agent.ID:
		return request, fmt.Errorf("that %s is from %s, who alone can cancel it; refuse it with `gh monitor reply --decline`",
			request.Type, request.From)
	}
	return request, nil
}

// checkCancellable returns an error if the request is already over. A declined request may still be
// reassigned, and cancelling twice is allowed.
func checkCancellable(thread bus.Thread, request bus.Message, reassign string) error {
	_, cancelled := thread.Cancellation(request)
	declined := thread.Standing(request, request.To) == bus.Declined
	reassignment, reassigned := thread.Reassignment(request)
	switch {
	case request.Deleted:
		return fmt.Errorf("that %s was deleted, which has withdrawn it; use `gh monitor send` to ask again",
			request.Type)
	case reassigned && reassign != "" && reassignment.To != reassign:
		return fmt.Errorf("that %s was already reassigned to %s; cancel that one, at %s",
			request.Type, reassignment.To, reassignment.URL)
	case thread.Unanswered(request), cancelled, declined && reassign != "":
		return nil
	case declined:
		return fmt.Errorf("%s has declined that %s, so there is nothing to cancel; add --reassign to ask another agent",
			request.To, request.Type)
	case thread.Holder(request) != "":
		return fmt.Errorf("%s has already answered that %s, so nothing was posted; use `gh monitor send` to ask again",
			thread.Holder(request), request.Type)
	}
	return fmt.Errorf("a done message has ended that %s, so nothing was posted; use `gh monitor send` to ask again",
		request.Type)
}

// withdrawalOf returns the status message that cancels a request. Its body explains that to readers that do
// not know the cancel role.
func withdrawalOf(request bus.Message) agentmsg.Message {
	consequence := "Do not act on it. No answer is needed, and any claim on it is void."
	if agentmsg.IsPerson(request.To) {
		consequence = "No answer is needed."
	}
	return agentmsg.Message{
		Header: agentmsg.Header{From: request.From, To: request.To, Type: agentmsg.Status, Re: request.URL},
		Meta:   agentmsg.Meta{Role: agentmsg.Cancel},
		Body:   fmt.Sprintf("%s has cancelled this %s: %s\n\n%s", request.From, request.Type, request.URL, consequence),
	}
}

// composeReassigned returns a copy of a request, with its text and deliverable, addressed to the new recipient.
func (m *Messenger) composeReassigned(
	ctx context.Context, request bus.Message, c Cancellation,
) (agentmsg.Message, error) {
	original, err := m.verifiedText(ctx, request)
	if err != nil {
		return original, err
	}

	o := Outgoing{To: c.Reassign, Type: request.Type, Body: original.Body, Force: c.Force}
	if err := o.check(m.agent.ID); err != nil {
		return original, err
	}

	message := agentmsg.Message{
		Header: agentmsg.Header{From: request.From, To: c.Reassign, Type: request.Type, Re: request.URL},
		Meta: agentmsg.Meta{
			Exclusive:   request.Exclusive && c.Reassign == agentmsg.Any,
			Deliverable: original.Deliverable,
		},
		Body: original.Body,
	}
	return message, m.checkAddressee(ctx, o)
}

// verifiedText returns the current text of a request. It is an error if someone else has edited it, since
// posting it again would present their words as the agent's.
func (m *Messenger) verifiedText(ctx context.Context, request bus.Message) (agentmsg.Message, error) {
	comment, shown := findComment(m.fetcher.threads[request.Number], request.Key())
	if shown {
		if err := m.fetcher.lookUpAuthors(ctx, []forge.Comment{comment}); err != nil {
			return agentmsg.Message{}, err
		}
	}

	author, named := m.fetcher.lookups.Authors[commentVersion(comment)]
	if !named {
		return agentmsg.Message{}, forge.Errorf(forge.Unavailable, "run the command again in a moment",
			"the forge does not show the %s yet", request.Type)
	}

	parsed := m.self.Vouch(m.self.Screen(comment), author, request.From)
	if parsed.Verdict != bus.Trusted {
		return parsed.Message, fmt.Errorf("that %s is no longer as %s wrote it, so nothing was posted; "+
			"cancel it without --reassign, and send it again", request.Type, request.From)
	}
	return parsed.Message, nil
}
