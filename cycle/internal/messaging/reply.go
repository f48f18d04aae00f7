package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/ref"
)

// Answer is a reply to an event.
type Answer struct {
	Event string // an id or a comment's URL
	Body  string
	Role  agentmsg.Role // Decline, Question, Accept, Working or none
	// ETA, with the role Working, is how long the answer is expected to take.
	ETA time.Duration
	// Again replies to something that already has an outcome.
	Again bool
	// Force accepts a handoff despite a discrepancy.
	Force bool
	// Report is the same as Outgoing.Report.
	Report func(url string) error
}

// check returns an error if the answer's fields contradict each other, or its body is empty.
func (answer Answer) check() error {
	working := answer.Role == agentmsg.Working
	switch {
	case answer.ETA != 0 && !working:
		return errors.New("an estimate is for work in progress; add --working, or drop --eta")
	case answer.ETA < 0 || answer.ETA > agentmsg.MaxETA:
		return fmt.Errorf("an estimate is %s at most; give a shorter --eta, and say --working again later",
			ref.Duration(agentmsg.MaxETA))
	case working && answer.Body == "":
		return nil
	}
	return checkBody(answer.Body)
}

// message returns the message that carries the answer to the message to.
func (answer Answer) message(from string, to bus.Message) agentmsg.Message {
	message := agentmsg.Message{
		Header: agentmsg.Header{From: from, To: to.From, Type: agentmsg.Response, Re: to.URL},
		Meta:   agentmsg.Meta{Role: answer.Role, ETA: answer.ETA},
		Body:   answer.Body,
	}
	if answer.Role == agentmsg.Working {
		// It is sent as a status, so that no reader takes it for the answer.
		progress := fmt.Sprintf("%s is working on this %s", from, to.Type)
		if answer.ETA > 0 {
			progress += ", and expects to answer within " + ref.Duration(answer.ETA)
		}
		message.Type = agentmsg.Status
		message.Body = agentmsg.Tidy(progress + ".\n\n" + answer.Body)
	}
	return message
}

// Reply answers an event in its thread and returns the comment's URL. A message gets a response with a
// header. Any other event gets a plain comment.
func Reply(ctx context.Context, a *agent.Agent, answer Answer) (url string, err error) {
	answer.Body = agentmsg.Tidy(answer.Body)
	if err := answer.check(); err != nil {
		return "", err
	}

	unlock, err := a.LockPolling(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()

	m := New(a)
	t, err := m.findTarget(answer.Event)
	if err != nil {
		return "", err
	}

	message, isMessage, err := m.messageAt(ctx, t)
	switch {
	case err != nil:
		return "", err
	case isMessage:
		return m.respond(ctx, message, answer)
	}
	return m.replyPlain(ctx, t, answer)
}

func notAddressedTo(me, from, to string) error {
	return fmt.Errorf("that message is from %s to %s, not to %s; use `gh monitor send` to join in", from, to, me)
}

// respond posts a response to a message, or a status that says that one is on its way.
func (m *Messenger) respond(ctx context.Context, to bus.Message, answer Answer) (string, error) {
	thread, me := m.view().Thread(to.Number), m.agent.ID
	if !to.For(me) {
		return "", notAddressedTo(me, to.From, to.To)
	}

	// A reply to the answer to the agent's own question is a reply to the original request.
	if request, ok := thread.Reopens(to, me); ok {
		to = request
	}

	out := outgoingComment{
		repo:    m.agent.Repo(),
		item:    m.fetcher.items[to.Number],
		replyTo: &to.Ref,
		report:  answer.Report,
	}
	out.message = answer.message(me, to)
	accepts := to.Type == agentmsg.Handoff && (answer.Role == "" || answer.Role == agentmsg.Accept)
	out.message.Subscribed = accepts && out.item.Pull && out.item.Open
	if _, repeat := m.findInOutbox(out); !repeat {
		if err := m.checkAnswer(ctx, thread, to, answer); err != nil {
			return "", err
		}
	}

	var declineReason string
	if answer.Role == agentmsg.Decline {
		declineReason = event.Clip(answer.Body, agent.MaxNote)
	}

	out.onRecord = func(tx *store.Tx) { inbox.Responded(tx, m.self.MessageID(to.Key()), declineReason) }
	url, err := m.postMessage(ctx, out)
	if err == nil && out.message.Subscribed {
		watching.ReadNow(ctx, m.agent, ref.Ref{Repo: out.repo, Number: to.Number})
	}
	return url, err
}

// checkAnswer returns an error if the answer does not fit the message, or the message needs no answer.
func (m *Messenger) checkAnswer(ctx context.Context, thread bus.Thread, to bus.Message, answer Answer) error {
	me := m.agent.ID
	standing := thread.Standing(to, me)
	switch {
	case to.Deleted:
		return fmt.Errorf("%s has deleted that %s, so it needs no answer and nothing was posted; "+
			"use `gh monitor send` if there is more to say", to.From, to.Type)
	case answer.Role != "" && !to.Type.Asks():
		return fmt.Errorf("--%s answers a request or handoff, and this is a %s; reply without it", answer.Role, to.Type)
	case answer.Role == agentmsg.Accept && to.Type != agentmsg.Handoff:
		return errors.New("--accept answers a handoff, and this is a request; reply without it when the work is done")
	}

	if err := checkOwed(thread, to, me); err != nil && !answer.Again {
		return err
	}
	if answer.Role == agentmsg.Decline || answer.Role == agentmsg.Question || standing == bus.Answered {
		return nil
	}
	// Only a result accepts a handoff, so only that needs the deliverable.
	return m.checkResult(ctx, thread, to, answer.Force || answer.Role == agentmsg.Working)
}

// checkOwed refuses a reply to a message that needs no further one.
func checkOwed(thread bus.Thread, to bus.Message, me string) error {
	last, replied := thread.LastResponse(to, me)
	switch standing := thread.Standing(to, me); {
	case replied && (!to.Type.Asks() || standing == bus.Answered || standing == bus.Declined):
		return fmt.Errorf("%s has already replied, at %s; add --again to reply a second time", me, last.URL)
	case to.Type.Asks() && !standing.Pending():
		return fmt.Errorf("that %s is already closed (%s), so it needs no reply; add --again to reply anyway",
			to.Type, standing)
	}
	return nil
}

// checkResult returns an error if the agent may not take on the work: the request is exclusive and the agent
// has not won it, or a handoff's deliverable is missing. Any result accepts a handoff, with or without
// --accept.
func (m *Messenger) checkResult(ctx context.Context, thread bus.Thread, to bus.Message, force bool) error {
	if claim, _ := thread.Winner(to); to.Exclusive && claim.From != m.agent.ID {
		return fmt.Errorf("that request is exclusive; win it first with `%s`, or reply with --decline",
			m.agent.Command("claim", m.self.MessageID(to.Key())))
	}
	if to.Type != agentmsg.Handoff || force {
		return nil
	}
	comments, err := m.thread(ctx, to.Number)
	if handoff, found := findComment(comments, to.Key()); found {
		return m.fetcher.checkAcceptable(ctx, handoff)
	}
	return err
}

func findComment(comments []forge.Comment, key string) (forge.Comment, bool) {
	i := slices.IndexFunc(comments, func(c forge.Comment) bool { return c.Key() == key })
	if i < 0 {
		return forge.Comment{}, false
	}
	return comments[i], true
}
