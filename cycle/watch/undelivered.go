package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// QuotedComments lists the keys of the comments whose text an event holds.
func QuotedComments(e event.Event) (keys []string) {
	if quotesOwnURL(e) {
		keys = append(keys, forge.CommentKey(e.URL))
	}
	for _, thread := range e.Details.Threads {
		if thread.Body != "" {
			keys = append(keys, forge.CommentKey(thread.URL))
		}
	}
	return keys
}

// quotesOwnURL reports whether an event's body is the text of the comment at its URL.
func quotesOwnURL(e event.Event) bool {
	oneReview := (e.Type == event.ChangesRequested || e.Type == event.Approved) && len(e.Details.Reviewers) == 1
	return e.Type == event.NewComment || (oneReview && e.Body != "")
}

// Revision is an undelivered notice, brought up to date with the comments that it quotes.
type Revision struct {
	// Notice has the comments' present text.
	Notice
	// Dropped is set if the event has nothing left to say. Deleted is set too if that
	// is because its comment is gone, as opposed to minimised.
	Dropped, Deleted bool
}

// Revise brings undelivered notices up to date with a discussion. It returns a revision for each.
func Revise(notices []Notice, snapshot forge.Discussion) []Revision {
	comments := commentsByKey(snapshot)
	revisions := make([]Revision, len(notices))
	for i, n := range notices {
		r := Revision{Notice: n}
		r.reviseThreads(snapshot.Threads, comments)
		if quotesOwnURL(r.Event) {
			r.reviseBody(comments, snapshot.CompleteFrom)
		}
		revisions[i] = r
	}
	return revisions
}

// reviseBody gives an event the present text of the comment or review at its URL.
func (r *Revision) reviseBody(comments map[string]forge.Comment, completeFrom int64) {
	e := &r.Event
	c, present := comments[forge.CommentKey(e.URL)]
	switch {
	case present && !c.Minimized:
		e.Body = quoteText(e, withoutMarkers(c.Body), maxQuoted)
	case e.Type != event.NewComment:
		e.Body = "" // a review's verdict stands without its text
	case present || !r.mayBeLeftOut(completeFrom):
		r.Dropped = true
		r.Deleted = !present
	}
}

// mayBeLeftOut reports whether a notice's comment is from before the part of the
// conversation that was read, so that its absence does not mean deletion.
func (n Notice) mayBeLeftOut(completeFrom int64) bool {
	return n.Comment != nil && n.Comment.Kind == forge.Conversation && n.Comment.ID < completeFrom
}

// reviseThreads gives an event's threads their present text, and removes those that no longer show.
func (r *Revision) reviseThreads(threads []forge.ReviewThread, comments map[string]forge.Comment) {
	e := &r.Event
	listed := e.Details.Threads
	newCount := len(newThreads(*e))
	quoted := QuotedComments(*e)
	unlisted := filter(threads, func(t forge.ReviewThread) bool { return !slices.Contains(quoted, t.First) })

	var (
		kept              []event.Thread
		newFirstComments  []forge.Comment // of the new threads that are kept
		newThreadsChanged bool
	)
	for i, old := range listed {
		if old.Body == "" {
			kept = append(kept, old)
			continue
		}

		isNew := i < newCount
		first, shown := firstComment(old, unlisted, comments)
		if isNew && (!shown || first.URL != old.URL) {
			newThreadsChanged = true
		}
		if !shown {
			continue
		}

		thread := describeThread(forge.ReviewThread{Path: old.Path, Line: old.Line, Code: old.Code}, first)
		thread.Body = quoteText(e, withoutMarkers(first.Body), maxQuoted/len(listed))
		kept = append(kept, thread)
		if isNew {
			newFirstComments = append(newFirstComments, first)
		}
	}
	e.Details.Threads = kept

	if e.Type != event.Threads || !newThreadsChanged {
		return
	}
	if len(newFirstComments) == 0 {
		r.Dropped = true
		return
	}
	r.announceThreads(newFirstComments, fmt.Sprintf("#%d", e.Number), len(kept))
}

// firstComment returns the comment that a listed thread begins with at present, and whether
// that is visible. If the listed one was deleted, it is the first reply, which begins
// a thread in the same place that the event does not list.
func firstComment(
	listed event.Thread, unlisted []forge.ReviewThread, comments map[string]forge.Comment,
) (forge.Comment, bool) {
	first, present := comments[forge.CommentKey(listed.URL)]
	if !present {
		i := slices.IndexFunc(unlisted, func(thread forge.ReviewThread) bool {
			return !thread.Resolved && thread.Path == listed.Path && thread.Line == listed.Line
		})
		if i >= 0 {
			first, present = comments[unlisted[i].First]
		}
	}
	return first, present && !first.Minimized
}

// newThreads returns the threads that an event was made for. If it does not say which those are, any may be.
func newThreads(e event.Event) []event.Thread {
	if n := e.Details.NewThreads; n > 0 && n < len(e.Details.Threads) {
		return e.Details.Threads[:n]
	}
	return e.Details.Threads
}

// Retract forgets that the comment or edit behind an event was reported. If the
// read that lacked the comment was only lagging, it is then reported after all.
func (t Tracker) Retract(e event.Event) Tracker {
	t = t.clone()
	comment := forge.CommentKey(e.URL)
	if e.Has(event.FlagEdited) {
		text := t.Texts[comment]
		text.Digest = unknownText
		t.Texts[comment] = text
	} else {
		maps.DeleteFunc(t.Told, func(key string, _ event.Audience) bool { return strings.HasSuffix(key, " "+comment) })
	}
	return t
}

// EndedByDroppedNotice returns the event that says that a watch was ended by a notice which was then
// dropped. It returns false if the dropped notice did not end a plain watch.
func EndedByDroppedNotice(dropped event.Event, now time.Time) (event.Event, bool) {
	const reason = "the comment that it reported was deleted or hidden before delivery"
	e := event.Event{
		ID:       forge.Digest("ended", dropped.Watch),
		Type:     event.WatchEnded,
		Time:     now,
		Audience: event.Agent,
		Repo:     dropped.Repo,
		Number:   dropped.Number,
		URL:      dropped.URL,
		Watch:    dropped.Watch,
		For:      dropped.For,
		Summary:  "the watch ended: " + reason + "; start a new watch to keep waiting",
		Reason:   reason,
		Details:  event.Details{Source: dropped.Details.Source, Via: dropped.Details.Via, WatchEnded: true},
	}
	return e, dropped.Details.WatchEnded && dropped.Details.Via == string(Plain)
}

// mergeEdit returns an undelivered event with the text of its comment's edit. It
// keeps its id, and is passive only if the edit is.
func mergeEdit(waiting, edit event.Event) event.Event {
	merged := waiting
	merged.Body = edit.Body
	merged.Flags = slices.DeleteFunc(slices.Clone(waiting.Flags), func(flag event.Flag) bool {
		return flag == event.FlagQuiet || flag == event.FlagTruncated
	})
	if edit.Has(event.FlagTruncated) {
		merged = merged.With(event.FlagTruncated)
	}

	// A notice that has ended its watch must reach whoever waited for it.
	if waiting.Details.WatchEnded {
		return merged
	}
	if edit.Has(event.FlagQuiet) {
		merged = merged.With(event.FlagQuiet)
	}

	merged.Watch = edit.Watch
	merged.For = edit.For
	merged.Details.Via = edit.Details.Via
	merged.Details.WatchEnded = edit.Details.WatchEnded
	merged.Details.Expires = edit.Details.Expires
	return merged
}
