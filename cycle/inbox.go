package cycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/watching"
	"gh-monitor/cycle/watch"
)

// Inbox returns the agent's unanswered requests and undelivered events. It reads only the log.
func (e *Engine) Inbox() ([]Entry, error) {
	entries, _, err := e.ListInbox(false)
	return entries, err
}

// ListInbox is like Inbox, but also covers the other open items: the delivered events that still need the
// agent. With all it includes them in entries, and otherwise counts them in unlisted.
func (e *Engine) ListInbox(all bool) (entries []Entry, unlisted int, err error) {
	a, err := e.open()
	listed := inbox.List(a.View(), func(en inbox.Entry) bool {
		return en.Undelivered() || en.Unanswered() || all && en.Open()
	})
	if !all {
		unlisted = len(inbox.List(a.View(), func(en inbox.Entry) bool { return en.Actionable() && !en.Undelivered() }))
	}
	return e.toEntries(listed), unlisted, err
}

// UserInbox returns the entries that wait for the user, including the text that agents are not shown.
func (e *Engine) UserInbox() ([]Entry, error) {
	a, err := e.open()
	return e.toEntriesForUser(a, waitingForUser(a)), err
}

func waitingForUser(a *agent.Agent) []inbox.Entry {
	return inbox.ListForUser(a.View(), a.Profile.Settings, a.Now())
}

// WarnUser puts a monitor.degraded entry into the user's inbox. It does so only once for each key, even after
// the user has cleared the entry. The agent does not get the event. It makes no request.
func (e *Engine) WarnUser(ctx context.Context, key, summary string) error {
	a, err := e.open()
	if err != nil {
		return err
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		warning := event.Event{
			ID:       forge.Digest("warning", e.Agent.Dir(), key),
			Type:     event.Degraded,
			Time:     tx.Now,
			Repo:     e.Repo().String(),
			Audience: event.User,
			Summary:  summary,
		}
		// If the history cannot be read, the entry is still added, and may be a repeat.
		_, _ = inbox.AddOnce(tx, warning, inbox.Routing{ToUser: true})
		return nil
	})
}

// Log lists the events that keep accepts, past and present, oldest first.
func (e *Engine) Log(keep func(event.Event) bool) ([]Entry, error) {
	a, err := e.open()
	if err != nil {
		return nil, err
	}
	entries, err := inbox.ListWithHistory(a.View(), func(en inbox.Entry) bool { return keep(en.Event) })
	return e.toEntries(entries), err
}

// LogWithSent is Log with the messages that the agent has posted, each flagged sent.
func (e *Engine) LogWithSent(keep func(event.Event) bool) ([]Entry, error) {
	a, err := e.open()
	if err != nil {
		return nil, err
	}
	entries, err := inbox.ListWithSent(a.View(), func(en inbox.Entry) bool { return keep(en.Event) })
	return e.toEntries(entries), err
}

// Ack records an outcome for each of the named events. If one cannot be acknowledged, none is. It makes no
// request.
func (e *Engine) Ack(ctx context.Context, names []string, outcome, note string) error {
	outcome = cmp.Or(strings.ToLower(strings.TrimSpace(outcome)), watch.Acknowledged)
	if !slices.Contains([]string{watch.Fixed, watch.Escalated, watch.Acknowledged}, outcome) {
		return fmt.Errorf("%q is not an outcome; use fixed, escalated or acknowledged", outcome)
	}
	if messaging.IsPlaceholder(note) {
		return errors.New("the note is only the placeholder …, so nothing was recorded; put your own words in its place")
	}

	note = event.Clip(strings.TrimSpace(note), agent.MaxNote)
	a, err := e.open()
	if err != nil {
		return err
	}

	return a.Log.Update(ctx, func(tx *store.Tx) error {
		for _, name := range names {
			en, found, err := messaging.FindEvent(tx.View, messaging.Identity(a), name)
			switch {
			case err != nil:
				return err
			case !found:
				return messaging.NoSuchEvent(a, name)
			case en.Unanswered() && note == "":
				return fmt.Errorf("%s is waiting for an answer to %s, and ack posts none; answer with `%s`, or say why not with --note",
					en.Event.From, en.Event.ID, e.command("reply", en.Event.ID))
			}
			inbox.Restore(tx, en)
			inbox.Acknowledge(tx, en.Event.ID, outcome, note)
			watching.Triage(tx, en.Event, outcome, note)
		}
		return nil
	})
}

// AckUser clears the entries of the user's inbox that are named by id or URL, or all entries if names is
// empty. It returns the names that it found.
func (e *Engine) AckUser(ctx context.Context, names []string) (found []string, err error) {
	a, err := e.open()
	if err != nil {
		return nil, err
	}

	err = a.Log.Update(ctx, func(tx *store.Tx) error {
		for _, en := range waitingForUser(a) {
			i := slices.IndexFunc(names, func(name string) bool {
				key := forge.CommentKey(name)
				return strings.EqualFold(name, en.Event.ID) || key != "" && key == forge.CommentKey(en.Event.URL)
			})
			if i >= 0 {
				found = append(found, names[i])
			}
			if i >= 0 || len(names) == 0 {
				inbox.Dismiss(tx, en.Event.ID)
			}
		}
		return nil
	})
	return found, err
}
