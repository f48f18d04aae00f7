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

// queueLabelsFor queues the label update that follows from a message that the agent has sent. If the update
// only adds one label, it returns that label.
func queueLabelsFor(tx *store.Tx, number int, sent agentmsg.Message) (add string) {
	old := tx.Labels.At(store.ItemKey(number))
	asks := sent.Type.Asks() || sent.Role == agentmsg.Question
	tx.Labels.Put(store.ItemKey(number), store.LabelState{
		Awaiting:     old.Awaiting || asks,
		Blocked:      old.Blocked || sent.Blocked,
		Participated: old.Participated || sent.Type.Asks() || sent.Type == agentmsg.Response,
	})

	mayEndAWait := !asks && (sent.Type == agentmsg.Response || sent.Type == agentmsg.Done || sent.Role == agentmsg.Cancel)
	switch {
	case tx.Effects.Has(labelEffectKey(number)), old.Blocked && !sent.Blocked, mayEndAWait:
		// A label may have to be removed, which takes a full update.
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

	// If the log was lost, the thread shows which labels the agent had asked for.
	labels.Awaiting = labels.Awaiting || awaits
	labels.Blocked = labels.Blocked || isBlocked(tx.View, thread, me)
	switch {
	case !labels.Awaiting, awaits && item.Awaiting:
		// The label is not this agent's concern, or is right.
	case !awaits && !item.Awaiting && itemIsCurrent:
		labels.Awaiting = false
	default:
		queueLabels(tx, number)
	}

	if tx.Labels.Has(key) || labels != (store.LabelState{}) {
		tx.Labels.Put(key, labels)
	}
}

// syncLabels adds and removes an item's agent/* labels to match its thread, and returns the agent's new label
// state.
func (m *Messenger) syncLabels(ctx context.Context, number int) (*store.LabelState, error) {
	item, err := m.fetcher.item(ctx, number)
	if err != nil {
		return nil, err
	}

	thread, err := m.fullThread(ctx, number)
	if err != nil {
		return nil, err
	}

	wanted := thread.Labels(m.archivedAgents())
	own := m.view().Labels.At(store.ItemKey(number))
	blocked := isBlocked(m.view(), thread, m.agent.ID)

	// A label that the agent has just added may not show in the read yet. And someone who writes headers by
	// hand sets the blocked label with no trace in the thread, so only the blocked agent adds or removes that
	// one.
	rules := []struct {
		label             string
		mayAdd, mayRemove bool
	}{
		{label: bus.AwaitingLabel, mayAdd: true, mayRemove: own.Awaiting || hasLabel(item, bus.AwaitingLabel)},
		{label: bus.BlockedLabel, mayAdd: blocked, mayRemove: own.Blocked},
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

	own.Awaiting = awaitsAnswer(m.view(), thread, m.agent.ID)
	own.Blocked = blocked
	return &own, nil
}

// fullThread returns every trusted message on an item, including those between other agents.
func (m *Messenger) fullThread(ctx context.Context, number int) (bus.Thread, error) {
	comments, err := m.thread(ctx, number)
	if err == nil {
		comments, err = m.withDescription(ctx, number, comments)
	}
	parsedComments := make([]bus.ParsedComment, len(comments))
	for i, c := range comments {
		parsedComments[i] = m.parseComment(c)
	}
	self := people.WithPeers(m.agent, m.self, parsedComments)
	return self.LabelThread(m.view().Thread(number), parsedComments), err
}

// archivedAgents lists the repository's agents that this machine knows to be archived.
func (m *Messenger) archivedAgents() (ids []string) {
	ids = archivedPeers(m.agent, func(string) bool { return true })
	if m.view().Agent.Archived {
		ids = append(ids, m.agent.ID)
	}
	return ids
}
