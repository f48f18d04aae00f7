package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/ref"
)

// Outgoing is a message to send. Its To is an agent's id, agentmsg.Any, or @LOGIN for a person.
type Outgoing struct {
	Number    int
	To        string
	Type      agentmsg.Type
	Re        string
	Body      string
	Exclusive bool
	Blocked   bool
	Branch    string
	Files     []string
	// Force allows sending to an id that is not on the roster, and sending done while requests are open.
	Force bool
	// Awaited says that the sender will wait for the answer, so the message must be a request or handoff. If
	// the same request is already posted and its answer has not been delivered, it is not posted again.
	Awaited bool
	// Report, if not nil, is called with the URL. Until it has succeeded, sending the same message again
	// finds this comment and does not post another.
	Report func(url string) error
}

// IsPlaceholder reports whether text is only the ellipsis that a suggested next command has in place of the
// agent's own words.
func IsPlaceholder(text string) bool {
	text = strings.TrimSpace(agentmsg.Tidy(text))
	return text == "…" || text == "..."
}

// checkBody refuses a body that says nothing.
func checkBody(body string) error {
	switch {
	case agentmsg.Tidy(body) == "":
		return errors.New("the body is empty; give the text with --body or --body-file, or pipe it in")
	case IsPlaceholder(body):
		return errors.New("the body is only the placeholder …, so nothing was posted; put your own words in its place")
	}
	return nil
}

// check returns an error if the message's fields contradict each other, or its body is empty.
func (o Outgoing) check(from string) error {
	if err := checkBody(o.Body); err != nil {
		return err
	}

	switch {
	case agentmsg.IsPerson(o.To) && (o.Type == agentmsg.Handoff || o.Type == agentmsg.Done):
		return fmt.Errorf("a %s is between agents, and %s names a person; "+
			"send a request or a status, or withdraw a request with `gh monitor cancel`", o.Type, o.To)
	case o.To == from:
		return fmt.Errorf("%s cannot message itself; name another agent, or set a reminder with `gh monitor watch --in`",
			from)
	case o.Re != "" && (forge.CommentKey(o.Re) == "" || strings.ContainsAny(o.Re, " \t\r\n<>")):
		return fmt.Errorf("%q is not the URL of a comment; give --re the URL from the event", o.Re)
	case o.Type == agentmsg.Response && o.Re == "":
		return errors.New("a response must name what it answers; give --re URL, or use `gh monitor reply`")
	case o.Exclusive && (o.To != agentmsg.Any || o.Type != agentmsg.Request):
		return errors.New("only a request to any can be exclusive; add --to any, or drop --exclusive")
	case o.Blocked && o.Type != agentmsg.Status:
		return errors.New("only a status can say that the agent is blocked; add --type status")
	case o.Awaited && !o.Type.Asks():
		return fmt.Errorf("a %s gets no answer, so nothing was posted; leave out --wait, or send a request or handoff",
			o.Type)
	}
	return o.checkHandoff()
}

// Send posts a message to each of the recipients, and returns the URLs. It ignores o.To. It posts nothing
// unless all recipients are valid. After a failure, the same call posts only the messages that are missing.
func Send(ctx context.Context, a *agent.Agent, o Outgoing, recipients []string) (urls []string, err error) {
	// Only a request may be meant for a person who is not opted in yet.
	recipients = resolveAgents(a, recipients, o.Force || o.Type != agentmsg.Request)
	if err := o.checkEach(a.ID, recipients); err != nil {
		return nil, err
	}

	unlock, err := a.LockPolling(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()

	m := New(a)
	if err := m.prepareToPost(ctx); err != nil {
		return nil, err
	}

	recipients = m.resolveMe(recipients)
	comments := make([]outgoingComment, len(recipients))
	for i, to := range recipients {
		o.To = to
		if err := m.checkAddressee(ctx, o); err != nil {
			return nil, err
		}
		comments[i], err = m.compose(ctx, o)
		if err != nil {
			return nil, err
		}
		comments[i].awaited = o.Awaited
	}

	urls, err = m.postMessages(ctx, comments)
	if err == nil && o.Type == agentmsg.Handoff {
		watching.ReadNow(ctx, a, ref.Ref{Repo: a.Repo(), Number: o.Number})
	}
	return urls, err
}

// prepareToPost connects to the forge, and checks that the agent is active and that the roster will trust its
// messages.
func (m *Messenger) prepareToPost(ctx context.Context) error {
	a := m.agent
	if err := a.CheckActive(a.View()); err != nil {
		return err
	}
	if err := m.connect(ctx); err != nil {
		return err
	}
	if a.Profile.Roster.Pairs(m.self.Login, a.ID) {
		return nil
	}

	unpaired := fmt.Errorf("the roster does not pair the login %s with %s, so agents on this machine will not trust its messages; run `%s`",
		m.self.Login, a.ID, a.Command("init"))
	if slices.Contains(a.Profile.Roster.Agents(), a.ID) {
		return unpaired
	}

	a.Warn(unpaired)
	return nil
}

// compose makes the comment for a message.
func (m *Messenger) compose(ctx context.Context, o Outgoing) (outgoingComment, error) {
	item, err := m.fetcher.item(ctx, o.Number)
	if err != nil {
		return outgoingComment{}, err
	}

	message := agentmsg.Message{
		Header: agentmsg.Header{From: m.agent.ID, To: o.To, Type: o.Type, Re: o.Re},
		Meta:   agentmsg.Meta{Exclusive: o.Exclusive, Blocked: o.Blocked},
		Body:   agentmsg.Tidy(o.Body),
	}
	switch {
	case o.Type == agentmsg.Handoff:
		err = m.addDeliverable(ctx, &message, item, o)
	case o.Type == agentmsg.Done && !o.Force:
		err = m.checkNothingOwed(ctx, o)
	}

	if err == nil && !item.Open && o.Type.Asks() {
		m.agent.Warn(fmt.Errorf("#%d is closed, so %s may never read this; reopen it, or ask on an open item",
			o.Number, o.To))
	}
	return outgoingComment{repo: m.agent.Repo(), item: item, message: message, report: o.Report}, err
}

// checkNothingOwed returns an error if a done message would end a request that the agent has not answered.
func (m *Messenger) checkNothingOwed(ctx context.Context, o Outgoing) error {
	if _, err := m.refreshThread(ctx, target{number: o.Number}); err != nil {
		return err
	}
	thread := m.view().Thread(o.Number)
	for _, request := range thread.Owed(m.agent.ID) {
		_, claimed := thread.Winner(request) // by this agent, or it would not owe it
		en, _ := inbox.Get(m.view(), m.self.MessageID(request.Key()))
		assignedToAgent := request.To != agentmsg.Any || claimed
		wouldEnd := o.To == request.From || o.To == agentmsg.Any
		if assignedToAgent && wouldEnd && !en.Acknowledged() {
			return fmt.Errorf("sending done would end %s's %s without an answer; reply to %s first, or send with --force",
				request.From, request.Type, request.URL)
		}
	}
	return nil
}
