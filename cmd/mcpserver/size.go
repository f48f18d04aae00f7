package mcpserver

import (
	"strings"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle/event"
)

// Sizes, in bytes of JSON.
const (
	// maxResult is small enough that no harness cuts a result short.
	maxResult       = 10000
	maxWarningsSize = 1200
	// maxRowsSize is what is left of a result for its rows.
	maxRowsSize = maxResult - maxWarningsSize - 500
)

// encode writes JSON in which harmful characters stay spelled out when it is
// decoded, since a harness decodes a result before the model sees it.
func encode[T any](value T) string {
	text, _ := render.JSON(value) // whatever is here has been in the log, as JSON
	return render.CleanJSON(strings.TrimSpace(text))
}

// fitRows is as many rows, from the first, as take no more than limit. It is never nil.
func fitRows[T any](rows []T, limit int) []T {
	kept := []T{}
	for _, row := range rows {
		if limit -= len(encode(row)) + 1; limit < 0 {
			break
		}
		kept = append(kept, row)
	}
	return kept
}

// clipText shortens text until it takes no more than limit.
func clipText(text string, limit int) string {
	for n := limit; len(encode(text)) > limit; n = n * 3 / 4 {
		text = event.Clip(text, n)
	}
	return text
}

// shortenEvent makes one event take less than limit, and flags it if that changes it.
func shortenEvent(e event.Event, limit int) event.Event {
	size := func(e event.Event) int { return len(encode(e)) }
	if short := render.Shorten(e, limit-1, size); size(short) < limit {
		return short
	}
	bare := event.Event{ID: e.ID, Type: e.Type, Time: e.Time, Audience: e.Audience, Summary: e.Summary, Next: e.Next}
	return bare.With(event.FlagTruncated)
}

// pageOfText is as much of a text as fits, from an offset in characters.
func pageOfText(whole string, offset int) (string, pagination) {
	text := []rune(whole)
	start := min(max(offset, 0), len(text))
	n := min(len(text)-start, maxRowsSize)
	for len(encode(string(text[start:start+n]))) > maxRowsSize {
		n = n * 7 / 8
	}
	if start+n == len(text) {
		return string(text[start:]), pagination{}
	}
	return string(text[start : start+n]), pagination{NextOffset: start + n}
}

// pagination is the part of a result that says where a listing goes on.
type pagination struct {
	NextOffset int `json:"next_offset,omitempty" jsonschema:"Set if there is more: call again with this offset"`
}

// pageOfRows is the rows from offset on that fit, each made to fit alone by shrink.
func pageOfRows[T any](rows []T, offset int, shrink func(T) T) ([]T, pagination) {
	rest := rows[min(max(offset, 0), len(rows)):]
	var shrunk []T
	for _, row := range rest[:min(len(rest), maxRowsSize/50)] {
		shrunk = append(shrunk, shrink(row))
	}
	shown := fitRows(shrunk, maxRowsSize)
	if len(shown) == len(rest) {
		return shown, pagination{}
	}
	return shown, pagination{NextOffset: len(rows) - len(rest) + len(shown)}
}
