package watch

import (
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// reviewFacts returns the facts about the change requests, the open threads and the approvals.
func (s *pullStep) reviewFacts(d discussion) []fact {
	var conditions []string
	var changeRequests []forge.Review
	var approvals []fact
	for _, r := range s.pull.Reviews {
		conditions = append(conditions, reviewPrefix+r.ID)
		if r.Approved {
			approvals = append(approvals, s.approvalFact(d, r))
		} else {
			changeRequests = append(changeRequests, r)
		}
	}

	s.tracker.setConditions(reviewPrefix, conditions...)
	return slices.Concat(s.changeRequestFacts(d, changeRequests), s.threadFacts(d), approvals)
}

func (s *pullStep) reviewKey(r forge.Review) string {
	return s.tracker.occurrenceKey(reviewPrefix + r.ID)
}

// threadKey returns the fact key of an open thread, which changes if it is resolved and reopened. A thread
// that is only noise has a separate key, so that it is reported again once a finding is edited into it.
func (s *pullStep) threadKey(d discussion, thread forge.ReviewThread) string {
	key := s.tracker.occurrenceKey(threadPrefix + thread.ID)
	skipped := slices.ContainsFunc(s.watches, func(w Watch) bool { return slices.Contains(w.Skip, key) })
	if s.reportedBefore[key] == "" && !skipped && s.isNoise(d, d.comments[thread.First]) {
		return "quiet " + key
	}
	return key
}

// approvalFact returns the fact that a reviewer has approved.
func (s *pullStep) approvalFact(d discussion, r forge.Review) fact {
	textKey := forge.CommentKey(r.URL)
	f := newFact(event.Approved, s.reviewKey(r), s.label()+" was approved")
	f.skipAtStart = []Kind{Subscription}
	f.covers = []string{undatedKey(textKey)}
	f.noise = s.isQuietAuthor(r.Author)
	f.publishedAt = d.comments[textKey].Published()
	d.quoteReviews(&f.Event, r)

	isNew := !s.tracker.hasCondition(reviewPrefix + r.ID)
	if isNew {
		s.resetReviewerAttempts(d, r.Author)
	}
	return f
}

// changeRequestFacts returns one fact for all standing change requests, with a key for each.
// Its event quotes the new ones, and every open thread.
func (s *pullStep) changeRequestFacts(d discussion, reviews []forge.Review) []fact {
	if len(reviews) == 0 {
		return nil
	}

	f := fact{types: []event.Type{event.ChangesRequested}}
	for _, r := range reviews {
		f.keys = append(f.keys, s.reviewKey(r))
		f.covers = append(f.covers, undatedKey(forge.CommentKey(r.URL)))
	}

	f.complete = func(f *fact, newKeys []string) {
		fresh := filter(reviews, func(r forge.Review) bool { return slices.Contains(newKeys, s.reviewKey(r)) })
		f.noise = true
		for _, r := range fresh {
			f.noise = f.noise && s.isQuietAuthor(r.Author)
			f.findings = append(f.findings, reviewPrefix+r.Author)
		}

		// A passive event must not cover other people's threads, or they would never wake the agent.
		if !f.noise {
			for _, thread := range d.open {
				f.covers = append(f.covers, s.threadKey(d, thread), undatedKey(thread.First))
			}
		}

		f.Event.Summary = "changes were requested on " + s.label()
		if len(d.open) > 0 {
			f.Event.Summary += ", which has " + countNoun(len(d.open), "open thread")
		}
		d.quoteThreads(&f.Event, d.open)
		d.quoteReviews(&f.Event, fresh...)
	}
	return []fact{f}
}

// threadFacts returns one fact for all open threads, with a key for each. Its event lists the new ones first.
func (s *pullStep) threadFacts(d discussion) []fact {
	if len(d.open) == 0 {
		return nil
	}

	f := fact{
		types:          []event.Type{event.Threads},
		skipAtStart:    []Kind{Plain, Subscription},
		threadOpenedAt: map[string]time.Time{},
	}
	for _, thread := range d.open {
		key := s.threadKey(d, thread)
		f.keys = append(f.keys, key)
		f.threadOpenedAt[key] = d.comments[thread.First].Published()
		f.covers = append(f.covers, undatedKey(thread.First))
	}

	f.complete = func(f *fact, newKeys []string) {
		var fresh, older []forge.ReviewThread
		var firstComments []forge.Comment
		f.noise = true
		for i, thread := range d.open {
			if !slices.Contains(newKeys, f.keys[i]) {
				older = append(older, thread)
				continue
			}
			first := d.comments[thread.First]
			fresh = append(fresh, thread)
			firstComments = append(firstComments, first)
			f.noise = f.noise && s.isNoise(d, first)
			f.findings = append(f.findings, threadPrefix+thread.ID)
		}

		f.announceThreads(firstComments, s.label(), len(d.open))
		d.quoteThreads(&f.Event, append(fresh, older...))
	}
	return []fact{f}
}

// announceThreads fills in a notice's summary, author and reviewers from the first comments of the new threads.
func (n *Notice) announceThreads(firstComments []forge.Comment, label string, unresolved int) {
	e := &n.Event
	var reviewers []string
	for _, first := range firstComments {
		reviewers = append(reviewers, first.Author)
		if first.Outsider {
			*e = e.With(event.FlagOutsider)
		}
	}

	n.Comment = &firstComments[0].Ref
	e.URL = firstComments[0].URL
	e.Author = firstComments[0].Author
	e.Summary = countNoun(len(firstComments), "new review thread") + " on " + label
	if unresolved > len(firstComments) {
		e.Summary += fmt.Sprintf("; %d unresolved in all", unresolved)
	}
	e.Details.Reviewers = sortedSet(reviewers)
	e.Details.NewThreads = len(firstComments)
}

// quoteReviews adds the reviewers and what they wrote to an event.
func (d discussion) quoteReviews(e *event.Event, reviews ...forge.Review) {
	var texts []string
	for _, r := range reviews {
		e.Details.Reviewers = append(e.Details.Reviewers, r.Author)
		if text := d.comments[forge.CommentKey(r.URL)]; text.Body != "" && !text.Minimized {
			texts = append(texts, text.Body)
		}
		if r.Outsider {
			*e = e.With(event.FlagOutsider)
		}
	}

	e.URL = reviews[0].URL
	e.Author = reviews[0].Author
	e.Body = quoteText(e, joinTexts(e, texts), maxQuoted)
}

// quoteThreads adds the threads and their first comments to an event.
func (d discussion) quoteThreads(e *event.Event, threads []forge.ReviewThread) {
	threads = limitList(e, threads)
	for _, thread := range threads {
		first := d.comments[thread.First]
		quoted := describeThread(thread, first)
		quoted.Body = quoteText(e, first.Body, maxQuoted/len(threads))
		e.Details.Threads = append(e.Details.Threads, quoted)
	}
}
