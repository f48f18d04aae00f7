package notify

import (
	"context"
	"fmt"
	"sync"
	"time"

	"gh-monitor/cycle"
)

const (
	// batchDelay is how long entries are collected, so that those of one read share a run of the command.
	batchDelay = 500 * time.Millisecond
	// closeTimeout is how long a process that is ending waits for the command, and then again for the log.
	closeTimeout = time.Second
)

// Notifier runs notify_command in the background, so that a process never waits for it while holding a lock.
// Engine.Notify leases the entries, so no other process runs the command for the same ones.
type Notifier struct {
	// closing is closed when the process wants to end.
	closing chan struct{}
	// abandoned is closed when the process stops waiting for a command that is still running.
	abandoned chan struct{}
	workers   sync.WaitGroup

	mu sync.Mutex
	// pending holds the directories of the agents whose next run has yet to begin.
	pending map[string]bool
	closed  bool
}

// New returns a Notifier. Its Raise is for Machine.UserEntry.
func New() *Notifier {
	return &Notifier{closing: make(chan struct{}), abandoned: make(chan struct{}), pending: map[string]bool{}}
}

// Raise schedules a run of the command for the agent's new entries, and returns at once.
func (n *Notifier) Raise(e *cycle.Engine) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed || n.pending[e.Dir()] {
		return
	}
	n.pending[e.Dir()] = true

	// A copy without UserEntry keeps the notifier's own writes to the log from calling Raise again.
	machine := *e.Machine
	machine.UserEntry = nil
	engine := *e
	engine.Machine = &machine

	n.workers.Go(func() {
		n.waitForBatch(engine.Dir())
		n.notifyUser(&engine)
	})
}

// waitForBatch waits for more entries of the agent in dir. An entry that is raised after it returns starts a
// new run.
func (n *Notifier) waitForBatch(dir string) {
	select {
	case <-time.After(batchDelay):
	case <-n.closing:
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.pending, dir)
}

// notifyUser runs the command for the agent's new entries. It leaves that to serve if serve is running.
func (n *Notifier) notifyUser(e *cycle.Engine) {
	past := loadFailures(e)
	if e.Served() || past.inBackoff(e.Clock.Now()) {
		return
	}

	ctx := context.Background()
	ran := false
	err := e.Notify(ctx, func(entries []cycle.Entry) error {
		ran = true
		select {
		case err := <-Start(ctx, e, entries, nil):
			return err
		case <-n.abandoned:
			return nil // the command finishes alone, and running it again would notify the user twice
		}
	})

	if err != nil {
		failures{Command: past.Command, Count: past.Count + 1, Last: e.Clock.Now()}.save(e)
		e.Warn(fmt.Errorf("notify_command failed: %w; "+
			"`gh monitor inbox --user` has the events, and it is tried again later", err))
	} else if ran && past.Count > 0 {
		failures{}.save(e)
	}
}

// Close runs the command for the entries that have been raised, and returns within two seconds. A command
// that is still running then goes on alone. Call Close once, as the process ends.
func (n *Notifier) Close() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	close(n.closing)

	done := make(chan struct{})
	go func() {
		n.workers.Wait()
		close(done)
	}()
	wait := func() {
		select {
		case <-done:
		case <-time.After(closeTimeout):
		}
	}
	wait()
	close(n.abandoned)
	wait()
}
