package cycle

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// table is one kind of row in the state. It knows what has changed since the
// last record. A row is a value: change a copy, and put it back.
type table[V any] struct {
	rows  map[string]V
	dirty map[string]bool
}

func (t *table[V]) get(key string) (V, bool) {
	row, ok := t.rows[key]
	return row, ok
}

// at is the row, or the zero value.
func (t *table[V]) at(key string) V { return t.rows[key] }

// put ignores a row that would be stored the same, so that an idle cycle writes nothing.
func (t *table[V]) put(key string, row V) {
	if old, ok := t.rows[key]; ok && !t.dirty[key] && sameJSON(old, row) {
		return
	}
	if t.rows == nil {
		t.rows = map[string]V{}
	}
	t.rows[key] = row
	t.touch(key)
}

func sameJSON[V any](a, b V) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// edit changes a row, which starts as the zero value if there is none.
func (t *table[V]) edit(key string, change func(*V)) {
	row := t.rows[key]
	change(&row)
	t.put(key, row)
}

func (t *table[V]) drop(key string) {
	if _, ok := t.rows[key]; ok {
		delete(t.rows, key)
		t.touch(key)
	}
}

func (t *table[V]) dropIf(done func(key string, row V) bool) {
	for key, row := range t.rows {
		if done(key, row) {
			t.drop(key)
		}
	}
}

func (t *table[V]) touch(key string) {
	if t.dirty == nil {
		t.dirty = map[string]bool{}
	}
	t.dirty[key] = true
}

// all goes by key, so that the same state always leads to the same requests.
func (t *table[V]) all() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(t.rows)) {
			if row, ok := t.rows[key]; ok && !yield(key, row) {
				return
			}
		}
	}
}

// storedTable is a table of any kind of row, as a record sees it.
type storedTable interface {
	size() int
	load(rows json.RawMessage) (int, error)
	unload(keys []string)
	// flush encodes the changed rows, or all of them, and lists the dropped ones.
	flush(whole bool) (rows json.RawMessage, count int, dropped []string, err error)
}

func (t *table[V]) size() int { return len(t.rows) }

func (t *table[V]) load(data json.RawMessage) (int, error) {
	var rows map[string]V
	if err := json.Unmarshal(data, &rows); err != nil {
		return 0, err
	}
	if t.rows == nil {
		t.rows = rows
	} else {
		maps.Copy(t.rows, rows)
	}
	return len(rows), nil
}

func (t *table[V]) unload(keys []string) {
	for _, key := range keys {
		delete(t.rows, key)
	}
}

func (t *table[V]) flush(whole bool) (data json.RawMessage, count int, dropped []string, err error) {
	rows := t.rows
	if !whole {
		rows = map[string]V{}
		for _, key := range slices.Sorted(maps.Keys(t.dirty)) {
			if row, ok := t.rows[key]; ok {
				rows[key] = row
			} else {
				dropped = append(dropped, key)
			}
		}
	}
	if t.dirty = nil; len(rows) > 0 {
		data, err = json.Marshal(rows)
	}
	return data, len(rows), dropped, err
}
