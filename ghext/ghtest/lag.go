package ghtest

import (
	"slices"
	"time"
)

// endOfTime is a time as of which every write is visible, whatever the lag.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// lagged is a value whose changes become visible to readers only after Switches.ReadLag.
type lagged[T any] struct {
	current T
	past    []pastValue[T]
}

// pastValue is an earlier version of a lagged value, which readers see until the given time.
type pastValue[T any] struct {
	value T
	until time.Time
}

// asOf returns the version that a reader sees at that time.
func (l *lagged[T]) asOf(at time.Time) *T {
	for i := range l.past {
		if l.past[i].until.After(at) {
			return &l.past[i].value
		}
	}
	return &l.current
}

// forWrite saves the current version for lagging readers, and returns the value to change. Its slices are
// shared with earlier versions, so the caller may append to them or replace them, but not change their
// elements.
func (l *lagged[T]) forWrite(s *Server) *T {
	now := s.now()
	l.past = slices.DeleteFunc(l.past, func(old pastValue[T]) bool { return !old.until.After(now) })
	if lag := s.switches.ReadLag; lag > 0 {
		l.past = append(l.past, pastValue[T]{value: l.current, until: now.Add(lag)})
	}
	return &l.current
}
