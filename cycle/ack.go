package cycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// maxNote bounds a note, in characters.
const maxNote = 2000

// Ack records an outcome for each event, or for none of them. It posts nothing.
func (e *Engine) Ack(ctx context.Context, names []string, outcome, note string) error {
	outcome = cmp.Or(strings.ToLower(strings.TrimSpace(outcome)), watch.Acknowledged)
	if !slices.Contains([]string{watch.Fixed, watch.Escalated, watch.Acknowledged}, outcome) {
		return fmt.Errorf("%q is not an outcome; use fixed, escalated or acknowledged", outcome)
	}
	note = event.Clip(strings.TrimSpace(note), maxNote)
	return e.update(ctx, func(s *session) error {
		var entries []entry
		for _, name := range names {
			en, found, err := s.lookUp(name)
			switch {
			case err != nil:
				return err
			case !found:
				return s.noSuchEvent(name)
			case en.pending() && note == "":
				return fmt.Errorf("%s is waiting for an answer to %s, and ack posts none; answer with `%s`, or say why not with --note", en.Event.From, en.Event.ID, s.command("reply", en.Event.ID))
			}
			entries = append(entries, en)
		}
		for _, en := range entries {
			s.ack(en, outcome, note)
		}
		return nil
	})
}

func (s *session) ack(en entry, outcome, note string) {
	m := &en.Mark
	if en.pending() {
		s.agent.Handled++
	}
	// A request has exactly one outcome, and one that the thread gave it stands.
	if !en.asks() || en.pending() || m.Acked {
		m.Outcome, m.Note, m.Acked = outcome, cmp.Or(note, m.Note), true
	}
	m.Due, m.Owed, m.User = false, false, m.User || outcome == watch.Escalated
	s.revive(en)
	s.triage(en.Event, outcome, note)
}

func (s *state) triage(e event.Event, outcome, note string) {
	if t, ok := s.trackers.get(eventPullKey(e)); ok {
		s.trackers.put(eventPullKey(e), t.Triage(e.ID, outcome, note))
	}
}

// AckUser clears entries from the human's inbox: those named by id or URL, or
// with no names all. It returns the names that it found.
func (e *Engine) AckUser(ctx context.Context, names []string) (found []string, err error) {
	err = e.update(ctx, func(s *session) error {
		for _, en := range s.entries(func(en entry) bool { return en.Mark.User }) {
			i := slices.IndexFunc(names, func(name string) bool {
				key := forge.CommentKey(name)
				return strings.EqualFold(name, en.Event.ID) || key != "" && key == forge.CommentKey(en.Event.URL)
			})
			if i >= 0 {
				found = append(found, names[i])
			}
			if i >= 0 || len(names) == 0 {
				en.Mark.User, en.Mark.Due = false, en.Mark.Due && en.Event.Audience != event.User
				s.revive(en)
			}
		}
		return nil
	})
	return found, err
}
