package bbtest

import (
	"slices"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

type comment struct {
	id, parent                 int64
	user                       forgetest.User
	raw                        string
	line                       int // of its thread; zero in the conversation
	deleted, pending, resolved bool
	created, updated           time.Time
}

func (p *pull) comment(id int64) *comment {
	if i := slices.IndexFunc(p.comments, func(comment *comment) bool { return comment.id == id }); i >= 0 {
		return p.comments[i]
	}
	return nil
}

// nextLine returns the line after the last one that has a review thread.
func (p *pull) nextLine() int {
	line := 0
	for _, comment := range p.comments {
		line = max(line, comment.line)
	}
	return line + 1
}

// addComment stores a new comment, giving it an id and its times, and returns its Ref. A reply takes its
// parent's line.
func (w *World) addComment(p *pull, comment *comment) forge.Ref {
	comment.id = w.nextID()
	comment.created = w.nextTimestamp()
	comment.updated = comment.created.Add(40 * time.Microsecond) // the two differ from the start
	if parent := p.comment(comment.parent); parent != nil {
		comment.line = parent.line
	}

	p.comments = append(p.comments, comment)
	if !comment.pending {
		p.updated = w.recordParticipation(p, comment.user).participatedAt
		p.activity = append(p.activity, activityEntry{comment: comment})
	}

	ref := forge.Ref{
		Number: p.number,
		Kind:   forge.Conversation,
		ID:     comment.id,
		URL:    w.webURL("/pull-requests/%d#comment-%d", p.number, comment.id),
	}
	if comment.line > 0 {
		ref.Kind = forge.Inline
	}
	return ref
}

// Comment adds to the conversation.
func (w *World) Comment(as forgetest.User, number int, body string) forge.Ref {
	return w.InlineReply(as, forge.Ref{Number: number}, body)
}

// InlineComment opens a thread on the next line of the pull request's file.
func (w *World) InlineComment(as forgetest.User, number int, body string) forge.Ref {
	defer w.lock()()
	p := w.mustPull(number)
	return w.addComment(p, &comment{user: as, raw: body, line: p.nextLine()})
}

// InlineReply answers a comment of either kind.
func (w *World) InlineReply(as forgetest.User, to forge.Ref, body string) forge.Ref {
	defer w.lock()()
	return w.addComment(w.mustPull(to.Number), &comment{user: as, raw: body, parent: to.ID})
}

// DraftComment starts a review with one inline comment; submit publishes it.
func (w *World) DraftComment(as forgetest.User, number int, body string) (submit func()) {
	defer w.lock()()
	p := w.mustPull(number)
	ref := w.addComment(p, &comment{user: as, raw: body, line: p.nextLine(), pending: true})
	return func() { w.updateComment(ref, false, func(comment *comment) { comment.pending = false }) }
}

// updateComment applies a change to a comment. Its updated_on and the pull request's move only if the change is to
// its text, or under Quirks.EverythingUpdates.
func (w *World) updateComment(ref forge.Ref, changesText bool, change func(*comment)) {
	defer w.lock()()
	p := w.mustPull(ref.Number)
	target := p.comment(ref.ID)
	if target == nil {
		w.t.Fatalf("bbtest: there is no comment %d on pull request %d", ref.ID, ref.Number)
		return
	}

	change(target)
	if changesText || w.quirks.EverythingUpdates {
		target.updated = w.nextTimestamp()
		p.updated = target.updated
	}
}

// ResolveThread resolves the thread that first opened.
func (w *World) ResolveThread(first forge.Ref) {
	w.updateComment(first, false, func(comment *comment) { comment.resolved = true })
}

// ReopenThread undoes ResolveThread.
func (w *World) ReopenThread(first forge.Ref) {
	w.updateComment(first, false, func(comment *comment) { comment.resolved = false })
}

// Edit replaces a comment's text.
func (w *World) Edit(_ forgetest.User, ref forge.Ref, body string) {
	w.updateComment(ref, true, func(comment *comment) { comment.raw = body })
}

// Delete deletes a comment. As on Bitbucket, it stays in the list with no text.
func (w *World) Delete(ref forge.Ref) {
	w.updateComment(ref, true, func(comment *comment) {
		comment.raw = ""
		comment.deleted = true
	})
}

// Bodies lists the published comments as Bitbucket stores them.
func (w *World) Bodies(number int) (bodies []string) {
	defer w.lock()()
	for _, comment := range w.mustPull(number).comments {
		if !comment.deleted && !comment.pending {
			bodies = append(bodies, comment.raw)
		}
	}
	return bodies
}
