package watch

import (
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// commentFacts returns a fact for each comment that is new or whose text has changed.
func (s *pullStep) commentFacts(d discussion) (facts []fact) {
	s.recoverMissedComments(d)

	for _, listed := range s.pull.Talk.Comments {
		c, watched := d.comments[listed.Key()]
		if !watched {
			continue
		}

		key := s.commentKey(c)
		isNew := s.tracker.Told[key] != event.Agent && !s.isBeforeCutoff(key)
		switch {
		case c.Minimized:
			s.markReported(event.Agent, key)
			s.rememberText(c)
		case isNew:
			facts = append(facts, s.commentFact(d, c, key))
			s.rememberText(c)
		default:
			facts = append(facts, s.editFacts(d, c)...)
		}
	}

	s.pruneTexts(d)
	return facts
}

// recoverMissedComments marks as unreported the conversation comments that a late watch has missed. It does
// so only if no earlier watch wanted comments: automatic feedback, for one, marks them without reporting them.
func (s *pullStep) recoverMissedComments(d discussion) {
	late := slices.IndexFunc(s.watches, func(w Watch) bool { return w.Late && !w.Started })
	reportsComments := func(w Watch) bool { return w.Started && s.wants(w, event.NewComment) }
	if late < 0 || s.isFirstRead || slices.ContainsFunc(s.watches, reportsComments) {
		return
	}

	s.reportedBefore = cloneMap(s.reportedBefore)
	s.tracker.Heard = time.Time{}
	for _, c := range d.comments {
		missed := c.Kind == forge.Conversation && s.watches[late].wantsSince(c.Published())
		if missed && !s.tracker.Posts[c.Key()].Own {
			delete(s.tracker.Told, s.commentKey(c))
			delete(s.reportedBefore, s.commentKey(c))
		}
	}
}

func (s *pullStep) commentFact(d discussion, c forge.Comment, key string) fact {
	f := newFact(event.NewComment, key, "a new comment on "+s.label())
	f.Comment = &c.Ref
	f.transient = true
	f.noise = s.isNoise(d, c)
	f.publishedAt = c.Published()

	e := &f.Event
	e.URL = c.URL
	e.Author = c.Author
	e.Body = quoteText(e, c.Body, maxQuoted)
	if c.Outsider {
		*e = e.With(event.FlagOutsider)
	}

	if thread, inline := d.threadOf[c.Key()]; inline {
		e.Details.Threads = []event.Thread{
			{Path: thread.Path, Line: thread.Line, Code: thread.Code, URL: c.URL, Resolved: thread.Resolved},
		}
		if !thread.Resolved {
			f.findings = []string{threadPrefix + thread.ID}
		}
	}
	return f
}

// commentCutoffAge is how far Tracker.Heard stays behind a read. It is far longer than a comment can take to show.
const commentCutoffAge = time.Hour

// commentKey returns a comment's key in Tracker.Told. If the comment cannot have been a draft, the key
// holds its creation time, so that it can be removed once Tracker.Heard has passed that time.
// This keeps the tracker of a long conversation small.
func (s *pullStep) commentKey(c forge.Comment) string {
	if c.Kind != forge.Conversation || s.rules.Drafts {
		return undatedKey(c.Key())
	}
	return datedPrefix(c.CreatedAt) + c.Key()
}

func undatedKey(comment string) string { return "comment " + comment }

// datedKeyPrefix begins each comment key that holds a time. Such keys sort by that time.
const datedKeyPrefix = "said "

func datedPrefix(at time.Time) string { return datedKeyPrefix + at.UTC().Format(time.RFC3339) + " " }

// WithCommentsReportedBy returns the tracker with another tracker's record of which comments have been
// reported. The next read fetches the whole discussion, and reports the rest.
func (t Tracker) WithCommentsReportedBy(other Tracker) Tracker {
	t = t.clone()
	t.Heard = other.Heard
	t.Stamp = ""

	maps.DeleteFunc(t.Told, func(key string, _ event.Audience) bool { return isCommentKey(key) })
	for key, audience := range other.Told {
		if isCommentKey(key) {
			t.Told[key] = audience
		}
	}
	return t
}

func isCommentKey(key string) bool {
	return strings.HasPrefix(key, datedKeyPrefix) || strings.HasPrefix(key, undatedKey(""))
}

// isBeforeCutoff reports whether a key belongs to a comment that was created before Tracker.Heard.
func (s *pullStep) isBeforeCutoff(key string) bool {
	return strings.HasPrefix(key, datedKeyPrefix) && key < datedPrefix(s.tracker.Heard)
}
