// Package watch decides which events a watch reports. Given the watches on a pull request or a run, what is
// remembered of it, a new snapshot and the time, it returns the events that are due and the new state.
// Subscriptions, automatic feedback and timers are kinds of watch. The package does no I/O.
//
// StepPull is the entry point for pull requests, and works in three steps:
//
//  1. It lists the facts that the snapshot shows, such as "the checks failed" (checkfacts.go, reviews.go,
//     merge.go and others). Each fact has keys that identify it.
//  2. It makes one Notice of each fact that a watch wants and whose keys are not yet in Tracker.Told (report.go).
//  3. It ends the watches that have had their event.
//
// StepRun does the same for CI runs, and Watch.Fire for timers.
package watch

import (
	"cmp"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// Limits on how long a watch lives.
const (
	DefaultLife = 7 * ref.Day
	MaxLife     = 30 * ref.Day
)

// Kind says how a watch was made, which decides what it reports and when it ends.
type Kind string

// The kinds of watch.
const (
	Plain        Kind = "watch"        // made by the watch command; ends at its first event unless Keep is set
	Subscription Kind = "subscription" // reports the types that the settings switch on
	Feedback     Kind = "feedback"     // made automatically for a linked pull request
	Timer        Kind = "timer"        // fires once, at Due
)

// Watch is an agent's request to be notified about a pull request, a run, a workflow or a point in time.
type Watch struct {
	ID     string          `json:"id"`
	Kind   Kind            `json:"kind"`
	Repo   forge.Repo      `json:"repo"`
	Number int             `json:"number,omitempty"`
	Run    forge.RunTarget `json:"run,omitzero"`
	// On lists the types that a Plain watch waits for. For the other kinds, see Wants.
	On []event.Type `json:"on,omitempty"`
	// Also lists the types that a Plain watch reports without ending.
	Also []event.Type `json:"also,omitempty"`
	// Keep makes the watch continue after it has reported an event.
	Keep bool `json:"keep,omitempty"`
	// For is the child agent that made the watch, if any.
	For     string    `json:"for,omitempty"`
	Created time.Time `json:"created"`
	// Since, if not zero, makes the first read report the comments published from then on, by the forge's clock.
	Since   time.Time `json:"since,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	// Late is set if the watch should have existed from Since on. Its first read then also reports
	// the approvals and threads since that time.
	Late bool `json:"late,omitempty"`
	// Origin is the checkout in which the watch was made, if that is known.
	Origin string `json:"origin,omitempty"`

	// Due, Note and Wake belong to a timer.
	Due  time.Time `json:"due,omitzero"`
	Note string    `json:"note,omitempty"`
	Wake bool      `json:"wake,omitempty"`

	// Started is set once the watch has seen its first snapshot.
	Started bool `json:"started,omitempty"`
	// Skip lists the keys of facts that the watch will never report, because they are older
	// than the watch or came while their type was switched off.
	Skip []string `json:"skip,omitempty"`
	// Misses counts the consecutive reads that did not find the subject.
	Misses int       `json:"misses,omitempty"`
	Runs   RunMemory `json:"runs,omitzero"`
}

// Subject returns the pull request, run or workflow that is watched. A timer has none.
func (w Watch) Subject() ref.Ref { return ref.Ref{Repo: w.Repo, Number: w.Number, Run: w.Run} }

// Rules are the settings and circumstances that decisions depend on.
type Rules struct {
	// Source is the forge's name.
	Source string
	// Agent and Login are the agent's id and the account that it posts with.
	Agent, Login string
	// Settle is how long a result must stay unchanged before it is reported.
	Settle time.Duration
	// StuckAfter is how long checks may fail to start before they are reported as stuck.
	StuckAfter time.Duration
	// Subscribed lists the types that a subscription reports.
	Subscribed []event.Type
	// EndOnMerge and EndOnClose make a subscription end with its pull request.
	EndOnMerge, EndOnClose bool
	// Bus is set where comments with an agent header are delivered as messages, so watches leave them out.
	Bus bool
	// Drafts is copied from forge.Capabilities.
	Drafts bool
	// Archived is set if the agent is archived. Feedback then goes to its user.
	Archived bool
	// QuietAuthors are the logins whose comments and reviews are noise: delivered, but without waking the agent.
	QuietAuthors []string
	// FromPeople holds the keys of the comments that reach the agent as messages from people.
	FromPeople map[string]bool
	// Undelivered holds the events that the agent has yet to see, by the key of each comment that they quote.
	Undelivered map[string]event.Event
}

// Notice is an event that a watch reports, with what the engine needs in order to complete and store it.
type Notice struct {
	Event event.Event
	// Comment is the comment that a reply to the event answers, if there is one.
	Comment *forge.Ref
	// Failed and Run are the checks and the run whose details, such as logs, are still to be fetched.
	Failed []forge.Check
	Run    *forge.Run
	// Replaces is set if the event takes the place of the undelivered one with the same id.
	Replaces bool
}

// Outcome is the result of applying one read to the watches on a subject.
type Outcome struct {
	Notices []Notice
	// Live holds the watches that continue, updated.
	Live []Watch
	// Already lists the types that a new watch would report, had they not been reported to the agent before.
	Already []event.Type
}

// NeedsChecks reports whether everything that the watch waits for depends on reading checks.
func (w Watch) NeedsChecks() bool {
	worksWithoutChecks := func(t event.Type) bool { return !slices.Contains(ciTypes, t) && t != event.Ready }
	return w.Kind == Plain && !slices.ContainsFunc(w.On, worksWithoutChecks)
}

// NeedsBaseline reports whether the watch waits for a change that shows only as a difference between
// two reads. It would miss one that came before its first read. A watch that waits for a conflict
// as well as for its resolution needs no baseline.
func (w Watch) NeedsBaseline() bool {
	awaitsResolution := slices.Contains(w.On, event.ConflictResolved) && !slices.Contains(w.On, event.Conflict)
	return awaitsResolution || slices.Contains(w.On, event.Pushed)
}

// annotate returns the event with the fields that say which watch reported it, and whether that watch has ended.
func (w Watch) annotate(e event.Event, source string, ended bool) event.Event {
	e.Repo = w.Repo.String()
	e.Number = w.Number
	e.Watch = w.ID
	e.For = w.For
	e.Audience = cmp.Or(e.Audience, event.Agent)

	e.Details.Source = source
	e.Details.Via = string(w.Kind)
	e.Details.WatchEnded = ended
	if !ended {
		e.Details.Expires = w.Expires
	}
	return e
}

// End returns the event that says that the watch has ended without what it waited for.
func (w Watch) End(source, url, reason string, now time.Time) event.Event {
	subject := "the " + string(w.Kind) + " on " + w.subjectLabel()
	if w.Kind == Timer {
		subject = "timer " + w.ID
	}

	e := event.Event{
		ID:      forge.Digest("ended", w.ID),
		Type:    event.WatchEnded,
		Time:    now,
		URL:     url,
		Reason:  reason,
		Summary: subject + " ended: " + reason,
	}
	return w.annotate(e, source, true)
}

// byPrecedence returns the watches with the most explicit kind first, and the oldest first within a kind.
// An event that several watches want is attributed to the first of them.
func byPrecedence(watches []Watch) []Watch {
	kinds := []Kind{Plain, Subscription, Feedback}
	return slices.SortedStableFunc(slices.Values(watches), func(a, b Watch) int {
		byKind := cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind))
		return cmp.Or(byKind, a.Created.Compare(b.Created))
	})
}

// StepMissed applies a read that did not find the subject of the watches. That may be a temporary
// fault, so they end only at the second such read in a row.
func StepMissed(watches []Watch, url string, rules Rules, now time.Time) (out Outcome) {
	watches = byPrecedence(watches)

	missedBefore := slices.ContainsFunc(watches, func(w Watch) bool { return w.Misses > 0 })
	if !missedBefore {
		for _, w := range watches {
			w.Misses++
			out.Live = append(out.Live, w)
		}
		return out
	}
	if rules.Archived {
		return Outcome{}
	}

	e := watches[0].End(rules.Source, url, "it was deleted, or this login can no longer read it", now)
	for _, w := range watches[1:] {
		e.Summary += "; " + w.ID + " ended too"
	}
	return Outcome{Notices: []Notice{{Event: e}}}
}
