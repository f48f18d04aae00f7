package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"gh-monitor/cycle/event"
)

// Paint colours text with an SGR code, if the style has colour.
func (s Style) Paint(code, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// SGR codes.
const (
	Bold   = "1"
	Dim    = "2"
	Red    = "31"
	Green  = "32"
	Yellow = "33"
	Cyan   = "36"
)

func hue(e event.Event) string {
	switch e.Type {
	case event.CIFailed, event.CIFailing, event.RunFailed, event.Conflict, event.Degraded:
		return Red
	case event.CIPassed, event.Approved, event.Ready, event.Merged, event.Recovered:
		return Green
	case event.Untrusted, event.Malformed, event.CIStuck, event.Overdue, event.ChangesRequested:
		return Yellow
	}
	return Cyan
}

func (s Style) text(e event.Event) string {
	head := s.Paint(Dim, word(e.ID)) + " " + s.Paint(hue(e), word(string(e.Type))) + " " + s.Paint(Bold, headline(e))
	return indent(head, slices.Concat([]string{s.Paint(Dim, link(e.URL))}, s.wrapQuotes(detailLines(e, whole)), []string{watchLine(e)}, closing(e)))
}

// wrapQuotes breaks quoted lines itself. The terminal would continue them with
// no bar, where they could pass for the tool's own words.
func (s Style) wrapQuotes(lines []string) (wrapped []string) {
	for _, line := range lines {
		margin, rest, ok := strings.Cut(line, "| ")
		room := s.Width - len("  "+margin+"| ")
		if !ok || strings.TrimSpace(margin) != "" || room < 20 {
			wrapped = append(wrapped, line)
			continue
		}
		for part := range strings.SplitSeq(ansi.Wrap(strings.ReplaceAll(rest, "\t", "    "), room, ""), "\n") {
			wrapped = append(wrapped, margin+"| "+part)
		}
	}
	return wrapped
}

// maxLine keeps a line under the 500 characters at which harnesses cut one.
const maxLine = 499

// line keeps the next command whole, and gives whatever room is left to the forge's text.
func line(e event.Event) string {
	head := strings.TrimSpace("[gh-monitor] " + word(e.ID) + " " + word(string(e.Type)) + " " + headline(e) + " " + link(e.URL))
	var tail string
	if next := OneLine(data(e.Next)); next != "" && utf8.RuneCountInString(next) < maxLine/2 {
		tail = " Next: " + next
	} else if next != "" {
		tail = " Next: see " + logCommand(e)
	}
	text := gist(e)
	if full := strings.TrimSuffix(head+" "+quoted(text, maxLine), ` ""`) + tail; utf8.RuneCountInString(full) <= maxLine {
		return full + "\n"
	}
	tail = " (all of it: " + logCommand(e) + ")" + tail
	if room := maxLine - utf8.RuneCountInString(head+tail+` ""`); room > 10 {
		return head + " " + quoted(text, room) + tail + "\n"
	}
	return event.Clip(event.Clip(head, maxLine-utf8.RuneCountInString(tail))+tail, maxLine) + "\n"
}

// gist is the names in an event's details, and its body.
func gist(e event.Event) (text string) {
	for _, it := range items(e) {
		if it.label != "author" && (it.label != "title" || e.Type == event.ItemOpened) {
			text += it.name + "; "
		}
	}
	return strings.TrimSuffix(text+e.Body, "; ")
}
