package messaging

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/settings"
)

// meetStopCondition records that the condition in the setting until is met, and reports it once.
func (m *member) meetStopCondition(tx *store.Tx, why string) {
	until := m.agent.Profile.Until
	if until == "" || tx.Agent.Stopped == until {
		return
	}
	tx.Agent.Stopped = until
	inbox.Add(tx, event.Event{
		ID:       m.self.EventID("stopped", m.agent.ID, fmt.Sprint(tx.Agent.Seq)),
		Type:     event.Stopped,
		Time:     tx.Now,
		Repo:     m.agent.Repo().String(),
		Audience: event.Agent,
		Summary:  "the stop condition is met: " + why,
		Reason:   until,
	}, inbox.ToAgent)
}

// recordAwaitedDone looks among the events after seq for the done message that the setting until waits for. The
// stop condition is then met at the end of the poll. A done message from before init is ignored: the
// look-back may bring one, but it was meant for an earlier agent.
func (m *member) recordAwaitedDone(tx *store.Tx, seq int64) {
	who, waitsForDone := strings.CutPrefix(m.agent.Profile.Until, settings.UntilDone)
	if !waitsForDone {
		return
	}
	started := tx.Agent.Started.Add(m.schedule.ClockOffset - m.agent.Profile.Overlap)
	isNewDone := func(en inbox.Entry) bool { return en.Seq > seq && en.Event.Type == event.Done }
	for _, en := range inbox.List(tx.View, isNewDone) {
		if (who == en.Event.From || who == agentmsg.Any) && !en.Event.Time.Before(started) {
			tx.Agent.DoneFrom = en.Event.From
		}
	}
}

// checkAllClosed meets the stop condition "closed" if no watched item is open any more.
func (m *member) checkAllClosed(ctx context.Context) error {
	allClosed := func(v *store.View) bool {
		return !slices.ContainsFunc(slices.Collect(v.Items.Values()), store.Item.Watched)
	}
	until, row := m.agent.Profile.Until, m.view().Agent
	if until != settings.UntilClosed || row.Stopped == until || !row.SawItem || !allClosed(m.view()) {
		return nil
	}

	// The first poll may not have listed them all.
	open, err := m.fetcher.client.Bus.OpenItems(ctx, m.fetcher.repo, maxOpenItems)
	if err != nil {
		return err
	}
	return m.update(ctx, func(tx *store.Tx) {
		for _, item := range open {
			m.recordItem(tx, item)
		}
		if allClosed(tx.View) {
			m.meetStopCondition(tx, "every watched item is closed")
		}
	})
}
