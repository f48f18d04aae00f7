package mcpserver

import (
	"context"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

type statusResult struct {
	cycle.Status
	Omitted int `json:"omitted,omitempty" jsonschema:"Rows left out for size; inbox and list_watches have theirs in full"`
	withWarnings
}

func (c *call) loadStatus(ctx context.Context) (cycle.Status, error) {
	e, err := c.engine(ctx, workspace.Look)
	if err != nil {
		return cycle.Status{}, err
	}
	return e.Status()
}

func (c *call) status(ctx context.Context, _ agentArgs) (statusResult, error) {
	st, err := c.loadStatus(ctx)
	return fitStatus(st), err
}

// fitStatus makes a status fit in a result. It drops the text of events and the lists of open threads, and
// then rows from the longest lists.
func fitStatus(status cycle.Status) statusResult {
	stripEntries(status.Declines)
	stripEntries(status.Escalations)
	for _, batch := range status.Batches {
		stripEntries(batch.Events)
	}
	for i := range status.Watches {
		status.Watches[i].Threads = nil
	}

	out := statusResult{Status: status}
	for limit := 64; limit >= 0 && len(encode(out)) > maxRowsSize; limit = fewerRows(limit) {
		out.Omitted += truncateList(&out.Opened, limit)
		out.Omitted += truncateList(&out.Owed, limit)
		out.Omitted += truncateList(&out.Awaited, limit)
		out.Omitted += truncateList(&out.Declines, limit)
		out.Omitted += truncateList(&out.Escalations, limit)
		out.Omitted += truncateList(&out.Watches, limit)
		out.Omitted += truncateList(&out.Links, limit)
		out.Omitted += truncateList(&out.Batches, limit)
	}
	return out
}

// stripEntries removes the bodies and details of entries in place, and shortens their notes.
func stripEntries(entries []cycle.Entry) {
	const maxNoteLength = 200
	for i := range entries {
		entry := &entries[i]
		entry.Body = ""
		entry.Details = event.Details{Retries: entry.Details.Retries}
		if note := event.Clip(entry.Note, maxNoteLength); note != entry.Note {
			entry.Note = note
			entry.Event = entry.With(event.FlagTruncated)
		}
	}
}

// truncateList cuts a list down to limit rows, and returns how many it has dropped.
func truncateList[T any](rows *[]T, limit int) (dropped int) {
	dropped = max(len(*rows)-limit, 0)
	*rows = (*rows)[:len(*rows)-dropped]
	return dropped
}
