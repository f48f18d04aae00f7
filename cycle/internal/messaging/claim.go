package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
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

// TryClaim tries to win a request to any. It posts a claim, waits out the forge's
// lag, and reads the thread again. The lowest trusted comment id wins.
func TryClaim(ctx context.Context, a *agent.Agent, name string) (Claim, error) {
	claim, err := judgeClaim(ctx, a, name, true)
	needsUser := claim.Next != "" // only a change to the roster can decide it
	if err == nil && claim.Result != Lost && !needsUser {
		client, _ := a.Client(a.Repo().Host) // it has just been used
		// No lock is held meanwhile, so that the agent's cycles go on.
		if err = a.Clock.Sleep(ctx, readLag(a, client)); err == nil {
			claim, err = judgeClaim(ctx, a, name, false)
		}
	}
	if forge.Is(err, forge.Unavailable, forge.RateLimited) {
		return Claim{Result: Undecided, Event: claim.Event, Reason: err.Error()}, nil
	}
	return claim, err
}

// judgeClaim reads the thread afresh. When entering, it posts a claim if the
// agent has none, and can lose but not yet win.
func judgeClaim(ctx context.Context, a *agent.Agent, name string, entering bool) (Claim, error) {
	unlock, err := a.LockPolling(ctx)
	if err != nil {
		return Claim{}, err
	}
	defer unlock()

	m := New(a)
	request, err := m.claimableRequest(ctx, name)
	if err != nil {
		return Claim{}, err
	}
	id := m.self.MessageID(request.Key())
	en, _ := inbox.Get(m.view(), id)
	thread := m.view().Thread(request.Number)
	winner, claimed := thread.Winner(request)
	claim := Claim{Result: Undecided, Event: id, Reason: "the forge does not show the claim yet"}
	if !thread.Withdrawn(request) {
		claim.Holder, claim.URL = winner.From, winner.URL
	}

	if reason := whyLost(thread, request, a.ID, en); reason != "" {
		claim.Result, claim.Reason = Lost, reason
		return claim, m.update(ctx, func(tx *store.Tx) { inbox.LoseClaim(tx, id) })
	}
	if rival, ahead := m.untrustedWinner(request, m.self.Roster.Has); ahead {
		login := bus.Login(rival.Comment.Author)
		claim.Holder, claim.URL = "", ""
		claim.Reason = fmt.Sprintf("%s claimed it first as %s, an id that the roster does not pair with that login; "+
			"ask the user to trust it, or to delete %s", login, rival.Message.From, rival.Comment.URL)
		claim.Next = a.Command("trust", "add", login+"="+rival.Message.From)
		return claim, nil
	}
	if entering && !claimed {
		return claim, m.postClaim(ctx, thread, request)
	}
	if _, shown := findComment(m.fetcher.threads[request.Number], winner.Key()); claimed && shown && !entering {
		claim.Result, claim.Reason = Won, ""
		m.warnOfStranger(request)
	}
	return claim, nil
}

// holdsClaim reports whether the winning claim on a request is the one that this log has posted.
func holdsClaim(thread bus.Thread, request bus.Message, me string, en inbox.Entry) bool {
	winner, _ := thread.Winner(request)
	return winner.From == me && en.ClaimKey != "" && winner.SendKey == en.ClaimKey
}

// whyLost says why a request is not the agent's to work on, or is empty.
func whyLost(thread bus.Thread, request bus.Message, me string, en inbox.Entry) string {
	winner, claimed := thread.Winner(request)
	switch standing := thread.Standing(request, me); {
	case claimed && !holdsClaim(thread, request, me, en) && standing != bus.Withdrawn:
		return winner.From + " claimed it first"
	case standing == bus.Answered, en.Outcome == watch.Fixed:
		return me + " has done it already"
	case !standing.Pending():
		return fmt.Sprintf("it is settled (%s)", standing)
	}
	return ""
}

// untrustedWinner returns the claim that would hold a request if the roster trusted
// whatever some logins have posted, unless that is a trusted one. Its author may be
// an agent that believes it has won.
func (m *Messenger) untrustedWinner(request bus.Message, counts func(login string) bool) (bus.ParsedComment, bool) {
	untrusted := map[string]bus.ParsedComment{}
	messages := m.view().Thread(request.Number).All()
	for _, c := range m.fetcher.threads[request.Number] {
		if seen := m.self.Screen(c); seen.Verdict == bus.Untrusted && counts(c.Author) && !m.view().Messages.Has(c.Key()) {
			untrusted[c.Key()] = seen
			messages = append(messages, seen.Note(m.agent.Now()))
		}
	}
	winner, _ := bus.NewThread(messages...).Winner(request)
	seen, ok := untrusted[winner.Key()]
	return seen, ok
}

// warnOfStranger names an earlier claim from a login that is not on the roster. It
// blocks nothing, or anyone could stop all exclusive work.
func (m *Messenger) warnOfStranger(request bus.Message) {
	if rival, ahead := m.untrustedWinner(request, func(string) bool { return true }); ahead {
		m.agent.Warn(fmt.Errorf("%s claimed this earlier as %s, but is not on the roster and did not count; "+
			"if that is one of your agents, do not act, and tell the user", bus.Login(rival.Comment.Author), rival.Message.From))
	}
}

// claimableRequest returns the named request, if it is one that can be claimed.
func (m *Messenger) claimableRequest(ctx context.Context, name string) (bus.Message, error) {
	t, err := m.findTarget(name)
	if err != nil {
		return bus.Message{}, err
	}
	request, ok, err := m.messageAt(ctx, t)
	switch {
	case err != nil:
		return request, err
	case !ok || !request.Type.Asks():
		return request, fmt.Errorf("%s is not a trusted request in %s; check the URL, and the roster with `%s`",
			name, m.agent.Repo().Path(), m.agent.Command("trust", "list"))
	case request.From == m.agent.ID:
		return request, errors.New("an agent cannot claim its own request; claim it as another with --as")
	case request.To != agentmsg.Any:
		return request, fmt.Errorf("that %s is addressed to %s, so there is no race to win; its recipient answers with `gh monitor reply`",
			request.Type, request.To)
	}
	return request, nil
}

// postClaim records a key and posts a claim with it. All claims go to the
// conversation, where comment ids come from one sequence.
func (m *Messenger) postClaim(ctx context.Context, thread bus.Thread, request bus.Message) error {
	me, id := m.agent.ID, m.self.MessageID(request.Key())
	en, live := inbox.Get(m.view(), id)
	if !live {
		return fmt.Errorf("that request was settled for %s earlier; `%s` shows how", me, m.agent.Command("log"))
	}

	key := en.ClaimKey
	usedForAVoidClaim := slices.ContainsFunc(thread.Messages, func(old bus.Message) bool { return old.SendKey == key })
	if key == "" || usedForAVoidClaim {
		key = agent.RandomKey(keyLength)
		if err := m.update(ctx, func(tx *store.Tx) { inbox.SetClaimKey(tx, id, key) }); err != nil {
			return err
		}
	}
	_, err := m.say(ctx, outgoingComment{repo: m.agent.Repo(), item: m.fetcher.items[request.Number], message: agentmsg.Message{
		Header: agentmsg.Header{From: me, To: request.From, Type: agentmsg.Status, Re: request.URL},
		Meta:   agentmsg.Meta{Key: key, Role: agentmsg.Claim},
	}})
	return err
}
