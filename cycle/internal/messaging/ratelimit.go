package messaging

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// lastHour is the period over which the setting max_messages counts.
var lastHour = forge.Window{Period: time.Hour}

// peerKey returns the key under which posts to one peer on one item are counted. Plain replies are counted
// separately for each review thread, since one review can open dozens that all need an answer.
func (out outgoingComment) peerKey(peer string) string {
	key := fmt.Sprintf("%s#%d %s", out.repo.Key(), out.item.Number, peer)
	if to := out.replyTo; to != nil && to.Kind == forge.Inline && out.message.From == "" {
		key += " in thread " + cmp.Or(to.Place, to.Key())
	}
	return key
}

// countSent counts a post towards max_messages.
func countSent(tx *store.Tx, out outgoingComment, peer string) {
	tx.Agent.Sent++
	key := out.peerKey(peer)
	tx.RecentPosts.Put(key, append(lastHour.Recent(tx.RecentPosts.At(key), tx.Now), tx.Now))
}

// checkLoop refuses a post beyond max_messages, and notifies the user. That stops two agents that would
// otherwise answer each other for ever.
func (m *Messenger) checkLoop(ctx context.Context, out outgoingComment, peer string) error {
	sent := len(lastHour.Recent(m.view().RecentPosts.At(out.peerKey(peer)), m.agent.Now()))
	_, repeat := m.findInOutbox(out)
	if repeat || sent < m.agent.Profile.MaxMessages {
		return nil
	}

	me := m.agent.ID
	e := event.Event{
		ID:       m.self.EventID("loop", me, out.peerKey(peer), fmt.Sprint(m.view().Agent.Sent)),
		Type:     event.Degraded,
		Time:     m.agent.Now(),
		Audience: event.User,
		Repo:     out.repo.String(),
		Number:   out.item.Number,
		URL:      out.item.URL,
		From:     me,
		To:       bus.Login(agentmsg.PersonLogin(peer)),
		Summary: fmt.Sprintf("%s has sent %d messages on #%d within an hour, which looks like a loop",
			me, sent, out.item.Number),
		Reason: "max_messages was reached",
		Flags:  []event.Flag{event.FlagLoop},
	}
	err := m.update(ctx, func(tx *store.Tx) {
		earlierNotices := inbox.List(tx.View, func(en inbox.Entry) bool {
			return en.ForUser() && en.Event.Has(event.FlagLoop) && en.Event.URL == e.URL && en.Event.To == e.To
		})
		if len(earlierNotices) == 0 {
			inbox.Add(tx, e, inbox.Routing{ToUser: true})
		}
	})
	return cmp.Or(err, fmt.Errorf("%s; nothing was posted and the user has been notified: wait, or ask them to raise max_messages",
		e.Summary))
}
