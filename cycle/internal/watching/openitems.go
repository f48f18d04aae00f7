package watching

import (
	"context"
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// IsOpenNotice reports whether an entry stays open, for the agent or the user,
// until a read of its pull request shows that its cause is gone.
func IsOpenNotice(en inbox.Entry) bool {
	return en.MayBeOvertaken() && (watch.IsActionable(en.Event) || watch.IsProgress(en.Event) && en.Unattended)
}

// openNotices lists the open notices about one pull request, oldest first.
func openNotices(v *store.View, key string) []inbox.Entry {
	return inbox.List(v, func(en inbox.Entry) bool {
		return IsOpenNotice(en) && store.EventSubjectKey(en.Event) == key
	})
}

// closeOvertaken closes the open notices whose cause a snapshot shows to be gone, and those that a newer
// notice replaces.
func closeOvertaken(tx *store.Tx, key string, pull forge.Pull) {
	open := openNotices(tx.View, key)
	if len(open) == 0 {
		return
	}

	evidence := watch.NewEvidence(pull)
	for i, en := range open {
		supersedes := func(newer inbox.Entry) bool {
			return watch.Supersedes(newer.Event, en.Event) && newer.Actionable()
		}
		switch {
		case evidence.Overtakes(watch.Notice{Event: en.Event, Comment: en.Comment}):
			inbox.Overtake(tx, en.Event.ID)
		case slices.ContainsFunc(open[i+1:], supersedes):
			inbox.Supersede(tx, en.Event.ID)
		}
	}
}

// closeOwnChangeRequests closes the notices of change requests that the agent's own login made. They are still
// reported to a reviewer that follows the pull request, but another agent must act on them.
func closeOwnChangeRequests(tx *store.Tx, notices []watch.Notice, login string) {
	isOther := func(reviewer string) bool { return !strings.EqualFold(reviewer, login) }
	for _, n := range notices {
		if n.Event.Type == event.ChangesRequested && !slices.ContainsFunc(n.Event.Details.Reviewers, isOther) {
			inbox.Supersede(tx, n.Event.ID)
		}
	}
}

// isAboutDiscussion reports whether it takes a pull request's comments to tell if a notice is still open.
func isAboutDiscussion(e event.Event) bool {
	return e.Type == event.NewComment || e.Type == event.Threads || e.Details.Cause == event.UnresolvedThreads
}

// newlyNeglected returns a test for the actionable entries that have waited so long that they should go to
// the user.
func newlyNeglected(a *agent.Agent) func(inbox.Entry) bool {
	neglected := inbox.NewlyNeglected(a.View(), a.Profile.Settings, a.Now())
	return func(en inbox.Entry) bool { return en.Actionable() && neglected(en) }
}

// ReportNeglect puts the notices that the agent has left for too long into the user's inbox, and closes the
// open items that are too old to keep. It makes no request.
func ReportNeglect(ctx context.Context, a *agent.Agent) error {
	if len(inbox.List(a.View(), newlyNeglected(a)))+len(inbox.Expiring(a.View(), a.Now())) == 0 {
		return nil
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		for _, en := range inbox.List(tx.View, newlyNeglected(a)) {
			inbox.ReportNeglect(tx, en.Event.ID)
		}
		inbox.Expire(tx)
		return nil
	})
}
