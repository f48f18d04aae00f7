package messaging

import (
	"context"
	"fmt"
	"slices"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// Peer is another agent in the conversation on one item.
type Peer struct {
	Number int
	ID     string
}

// StopPlan is what an agent must do in its threads in order to stop.
type StopPlan struct {
	// Finished lists the peers to send a done message to.
	Finished []Peer
	// Unlabel lists the items on which it holds a label.
	Unlabel []int
	// Unrecorded lists the requests to the agent that no cycle has recorded yet.
	Unrecorded []bus.Message
	// Abandon lists the requests whose senders must be notified that the agent will not answer.
	Abandon []bus.Message
	// Held lists the accepted handoffs of pull requests that are still open.
	Held []bus.Message
}

// PlanStop reads the threads that the agent takes part in, and returns what it must do there before it stops.
// It skips a thread if its item or repository is gone.
func (m *Messenger) PlanStop(ctx context.Context) (plan StopPlan, err error) {
	numbers := m.view().ThreadNumbers()
	for key := range m.view().Labels.All() {
		numbers = append(numbers, store.ItemNumber(key))
	}
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		if err := m.planStopOn(ctx, number, &plan); err != nil && !forge.Is(err, forge.NotFound) {
			return plan, fmt.Errorf("#%d: %w", number, err)
		}
	}
	return plan, nil
}

func (m *Messenger) planStopOn(ctx context.Context, number int, plan *StopPlan) error {
	me := m.agent.ID
	labels := m.view().Labels.At(store.ItemKey(number))
	if labels == (store.LabelState{}) && !m.view().Thread(number).Holds(me) {
		return nil
	}
	if err := m.connect(ctx); err != nil {
		return err
	}

	item, err := m.fetcher.item(ctx, number)
	if err != nil {
		return err
	}
	if _, err := m.refreshThread(ctx, target{number: number}); err != nil {
		return err
	}

	thread := m.view().Thread(number)
	if labels.Awaiting || labels.Blocked || awaitsAnswer(m.view(), thread, me) {
		plan.Unlabel = append(plan.Unlabel, number)
	}

	for _, request := range slices.DeleteFunc(thread.Owed(me), m.ignores) {
		id := m.self.MessageID(request.Key())
		recorded, err := inbox.Find(m.view(), id)
		if err != nil {
			return err
		}
		if len(recorded) == 0 {
			plan.Unrecorded = append(plan.Unrecorded, request)
		}
		if m.wouldLeaveWaiting(thread, request, recorded[id]) {
			plan.Abandon = append(plan.Abandon, request)
		}
	}

	handoff, accepted := thread.AcceptedHandoff(me)
	switch {
	case !item.Open:
	case accepted && item.Pull:
		plan.Held = append(plan.Held, handoff)
	case !m.view().Agent.Archived:
		for _, peer := range thread.Finished(me) {
			plan.Finished = append(plan.Finished, Peer{Number: number, ID: peer})
		}
	}
	return nil
}

// wouldLeaveWaiting reports whether the sender of an open request would be left waiting if the agent stopped
// without saying so. en is the request's entry, if it has one.
func (m *Messenger) wouldLeaveWaiting(thread bus.Thread, request bus.Message, en inbox.Entry) bool {
	me := m.agent.ID
	_, claimed := thread.Winner(request)
	switch {
	case m.view().Agent.Archived:
		return false
	case claimed:
		// Releasing a claim on work that is done would have it done twice. And a claim
		// that this log did not post may be that of the same id on another machine.
		return holdsClaim(thread, request, me, en) && en.Outcome != watch.Fixed
	case en.Acknowledged():
		return false
	case request.To != agentmsg.Any:
		return true
	}

	tookPart := slices.ContainsFunc(thread.Conversation(request), func(message bus.Message) bool {
		return message.From == me
	})
	return tookPart || !m.othersMayAnswer(thread, request)
}

// othersMayAnswer reports whether another agent could still answer a request to any.
func (m *Messenger) othersMayAnswer(thread bus.Thread, request bus.Message) bool {
	// Derived agents ignore requests to any.
	notListening := slices.Concat(m.archivedAgents(), derivedPeers(m.agent))
	return m.self.Roster.HasAnyID() || slices.ContainsFunc(otherAgents(m.agent), func(id string) bool {
		return request.For(id) && thread.Standing(request, id).Pending() && !slices.Contains(notListening, id)
	})
}

// Abandon posts that no answer will come to a request in StopPlan.Abandon, and returns the URL. Readers that
// do not know of abandonment see a decline, which also releases a claim.
func (m *Messenger) Abandon(ctx context.Context, request bus.Message) (url string, err error) {
	me := m.agent.ID
	body := fmt.Sprintf("%s is stopping, and has not finished this %s. It still needs someone.", me, request.Type)
	if _, claimed := m.view().Thread(request.Number).Winner(request); claimed {
		body += " The claim on it is released."
	}
	return m.postOnStop(ctx, request.Number, "tell "+request.From+" that no answer will come", outgoingComment{
		replyTo: &request.Ref,
		message: agentmsg.Message{
			Header: agentmsg.Header{From: me, To: request.From, Type: agentmsg.Response, Re: request.URL},
			Meta:   agentmsg.Meta{Role: agentmsg.Decline, Abandoned: true},
			Body:   body,
		},
	})
}

// PostDone posts a done message to a peer in StopPlan.Finished, and returns its URL.
func (m *Messenger) PostDone(ctx context.Context, number int, peer string) (url string, err error) {
	me := m.agent.ID
	return m.postOnStop(ctx, number, "send done", outgoingComment{message: agentmsg.Message{
		Header: agentmsg.Header{From: me, To: peer, Type: agentmsg.Done},
		Meta:   agentmsg.Meta{Role: agentmsg.Stopping},
		Body:   me + " is stopping. Every request between us here has been answered. One that crosses this message stays open.",
	}})
}

// postOnStop posts one of a stopping agent's messages. If the thread accepts no more comments, it warns and
// returns no URL. purpose describes the message in that warning.
func (m *Messenger) postOnStop(
	ctx context.Context, number int, purpose string, out outgoingComment,
) (url string, err error) {
	out.repo = m.agent.Repo()
	out.item, err = m.fetcher.item(ctx, number)
	if err == nil {
		url, err = m.postMessage(ctx, out)
	}
	if forge.Is(err, forge.Forbidden, forge.NotFound) {
		m.agent.Warn(fmt.Errorf("could not %s on #%d: %w", purpose, number, err))
	} else if err != nil {
		return url, fmt.Errorf("#%d: %w", number, err)
	}
	return url, nil
}

// ReportUnfinishedWork puts into the user's inbox the unfinished work that no other agent knows of: the pull requests
// that the agent took over, the questions that it leaves unanswered, and the requests that it could not
// abandon.
func (m *Messenger) ReportUnfinishedWork(tx *store.Tx, plan StopPlan) {
	if tx.Agent.Archived {
		return
	}
	for _, handoff := range plan.Held {
		inbox.Add(tx, m.self.Dropped(handoff, tx.Now), inbox.Routing{ToUser: true})
	}
	for _, en := range inbox.List(tx.View, inbox.Entry.Unanswered) {
		if en.Event.To != agentmsg.Any || en.Current().Has(event.FlagClaimed) {
			inbox.ReportNeglect(tx, en.Event.ID)
		}
	}
}

// QueueLabelRemoval queues the label updates of an agent that is being archived.
func (plan StopPlan) QueueLabelRemoval(tx *store.Tx) {
	for _, number := range plan.Unlabel {
		queueLabels(tx, number)
	}
}

// LabelsRemoved reports whether the updates that QueueLabelRemoval queued have all been made.
func (plan StopPlan) LabelsRemoved(v *store.View) bool {
	return !slices.ContainsFunc(plan.Unlabel, func(number int) bool { return v.Effects.Has(labelEffectKey(number)) })
}

// RestoreLabels queues the labels of an agent that comes back from the archive.
func RestoreLabels(tx *store.Tx, me string) {
	for _, number := range tx.ThreadNumbers() {
		if len(tx.Thread(number).Awaited(me)) > 0 {
			tx.Labels.Edit(store.ItemKey(number), func(labels *store.LabelState) { labels.Awaiting = true })
			queueLabels(tx, number)
		}
	}
}
