package cycle

import (
	"cmp"
	"slices"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/watch"
)

// Entry is an event and what has become of it.
type Entry struct {
	event.Event
	Agent     string    `json:"agent"`
	Delivered time.Time `json:"delivered,omitzero"`
	Owed      bool      `json:"owed,omitempty"`
	Outcome   string    `json:"outcome,omitempty"`
	Note      string    `json:"note,omitempty"`
}

// show is an event as it stands now.
func (e *Engine) show(en entry) event.Event {
	shown := en.Event.With(en.Mark.Flags...)
	shown.Body = cmp.Or(en.Mark.Body, shown.Body)
	shown.Next = e.next(shown, en)
	return shown
}

func (e *Engine) listed(entries []entry) []Entry {
	list := make([]Entry, len(entries))
	for i, en := range entries {
		m := en.Mark
		list[i] = Entry{Event: e.show(en), Agent: e.Agent.ID, Delivered: m.Shown.Truncate(time.Second), Owed: m.Owed, Outcome: m.Outcome, Note: m.Note}
	}
	return list
}

// placeholder stands where the agent's own words go.
const placeholder = " …"

// next is the command that most likely follows an event.
func (e *Engine) next(ev event.Event, en entry) string {
	reply := func(id string, how ...string) string {
		return e.command(slices.Concat([]string{"reply", id}, how, []string{"--body"})...) + placeholder
	}
	switch owed := en.Mark.Owed; {
	case owed && ev.Has(event.FlagExclusive) && !ev.Has(event.FlagClaimed):
		return e.command("claim", ev.ID)
	case owed && ev.Type == event.Handoff && ev.Has(event.FlagDiscrepancy):
		return reply(ev.ID, "--decline")
	case owed && ev.Type == event.Handoff:
		return reply(ev.ID, "--accept")
	case owed:
		return reply(ev.ID)
	case en.Mark.Outcome != "", ev.Audience == event.User: // what follows those is for the user to decide
		return ""
	case ev.Has(event.FlagAnswer):
		return reply(ev.Details.Request)
	case ev.Has(event.FlagEscalate):
		return e.command("ack", ev.ID, "--outcome", watch.Escalated, "--note") + placeholder
	case ev.Type == event.NewComment:
		return reply(ev.ID)
	}
	return e.nextForNotice(ev)
}

func (e *Engine) nextForNotice(ev event.Event) string {
	switch ev.Type {
	case event.CIFailed, event.CIFailing, event.ChangesRequested, event.Threads, event.Conflict, event.RunFailed:
		return e.command("ack", ev.ID, "--outcome", watch.Fixed, "--note") + placeholder
	case event.Edited, event.Withdrawn:
		return e.command("inbox")
	case event.Overdue:
		return e.command("status")
	case event.Degraded:
		return e.command("doctor")
	case event.Stopped:
		return e.command("stop")
	}
	return ""
}

// Inbox lists what the agent owes or has not been told.
func (e *Engine) Inbox() ([]Entry, error) {
	s, err := e.view()
	return e.listed(s.entries(func(en entry) bool { return en.Mark.Due || en.pending() })), err
}

// UserInbox lists what waits for the human, with the text that agents are not shown.
func (e *Engine) UserInbox() ([]Entry, error) {
	s, err := e.view()
	return e.forUser(s.entries(func(en entry) bool { return en.Mark.User })), err
}

func (e *Engine) forUser(entries []entry) []Entry {
	list := e.listed(entries)
	for i, en := range entries {
		ev := &list[i].Event
		ev.Audience, ev.Body, ev.Next = event.User, cmp.Or(en.Mark.Text, ev.Body), e.command("ack", ev.ID, "--user")
		if ev.Type == event.Untrusted && ev.Details.Editor == "" && !e.Profile.Roster.Pairs(ev.Author, ev.From) {
			ev.Next = e.command("trust", "add", bus.Login(ev.Author)+"="+ev.From)
		}
	}
	return list
}

// Log lists the events that keep accepts, oldest first.
func (e *Engine) Log(keep func(event.Event) bool) ([]Entry, error) {
	s, err := e.view()
	if err != nil {
		return nil, err
	}
	entries, err := s.everything(func(en entry) bool { return keep(en.Event) })
	return e.listed(entries), err
}

func (s *session) everything(keep func(entry) bool) ([]entry, error) {
	latest := map[string]entry{}
	err := s.past(func(id string) bool {
		_, live := s.events.get(id)
		return !live
	}, func(en entry) {
		if delete(latest, en.Event.ID); keep(en) {
			latest[en.Event.ID] = en
		}
	})
	entries := s.entries(keep)
	for _, en := range latest {
		entries = append(entries, en)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Mark.Seq, b.Mark.Seq), cmp.Compare(a.Event.ID, b.Event.ID))
	})
	return entries, err
}
