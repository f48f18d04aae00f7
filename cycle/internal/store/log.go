// Package store holds the tables in an agent's log: their rows and encoding, read-only views, transactions
// and compaction.
//
// A transaction holds the log's lock, so nothing that can block may run in one. Its callback gets no context
// and no forge client. Callers fetch first, using a View, and then apply the result to the rows as the
// transaction finds them.
package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/journal"
)

const (
	// lockGrace is how long Update waits for the lock even if its context has
	// ended. Transactions are short, and what was fetched should not be thrown away.
	lockGrace = 2 * time.Second
	// compactAbove is the size in bytes below which the log is left to grow.
	compactAbove = 16 << 10
	// largeLog is the number of live rows above which the log is not pruned after every write.
	largeLog = 1000
)

// Options say where a log is and how it is written.
type Options struct {
	Dir   string
	Sync  disk.Sync
	Clock forge.Clock
	// Prune, if not nil, removes finished rows after each transaction that wrote something.
	Prune func(*Tx)
	// Warn is called if pruning or compaction fails. Such a failure loses no data.
	Warn func(error)
	// Updated, if not nil, is called after each transaction that succeeded, once the log is unlocked.
	Updated func(*View)
}

// Log is an agent's log as one operation sees it. It is not safe for concurrent use.
type Log struct {
	Options
	// Impatient makes Update give up if another process holds the lock for longer than lockGrace.
	Impatient bool
	// DryRun makes Update change only the view in memory.
	DryRun bool

	view    *View
	failure error
	// rowsWhenPruned is the view's rowsInLog after this operation last pruned, or zero.
	rowsWhenPruned int
}

// Open reads a log without locking it. A missing log is an empty one.
func Open(opts Options) (*Log, error) {
	view := &View{}
	var err error
	view.journal, err = journal.Read(opts.Dir, view.replay)
	return &Log{Options: opts, view: view}, err
}

// View returns the tables. They change with each Refresh and Update.
func (l *Log) View() *View { return l.view }

// Refresh brings the view up to date with what other processes have written.
func (l *Log) Refresh() error {
	startOver := func() { *l.view = View{journal: l.view.journal} }
	return l.view.journal.Replay(startOver, l.view.replay)
}

// Err returns the error if locking, reading or writing the log has failed. Every later Update returns the
// same error.
func (l *Log) Err() error { return l.failure }

// Update runs change on the current tables under the log's lock, and commits
// what it changed in one durable write. If change fails, nothing is written.
func (l *Log) Update(ctx context.Context, change func(*Tx) error) error {
	if l.failure != nil {
		return l.failure
	}
	if l.DryRun {
		return change(newTx(l.view, l.Clock.Now()))
	}

	err := l.transact(ctx, change)
	if err == nil && l.Updated != nil {
		l.Updated(l.view)
	}
	return err
}

// transact locks the log, runs change, and commits it.
func (l *Log) transact(ctx context.Context, change func(*Tx) error) error {
	if err := l.lock(ctx); err != nil {
		return l.fail(err)
	}
	defer l.view.journal.Close()
	if err := l.Refresh(); err != nil {
		return l.fail(err)
	}

	tx := newTx(l.view, l.Clock.Now())
	err := change(tx)
	if !tx.Changed() {
		return err
	}
	if err != nil {
		l.rollBack()
		return err
	}
	if err := tx.commit(); err != nil {
		l.failure = err
		l.rollBack()
		return err
	}

	if err := l.prune(tx); err != nil {
		l.Warn(err)
		l.rollBack()
	}
	return nil
}

// fail records an error for Err, and returns it.
func (l *Log) fail(err error) error {
	l.failure = err
	return err
}

// rollBack discards the changes in the view that were not written to the file.
func (l *Log) rollBack() {
	l.view.journal.Rewind()
	l.failure = cmp.Or(l.failure, l.Refresh())
}

func (l *Log) lock(ctx context.Context) error {
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockGrace)
	defer cancel()
	err := l.view.journal.Lock(grace, l.Sync)
	if errors.Is(err, context.DeadlineExceeded) && !l.Impatient {
		return l.view.journal.Lock(ctx, l.Sync)
	}
	return err
}

// prune removes finished rows and compacts the log, so that the cost of a cycle
// depends on what is open and not on what has happened.
func (l *Log) prune(tx *Tx) error {
	// Pruning looks at every row, so an operation that writes a large log in many small transactions prunes
	// only now and then.
	live := tx.liveRows()
	sincePruned := tx.rowsInLog - l.rowsWhenPruned
	if live > largeLog && sincePruned >= 0 && sincePruned < live/2 {
		return nil
	}
	defer func() { l.rowsWhenPruned = tx.rowsInLog }()

	if l.Prune != nil {
		l.Prune(tx)
	}
	if err := tx.commit(); err != nil {
		return err
	}

	mostlyObsolete := tx.rowsInLog >= 2*tx.liveRows()
	if tx.journal.Size() < compactAbove || !mostlyObsolete {
		return nil
	}
	return tx.compact()
}
