package workspace

import (
	"context"

	"gh-monitor/cycle"
)

// Transcript reads the pull request or issue that a reference names. An empty reference means the current
// branch's pull request. It needs no agent, and writes nothing on this machine.
func (w *Workspace) Transcript(ctx context.Context, sel Selector, text string, limit int) (cycle.Transcript, error) {
	item, err := parseOptionalItem(text)
	if err != nil {
		return cycle.Transcript{}, err
	}

	sel.Named = item.Repo
	sel.takesItemNumber = true
	e, err := w.withReadOnlyMemo().readingEngine(ctx, sel)
	if err != nil {
		return cycle.Transcript{}, err
	}

	if text == "" {
		item.Number, err = e.PullOfBranch(ctx, Checkout(sel.Dir))
		if err != nil {
			return cycle.Transcript{}, err
		}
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
