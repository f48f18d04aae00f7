package watching

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// TakeOver subscribes and links the agent to a pull request that was handed off to it. It ignores the limits
// on watches, since the former holder stops following. Comments are reported from the time of the handoff,
// because the former holder has read up to then.
func TakeOver(tx *store.Tx, subject ref.Ref, handedOff time.Time) {
	key := store.SubjectKey(subject)
	if link, linked := tx.Links.Get(key); !linked || link.Role == watch.Reviewing {
		tx.Links.Put(key, watch.Link{Repo: subject.Repo, Number: subject.Number, Role: watch.WorkingOn, Made: tx.Now})
	}
	if _, subscribed := subscriptionTo(tx.View, key); !subscribed {
		w := watch.Watch{
			ID:      NewID(),
			Kind:    watch.Subscription,
			Repo:    subject.Repo,
			Number:  subject.Number,
			Keep:    true,
			Created: tx.Now,
			Since:   handedOff,
		}
		tx.Watches.Put(w.ID, w)
	}
}

// subscriptionTo finds the agent's own subscription to a pull request.
func subscriptionTo(v *store.View, key string) (watch.Watch, bool) {
	watches := v.PullWatches()[key]
	i := slices.IndexFunc(watches, func(w watch.Watch) bool { return w.Kind == watch.Subscription && w.For == "" })
	if i >= 0 {
		return watches[i], true
	}
	return watch.Watch{}, false
}

// Subscribed reports whether the agent has a subscription of its own to a pull request.
func Subscribed(a *agent.Agent, subject ref.Ref) bool {
	subject.Repo = a.CurrentName(subject.Repo)
	for w := range a.View().Watches.Values() {
		w.Repo = a.CurrentName(w.Repo)
		if w.Kind == watch.Subscription && w.For == "" && store.SubjectKey(w.Subject()) == store.SubjectKey(subject) {
			return true
		}
	}
	return false
}

// Release ends the agent's subscription, feedback and link on a pull request that was never its own, and
// drops their undelivered events and open items. Plain watches continue.
func Release(ctx context.Context, a *agent.Agent, subject ref.Ref) error {
	subject.Repo = a.CurrentName(subject.Repo)
	key := store.SubjectKey(subject)
	reportedByFollowing := func(en inbox.Entry) bool {
		e := en.Event
		return e.Watch != "" && e.For == "" && e.Details.Via != string(watch.Plain) && store.EventSubjectKey(e) == key
	}

	return a.Log.Update(ctx, func(tx *store.Tx) error {
		followRename(tx, a.Identity.Repository)
		stopFollowing(tx, subject)
		for _, en := range inbox.List(tx.View, reportedByFollowing) {
			if en.Undelivered() || en.Open() {
				inbox.Drop(tx, en.Event.ID)
			}
		}
		if len(tx.PullWatches()[key]) == 0 {
			tx.Trackers.Delete(key) // so that a later watch reports what was dropped
		}
		return nil
	})
}

// stopFollowing ends the agent's own subscription, feedback and link on a pull request.
// It reports whether there was a subscription or feedback.
func stopFollowing(tx *store.Tx, subject ref.Ref) (followed bool) {
	for _, w := range tx.PullWatches()[store.SubjectKey(subject)] {
		if w.Kind != watch.Plain && w.For == "" {
			tx.Watches.Delete(w.ID)
			followed = true
		}
	}
	stopFeedback(tx, subject)
	return followed
}

// ReadNow reads a pull request that is being handed off, if the agent watches it, so that no event is lost
// between the two holders. The caller holds the poll lock.
func ReadNow(ctx context.Context, a *agent.Agent, subject ref.Ref) {
	key := store.SubjectKey(subject)
	if len(a.View().PullWatches()[key]) == 0 {
		return
	}
	subscription, subscribed := subscriptionTo(a.View(), key)

	poll := schedule.NewPoll(a)
	poll.ReadEarly(key)
	Poll(ctx, []*schedule.Poll{poll})
	poll.Schedule.Save()

	if err := poll.Err(); err != nil {
		a.Warn(fmt.Errorf("could not read #%d, which the next cycle tries again: %w", subject.Number, err))
	}
	if subscribed && !subscription.Started {
		for _, note := range openThreadNotes(a, subscription) {
			a.Warn(errors.New(note))
		}
	}
}

// CompleteHandoff ends the agent's subscription, feedback and link on a pull request that another agent has taken
// over. It also closes the open items that will be reported again to the new holder. Plain watches continue.
// It reports whether the agent was following the pull request.
func CompleteHandoff(tx *store.Tx, subject ref.Ref) (followed bool) {
	followed = stopFollowing(tx, subject)
	for _, en := range openNotices(tx.View, store.SubjectKey(subject)) {
		if en.Event.Type != event.NewComment && en.Event.Type != event.Threads {
			inbox.Supersede(tx, en.Event.ID)
		}
	}
	return followed
}
