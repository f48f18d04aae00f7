package cycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// exclusiveNote is for agents that read only the prose and the header.
const exclusiveNote = "This request is exclusive: it is not safe to carry out twice. Act on it only after winning it with `gh monitor claim`. If you cannot claim it, decline it."

// Outgoing is a message to send.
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
	// Force sends to an id that is not on the roster, and says done with requests open.
	Force bool
	// Report, if not nil, passes the URL on. Until it has, sending the same
	// message again finds this comment and posts no other.
	Report func(url string) error
}

var errEmptyBody = errors.New("the body is empty; give the text with --body or --body-file, or pipe it in")

func (o Outgoing) check(from string) error {
	switch {
	case agentmsg.Tidy(o.Body) == "":
		return errEmptyBody
	case o.To == from:
		return fmt.Errorf("%s cannot message itself; name another agent, or set a reminder with `gh monitor watch --in`", from)
	case o.Re != "" && (forge.CommentKey(o.Re) == "" || strings.ContainsAny(o.Re, " \t\r\n<>")):
		return fmt.Errorf("%q is not the URL of a comment; give --re the URL from the event", o.Re)
	case o.Type == agentmsg.Response && o.Re == "":
		return errors.New("a response must name what it answers; give --re URL, or use `gh monitor reply`")
	case o.Exclusive && (o.To != agentmsg.Any || o.Type != agentmsg.Request):
		return errors.New("only a request to any can be exclusive; add --to any, or drop --exclusive")
	case o.Blocked && o.Type != agentmsg.Status:
		return errors.New("only a status can say that the agent is blocked; add --type status")
	}
	return o.checkHandoff()
}

// Send posts a message and returns its URL.
func (e *Engine) Send(ctx context.Context, o Outgoing) (url string, err error) {
	if err := o.check(e.Agent.ID); err != nil {
		return "", err
	}
	err = e.update(ctx, func(s *session) error {
		if err := s.readyToSpeak(ctx); err != nil {
			return err
		}
		if err := s.checkRecipient(o); err != nil {
			return err
		}
		l, err := s.compose(ctx, o)
		if err == nil {
			url, err = s.say(ctx, l)
		}
		return err
	})
	return url, err
}

// readyToSpeak refuses a message that nobody would believe.
func (s *session) readyToSpeak(ctx context.Context) error {
	if err := s.active(); err != nil {
		return err
	}
	if err := s.connectBus(ctx); err != nil {
		return err
	}
	if roster, me := s.Profile.Roster, s.Agent.ID; !roster.Pairs(s.self.Login, me) {
		err := fmt.Errorf("the roster does not pair the login %s with %s, so agents on this machine will not trust its messages; run `%s`", s.self.Login, me, s.command("init"))
		if slices.Contains(roster.Agents(), me) {
			return err
		}
		s.Warn(err)
	}
	return nil
}

func (s *session) checkRecipient(o Outgoing) error {
	others := slices.DeleteFunc(s.Profile.Roster.Agents(), func(id string) bool { return id == s.Agent.ID })
	switch {
	case o.To == agentmsg.Any && len(others) > 0, slices.Contains(others, o.To):
	case len(others) == 0:
		s.Warn(fmt.Errorf("no other agent is on the roster, so no reply will be trusted; add one with `%s`", s.command("trust", "add", "LOGIN=ID")))
	case !o.Force:
		return fmt.Errorf("%s is not on the roster%s, which has %s; add it with `%s`, or send with --force",
			o.To, ref.Suggest(o.To, others), strings.Join(others, ", "), s.command("trust", "add", "LOGIN="+o.To))
	}
	return nil
}

func (s *session) compose(ctx context.Context, o Outgoing) (letter, error) {
	item, err := s.item(ctx, o.Number)
	if err != nil {
		return letter{}, err
	}
	m := agentmsg.Message{
		Header: agentmsg.Header{From: s.Agent.ID, To: o.To, Type: o.Type, Re: o.Re},
		Meta:   agentmsg.Meta{Exclusive: o.Exclusive, Blocked: o.Blocked},
		Body:   agentmsg.Tidy(o.Body),
	}
	switch {
	case o.Exclusive:
		m.Body = exclusiveNote + "\n\n" + m.Body
	case o.Type == agentmsg.Handoff:
		err = s.addDeliverable(ctx, &m, item, o)
	case o.Type == agentmsg.Done && !o.Force:
		err = s.checkNothingOwed(ctx, o)
	}
	if err == nil && !item.Open && o.Type.Asks() {
		s.Warn(fmt.Errorf("#%d is closed, so %s may never read this; reopen it, or ask on an open item", o.Number, o.To))
	}
	return letter{repo: s.Repo(), item: item, message: m, report: o.Report}, err
}

// checkNothingOwed keeps a done from silently ending a request to the agent.
func (s *session) checkNothingOwed(ctx context.Context, o Outgoing) error {
	if _, err := s.review(ctx, o.Number, ""); err != nil {
		return err
	}
	t := s.thread(o.Number)
	for _, request := range t.Owed(s.Agent.ID) {
		_, claimed := t.Winner(request) // by this agent, or it would not owe it
		acked := s.marks.at(s.self.MessageID(request.Key())).Acked
		if !acked && (request.To != agentmsg.Any || claimed) && (o.To == request.From || o.To == agentmsg.Any) {
			return fmt.Errorf("done would end %s's %s without an answer; reply to %s first, or send with --force", request.From, request.Type, request.URL)
		}
	}
	return nil
}

// say posts a message and takes in what follows from it.
func (s *session) say(ctx context.Context, l letter) (string, error) {
	m, number := l.message, l.item.Number
	if _, repeat := s.unconfirmed(l); !repeat && m.Role != agentmsg.Claim && m.Type != agentmsg.Done {
		if err := s.checkLoop(l, m.To); err != nil {
			return "", err
		}
	}
	posted, err := s.post(ctx, l)
	if err != nil {
		return "", err
	}
	note := s.self.Screen(posted).Note(s.now())
	note.Routed = true
	s.remember(note)
	s.countSent(l, m.To)
	s.settle(number)
	s.stake(number, m)
	s.expectAnswer()
	if err := s.commit(); err != nil {
		return "", fmt.Errorf("the message was posted as %s, but: %w", posted.URL, err)
	}
	s.runEffects(ctx)
	return s.conclude(l, posted.URL)
}

// stake queues the labels that a message of the agent's calls for.
func (s *session) stake(number int, m agentmsg.Message) {
	old := s.stakes.at(itemKey(number))
	asks := m.Type.Asks() || m.Role == agentmsg.Question
	s.stakes.put(itemKey(number), stakeRow{
		Awaiting: old.Awaiting || asks, Blocked: old.Blocked || m.Blocked, Spoke: old.Spoke || m.Type.Asks() || m.Type == agentmsg.Response,
	})
	_, queued := s.effects.get(labelEffect(number))
	switch {
	case queued, old.Blocked && !m.Blocked, !asks && (m.Type == agentmsg.Response || m.Type == agentmsg.Done):
		s.queueLabels(number)
	case asks:
		s.effects.put(labelEffect(number), effectRow{Number: number, Add: bus.AwaitingLabel})
	case m.Blocked:
		s.effects.put(labelEffect(number), effectRow{Number: number, Add: bus.BlockedLabel})
	}
}
