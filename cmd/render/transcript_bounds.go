package render

import (
	"slices"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

// Bounds on a transcript's texts, in characters.
const (
	// TranscriptBody bounds a comment.
	TranscriptBody = textThread
	// threadExcerpt bounds the comment that opened a review thread, which the conversation has too.
	threadExcerpt = 200
)

// ExactTranscript returns a transcript for JSON. As in an event, a body is the forge's exact text unless that
// is too long.
func ExactTranscript(t cycle.Transcript) cycle.Transcript {
	return newWriter(Style{}).shortenTranscript(t, bounds{body: TranscriptBody, thread: threadExcerpt, exact: true})
}

// VisibleTranscript returns a transcript in which each body is what the web page shows of it, in at most
// limit characters.
func VisibleTranscript(t cycle.Transcript, limit int) cycle.Transcript {
	return newWriter(Style{}).shortenTranscript(t, bounds{body: limit, thread: min(limit, threadExcerpt)})
}

// shortenTranscript bounds every text that comes from the forge, and leaves the caller's transcript as it is.
func (w writer) shortenTranscript(t cycle.Transcript, b bounds) cycle.Transcript {
	c := truncator{writer: w, bounds: b}
	c.names(&t.Title)
	t.Description = w.shortenComment(t.Description, b)
	cutList(&c, &t.Comments, func(comment *cycle.TranscriptComment) { *comment = w.shortenComment(*comment, b) })
	if t.Pull == nil {
		return t
	}

	pull := *t.Pull
	c.names(&pull.Base, &pull.ChecksUnavailable)
	pull.Checks = slices.Clone(pull.Checks)
	for i := range pull.Checks {
		c.names(&pull.Checks[i].Name)
		c.url(&pull.Checks[i].URL)
	}
	cutList(&c, &pull.Threads, func(thread *cycle.TranscriptThread) {
		excerpt := truncator{writer: w, bounds: b}
		excerpt.comment(b.thread, &thread.Body)
		excerpt.names(&thread.Path, &thread.Code)
		thread.Truncated = excerpt.lostText
	})
	t.Pull = &pull
	return t
}

func (w writer) shortenComment(comment cycle.TranscriptComment, b bounds) cycle.TranscriptComment {
	c := truncator{writer: w, bounds: b}
	c.comment(b.body, &comment.Body)
	c.names(&comment.Path)
	if c.lostText {
		comment.Flags = append(slices.Clone(comment.Flags), event.FlagTruncated)
	}
	return comment
}
