package inbox

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/store"
)

const (
	// MaxBatch is the most bundles that are delivered at once.
	MaxBatch = 100
	// maxUnfolded is the most passive events of one type that are still delivered one by one.
	maxUnfolded = 2
)

// Bundle is what a consumer gets as one event: one entry, or several passive
// entries of one type that were folded together.
type Bundle []Entry

// Selection says which entries a delivery takes.
type Selection struct {
	Audience event.Audience
	// Waking takes nothing if all waiting events are passive.
	Waking bool
	// Owed also takes the requests that were delivered before and are still unanswered.
	Owed bool
	// Replay begins with the open items that were delivered before. They are not leased, and their state does
	// not change.
	Replay bool
	// Once takes a single batch, with the passive events last, so that a backlog
	// of them cannot crowd out the others.
	Once bool
	// Fold puts the passive events of one type into one bundle, if there are more than maxUnfolded.
	Fold bool
	// Unattended keeps every event that is not passive open after its delivery, since the reader may be
	// unable to act on it.
	Unattended bool
	// Only, if not nil, holds the ids of the only entries that may be taken.
	// It is a pointer so that selections can be compared.
	Only *[]string
}

// Replays reports whether a delivery takes the entry only as a replay.
func (sel Selection) Replays(en Entry) bool { return sel.Replay && en.Open() && !en.Undelivered() }

// Waiting returns what a delivery would take now.
func Waiting(log *store.Log, sel Selection) []Bundle {
	waiting := List(log.View(), func(en Entry) bool {
		if sel.Only != nil && !slices.Contains(*sel.Only, en.Event.ID) {
			return false
		}
		return en.queue(sel.Audience).waiting() || sel.Owed && en.Owed() || sel.Replays(en)
	})
	if len(waiting) == 0 {
		return nil
	}
	held := HeldLeases(log.Dir)
	waiting = slices.DeleteFunc(waiting, func(en Entry) bool {
		return slices.Contains(held, en.queue(sel.Audience).lease)
	})
	return sel.arrange(waiting)
}

// arrange puts entries in delivery order, and packs them into bundles.
func (sel Selection) arrange(entries []Entry) []Bundle {
	passive := map[event.Type]Bundle{}
	waking := false
	for _, en := range entries {
		if en.Current().Passive() {
			passive[en.Event.Type] = append(passive[en.Event.Type], en)
		} else {
			waking = true
		}
	}

	if sel.Waking && !waking {
		return nil
	}

	var replays, first, last []Bundle
	for _, en := range entries {
		sameType := passive[en.Event.Type]
		switch {
		case sel.Replays(en):
			replays = append(replays, Bundle{en})
		case !sel.Once || !en.Current().Passive():
			first = append(first, Bundle{en})
		case !sel.Fold || len(sameType) <= maxUnfolded:
			last = append(last, Bundle{en})
		case sameType[0].Event.ID == en.Event.ID:
			last = append(last, sameType)
		}
	}
	return slices.Concat(replays, first, last)
}

// Consumer receives the events of a delivery. Its functions are called with no lock held.
type Consumer struct {
	// Fit, if not nil, returns how many of the bundles the consumer can take. Only those are leased.
	Fit func([]Bundle) int
	// Hand passes bundles on, and returns how many it took, counting from the first.
	Hand func([]Bundle) (taken int, err error)
}

// Deliver passes waiting entries to a consumer, and returns how many bundles it took.
//
// Each batch is leased in one transaction, passed to Hand, and committed in another. If Hand fails or this
// process dies in between, the batch is due again.
func Deliver(ctx context.Context, log *store.Log, sel Selection, consumer Consumer) (total int, err error) {
	deliveredIDs := map[string]bool{}
	queue := Waiting(log, sel)
	for len(queue) > 0 {
		batch := queue[:min(len(queue), MaxBatch)]
		if consumer.Fit != nil {
			batch = batch[:consumer.Fit(batch)]
		}
		if len(batch) == 0 {
			break
		}

		taken, err := deliverBatch(ctx, log, sel, batch, consumer)
		if errors.Is(err, errOutdated) {
			// The transaction has brought the view up to date.
			queue = slices.DeleteFunc(Waiting(log, sel), func(p Bundle) bool { return deliveredIDs[p[0].Event.ID] })
			continue
		}
		total += taken
		if err != nil || sel.Once || taken < min(len(queue), MaxBatch) {
			return total, err
		}

		for _, bundle := range batch {
			deliveredIDs[bundle[0].Event.ID] = true
		}
		queue = queue[taken:]
		sel.Waking = false // the agent is awake now, so passive events may follow
	}
	return total, nil
}

// deliverBatch leases, delivers and commits one batch. It returns errOutdated if an entry has changed since
// it was selected.
func deliverBatch(ctx context.Context, log *store.Log, sel Selection, batch []Bundle, consumer Consumer) (int, error) {
	var l lease
	defer func() {
		if l.release != nil {
			l.release()
		}
	}()

	err := log.Update(ctx, func(tx *store.Tx) (err error) {
		entries := slices.Concat(batch...)
		if !stillAvailable(tx.View, HeldLeases(log.Dir), sel.Audience, entries) {
			return errOutdated
		}
		// The lease is acquired under the log's lock. Otherwise another process could see it held while the
		// log still lists the events of an earlier holder that died.
		l, err = acquireLease(log.Dir, sel.Audience)
		if err != nil {
			return err
		}
		l.take(tx, entries)
		return nil
	})
	if err != nil {
		return 0, err
	}

	taken, err := consumer.Hand(batch)
	if err != nil || taken == 0 {
		return 0, err
	}
	return taken, log.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		l.commit(tx, slices.DeleteFunc(slices.Concat(batch[:taken]...), sel.Replays), sel.Unattended)
		return nil
	})
}

// stillAvailable reports whether the entries are unchanged since they were selected, and no live process has
// leased them.
func stillAvailable(v *store.View, held []string, audience event.Audience, entries []Entry) bool {
	for _, selected := range entries {
		current, _ := Get(v, selected.Event.ID)
		if !reflect.DeepEqual(current, selected) || slices.Contains(held, current.queue(audience).lease) {
			return false
		}
	}
	return true
}
