package cycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// reading is the comments of one item on their way into the log.
type reading struct {
	number    int
	closed    bool
	sightings []bus.Sighting
	// unverified are those that the forge would not vouch for yet.
	unverified []bus.Sighting
	// whole is set when the entire thread was read, and present lists its keys.
	whole   bool
	present map[string]bool
	// floor is the time before which only a request with the agent's 👀 is fresh.
	floor time.Time
}

// addThread completes a reading with the whole thread.
func (r *reading) addThread(s *session, comments []forge.Comment, fresh func(bus.Sighting) bool) {
	r.whole, r.present = true, map[string]bool{}
	for _, seen := range r.sightings {
		r.present[seen.Comment.Key()] = true
	}
	for _, c := range comments {
		if !r.present[c.Key()] {
			seen := s.self.Screen(c)
			seen.Fresh = fresh(seen)
			r.sightings, r.present[c.Key()] = append(r.sightings, seen), true
		}
	}
	r.sightings = s.self.Relevant(s.thread(r.number), r.sightings)
}

// review reads a thread outside a cycle, to act on it. Only the comment with
// the given key, if any, may become an event.
func (s *session) review(ctx context.Context, number int, key string) (complete bool, err error) {
	comments, err := s.comments(ctx, number)
	if err != nil {
		return false, err
	}
	item, fetched := s.fetched[number]
	r := &reading{number: number, closed: fetched && !item.Open}
	r.addThread(s, comments, func(seen bus.Sighting) bool { return seen.Comment.Key() == key && seen.Verdict == bus.Trusted })
	if err := s.inspect(ctx, []*reading{r}); err != nil {
		return false, err
	}
	s.publish(ctx, s.route(r), number)
	return len(r.unverified) == 0, nil
}

// inspect asks the forge and the history what the listings do not say.
func (s *session) inspect(ctx context.Context, readings []*reading) error {
	if doubted := pick(readings, s.unproven); len(doubted) > 0 {
		authors, err := s.forge.Bus.Verify(ctx, s.Repo(), doubted)
		if err != nil {
			return err
		}
		for _, r := range readings {
			s.vouch(r, authors)
		}
	}
	arriving := pick(readings, s.arriving)
	if len(arriving) == 0 {
		return nil
	}
	marked, err := s.forge.Bus.Marked(ctx, s.Repo(), arriving)
	if err != nil {
		return err
	}
	var ids []string
	for _, c := range arriving {
		if !c.CreatedAt.After(s.agent.Horizon) {
			ids = append(ids, s.self.MessageID(c.Key()))
		}
	}
	past, err := s.find(ids...)
	for _, r := range readings {
		for i := range r.sightings {
			seen := &r.sightings[i]
			seen.Marked = marked[seen.Comment.Key()]
			seen.Fresh = seen.Fresh && (seen.Marked || !seen.Comment.UpdatedAt.Before(r.floor))
			if en, ok := past[s.self.MessageID(seen.Comment.Key())]; ok {
				seen.Past = &bus.Past{Body: cmp.Or(en.Mark.Body, en.Event.Body), Settled: !en.pending()}
			}
		}
	}
	return err
}

func pick(readings []*reading, want func(bus.Sighting) bool) (comments []forge.Comment) {
	for _, r := range readings {
		for _, seen := range r.sightings {
			if want(seen) {
				comments = append(comments, seen.Comment)
			}
		}
	}
	return comments
}

// unproven reports whether a sighting's text is about to be believed for the first time.
func (s *session) unproven(seen bus.Sighting) bool {
	old, known := s.messages.get(seen.Comment.Key())
	if known {
		return old.Hash != seen.Hash || seen.Fresh && !old.Routed
	}
	return seen.Verdict == bus.Trusted
}

// arriving reports whether a sighting may be about to be delivered.
func (s *session) arriving(seen bus.Sighting) bool {
	old := s.messages.at(seen.Comment.Key())
	return seen.Fresh && seen.Verdict == bus.Trusted && seen.Note(time.Time{}).For(s.Agent.ID) && (!old.Routed || !old.For(s.Agent.ID))
}

func (s *session) vouch(r *reading, authors map[string]forge.Authorship) {
	var kept []bus.Sighting
	for _, seen := range r.sightings {
		key := seen.Comment.Key()
		switch by, told := authors[key]; {
		case !s.unproven(seen):
			kept = append(kept, seen)
		case !told:
			r.unverified = append(r.unverified, seen)
		case !by.Draft:
			kept = append(kept, s.self.Vouch(seen, by, s.messages.at(key).From))
		}
	}
	r.sightings = kept
}

// route applies the bus's decisions to the remembered thread.
func (s *session) route(r *reading) []bus.Notice {
	occasion := bus.Occasion{Now: s.now(), Closed: r.closed, LookingBack: !s.agent.LookedBack}
	notes, notices := s.self.Route(s.thread(r.number), r.sightings, occasion)
	for _, m := range notes {
		s.remember(m)
	}
	for _, seen := range r.sightings {
		if c := seen.Comment; seen.Fresh {
			s.seen.put(c.Key(), seenRow{Updated: c.UpdatedAt, Hash: seen.Hash})
			if seen.Verdict == bus.Untrusted && seen.Editor == "" {
				s.suspect(c)
			}
		}
	}
	if r.whole {
		s.noteDeletions(r)
	}
	return notices
}

// publish records events, and then settles the requests on the items given.
func (s *session) publish(ctx context.Context, notices []bus.Notice, numbers ...int) {
	slices.SortStableFunc(notices, func(a, b bus.Notice) int { return a.Event.Time.Compare(b.Event.Time) })
	for _, n := range s.self.Fold(notices) {
		e := n.Event
		m := mark{Due: !n.Quiet, User: e.Audience == event.User, Text: n.Text, Comment: &n.Comment}
		switch e.Type {
		case event.Handoff:
			e = s.checkedHandoff(ctx, e, n.Handoff)
		case event.Edited:
			s.noteEdit(e)
			if known, err := s.find(e.ID); err == nil && len(known) > 0 {
				continue
			}
		}
		if !s.raise(e, m) || e.ID != s.self.MessageID(n.Comment.Key()) {
			continue
		}
		if s.agent.Received++; n.Eyes {
			s.queueEyes(n.Comment)
		}
	}
	for _, number := range numbers {
		s.settle(number)
	}
}

// noteEdit makes the inbox show a message's present text.
func (s *session) noteEdit(edit event.Event) {
	if m, live := s.marks.get(edit.Details.Request); live {
		m.Body = edit.Body
		m.flag(event.FlagEdited, true)
		s.marks.put(edit.Details.Request, m)
	}
}
