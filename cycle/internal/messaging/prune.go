package messaging

import (
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/ref"
)

// retention is how long a row is kept if it is finished but might be needed again.
const retention = 30 * ref.Day

// prune deletes the rows that the cursors have passed and that no open conversation needs.
func prune(tx *store.Tx, self bus.Self, overlap time.Duration) {
	since, _ := commentCursors(tx.View)
	rereadFrom := since
	if pending := oldestPendingSummary(tx.View); !pending.IsZero() && pending.Before(since) {
		rereadFrom = pending
	}
	tx.Seen.DeleteFunc(func(_ string, row store.SeenComment) bool { return row.Updated.Before(rereadFrom) })
	tx.UntrustedAuthors.DeleteFunc(func(_ string, row store.UntrustedAuthor) bool {
		return since.Sub(row.Last) > retention
	})
	for _, number := range tx.ThreadNumbers() {
		pruneConversations(tx, self, number, since)
	}
	pruneItems(tx, since.Add(-overlap))
	prunePosts(tx)
}

// pruneConversations deletes an item's messages that are old and finished. It deletes whole conversations
// only, since a request without its answer would look open.
func pruneConversations(tx *store.Tx, self bus.Self, number int, since time.Time) {
	thread := tx.Thread(number)
	recent := func(m bus.Message) bool { return !m.Updated.Before(since) }
	keep := map[string]bool{}
	var oldestKept time.Time
	for _, request := range thread.Requests() {
		conversation := thread.Conversation(request)
		if keep[request.Key()] || unfinished(tx, self, thread, request) || slices.ContainsFunc(conversation, recent) {
			oldestKept = times.Earlier(oldestKept, request.Posted)
			for _, m := range conversation {
				keep[m.Key()] = true
			}
		}
	}

	for _, m := range thread.All() {
		endsAKeptRequest := m.Type == agentmsg.Done && !oldestKept.IsZero() && !m.Posted.Before(oldestKept)
		if !keep[m.Key()] && !keep[m.Re] && !keep[m.Twin] && !recent(m) && !endsAKeptRequest {
			tx.DeleteMessage(m)
			tx.Agent.PrunedUntil = times.Later(tx.Agent.PrunedUntil, m.Posted)
		}
	}
}

// unfinished reports whether a request's outcome may still change, so that its conversation must be kept.
func unfinished(tx *store.Tx, self bus.Self, thread bus.Thread, request bus.Message) bool {
	if request.From == self.ID {
		// The thread does not show that a request was answered locally, so it would look open if read again.
		mayBeReadAgain := tx.Items.At(store.ItemKey(request.Number)).Open || tx.Now.Sub(request.Noted) < retention
		return thread.Unanswered(request) || request.AnsweredLocally && mayBeReadAgain
	}

	en, live := inbox.Get(tx.View, self.MessageID(request.Key()))
	// The agent that holds a claim may still decline, which reopens the request.
	onlyClaimed := thread.Standing(request, self.ID) == bus.Taken && thread.Unanswered(request)
	recent := tx.Now.Sub(request.Noted) < retention
	if en.Acknowledged() {
		// The request is needed to close its escalation when it ends, and to release the agent's claim on
		// stop.
		mayRelease := recent && holdsClaim(thread, request, self.ID, en)
		return (en.ForUser() || mayRelease) && thread.Standing(request, self.ID).Pending()
	}
	return live && (en.Unanswered() || onlyClaimed && recent)
}

// pruneItems deletes the items that are closed or out of scope, and have not changed since the given time.
func pruneItems(tx *store.Tx, since time.Time) {
	itemCursor := tx.Cursors.At(itemFeed).Since
	tx.Items.DeleteFunc(func(key string, row store.Item) bool {
		old := row.Updated.Before(since) && row.Updated.Before(itemCursor) && row.CountsUntil.Before(since)
		unread := tx.Rescans.Has(key) || summariesPending(row)
		if row.Watched() || !old || unread || len(tx.Thread(store.ItemNumber(key)).Messages) > 0 {
			return false
		}
		if labels := tx.Labels.At(key); !row.Open && !labels.Awaiting && !labels.Blocked {
			tx.Labels.Delete(key)
		}
		return true
	})
	tx.Labels.DeleteFunc(func(_ string, labels store.LabelState) bool { return labels == store.LabelState{} })
}

// prunePosts deletes the outbox entries and the counts of posts that have expired.
func prunePosts(tx *store.Tx) {
	tx.Outbox.DeleteFunc(func(_ string, post store.UnconfirmedPost) bool { return tx.Now.Sub(post.Tried) > outboxLife })
	tx.RecentPosts.DeleteFunc(func(_ string, sent []time.Time) bool { return len(lastHour.Recent(sent, tx.Now)) == 0 })
}
