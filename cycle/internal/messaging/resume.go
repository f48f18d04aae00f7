package messaging

import (
	"context"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/store"
)

// NoteResume records that an agent resumes before its first look-back has ended. It then had a
// life before this log, as a CI job has, so the look-back also takes the requests that came
// while it was not running: those older than the setting since, and those on items that have
// closed. The awaiting label leads to both.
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

// countsAtAnyAge reports whether a comment from before the look-back may still become an event.
// Without a 👀, only a request to the agent by name does: one to any was never this agent's to answer.
func (r *reading) countsAtAnyAge(seen bus.ParsedComment) bool {
	asksAgent := seen.Message.Type.Asks() && seen.Message.To == r.owner.agent.ID
	return seen.Marked || asksAgent && r.owner.view().Agent.Resumed
}

// closedWhileAway reports whether a resuming agent may owe an answer on a closed item that is new to its log.
func closedWhileAway(v *store.View, row store.Item) bool {
	return v.Agent.Resumed && v.Agent.FirstLookBack && !row.Open && row.InScope && row.Awaiting
}

// recoverClosedItem has the whole thread of such an item read, since an answer may have come after it
// closed. It returns the time until which its comments count.
func recoverClosedItem(tx *store.Tx, item forge.Item) (countsUntil time.Time) {
	queueRescan(tx, item.Number, store.Rescan{Since: tx.Agent.Floor, Recover: true})
	return item.ClosedAt.Add(time.Second)
}
