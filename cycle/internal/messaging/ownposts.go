package messaging

import (
	"context"
	"errors"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/people"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// RecordReceipts records what the agent has posted with other tools, so that it is not mistaken for a
// person's message. A receipt arrives only when the other tool has finished, and a poll may have read the
// post before then. So this also withdraws any such message, for every agent of the repository.
//
// It does not wait for the poll lock. A poll that has fetched the post checks the receipts again just before
// it records it.
func RecordReceipts(ctx context.Context, a *agent.Agent, receipts []watch.Receipt) error {
	posts, err := people.RecordOwnPosts(ctx, a, receipts)
	if len(posts) == 0 || err != nil {
		return err
	}
	if err := a.Log.Refresh(); err != nil {
		return err
	}

	for _, reader := range append(repositoryPeers(a), a) {
		if len(mistakenForPeople(reader.View(), Identity(reader), posts)) == 0 {
			continue
		}
		err = errors.Join(err, reader.Log.Update(ctx, func(tx *store.Tx) error {
			withdrawOwnPosts(tx, Identity(reader), posts)
			return nil
		}))
	}
	return err
}

// mistakenForPeople returns the messages in the log that were taken for a person's, but that an agent wrote.
func mistakenForPeople(v *store.View, self bus.Self, posts people.OwnPosts) (mistaken []bus.Message) {
	for m := range v.Messages.Values() {
		if !agentmsg.IsPerson(m.From) {
			continue
		}
		en, _ := inbox.Get(v, self.MessageID(m.Key()))
		if posts.Include(forge.Comment{Ref: m.Ref, Body: en.Event.Body, CreatedAt: m.Posted, UpdatedAt: m.Posted}) {
			mistaken = append(mistaken, m)
		}
	}
	return mistaken
}

// withdrawOwnPosts deletes the messages that mistakenForPeople returns, so that they neither need an answer
// nor count as one.
func withdrawOwnPosts(tx *store.Tx, self bus.Self, posts people.OwnPosts) {
	if len(posts) == 0 {
		return
	}
	for _, m := range mistakenForPeople(tx.View, self, posts) {
		inbox.Settle(tx, self.MessageID(m.Key()), bus.Withdrawn, false)
		tx.DeleteMessage(m)
		updateOutcomes(tx, self, m.Number)
	}
}
