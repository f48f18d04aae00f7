package messaging

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/settings"
)

// applyItems records the items that changed in the feed. It also queues a rescan of the threads in which a
// login that the roster now trusts was rejected earlier.
func (m *member) applyItems(ctx context.Context, g *group) {
	m.readForgeClock(g)

	var items []forge.Item
	if feed := &g.catchUp.Items; feed.Done {
		since := m.view().Cursors.At(itemFeed).Since.Truncate(time.Second)
		items = slices.DeleteFunc(feed.rows(), func(item forge.Item) bool { return item.UpdatedAt.Before(since) })
	}
	if len(items) == 0 && m.view().UntrustedAuthors.Len() == 0 {
		return
	}

	// A failure is kept in Log.Err, which the caller checks.
	_ = m.update(ctx, func(tx *store.Tx) {
		for _, item := range items {
			m.recordItem(tx, item)
		}
		rescanNewlyTrusted(tx, m.self.Roster)
	})
}

// itemRow returns row, updated with the item's current state.
func itemRow(row store.Item, item forge.Item, profile settings.Profile) store.Item {
	row.Pull = item.Pull
	row.Open = item.Open
	row.Updated = item.UpdatedAt
	row.Awaiting = hasLabel(item, bus.AwaitingLabel)
	row.InScope = profile.Items == "both" || item.Pull == (profile.Items == "prs")
	for _, label := range profile.Labels {
		row.InScope = row.InScope && hasLabel(item, label)
	}
	return row
}

func putItem(tx *store.Tx, number int, row store.Item) {
	tx.Items.Put(store.ItemKey(number), row)
	tx.Agent.SawItem = tx.Agent.SawItem || row.InScope
}

func hasLabel(item forge.Item, label string) bool {
	return slices.ContainsFunc(item.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// recordItem records the state of an item, and handles its entering or leaving the agent's scope.
func (m *member) recordItem(tx *store.Tx, item forge.Item) {
	old, known := tx.Items.Get(store.ItemKey(item.Number))
	if item.UpdatedAt.Before(old.Updated) {
		return
	}

	row := itemRow(old, item, m.agent.Profile)
	cursor := tx.Cursors.At(itemFeed).Since
	recently := times.Later(cursor, tx.Agent.Baseline.Add(-m.agent.Profile.Overlap))

	closedBeforeFirstSeen := !known && !m.tookBaseline && !item.ClosedAt.Before(recently)
	switch {
	case row.Watched() && !old.Watched():
		brandNew := !known && !item.CreatedAt.Before(recently)
		m.enterScope(tx, item, old, brandNew)
	case !row.Open && (old.Open || closedBeforeFirstSeen):
		// The item has just closed. All comments of this poll still count. If the poll is not completed,
		// CountsUntil lets the next one accept comments up to the last second of this one.
		closed := item.ClosedAt.Add(time.Second)
		row.CountsUntil = times.Later(m.forgeNow.Add(time.Second), closed)
		m.closing[item.Number] = m.forgeNow
		if m.fetcher.client.Can.ReadLag > time.Second {
			m.closing[item.Number] = times.Later(m.forgeNow, closed)
		}
	case !known && closedWhileAway(tx.View, row):
		row.CountsUntil = recoverClosedItem(tx, item)
	}

	if old.Watched() && !row.Watched() {
		row.Left = cursor
	}
	if row != old {
		m.changedItems[item.Number] = true
	}

	row.ReviewsFrom = m.reviewsCursor(tx.View, item.Number, row)
	putItem(tx, item.Number, row)
}

// enterScope reports an item that is new to the agent, and queues a rescan if the feeds may already have
// passed comments on it.
func (m *member) enterScope(tx *store.Tx, item forge.Item, old store.Item, brandNew bool) {
	opened := m.self.Opened(item)
	announce := !m.agent.Identity.Derived()
	if brandNew {
		if announce {
			inbox.Add(tx, opened, inbox.ToAgent)
		}
		return
	}
	if announce && item.CreatedAt.After(tx.Agent.Baseline) && old.Left.IsZero() {
		_, err := inbox.AddOnce(tx, opened, inbox.ToAgent)
		m.report(err)
	}

	_, cursor := commentCursors(tx.View)
	feedsCoverIt := !tx.Agent.LookedBack && cursor.Equal(tx.Agent.LookBackFrom)
	if !feedsCoverIt {
		queueRescan(tx, item.Number, store.Rescan{Since: times.Later(tx.Agent.LookBackFrom, old.Left)})
	}
}

// queueRescan asks for an item's thread to be read again. If a rescan is already queued, the two are merged.
func queueRescan(tx *store.Tx, number int, want store.Rescan) {
	if old, ok := tx.Rescans.Get(store.ItemKey(number)); ok {
		want.TrustedOnly = want.TrustedOnly && old.TrustedOnly
		want.Recover = want.Recover || old.Recover
		if old.Since.Before(want.Since) {
			want.Since = old.Since
		}
	}
	tx.Rescans.Put(store.ItemKey(number), want)
}

// recordUntrustedAuthor records where a login's header was rejected, so that the thread can be read again if
// the roster comes to trust it.
func recordUntrustedAuthor(tx *store.Tx, roster bus.Roster, c forge.Comment) {
	key := fmt.Sprintf("%d %s", c.Number, strings.ToLower(c.Author))
	row, known := tx.UntrustedAuthors.Get(key)
	if !known || c.UpdatedAt.Before(row.Since) {
		row.Number = c.Number
		row.Login = c.Author
		row.Since = c.UpdatedAt
		row.IDs = roster.IDs(c.Author)
	}
	row.Last = times.Later(row.Last, c.UpdatedAt)
	tx.UntrustedAuthors.Put(key, row)
}

// rescanNewlyTrusted queues a rescan wherever a header was rejected from a login whose roster entry has
// changed since.
func rescanNewlyTrusted(tx *store.Tx, roster bus.Roster) {
	for key, row := range tx.UntrustedAuthors.All() {
		if ids := roster.IDs(row.Login); !slices.Equal(ids, row.IDs) {
			queueRescan(tx, row.Number, store.Rescan{Since: row.Since, TrustedOnly: true})
			row.IDs = ids
			tx.UntrustedAuthors.Put(key, row)
		}
	}
}
