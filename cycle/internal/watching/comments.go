package watching

import (
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/access"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// quotesComments reports whether an entry is an unseen notice that quotes comments on a pull request.
func quotesComments(en inbox.Entry) bool {
	return en.Unseen() && len(watch.QuotedComments(en.Event)) > 0
}

// undeliveredQuotes returns a pull request's unseen notices that quote comments.
func undeliveredQuotes(v *store.View, key string) (waiting []watch.Notice) {
	for _, en := range inbox.List(v, quotesComments) {
		if store.EventSubjectKey(en.Event) == key {
			waiting = append(waiting, watch.Notice{Event: en.Event, Comment: en.Comment})
		}
	}
	return waiting
}

// reviseUndelivered gives a pull request's waiting events the present text of their
// comments, and drops those whose comment is gone. It returns the remaining
// ones by the key of each comment that they quote.
func reviseUndelivered(
	tx *store.Tx, key string, discussion *forge.Discussion, outsiders access.Outsiders,
) map[string]event.Event {
	if discussion == nil {
		return nil
	}
	// An edit of what is being delivered gets its own event, and must not later be merged in as well.
	inbox.SealLeased(tx, func(en inbox.Entry) bool { return store.EventSubjectKey(en.Event) == key })

	waiting := undeliveredQuotes(tx.View, key)
	if len(waiting) == 0 {
		return nil
	}

	byComment := map[string]event.Event{}
	for _, revision := range watch.Revise(waiting, *discussion) {
		e := outsiders.FlagEvent(revision.Event)
		if revision.Dropped {
			drop(tx, key, revision)
			continue
		}
		inbox.Revise(tx, e, revision.Comment)
		for _, comment := range watch.QuotedComments(e) {
			if byComment[comment].Type != event.NewComment { // a comment's own event comes first
				byComment[comment] = e
			}
		}
	}
	return byComment
}

// drop retracts a notice whose comment is gone. If that notice had ended its watch, it adds an event that
// says so.
func drop(tx *store.Tx, key string, revision watch.Revision) {
	e := revision.Event
	inbox.Retract(tx, e.ID)
	if tracker, tracked := tx.Trackers.Get(key); tracked && revision.Deleted {
		tx.Trackers.Put(key, tracker.Retract(e))
	}

	// A watch can have several last notices, and any one of them ends the wait.
	others := inbox.List(tx.View, func(en inbox.Entry) bool {
		return en.Event.Watch == e.Watch && en.Event.Details.WatchEnded && !en.Retracted()
	})
	if ended, endedWatch := watch.EndedByDroppedNotice(e, tx.Now); endedWatch && len(others) == 0 {
		dropped, _ := inbox.Get(tx.View, e.ID)
		inbox.Add(tx, ended, inbox.Routing{ToAgent: true, Origin: dropped.Origin})
	}
}
