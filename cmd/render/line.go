package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	"gh-monitor/cycle/event"
)

const (
	// maxLine keeps a line under the 500 characters at which harnesses cut one.
	maxLine = 499
	// minQuote is the fewest characters of the forge's text that are worth showing.
	minQuote = 10
)

// line returns an event in the line format. It keeps the next command whole, and gives the remaining room to
// the text from the forge.
func (w writer) line(e event.Event) string {
	if isSettledRequest(e) {
		e = w.withoutText(e)
	}
	next := w.nextCommand(e)
	if utf8.RuneCountInString(next) >= maxLine/2 {
		next = "see " + w.fullTextCommand(e)
		e = e.With(event.FlagTruncated)
	}
	if next != "" {
		next = " Next: " + next
	}
	rest := " (all of it: " + w.fullTextCommand(e) + ")"

	// Try the whole text, then the text with its <details> folded, and only then cut it.
	var shown event.Event
	for _, folded := range []bool{false, true} {
		shown = w.shorten(e, bounds{body: maxLine, thread: maxLine, folded: folded})
		text := lineHead(shown)
		if quote := lineExcerpt(shown); quote != "" {
			text += ` "` + quote + `"`
		}
		if shown.Has(event.FlagTruncated) {
			text += rest
		}
		if utf8.RuneCountInString(text+next) <= maxLine {
			return text + next + "\n"
		}
	}

	head := lineHead(shown.With(event.FlagTruncated))
	if room := maxLine - utf8.RuneCountInString(head+` ""`+rest+next); room > minQuote {
		return head + ` "` + event.Clip(lineExcerpt(shown), room) + `"` + rest + next + "\n"
	}
	// The flag may be in the part of the head that is cut.
	tail := " (truncated; all of it: " + w.fullTextCommand(e) + ")" + next
	return event.Clip(event.Clip(head, maxLine-utf8.RuneCountInString(tail))+tail, maxLine) + "\n"
}

// lineHead returns the start of an event's line: its id, type, summary and URL.
func lineHead(e event.Event) string {
	words := []string{"[gh-monitor]", safeWord(e.ID), safeWord(string(e.Type)), headline(e), safeURL(e.URL)}
	return strings.TrimSpace(strings.Join(words, " "))
}

// lineExcerpt joins an event's text from the forge into one line, the most useful first: the names in its
// details, its body, the texts of its threads and logs, and the code.
func lineExcerpt(e event.Event) string {
	var names, texts, code []string
	for _, part := range detailsOf(e) {
		switch {
		case part.label == "author", part.label == "title" && e.Type != event.ItemOpened:
		case part.label == questionLabel && e.Type == event.UserNote: // the answer needs the room
		case part.needsLabel:
			names = append(names, part.label+": "+part.name)
		default:
			names = append(names, part.name)
		}
		texts = append(texts, part.text)
		if part.code != "" {
			code = append(code, "code: "+part.code)
		}
	}
	parts := slices.Concat(names, []string{e.Body}, texts, code)
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return quotable(strings.Join(parts, "; "))
}
