package cycle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

// Bounds on effects. None of them ever holds up a delivery.
const (
	maxEffectsAtOnce = 100
	maxQueuedEffects = 500
	maxAttempts      = 12
	// promptAttempts are made in consecutive cycles, and are all that a refusal gets.
	promptAttempts = 3
)

// effectRow is a write to the forge that is still to be made: a 👀 on Comment,
// or else the labels of item Number.
type effectRow struct {
	Comment *forge.Ref `json:"comment,omitempty"`
	Number  int        `json:"number"`
	// Add is a label that is known to be due, which saves reading the thread on
	// the first attempt.
	Add      string    `json:"-"`
	Attempts int       `json:"attempts,omitempty"`
	After    time.Time `json:"after,omitzero"`
}

// stakeRow is the agent's part in an item's labels and conversations.
type stakeRow struct {
	Awaiting bool `json:"awaiting,omitempty"` // it asked for bus.AwaitingLabel
	Blocked  bool `json:"blocked,omitempty"`
	Denied   bool `json:"denied,omitempty"` // the forge would not let it set labels
	Spoke    bool `json:"spoke,omitempty"`  // it may own a conversation here
}

func (s *state) queueEyes(comment forge.Ref) {
	if s.effects.size() < maxQueuedEffects {
		s.effects.put("eyes "+comment.Key(), effectRow{Comment: &comment, Number: comment.Number})
	}
}

func labelEffect(number int) string { return "labels " + itemKey(number) }

func (s *state) queueLabels(number int) {
	s.effects.put(labelEffect(number), effectRow{Number: number})
}

// runEffects makes the writes that are due. They must have been committed.
func (s *session) runEffects(ctx context.Context) {
	var due []string
	for key, effect := range s.effects.all() {
		if !effect.After.After(s.now()) {
			due = append(due, key)
		}
	}
	if len(due) == 0 || s.connect(ctx) != nil {
		return
	}
	slices.SortStableFunc(due, func(a, b string) int { return cmp.Compare(s.effects.at(a).Attempts, s.effects.at(b).Attempts) })
	for _, key := range due[:min(len(due), maxEffectsAtOnce)] {
		effect := s.effects.at(key)
		var what string
		var err error
		if effect.Comment != nil {
			what, err = "mark "+effect.Comment.URL, s.forge.Bus.Mark(ctx, s.Repo(), *effect.Comment)
		} else {
			what, err = fmt.Sprintf("update the labels of #%d", effect.Number), s.syncLabels(ctx, effect)
		}
		switch {
		case err == nil, effect.Comment != nil && forge.Is(err, forge.NotFound):
			s.effects.drop(key)
		case ctx.Err() != nil, forge.Is(err, forge.RateLimited):
			return
		default:
			s.Warn(fmt.Errorf("could not %s: %w", what, err))
			s.retryLater(key, effect, err)
			if forge.Is(err, forge.Unavailable, forge.LoginNeeded) {
				return
			}
		}
	}
}

func (s *session) retryLater(key string, effect effectRow, err error) {
	refused := !forge.Is(err, forge.Unavailable, forge.LoginNeeded)
	if s.outage && !refused {
		return // an outage uses up no attempts, however long it lasts
	}
	effect.Attempts++
	if effect.Attempts >= maxAttempts || refused && effect.Attempts >= promptAttempts {
		s.effects.drop(key)
		if stake, ok := s.stakes.get(itemKey(effect.Number)); ok && effect.Comment == nil {
			stake.Denied = refused
			s.stakes.put(itemKey(effect.Number), stake)
		}
		return
	}
	if effect.Add = ""; effect.Attempts >= promptAttempts {
		effect.After = s.now().Add(forge.Backoff(effect.Attempts-promptAttempts+1, time.Minute, time.Hour))
	}
	s.effects.put(key, effect)
}

// syncLabels gives an item the agent/* labels that its thread calls for.
func (s *session) syncLabels(ctx context.Context, effect effectRow) error {
	if effect.Add != "" {
		return s.forge.Bus.AddLabel(ctx, s.Repo(), effect.Number, effect.Add)
	}
	item, err := s.item(ctx, effect.Number)
	if err != nil {
		return err
	}
	t, err := s.wholeThread(ctx, effect.Number)
	if err != nil {
		return err
	}
	wanted := t.Labels(s.departed())
	stake, staked := s.stakes.get(itemKey(item.Number))
	// The agent's own label may be too new for the read to show. And one who
	// writes headers by hand sets the blocked label with no trace in the thread,
	// so only the blocked agent puts that one on or takes it off.
	removable := map[string]bool{bus.AwaitingLabel: stake.Awaiting || hasLabel(item, bus.AwaitingLabel), bus.BlockedLabel: stake.Blocked}
	for _, label := range []string{bus.AwaitingLabel, bus.BlockedLabel} {
		switch want := slices.Contains(wanted, label); {
		case err != nil:
		case want && !hasLabel(item, label) && (label == bus.AwaitingLabel || s.blocked(t)):
			err = s.forge.Bus.AddLabel(ctx, s.Repo(), item.Number, label)
		case !want && removable[label]:
			err = s.forge.Bus.RemoveLabel(ctx, s.Repo(), item.Number, label)
		}
	}
	if staked && err == nil {
		stake.Awaiting, stake.Blocked = s.awaits(t), s.blocked(t)
		s.stakes.put(itemKey(item.Number), stake)
	}
	return err
}

// wholeThread is every trusted message on an item, other agents' too.
func (s *session) wholeThread(ctx context.Context, number int) (bus.Thread, error) {
	comments, err := s.comments(ctx, number)
	var messages []bus.Message
	for _, c := range comments {
		if seen := s.self.Screen(c); seen.Verdict == bus.Trusted {
			messages = append(messages, seen.Note(time.Time{}))
		}
	}
	return bus.NewThread(append(messages, s.thread(number).All()...)...), err
}

// awaits reports whether the agent waits for a response or an answer.
func (s *session) awaits(t bus.Thread) bool {
	me := s.Agent.ID
	parked := slices.ContainsFunc(t.Owed(me), func(r bus.Message) bool { return t.Standing(r, me) == bus.Parked })
	return !s.agent.Archived && (parked || len(t.Awaited(me)) > 0)
}

func (s *session) blocked(t bus.Thread) bool {
	for _, m := range slices.Backward(t.Messages) {
		if m.From == s.Agent.ID {
			return m.Blocked && !s.agent.Archived
		}
	}
	return false
}

// departed lists the repository's agents that this machine knows to be archived.
func (s *session) departed() (ids []string) {
	if s.agent.Archived {
		ids = append(ids, s.Agent.ID)
	}
	for _, peer := range s.peers() {
		if peer.Agent.Repository.Dir == s.Agent.Repository.Dir && peer.Archived() {
			ids = append(ids, peer.Agent.ID)
		}
	}
	return ids
}

// checkLabels notices, without a request, where the awaiting label may be wrong.
func (p *busPoll) checkLabels() {
	for _, number := range slices.Sorted(maps.Keys(p.touched)) {
		stake, row := p.stakes.at(itemKey(number)), p.items.at(itemKey(number))
		if _, queued := p.effects.get(labelEffect(number)); queued || !p.touched[number] || stake.Denied {
			continue
		}
		t := p.thread(number)
		current := len(t.Messages) == 0 || !row.Updated.Before(t.Messages[len(t.Messages)-1].Posted)
		awaits := p.awaits(t)
		// The thread gives back a stake that was lost with the log.
		if stake.Awaiting, stake.Blocked = stake.Awaiting || awaits, stake.Blocked || p.blocked(t); stake != (stakeRow{}) {
			p.stakes.put(itemKey(number), stake)
		}
		switch {
		case !stake.Awaiting, awaits && row.Awaiting:
		case !awaits && !row.Awaiting && current:
			stake.Awaiting = false
			p.stakes.put(itemKey(number), stake)
		default:
			p.queueLabels(number)
		}
	}
}
