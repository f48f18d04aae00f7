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
type Style struct {
	Color bool
	Width int // of the terminal, or zero for none
}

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
// event that is too long alone is shortened, and says where the rest is. It is
// taken even if its own words exceed the limit, or it would block all after it.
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
	for room := max(limit, 0); ; room = room * 3 / 4 {
		if text = Events(format, []event.Event{shorten(events[0], room)}, Style{}); len(text) <= limit || room == 0 {
			return text, 1
		}
	}
}

// shorten cuts each of an event's texts to room characters. Lists go last, since
// the name of every failed check is worth more than the log of one.
func shorten(e event.Event, room int) event.Event {
	clip := func(texts ...*string) {
		for _, text := range texts {
			*text = event.Clip(*text, room)
		}
	}
	d := &e.Details
	d.Checks, d.Threads, d.Attempts = first(d.Checks, room/4), first(d.Threads, room/4), first(d.Attempts, room/4)
	d.Deliverables, d.Reviewers = first(d.Deliverables, room/4), first(d.Reviewers, room/4)
	clip(&e.Body, &e.Reason, &e.Re, &d.Title, &d.Workflow, &d.Branch)
	for i := range d.Checks {
		check := &d.Checks[i]
		if log := []rune(check.Log); len(log) > room {
			check.Log = "…" + string(log[len(log)-room:]) // the failure is at the end
		}
		clip(&check.Name, &check.Reason)
	}
	for i := range d.Threads {
		clip(&d.Threads[i].Body)
	}
	for i := range d.Attempts {
		clip(&d.Attempts[i].Note)
	}
	return e.With(event.FlagTruncated)
}

func first[T any](list []T, n int) []T { return slices.Clone(list[:min(len(list), n)]) }
