package watch

import (
	"cmp"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/markdown"
)

// An open thread or a standing review is a condition in Tracker.Holding, named by its prefix and its id.
const (
	threadPrefix = "thread "
	reviewPrefix = "review "
)

// discussion is an index of a snapshot's comments and review threads.
type discussion struct {
	// comments holds the comments that a watch may report, by key. See isWatchedComment.
	comments map[string]forge.Comment
	// threadOf holds the thread of each inline comment, by the comment's key.
	threadOf map[string]forge.ReviewThread
	// open lists the unresolved threads whose first comment is in comments and is not minimised.
	open []forge.ReviewThread
}

// discussionFacts returns the facts about reviews, threads and comments, in that order,
// so that a review covers its threads and a thread covers its first comment.
func (s *pullStep) discussionFacts() []fact {
	d := s.readDiscussion()
	s.skipOwnPosts(d)
	facts := slices.Concat(s.reviewFacts(d), s.commentFacts(d))

	// While the stamp is not saved, the next read fetches the discussion again.
	// An edit that has yet to settle needs that, even if nothing more changes.
	mayChangeUnnoticed := s.pull.Talk.Provisional || slices.ContainsFunc(s.pull.Talk.Comments, s.editedThisSecond)
	switch {
	case s.tracker.EditsPending():
		s.raisePace(Settling)
	case mayChangeUnnoticed:
		s.raisePace(Recent)
	default:
		s.tracker.Stamp = s.pull.Talk.Stamp
	}

	cutoff := s.pull.Now.Add(-commentCutoffAge)
	if len(facts) > 0 && cutoff.After(s.tracker.Heard) {
		s.tracker.Heard = cutoff
	}
	return facts
}

// readDiscussion indexes the snapshot's discussion, and records which threads are open.
func (s *pullStep) readDiscussion() discussion {
	d := discussion{comments: map[string]forge.Comment{}, threadOf: threadsByComment(*s.pull.Talk)}
	all := commentsByKey(*s.pull.Talk)
	for key, c := range all {
		if s.rules.FromPeople[key] {
			// It is delivered as a message, and must not be reported again if its author is opted out later.
			s.markReported(event.Agent, s.commentKey(c))
		} else if s.isWatchedComment(c) {
			c.Body = withoutMarkers(c.Body)
			d.comments[key] = c
		}
	}

	var conditions []string
	s.tracker.OpenThreads = nil
	s.tracker.OpenThreadCount = 0
	for _, thread := range s.pull.Talk.Threads {
		if thread.Resolved {
			continue
		}

		s.tracker.OpenThreadCount++
		if len(s.tracker.OpenThreads) < MaxListed {
			s.tracker.OpenThreads = append(s.tracker.OpenThreads, describeThread(thread, all[thread.First]))
		}
		if first, watched := d.comments[thread.First]; watched && !first.Minimized {
			d.open = append(d.open, thread)
			conditions = append(conditions, threadPrefix+thread.ID)
		}
	}
	s.tracker.setConditions(threadPrefix, conditions...)
	return d
}

func commentsByKey(snapshot forge.Discussion) map[string]forge.Comment {
	byKey := make(map[string]forge.Comment, len(snapshot.Comments))
	for _, c := range snapshot.Comments {
		byKey[c.Key()] = c
	}
	return byKey
}

// threadsByComment returns the thread of each inline comment, by the comment's key.
func threadsByComment(snapshot forge.Discussion) map[string]forge.ReviewThread {
	byComment := map[string]forge.ReviewThread{}
	for _, thread := range snapshot.Threads {
		for _, key := range append([]string{thread.First}, thread.Replies...) {
			byComment[key] = thread
		}
	}
	return byComment
}

// describeThread returns a thread's place and author as an event lists them, without its text.
func describeThread(thread forge.ReviewThread, first forge.Comment) event.Thread {
	return event.Thread{
		Path:     thread.Path,
		Line:     thread.Line,
		Code:     thread.Code,
		URL:      first.URL,
		Author:   first.Author,
		Outsider: first.Outsider,
	}
}

// listOpenThreads adds the places of the open threads to an event, and flags it if there are more.
func (s *pullStep) listOpenThreads(e *event.Event) {
	e.Details.Threads = s.tracker.OpenThreads
	if s.tracker.OpenThreadCount > len(s.tracker.OpenThreads) {
		*e = e.With(event.FlagTruncated)
	}
}

// isWatchedComment reports whether a watch may report a comment. It may not
// if the agent wrote it, or if the comment is delivered as a message.
func (s *pullStep) isWatchedComment(c forge.Comment) bool {
	m, err := agentmsg.Parse(c.Body)
	hasHeader := err != nil || m.From != "" // an error means a malformed header
	isMessage := s.rules.Bus && hasHeader

	namesAgent := m.By == s.rules.Agent || m.From == s.rules.Agent
	byAgentsLogin := s.rules.Login == "" || forge.SameLogin(c.Author, s.rules.Login)
	isOwn := namesAgent && byAgentsLogin

	return !isOwn && !isMessage
}

// withoutMarkers returns a comment's text without what this tool added to it.
func withoutMarkers(body string) string {
	m, _ := agentmsg.Parse(body)
	return cmp.Or(m.Body, body)
}

// isNoise reports whether a comment gives an agent nothing to do. A bot's comment is not noise
// as such, because many findings come from review bots.
func (s *pullStep) isNoise(d discussion, c forge.Comment) bool {
	if s.isQuietAuthor(c.Author) || markdown.Visible(c.Body) == "" {
		return true
	}

	thread, inThread := d.threadOf[c.Key()]
	repliesToResolved := inThread && thread.Resolved && thread.First != c.Key()
	return c.Bot && (repliesToResolved || markdown.IsProgressList(c.Body))
}

// isQuietAuthor reports whether a login is in Rules.QuietAuthors. An App may be listed
// without its [bot], which is how the web page shows it.
func (s *pullStep) isQuietAuthor(login string) bool {
	return slices.ContainsFunc(s.rules.QuietAuthors, func(quiet string) bool {
		return forge.SameLogin(quiet, login) || strings.EqualFold(quiet+"[bot]", login)
	})
}
