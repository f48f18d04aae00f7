package watch

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/markdown"
)

// MaxListed bounds the checks and threads that one event lists.
const MaxListed = 100

// Bounds in characters on what an event holds of a check.
const (
	maxCheckName = 200
	maxReason    = 500
	maxLog       = 2048
)

// maxQuoted bounds, in characters, the comment that an event quotes, and all its
// threads together. It is the longest comment that most forges take.
const maxQuoted = 256 << 10

// quoteText returns a text as it is if it fits the limit. Otherwise it flags the event,
// and returns as much as fits of what the web page shows.
func quoteText(e *event.Event, text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	*e = e.With(event.FlagTruncated)
	if visible := markdown.Visible(text); utf8.RuneCountInString(visible) <= limit {
		return visible
	}
	return event.Clip(markdown.Folded(text), limit)
}

// joinTexts puts several comments into one body. If markup that one leaves open
// would hide the next, it flags the event and joins what the page shows of each.
func joinTexts(e *event.Event, texts []string) string {
	visible := make([]string, len(texts))
	for i, text := range texts {
		visible[i] = markdown.Visible(text)
	}

	exact := strings.Join(texts, "\n\n")
	shown := strings.Join(visible, "\n\n")
	if slices.Equal(strings.Fields(markdown.Visible(exact)), strings.Fields(shown)) {
		return exact
	}
	*e = e.With(event.FlagTruncated)
	return shown
}

// clipText cuts a plain text to the limit, and flags the event if that shortens it.
func clipText(e *event.Event, text string, limit int) string {
	short := event.Clip(text, limit)
	if short != text {
		*e = e.With(event.FlagTruncated)
	}
	return short
}

// limitList returns as many items as an event may list, and flags the event if there are more.
func limitList[T any](e *event.Event, items []T) []T {
	if len(items) <= MaxListed {
		return items
	}
	*e = e.With(event.FlagTruncated)
	return items[:MaxListed]
}

// Listed returns checks as an event shows them.
func Listed(checks []forge.Check) []event.Check { return listChecks(new(event.Event), checks) }

// listChecks returns checks as an event shows them, and flags the event if that leaves anything out.
func listChecks(e *event.Event, checks []forge.Check) (listed []event.Check) {
	for _, c := range limitList(e, checks) {
		if c.Cancelled {
			c.Reason = cmp.Or(strings.TrimSpace(c.Reason), "cancelled")
		}
		listed = append(listed, event.Check{
			Name:   clipText(e, c.Name, maxCheckName),
			URL:    c.URL,
			Reason: clipText(e, c.Reason, maxReason),
			Log:    clipText(e, c.Log, maxLog),
		})
	}
	return listed
}
