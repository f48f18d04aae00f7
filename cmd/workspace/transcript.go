package workspace

import (
	"cmp"
	"context"
	"sync"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// Transcript reads the item that a reference names. An empty one is the current branch's pull
// request. It needs no agent, and writes nothing on this machine.
func (w *Workspace) Transcript(ctx context.Context, sel Selector, text string, limit int) (cycle.Transcript, error) {
	var item ref.Ref
	var err error
	if text != "" {
		if item, err = ref.ParseItem(text); err != nil {
			return cycle.Transcript{}, err
		}
	}
	sel.Named, sel.takesItemNumber = item.Repo, true
	e, err := w.withReadOnlyMemo().readingEngine(ctx, sel)
	if err == nil && text == "" {
		item.Number, err = e.PullOfBranch(ctx, Checkout(sel.Dir))
	}
	if err != nil {
		return cycle.Transcript{}, err
	}
	return e.Transcript(ctx, item.Number, limit)
}

// readingEngine returns an engine that reaches a repository and has its roster, if there is one.
func (w *Workspace) readingEngine(ctx context.Context, sel Selector) (*cycle.Engine, error) {
	if _, err := sel.agentID(); err != nil {
		return nil, err
	}
	place, err := w.placeToRead(ctx, sel)
	if err != nil {
		return nil, err
	}
	agent, err := w.readAccessAgent(sel, place)
	if err != nil {
		return nil, err
	}
	e := w.bareEngine(agent)
	e.Profile, err = w.Store.Load(place.Scope())
	return e, err
}

// placeToRead is Locate for a command that changes nothing.
func (w *Workspace) placeToRead(ctx context.Context, sel Selector) (Place, error) {
	place, err := w.Place(ctx, sel)
	if err == nil && w.maybeRenamed(place) {
		place = w.findRenamed(ctx, sel, place)
	}
	return place, err
}

// readAccessAgent is visitor for a command that only reads. Agents on different logins leave the choice open, and any of them can read.
func (w *Workspace) readAccessAgent(sel Selector, place Place) (settings.Agent, error) {
	agent, err := w.accessAgent(sel, place)
	agents := w.lastRegistry().Of(place.Repository)
	switch {
	case err == nil:
		return agent, nil
	case sel.Login != "": // what is wrong with that login matters more than which agent is meant
		_, _, unusable := w.forgeForHost(place.Repo.Host, sel.Login, "")
		return agent, cmp.Or(unusable, err)
	case len(agents) > 0:
		return agents[0], nil
	}
	return agent, err
}

// findRenamed returns the repository that is set up here and has since got the place's name, or else
// the place. Unlike Locate it does not record the new name. Trouble is left for the next read to report.
func (w *Workspace) findRenamed(ctx context.Context, sel Selector, place Place) Place {
	client, err := w.Reach(sel, place)
	if err != nil {
		return place
	}
	info, err := client.Account.Resolve(ctx, place.Repo)
	if err != nil {
		return place
	}
	for _, r := range w.lastRegistry().Repositories {
		if ref.SameHost(r.Repo.Host, place.Repo.Host) && r.ID == info.ID {
			return Place{Repository: r, Known: true}
		}
	}
	return place
}

// withReadOnlyMemo returns a workspace whose adapters heed the machine's notes, such as
// the end of a rate limit, and keep their own in memory.
func (w *Workspace) withReadOnlyMemo() *Workspace {
	machine := *w.Machine
	reader := &Workspace{Store: w.Store, Machine: &machine, env: w.env, note: w.note, clients: map[string]*forge.Client{}}
	reader.env.Memo = &readOnlyMemo{saved: w.env.Memo, changed: map[string][]byte{}}
	machine.Client = reader.client
	return reader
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
