package messaging

import (
	"context"
	"fmt"
	"strings"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/ref"
)

// FindEvent finds an entry by its id or by its comment's URL, in the live log or the history. It needs no
// lock.
func FindEvent(v *store.View, self bus.Self, name string) (inbox.Entry, bool, error) {
	id := strings.ToLower(strings.TrimSpace(name))
	if key := forge.CommentKey(name); key != "" {
		id = self.MessageID(key)
		about := inbox.List(v, func(en inbox.Entry) bool { return forge.CommentKey(en.Event.URL) == key })
		if !v.Events.Has(id) && len(about) > 0 {
			return about[len(about)-1], true, nil
		}
	}
	found, err := inbox.Find(v, id)
	en, ok := found[id]
	if en.Event.Has(event.FlagSent) {
		return inbox.Entry{}, false, fmt.Errorf("%s is a message that %s has sent, not an event; name it by its URL, %s",
			id, self.ID, en.Event.URL)
	}
	return en, ok, err
}

// NoSuchEvent returns the error for a name that FindEvent does not find.
func NoSuchEvent(a *agent.Agent, name string) error {
	var ids []string
	for id := range a.View().Events.All() {
		ids = append(ids, id)
	}
	return fmt.Errorf("%s has no event %q%s; `%s` lists its events",
		a.ID, name, ref.Suggest(name, ids), a.Command("log"))
}

// target is the item, and the comment if any, that an event or a URL is about.
type target struct {
	repo       forge.Repo
	number     int
	commentKey string
	// entry is the event's entry. It is valid only if inLog is set.
	entry inbox.Entry
	inLog bool
}

// findTarget resolves an event's id or a comment's URL.
func (m *Messenger) findTarget(name string) (target, error) {
	a := m.agent
	en, found, err := FindEvent(m.view(), m.self, name)
	if err != nil {
		return target{}, err
	}
	if !found {
		item, err := ref.ParseItem(name)
		if err != nil || item.Comment == "" {
			return target{}, NoSuchEvent(a, name)
		}
		return target{repo: a.CurrentName(item.Repo), number: item.Number, commentKey: item.Comment}, nil
	}

	repo, err := ref.ParseRepo(en.Event.Repo)
	if err != nil || en.Event.Number == 0 {
		return target{}, fmt.Errorf("event %s is a %s, which has no thread; record what you did with `%s`",
			en.Event.ID, en.Event.Type, a.Command("ack", en.Event.ID))
	}

	t := target{repo: a.CurrentName(repo), number: en.Event.Number, entry: en, inLog: true}
	if en.Comment != nil {
		t.commentKey = en.Comment.Key()
	}
	return t, nil
}

// messageAt reads the target's thread again, and returns the target as a trusted message. ok is false if it
// is not one.
func (m *Messenger) messageAt(ctx context.Context, t target) (message bus.Message, ok bool, err error) {
	client, err := m.agent.Client(t.repo.Host)
	if err != nil {
		return message, false, err
	}

	mayBeMessage := client.Bus != nil && t.repo == m.agent.Repo() && t.commentKey != "" && t.entry.Event.Watch == ""
	if !mayBeMessage {
		return message, false, m.agent.CheckActive(m.view())
	}
	if err := m.prepareToPost(ctx); err != nil {
		return message, false, err
	}
	if _, err := m.fetcher.item(ctx, t.number); err != nil {
		return message, false, err
	}

	complete, err := m.refreshThread(ctx, t)
	if err != nil {
		return message, false, err
	}
	if !complete {
		return message, false, forge.Errorf(forge.Unavailable, "run the command again in a moment",
			"the forge does not show all of #%d yet", t.number)
	}

	message, ok = m.view().Messages.Get(t.commentKey)
	if message.Twin != "" {
		message, ok = m.view().Messages.Get(message.Twin)
	}
	return message, ok, nil
}
