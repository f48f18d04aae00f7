package forgetest

import (
	"sync"

	"gh-monitor/cycle/forge"
)

// Memo is a forge.Memo in memory. The zero value is ready.
type Memo struct {
	mu     sync.Mutex
	values map[string][]byte
}

// Get returns the value stored under key, or nil.
func (m *Memo) Get(key string) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key]
}

// Update replaces the value stored under key with what change returns for it.
func (m *Memo) Update(key string, change func([]byte) []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[string][]byte{}
	}
	m.values[key] = change(m.values[key])
	return nil
}

// NewEnv returns an adapter's environment with an empty memo, as on a machine that has never run it.
func NewEnv(clock forge.Clock) forge.Env { return forge.Env{Clock: clock, Memo: &Memo{}} }
