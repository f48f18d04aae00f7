package store

import (
	"bytes"
	"encoding/json"
	"fmt"

	"gh-monitor/cycle/event"
)

// StoredEvent is an event with its state. The history has one on each line.
type StoredEvent struct {
	Event event.Event `json:"event"`
	State EventState  `json:"mark"`
}

func (v *View) storedEvent(id string) StoredEvent {
	return StoredEvent{Event: v.Events.At(id), State: v.EventStates.At(id)}
}

// RetireEvent takes an event out of the live tables. The next compaction moves
// it to the history.
func (tx *Tx) RetireEvent(id string) {
	tx.retired = append(tx.retired, tx.storedEvent(id))
	tx.Events.Delete(id)
	tx.EventStates.Delete(id)
}

// historyLinePrefix is how a line of the history begins, up to the event's id.
var historyLinePrefix = []byte(`{"event":{"id":"`)

// History calls visit for each retired event whose id wanted accepts, oldest first. An id recurs if its event
// was restored and retired again.
func (v *View) History(wanted func(id string) bool, visit func(StoredEvent)) error {
	err := v.journal.History(func(line []byte) error {
		// Most lines can be passed over without decoding them.
		if rest, ok := bytes.CutPrefix(line, historyLinePrefix); ok {
			if id, _, _ := bytes.Cut(rest, []byte(`"`)); !wanted(string(id)) {
				return nil
			}
		}
		var stored StoredEvent
		err := json.Unmarshal(line, &stored)
		if err == nil && wanted(stored.Event.ID) {
			visit(stored)
		}
		return err
	})
	for _, stored := range v.retired {
		if wanted(stored.Event.ID) {
			visit(stored)
		}
	}
	return err
}

// compact replaces the log by one record, and moves the retired events to the history.
func (tx *Tx) compact() error {
	lines := make([][]byte, len(tx.retired))
	for i, stored := range tx.retired {
		line, err := json.Marshal(stored)
		if err != nil {
			return fmt.Errorf("cannot encode event %s: %w", stored.Event.ID, err)
		}
		lines[i] = line
	}

	snapshot, err := tx.encode(true)
	if err != nil {
		return err
	}
	if err := tx.journal.Compact(snapshot, lines); err != nil {
		return err
	}

	tx.retired = nil
	tx.rowsInLog = tx.liveRows()
	return nil
}
