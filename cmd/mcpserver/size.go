package mcpserver

import (
	"encoding/json"
	"strings"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle/event"
)

// Sizes, in bytes of JSON.
const (
	// maxResult is small enough that no harness cuts a result short.
	maxResult   = 10000
	warningRoom = 1200
	// room is what is left of a result for its rows.
	room = maxResult - warningRoom - 500
)

// encode writes JSON in which harmful characters stay spelled out when it is
// decoded, since a harness decodes a result before the model sees it.
func encode[T any](value T) string {
	text, _ := render.JSON(value) // whatever is here has been in the log, as JSON
	return render.CleanJSON(strings.TrimSpace(text))
}

// fit is as many rows, from the first, as take no more than limit. It is never nil.
func fit[T any](rows []T, limit int) []T {
	kept := []T{}
	for _, row := range rows {
		if limit -= len(encode(row)) + 1; limit < 0 {
			break
		}
		kept = append(kept, row)
	}
	return kept
}

// clip shortens text until it takes no more than limit.
func clip(text string, limit int) string {
	for n := limit; len(encode(text)) > limit; n = n * 3 / 4 {
		text = event.Clip(text, n)
	}
	return text
}

// shorten makes one event take no more than limit, and flags it if that cuts it.
func shorten(e event.Event, limit int) event.Event {
	short := e
	for n := limit; len(encode(short)) >= limit && n > 0; n = n * 3 / 4 {
		text, _ := render.Fit(render.JSONL, []event.Event{e}, n)
		short = event.Event{}
		_ = json.Unmarshal([]byte(text), &short) // Fit has just encoded it
	}
	if len(encode(short)) >= limit {
		return event.Event{ID: e.ID, Type: e.Type, Time: e.Time, Audience: e.Audience, Summary: e.Summary, Next: e.Next}.With(event.FlagTruncated)
	}
	return short
}

// paged is the part of a result that says where a listing goes on.
type paged struct {
	NextOffset int `json:"next_offset,omitempty" jsonschema:"Set if there is more: call again with this offset"`
}

// page is the rows from offset on that fit, each made to fit alone by shrink.
func page[T any](rows []T, offset int, shrink func(T) T) ([]T, paged) {
	rest := rows[min(max(offset, 0), len(rows)):]
	var shrunk []T
	for _, row := range rest[:min(len(rest), room/50)] {
		shrunk = append(shrunk, shrink(row))
	}
	shown := fit(shrunk, room)
	if len(shown) == len(rest) {
		return shown, paged{}
	}
	return shown, paged{NextOffset: len(rows) - len(rest) + len(shown)}
}
