package ghtest

import (
	"cmp"
	"slices"
	"time"
)

// latest is a moment at which every write can be read.
var latest = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// lagged is a value whose changes reach readers late.
type lagged[T any] struct {
	current T
	past    []stale[T]
}

type stale[T any] struct {
	value T
	until time.Time
}

func (l *lagged[T]) seen(at time.Time) *T {
	for i := range l.past {
		if l.past[i].until.After(at) {
			return &l.past[i].value
		}
	}
	return &l.current
}

// change returns the value to write to. Its slices are shared with earlier
// versions, so they may grow or be replaced but not be rewritten.
func (l *lagged[T]) change(s *Server) *T {
	now := s.now()
	l.past = slices.DeleteFunc(l.past, func(old stale[T]) bool { return !old.until.After(now) })
	if lag := s.switches.ReadLag; lag > 0 {
		l.past = append(l.past, stale[T]{l.current, now.Add(lag)})
	}
	return &l.current
}

// row is something that a feed lists.
type row interface {
	key() int64
	// updated is the time of the last change that can be read at that moment.
	updated(at time.Time) time.Time
}

// feed indexes rows by update, so that a read costs what it returns. A row has
// an entry for each time at which a lagging reader may still find it.
type feed[T row] struct {
	entries []entry[T]
	swept   int
}

type entry[T row] struct {
	at  time.Time
	row T
}

func (f *feed[T]) note(r T, now time.Time) {
	i, found := slices.BinarySearchFunc(f.entries, r.key(), func(e entry[T], key int64) int {
		return cmp.Or(e.at.Compare(now), cmp.Compare(e.row.key(), key))
	})
	if !found {
		f.entries = slices.Insert(f.entries, i, entry[T]{now, r})
	}
	if len(f.entries) > 2*f.swept+64 {
		f.entries = slices.DeleteFunc(f.entries, func(e entry[T]) bool {
			return e.at.Before(e.row.updated(now)) && !e.at.Equal(e.row.updated(latest))
		})
		f.swept = len(f.entries)
	}
}

// list returns the rows updated at or after since, in order of update.
func (f *feed[T]) list(since, at time.Time, keep func(T) bool) []T {
	first, _ := slices.BinarySearchFunc(f.entries, since, func(e entry[T], t time.Time) int { return e.at.Compare(t) })
	var rows []T
	for _, e := range f.entries[first:] {
		if e.row.updated(at).Equal(e.at) && keep(e.row) {
			rows = append(rows, e.row)
		}
	}
	return rows
}
