package watching

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// transfer is what moves from one agent's log to another's.
type transfer struct {
	watches  []watch.Watch
	links    map[string]watch.Link
	trackers map[string]watch.Tracker
	entries  []inbox.Entry
}

// Adopt moves the watches, links and events whose origin take accepts from one agent to another. The new
// holder's log is written first, so a crash in between leaves both agents with them. The caller holds both
// poll locks.
func Adopt(ctx context.Context, to, from *agent.Agent, take func(origin string) bool) error {
	if err := errors.Join(FollowRename(ctx, to), FollowRename(ctx, from)); err != nil {
		return err
	}
	t := planTransfer(from, take)

	var historyErr error
	err := to.Log.Update(ctx, func(tx *store.Tx) error {
		if err := to.CheckActive(tx.View); err != nil {
			return err
		}
		historyErr = t.add(tx)
		return nil
	})
	if err != nil {
		return err
	}
	if historyErr != nil {
		to.Warn(historyErr)
	}

	return from.Log.Update(ctx, func(tx *store.Tx) error {
		t.remove(tx)
		return nil
	})
}

// HasAnyToAdopt reports whether an agent has anything that take accepts. It reads only the log.
func HasAnyToAdopt(from *agent.Agent, take func(origin string) bool) bool {
	t := planTransfer(from, take)
	return len(t.watches)+len(t.links)+len(t.entries) > 0
}

// planTransfer returns the watches, links, trackers and events whose origin take accepts.
func planTransfer(from *agent.Agent, take func(origin string) bool) transfer {
	v := from.View()
	t := transfer{links: map[string]watch.Link{}, trackers: map[string]watch.Tracker{}}
	linkOrigins := linkOrigins(from)

	for _, w := range v.Watches.All() {
		key, origin := store.SubjectKey(w.Subject()), w.Origin
		if w.Kind == watch.Feedback {
			origin = linkOrigins[key]
		}
		if !take(origin) {
			continue
		}
		t.watches = append(t.watches, w)
		if tracker, ok := v.Trackers.Get(key); ok {
			t.trackers[key] = tracker
		}
	}

	for key, link := range v.Links.All() {
		if take(linkOrigins[store.SubjectKey(link.Subject())]) {
			t.links[key] = link
		}
	}

	t.entries = inbox.List(v, func(en inbox.Entry) bool {
		origin := en.Origin
		if en.Event.Details.Via == string(watch.Feedback) {
			origin = linkOrigins[store.EventSubjectKey(en.Event)]
		}
		return en.Event.Watch != "" && (en.Undelivered() || en.Open()) && take(origin)
	})
	return t
}

// linkOrigins returns, for each pull request, the checkout that its links and feedback belong to. That is the
// agent's own checkout for the pull request of its branch, and otherwise the origin of a watch on it.
func linkOrigins(a *agent.Agent) map[string]string {
	origins := map[string]string{}
	if link, linked := a.View().Links.Get(branchLink); linked {
		origins[store.SubjectKey(link.Subject())] = a.Checkout()
	}
	for key, watches := range a.View().PullWatches() {
		for _, w := range watches {
			origins[key] = cmp.Or(origins[key], w.Origin)
		}
	}
	return origins
}

// add writes the transfer into the new holder's log, and leaves what that log already has unchanged. An error
// means only that the history could not be searched; everything is still added.
func (t transfer) add(tx *store.Tx) (err error) {
	watched := tx.PullWatches()
	for key, tracker := range t.trackers {
		_, subscribed := subscriptionTo(tx.View, key)
		switch {
		case len(watched[key]) == 0:
			tx.Trackers.Put(key, tracker)
		case !subscribed && t.hasSubscriptionTo(key):
			// The new holder's own watches have skipped comments that the subscription has yet to report.
			tx.Trackers.Put(key, tx.Trackers.At(key).WithCommentsReportedBy(tracker))
		}
	}

	for _, w := range t.watches {
		isDuplicate := func(own watch.Watch) bool {
			return w.Kind != watch.Plain && own.Kind == w.Kind && own.For == w.For
		}
		if !tx.Watches.Has(w.ID) && !slices.ContainsFunc(watched[store.SubjectKey(w.Subject())], isDuplicate) {
			tx.Watches.Put(w.ID, w)
		}
	}

	for key, link := range t.links {
		if !tx.Links.Has(key) {
			tx.Links.Put(key, link)
		}
	}

	for _, en := range t.entries {
		err = cmp.Or(inbox.Import(tx, en), err)
	}
	return err
}

func (t transfer) hasSubscriptionTo(key string) bool {
	return slices.ContainsFunc(t.watches, func(w watch.Watch) bool {
		return w.Kind == watch.Subscription && store.SubjectKey(w.Subject()) == key
	})
}

// remove takes the transfer out of the former holder's log.
func (t transfer) remove(tx *store.Tx) {
	for _, w := range t.watches {
		tx.Watches.Delete(w.ID)
	}
	for key := range t.links {
		tx.Links.Delete(key)
	}
	for _, en := range t.entries {
		inbox.Drop(tx, en.Event.ID)
	}
}
