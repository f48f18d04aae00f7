package store

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// A record is one line of the log. It holds the rows that changed under the name
// of their table, and these keys.
const (
	agentKey   = "agent"
	deletedKey = "drop" // the deleted keys of each table
	timeKey    = "time"
)

// replay applies one record to the view.
func (v *View) replay(line []byte) error {
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(line, &parts); err != nil {
		return err
	}

	tables := v.tables()
	var deleted map[string][]string
	for name, data := range parts {
		var count int
		var err error
		switch table, known := tables[name]; {
		case known:
			count, err = table.load(data)
		case name == agentKey:
			v.Agent = Agent{}
			count = 1
			err = json.Unmarshal(data, &v.Agent)
		case name == deletedKey:
			err = json.Unmarshal(data, &deleted)
		case name != timeKey:
			err = fmt.Errorf("there is no table %q", name)
		}
		if err != nil {
			return err
		}
		v.rowsInLog += count
	}

	for _, id := range deleted["events"] {
		v.retired = append(v.retired, v.storedEvent(id))
	}

	for name, keys := range deleted {
		if table, known := tables[name]; known {
			table.unload(keys)
			v.rowsInLog += len(keys)
		}
	}

	v.savedAgent = v.Agent
	v.messagesByItem = nil
	return nil
}

// Changed reports whether the transaction has anything to write.
func (tx *Tx) Changed() bool {
	for _, table := range tx.tables() {
		if table.hasChanges() {
			return true
		}
	}
	return tx.agentChanged()
}

func (tx *Tx) agentChanged() bool { return !reflect.DeepEqual(tx.Agent, tx.savedAgent) }

// commit appends what has changed to the log, as one record.
func (tx *Tx) commit() error {
	if !tx.Changed() {
		return nil
	}
	record, err := tx.encode(false)
	if err != nil {
		return err
	}
	return tx.journal.Append(record)
}

// encode returns a record of the changed rows, or of all rows, and marks them as saved.
func (tx *Tx) encode(all bool) ([]byte, error) {
	parts := map[string]any{timeKey: tx.Now.Truncate(time.Second)}
	deleted := map[string][]string{}
	for name, table := range tx.tables() {
		rows, count, keys, err := table.flush(all)
		if err != nil {
			return nil, fmt.Errorf("cannot encode the log's %s: %w", name, err)
		}
		tx.rowsInLog += count + len(keys)
		if count > 0 {
			parts[name] = rows
		}
		if len(keys) > 0 {
			deleted[name] = keys
		}
	}

	if len(deleted) > 0 {
		parts[deletedKey] = deleted
	}
	if all || tx.agentChanged() {
		parts[agentKey] = tx.Agent
		tx.savedAgent = tx.Agent
		tx.rowsInLog++
	}
	return json.Marshal(parts)
}

func (v *View) liveRows() (count int) {
	for _, table := range v.tables() {
		count += table.Len()
	}
	return count
}
