package watching

import (
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// retention is how long an unused tracker or a reviewing link is kept, in case it is needed again.
const retention = 30 * ref.Day

// Prune deletes the old reviewing links, and the trackers of unwatched pull requests that are merged or have
// not changed for long.
func Prune(tx *store.Tx) {
	tx.Links.DeleteFunc(func(_ string, link watch.Link) bool {
		return link.Role == watch.Reviewing && tx.Now.Sub(link.Made) > retention
	})
	watched := tx.PullWatches()
	tx.Trackers.DeleteFunc(func(key string, tracker watch.Tracker) bool {
		over := tracker.State == forge.PullMerged || tx.Now.Sub(tracker.Changed) > retention
		return over && len(watched[key]) == 0
	})
}
