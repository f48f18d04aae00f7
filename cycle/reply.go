package cycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// Answer is a reply to an event.
type Answer struct {
	Event string // an id or a comment's URL
	Body  string
	Role  agentmsg.Role // Decline, Question, Accept or none
	// Again replies to something that already has an outcome.
	Again bool
	// Force accepts a handoff despite a discrepancy.
	Force bool
	// Report is as in Outgoing.
	Report func(url string) error
}

// target is what an event, or a URL, is about.
type target struct {
	repo     forge.Repo
	number   int
	key      string // of the comment, if there is one
	entry    entry
	inTheLog bool
}

func (s *session) target(name string) (target, error) {
	en, found, err := s.lookUp(name)
	if err != nil {
		return target{}, err
	}
	t := target{entry: en, inTheLog: found, number: en.Event.Number}
	if found {
		if en.Mark.Comment != nil {
			t.key = en.Mark.Comment.Key()
		}
		if t.repo, err = ref.ParseRepo(en.Event.Repo); err != nil || t.number == 0 {
			return t, fmt.Errorf("event %s is a %s, which has no thread; record what you did with `%s`", en.Event.ID, en.Event.Type, s.command("ack", en.Event.ID))
		}
	} else if r, err := ref.ParseItem(name); err == nil && r.Comment != "" {
		t.repo, t.number, t.key = r.Repo, r.Number, r.Comment
	} else {
		return t, s.noSuchEvent(name)
	}
	if s.Agent.Repository.Named(t.repo) {
		t.repo = s.Repo()
	}
	return t, nil
}

// Reply answers an event in its thread and returns the comment's URL. A message
// gets a response; anything else gets plain prose.
func (e *Engine) Reply(ctx context.Context, a Answer) (url string, err error) {
	if a.Body = agentmsg.Tidy(a.Body); a.Body == "" {
		return "", errEmptyBody
	}
	err = e.update(ctx, func(s *session) error {
		t, err := s.target(a.Event)
		if err != nil {
			return err
		}
		m, isMessage, err := s.messageAt(ctx, t)
		switch {
		case err != nil:
		case isMessage:
			url, err = s.respond(ctx, m, a)
		default:
			url, err = s.replyInProse(ctx, t, a)
		}
		return err
	})
	return url, err
}

// messageAt reads the target's thread afresh, and finds the trusted message
// that it is, if it is one.
func (s *session) messageAt(ctx context.Context, t target) (m bus.Message, ok bool, err error) {
	client, err := s.client(t.repo)
	if err != nil || client.Bus == nil || t.repo != s.Repo() || t.key == "" || t.entry.Event.Watch != "" {
		return m, false, cmp.Or(err, s.active())
	}
	if err := s.readyToSpeak(ctx); err != nil {
		return m, false, err
	}
	if _, err := s.item(ctx, t.number); err != nil {
		return m, false, err
	}
	if t.inTheLog {
		s.revive(t.entry)
	}
	complete, err := s.review(ctx, t.number, t.key)
	if m, ok = s.messages.get(t.key); m.Twin != "" {
		m, ok = s.messages.get(m.Twin)
	}
	if err == nil && !complete {
		err = forge.Errorf(forge.Unavailable, "run the command again in a moment", "the forge does not show all of #%d yet", t.number)
	}
	return m, ok, err
}

func (s *session) respond(ctx context.Context, to bus.Message, a Answer) (string, error) {
	thread, me := s.thread(to.Number), s.Agent.ID
	if !to.For(me) {
		return "", fmt.Errorf("that message is from %s to %s, not to %s; use `gh monitor send` to join in", to.From, to.To, me)
	}
	// What the agent owes after an answer to its question is the request.
	if request, ok := thread.Reopens(to, me); ok {
		to = request
	}
	l := letter{repo: s.Repo(), item: s.fetched[to.Number], replyTo: &to.Ref, report: a.Report, message: agentmsg.Message{
		Header: agentmsg.Header{From: me, To: to.From, Type: agentmsg.Response, Re: to.URL}, Meta: agentmsg.Meta{Role: a.Role}, Body: a.Body,
	}}
	if _, repeat := s.unconfirmed(l); !repeat {
		if err := s.checkAnswer(ctx, thread, to, a); err != nil {
			return "", err
		}
	}
	url, err := s.say(ctx, l)
	if id := s.self.MessageID(to.Key()); url != "" && s.marks.at(id).Seq > 0 {
		s.marks.edit(id, func(m *mark) {
			if m.Due = false; a.Role == agentmsg.Decline {
				m.Note, m.User = event.Clip(a.Body, maxNote), true
			}
		})
	}
	return url, err
}

func (s *session) checkAnswer(ctx context.Context, thread bus.Thread, to bus.Message, a Answer) error {
	me := s.Agent.ID
	last, replied := thread.LastResponse(to, me)
	standing := thread.Standing(to, me)
	switch {
	case to.Deleted:
		return fmt.Errorf("%s has deleted that %s, so nothing is owed and nothing was posted; use `gh monitor send` if there is more to say", to.From, to.Type)
	case a.Role != "" && !to.Type.Asks():
		return fmt.Errorf("--%s answers a request or handoff, and this is a %s; reply without it", a.Role, to.Type)
	case a.Role == agentmsg.Accept && to.Type != agentmsg.Handoff:
		return errors.New("--accept answers a handoff, and this is a request; reply without it when the work is done")
	case a.Again:
	case replied && (!to.Type.Asks() || standing == bus.Answered || standing == bus.Declined):
		return fmt.Errorf("%s has already replied, at %s; add --again to reply a second time", me, last.URL)
	case to.Type.Asks() && !standing.Pending():
		return fmt.Errorf("that %s is settled (%s), so no reply is owed; add --again to reply anyway", to.Type, standing)
	}
	if a.Role == agentmsg.Decline || a.Role == agentmsg.Question || standing == bus.Answered {
		return nil
	}
	return s.checkResult(ctx, thread, to, a.Force)
}

// checkResult guards taking work on. Any result accepts a handoff, with or without --accept.
func (s *session) checkResult(ctx context.Context, thread bus.Thread, to bus.Message, force bool) error {
	if claim, _ := thread.Winner(to); to.Exclusive && claim.From != s.Agent.ID {
		return fmt.Errorf("that request is exclusive; win it first with `%s`, or reply with --decline", s.command("claim", s.self.MessageID(to.Key())))
	}
	if to.Type != agentmsg.Handoff || force {
		return nil
	}
	comments, err := s.comments(ctx, to.Number)
	if i := slices.IndexFunc(comments, func(c forge.Comment) bool { return c.Key() == to.Key() }); i >= 0 {
		return s.checkAcceptable(ctx, comments[i])
	}
	return err
}

// replyInProse answers a person. The hidden key keeps the reply from waking its author.
func (s *session) replyInProse(ctx context.Context, t target, a Answer) (string, error) {
	if t.entry.asks() {
		return "", fmt.Errorf("the comment behind event %s is gone or no longer trusted, so nothing was posted; use `gh monitor send` if there is more to say", t.entry.Event.ID)
	}
	if a.Role != "" {
		return "", fmt.Errorf("--%s answers an agent's request or handoff; reply without it", a.Role)
	}
	client, err := s.client(t.repo)
	if err != nil {
		return "", err
	}
	l := letter{repo: t.repo, replyTo: t.entry.Mark.Comment, report: a.Report, message: agentmsg.Message{Meta: agentmsg.Meta{By: s.Agent.ID}, Body: a.Body}}
	if l.item, err = client.Threads.Item(ctx, t.repo, t.number); err != nil {
		return "", err
	}
	if !t.inTheLog {
		if l.replyTo, err = s.strangerAt(ctx, client, t, l.item); err != nil {
			return "", err
		}
	}
	// Two agents that each hear the other's prose as a new comment can loop too.
	if _, repeat := s.unconfirmed(l); !repeat {
		if err := s.checkLoop(l, t.entry.Event.Author); err != nil {
			return "", err
		}
	}
	posted, err := s.post(ctx, l)
	if err != nil {
		return "", err
	}
	s.countSent(l, t.entry.Event.Author)
	if t.inTheLog {
		t.entry.Mark.Due, t.entry.Mark.Outcome = false, cmp.Or(t.entry.Mark.Outcome, string(bus.Answered))
		s.revive(t.entry)
	}
	return s.conclude(l, posted.URL)
}

// strangerAt finds a comment that the log does not know.
func (s *session) strangerAt(ctx context.Context, client *forge.Client, t target, item forge.Item) (*forge.Ref, error) {
	comments, err := client.Threads.Thread(ctx, t.repo, item)
	for _, c := range comments {
		if c.Key() != t.key {
			continue
		}
		if seen := s.identity().Screen(c); seen.Verdict == bus.Trusted && t.repo == s.Repo() {
			return nil, fmt.Errorf("that message is from %s to %s, not to %s; use `gh monitor send` to join in", seen.Message.From, seen.Message.To, s.Agent.ID)
		}
		return &c.Ref, nil
	}
	return nil, cmp.Or(err, fmt.Errorf("#%d has no such comment; check the URL", t.number))
}
