package mcpserver

import (
	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

// truncation is the part of a row that says how to read the rest of a shortened event.
type truncation struct {
	Rest string `json:"rest,omitempty" jsonschema:"Set if flagged truncated: the tool and arguments that return all of it"`
}

type eventRow struct {
	event.Event
	truncation
}

type entryRow struct {
	cycle.Entry
	truncation
}

// restCall returns the tool call that shows all of an event, for the agent of this call.
func (c *call) restCall(e event.Event) string {
	return "inbox " + encode(inboxArgs{
		Event:     e.ID,
		Format:    string(render.Text),
		agentArgs: agentArgs{Repo: c.selector.Repo, Agent: c.selector.As},
	})
}

func (c *call) newEventRow(e event.Event) eventRow {
	return eventRow{Event: e, truncation: c.truncationOf(e)}
}

func (c *call) truncationOf(e event.Event) truncation {
	if !e.Has(event.FlagTruncated) {
		return truncation{}
	}
	return truncation{Rest: c.restCall(e)}
}

// eventRows returns the events that fit in a result. Only the first is shortened,
// since any other may fit whole in the next result.
func (c *call) eventRows(events []event.Event) []eventRow {
	rows := make([]eventRow, len(events))
	for i, e := range events {
		rows[i] = c.newEventRow(e)
	}
	rows[0] = c.rowWithin(events[0], maxRowsSize)
	return fitRows(rows, maxRowsSize)
}

// rowWithin returns an event's row, shortened if it would take limit bytes or more.
func (c *call) rowWithin(e event.Event, limit int) eventRow {
	row := c.newEventRow(e)
	if len(encode(row)) < limit {
		return row
	}

	restSize := len(encode(truncation{Rest: c.restCall(e)}))
	return c.newEventRow(shortenEvent(e, limit-restSize))
}

// shrinkEntry shortens an entry until it fits in a result by itself.
func (c *call) shrinkEntry(row entryRow) entryRow {
	if note := clipText(row.Note, maxRowsSize/8); note != row.Note {
		row.Note = note
		row.Event = row.With(event.FlagTruncated)
	}
	row.Event = shortenEvent(row.Event, maxRowsSize*3/4)
	row.truncation = c.truncationOf(row.Event)
	return row
}
