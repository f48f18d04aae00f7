package inbox

import (
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/store"
)

const (
	// keptFinished is how many finished entries stay live, for status.
	keptFinished = 20
	// MaxRejectedHeaders is the most notices of untrusted and malformed headers that the user's inbox keeps.
	MaxRejectedHeaders = 50
)

// Prune keeps the open items and the user's inbox within their limits, and moves finished entries to the
// history.
func Prune(tx *store.Tx) {
	Expire(tx)
	dismissExcessRejections(tx)
	retireSent(tx)

	finished := List(tx.View, func(en Entry) bool {
		inConversation := en.Comment != nil && tx.Messages.Has(en.Comment.Key())
		return !inConversation && !en.Undelivered() && !en.ForUser() && !en.Unanswered() && !en.Actionable()
	})
	for _, en := range finished[:max(0, len(finished)-keptFinished)] {
		tx.RetireEvent(en.Event.ID)
	}
}

// isRejectedHeader reports whether an entry notifies the user of an untrusted or malformed header.
func isRejectedHeader(en Entry) bool {
	return en.ForUser() && (en.Event.Type == event.Untrusted || en.Event.Type == event.Malformed)
}

// dismissExcessRejections keeps strangers from filling the user's inbox. Every login's newest notice is kept
// before any login's second newest, so a login that floods the inbox pushes out only its own.
func dismissExcessRejections(tx *store.Tx) {
	// Newest first, and those that the agent has yet to get count as the newest.
	var undelivered, delivered []Entry
	for _, en := range slices.Backward(List(tx.View, isRejectedHeader)) {
		if en.Undelivered() {
			undelivered = append(undelivered, en)
		} else {
			delivered = append(delivered, en)
		}
	}
	rejected := slices.Concat(undelivered, delivered)

	newerOfLogin, count := map[string]int{}, map[string]int{}
	for _, en := range rejected {
		login := strings.ToLower(en.Event.Author)
		newerOfLogin[en.Event.ID] = count[login]
		count[login]++
	}

	slices.SortStableFunc(rejected, func(a, b Entry) int {
		return newerOfLogin[a.Event.ID] - newerOfLogin[b.Event.ID]
	})

	for _, en := range rejected[min(len(rejected), MaxRejectedHeaders):] {
		Dismiss(tx, en.Event.ID)
	}
}
