package cycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// The results of a claim.
const (
	Won       = "won"
	Lost      = "lost"
	Undecided = "undecided"
)

// Claim is how a claim came out.
type Claim struct {
	Result string `json:"result"`
	Event  string `json:"event,omitempty"`
	Holder string `json:"holder,omitempty"`
	URL    string `json:"url,omitempty"` // of the winning claim
	Reason string `json:"reason,omitempty"`
	Next   string `json:"next,omitempty"`
}

// Claim tries to win a request to any. The lowest trusted comment id wins, which
// assumes that a comment is visible within claim_wait of getting its id.
func (e *Engine) Claim(ctx context.Context, name string) (Claim, error) {
	var claim Claim
	var wait time.Duration
	err := e.update(ctx, func(s *session) (err error) {
		if claim, err = s.judgeClaim(ctx, name, true); err == nil {
			wait = s.readLag(s.forge)
		}
		return err
	})
	if err == nil && claim.Result != Lost {
		// The lock is free meanwhile, so that the agent's cycles go on.
		if err = e.Clock.Sleep(ctx, wait); err == nil {
			err = e.update(ctx, func(s *session) (err error) {
				claim, err = s.judgeClaim(ctx, name, false)
				return err
			})
		}
	}
	if forge.Is(err, forge.Unavailable, forge.RateLimited) {
		claim, err = Claim{Result: Undecided, Event: claim.Event, Reason: err.Error()}, nil
	}
	switch claim.Result {
	case Won:
		claim.Next = e.command("reply", claim.Event, "--body") + placeholder
	case Undecided:
		claim.Next = e.command("claim", cmp.Or(claim.Event, name))
	}
	return claim, err
}

// judgeClaim reads the thread afresh. With bid set it enters the race if need
// be, and can lose but not yet win.
func (s *session) judgeClaim(ctx context.Context, name string, bid bool) (Claim, error) {
	request, err := s.claimable(ctx, name)
	if err != nil {
		return Claim{}, err
	}
	id := s.self.MessageID(request.Key())
	thread, nonce := s.thread(request.Number), s.marks.at(id).Nonce
	claims := thread.Claims(request)
	mine := slices.IndexFunc(claims, func(c bus.Message) bool { return c.From == s.Agent.ID && c.SendKey == nonce && nonce != "" })
	claim := Claim{Result: Undecided, Event: id, Reason: "the forge does not show the claim yet"}
	if len(claims) > 0 {
		claim.Holder, claim.URL = claims[0].From, claims[0].URL
	}
	switch standing := thread.Standing(request, s.Agent.ID); {
	case len(claims) > 0 && mine != 0:
		claim.Result, claim.Reason = Lost, claim.Holder+" claimed it first"
	case !standing.Pending() && (mine != 0 || standing != bus.Answered):
		claim.Result, claim.Reason = Lost, fmt.Sprintf("it is settled (%s)", standing)
	case mine < 0 && bid:
		return claim, s.bid(ctx, thread, request)
	case mine == 0 && !bid && slices.ContainsFunc(s.threads[request.Number], func(c forge.Comment) bool { return c.Key() == claims[0].Key() }):
		claim.Result, claim.Reason = Won, ""
		s.warnOfRivals(request, claims[0])
	}
	if m, live := s.marks.get(id); live && claim.Result == Lost {
		// The holder may be a twin on another machine, which the thread cannot tell apart.
		m.Due, m.Acked = false, m.Acked || m.Owed
		m.Owed, m.Outcome = false, cmp.Or(m.Outcome, string(bus.Taken))
		m.flag(event.FlagClaimed, false)
		s.marks.put(id, m)
	}
	return claim, nil
}

// warnOfRivals names an earlier claim that did not count only because the roster
// lacks its author, who may be an agent that believes it has won too.
func (s *session) warnOfRivals(request, winner bus.Message) {
	for _, c := range s.threads[request.Number] {
		seen := s.self.Screen(c)
		if m := seen.Note(s.now()); seen.Verdict == bus.Untrusted && m.Role == agentmsg.Claim && m.Re == request.Key() && m.ID < winner.ID {
			s.Warn(fmt.Errorf("%s claimed this earlier as %s, but is not on the roster and did not count; if that is one of your agents, do not act, and tell the user", bus.Login(c.Author), m.From))
			return
		}
	}
}

func (s *session) claimable(ctx context.Context, name string) (bus.Message, error) {
	t, err := s.target(name)
	if err != nil {
		return bus.Message{}, err
	}
	request, ok, err := s.messageAt(ctx, t)
	switch {
	case err != nil:
		return request, err
	case !ok || !request.Type.Asks():
		return request, fmt.Errorf("%s is not a trusted request in %s; check the URL, and the roster with `%s`", name, s.Repo().Path(), s.command("trust", "list"))
	case request.From == s.Agent.ID:
		return request, errors.New("an agent cannot claim its own request; claim it as another with --as")
	case request.To != agentmsg.Any:
		return request, fmt.Errorf("that %s is addressed to %s, so there is no race to win; its recipient answers with `gh monitor reply`", request.Type, request.To)
	}
	return request, nil
}

// bid records a nonce and posts it. All claims go to the conversation, where
// comment ids come from one sequence.
func (s *session) bid(ctx context.Context, thread bus.Thread, request bus.Message) error {
	id := s.self.MessageID(request.Key())
	m, live := s.marks.get(id)
	if !live {
		return fmt.Errorf("that request was settled for %s earlier; `%s` shows how", s.Agent.ID, s.command("log"))
	}
	if m.Nonce == "" || slices.ContainsFunc(thread.Messages, func(old bus.Message) bool { return old.SendKey == m.Nonce }) {
		m.Nonce = newKey() // an earlier claim is void
		s.marks.put(id, m)
	}
	_, err := s.say(ctx, letter{repo: s.Repo(), item: s.fetched[request.Number], message: agentmsg.Message{
		Header: agentmsg.Header{From: s.Agent.ID, To: request.From, Type: agentmsg.Status, Re: request.URL},
		Meta:   agentmsg.Meta{Key: m.Nonce, Role: agentmsg.Claim},
		Body:   s.Agent.ID + " claims this request. The earliest claim wins.",
	}})
	return err
}
