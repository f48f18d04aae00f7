package inbox

import (
	"fmt"
	"testing"

	"gh-monitor/cycle/event"
)

// numbered returns that many ids, in sorted order.
func numbered(prefix string, count int) (ids []string) {
	for n := range count {
		ids = append(ids, fmt.Sprintf("%s%03d", prefix, n))
	}
	return ids
}

func TestOrderingAndFolding(t *testing.T) {
	for name, c := range map[string]struct {
		once, fold bool
		want       [][]string
	}{
		"oldest first": {
			want: [][]string{{"item1"}, {"bad1"}, {"z"}, {"item2"}, {"bad2"}, {"item3"}, {"a"}},
		},
		"folding needs a single batch": {
			fold: true,
			want: [][]string{{"item1"}, {"bad1"}, {"z"}, {"item2"}, {"bad2"}, {"item3"}, {"a"}},
		},
		"a single batch has the passive events last": {
			once: true,
			want: [][]string{{"z"}, {"a"}, {"item1"}, {"bad1"}, {"item2"}, {"bad2"}, {"item3"}},
		},
		"three of a type are folded, and two are not": {
			once: true,
			fold: true,
			want: [][]string{{"z"}, {"a"}, {"item1", "item2", "item3"}, {"bad1"}, {"bad2"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.add(event.ItemOpened, "item1")
			f.add(event.Malformed, "bad1")
			f.add(event.Status, "z")
			f.add(event.ItemOpened, "item2")
			f.add(event.Malformed, "bad2")
			f.add(event.ItemOpened, "item3")
			f.add(event.Status, "a")

			var got [][]string
			for _, bundle := range Waiting(f.open(), Selection{Audience: event.Agent, Once: c.once, Fold: c.fold}) {
				got = append(got, idsOf([]Bundle{bundle}))
			}
			f.expect("batches", got, c.want)
		})
	}
}

func TestTakingAFoldedParcelDeliversAllOfIt(t *testing.T) {
	f := newFixture(t)
	f.add(event.ItemOpened, numbered("item", 3*MaxBatch)...)
	f.add(event.Status, "a")

	sel := Selection{Audience: event.Agent, Once: true, Fold: true}
	taken, err := Deliver(t.Context(), f.open(), sel, Consumer{Hand: takeAll})

	f.must(err)
	f.expect("batches taken", taken, 2)
	f.expect("waiting", f.waiting(forAgent), []string{})
}

func TestPassiveEventsWakeNobody(t *testing.T) {
	f := newFixture(t)
	waking := Selection{Audience: event.Agent, Waking: true}
	f.add(event.ItemOpened, "item")
	f.expect("alone", f.deliver(waking), []string{})

	f.add(event.Status, "a")
	f.expect("with another event", f.deliver(waking), []string{"item", "a"})
}

func TestWhatIsOwedIsHandedOverAgainOnlyOnRequest(t *testing.T) {
	f := newFixture(t)
	f.addOwed("request")
	f.add(event.Status, "status")
	f.deliver(forAgent)

	f.expect("a plain delivery", f.deliver(forAgent), []string{})
	f.expect("with what is owed", f.deliver(Selection{Audience: event.Agent, Owed: true}), []string{"request"})
	f.expect("state", f.state("request"), state{ToAgent: delivered, Answer: owed})
}

func TestABacklogIsHandedOverInBatches(t *testing.T) {
	for name, c := range map[string]struct {
		sel  Selection
		want []int
	}{
		"plain":                            {forAgent, []int{MaxBatch, MaxBatch, 1}},
		"once":                             {Selection{Audience: event.Agent, Once: true}, []int{MaxBatch}},
		"passive batches follow in a turn": {Selection{Audience: event.Agent, Waking: true}, []int{MaxBatch, MaxBatch, 1}},
		"what is owed is not repeated":     {Selection{Audience: event.Agent, Owed: true}, []int{MaxBatch, MaxBatch, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addOwed("request")
			f.add(event.ItemOpened, numbered("item", 2*MaxBatch)...)

			var sizes []int
			_, err := Deliver(t.Context(), f.open(), c.sel, Consumer{Hand: func(bundles []Bundle) (int, error) {
				sizes = append(sizes, len(bundles))
				return len(bundles), nil
			}})

			f.must(err)
			f.expect("batch sizes", sizes, c.want)
		})
	}
}
