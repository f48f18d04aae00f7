package messaging

import (
	"context"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
)

const (
	// clockTolerance is how far the forge's clock may seem to jump between two reads and still be believed.
	clockTolerance = 30 * time.Second
	// pastNewestRow is how far a cursor must pass a row to keep it out of later reads, even if an adapter
	// starts its read a second early.
	pastNewestRow = 2 * time.Second
)

// newestRow returns the time of the latest change in the feeds that were read to their end.
func (g *group) newestRow() (newest time.Time) {
	for _, f := range g.feeds() {
		if f.Done {
			newest = times.Later(newest, f.Newest)
		}
	}
	return newest
}

// readForgeClock sets forgeNow from the Date headers of the responses.
//
// A cursor that ran ahead of the real time would skip comments permanently, so the earliest Date is used. If
// it has jumped ahead of this machine's clock since the last read, it is believed only up to the time of the
// newest row.
func (m *member) readForgeClock(g *group) {
	var earliest *progress
	for _, f := range g.feeds() {
		if f.Done && (earliest == nil || f.Began.Before(earliest.Began)) {
			earliest = f.progress
		}
	}

	if earliest == nil {
		return
	}

	expected := earliest.BeganLocally.Add(m.schedule.ClockOffset)
	m.schedule.ClockOffset = earliest.Began.Sub(earliest.BeganLocally)
	m.forgeNow = earliest.Began
	if m.forgeNow.Sub(expected) > clockTolerance {
		m.forgeNow = times.Earlier(m.forgeNow, times.Later(expected, g.newestRow()))
	}
}

// retryLater keeps the cursors from passing these comments, so that the next poll reads them again.
func (m *member) retryLater(parsedComments []bus.ParsedComment) {
	feedOf := map[forge.Kind]string{forge.Conversation: commentFeed, forge.Inline: inlineFeed}
	for _, parsed := range parsedComments {
		if name, inFeed := feedOf[parsed.Comment.Kind]; inFeed && parsed.Fresh {
			m.retryFrom[name] = times.Earlier(m.retryFrom[name], parsed.Comment.UpdatedAt)
		}
		if parsed.Comment.Kind == forge.ReviewBody && parsed.Fresh {
			m.retrySummariesLater(parsed.Comment.Number)
		}
		if parsed.Comment.Kind == forge.Description && parsed.Fresh { // its item must still be new then
			m.retryFrom[itemFeed] = times.Earlier(m.retryFrom[itemFeed], parsed.Comment.CreatedAt)
		}
	}
}

// moveCursors finishes a poll: it updates the outcomes and labels of the items that changed, and moves the
// cursor of each feed that was read. It reports whether all three feeds were read and processed completely.
func (m *member) moveCursors(ctx context.Context, g *group) (complete bool) {
	feeds := slices.DeleteFunc(g.feeds(), func(f feed) bool { return !f.Done })
	if len(feeds) == 0 {
		return false
	}
	complete = len(feeds) == len(feedNames) && len(m.retryFrom) == 0

	err := m.update(ctx, func(tx *store.Tx) {
		for _, number := range slices.Sorted(maps.Keys(m.changedItems)) {
			updateOutcomes(tx, m.self, number)
			checkLabels(tx, m.agent.ID, number)
		}
		closeOnClosedItems(tx, m.changedItems)

		// A cursor goes no further than just past the newest row. That is safe however wrong the forge's Date
		// is, and it lets an idle cycle write nothing.
		tx.Agent.NewestRow = times.Later(tx.Agent.NewestRow, g.newestRow())
		since := times.Earlier(m.forgeNow.Add(-m.agent.Profile.Overlap), tx.Agent.NewestRow.Add(pastNewestRow))
		for _, f := range feeds {
			next := forge.Cursor{Since: since, Tag: f.Tag}
			if oldest, retry := m.retryFrom[f.name]; retry {
				next = forge.Cursor{Since: times.Earlier(since, oldest)}
			}
			next.Since = times.Later(next.Since, tx.Cursors.At(f.name).Since)
			tx.Cursors.Put(f.name, next)
		}
		m.moveReviewCursors(tx, g)

		if tx.Agent.DoneFrom != "" {
			m.meetStopCondition(tx, tx.Agent.DoneFrom+" is done")
			tx.Agent.DoneFrom = ""
		}
		if complete {
			tx.Agent.LookedBack, tx.Agent.FirstLookBack = true, false
		}
		if complete && !g.resumed() {
			for number, until := range m.closing {
				tx.Items.Edit(store.ItemKey(number), func(row *store.Item) { row.CountsUntil = until })
			}
		}
		if tx.Changed() {
			prune(tx, m.self, m.agent.Profile.Overlap)
		}
	})
	return complete && err == nil
}

// commentCursors returns the earlier and the later of the two comment feeds' cursors. A comment from after
// earliest may be read again, and every comment from after latest is sure to be.
func commentCursors(v *store.View) (earliest, latest time.Time) {
	a, b := v.Cursors.At(commentFeed).Since, v.Cursors.At(inlineFeed).Since
	if a.After(b) {
		return b, a
	}
	return a, b
}
