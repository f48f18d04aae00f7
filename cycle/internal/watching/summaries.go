package watching

import (
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/times"
)

// markUnreadSummaries marks the review summaries in a snapshot that package messaging has not read yet, so that its
// next poll reads them. A watch leaves summaries with a header to that poll, which could otherwise miss them:
// an edit does not update a pull request's time, and GitHub does not promise that a review does.
func markUnreadSummaries(tx *store.Tx, read pullRead) {
	if !read.rules.Bus || read.pull.Talk == nil {
		return
	}
	for _, c := range read.pull.Talk.Comments {
		key := store.ItemKey(c.Number)
		row := tx.Items.At(key)
		unread := !row.ReviewsFrom.IsZero() && !c.UpdatedAt.Before(row.ReviewsFrom)
		if c.Kind == forge.ReviewBody && unread {
			row.Reviewed = times.Later(row.Reviewed, c.UpdatedAt)
			tx.Items.Put(key, row)
		}
	}
}
