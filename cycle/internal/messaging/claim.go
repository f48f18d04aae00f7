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

// Claim is the result of an attempt to claim a request.
type Claim struct {
	Result string `json:"result"`
	Event  string `json:"event,omitempty"`
	Holder string `json:"holder,omitempty"`
	URL    string `json:"url,omitempty"` // of the winning claim
	Reason string `json:"reason,omitempty"`
	Next   string `json:"next,omitempty"`
}

// TryClaim tries to win a request that is addressed to any agent. It posts a claim, waits until earlier
// claims must have become visible, and reads the thread again. The trusted claim with the lowest comment id
// wins.
func TryClaim(ctx context.Context, a *agent.Agent, name string) (Claim, error) {
	claim, err := evaluateClaim(ctx, a, name, true)
	needsUser := claim.Next != "" // only a change to the roster can decide it
	if err == nil && claim.Result != Lost && !needsUser {
		client, _ := a.Client(a.Repo().Host) // it has just been used
		// No lock is held meanwhile, so that the agent's cycles go on.
		err = a.Clock.Sleep(ctx, readLag(a, client))
		if err == nil {
			claim, err = evaluateClaim(ctx, a, name, false)
		}
	}
	if forge.Is(err, forge.Unavailable, forge.RateLimited) {
		return Claim{Result: Undecided, Event: claim.Event, Reason: err.Error()}, nil
	}
	return claim, err
}

// evaluateClaim reads the thread again and returns the state of the agent's claim. On the first of the two reads
// it posts a claim if the request has none, and the result can be Lost but not yet Won.
func evaluateClaim(ctx context.Context, a *agent.Agent, name string, firstRead bool) (Claim, error) {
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
	if earlier, found := m.untrustedWinner(request, m.self.Roster.Has); found {
		login := bus.Login(earlier.Comment.Author)
		claim.Holder, claim.URL = "", ""
		claim.Reason = fmt.Sprintf("%s claimed it first as %s, an id that the roster does not pair with that login; "+
			"ask the user to trust it, or to delete %s", login, earlier.Message.From, earlier.Comment.URL)
		claim.Next = a.Command("trust", "add", login+"="+earlier.Message.From)
		return claim, nil
	}
	if firstRead && !claimed {
		return claim, m.postClaim(ctx, thread, request)
	}

	_, shown := findComment(m.fetcher.threads[request.Number], winner.Key())
	if claimed && shown && !firstRead {
		claim.Result, claim.Reason = Won, ""
		m.warnOfUntrustedClaim(request)
	}
	return claim, nil
}

// holdsClaim reports whether the winning claim on a request is the one that this log has posted.
func holdsClaim(thread bus.Thread, request bus.Message, me string, en inbox.Entry) bool {
	winner, _ := thread.Winner(request)
	return winner.From == me && en.ClaimKey != "" && winner.SendKey == en.ClaimKey
}

// whyLost returns the reason that the agent cannot work on a request, or "" if it still may.
func whyLost(thread bus.Thread, request bus.Message, me string, en inbox.Entry) string {
	winner, claimed := thread.Winner(request)
	switch standing := thread.Standing(request, me); {
	case claimed && !holdsClaim(thread, request, me, en) && standing != bus.Withdrawn:
		return winner.From + " claimed it first"
	case standing == bus.Answered, en.Outcome == watch.Fixed:
		return me + " has done it already"
	case !standing.Pending():
		return fmt.Sprintf("it is already closed (%s)", standing)
	}
	return ""
}

// untrustedWinner returns the untrusted claim that would have won a request if the logins that counts accepts
// were trusted, if there is such a claim. Its author may be an agent that believes it has won.
func (m *Messenger) untrustedWinner(request bus.Message, counts func(login string) bool) (bus.ParsedComment, bool) {
	untrusted := map[string]bus.ParsedComment{}
	messages := m.view().Thread(request.Number).All()
	for _, c := range m.fetcher.threads[request.Number] {
		parsed := m.self.Screen(c)
		if parsed.Verdict == bus.Untrusted && counts(c.Author) && !m.view().Messages.Has(c.Key()) {
			untrusted[c.Key()] = parsed
			messages = append(messages, parsed.Note(m.agent.Now()))
		}
	}
	winner, _ := bus.NewThread(messages...).Winner(request)
	parsed, ok := untrusted[winner.Key()]
	return parsed, ok
}

// warnOfUntrustedClaim warns of an earlier claim from a login that is not on the roster. Such a claim does not
// block the agent, since otherwise anyone could stop all exclusive work.
func (m *Messenger) warnOfUntrustedClaim(request bus.Message) {
	if earlier, found := m.untrustedWinner(request, func(string) bool { return true }); found {
		m.agent.Warn(fmt.Errorf("%s claimed this earlier as %s, but is not on the roster and did not count; "+
			"if that is one of your agents, do not act, and tell the user",
			bus.Login(earlier.Comment.Author), earlier.Message.From))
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

// postClaim posts a claim, after recording a random key by which the agent recognises it as its own. A claim
// is never an inline comment, because only the ids of conversation comments can be compared with each other.
func (m *Messenger) postClaim(ctx context.Context, thread bus.Thread, request bus.Message) error {
	me, id := m.agent.ID, m.self.MessageID(request.Key())
	en, live := inbox.Get(m.view(), id)
	if !live {
		return fmt.Errorf("that request was settled for %s earlier; `%s` shows how", me, m.agent.Command("log"))
	}

	key := en.ClaimKey
	keyAlreadyPosted := slices.ContainsFunc(thread.Messages, func(old bus.Message) bool { return old.SendKey == key })
	if key == "" || keyAlreadyPosted {
		key = agent.RandomKey(keyLength)
		if err := m.update(ctx, func(tx *store.Tx) { inbox.SetClaimKey(tx, id, key) }); err != nil {
			return err
		}
	}

	claim := agentmsg.Message{
		Header: agentmsg.Header{From: me, To: request.From, Type: agentmsg.Status, Re: request.URL},
		Meta:   agentmsg.Meta{Key: key, Role: agentmsg.Claim},
	}
	_, err := m.postMessage(ctx, outgoingComment{
		repo:    m.agent.Repo(),
		item:    m.fetcher.items[request.Number],
		message: claim,
	})
	return err
}
