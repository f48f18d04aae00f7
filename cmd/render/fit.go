package render

import (
	"sort"

	"gh-monitor/cycle/event"
)

// Fit is Style.Fit in the plain style.
func Fit(format Format, events []event.Event, limit int) (text string, taken int) {
	return Style{}.Fit(format, events, limit)
}

// Fit returns the text of as many events as fit in limit bytes, and their number. If the first event is too
// long by itself, it is shortened and names the command that shows the rest. It is returned even if it still
// exceeds the limit, because it would otherwise hold up every event after it.
func (s Style) Fit(format Format, events []event.Event, limit int) (text string, taken int) {
	w := newWriter(s)
	for taken < len(events) {
		longer := w.events(format, events[:taken+1])
		if len(longer) > limit {
			break
		}
		text = longer
		taken++
	}
	if taken > 0 || len(events) == 0 {
		return text, taken
	}

	w.Whole = false
	write := func(room int) string { return w.withRoom(room).events(format, events[:1]) }
	room := largestRoom(limit, func(room int) bool { return len(write(room)) <= limit })
	return write(room), 1
}

// Shorten cuts an event for JSON until size returns at most limit, and flags it as truncated if anything was
// cut. A text stays exact if there is room for it. Otherwise it is reduced to what the web page shows, then
// its <details> are folded, and then it is cut. The result exceeds the limit if the parts that cannot be cut
// do.
func Shorten(e event.Event, limit int, size func(event.Event) int) event.Event {
	if size(e) <= limit {
		return e
	}
	w := newWriter(Style{})
	shorten := func(room int) event.Event { return w.withRoom(room).shorten(e, jsonBounds) }
	room := largestRoom(limit, func(room int) bool { return size(shorten(room)) <= limit })
	return shorten(room)
}

// largestRoom returns the largest room, up to limit, with which an event fits. It returns zero if there is
// none.
func largestRoom(limit int, fits func(room int) bool) int {
	return sort.Search(max(limit, 0), func(room int) bool { return !fits(room + 1) })
}
