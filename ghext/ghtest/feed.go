package ghtest

import (
	"cmp"
	"slices"
	"time"
)

// feedRow is an item or a comment in a feed.
type feedRow interface {
	// key orders rows by creation.
	key() int64
	// updatedAsOf returns the row's updated_at as a reader sees it at that time.
	updatedAsOf(at time.Time) time.Time
}

// feed indexes rows by their time of update, so that the cost of a read depends only on how many rows it
// returns. A row has one entry for each updated_at that a lagging reader may still see.
type feed[T feedRow] struct {
	entries        []feedEntry[T]
	sizeAfterSweep int
}

type feedEntry[T feedRow] struct {
	at  time.Time
	row T
}

// recordUpdate adds an entry for a row that was updated now. Each time the feed has doubled in size, it drops the
// entries that no reader can see any more.
func (f *feed[T]) recordUpdate(row T, now time.Time) {
	i, found := slices.BinarySearchFunc(f.entries, row.key(), func(e feedEntry[T], key int64) int {
		return cmp.Or(e.at.Compare(now), cmp.Compare(e.row.key(), key))
	})
	if !found {
		f.entries = slices.Insert(f.entries, i, feedEntry[T]{at: now, row: row})
	}

	if len(f.entries) > 2*f.sizeAfterSweep+64 {
		f.entries = slices.DeleteFunc(f.entries, func(e feedEntry[T]) bool {
			superseded := e.at.Before(e.row.updatedAsOf(now))
			isNewest := e.at.Equal(e.row.updatedAsOf(endOfTime))
			return superseded && !isNewest
		})
		f.sizeAfterSweep = len(f.entries)
	}
}

// list returns the rows updated at or after since, in order of update.
func (f *feed[T]) list(since, at time.Time, keep func(T) bool) []T {
	first, _ := slices.BinarySearchFunc(f.entries, since, func(e feedEntry[T], t time.Time) int {
		return e.at.Compare(t)
	})
	var rows []T
	for _, e := range f.entries[first:] {
		if e.row.updatedAsOf(at).Equal(e.at) && keep(e.row) {
			rows = append(rows, e.row)
		}
	}
	return rows
}
