package cycle

import (
	"context"

	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/watching"
)

// Adopt moves another agent's watches, timers and links to this one, together with the last known state of
// their subjects, their undelivered events and their open items. It makes no request, and ignores the limits
// on watches. A crash can leave something with both agents, but never with neither; run it again in that
// case.
//
// take is called with the WatchRequest.Origin of each, or "" if that is not known, and only what it accepts
// is moved. Messages are never moved, since they are addressed to the other agent's id.
func (e *Engine) Adopt(ctx context.Context, from *Engine, take func(origin string) bool) error {
	if from.Dir() == e.Dir() {
		return nil
	}

	oldHolder, err := from.open()
	if err != nil {
		return err
	}
	if !watching.HasAnyToAdopt(oldHolder, take) {
		return nil // without waiting for a lock, or creating the new holder's files
	}

	newHolder, err := e.open()
	if err != nil {
		return err
	}

	// Every process locks the two in the same order.
	both := []*agent.Agent{oldHolder, newHolder}
	if e.Dir() < from.Dir() {
		both = []*agent.Agent{newHolder, oldHolder}
	}

	for _, a := range both {
		unlock, err := a.LockPolling(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return watching.Adopt(ctx, newHolder, oldHolder, take)
}
