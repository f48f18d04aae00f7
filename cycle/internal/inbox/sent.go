package inbox

import (
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/store"
)

// The agent's own messages are stored like events, so that the history keeps them. They
// join no queue and have no state, so only ListWithSent returns them.

// AddSent records a message that the agent has posted.
func AddSent(tx *store.Tx, e event.Event) { Add(tx, e.With(event.FlagSent), Routing{}) }

func (en Entry) isSent() bool { return en.Event.Has(event.FlagSent) }

// retireSent moves the agent's own messages to the history.
func retireSent(tx *store.Tx) {
	for _, en := range listLive(tx.View, Entry.isSent) {
		tx.RetireEvent(en.Event.ID)
	}
}

// ListWithSent is like ListWithHistory, but includes the agent's own messages. Each comes after the events
// that were recorded before it, and after those that happened before it but were read later.
func ListWithSent(v *store.View, keep func(Entry) bool) ([]Entry, error) {
	entries, err := listAll(v, keep)
	for i, en := range slices.Backward(entries) {
		if !en.isSent() {
			continue
		}
		// Move the message behind the events that happened earlier.
		for j := i + 1; j < len(entries); j++ {
			if entries[j].isSent() || !entries[j].Event.Time.Before(en.Event.Time) {
				break
			}
			entries[j-1], entries[j] = entries[j], entries[j-1]
		}
	}
	return entries, err
}
