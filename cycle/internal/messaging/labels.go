package messaging

import (
	"context"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/internal/people"
	"gh-monitor/cycle/internal/store"
)

// awaitsAnswer reports whether the agent waits for a response, or for the answer to its question.
func awaitsAnswer(v *store.View, thread bus.Thread, me string) bool {
	parked := slices.ContainsFunc(thread.Owed(me), func(request bus.Message) bool {
		return thread.Standing(request, me) == bus.Parked
	})
	return !v.Agent.Archived && (parked || len(thread.Awaited(me)) > 0)
}

// isBlocked reports whether the agent's last message in a thread says that it is blocked.
func isBlocked(v *store.View, thread bus.Thread, me string) bool {
	for _, message := range slices.Backward(thread.Messages) {
		if message.From == me {
			return message.Blocked && !v.Agent.Archived
		}
	}
	return false
}

// queueLabelsFor queues the labels that a message of the agent's calls for. If
// all it takes is to add one, it returns that label.
func queueLabelsFor(tx *store.Tx, number int, sent agentmsg.Message) (add string) {
	old := tx.Labels.At(store.ItemKey(number))
	asks := sent.Type.Asks() || sent.Role == agentmsg.Question
	tx.Labels.Put(store.ItemKey(number), store.LabelState{
		Awaiting: old.Awaiting || asks,
		Blocked:  old.Blocked || sent.Blocked,
		Spoke:    old.Spoke || sent.Type.Asks() || sent.Type == agentmsg.Response,
	})

	mayEndAWait := !asks && (sent.Type == agentmsg.Response || sent.Type == agentmsg.Done || sent.Role == agentmsg.Cancel)
	switch {
	case tx.Effects.Has(labelEffectKey(number)), old.Blocked && !sent.Blocked, mayEndAWait:
	case asks:
		add = bus.AwaitingLabel
	case sent.Blocked:
		add = bus.BlockedLabel
	default:
		return ""
	}
	queueLabels(tx, number)
	return add
}

// checkLabels queues an update if an item's awaiting label seems wrong. It makes no request.
func checkLabels(tx *store.Tx, me string, number int) {
	key := store.ItemKey(number)
	labels, item := tx.Labels.At(key), tx.Items.At(key)
	if tx.Effects.Has(labelEffectKey(number)) || labels.Denied {
		return
	}
	thread := tx.Thread(number)
	awaits := awaitsAnswer(tx.View, thread, me)
	itemIsCurrent := len(thread.Messages) == 0 || !item.Updated.Before(thread.Messages[len(thread.Messages)-1].Posted)

	// The thread gives back a part in the labels that was lost with the log.
	labels.Awaiting = labels.Awaiting || awaits
	labels.Blocked = labels.Blocked || isBlocked(tx.View, thread, me)
	switch {
	case !labels.Awaiting, awaits && item.Awaiting:
	case !awaits && !item.Awaiting && itemIsCurrent:
		labels.Awaiting = false
	default:
		queueLabels(tx, number)
	}
	if tx.Labels.Has(key) || labels != (store.LabelState{}) {
		tx.Labels.Put(key, labels)
	}
}

// syncLabels gives an item the agent/* labels that its thread calls for, and
// returns the agent's part in them.
func (m *Messenger) syncLabels(ctx context.Context, number int) (*store.LabelState, error) {
	item, err := m.fetcher.item(ctx, number)
	if err != nil {
		return nil, err
	}
	thread, err := m.everyonesThread(ctx, number)
	if err != nil {
		return nil, err
	}
	wanted := thread.Labels(m.archivedAgents())
	own := m.view().Labels.At(store.ItemKey(number))
	blocked := isBlocked(m.view(), thread, m.agent.ID)

	// The agent's own label may be too new for the read to show. And one who writes
	// headers by hand sets the blocked label with no trace in the thread, so only
	// the blocked agent puts that one on or takes it off.
	rules := []struct {
		label             string
		mayAdd, mayRemove bool
	}{
		{bus.AwaitingLabel, true, own.Awaiting || hasLabel(item, bus.AwaitingLabel)},
		{bus.BlockedLabel, blocked, own.Blocked},
	}
	for _, rule := range rules {
		switch want := slices.Contains(wanted, rule.label); {
		case want && rule.mayAdd && !hasLabel(item, rule.label):
			err = m.fetcher.client.Bus.AddLabel(ctx, m.fetcher.repo, number, rule.label)
		case !want && rule.mayRemove:
			err = m.fetcher.client.Bus.RemoveLabel(ctx, m.fetcher.repo, number, rule.label)
		}
		if err != nil {
			return nil, err
		}
	}

	own.Awaiting, own.Blocked = awaitsAnswer(m.view(), thread, m.agent.ID), blocked
	return &own, nil
}

// everyonesThread returns every trusted message on an item, other agents' too.
func (m *Messenger) everyonesThread(ctx context.Context, number int) (bus.Thread, error) {
	comments, err := m.thread(ctx, number)
	if err == nil {
		comments, err = m.withDescription(ctx, number, comments)
	}
	sightings := make([]bus.ParsedComment, len(comments))
	for i, c := range comments {
		sightings[i] = m.screenComment(c)
	}
	self := people.WithPeers(m.agent, m.self, sightings)
	return self.LabelThread(m.view().Thread(number), sightings), err
}

// archivedAgents lists the repository's agents that this machine knows to be archived.
func (m *Messenger) archivedAgents() (ids []string) {
	ids = archivedPeers(m.agent, func(string) bool { return true })
	if m.view().Agent.Archived {
		ids = append(ids, m.agent.ID)
	}
	return ids
}
