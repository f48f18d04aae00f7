package inbox

import (
	"cmp"
	"slices"

	"gh-monitor/cycle/internal/store"
)

// Get returns an entry of the live log.
func Get(v *store.View, id string) (Entry, bool) {
	e, live := v.Events.Get(id)
	return decode(store.StoredEvent{Event: e, State: v.EventStates.At(id)}), live
}

// List returns the live entries that keep accepts, oldest first.
func List(v *store.View, keep func(Entry) bool) []Entry { return listLive(v, withoutSent(keep)) }

func withoutSent(keep func(Entry) bool) func(Entry) bool {
	return func(en Entry) bool { return !en.isSent() && keep(en) }
}

func listLive(v *store.View, keep func(Entry) bool) []Entry {
	var entries []Entry
	for e := range v.Events.Values() {
		if en, live := Get(v, e.ID); live && keep(en) {
			entries = append(entries, en)
		}
	}
	slices.SortFunc(entries, oldestFirst)
	return entries
}

func oldestFirst(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Event.ID, b.Event.ID))
}

// ListWithHistory is like List, but includes the entries that have moved to the history.
func ListWithHistory(v *store.View, keep func(Entry) bool) ([]Entry, error) {
	return listAll(v, withoutSent(keep))
}

func listAll(v *store.View, keep func(Entry) bool) ([]Entry, error) {
	retired := map[string]Entry{}
	notLive := func(id string) bool { return !v.Events.Has(id) }
	err := v.History(notLive, func(stored store.StoredEvent) {
		delete(retired, stored.Event.ID) // the last version counts
		if en := decode(stored); keep(en) {
			retired[en.Event.ID] = en
		}
	})

	entries := listLive(v, keep)
	for _, en := range retired {
		entries = append(entries, en)
	}
	slices.SortFunc(entries, oldestFirst)
	return entries, err
}

// Find returns the entries with the given ids, from the live log or the history.
func Find(v *store.View, ids ...string) (map[string]Entry, error) {
	found := map[string]Entry{}
	missing := map[string]bool{}
	for _, id := range ids {
		if en, live := Get(v, id); live {
			found[id] = en
		} else {
			missing[id] = true
		}
	}

	if len(missing) == 0 {
		return found, nil
	}

	err := v.History(
		func(id string) bool { return missing[id] },
		func(stored store.StoredEvent) { found[stored.Event.ID] = decode(stored) },
	)
	return found, err
}
