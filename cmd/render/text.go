package render

import (
	"slices"

	"gh-monitor/cycle/event"
)

// The most characters that the text format shows of a body and of a review thread: a few screens.
const (
	textBody   = 16_000
	textThread = 4000
)

// text returns an event in the text format.
func (w writer) text(e event.Event) string {
	b := bounds{body: bodyBound(e, textBody), thread: textThread}
	if w.Whole {
		b = bounds{body: unbounded, thread: unbounded}
	} else if isSettledRequest(e) {
		return w.heading(w.withoutText(e)) + "\n"
	}

	hiddenMarkup := w.hiddenMarkupLine(e)
	e = w.shorten(e, b)
	if w.IsTerminal() {
		e = withoutRepeatedURL(e)
	}

	details := append(detailLines(e), hiddenMarkup, notableWatchLine(e))
	url := []string{w.Paint(Dim, safeURL(e.URL))}
	return indent(w.heading(e), slices.Concat(url, w.wrapDetails(indentation, details), w.closingLines(e)))
}

// heading returns the first line of an event in the text format: its id, type and summary.
func (s Style) heading(e event.Event) string {
	if s.IsTerminal() {
		e.Summary = namingOnlyCheck(e)
	}
	id := s.Paint(Dim, safeWord(e.ID))
	eventType := s.Paint(typeColor(e), safeWord(string(e.Type)))
	return s.Wrap(id+" "+eventType+" "+s.Paint(Bold, headline(e)), "    ")
}

// withoutRepeatedURL removes the URL of an event's only review thread, if it is also the event's own.
func withoutRepeatedURL(e event.Event) event.Event {
	if threads := e.Details.Threads; len(threads) == 1 && threads[0].URL == e.URL {
		e.Details.Threads = slices.Clone(threads)
		e.Details.Threads[0].URL = ""
	}
	return e
}

// Body returns an event's body for a cell of a table, with the bounds of the text
// format. If it is shortened, it ends in the command that shows the rest.
func (s Style) Body(e event.Event) string {
	bodyOnly := event.Event{Type: e.Type, Body: e.Body}
	shown := newWriter(s).shorten(bodyOnly, bounds{body: bodyBound(e, textBody)})
	if shown.Has(event.FlagTruncated) {
		return shown.Body + " (truncated; all of it: " + s.fullTextCommand(e) + ")"
	}
	return shown.Body
}
