package messaging

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
)

// saveEvery is how often a long read saves its progress, in case its process is killed.
const saveEvery = time.Second

// errPaused ends a read that has taken as many steps as one poll may. The next poll continues it.
var errPaused = errors.New("the catch-up goes on in the next cycle")

// checkpoint holds what an unfinished poll has fetched, so that the next poll need not start again. No cursor
// moves until the whole read is applied, so losing a checkpoint costs only requests.
//
// A list that was read to its end is reused however old it is. The poll that finishes the read then sees an
// old state of the forge, so a new poll must follow it.
type checkpoint struct {
	// ID is the same in the copies that one save leaves with several agents.
	ID        string                          `json:"id"`
	OpenItems listing[forge.Item]             `json:"open_items,omitzero"`
	Items     listing[forge.Item]             `json:"items,omitzero"`
	Comments  listing[forge.Comment]          `json:"comments,omitzero"`
	Inline    listing[forge.Comment]          `json:"inline,omitzero"`
	Threads   map[int]*listing[forge.Comment] `json:"threads,omitempty"`
	Summaries map[int]summaryList             `json:"summaries,omitempty"`
	Lookups   lookups                         `json:"lookups,omitzero"`
}

func checkpointPath(a *agent.Agent) string { return filepath.Join(a.Log.Dir, "catchup.json") }

// listing is a list that is read in steps of about a page. It keeps only the rows that some agent needs.
type listing[T any] struct {
	progress
	Rows map[string]T `json:"rows,omitempty"`
}

// progress is how far the read of a list has come.
type progress struct {
	// From is where a feed's read began, and Resume where its next step is.
	From   forge.Cursor `json:"from"`
	Resume string       `json:"resume,omitempty"`
	Done   bool         `json:"done,omitempty"`
	// Began is the time of the first step on the forge's clock, and BeganLocally on this machine's.
	Began        time.Time `json:"began"`
	BeganLocally time.Time `json:"began_locally"`
	// Newest is the latest change among all the rows, kept or not.
	Newest time.Time `json:"newest"`
	Tag    string    `json:"tag,omitempty"`

	// The remaining fields describe the current poll. resumed is set if an earlier poll began the read, and
	// stepped is set once this poll has taken a step in it.
	resumed, stepped bool
	err              error
}

func (p *progress) started() bool { return p.Done || p.Resume != "" }

// rows returns the rows in the order of their keys.
func (l *listing[T]) rows() (rows []T) {
	for _, key := range slices.Sorted(maps.Keys(l.Rows)) {
		rows = append(rows, l.Rows[key])
	}
	return rows
}

// listSource says how to read a list, and what to keep of it.
type listSource[T any] struct {
	step func(resume string) (forge.Batch[T], error)
	// describe gives a row's key and time, and says whether any agent needs it.
	describe func(T) (key string, updated time.Time, needed bool)
}

// catchUp reads lists in steps, and keeps its progress in a checkpoint for each of some agents.
type catchUp struct {
	agents []*agent.Agent

	mu sync.Mutex // two lists may be read side by side
	checkpoint
	stepsLeft int
	savedAt   time.Time
	// madeProgress is set once this poll has fetched or applied anything.
	madeProgress bool
}

// read takes steps until the list ends, one fails, or none are left.
func (l *listing[T]) read(c *catchUp, source listSource[T]) error {
	clock := c.agents[0].Clock
	c.mu.Lock()
	l.resumed = l.started()
	c.mu.Unlock()

	for !l.Done && l.err == nil {
		began := clock.Now()
		batch, err := source.step(l.Resume)

		c.mu.Lock()
		switch {
		case forge.Is(err, forge.Refused):
			*l = listing[T]{progress: progress{err: err}} // the position may be what was refused
		case err != nil:
			l.err = err
		default:
			l.add(batch, began, source)
			l.err = c.tookStep(l.Done)
		}
		c.mu.Unlock()
	}
	return l.err
}

// add records the result of one step. began is the local time at which the step began.
func (l *listing[T]) add(batch forge.Batch[T], began time.Time, source listSource[T]) {
	if !l.started() {
		l.Began, l.BeganLocally = batch.Now, began
	}
	if l.Rows == nil {
		l.Rows = map[string]T{}
	}

	for _, row := range batch.Rows {
		key, updated, needed := source.describe(row)
		if updated.After(l.Newest) {
			l.Newest = updated
		}
		if needed {
			l.Rows[key] = row
		} else {
			delete(l.Rows, key)
		}
	}

	l.Resume = batch.Resume
	l.Tag = batch.Tag
	l.Done = batch.Resume == ""
	l.stepped = true
}

// tookStep counts a step and saves the checkpoint at intervals. It returns errPaused if no steps are left, so
// that the rest of the list must wait for the next poll.
func (c *catchUp) tookStep(listEnded bool) error {
	c.madeProgress = true
	if listEnded {
		return nil
	}
	if now := c.agents[0].Now(); now.Sub(c.savedAt).Abs() >= saveEvery {
		c.savedAt = now
		_ = c.save() // the save at the end of the poll reports a failure
	}
	c.stepsLeft--
	if c.stepsLeft <= 0 {
		return errPaused
	}
	return nil
}

// save writes the checkpoint for every agent.
func (c *catchUp) save() (err error) {
	c.ID = agent.RandomKey(12)
	for _, a := range c.agents {
		err = errors.Join(err, disk.SaveJSON(checkpointPath(a), &c.checkpoint, disk.Volatile))
	}
	return err
}

// finish drops what has been applied, and keeps only the lists that a failure left half read.
func (c *catchUp) finish() error {
	c.OpenItems = listing[forge.Item]{}
	c.Summaries = nil
	c.Lookups = lookups{}
	c.Items.dropIfDone()
	c.Comments.dropIfDone()
	c.Inline.dropIfDone()
	maps.DeleteFunc(c.Threads, func(_ int, l *listing[forge.Comment]) bool { return l.err == nil || !l.started() })
	if c.Items.started() || c.Comments.started() || c.Inline.started() || len(c.Threads) > 0 {
		return c.save()
	}
	return c.discard()
}

func (l *listing[T]) dropIfDone() {
	if l.Done {
		*l = listing[T]{}
	}
}

// discard removes the saved checkpoint, if there is one.
func (c *catchUp) discard() error {
	for _, a := range c.agents {
		if err := os.Remove(checkpointPath(a)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return disk.WriteError(checkpointPath(a), err)
		}
	}
	return nil
}
