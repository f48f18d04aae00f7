package watching

import (
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
)

// staleOutcome is the outcome recorded for a failure that a push made obsolete before it was delivered.
const staleOutcome = "stale"

// MayGoStale reports whether an entry is an undelivered notice that a push, an edit or a deletion could make
// untrue. A passive notice about comments is not worth a read, since it may wait for days.
func MayGoStale(en inbox.Entry) bool {
	return isUndeliveredAboutHead(en) || quotesComments(en) && !en.Event.Passive()
}

// isUndeliveredAboutHead reports whether an entry is an undelivered notice about a pull request's head commit.
func isUndeliveredAboutHead(en inbox.Entry) bool {
	e := en.Event
	aboutHead := strings.HasPrefix(string(e.Type), "pr.ci.") || e.Type == event.Ready || e.Type == event.Blocked
	return aboutHead && e.Number > 0 && en.Undelivered() && !en.Current().Has(event.FlagStale)
}

// flagStale flags a pull request's undelivered notices as stale if they are about a commit other than head.
func flagStale(tx *store.Tx, key, head string) {
	for _, en := range inbox.List(tx.View, isUndeliveredAboutHead) {
		if store.EventSubjectKey(en.Event) == key && en.Event.SHA != head {
			inbox.MarkStale(tx, en.Event.ID)
			Triage(tx, en.Event, staleOutcome, "")
		}
	}
}
