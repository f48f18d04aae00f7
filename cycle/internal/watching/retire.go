package watching

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// LeaveToUser ends all of an agent's watches, timers and links. The user gets an entry for each timer, run
// and open pull request. Its summary begins with archivedClause and says how to take the work over.
func LeaveToUser(tx *store.Tx, archivedClause string) {
	left := map[string]watch.Watch{} // one for each subject
	for key, link := range HeldLinks(tx.View) {
		id := "w" + forge.Digest(key, link.Made.String())[:7]
		left[key] = watch.Watch{ID: id, Kind: watch.Feedback, Repo: link.Repo, Number: link.Number}
	}

	for id, w := range tx.Watches.All() {
		if w.Kind == watch.Timer {
			left[id] = w
		} else {
			left[store.SubjectKey(w.Subject())] = w
		}
	}

	for _, key := range slices.Sorted(maps.Keys(left)) {
		if state := tx.Trackers.At(key).State; state == "" || state == forge.PullOpen {
			inbox.Add(tx, orphanedWatchEvent(tx, left[key], archivedClause), inbox.Routing{ToUser: true})
		}
	}

	tx.Watches.DeleteFunc(func(string, watch.Watch) bool { return true })
	tx.Links.DeleteFunc(func(string, watch.Link) bool { return true })
	// Nothing has been reported to a later session in a worktree of the same name, so it must start afresh.
	tx.Trackers.DeleteFunc(func(string, watch.Tracker) bool { return true })
}

// orphanedWatchEvent returns the event that notifies the user that a watch has ended because its agent is archived.
func orphanedWatchEvent(tx *store.Tx, w watch.Watch, archivedClause string) event.Event {
	e := w.End("", URL(tx.View, w), "", tx.Now)
	e.Audience = event.User

	subject := cmp.Or(e.URL, w.Subject().String())
	switch {
	case w.Kind == watch.Timer:
		due := w.Due.Format(time.RFC3339)
		e.Body = w.Note
		e.Summary = fmt.Sprintf("%s, so its timer for %s will not fire; set it again with `gh monitor watch --at %s`",
			archivedClause, due, due)
	case w.Subject().IsRun():
		e.Summary = fmt.Sprintf("%s, so nobody watches its run; take it over with `%s`",
			archivedClause, ref.Shell("gh", "monitor", "watch", w.Subject().String()))
	default:
		e.Summary = fmt.Sprintf("%s, so nobody follows #%d; take it over with `%s`",
			archivedClause, w.Number, SubscribeCommand(subject))
	}
	return e
}

// SubscribeCommand returns the command with which any agent can take over a pull request.
func SubscribeCommand(pull string) string { return ref.Shell("gh", "monitor", "subscribe", pull) }
