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

// fitStatus drops the text of events and the places of open threads, and then rows
// from the longest lists, until the status fits.
func fitStatus(st cycle.Status) statusResult {
	lists := [][]cycle.Entry{st.Declines, st.Escalations}
	for _, batch := range st.Batches {
		lists = append(lists, batch.Events)
	}
	for _, entries := range lists {
		for i := range entries {
			en := &entries[i]
			en.Body, en.Details = "", event.Details{Retries: en.Details.Retries}
			if note := event.Clip(en.Note, 200); note != en.Note {
				en.Note = note
				en.Event = en.With(event.FlagTruncated)
			}
		}
	}
	for i := range st.Watches {
		st.Watches[i].Threads = nil
	}

	out := statusResult{Status: st}
	for most := 64; most >= 0 && len(encode(out)) > maxRowsSize; most = min(most*3/4, most-1) {
		out.Omitted += truncateList(&out.Opened, most) + truncateList(&out.Owed, most) + truncateList(&out.Awaited, most) + truncateList(&out.Declines, most) +
			truncateList(&out.Escalations, most) + truncateList(&out.Watches, most) + truncateList(&out.Links, most) + truncateList(&out.Batches, most)
	}
	return out
}

func truncateList[T any](rows *[]T, most int) (dropped int) {
	dropped = max(len(*rows)-most, 0)
	*rows = (*rows)[:len(*rows)-dropped]
	return dropped
}
