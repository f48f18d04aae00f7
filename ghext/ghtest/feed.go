package ghtest

import (
	"cmp"
	"slices"
	"time"
)

// endOfTime is a moment at which every write can be read.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// lagged is a value whose changes reach readers late.
type lagged[T any] struct {
	current T
	past    []pastValue[T]
}

type pastValue[T any] struct {
	value T
	until time.Time
}

func (l *lagged[T]) asOf(at time.Time) *T {
	for i := range l.past {
		if l.past[i].until.After(at) {
			return &l.past[i].value
		}
	}
	return &l.current
}

// forWrite returns the value to write to. Its slices are shared with earlier
// versions, so they may grow or be replaced but not be rewritten.
func (l *lagged[T]) forWrite(s *Server) *T {
	now := s.now()
	l.past = slices.DeleteFunc(l.past, func(old pastValue[T]) bool { return !old.until.After(now) })
	if lag := s.switches.ReadLag; lag > 0 {
		l.past = append(l.past, pastValue[T]{l.current, now.Add(lag)})
	}
	return &l.current
}

// feedRow is something that a feed lists.
type feedRow interface {
	key() int64
	// updated is the time of the last change that can be read at that moment.
	updatedAsOf(at time.Time) time.Time
}

// feed indexes rows by update, so that a read costs what it returns. A row has
// an entry for each time at which a lagging reader may still find it.
type feed[T feedRow] struct {
	entries        []feedEntry[T]
	sizeAfterSweep int
}

type feedEntry[T feedRow] struct {
	at  time.Time
	row T
}

func (f *feed[T]) recordUpdate(r T, now time.Time) {
	i, found := slices.BinarySearchFunc(f.entries, r.key(), func(e feedEntry[T], key int64) int {
		return cmp.Or(e.at.Compare(now), cmp.Compare(e.row.key(), key))
	})
	if !found {
		f.entries = slices.Insert(f.entries, i, feedEntry[T]{now, r})
	}
	if len(f.entries) > 2*f.sizeAfterSweep+64 {
		f.entries = slices.DeleteFunc(f.entries, func(e feedEntry[T]) bool {
			return e.at.Before(e.row.updatedAsOf(now)) && !e.at.Equal(e.row.updatedAsOf(endOfTime))
		})
		f.sizeAfterSweep = len(f.entries)
	}
}

// list returns the rows updated at or after since, in order of update.
func (f *feed[T]) list(since, at time.Time, keep func(T) bool) []T {
	first, _ := slices.BinarySearchFunc(f.entries, since, func(e feedEntry[T], t time.Time) int { return e.at.Compare(t) })
	var rows []T
	for _, e := range f.entries[first:] {
		if e.row.updatedAsOf(at).Equal(e.at) && keep(e.row) {
			rows = append(rows, e.row)
		}
	}
	return rows
}
