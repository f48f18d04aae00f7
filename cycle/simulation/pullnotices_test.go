package simulation

import (
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
)

// checkEvent checks what can be said of an event before it is taken.
func (h *pullHistory) checkEvent(a *agent, e event.Event) {
	h.countCheck(recordedOnce)
	switch {
	case a.held[e.ID]:
		h.wrong(repeatedNotice, "two deliveries to %s hold %+v", a.id, e)
	case a.delivered[e.ID]:
		h.wrong(repeatedNotice, "%s was handed an event twice: %+v", a.id, e)
	case e.Type == event.WatchEnded:
		h.wrong(falseNotice, "%s was told that its watch ended without a notice: %+v", a.id, e)
	}
}

// isMoot reports whether an event may have been dropped, as one is whose comment is gone.
func (h *pullHistory) isMoot(_ *agent, e event.Event) bool {
	if e.Type != event.NewComment {
		return false
	}
	return !h.commentWith(e.Body).removed.IsZero()
}

// noteTaken checks a notice that an agent has taken against the model.
func (h *pullHistory) noteTaken(a *agent, e event.Event) {
	a.see(e)
	if !strings.HasPrefix(string(e.Type), "pr.") {
		return
	}
	h.tracef("%s takes %s %s %v: %s %q", a.id, e.ID, e.Type, e.Flags, e.Summary, quotedTexts(e))

	f := h.followerOf(a, e.Number)
	if f == nil || !slices.Contains(f.style.types, e.Type) {
		h.wrong(falseNotice, "%s did not ask for %+v", a.id, e)
	}

	// A crash can repeat an id, and the reader then ignores the event.
	id := takenID{agent: a, id: e.ID}
	if h.takenIDs[id] {
		return
	}
	h.takenIDs[id] = true

	h.checkNotice(f, e)
	for _, mentioned := range h.mentionedFacts(e) {
		f.noteMention(mentioned)
	}
}

// takenID is the id of an event that an agent has taken.
type takenID struct {
	agent *agent
	id    string
}

func (h *pullHistory) checkNotice(f *follower, e event.Event) {
	h.tally["notices handed over: "+string(e.Type)]++
	for _, facts := range h.reportedFacts(e) {
		if problem := f.noteNotice(facts...); problem != "" {
			h.wrong(problem, "%s was told of %v on #%d by %+v", f.agent.id, facts, e.Number, e)
		}
	}
	h.justTaken = append(h.justTaken, e)

	endsWatch := e.Type == event.Merged || e.Type == event.Closed && !f.style.outlastsClose
	if endsWatch && !e.Details.WatchEnded {
		h.wrong(falseNotice, "%s was not told that its watch has ended by %+v", f.agent.id, e)
	}
	if endsWatch {
		f.watching = false
	}
}

// checkUpToDate checks that a notice which is delivered right after a read is not contradicted by it.
func (h *pullHistory) checkUpToDate(f *follower, e event.Event) {
	isAboutCommit := strings.HasPrefix(string(e.Type), "pr.ci.") || e.Type == event.Ready || e.Type == event.Blocked
	if isAboutCommit && e.SHA != f.pull.head.sha {
		// A notice about a commit that was replaced before delivery is flagged stale.
		h.tally[staleNotices]++
		if !e.Has(event.FlagStale) {
			h.wrong(falseNotice, "%s was told of a replaced commit with no flag by %+v", f.agent.id, e)
		}
	}

	// Before delivery, the event gets the new text or is dropped. One that an unfinished
	// delivery may have shown stays as it is, since a reader ignores an id that it has seen.
	if e.Type == event.NewComment && !f.agent.hadUnfinishedDelivery {
		text := textPattern.FindString(e.Body)
		if h.commentWith(text).textAt(h.view(f.pull).shown) != text {
			h.wrong(falseNotice, "%s was given a text that is no longer there by %+v", f.agent.id, e)
		}
	}
}

// reportedFacts lists what a notice says is news. Of each list, one fact at least must be.
func (h *pullHistory) reportedFacts(e event.Event) (lists [][]fact) {
	add := func(facts ...fact) { lists = append(lists, facts) }

	switch e.Type {
	case event.CIFailed:
		add(failedChecks(e)...)
	case event.CIPassed, event.CIFailing, event.Pushed:
		add(fact{kind: e.Type, head: e.SHA})
	case event.Ready:
		ready := fact{kind: e.Type, head: e.SHA}
		if e.Reason != "" {
			ready.subject = withWarning
		}
		add(ready)
	case event.CIStuck:
		stuck := fact{kind: e.Type, head: e.SHA}
		if e.Reason == stillPending {
			stuck.subject = stillPending
		}
		add(stuck)
	case event.NewComment:
		add(fact{kind: e.Type, subject: textPattern.FindString(e.Body)})
	case event.Approved:
		add(fact{kind: e.Type, subject: e.URL, reviewer: forgetest.User(e.Author)})
	case event.ChangesRequested:
		// The event has the URL of one review, and the texts of all.
		for _, text := range textPattern.FindAllString(e.Body, -1) {
			add(fact{kind: e.Type, subject: h.commentWith(text).ref.URL})
		}
	case event.Threads:
		for _, thread := range e.Details.Threads[:e.Details.NewThreads] {
			add(fact{kind: e.Type, subject: thread.URL})
		}
	case event.Blocked:
		add(dismissals(e)...)
	default:
		add(fact{kind: e.Type})
	}

	if len(lists) == 0 {
		h.wrong(falseNotice, "this says nothing: %+v", e)
	}
	return lists
}

// failedChecks returns the failures in a notice, which lists failed checks before cancelled ones.
func failedChecks(e event.Event) (facts []fact) {
	checks := e.Details.Checks
	if failedAlone := len(checks) - e.Details.Cancelled; failedAlone > 0 {
		checks = checks[:failedAlone]
	}
	for _, check := range checks {
		facts = append(facts, fact{kind: event.CIFailed, head: e.SHA, subject: check.Name})
	}
	return facts
}

// dismissals returns the facts in a pr.blocked. A history has no other cause for one.
func dismissals(e event.Event) (facts []fact) {
	if e.Details.Cause != event.ApprovalDismissed {
		return []fact{{kind: event.Blocked, subject: string(e.Details.Cause)}}
	}
	for _, reviewer := range e.Details.Reviewers {
		facts = append(facts, fact{kind: event.Blocked, reviewer: forgetest.User(reviewer)})
	}
	return facts
}

// mentionedFacts lists what a notice brings to the agent in passing, so that it needs no notice of its own.
func (h *pullHistory) mentionedFacts(e event.Event) (facts []fact) {
	for _, text := range quotedTexts(e) {
		facts = append(facts, fact{kind: event.NewComment, subject: text})
	}
	switch e.Type {
	case event.CIFailed:
		facts = append(facts, fact{kind: event.CIFailing, head: e.SHA})
	case event.ChangesRequested:
		for _, thread := range e.Details.Threads {
			facts = append(facts, fact{kind: event.Threads, subject: thread.URL})
		}
	}
	return facts
}

// quotedTexts lists the texts of the comments, reviews and threads in an event.
func quotedTexts(e event.Event) []string {
	quoted := e.Body
	for _, thread := range e.Details.Threads {
		quoted += "\n" + thread.Body
	}
	return textPattern.FindAllString(quoted, -1)
}

// commentWith returns the comment that has or had the text which an event quotes.
func (h *pullHistory) commentWith(quoted string) *pullComment {
	c := h.commentsByText[textPattern.FindString(quoted)]
	if c == nil {
		h.wrong(falseNotice, "nobody wrote %q", quoted)
	}
	return c
}
