package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/journal"
)

// fixture is an agent's directory.
type fixture struct {
	*testing.T
	dir string
}

func newFixture(t *testing.T) fixture { return fixture{T: t, dir: t.TempDir()} }

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) expect(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// open reads the log anew, as another process would.
func (f fixture) open() *Log {
	f.Helper()
	log, err := Open(Options{
		Dir:   f.dir,
		Sync:  disk.Volatile,
		Clock: forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)),
		Warn:  func(err error) { f.Error(err) },
	})
	f.must(err)
	return log
}

func (f fixture) update(change func(*Tx)) {
	f.Helper()
	f.must(f.open().Update(f.Context(), func(tx *Tx) error {
		change(tx)
		return nil
	}))
}

func (f fixture) read(path string) string {
	f.Helper()
	data, err := os.ReadFile(path)
	f.must(err)
	return string(data)
}

func (f fixture) logFile() string { return f.read(journal.Path(f.dir)) }

func TestAFailingChangeWritesNothing(t *testing.T) {
	f := newFixture(t)
	f.update(func(tx *Tx) { tx.Items.Put("1", Item{Open: true}) })
	before := f.logFile()
	log := f.open()
	refused := errors.New("refused")

	err := log.Update(t.Context(), func(tx *Tx) error {
		tx.Items.Delete("1")
		tx.Agent.Sent++
		return refused
	})

	if !errors.Is(err, refused) {
		t.Errorf("got the error %v, want %v", err, refused)
	}
	f.expect("the file", f.logFile(), before)
	f.expect("the item in the view", log.View().Items.At("1"), Item{Open: true})
	f.expect("the agent in the view", log.View().Agent, Agent{})
	f.must(log.Update(t.Context(), func(*Tx) error { return nil }))
}

func TestAChangeThatChangesNothingWritesNothing(t *testing.T) {
	f := newFixture(t)
	put := func(tx *Tx) {
		tx.Items.Put("1", Item{Open: true, Updated: tx.Now})
		tx.Agent.Sent = 1
	}
	f.update(put)
	before := f.logFile()

	f.update(func(tx *Tx) {
		put(tx)
		tx.Items.Edit("1", func(*Item) {})
		tx.Items.Delete("2")
	})

	f.expect("the file", f.logFile(), before)
}

func TestADryRunChangesOnlyTheView(t *testing.T) {
	f := newFixture(t)
	log := f.open()
	log.DryRun = true

	f.must(log.Update(t.Context(), func(tx *Tx) error {
		tx.Items.Put("1", Item{})
		return nil
	}))

	f.expect("items in the view", log.View().Items.Len(), 1)
	f.expect("items in the log", f.open().View().Items.Len(), 0)
}

func TestAFailedWriteEndsTheLogsUse(t *testing.T) {
	f := newFixture(t)
	f.update(func(tx *Tx) { tx.Agent.Sent = 1 })
	log := f.open()
	diskFull := errors.New("disk full")
	send := func(tx *Tx) error {
		tx.Agent.Sent++
		return nil
	}

	log.Sync = func(*os.File) error { return diskFull }
	first := log.Update(t.Context(), send)
	log.Sync = disk.Volatile
	second := log.Update(t.Context(), send)

	for name, err := range map[string]error{"the first update": first, "the second": second, "Err": log.Err()} {
		if !errors.Is(err, diskFull) {
			t.Errorf("%s: got %v, want %v", name, err, diskFull)
		}
	}
	f.expect("sent, in the view", log.View().Agent.Sent, 1)
	f.expect("sent, in the log", f.open().View().Agent.Sent, 1)
}

func TestConcurrentUpdatesSeeEachOther(t *testing.T) {
	const writers, updatesEach = 4, 10
	f := newFixture(t)
	var writing sync.WaitGroup
	for range writers {
		log := f.open()
		writing.Go(func() {
			for range updatesEach {
				err := log.Update(t.Context(), func(tx *Tx) error {
					tx.Agent.Sent++
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writing.Wait()

	f.expect("sent", f.open().View().Agent.Sent, writers*updatesEach)
}

// putInEveryTable puts a zero row into each table that View has. It finds them by
// reflection, so that a new table that is not written to the file fails the test.
func putInEveryTable(tx *Tx, key string) {
	for _, table := range tablesOf(tx.View) {
		table.putZero(key)
	}
}

// anyTable is a table of any kind of row.
type anyTable interface {
	Has(key string) bool
	putZero(key string)
}

func (r *Rows[V]) putZero(key string) {
	var zero V
	writable(r).Put(key, zero)
}

// tablesOf returns a view's tables by the names of their fields.
func tablesOf(v *View) map[string]anyTable {
	tables := map[string]anyTable{}
	for field, value := range reflect.ValueOf(v).Elem().Fields() {
		if !field.IsExported() {
			continue
		}
		if table, ok := value.Addr().Interface().(anyTable); ok {
			tables[field.Name] = table
		}
	}
	return tables
}

func TestCompactionKeepsEveryRowAndMovesRetiredEventsToTheHistory(t *testing.T) {
	f := newFixture(t)
	var retired []StoredEvent
	for n := range 40 {
		e := event.Event{ID: fmt.Sprint("retired", n), Body: strings.Repeat("x", compactAbove/20)}
		retired = append(retired, StoredEvent{Event: e, State: EventState{Seq: int64(n), Outcome: "fixed"}})
	}
	f.update(func(tx *Tx) {
		putInEveryTable(tx, "kept")
		tx.Items.Put("1", Item{Pull: true, Open: true})
		tx.Items.Put("deleted", Item{})
		tx.Agent.Sent = 3
		for _, stored := range retired {
			tx.Events.Put(stored.Event.ID, stored.Event)
			tx.EventStates.Put(stored.Event.ID, stored.State)
		}
	})

	// One is retired before the transaction that compacts, and the others by its pruning.
	f.update(func(tx *Tx) { tx.RetireEvent(retired[0].Event.ID) })
	log := f.open()
	log.Prune = func(tx *Tx) {
		for _, stored := range retired[1:] {
			tx.RetireEvent(stored.Event.ID)
		}
	}
	f.must(log.Update(t.Context(), func(tx *Tx) error {
		tx.Items.Delete("deleted")
		return nil
	}))

	f.expect("lines in the log: a header and a record", strings.Count(f.logFile(), "\n"), 2)
	f.expect("lines in the history", strings.Count(f.read(filepath.Join(f.dir, "history.jsonl")), "\n"), len(retired))

	v := f.open().View()
	f.expect("tables", len(tablesOf(v)), len(v.tables()))
	for name, table := range tablesOf(v) {
		f.expect(name+" has its row", table.Has("kept"), true)
	}
	f.expect("the item", v.Items.At("1"), Item{Pull: true, Open: true})
	f.expect("has the deleted item", v.Items.Has("deleted"), false)
	f.expect("the agent", v.Agent, Agent{Sent: 3})
	f.expect("live events", v.Events.Len(), 1)

	var history []StoredEvent
	f.must(v.History(
		func(string) bool { return true },
		func(stored StoredEvent) { history = append(history, stored) },
	))
	f.expect("the history", history, retired)
}

func TestALargeLogIsPrunedOnlyNowAndThen(t *testing.T) {
	f := newFixture(t)
	log := f.open()
	pruned := 0
	log.Prune = func(*Tx) { pruned++ }
	putItems := func(count int) {
		f.must(log.Update(t.Context(), func(tx *Tx) error {
			for range count {
				tx.Items.Put(ItemKey(tx.Items.Len()), Item{})
			}
			return nil
		}))
	}

	putItems(1)
	putItems(largeLog - 1)
	f.expect("times pruned while the log is small", pruned, 2)
	putItems(largeLog / 2)
	f.expect("times pruned after it has grown by half", pruned, 2)
	putItems(largeLog / 2)
	f.expect("times pruned after it has doubled", pruned, 3)

	log = f.open()
	log.Prune = func(*Tx) { pruned++ }
	putItems(1)
	f.expect("times pruned after the first write of another operation", pruned, 4)
}
