package workspace

import (
	"sync"

	"gh-monitor/cycle/forge"
)

// withReadOnlyMemo returns a workspace whose adapters heed what the machine's memo holds, such as the end of
// a rate limit, but keep their own changes to it in memory.
func (w *Workspace) withReadOnlyMemo() *Workspace {
	env := w.env
	env.Memo = &readOnlyMemo{saved: w.env.Memo, changed: map[string][]byte{}}
	machine := *w.Machine

	copied := &Workspace{Store: w.Store, Machine: &machine, env: env, note: w.note, clients: map[string]*forge.Client{}}
	machine.Client = copied.client
	return copied
}

// readOnlyMemo is a forge.Memo that reads through to another, and never writes to it.
type readOnlyMemo struct {
	saved   forge.Memo
	mu      sync.Mutex
	changed map[string][]byte
}

func (n *readOnlyMemo) Get(key string) []byte {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.current(key)
}

func (n *readOnlyMemo) Update(key string, change func(old []byte) []byte) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.changed[key] = change(n.current(key))
	return nil
}

func (n *readOnlyMemo) current(key string) []byte {
	if note, ok := n.changed[key]; ok {
		return note
	}
	return n.saved.Get(key)
}
