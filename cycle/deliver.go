package cycle

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
)

// MaxHandOver is the most events that are handed over at once.
const MaxHandOver = 100

// freshenPatience is how long a wake waits for a second look at a pull request.
const freshenPatience = 5 * time.Second

// Delivery is a way of handing events to an agent.
type Delivery struct {
	// Hand passes events on and says how many, from the first, it took. Only
	// those are marked delivered, and only if it returns no error.
	Hand func([]event.Event) (taken int, err error)
	// Waking holds everything back unless one event is worth a turn.
	Waking bool
	// Owed includes what the agent has been told and still owes.
	Owed bool
	// Once calls Hand one time at most, and leaves the rest for the next delivery.
	Once bool
}

// Deliver hands over the events that wait, without reading the forge, and
// returns how many were taken.
func (e *Engine) Deliver(ctx context.Context, d Delivery) (taken int, err error) {
	err = e.update(ctx, func(s *session) error {
		taken, err = s.deliver(d)
		return err
	})
	return taken, err
}

func (e *Engine) leasePath() string { return filepath.Join(e.Dir(), "wake.lock") }

// queued lists what a delivery would hand over.
func (s *session) queued(d Delivery, skipLeased bool) ([]entry, []event.Event) {
	entries := s.entries(func(en entry) bool {
		return (en.Mark.Due || d.Owed && en.Mark.Owed) && (!en.Mark.Leased || !skipLeased)
	})
	if d.Waking && d.Once {
		// A backlog of passive events must not crowd out the one that starts the turn.
		waking := slices.DeleteFunc(slices.Clone(entries), func(en entry) bool { return s.show(en).Passive() })
		entries = slices.Concat(waking, slices.DeleteFunc(entries, func(en entry) bool { return !s.show(en).Passive() }))
	}
	events := make([]event.Event, len(entries))
	for i, en := range entries {
		events[i] = s.show(en)
	}
	if d.Waking && !slices.ContainsFunc(events, func(e event.Event) bool { return !e.Passive() }) {
		return nil, nil
	}
	return entries, events
}

// leased reports whether a wake command is at work on some events.
func (s *session) leased() bool {
	return len(s.entries(func(en entry) bool { return en.Mark.Leased })) > 0 && disk.Held(s.leasePath())
}

func (s *session) deliver(d Delivery) (int, error) {
	// Nothing is handed over that the log could still lose.
	if err := s.commit(); err != nil {
		return 0, err
	}
	entries, events := s.queued(d, s.leased())
	total := 0
	for batch := range slices.Chunk(events, MaxHandOver) {
		taken, err := d.Hand(batch)
		if err != nil {
			return total, err
		}
		for _, en := range entries[total : total+taken] {
			s.delivered(en.Event.ID)
		}
		total += taken
		if err := s.commit(); err != nil || taken < len(batch) || d.Once {
			return total, err
		}
	}
	return total, nil
}

func (s *session) delivered(id string) {
	s.marks.edit(id, func(m *mark) {
		m.Due, m.Leased, m.Shown = false, false, s.now()
		m.flag(event.FlagReminder, false)
		m.flag(event.FlagReopened, false)
	})
}

// Pending lists the events that would wake the agent, with those that ride along.
func (e *Engine) Pending() ([]event.Event, error) {
	s, err := e.view()
	if err != nil {
		return nil, err
	}
	return s.pending(), nil
}

func (s *session) pending() []event.Event {
	if s.agent.Archived {
		return nil
	}
	_, events := s.queued(Delivery{Waking: true, Once: true}, s.leased())
	return events
}

// freshen reads again any head that a waiting notice speaks of, as a delivering
// cycle does. The agent may have pushed since.
func (e *Engine) freshen(ctx context.Context) error {
	s, err := e.view()
	if err != nil || len(s.entries(perishable)) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, freshenPatience)
	defer cancel()
	_, err = e.Cycle(ctx, Due, Delivery{Hand: func([]event.Event) (int, error) { return 0, nil }})
	return err
}

// Wake is a waking delivery for a hand that takes long and may itself use the
// agent. fit says how many of the events wake can carry. While wake runs the log
// is unlocked and no other route gets those events; if it fails, or this process
// dies, they wait again.
func (e *Engine) Wake(ctx context.Context, fit func([]event.Event) int, wake func([]event.Event) error) (taken int, err error) {
	if err := e.freshen(ctx); err != nil {
		return 0, err
	}
	release, err := disk.Lock(ctx, e.leasePath())
	if err != nil {
		return 0, err
	}
	defer release()
	var events []event.Event
	err = e.update(ctx, func(s *session) error {
		if _, events = s.queued(Delivery{Waking: true, Once: true}, false); s.agent.Archived {
			events = nil
		}
		if events = events[:min(len(events), MaxHandOver)]; len(events) > 0 {
			events = events[:fit(events)]
		}
		for _, en := range s.entries(func(en entry) bool { return en.Mark.Due || en.Mark.Leased }) {
			en.Mark.Leased = slices.ContainsFunc(events, func(ev event.Event) bool { return ev.ID == en.Event.ID })
			s.revive(en)
		}
		return nil
	})
	if err != nil || len(events) == 0 {
		return 0, err
	}
	if err := wake(events); err != nil {
		return 0, err
	}
	return len(events), e.update(context.WithoutCancel(ctx), func(s *session) error {
		for _, en := range s.entries(func(en entry) bool { return en.Mark.Leased }) {
			s.delivered(en.Event.ID)
		}
		return nil
	})
}

func (s *state) unnotified() []entry {
	return s.entries(func(en entry) bool { return en.Mark.User && !en.Mark.Notified })
}

// Notify passes on what has newly come to wait for the human. The entries stay
// in the human's inbox.
func (e *Engine) Notify(ctx context.Context, notify func([]Entry) error) error {
	s, err := e.view()
	if err != nil {
		return err
	}
	fresh := s.unnotified()
	if fresh = fresh[:min(len(fresh), MaxHandOver)]; len(fresh) == 0 {
		return nil
	}
	if err := notify(e.forUser(fresh)); err != nil {
		return err
	}
	return e.update(ctx, func(s *session) error {
		for _, en := range fresh {
			if _, live := s.marks.get(en.Event.ID); live {
				s.marks.edit(en.Event.ID, func(m *mark) { m.Notified = true })
			}
		}
		return nil
	})
}
