package inbox

import (
	"slices"
	"testing"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

func anyEntry(Entry) bool { return true }

func (f fixture) live(keep func(Entry) bool) []string {
	f.Helper()
	return idsOf([]Bundle{List(f.open().View(), keep)})
}

func TestPruneRetiresOnlyOldFinishedEntries(t *testing.T) {
	f := newFixture(t)
	comment := forge.Ref{Number: 1, Kind: forge.Conversation, ID: 5}
	f.addOwed("owed")
	f.addOwed("parked")
	f.addRouted(Routing{ToAgent: true, Comment: &comment}, event.Status, "in a conversation")
	f.addRouted(Routing{ToUser: true}, event.Conflict, "for the user")
	f.update(func(tx *store.Tx) {
		Settle(tx, "parked", bus.Parked, false)
		tx.PutMessage(bus.Message{Ref: comment})
	})
	f.deliver(forAgent)
	f.deliver(forUser)
	f.add(event.Status, "leased")
	f.dieHoldingLease(forAgent)
	f.add(event.Status, "due")
	finished := numbered("finished", keptFinished+2)
	f.addRouted(Routing{}, event.Status, finished...)

	f.update(Prune)

	unfinished := []string{"owed", "parked", "in a conversation", "for the user", "leased", "due"}
	f.expect("live", f.live(anyEntry), slices.Concat(unfinished, finished[2:]))
	all, err := ListWithHistory(f.open().View(), anyEntry)
	f.must(err)
	f.expect("with the history", idsOf([]Bundle{all}), slices.Concat(unfinished, finished))
}

func TestPruneKeepsStrangersFromFillingTheUsersInbox(t *testing.T) {
	f := newFixture(t)
	toUser := Routing{ToUser: true}
	untrusted := numbered("untrusted", MaxRejectedHeaders+1)
	f.addRouted(toUser, event.Conflict, "conflict")
	f.addRouted(toUser, event.Malformed, "malformed")
	f.addRouted(toUser, event.Untrusted, untrusted...)

	f.update(Prune)

	f.expect("the user's inbox", f.live(Entry.ForUser), slices.Concat([]string{"conflict"}, untrusted[1:]))
}

func TestTheLastRetiredVersionOfAnEntryCounts(t *testing.T) {
	f := newFixture(t)
	f.addRouted(Routing{}, event.CIFailed, subject)
	first := f.entry(subject)
	f.update(func(tx *store.Tx) { tx.RetireEvent(subject) })
	f.update(func(tx *store.Tx) {
		Restore(tx, first)
		Acknowledge(tx, subject, watch.Fixed, "")
	})
	f.update(func(tx *store.Tx) { tx.RetireEvent(subject) })

	found, err := Find(f.open().View(), subject, "unknown")
	f.must(err)
	f.expect("entries found", len(found), 1)
	f.expect("outcome", found[subject].Outcome, watch.Fixed)

	withoutOutcome, err := ListWithHistory(f.open().View(), func(en Entry) bool { return en.Outcome == "" })
	f.must(err)
	f.expect("entries without an outcome", len(withoutOutcome), 0)
}
