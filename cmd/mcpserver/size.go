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
	// maxRowsSize is what a result has left for its rows, after its warnings and its other fields.
	maxRowsSize = maxResult - maxWarningsSize - 500
	// minRowSize is less than any row takes.
	minRowSize = 50
)

// encode returns JSON in which harmful characters stay spelled out even after decoding, since a harness
// decodes a result before the model sees it.
func encode[T any](value T) string {
	text, _ := render.JSON(value) // whatever is here has been in the log, as JSON
	return render.CleanJSON(strings.TrimSpace(text))
}

// fitRows returns as many of the leading rows as fit in limit bytes. The result is never nil.
func fitRows[T any](rows []T, limit int) []T {
	kept := []T{}
	size := 0
	for _, row := range rows {
		size += len(encode(row)) + len(",")
		if size > limit {
			break
		}
		kept = append(kept, row)
	}
	return kept
}

// clipText shortens a text until its JSON takes no more than limit bytes.
func clipText(text string, limit int) string {
	for n := limit; len(encode(text)) > limit; n = n * 3 / 4 {
		text = event.Clip(text, n)
	}
	return text
}

// shortenEvent makes an event take less than limit bytes, and flags it as truncated if that changes it.
func shortenEvent(e event.Event, limit int) event.Event {
	size := func(e event.Event) int { return len(encode(e)) }
	if short := render.Shorten(e, limit-1, size); size(short) < limit {
		return short
	}
	bare := event.Event{ID: e.ID, Type: e.Type, Time: e.Time, Audience: e.Audience, Summary: e.Summary, Next: e.Next}
	return bare.With(event.FlagTruncated)
}

// pageOfText returns as much of a text as fits in a result, from an offset in characters.
func pageOfText(whole string, offset int) (string, pagination) {
	text := []rune(whole)
	start := min(max(offset, 0), len(text))
	length := min(len(text)-start, maxRowsSize)
	for len(encode(string(text[start:start+length]))) > maxRowsSize {
		length = length * 7 / 8
	}

	end := start + length
	if end == len(text) {
		return string(text[start:]), pagination{}
	}
	return string(text[start:end]), pagination{NextOffset: end}
}

// pagination is the part of a result that says where a listing continues.
type pagination struct {
	NextOffset int `json:"next_offset,omitempty" jsonschema:"Set if there is more: call again with this offset"`
}

// pageOfRows returns as many rows as fit in a result, from an offset. shrink makes one row fit by itself.
func pageOfRows[T any](rows []T, offset int, shrink func(T) T) ([]T, pagination) {
	start := min(max(offset, 0), len(rows))
	end := min(len(rows), start+maxRowsSize/minRowSize)
	var shrunk []T
	for _, row := range rows[start:end] {
		shrunk = append(shrunk, shrink(row))
	}

	page := fitRows(shrunk, maxRowsSize)
	next := start + len(page)
	if next == len(rows) {
		return page, pagination{}
	}
	return page, pagination{NextOffset: next}
}

// fewerRows returns the next limit to try on the length of a list: a quarter less, and at least one less.
func fewerRows(limit int) int { return min(limit*3/4, limit-1) }
