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
	// pastNewestRow is enough to keep a row out of later reads, even where an adapter asks a second early.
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

// readForgeClock sets forgeNow from the Date of the replies.
//
// A cursor that ran ahead of the real time would skip comments for good. So the
// earliest Date counts, and one that has jumped ahead of this machine's clock since
// the last read is believed only as far as the rows themselves bear it out.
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

// hold keeps the cursors from passing these comments, so that they come again.
func (m *member) hold(sightings []bus.ParsedComment) {
	feedOf := map[forge.Kind]string{forge.Conversation: commentFeed, forge.Inline: inlineFeed}
	for _, seen := range sightings {
		if name, inFeed := feedOf[seen.Comment.Kind]; inFeed && seen.Fresh {
			m.held[name] = times.Earlier(m.held[name], seen.Comment.UpdatedAt)
		}
		if seen.Comment.Kind == forge.ReviewBody && seen.Fresh {
			m.holdSummaries(seen.Comment.Number)
		}
		if seen.Comment.Kind == forge.Description && seen.Fresh { // its item must still be new then
			m.held[itemFeed] = times.Earlier(m.held[itemFeed], seen.Comment.CreatedAt)
		}
	}
}

// moveCursors ends the intake: it settles the items that changed, and moves the
// cursor of each feed that was read. It reports whether all three were read and
// dealt with completely.
func (m *member) moveCursors(ctx context.Context, g *group) (complete bool) {
	feeds := slices.DeleteFunc(g.feeds(), func(f feed) bool { return !f.Done })
	if len(feeds) == 0 {
		return false
	}
	complete = len(feeds) == len(feedNames) && len(m.held) == 0

	err := m.update(ctx, func(tx *store.Tx) {
		for _, number := range slices.Sorted(maps.Keys(m.touched)) {
			settleThread(tx, m.self, number)
			checkLabels(tx, m.agent.ID, number)
		}
		closeOnClosedItems(tx, m.touched)

		// A cursor goes no further than just past the newest row, which holds
		// however wrong the forge's Date is, and lets an idle cycle write nothing.
		tx.Agent.NewestRow = times.Later(tx.Agent.NewestRow, g.newestRow())
		since := times.Earlier(m.forgeNow.Add(-m.agent.Profile.Overlap), tx.Agent.NewestRow.Add(pastNewestRow))
		for _, f := range feeds {
			next := forge.Cursor{Since: since, Tag: f.Tag}
			if oldest, held := m.held[f.name]; held {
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
			forget(tx, m.self, m.agent.Profile.Overlap)
		}
	})
	return complete && err == nil
}

// commentCursors returns the time from which a comment may come again, and the
// time from which both feeds will show every comment.
func commentCursors(v *store.View) (earliest, latest time.Time) {
	a, b := v.Cursors.At(commentFeed).Since, v.Cursors.At(inlineFeed).Since
	if a.After(b) {
		return b, a
	}
	return a, b
}
