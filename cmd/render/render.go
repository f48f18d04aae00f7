// Package render turns events into text in six formats, and wraps text for a terminal. It escapes and
// quotes whatever comes from a forge, so that this can never pass for the tool's own output. The exception
// is a URL wider than the terminal, which stays whole so that it can be copied. The package does no I/O.
//
// The formats for reading show the text that the web page shows. If they leave out any of
// that, they flag the event as truncated and name the command that shows all of it.
package render

import (
	"cmp"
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
		return "", fmt.Errorf("%q is not a format%s; use one of %s",
			text, ref.Suggest(name, formats), strings.Join(formats, ", "))
	}
	return Format(name), nil
}

// Style is how events look. The zero Style is plain.
type Style struct {
	Color bool
	// Width is the terminal's width in columns, or zero if the output is not a terminal.
	Width int
	// Whole lifts the bounds of the text format, so that nothing is folded or cut.
	Whole bool
	// Program begins the command that shows the rest of an event. The default is "gh monitor".
	Program string
	// InSession is for what a hook hands to a session, which implies the repository
	// and the agent and has been given SessionRules. Commands then have no -R or --as,
	// and pr-activity has no Guidance.
	InSession bool
}

// IsTerminal reports whether the output is laid out for a terminal.
func (s Style) IsTerminal() bool { return s.Width > 0 }

// ProgramWords returns the words that begin a command of this tool.
func (s Style) ProgramWords() string { return OneLine(cmp.Or(s.Program, "gh monitor")) }

// Events returns the events in a format. With no events, it returns an empty string.
func Events(format Format, events []event.Event, style Style) string {
	if len(events) == 0 {
		return ""
	}
	return newWriter(style).events(format, events)
}

// writer writes events in one style.
type writer struct {
	Style
	// room is the most characters that any one text may have. The format's own bounds apply as well.
	room  int
	texts textCache
}

func newWriter(style Style) writer {
	return writer{Style: style, room: unbounded, texts: newTextCache()}
}

// withRoom returns a writer that cuts every text to at most room characters.
func (w writer) withRoom(room int) writer {
	w.room = room
	return w
}

func (w writer) events(format Format, events []event.Event) string {
	if format != Text {
		w.Whole = false
		w.Width = 0 // the other formats are read by programs
	}

	switch format {
	case PRActivity:
		return w.prActivity(events)
	case Advisory:
		return "[ADVISORIES]\n" + concatEach(events, w.advisory)
	case Notice:
		return concatEach(events, w.notice)
	case Line:
		return concatEach(events, w.line)
	case Text:
		return concatEach(events, w.text)
	}
	return concatEach(events, w.jsonLine)
}

// jsonBounds keeps the forge's exact text wherever the writer has room for it.
var jsonBounds = bounds{body: unbounded, thread: unbounded, exact: true}

func (w writer) jsonLine(e event.Event) string {
	if w.room != unbounded {
		e = w.shorten(e, jsonBounds)
	}
	encoded, _ := JSON(e) // only a time beyond the year 9999 fails, and the log could not hold that
	return encoded
}

// concatEach formats each event and joins the results.
func concatEach(events []event.Event, format func(event.Event) string) string {
	var b strings.Builder
	for _, e := range events {
		b.WriteString(format(e))
	}
	return b.String()
}
