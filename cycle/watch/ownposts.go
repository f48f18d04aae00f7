package watch

import (
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// skipOwnPosts marks the posts that the agent has a receipt for as reported, so that no watch reports them.
func (s *pullStep) skipOwnPosts(d discussion) {
	s.recordLoginComments(d)
	s.recordLoginVerdicts()
	matched := s.tracker.matchReceipts()

	var keys []string
	for key, post := range s.tracker.Posts {
		if c, listed := d.comments[key]; listed && post.Own {
			keys = append(keys, s.commentKey(c))
			s.rememberText(c)
		}
	}

	// Threads and reviews are skipped only at the read that matches their receipt, so that a reopened
	// thread is reported. Editing the text of a thread or a review does not make it the agent's.
	justMade := func(key string) bool { return slices.Contains(matched, key) && !s.tracker.Posts[key].Edited }
	for _, thread := range d.open {
		if justMade(thread.First) {
			keys = append(keys, s.threadKey(d, thread))
		}
	}
	for _, r := range s.pull.Reviews {
		if justMade(forge.CommentKey(r.URL)) {
			keys = append(keys, s.reviewKey(r))
		}
	}

	if len(keys) == 0 {
		return
	}
	s.markReported(event.Agent, keys...)
	s.reportedBefore = cloneMap(s.reportedBefore)
	for _, key := range keys {
		s.reportedBefore[key] = event.Agent
	}
}

// recordLoginComments records the comments of the agent's login that are new or have a new text.
func (s *pullStep) recordLoginComments(d discussion) {
	clockOffset := s.now.Sub(s.pull.Now).Round(time.Second)
	for key, c := range d.comments {
		if !strings.EqualFold(c.Author, s.rules.Login) {
			continue
		}
		words := DigestWords(c.Body)
		if s.tracker.Posts[key].Words == words {
			continue
		}

		post := loginPost{
			Words:     words,
			Edited:    c.Edited,
			Written:   c.CreatedAt.Add(clockOffset),
			Published: c.UpdatedAt.Add(clockOffset),
		}
		if c.Edited {
			post.Written = post.Published
		}
		s.tracker.Posts[key] = post
	}
}

// recordLoginVerdicts records the new reviews of the agent's login that have no text.
func (s *pullStep) recordLoginVerdicts() {
	for _, r := range s.pull.Reviews {
		key := forge.CommentKey(r.URL)
		isNew := !s.tracker.hasCondition(reviewPrefix + r.ID)
		hasText := slices.ContainsFunc(s.pull.Talk.Comments, func(c forge.Comment) bool { return c.URL == r.URL })
		if !strings.EqualFold(r.Author, s.rules.Login) || !isNew || hasText || key == "" {
			continue
		}

		post := loginPost{Verdict: event.ChangesRequested, Written: s.now, Published: s.now}
		if r.Approved {
			post.Verdict = event.Approved
		}
		s.tracker.Posts[key] = post
	}
}

// Withdraw reports whether an undelivered event can be dropped, because it is only about the agent's
// own posts, whose keys are in own. If so, the returned tracker does not count it as a round of review.
func (t Tracker) Withdraw(e event.Event, own []string) (Tracker, bool) {
	key := forge.CommentKey(e.URL)
	if !slices.Contains(own, key) {
		return t, false
	}
	// The agent must learn that a watch has ended, or it would keep relying on it.
	if e.Details.WatchEnded {
		return t, false
	}
	if e.Type == event.NewComment {
		return t, true
	}

	// A change request stands for every open thread, and an event about threads for its new ones.
	byOthers := func(thread event.Thread) bool { return !slices.Contains(own, forge.CommentKey(thread.URL)) }
	mayHaveOthersThreads := e.Has(event.FlagTruncated) || slices.ContainsFunc(newThreads(e), byOthers)
	if len(e.Details.Reviewers) != 1 || t.Posts[key].Edited || mayHaveOthersThreads {
		return t, false
	}

	countedAsRound := e.Details.Via == string(Feedback) && e.Type != event.Approved && !e.Passive()
	if countedAsRound {
		t.Rounds = max(0, t.Rounds-1)
	}
	return t, true
}
