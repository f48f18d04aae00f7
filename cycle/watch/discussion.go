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

const (
	threadCondition = "thread "
	reviewCondition = "review "
)

// discussion is what a snapshot shows of the comments and review threads.
type discussion struct {
	// comments holds, by key, those that others wrote for people to read.
	comments map[string]forge.Comment
	threadOf map[string]forge.ReviewThread // by comment key
	// open lists the unresolved threads that begin with one of those, unless it is minimised.
	open []forge.ReviewThread
}

// discussionFacts lists reviews, threads and comments. The widest come first, so
// that a review covers its threads and a thread covers its first comment.
func (s *step) discussionFacts() []fact {
	d := s.readDiscussion()
	s.skipOwnPosts(d)
	facts := slices.Concat(s.reviewFacts(d), s.commentFacts(d))

	// An edit that has yet to settle needs the text again, even if nothing more changes.
	if s.EditsPending() {
		s.hurry(Settling)
	} else if !s.pull.Talk.Provisional && !slices.ContainsFunc(s.pull.Talk.Comments, s.editedThisSecond) {
		s.Stamp = s.pull.Talk.Stamp
	}
	if heard := s.pull.Now.Add(-heardAfter); heard.After(s.Heard) && len(facts) > 0 {
		s.Heard = heard
	}
	return facts
}

// readDiscussion indexes the snapshot's discussion, and records which threads are open.
func (s *step) readDiscussion() discussion {
	d := discussion{comments: map[string]forge.Comment{}, threadOf: threadsByComment(*s.pull.Talk)}
	all := commentsByKey(*s.pull.Talk)
	for key, c := range all {
		if s.FromPeople[key] {
			// It must not become news if its author is opted out.
			s.markTold(event.Agent, s.commentKey(c))
		} else if s.concernsAgent(c) {
			c.Body = withoutMarkers(c.Body)
			d.comments[key] = c
		}
	}

	var conditions []string
	s.OpenThreads, s.OpenThreadCount = nil, 0
	for _, thread := range s.pull.Talk.Threads {
		if thread.Resolved {
			continue
		}

		s.OpenThreadCount++
		if len(s.OpenThreads) < MaxListed {
			s.OpenThreads = append(s.OpenThreads, describeThread(thread, all[thread.First]))
		}
		if first, concerns := d.comments[thread.First]; concerns && !first.Minimized {
			d.open = append(d.open, thread)
			conditions = append(conditions, threadCondition+thread.ID)
		}
	}
	s.hold(threadCondition, conditions...)
	return d
}

func commentsByKey(talk forge.Talk) map[string]forge.Comment {
	byKey := make(map[string]forge.Comment, len(talk.Comments))
	for _, c := range talk.Comments {
		byKey[c.Key()] = c
	}
	return byKey
}

// threadsByComment returns the thread of each inline comment, by the comment's key.
func threadsByComment(talk forge.Talk) map[string]forge.ReviewThread {
	byComment := map[string]forge.ReviewThread{}
	for _, thread := range talk.Threads {
		for _, key := range append([]string{thread.First}, thread.Replies...) {
			byComment[key] = thread
		}
	}
	return byComment
}

// describeThread says where a thread is and who opened it.
func describeThread(thread forge.ReviewThread, first forge.Comment) event.Thread {
	return event.Thread{
		Path: thread.Path, Line: thread.Line, Code: thread.Code,
		URL: first.URL, Author: first.Author, Outsider: first.Outsider,
	}
}

// listOpenThreads adds the places of the open threads to an event, and flags it if there are more.
func (s *step) listOpenThreads(e *event.Event) {
	e.Details.Threads = s.OpenThreads
	if s.OpenThreadCount > len(s.OpenThreads) {
		*e = e.With(event.FlagTruncated)
	}
}

// concernsAgent is false for the agent's own comments, and for those that the bus carries.
func (s *step) concernsAgent(c forge.Comment) bool {
	m, err := agentmsg.Parse(c.Body)
	own := (m.By == s.Agent || m.From == s.Agent) && (s.Login == "" || forge.SameLogin(c.Author, s.Login))
	isMessage := s.Bus && (err != nil || m.From != "")
	return !own && !isMessage
}

// withoutMarkers returns a comment's text less what this tool added to it.
func withoutMarkers(body string) string {
	m, _ := agentmsg.Parse(body)
	return cmp.Or(m.Body, body)
}

// isNoise reports whether a comment gives an agent nothing to do. Anything else
// from a bot does count: review bots are where many findings come from.
func (s *step) isNoise(d discussion, c forge.Comment) bool {
	thread, inThread := d.threadOf[c.Key()]
	repliesToResolved := inThread && thread.Resolved && thread.First != c.Key()
	return s.isQuietAuthor(c.Author) || markdown.Visible(c.Body) == "" ||
		c.Bot && (repliesToResolved || markdown.IsProgressList(c.Body))
}

// isQuietAuthor reports whether the user has listed a login. An App may be listed
// without its [bot], which is how the web page shows it.
func (s *step) isQuietAuthor(login string) bool {
	return slices.ContainsFunc(s.QuietAuthors, func(quiet string) bool {
		return forge.SameLogin(quiet, login) || strings.EqualFold(quiet+"[bot]", login)
	})
}
