package cycle

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

// state is what the log replays to. A record holds the rows that changed, under
// the name of their table, and the keys that went, under "drop".
type state struct {
	agent, savedAgent agentRow

	events   table[event.Event]   // by id
	marks    table[mark]          // by event id
	cursors  table[forge.Cursor]  // by feed
	seen     table[seenRow]       // by comment key: the skip set
	items    table[itemRow]       // by number
	rescans  table[rescanRow]     // by number
	suspects table[suspectRow]    // by number and login
	messages table[bus.Message]   // by comment key
	stakes   table[stakeRow]      // by number
	effects  table[effectRow]     // by what they do
	outbox   table[outboxRow]     // by a digest of the post
	recent   table[[]time.Time]   // by number and peer: the last hour's messages
	watches  table[watch.Watch]   // by id
	trackers table[watch.Tracker] // by pull request
	links    table[watch.Link]    // by pull request, and branchLink

	// retired are the entries dropped since the last compaction.
	retired []entry
	// written counts the rows in the log, live or not.
	written int
	byItem  map[int]map[string]bool
}

// agentRow is what there is only one of.
type agentRow struct {
	RepoID string `json:"repo_id,omitempty"`
	Seq    int64  `json:"seq,omitempty"`

	// Scope stands for the settings under which the bus was first read, at
	// Baseline and back to Floor. LookedBack is set once that read was whole.
	Scope      string    `json:"scope,omitempty"`
	Baseline   time.Time `json:"baseline,omitzero"`
	Floor      time.Time `json:"floor,omitzero"`
	LookedBack bool      `json:"looked_back,omitempty"`
	SawItem    bool      `json:"saw_item,omitempty"`
	// Horizon is the time of the newest message that has been forgotten. Only a
	// comment no newer than that needs looking up in the history.
	Horizon time.Time `json:"horizon,omitzero"`

	// Started is when init was last run, on the local clock.
	Started  time.Time `json:"started,omitzero"`
	Archived bool      `json:"archived,omitempty"`
	Stopped  string    `json:"stopped,omitempty"`  // the stop condition that was met
	Degraded string    `json:"degraded,omitempty"` // id of the event that said so

	Received int `json:"received,omitempty"`
	Handled  int `json:"handled,omitempty"`
	Sent     int `json:"sent,omitempty"`
}

func newState() *state { return &state{} }

func (s *state) tables() map[string]storedTable {
	return map[string]storedTable{
		"events": &s.events, "marks": &s.marks, "cursors": &s.cursors, "seen": &s.seen, "items": &s.items,
		"rescans": &s.rescans, "suspects": &s.suspects, "messages": &s.messages, "stakes": &s.stakes, "effects": &s.effects,
		"outbox": &s.outbox, "recent": &s.recent, "watches": &s.watches, "trackers": &s.trackers, "links": &s.links,
	}
}

func (s *state) apply(line []byte) error {
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(line, &parts); err != nil {
		return err
	}
	tables := s.tables()
	var dropped map[string][]string
	for name, data := range parts {
		var rows int
		var err error
		switch t, known := tables[name]; {
		case known:
			rows, err = t.load(data)
		case name == "agent":
			s.agent, rows = agentRow{}, 1
			err = json.Unmarshal(data, &s.agent)
		case name == "drop":
			err = json.Unmarshal(data, &dropped)
		case name != "time":
			err = fmt.Errorf("there is no table %q", name)
		}
		if s.written += rows; err != nil {
			return err
		}
	}
	for _, id := range dropped["events"] {
		s.retired = append(s.retired, entry{s.events.at(id), s.marks.at(id)})
	}
	for name, keys := range dropped {
		if t, known := tables[name]; known {
			t.unload(keys)
			s.written += len(keys)
		}
	}
	s.savedAgent = s.agent
	return nil
}

// record encodes what has changed, or everything. It is nil if nothing has.
func (s *state) record(now time.Time, whole bool) ([]byte, error) {
	parts := map[string]any{}
	dropped := map[string][]string{}
	for name, t := range s.tables() {
		rows, count, keys, err := t.flush(whole)
		if err != nil {
			return nil, fmt.Errorf("cannot encode the log's %s: %w", name, err)
		}
		if s.written += count + len(keys); count > 0 {
			parts[name] = rows
		}
		if len(keys) > 0 {
			dropped[name], parts["drop"] = keys, dropped
		}
	}
	if whole || s.agent != s.savedAgent {
		parts["agent"], s.savedAgent = s.agent, s.agent
		s.written++
	}
	if len(parts) == 0 {
		return nil, nil
	}
	parts["time"] = now.Truncate(time.Second)
	return json.Marshal(parts)
}

func itemKey(number int) string { return strconv.Itoa(number) }

func itemNumber(key string) int {
	number, _ := strconv.Atoi(key) // written by itemKey
	return number
}

// index lists the keys of the remembered messages of each item, and maybe some
// that have been dropped.
func (s *state) index() map[int]map[string]bool {
	if s.byItem == nil {
		s.byItem = map[int]map[string]bool{}
		for _, m := range s.messages.rows {
			s.enter(m)
		}
	}
	return s.byItem
}

func (s *state) enter(m bus.Message) {
	index := s.index()
	if index[m.Number] == nil {
		index[m.Number] = map[string]bool{}
	}
	index[m.Number][m.Key()] = true
}

func (s *state) remember(m bus.Message) {
	s.messages.put(m.Key(), m)
	s.enter(m)
}

// thread is the remembered messages of an item: those that concern the agent.
func (s *state) thread(number int) bus.Thread {
	var messages []bus.Message
	for key := range s.index()[number] {
		if m, ok := s.messages.get(key); ok {
			messages = append(messages, m)
		}
	}
	return bus.NewThread(messages...)
}
