package watch

import (
	"time"

	"gh-monitor/cycle/event"
)

// fact is something that a snapshot shows and that a watch could report. The same fact is listed
// at every read for as long as it is true. Its keys keep it from being reported twice. A transient
// fact may be listed only once.
type fact struct {
	Notice

	// types are the event types that it can be reported as, the most precise first.
	types []event.Type
	// implied lists further types. A plain watch that waits for one of them also gets this fact, as types[0].
	implied []event.Type
	// impliedForAll extends implied to subscriptions and feedback.
	impliedForAll bool
	// plainOnly keeps the fact from subscriptions and feedback.
	plainOnly bool

	// keys identify the fact's parts in Tracker.Told. The fact is new while any of them is missing there.
	keys []string
	// covers lists the keys of other facts that count as reported once this one is.
	covers []string
	// transient marks something that happened, such as a push, as opposed to a state, such as a conflict.
	// Only a watch that existed at the time reports it.
	transient bool
	// publishedAt is when a comment was published, on the forge's clock.
	publishedAt time.Time
	// skipAtStart lists the kinds of watch that never report the fact if it is already true at their first read.
	skipAtStart []Kind
	// threadOpenedAt has the time of each key that stands for a thread, on the forge's clock.
	threadOpenedAt map[string]time.Time

	// noise makes the event passive for subscriptions and feedback: it is delivered, but does not wake the agent.
	noise bool
	// passive does the same for every watch.
	passive bool
	// findings name what the agent is expected to fix. They are keys of Tracker.Strikes.
	findings []string
	// complete, if not nil, fills in the rest of the fact once it is known which of its keys are new.
	complete func(f *fact, newKeys []string)
}

// newFact returns a fact with one type and one key.
func newFact(t event.Type, key, summary string) fact {
	return fact{
		Notice: Notice{Event: event.Event{Summary: summary}},
		types:  []event.Type{t},
		keys:   []string{key},
	}
}

// isReview reports whether the fact is a change request or new review threads.
func (f fact) isReview() bool {
	return f.types[0] == event.ChangesRequested || f.types[0] == event.Threads
}
