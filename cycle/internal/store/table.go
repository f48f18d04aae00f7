package store

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// Rows is a table that can only be read.
type Rows[V any] struct {
	rows map[string]V
	// changed holds the keys that were put or deleted since the last commit.
	changed map[string]bool
}

// Get returns a row, and whether it exists.
func (r *Rows[V]) Get(key string) (V, bool) {
	row, ok := r.rows[key]
	return row, ok
}

// At returns a row, or the zero value.
func (r *Rows[V]) At(key string) V { return r.rows[key] }

// Has reports whether a row exists.
func (r *Rows[V]) Has(key string) bool {
	_, ok := r.rows[key]
	return ok
}

// Len is the number of rows.
func (r *Rows[V]) Len() int { return len(r.rows) }

// All yields the rows in the order of their keys, so that the same state always
// leads to the same requests. The table may be changed meanwhile.
func (r *Rows[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(r.rows)) {
			if row, ok := r.rows[key]; ok && !yield(key, row) {
				return
			}
		}
	}
}

// Unordered is All without the cost of sorting.
func (r *Rows[V]) Unordered() iter.Seq2[string, V] { return maps.All(r.rows) }

// Values yields the rows in no particular order.
func (r *Rows[V]) Values() iter.Seq[V] { return maps.Values(r.rows) }

// Table is a table in a transaction. A row is a value: change a copy and put it back.
type Table[V any] struct{ *Rows[V] }

// Put stores a row. If it encodes the same as the old row it does not count as a change, so that an idle
// cycle writes nothing.
func (t Table[V]) Put(key string, row V) {
	if old, ok := t.rows[key]; ok && !t.changed[key] && sameJSON(old, row) {
		return
	}
	if t.rows == nil {
		t.rows = map[string]V{}
	}
	t.rows[key] = row
	t.markChanged(key)
}

// Edit changes a row, which starts as the zero value if there is none.
func (t Table[V]) Edit(key string, change func(*V)) {
	row := t.rows[key]
	change(&row)
	t.Put(key, row)
}

// Delete removes a row, if it exists.
func (t Table[V]) Delete(key string) {
	if t.Has(key) {
		delete(t.rows, key)
		t.markChanged(key)
	}
}

// DeleteFunc removes the rows for which obsolete returns true.
func (t Table[V]) DeleteFunc(obsolete func(key string, row V) bool) {
	for key, row := range t.rows {
		if obsolete(key, row) {
			t.Delete(key)
		}
	}
}

func (t Table[V]) markChanged(key string) {
	if t.changed == nil {
		t.changed = map[string]bool{}
	}
	t.changed[key] = true
}

func sameJSON[V any](a, b V) bool {
	encodedA, errA := json.Marshal(a)
	encodedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(encodedA, encodedB)
}

// encodable is what reading and writing a record need from a table, whatever its row type.
type encodable interface {
	Len() int
	hasChanges() bool
	// load adds decoded rows and returns their number; unload removes rows.
	load(data json.RawMessage) (int, error)
	unload(keys []string)
	// flush encodes the changed rows, or all of them, and lists the deleted keys.
	flush(all bool) (data json.RawMessage, count int, deleted []string, err error)
}

func (r *Rows[V]) hasChanges() bool { return len(r.changed) > 0 }

func (r *Rows[V]) load(data json.RawMessage) (int, error) {
	var rows map[string]V
	if err := json.Unmarshal(data, &rows); err != nil {
		return 0, err
	}
	if r.rows == nil {
		r.rows = rows
	} else {
		maps.Copy(r.rows, rows)
	}
	return len(rows), nil
}

func (r *Rows[V]) unload(keys []string) {
	for _, key := range keys {
		delete(r.rows, key)
	}
}

func (r *Rows[V]) flush(all bool) (data json.RawMessage, count int, deleted []string, err error) {
	rows := r.rows
	if !all {
		rows = map[string]V{}
		for _, key := range slices.Sorted(maps.Keys(r.changed)) {
			if row, ok := r.rows[key]; ok {
				rows[key] = row
			} else {
				deleted = append(deleted, key)
			}
		}
	}
	r.changed = nil

	if len(rows) > 0 {
		data, err = json.Marshal(rows)
	}
	return data, len(rows), deleted, err
}
