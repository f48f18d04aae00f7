package simulation

import (
	"slices"
	"time"

	"gh-monitor/cycle/event"
)

// This file applies the model to what one agent has read and been handed.
//
// Polling shows only some moments, and a fault leaves open whether a read reached
// the log. So the model keeps two bounds. A fact may be reported if any read could
// have shown it. It must be reported if a good read showed it: one in a cycle that
// met no fault, and whose events were all taken.

// The three ways in which the notices about a pull request can be wrong.
const (
	missedNotice   = "missed notice"
	repeatedNotice = "repeated notice"
	falseNotice    = "false notice"
)

// follower is one agent's interest in one pull request. It outlives a watch, as the agent's memory does.
type follower struct {
	agent *agent
	pull  *pullRequest
	style followStyle
	// watching is set until the agent has taken its watch's last notice.
	watching bool
	facts    map[fact]*factState
	// older holds the comments from before the watch, whose edits need not be reported.
	older map[*pullComment]bool
}

// factState is what the model knows of one fact for one follower.
type factState struct {
	// isNews is set if the next read that shows the fact may cause a notice.
	isNews bool
	// allowed is the number of notices that may be on their way.
	allowed int
	// wasTrue is set if a read has shown the fact since the last good one that did not.
	wasTrue bool

	// reported is set while no further notice is owed: the agent has had one, or the fact is older than its watch.
	reported bool
	// uncounted is set from a notice until a good read shows that the notice was owed.
	uncounted bool
	// heldSince is the first good read since which all reads have shown the fact in this version.
	heldSince time.Time
	version   int
}

func (f *follower) state(of fact) *factState {
	if f.facts[of] == nil {
		f.facts[of] = &factState{isNews: !of.isEndOfSomething(), reported: of.isEndOfSomething()}
	}
	return f.facts[of]
}

// noteRead takes in a read that may or may not reach the log.
func (f *follower) noteRead(conditions []condition) {
	for _, c := range conditions {
		// What can end must be known before it does, so that it can become news.
		switch c.kind {
		case event.Conflict:
			f.state(fact{kind: event.ConflictResolved})
		case event.Approved:
			f.state(fact{kind: event.Blocked, reviewer: c.reviewer})
		}
	}

	for known, state := range f.facts {
		if !holds(conditions, known) {
			state.heldSince = time.Time{}
		}
		renews := func(c condition) bool { return !c.tooEarly && c.mayRenew(known) }
		if slices.ContainsFunc(conditions, renews) {
			state.isNews = true
		}
	}

	for _, c := range conditions {
		state := f.state(c.fact)
		if state.version != c.version {
			state.version = c.version
			state.heldSince = time.Time{}
		}
		if c.tooEarly {
			continue
		}
		state.wasTrue = true
		if state.isNews {
			state.isNews = false
			state.allowed++
		}
	}
}

func holds(conditions []condition, f fact) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool { return c.fact == f })
}

// noteStart takes in a new watch. before and after are what held when its first read began and ended.
// "A condition that already holds is told at once. Comments and threads from before the watch are not."
func (f *follower) noteStart(before, after []condition) {
	f.watching = true
	for _, c := range after {
		if !f.style.isOldNews(c.kind) {
			continue
		}
		state := f.state(c.fact)
		state.reported = true
		state.uncounted = false
		if holds(before, c.fact) && !c.isEndOfSomething() {
			state.allowed = 0
		}
		if c.comment != nil {
			f.older[c.comment] = true
		}
	}
}

// noteGap takes in the time before a new watch, in which nothing was read. A re-run's failure is
// news "to a watch that was made after the first notice", and a push may have led to another conflict.
func (f *follower) noteGap() {
	for known, state := range f.facts {
		state.heldSince = time.Time{}
		if known.kind == event.CIFailed || known.kind == event.CIPassed || known.kind == event.Conflict {
			state.isNews = true
		}
	}
}

// noteNotice takes in a notice that reports some facts, of which at least one must be news.
// It returns what is wrong with the notice, if anything.
func (f *follower) noteNotice(facts ...fact) (problem string) {
	problem = repeatedNotice
	for _, reported := range facts {
		state := f.state(reported)
		if !state.wasTrue {
			return falseNotice
		}
		if state.allowed > 0 {
			state.allowed--
			problem = ""
		}
		f.noteMention(reported)
	}
	return problem
}

// noteMention takes in a fact that a notice has brought to the agent, perhaps beside its own.
func (f *follower) noteMention(mentioned fact) {
	state := f.state(mentioned)
	if !state.reported {
		state.reported = true
		state.uncounted = true
	}
}

// noteGoodRead takes in a good read, after its delivery. It returns the facts that had to be
// reported and were, each once, and those that had to be and were not.
func (f *follower) noteGoodRead(conditions []condition, now time.Time) (reported, missed []condition) {
	var settled []condition
	for _, c := range conditions {
		state := f.state(c.fact)
		if state.heldSince.IsZero() {
			state.heldSince = now
		}
		if now.Sub(state.heldSince) < c.wait {
			continue
		}
		settled = append(settled, c)

		switch {
		case !f.mustHear(c):
		case !state.reported:
			missed = append(missed, c)
		case state.uncounted:
			state.uncounted = false
			reported = append(reported, c)
		}
	}

	for known, state := range f.facts {
		if slices.ContainsFunc(settled, func(c condition) bool { return c.mustRenew(known) }) {
			state.reported = false
		}
		// Nothing is on its way any more, so only what holds now can still cause a notice.
		if holds(conditions, known) {
			state.allowed = min(state.allowed, 1)
			continue
		}
		state.isNews = state.isNews || state.allowed > 0
		state.allowed = 0
		state.wasTrue = false
	}
	return reported, missed
}

func (f *follower) mustHear(c condition) bool {
	return !c.optional && !f.older[c.comment] && slices.Contains(f.style.types, c.kind)
}

// followStyle is a way to follow a pull request.
type followStyle struct {
	// subscribes is set for a subscription. Otherwise it is `watch --keep --on 'pr.*'`.
	subscribes bool
	settings   []string
	// types are those that it reports.
	types []event.Type
	// outlastsClose is set if it goes on while the pull request is closed.
	outlastsClose bool
}

var (
	defaultSubscription = followStyle{
		subscribes: true,
		types: []event.Type{
			event.CIFailed, event.CIStuck, event.NewComment, event.ChangesRequested, event.Approved,
			event.Conflict, event.ConflictResolved, event.Blocked, event.Merged, event.Closed,
		},
	}
	fullSubscription = followStyle{
		subscribes: true,
		settings: []string{
			"notify_ci_success=true", "notify_ci_failing=true", "notify_pushed=true", "auto_unsubscribe_on_close=false",
		},
		types:         slices.Concat(defaultSubscription.types, []event.Type{event.CIPassed, event.CIFailing, event.Pushed}),
		outlastsClose: true,
	}
	keptWatch = followStyle{
		types: slices.Concat(fullSubscription.types, []event.Type{event.Threads, event.Ready}),
	}
)

// isOldNews reports whether a kind of fact is not reported if it holds when the watch is made.
func (s followStyle) isOldNews(kind event.Type) bool {
	switch kind {
	case event.NewComment, event.Threads, event.Pushed, event.ConflictResolved, event.Blocked:
		return true
	case event.Approved:
		return s.subscribes // "Approvals and threads from before the subscription are not replayed."
	}
	return false
}
