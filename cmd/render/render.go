// Package render owns how events look: the six formats, and the cleaning that
// keeps text from a forge from ever being more than quoted data. It is pure.
package render

import (
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

// Format is a way of writing events.
type Format string

// The formats.
const (
	JSONL      Format = "jsonl"
	Text       Format = "text"
	Line       Format = "line"
	PRActivity Format = "pr-activity"
	Advisory   Format = "advisory"
	Notice     Format = "notice"
)

var formats = []string{"jsonl", "text", "line", "pr-activity", "advisory", "notice"}

// ParseFormat reads a format's name.
func ParseFormat(text string) (Format, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if name == "json" {
		return JSONL, nil
	}
	if !slices.Contains(formats, name) {
		return "", fmt.Errorf("%q is not a format%s; use one of %s", text, ref.Suggest(name, formats), strings.Join(formats, ", "))
	}
	return Format(name), nil
}

// Style is how the text format looks. The zero Style is plain.
type Style struct{ Color bool }

// Events writes every event, and nothing for none.
func Events(format Format, events []event.Event, style Style) string {
	if len(events) == 0 {
		return ""
	}
	switch format {
	case PRActivity:
		return prActivity(events)
	case Advisory:
		return "[ADVISORIES]\n" + each(events, advisory)
	case Notice:
		return each(events, notice)
	case Line:
		return each(events, line)
	case Text:
		return each(events, style.text)
	}
	return each(events, func(e event.Event) string {
		encoded, _ := JSON(e) // only a time beyond the year 9999 fails, and the log could not hold that
		return encoded
	})
}

func each(events []event.Event, one func(event.Event) string) string {
	var b strings.Builder
	for _, e := range events {
		b.WriteString(one(e))
	}
	return b.String()
}

// Fit writes as many events as fit in limit bytes, and says how many. A first
// event that is too long alone is shortened, and says where the rest is.
func Fit(format Format, events []event.Event, limit int) (text string, taken int) {
	for taken < len(events) {
		longer := Events(format, events[:taken+1], Style{})
		if len(longer) > limit {
			break
		}
		text, taken = longer, taken+1
	}
	if taken > 0 || len(events) == 0 {
		return text, taken
	}
	e := events[0].With(event.FlagTruncated)
	whole := e.Details
	for room := limit; ; room = room * 3 / 4 {
		e.Body, e.Reason, e.Details = event.Clip(e.Body, room), event.Clip(e.Reason, room), whole
		e.Details.Checks, e.Details.Threads = whole.Checks[:min(len(whole.Checks), room/2000)], whole.Threads[:min(len(whole.Threads), room/2000)]
		e.Details.Attempts, e.Details.Deliverables = nil, whole.Deliverables[:min(len(whole.Deliverables), room/200)]
		if text = Events(format, []event.Event{e}, Style{}); len(text) <= limit || room == 0 {
			return text, 1
		}
	}
}
