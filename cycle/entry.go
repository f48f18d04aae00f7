package cycle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// mark is what has become of an event. The event itself never changes.
type mark struct {
	Seq int64 `json:"seq"`
	// Due events wait to be handed to the agent; a Leased one is in the hands of
	// a wake command.
	Due    bool      `json:"due,omitempty"`
	Leased bool      `json:"leased,omitempty"`
	Shown  time.Time `json:"shown,omitzero"`
	// Owed events wait for the agent's answer.
	Owed      bool `json:"owed,omitempty"`
	Reminders int  `json:"reminders,omitempty"`
	// User events wait for the human, who may have been Notified.
	User     bool `json:"user,omitempty"`
	Notified bool `json:"notified,omitempty"`

	Outcome string `json:"outcome,omitempty"`
	Note    string `json:"note,omitempty"`
	// Acked is an outcome that the thread does not show, and cannot undo.
	Acked bool `json:"acked,omitempty"`

	Flags   []event.Flag `json:"flags,omitempty"`
	Body    string       `json:"body,omitempty"`      // after an edit
	Text    string       `json:"user_text,omitempty"` // for the user's eyes alone
	Comment *forge.Ref   `json:"comment,omitempty"`
	Nonce   string       `json:"nonce,omitempty"` // of the agent's claim
}

func (m *mark) flag(f event.Flag, on bool) {
	m.Flags = slices.DeleteFunc(slices.Clone(m.Flags), func(other event.Flag) bool { return other == f })
	if on {
		m.Flags = append(m.Flags, f)
	}
}

// showAgain queues an event that has been delivered, and says why.
func (m *mark) showAgain(why event.Flag) {
	m.Due, m.Leased = true, false
	m.flag(why, true)
}

// entry is an event with its mark, and one line of the history.
type entry struct {
	Event event.Event `json:"event"`
	Mark  mark        `json:"mark"`
}

func (en entry) asks() bool { return en.Event.Type == event.Request || en.Event.Type == event.Handoff }

// pending reports whether the agent has yet to give it an outcome.
func (en entry) pending() bool { return en.Mark.Owed || en.Mark.Outcome == string(bus.Parked) }

// raise records an event, unless the live log has its id already.
func (s *state) raise(e event.Event, m mark) bool {
	if _, known := s.events.get(e.ID); known {
		return false
	}
	s.agent.Seq++
	m.Seq = s.agent.Seq
	e.Time = e.Time.UTC().Truncate(time.Second)
	s.events.put(e.ID, e)
	s.marks.put(e.ID, m)
	return true
}

// raiseOnce is raise for a fact that may have been told long ago.
func (s *session) raiseOnce(e event.Event, m mark) (bool, error) {
	known, err := s.find(e.ID)
	return err == nil && len(known) == 0 && s.raise(e, m), err
}

// entries lists the live entries that keep accepts, oldest first.
func (s *state) entries(keep func(entry) bool) []entry {
	var kept []entry
	for id, e := range s.events.rows {
		if en := (entry{e, s.marks.at(id)}); keep(en) {
			kept = append(kept, en)
		}
	}
	slices.SortFunc(kept, func(a, b entry) int { return cmp.Compare(a.Mark.Seq, b.Mark.Seq) })
	return kept
}

var historyPrefix = []byte(`{"event":{"id":"`)

// past visits the entries that have left the live log and whose id is wanted,
// oldest first. An id recurs if its entry was brought back and retired again.
func (s *session) past(wanted func(id string) bool, visit func(entry)) error {
	err := s.log.History(func(line []byte) error {
		// Most lines can be passed over without decoding them.
		if rest, ok := bytes.CutPrefix(line, historyPrefix); ok {
			if id, _, _ := bytes.Cut(rest, []byte(`"`)); !wanted(string(id)) {
				return nil
			}
		}
		var en entry
		err := json.Unmarshal(line, &en)
		if err == nil && wanted(en.Event.ID) {
			visit(en)
		}
		return err
	})
	for _, en := range s.retired {
		if wanted(en.Event.ID) {
			visit(en)
		}
	}
	return err
}

// find looks entries up by id, in the history too.
func (s *session) find(ids ...string) (map[string]entry, error) {
	found, missing := map[string]entry{}, map[string]bool{}
	for _, id := range ids {
		if e, ok := s.events.get(id); ok {
			found[id] = entry{e, s.marks.at(id)}
		} else {
			missing[id] = true
		}
	}
	if len(missing) == 0 {
		return found, nil
	}
	return found, s.past(func(id string) bool { return missing[id] }, func(en entry) { found[en.Event.ID] = en })
}

// revive puts an entry into the live log, where it can be changed.
func (s *state) revive(en entry) {
	s.events.put(en.Event.ID, en.Event)
	s.marks.put(en.Event.ID, en.Mark)
}

// lookUp finds the entry that a person names by its id or its comment's URL.
func (s *session) lookUp(name string) (entry, bool, error) {
	id := strings.ToLower(strings.TrimSpace(name))
	if key := forge.CommentKey(name); key != "" {
		id = s.identity().MessageID(key)
		about := s.entries(func(en entry) bool { return forge.CommentKey(en.Event.URL) == key })
		if _, live := s.events.get(id); !live && len(about) > 0 {
			return about[len(about)-1], true, nil
		}
	}
	found, err := s.find(id)
	en, ok := found[id]
	return en, ok, err
}

func (s *session) noSuchEvent(name string) error {
	return fmt.Errorf("%s has no event %q%s; `%s` lists its events", s.Agent.ID, name, ref.Suggest(name, slices.Sorted(maps.Keys(s.events.rows))), s.command("log"))
}
