package watching

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

// FeedbackPeers opens the other agents on the machine that have automatic feedback on.
func FeedbackPeers(a *agent.Agent) []*agent.Agent {
	return a.Peers(func(_ settings.Agent, profile settings.Profile) bool { return profile.Feedback })
}

// strongestLinks returns the agent's strongest link to each pull request that it may get feedback on.
func strongestLinks(v *store.View, profile settings.Profile) map[string]watch.Link {
	if !profile.Feedback {
		return nil
	}
	return HeldLinks(v)
}

// feedbackLinks returns the links on which the agent gets feedback: those of strongestLinks, except where one
// of the peers has a better link to the same pull request.
func feedbackLinks(v *store.View, a *agent.Agent, peers []*agent.Agent) map[string]watch.Link {
	links := strongestLinks(v, a.Profile)
	for _, peer := range peers {
		peerLinks := strongestLinks(peer.View(), peer.Profile)
		for key, ours := range links {
			theirs, linked := peerLinks[key]
			order := theirs.Compare(ours)
			if ours.Branch != "" && shareCheckout(a, peer) {
				order = compareInCheckout(peer.View(), v, theirs, ours)
			}
			peerWinsTie := linked && order == 0 && peer.Identity.Dir() < a.Identity.Dir()
			if order > 0 || peerWinsTie {
				delete(links, key)
			}
		}
	}
	return links
}

// shareCheckout reports whether two agents belong to sessions that work side by side in one checkout.
func shareCheckout(a, b *agent.Agent) bool {
	eitherDerived := a.Identity.Derived() || b.Identity.Derived()
	eitherArchived := a.View().Agent.Archived || b.View().Agent.Archived
	return eitherDerived && !eitherArchived && a.Checkout() == b.Checkout()
}

// compareInCheckout is like Link.Compare for a peer's link and the agent's branch link, when both work in one
// checkout. The agent that has subscribed wins, and otherwise the older link. That keeps a second session
// from getting feedback that the first is already working on.
func compareInCheckout(peer, own *store.View, theirs, ours watch.Link) int {
	if theirs.Number > 0 && theirs.Branch == "" {
		return theirs.Compare(ours) // it was made on purpose
	}
	key := store.SubjectKey(ours.Subject())
	_, theySubscribe := subscriptionTo(peer, key)
	_, weSubscribe := subscriptionTo(own, key)
	switch {
	case theySubscribe && !weSubscribe:
		return 1
	case theirs.Number == 0, weSubscribe && !theySubscribe:
		return -1
	}
	return ours.Made.Compare(theirs.Made)
}

// feedbackWatches returns the ids of the agent's feedback watches, by pull request.
func feedbackWatches(v *store.View) map[string]string {
	ids := map[string]string{}
	for id, w := range v.Watches.All() {
		if w.Kind == watch.Feedback {
			ids[store.SubjectKey(w.Subject())] = id
		}
	}
	return ids
}

// SyncFeedback keeps a feedback watch on exactly the pull requests to which no
// other agent on this machine has a better link.
func SyncFeedback(ctx context.Context, p *schedule.Poll) error {
	a := p.Agent
	var peers []*agent.Agent
	if len(strongestLinks(a.View(), a.Profile)) > 0 {
		peers = FeedbackPeers(a)
	}

	links := feedbackLinks(a.View(), a, peers)
	existing := feedbackWatches(a.View())
	if maps.EqualFunc(links, existing, func(watch.Link, string) bool { return true }) {
		return nil
	}

	var starting []watch.Watch
	held := machineWatches(a)
	for _, key := range slices.Sorted(maps.Keys(links)) {
		if existing[key] != "" {
			continue
		}
		link := links[key]
		w := watch.Watch{
			ID:      NewID(),
			Kind:    watch.Feedback,
			Repo:    link.Repo,
			Number:  link.Number,
			Keep:    true,
			Created: a.Now(),
		}
		if err := held.checkForgeLimit(a, w); err != nil {
			if p.Tried { // warn only as often as the repository is read
				a.Warn(fmt.Errorf("no feedback on %s: %w", link.Subject(), err))
			}
			continue
		}
		starting = append(starting, w)
		held = append(held, heldWatch{Watch: w, holder: a.Identity})
		delete(p.Schedule.Statuses, key) // due at once
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		applyFeedback(tx, feedbackLinks(tx.View, a, peers), starting, peers)
		return nil
	})
}

// applyFeedback ends the feedback watches that have no link, and starts those that have one.
func applyFeedback(tx *store.Tx, links map[string]watch.Link, starting []watch.Watch, peers []*agent.Agent) {
	for key, id := range feedbackWatches(tx.View) {
		if _, linked := links[key]; !linked {
			tx.Watches.Delete(id)
		}
	}

	for _, w := range starting {
		key := store.SubjectKey(w.Subject())
		if _, linked := links[key]; !linked {
			continue
		}
		tx.Watches.Put(w.ID, w)
		if tx.Trackers.Has(key) {
			continue
		}
		// Continue from the tracker of the agent that had the feedback last, so that nothing is reported
		// twice.
		for _, peer := range peers {
			theirs, ok := peer.View().Trackers.Get(key)
			if ok && theirs.Changed.After(tx.Trackers.At(key).Changed) {
				tx.Trackers.Put(key, theirs.Handover())
			}
		}
	}
}

// ForwardFeedback moves an archived agent's undelivered feedback to the user's inbox.
func ForwardFeedback(tx *store.Tx) {
	for _, en := range inbox.List(tx.View, inbox.Entry.Undelivered) {
		if tx.Agent.Archived && en.Event.Details.Via == string(watch.Feedback) {
			inbox.ForwardToUser(tx, en.Event.ID)
		}
	}
}
