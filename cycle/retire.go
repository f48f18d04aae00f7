package cycle

import (
	"cmp"
	"context"
	"fmt"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// Retire archives an agent that cannot run stop, for example because its worktree is gone. reason is a clause
// such as "its worktree is gone". It makes no request, and is safe to run again.
//
// The agent's unfinished work goes to the user's inbox, each entry with the command that takes it over: what
// the agent still followed, its open items, and its open requests in both directions. Nothing is posted, so
// the sender of a request finds out only through request.overdue.
func (e *Engine) Retire(ctx context.Context, reason string) error {
	a, err := e.open()
	if err != nil {
		return err
	}

	unlock, err := a.LockPolling(ctx) // a running poll could add more work
	if err != nil {
		return err
	}
	defer unlock()

	archivedClause := a.ID + " is archived"
	if reason != "" {
		archivedClause += " (" + reason + ")"
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		for _, en := range inbox.List(tx.View, needsAgent) {
			if needsNoAction(en) && !en.ForUser() {
				inbox.Drop(tx, en.Event.ID)
			} else {
				inbox.LeaveToUser(tx, en.Event.ID, archivedClause+e.describeTakeover(tx.View, en))
			}
		}
		watching.LeaveToUser(tx, archivedClause)
		if !tx.Agent.Archived {
			for _, request := range awaitedRequests(a) {
				inbox.Add(tx, e.orphanedRequestEvent(tx, request, archivedClause), inbox.Routing{ToUser: true})
			}
		}
		tx.Agent.Archived = true
		return nil
	})
}

// needsAgent reports whether an entry is open, or would wake the agent.
func needsAgent(en inbox.Entry) bool {
	return en.Unanswered() || en.Actionable() || en.Undelivered() && !en.Current().Passive()
}

// needsNoAction reports whether an entry is informational, or is a notice whose cause was gone before its
// delivery. A comment counts as work even after a merge, since nobody has read it.
func needsNoAction(en inbox.Entry) bool {
	overtaken := watch.IsActionable(en.Event) && !en.Actionable()
	return en.Informational() || overtaken && en.Event.Type != event.NewComment
}

// describeTakeover returns a clause that says how to take over an entry of a retired agent, or none.
func (e *Engine) describeTakeover(v *store.View, en inbox.Entry) string {
	ev := en.Event
	switch {
	case en.Unanswered() && en.IsRequest():
		return fmt.Sprintf("; bring it back with `%s`, or have %s run `%s`",
			e.command("init"), ev.From, ref.Shell("gh", "monitor", "cancel", ev.URL, "--reassign", "ID"))
	case ev.Watch == "":
		return fmt.Sprintf("; bring it back with `%s`", e.command("init"))
	case ev.Number > 0:
		key := store.EventSubjectKey(ev)
		if pull := v.Trackers.At(key); pull.State == forge.PullOpen {
			return fmt.Sprintf("; take it over with `%s`", watching.SubscribeCommand(cmp.Or(pull.URL, key)))
		}
	}
	return ""
}

// orphanedRequestEvent returns the event that notifies the user that nobody is left to read the answer to a request.
func (e *Engine) orphanedRequestEvent(tx *store.Tx, request bus.Message, archivedClause string) event.Event {
	return event.Event{
		ID:       forge.Digest("unawaited", e.Agent.Dir(), request.Key()),
		Type:     event.Abandoned,
		Time:     tx.Now,
		Audience: event.User,
		Repo:     e.Repo().String(),
		Number:   request.Number,
		URL:      request.URL,
		From:     request.From,
		To:       request.To,
		Summary: fmt.Sprintf("%s, so nobody reads the answer to its %s on #%d; bring it back with `%s`",
			archivedClause, request.Type, request.Number, e.command("init")),
	}
}

// awaitedRequests lists the agent's own requests that are unanswered.
func awaitedRequests(a *agent.Agent) (requests []bus.Message) {
	for _, number := range a.View().ThreadNumbers() {
		requests = append(requests, a.View().Thread(number).Awaited(a.ID)...)
	}
	return requests
}

// Reactivate brings back an archived agent. It makes no request. Unlike Activate, it writes nothing if the
// agent is not archived.
func (e *Engine) Reactivate(ctx context.Context) error {
	a, err := e.open()
	if err != nil || !a.View().Agent.Archived {
		return err
	}
	return e.Activate(ctx)
}
