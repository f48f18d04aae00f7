package disk

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"gh-monitor/cycle/forge"
)

// Memo is a forge.Memo kept in a directory, one file for each entry.
type Memo string

func (m Memo) path(key string) string {
	return filepath.Join(string(m), forge.Digest(key)+".json")
}

// Get returns an entry, or nil if it cannot be read.
func (m Memo) Get(key string) []byte {
	data, _ := os.ReadFile(m.path(key))
	return data
}

// Update replaces an entry while it holds the directory's lock.
func (m Memo) Update(key string, change func([]byte) []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()

	lockPath := filepath.Join(string(m), "lock")
	return update(ctx, m.path(key), lockPath, Volatile, func(old []byte) ([]byte, error) {
		return change(old), nil
	})
}
