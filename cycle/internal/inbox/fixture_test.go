package inbox

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/internal/store"
)

var start = time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)

// fixture is an agent's directory. Each of its methods opens the log anew, as
// another process would, so every test also goes through the encoding.
type fixture struct {
	*testing.T
	dir   string
	clock *forgetest.Clock
}

func newFixture(t *testing.T) fixture {
	return fixture{T: t, dir: t.TempDir(), clock: forgetest.NewClock(start)}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) expect(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Entry{}, delivery{}), cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f fixture) open() *store.Log {
	f.Helper()
	log, err := store.Open(store.Options{
		Dir:   f.dir,
		Sync:  disk.Volatile,
		Clock: f.clock,
		Warn:  func(err error) { f.Error(err) },
	})
	f.must(err)
	return log
}

func (f fixture) update(change func(*store.Tx)) {
	f.Helper()
	f.must(f.open().Update(f.Context(), func(tx *store.Tx) error {
		change(tx)
		return nil
	}))
}

// add records events of one type for the agent.
func (f fixture) add(eventType event.Type, ids ...string) {
	f.Helper()
	f.addRouted(ToAgent, eventType, ids...)
}

func (f fixture) addRouted(routing Routing, eventType event.Type, ids ...string) {
	f.Helper()
	f.update(func(tx *store.Tx) {
		for _, id := range ids {
			Add(tx, event.Event{ID: id, Type: eventType, Audience: event.Agent}, routing)
		}
	})
}

// addOwed records a request that waits for the agent's answer.
func (f fixture) addOwed(id string) {
	f.Helper()
	f.add(event.Request, id)
	f.update(func(tx *store.Tx) { Settle(tx, id, bus.Open, false) })
}

func (f fixture) entry(id string) Entry {
	f.Helper()
	en, live := Get(f.open().View(), id)
	if !live {
		f.Fatalf("the live log has no %s", id)
	}
	return en
}

var (
	forAgent = Selection{Audience: event.Agent}
	forUser  = Selection{Audience: event.User}
)

// waiting lists the ids that a delivery would take now.
func (f fixture) waiting(sel Selection) []string {
	f.Helper()
	return idsOf(Waiting(f.open(), sel))
}

// deliver takes all that waits, and lists its ids.
func (f fixture) deliver(sel Selection) []string {
	f.Helper()
	return f.deliverDuring(sel, func() {})
}

// deliverDuring is deliver with something else happening while the lease is held.
func (f fixture) deliverDuring(sel Selection, meanwhile func()) (ids []string) {
	f.Helper()
	_, err := Deliver(f.Context(), f.open(), sel, Consumer{Hand: func(bundles []Bundle) (int, error) {
		ids = append(ids, idsOf(bundles)...)
		meanwhile()
		return len(bundles), nil
	}})
	f.must(err)
	return ids
}

func idsOf(bundles []Bundle) (ids []string) {
	for _, bundle := range bundles {
		for _, en := range bundle {
			ids = append(ids, en.Event.ID)
		}
	}
	return ids
}
