package cycle

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
)

// Outlook is what lies ahead for an agent, as serve needs to know it.
type Outlook struct {
	// Read is when a Round has something to do for it, and Timer when a timer
	// is due. They are zero for never.
	Read, Timer time.Time
	// WakeTimers are the ids of the outstanding timers that were set with a wake.
	WakeTimers []string
	// Pending is as Engine.Pending gives it.
	Pending []event.Event
	// ForUser is set if Notify has something to pass on.
	ForUser bool
}

// Outlook reads the log without waiting for its lock.
func (e *Engine) Outlook() (o Outlook, err error) {
	s, err := e.view()
	if err != nil {
		return o, err
	}
	now := s.now()
	for _, src := range s.servedSources() {
		o.Read = soonest(o.Read, later(src.due, now))
	}
	for id, w := range s.watches.all() {
		if w.Wake {
			o.WakeTimers = append(o.WakeTimers, id)
		}
	}
	o.Timer, o.Pending, o.ForUser = s.nextTimer(), s.pending(), len(s.unnotified()) > 0
	return o, nil
}

func (m *Machine) servePath() string { return filepath.Join(m.StateDir, ".serve.lock") }

// Served reports whether serve is running.
func (m *Machine) Served() bool { return disk.Held(m.servePath()) }

// ClaimServing makes this process the machine's one serve.
func (m *Machine) ClaimServing(ctx context.Context) (release func(), err error) {
	// Whoever asks Served holds the lock for an instant.
	patience, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	if release, err = disk.Lock(patience, m.servePath()); err != nil && ctx.Err() == nil && patience.Err() != nil {
		return nil, fmt.Errorf("serve is already running, and holds %s; one serves every agent, so use that one or stop it first", m.servePath())
	}
	return release, err
}

// ParentEngine is the agent that holds the watches made for the parent.
func (e *Engine) ParentEngine() (*Engine, error) { return e.parent() }
