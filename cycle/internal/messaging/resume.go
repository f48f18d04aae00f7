package messaging

import (
	"context"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/store"
)

// NoteResume records that an agent was started with --resume before its first look-back ended. Such an agent
// has run before with another log, as a CI job has. Its look-back therefore also takes the requests that came
// while it was not running: those older than the setting since, and those on items that have closed. Both are
// found by the awaiting label.
func NoteResume(ctx context.Context, a *agent.Agent) error {
	row := a.View().Agent
	inFirstLookBack := row.Scope == "" || row.FirstLookBack
	if !inFirstLookBack || row.Resumed || row.Archived || a.Identity.Derived() {
		return nil
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		tx.Agent.Resumed = true
		return nil
	})
}

// countsAtAnyAge reports whether a comment from before the look-back may still become an event. It may if it
// has the agent's 👀, or if the agent has resumed and the comment is a request to it by name. An old request
// to any with no 👀 was never this agent's to answer.
func (r *itemRead) countsAtAnyAge(parsed bus.ParsedComment) bool {
	asksAgent := parsed.Message.Type.Asks() && parsed.Message.To == r.owner.agent.ID
	return parsed.Marked || asksAgent && r.owner.view().Agent.Resumed
}

// closedWhileAway reports whether a resuming agent may owe an answer on a closed item that is new to its log.
func closedWhileAway(v *store.View, row store.Item) bool {
	return v.Agent.Resumed && v.Agent.FirstLookBack && !row.Open && row.InScope && row.Awaiting
}

// recoverClosedItem queues a rescan of an item that closed while the agent was away, since an answer may have
// come after it closed. It returns the time until which the item's comments count.
func recoverClosedItem(tx *store.Tx, item forge.Item) (countsUntil time.Time) {
	queueRescan(tx, item.Number, store.Rescan{Since: tx.Agent.LookBackFrom, Recover: true})
	return item.ClosedAt.Add(time.Second)
}
