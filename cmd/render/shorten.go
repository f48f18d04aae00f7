package render

import (
	"math"
	"slices"
	"unicode/utf8"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/markdown"
)

const (
	unbounded = math.MaxInt
	// maxName and maxURL are the most characters shown of a name, such as a title or a path, and of a URL.
	maxName = 500
	maxURL  = 1000
	// roomPerEntry is how many characters of room keep one more entry of a list. It is
	// small, since the name of every failed check is worth more than the log of one.
	roomPerEntry = 4
)

// bounds is how many characters a format shows of a body and of a thread's text.
type bounds struct {
	body, thread int
	// exact keeps the forge's own text where that is within the bound.
	exact bool
	// folded folds <details> even in a text that is within the bound.
	folded bool
}

// textCache holds what the web page shows of each Markdown text, because fitting an event tries many sizes.
type textCache struct{ visible, folded map[string]string }

func newTextCache() textCache {
	return textCache{visible: map[string]string{}, folded: map[string]string{}}
}

func (c textCache) visibleText(source string) string {
	return cached(c.visible, source, markdown.Visible)
}

func (c textCache) foldedText(source string) string {
	return cached(c.folded, source, markdown.Folded)
}

// cached returns convert(source), and keeps the result in known.
func cached(known map[string]string, source string, convert func(string) string) string {
	text, ok := known[source]
	if !ok && source != "" {
		text = convert(source)
		known[source] = text
	}
	return text
}

// shorten returns an event with the visible text of its body and threads, within
// a format's bounds and the writer's room. It is flagged truncated if that
// leaves out anything that the page shows.
func (w writer) shorten(e event.Event, b bounds) event.Event {
	c := truncator{writer: w, bounds: b}
	if hasLocalBody(e) {
		c.clip(b.body, &e.Body)
	} else {
		c.comment(b.body, &e.Body)
	}
	c.url(&e.URL)
	c.names(&e.Author, &e.From, &e.Re)
	c.clip(unbounded, &e.Reason, &e.Details.Question)
	c.details(&e.Details)

	if c.lostText {
		return e.With(event.FlagTruncated)
	}
	return e
}

// truncator shortens the parts of one event in place, and records whether any text was lost.
type truncator struct {
	writer   writer
	bounds   bounds
	lostText bool
}

func (c *truncator) details(d *event.Details) {
	c.names(&d.Title, &d.Workflow, &d.Branch, &d.Base, &d.Editor)
	for _, checks := range []*[]event.Check{&d.Checks, &d.Pending} {
		cutList(c, checks, func(check *event.Check) {
			c.names(&check.Name)
			c.url(&check.URL)
			c.clip(unbounded, &check.Reason, &check.Log) // a log begins with the cause
		})
	}
	cutList(c, &d.Threads, func(thread *event.Thread) {
		c.names(&thread.Path, &thread.Author, &thread.Code)
		c.url(&thread.URL)
		c.comment(c.bounds.thread, &thread.Body)
	})
	cutList(c, &d.Reviewers, func(login *string) { c.names(login) })
	cutList(c, &d.Awaited, func(login *string) { c.names(login) })
	cutList(c, &d.Deliverables, func(deliverable *event.Deliverable) { c.names(&deliverable.Name) })
	cutList(c, &d.Attempts, func(attempt *event.Attempt) { c.clip(unbounded, &attempt.Note) })
}

// cutList replaces a list with a copy of the entries that there is room for, and cuts each.
func cutList[T any](c *truncator, list *[]T, cut func(*T)) {
	keep := min(len(*list), c.writer.room/roomPerEntry)
	if keep < len(*list) {
		c.lostText = true
	}
	*list = slices.Clone((*list)[:keep])
	for i := range *list {
		cut(&(*list)[i])
	}
}

// comment replaces Markdown with its visible text, folds that if it is too long, and only then cuts it.
func (c *truncator) comment(limit int, text *string) {
	source := *text
	limit = min(limit, c.writer.room)
	if c.bounds.exact {
		if utf8.RuneCountInString(source) <= limit {
			return
		}
		c.lostText = true
	}

	visible := c.writer.texts.visibleText(source)
	*text = visible
	if c.bounds.folded || utf8.RuneCountInString(visible) > limit {
		*text = event.Clip(c.writer.texts.foldedText(source), limit)
	}
	if *text != visible {
		c.lostText = true
	}
}

// clip cuts each text to limit characters, or to the writer's room if that is less.
func (c *truncator) clip(limit int, texts ...*string) {
	for _, text := range texts {
		c.clipTo(min(limit, c.writer.room), text)
	}
}

// names cuts each name to maxName characters, unless the whole event was asked for.
func (c *truncator) names(names ...*string) {
	if !c.writer.Whole {
		c.clip(maxName, names...)
	}
}

// url cuts only a URL that is longer than any real one. It ignores the writer's room, since part of a URL is
// of no use.
func (c *truncator) url(url *string) {
	if !c.writer.Whole {
		c.clipTo(maxURL, url)
	}
}

// clipTo cuts a text to limit characters.
func (c *truncator) clipTo(limit int, text *string) {
	if short := event.Clip(*text, limit); short != *text {
		*text = short
		c.lostText = true
	}
}
