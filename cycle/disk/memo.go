package disk

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"time"

	"gh-monitor/cycle/forge"
)

// Memo is a forge.Memo kept in a directory, one file for each note.
type Memo string

func (m Memo) path(key string) string {
	return filepath.Join(string(m), forge.Digest(key)+".json")
}

// Get reads a note.
func (m Memo) Get(key string) []byte {
	data, _ := os.ReadFile(m.path(key))
	return data
}

// Update replaces a note under the directory's lock.
func (m Memo) Update(key string, change func([]byte) []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	unlock, err := Lock(ctx, filepath.Join(string(m), "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	old := m.Get(key)
	if data := change(old); !bytes.Equal(data, old) {
		return Replace(m.path(key), data, FileMode, Volatile)
	}
	return nil
}
