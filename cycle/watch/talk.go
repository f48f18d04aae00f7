package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// Bounds on the text that an event quotes; its URL leads to the rest.
const (
	maxCommentText = 65536
	maxThreadText  = 2000
)

const (
	threadCondition = "thread "
	reviewCondition = "review "
)

func commentAtom(key string) string { return "comment " + key }

// heardAfter is far longer than a comment can take to show in a read.
const heardAfter = time.Hour

// atomOf dates a comment that cannot have been a draft, so that it can be
// forgotten once it is older than Heard. That keeps a long conversation cheap.
func (s *step) atomOf(c forge.Comment) string {
	if c.Kind != forge.Conversation || s.Drafts {
		return commentAtom(c.Key())
	}
	return datedAtom(c.CreatedAt) + c.Key()
}

const dated = "said "

func datedAtom(at time.Time) string { return dated + at.UTC().Format(time.RFC3339) + " " }

func (s *step) forgotten(atom string) bool {
	return strings.HasPrefix(atom, dated) && atom < datedAtom(s.Heard)
}

// talk is a snapshot's conversation, indexed.
type talk struct {
	comments map[string]forge.Comment
	threadOf map[string]forge.ReviewThread // by comment key
	open     []forge.ReviewThread
}

func (s *step) readTalk() talk {
	t := talk{comments: map[string]forge.Comment{}, threadOf: map[string]forge.ReviewThread{}}
	for _, c := range s.pull.Talk.Comments {
		if text, heard := s.hear(c); heard {
			c.Body = text
			t.comments[c.Key()] = c
		}
	}
	var conditions []string
	for _, thread := range s.pull.Talk.Threads {
		for _, key := range append([]string{thread.First}, thread.Replies...) {
			t.threadOf[key] = thread
		}
		if _, heard := t.comments[thread.First]; heard && !thread.Resolved {
			t.open = append(t.open, thread)
			conditions = append(conditions, threadCondition+thread.ID)
		}
	}
	s.hold(threadCondition, conditions...)
	return t
}

// hear leaves out the agent's own comments, and those that the bus carries.
func (s *step) hear(c forge.Comment) (text string, heard bool) {
	m, err := agentmsg.Parse(c.Body)
	own := (m.By == s.Agent || m.From == s.Agent) && (s.Login == "" || strings.EqualFold(c.Author, s.Login))
	protocol := s.Bus && c.Kind != forge.ReviewBody && (err != nil || m.From != "")
	return cmp.Or(m.Body, c.Body), !own && !protocol
}

// talkFacts come widest first, so that a review covers its threads and a thread
// covers its first comment.
func (s *step) talkFacts() []fact {
	t := s.readTalk()
	var conditions []string
	var objections []forge.Review
	var approvals []fact
	for _, r := range s.pull.Reviews {
		conditions = append(conditions, reviewCondition+r.ID)
		if r.Approved {
			approvals = append(approvals, s.approval(t, r))
		} else {
			objections = append(objections, r)
		}
	}
	s.hold(reviewCondition, conditions...)
	facts := slices.Concat(s.changeRequests(t, objections), s.newThreads(t), approvals)
	for _, c := range s.pull.Talk.Comments {
		if c, heard := t.comments[c.Key()]; heard && s.Told[s.atomOf(c)] != event.Agent && !s.forgotten(s.atomOf(c)) {
			facts = append(facts, s.comment(t, c))
		}
	}
	if heard := s.pull.Now.Add(-heardAfter); heard.After(s.Heard) && len(facts) > 0 {
		s.Heard = heard
	}
	return facts
}

func (s *step) approval(t talk, r forge.Review) fact {
	f := simple(event.Approved, s.episode(reviewCondition+r.ID), s.label()+" was approved")
	f.old, f.covers = []Kind{Subscription}, []string{commentAtom(forge.CommentKey(r.URL))}
	t.quoteReviews(&f.Notice, r)
	// The reviewer is content, so their findings start afresh.
	if !slices.Contains(s.Holding, reviewCondition+r.ID) {
		delete(s.Strikes, reviewCondition+r.Author)
		for key, thread := range t.threadOf {
			if key == thread.First && t.comments[key].Author == r.Author {
				delete(s.Strikes, threadCondition+thread.ID)
			}
		}
	}
	return f
}

func (s *step) changeRequests(t talk, reviews []forge.Review) []fact {
	if len(reviews) == 0 {
		return nil
	}
	f := fact{types: []event.Type{event.ChangesRequested}}
	atom := func(r forge.Review) string { return s.episode(reviewCondition + r.ID) }
	for _, r := range reviews {
		f.atoms = append(f.atoms, atom(r))
		f.covers = append(f.covers, commentAtom(forge.CommentKey(r.URL)))
	}
	for _, thread := range t.open {
		f.covers = append(f.covers, s.episode(threadCondition+thread.ID), commentAtom(thread.First))
	}
	f.complete = func(n *Notice, news []string) (findings []string) {
		fresh := slices.DeleteFunc(slices.Clone(reviews), func(r forge.Review) bool { return !slices.Contains(news, atom(r)) })
		if n.Event.Summary = "changes were requested on " + s.label(); len(t.open) > 0 {
			n.Event.Summary += ", which has " + counted(len(t.open), "open thread")
		}
		n.Event.Details.Threads = t.quoteThreads(t.open)
		t.quoteReviews(n, fresh...)
		for _, r := range fresh {
			findings = append(findings, reviewCondition+r.Author)
		}
		return findings
	}
	return []fact{f}
}

func (s *step) newThreads(t talk) []fact {
	if len(t.open) == 0 {
		return nil
	}
	f := fact{types: []event.Type{event.Threads}, old: []Kind{Plain, Subscription}}
	atom := func(thread forge.ReviewThread) string { return s.episode(threadCondition + thread.ID) }
	for _, thread := range t.open {
		f.atoms = append(f.atoms, atom(thread))
		f.covers = append(f.covers, commentAtom(thread.First))
	}
	f.complete = func(n *Notice, news []string) (findings []string) {
		var fresh, older []forge.ReviewThread
		e := &n.Event
		for _, thread := range t.open {
			if !slices.Contains(news, atom(thread)) {
				older = append(older, thread)
				continue
			}
			fresh, findings = append(fresh, thread), append(findings, threadCondition+thread.ID)
			e.Details.Reviewers = append(e.Details.Reviewers, t.comments[thread.First].Author)
			if t.comments[thread.First].Outsider {
				*e = e.With(event.FlagOutsider)
			}
		}
		first := t.comments[fresh[0].First]
		n.Comment, e.URL, e.Author, e.Details.Reviewers = &first.Ref, first.URL, first.Author, sortedSet(e.Details.Reviewers)
		e.Summary = fmt.Sprintf("%s on %s, of %d unresolved", counted(len(fresh), "new thread"), s.label(), len(t.open))
		e.Details.Threads = t.quoteThreads(append(fresh, older...))
		return findings
	}
	return []fact{f}
}

func (s *step) comment(t talk, c forge.Comment) fact {
	f := simple(event.NewComment, s.atomOf(c), "a new comment on "+s.label())
	f.moment, f.Comment = true, &c.Ref
	f.Event.URL, f.Event.Author, f.Event.Body = c.URL, c.Author, event.Clip(c.Body, maxCommentText)
	if f.Event.Body != c.Body {
		f.Event = f.Event.With(event.FlagTruncated)
	}
	if c.Outsider {
		f.Event = f.Event.With(event.FlagOutsider)
	}
	if thread, ok := t.threadOf[c.Key()]; ok {
		f.Event.Details.Threads = []event.Thread{{Path: thread.Path, Line: thread.Line, URL: c.URL}}
		if !thread.Resolved {
			f.findings = []string{threadCondition + thread.ID}
		}
	}
	return f
}

func (t talk) quoteReviews(n *Notice, reviews ...forge.Review) {
	e := &n.Event
	var texts []string
	for _, r := range reviews {
		e.Details.Reviewers = append(e.Details.Reviewers, r.Author)
		if body := t.comments[forge.CommentKey(r.URL)].Body; body != "" {
			texts = append(texts, body)
		}
		if r.Outsider {
			*e = e.With(event.FlagOutsider)
		}
	}
	e.URL, e.Author, e.Body = reviews[0].URL, reviews[0].Author, event.Clip(strings.Join(texts, "\n\n"), maxCommentText)
}

func (t talk) quoteThreads(threads []forge.ReviewThread) []event.Thread {
	var quoted []event.Thread
	for _, thread := range threads[:min(len(threads), MaxListed)] {
		c := t.comments[thread.First]
		quoted = append(quoted, event.Thread{
			Path: thread.Path, Line: thread.Line, URL: c.URL, Author: c.Author, Body: event.Clip(c.Body, maxThreadText), Outsider: c.Outsider,
		})
	}
	return quoted
}
