package mcpserver

import (
	"cmp"
	"fmt"
	"strings"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

// truncation is the part of a row that says how to read the rest of it.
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

// restCall returns the call that shows all of an event, for the agent of this call.
func (c *call) restCall(e event.Event) string {
	args := inboxArgs{Event: e.ID, Format: string(render.Text), agentArgs: agentArgs{Repo: c.selector.Repo, Agent: c.selector.As}}
	return "inbox " + encode(args)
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
		rows[i] = eventRow{e, c.truncationOf(e)}
	}
	rows[0] = c.rowWithin(events[0], maxRowsSize)
	return fitRows(rows, maxRowsSize)
}

// rowWithin returns an event's row, shortened if it would take limit or more.
func (c *call) rowWithin(e event.Event, limit int) eventRow {
	if row := (eventRow{e, c.truncationOf(e)}); len(encode(row)) < limit {
		return row
	}
	short := shortenEvent(e, limit-len(encode(truncation{c.restCall(e)})))
	return eventRow{short, c.truncationOf(short)}
}

// shrinkEntry makes an entry fit in a result alone.
func (c *call) shrinkEntry(row entryRow) entryRow {
	if note := clipText(row.Note, maxRowsSize/8); note != row.Note {
		row.Note = note
		row.Event = row.With(event.FlagTruncated)
	}
	row.Event = shortenEvent(row.Event, maxRowsSize*3/4)
	row.truncation = c.truncationOf(row.Event)
	return row
}

// readEvent returns a page of one event: of its exact body, or of all of it as text.
func readEvent(e *cycle.Engine, args inboxArgs) (out inboxResult, err error) {
	found, err := e.Log(func(ev event.Event) bool { return strings.EqualFold(ev.ID, strings.TrimSpace(args.Event)) })
	if err != nil {
		return out, err
	}
	if len(found) == 0 {
		return out, fmt.Errorf("%s has no event %q; give the id from a result of cycle or inbox", e.Agent.ID, args.Event)
	}

	entry := found[0]
	if args.Format == "" {
		out.Body, out.pagination = pageOfText(entry.Body, args.Offset)
		return out, nil
	}
	entry.Reason = cmp.Or(entry.Note, entry.Reason)
	text := render.Events(render.Text, []event.Event{entry.Event}, render.Style{Whole: true})
	out.Text, out.pagination = pageOfText(text, args.Offset)
	return out, nil
}
