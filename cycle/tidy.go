package cycle

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

const (
	// keptEntries is how many finished entries stay live, for status.
	keptEntries = 20
	// keptRefusals is how many untrusted and malformed headers wait for the user.
	keptRefusals = 50
	// compactAbove is the size in bytes below which the log is left to grow.
	compactAbove = 16 << 10
	// longMemory is how long things are kept that might yet matter.
	longMemory = 30 * ref.Day
)

// tidy forgets what is over and compacts the log, so that the cost of a cycle
// depends on what is open, not on what has been.
func (s *session) tidy() error {
	since, _ := s.commentsSince()
	now := s.now()
	s.seen.dropIf(func(_ string, row seenRow) bool { return row.Updated.Before(since) })
	s.suspects.dropIf(func(_ string, row suspectRow) bool { return since.Sub(row.Last) > longMemory })
	s.outbox.dropIf(func(_ string, row outboxRow) bool { return now.Sub(row.Tried) > outboxLife })
	s.recent.dropIf(func(_ string, times []time.Time) bool { return len(lastHour(times, now)) == 0 })
	s.links.dropIf(func(_ string, l watch.Link) bool { return l.Role == watch.Reviewing && now.Sub(l.Made) > longMemory })
	for number := range s.index() {
		s.forgetConversations(number, since)
	}
	s.forgetItems(since)
	s.forgetTrackers(now)
	s.retireEntries()
	s.capRefusals()
	if err := s.commit(); err != nil {
		return err
	}
	return s.compact()
}

// forgetConversations drops whole conversations only: a request without its
// answer would look open.
func (s *session) forgetConversations(number int, since time.Time) {
	t := s.thread(number)
	keep := map[string]bool{}
	recent := func(m bus.Message) bool { return !m.Updated.Before(since) }
	var oldest time.Time
	for _, request := range t.Requests() {
		conversation := t.Conversation(request)
		if !keep[request.Key()] && !s.unfinished(t, request) && !slices.ContainsFunc(conversation, recent) {
			continue
		}
		for _, m := range conversation {
			keep[m.Key()] = true
		}
		if oldest.IsZero() {
			oldest = request.Posted
		}
	}
	for _, m := range t.All() {
		ends := m.Type == agentmsg.Done && !oldest.IsZero() && !m.Posted.Before(oldest)
		if !keep[m.Key()] && !keep[m.Re] && !keep[m.Twin] && !recent(m) && !ends {
			s.messages.drop(m.Key())
			s.agent.Horizon = later(s.agent.Horizon, m.Posted)
		}
	}
}

func (s *session) unfinished(t bus.Thread, request bus.Message) bool {
	if request.From == s.Agent.ID {
		return t.Unanswered(request)
	}
	m, live := s.marks.get(s.identity().MessageID(request.Key()))
	// Whoever holds a claim may yet decline, and then the request is back.
	claimed := t.Standing(request, s.Agent.ID) == bus.Taken && t.Unanswered(request) && s.now().Sub(request.Noted) < longMemory
	return live && !m.Acked && (entry{Mark: m}.pending() || claimed)
}

func (s *session) forgetItems(since time.Time) {
	since = since.Add(-s.Profile.Overlap)
	s.items.dropIf(func(key string, row itemRow) bool {
		_, rescanning := s.rescans.get(key)
		old := row.Updated.Before(since) && row.Updated.Before(s.cursors.at(itemFeed).Since) && row.LastWords.Before(since)
		if row.watched() || rescanning || !old || len(s.thread(itemNumber(key)).Messages) > 0 {
			return false
		}
		if stake := s.stakes.at(key); !row.Open && !stake.Awaiting && !stake.Blocked {
			s.stakes.drop(key)
		}
		return true
	})
	s.stakes.dropIf(func(_ string, stake stakeRow) bool { return stake == stakeRow{} })
}

func (s *session) forgetTrackers(now time.Time) {
	watched := s.pullWatches()
	s.trackers.dropIf(func(key string, t watch.Tracker) bool {
		return len(watched[key]) == 0 && (t.State == forge.PullMerged || now.Sub(t.Changed) > longMemory)
	})
}

func (s *session) retireEntries() {
	finished := s.entries(func(en entry) bool {
		if c := en.Mark.Comment; c != nil {
			if _, remembered := s.messages.get(c.Key()); remembered {
				return false
			}
		}
		return !en.Mark.Due && !en.Mark.User && !en.pending()
	})
	for _, en := range finished[:max(0, len(finished)-keptEntries)] {
		s.retired = append(s.retired, en)
		s.events.drop(en.Event.ID)
		s.marks.drop(en.Event.ID)
	}
}

// capRefusals keeps strangers from growing the live log. The history still has the rest.
func (s *session) capRefusals() {
	refusals := s.entries(func(en entry) bool {
		return en.Mark.User && (en.Event.Type == event.Untrusted || en.Event.Type == event.Malformed)
	})
	for _, en := range refusals[:max(0, len(refusals)-keptRefusals)] {
		en.Mark.User, en.Mark.Due = false, false
		s.revive(en)
	}
}

func (s *session) compact() error {
	live := 0
	for _, t := range s.tables() {
		live += t.size()
	}
	if s.log.Size() < compactAbove || s.written < 2*live {
		return nil
	}
	lines := make([][]byte, len(s.retired))
	for i, en := range s.retired {
		var err error
		if lines[i], err = json.Marshal(en); err != nil {
			return fmt.Errorf("cannot encode event %s: %w", en.Event.ID, err)
		}
	}
	snapshot, err := s.record(s.now(), true)
	if err != nil {
		return err
	}
	return s.log.Compact(snapshot, lines)
}
