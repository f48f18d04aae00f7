package forge

import "encoding/json"

// Memo is a cache of small entries, such as the end of a rate limit, that all of the user's
// processes share. An entry may be lost, at the price of a request.
type Memo interface {
	// Get returns nil for a missing entry.
	Get(key string) []byte
	// Update replaces an entry, with no other update in between.
	Update(key string, change func(old []byte) []byte) error
}

// LoadMemo decodes an entry from JSON. It returns the zero value if the entry is missing or damaged.
func LoadMemo[T any](m Memo, key string) T {
	return decodeEntry[T](m.Get(key))
}

// StoreMemo replaces an entry. It ignores a failure, which only costs a repeated request.
func StoreMemo[T any](m Memo, key string, value T) {
	_ = UpdateMemo(m, key, func(stored *T) { *stored = value })
}

// UpdateMemo decodes an entry, lets change modify it and stores it again, with no other update in between.
func UpdateMemo[T any](m Memo, key string, change func(*T)) error {
	return m.Update(key, func(old []byte) []byte {
		entry := decodeEntry[T](old)
		change(&entry)
		data, err := json.Marshal(entry)
		if err != nil {
			return old
		}
		return data
	})
}

func decodeEntry[T any](data []byte) T {
	var entry, zero T
	if err := json.Unmarshal(data, &entry); err != nil {
		return zero
	}
	return entry
}
