package messaging

import (
	"context"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
	"gh-monitor/cycle/settings"
)

// maxOpenItems limits how many open items the first poll lists. Any others are discovered when they next
// change.
const maxOpenItems = 1000

// scopeDigest returns a digest of the settings that decide what is read, so that a change in them can be
// noticed.
func scopeDigest(profile settings.Profile) string {
	return forge.Digest(profile.Items, strings.Join(profile.Labels, ","), profile.Since.String())
}

// needsBaseline reports whether the agent has never polled, or its scope has changed since it did.
func needsBaseline(a *agent.Agent) bool { return a.View().Agent.Scope != scopeDigest(a.Profile) }

// takeBaseline starts the members off, if they need it: it lists the open items, and sets the cursors to the
// start of the look-back. The look-back is the period before the first poll whose comments still count.
func (g *group) takeBaseline(ctx context.Context) error {
	if !needsBaseline(g.members[0].agent) {
		return nil
	}

	info, err := g.fetcher.repoInfo(ctx)
	if err != nil {
		return err
	}

	open := &g.catchUp.OpenItems
	if err := open.read(g.catchUp, g.openItemSource(ctx)); err != nil {
		return err
	}

	// Use the earlier of the two readings of the forge's clock, so that no comment is skipped.
	forgeNow := times.Earlier(info.Now, open.Began)
	items := open.rows()

	// Discard whatever was fetched under the old scope.
	g.catchUp.checkpoint = checkpoint{}
	if err := g.catchUp.discard(); err != nil {
		return err
	}

	for _, m := range g.members {
		m.tookBaseline = true
		// A failure is kept in Log.Err, which the caller checks.
		_ = m.update(ctx, func(tx *store.Tx) { applyBaseline(tx, m.agent, items, forgeNow) })
	}

	if !slices.ContainsFunc(g.members, func(m *member) bool { return !m.broken() }) {
		return g.members[0].agent.Log.Err()
	}
	return nil
}

func (g *group) openItemSource(ctx context.Context) listSource[forge.Item] {
	f := g.fetcher
	return listSource[forge.Item]{describe: describeItem, step: func(resume string) (forge.Batch[forge.Item], error) {
		if lister, ok := f.client.Bus.(forge.StepLister); ok {
			return lister.OpenItemsStep(ctx, f.repo, maxOpenItems, resume)
		}
		items, err := f.client.Bus.OpenItems(ctx, f.repo, maxOpenItems)
		return forge.Batch[forge.Item]{Rows: items}, err
	}}
}

// applyBaseline records the open items and resets the cursors, for an agent that is new or has a new scope.
func applyBaseline(tx *store.Tx, a *agent.Agent, open []forge.Item, forgeNow time.Time) {
	profile := a.Profile

	// A new scope must not skip comments that the old one had yet to read, so it starts no later than the old
	// cursors. The exception is a first look-back that never finished: the new one replaces it.
	first := tx.Cursors.Len() == 0 || tx.Agent.FirstLookBack
	floor := lookBackStart(a, forgeNow)
	for cursor := range tx.Cursors.Values() {
		if !first && cursor.Since.Before(floor) {
			floor = cursor.Since
		}
	}

	for _, name := range feedNames {
		tx.Cursors.Put(name, forge.Cursor{Since: floor})
	}

	tx.Agent.Scope = scopeDigest(profile)
	tx.Agent.Baseline = forgeNow
	tx.Agent.LookBackFrom = floor
	tx.Agent.LookedBack = false
	tx.Agent.FirstLookBack = first
	tx.Agent.NewestRow = time.Time{}
	tx.Agent.Resumed = tx.Agent.Resumed && first

	// A watched item is kept even if it has closed meanwhile, since comments posted before it closed still
	// count.
	tx.Items.DeleteFunc(func(_ string, row store.Item) bool { return !row.Watched() })
	if first {
		tx.Rescans.DeleteFunc(func(string, store.Rescan) bool { return true })
	}

	for _, item := range open {
		row := itemRow(store.Item{}, item, profile)
		if row.Pull && row.InScope {
			row.ReviewsFrom = floor.Truncate(time.Second)
			if old := tx.Items.At(store.ItemKey(item.Number)); !first && summariesPending(old) {
				row.ReviewsFrom = times.Earlier(row.ReviewsFrom, old.ReviewsFrom)
				row.Reviewed = old.Reviewed
			}
		}
		putItem(tx, item.Number, row)
		// The awaiting label shows that the item may have an open request from before the look-back.
		if row.InScope && row.Awaiting && item.CreatedAt.Before(floor) {
			queueRescan(tx, item.Number, store.Rescan{Since: floor, Recover: true})
		}
	}
}

// repairFutureTimes resets the baselines and cursors that are ahead of every fresh reading of the forge's
// clock, which a wrong Date header can cause. It reports whether a cursor moved, in which case the feeds must
// be read again.
func (g *group) repairFutureTimes(ctx context.Context) (movedCursor bool) {
	var forgeNow time.Time
	for _, f := range g.feeds() {
		if f.stepped && !f.resumed {
			forgeNow = times.Later(forgeNow, f.Began)
		}
	}
	inFuture := func(at time.Time) bool { return !forgeNow.IsZero() && at.Sub(forgeNow) > clockTolerance }

	for _, m := range g.members {
		_, cursor := commentCursors(m.view())
		if !inFuture(cursor) && !inFuture(m.view().Agent.Baseline) {
			continue
		}
		// A failure is kept in Log.Err, which the caller checks.
		_ = m.update(ctx, func(tx *store.Tx) {
			floor := lookBackStart(m.agent, forgeNow)
			tx.Agent.LookBackFrom = times.Earlier(tx.Agent.LookBackFrom, floor)
			for name, cursor := range tx.Cursors.All() {
				if inFuture(cursor.Since) {
					tx.Cursors.Put(name, forge.Cursor{Since: floor})
					movedCursor = true
				}
			}
			for key, row := range tx.Items.All() {
				if inFuture(row.ReviewsFrom) {
					row.ReviewsFrom = floor.Truncate(time.Second)
					row.ReviewsTag = ""
					tx.Items.Put(key, row)
				}
			}
			if inFuture(tx.Agent.Baseline) && tx.Agent.LookedBack {
				tx.Agent.Baseline = tx.Cursors.At(itemFeed).Since // whatever the feed shows from there is new
			} else if inFuture(tx.Agent.Baseline) {
				tx.Agent.Baseline = forgeNow
			}
		})
	}
	return movedCursor
}
