package inbox

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

func takeAll(bundles []Bundle) (int, error) { return len(bundles), nil }

// dieHoldingLease leases what waits and lets go without a commit, as a killed process does.
func (f fixture) dieHoldingLease(sel Selection) {
	f.Helper()
	const killed = "killed"
	defer func() { f.expect("the holder's end", recover(), killed) }()
	f.deliverDuring(sel, func() { panic(killed) })
}

func TestALeaseKeepsItsEventsFromOtherDeliveries(t *testing.T) {
	f := newFixture(t)
	f.add(event.Status, "a")

	first := f.deliverDuring(forAgent, func() {
		f.expect("still undelivered", f.entry("a").Undelivered(), true)
		f.add(event.Status, "b")
		second := f.deliverDuring(forAgent, func() {
			f.expect("leases", HeldLeases(f.dir), []string{"lease-1", "lease-2"})
		})
		f.expect("the second delivery", second, []string{"b"})
		f.expect("after the other's commit", f.entry("a").toAgent, delivery{state: leased, lease: "lease-1"})
		f.clock.Advance(time.Minute)
	})

	f.expect("the first delivery", first, []string{"a"})
	f.expect("delivered at", f.entry("a").DeliveredAt, start.Add(time.Minute))
	f.expect("waiting", f.waiting(forAgent), []string{})
	f.expect("leases", HeldLeases(f.dir), []string{})
}

func TestConcurrentDeliveriesHandEachEventOverOnce(t *testing.T) {
	f := newFixture(t)
	want := numbered("e", 40)
	f.add(event.Status, want...)

	var mu sync.Mutex
	var handed []string
	consumer := Consumer{
		Fit: func([]Bundle) int { return 1 },
		Hand: func(bundles []Bundle) (int, error) {
			mu.Lock()
			defer mu.Unlock()
			handed = append(handed, idsOf(bundles)...)
			return len(bundles), nil
		},
	}
	var deliveries sync.WaitGroup
	for range 4 {
		log := f.open()
		deliveries.Go(func() {
			for {
				taken, err := Deliver(t.Context(), log, forAgent, consumer)
				if err != nil {
					t.Error(err)
				}
				if err != nil || taken == 0 {
					return
				}
			}
		})
	}
	deliveries.Wait()

	slices.Sort(handed)
	f.expect("handed over", handed, want)
}

func TestAFailedHandLeavesEverythingDue(t *testing.T) {
	f := newFixture(t)
	f.add(event.Status, "a", "b")
	broken := errors.New("broken pipe")

	taken, err := Deliver(t.Context(), f.open(), forAgent, Consumer{
		Hand: func([]Bundle) (int, error) { return 1, broken },
	})

	if !errors.Is(err, broken) {
		t.Errorf("got the error %v, want %v", err, broken)
	}
	f.expect("taken", taken, 0)
	f.expect("the next delivery", f.deliver(forAgent), []string{"a", "b"})
}

func TestADeadHoldersEventsAreDueAgain(t *testing.T) {
	f := newFixture(t)
	f.add(event.Status, "a", "b")

	f.dieHoldingLease(forAgent)

	f.expect("in the log", f.entry("a").toAgent, delivery{state: leased, lease: "lease-1"})
	f.expect("the next delivery", f.deliver(forAgent), []string{"a", "b"})
}

func TestReusingALeaseFileDoesNotHoldADeadHoldersEvents(t *testing.T) {
	for name, dead := range map[string]Selection{"the agent's": forAgent, "the user's": forUser} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			routing := Routing{ToAgent: dead.Audience == event.Agent, ToUser: dead.Audience == event.User}
			f.addRouted(routing, event.ItemOpened, "orphan")
			f.dieHoldingLease(dead)
			f.add(event.Status, "new")

			// The orphan is passive and sorts last, so Fit leaves it out.
			_, err := Deliver(t.Context(), f.open(), Selection{Audience: event.Agent, Once: true}, Consumer{
				Fit: func([]Bundle) int { return 1 },
				Hand: func(bundles []Bundle) (int, error) {
					f.expect("leased", idsOf(bundles), []string{"new"})
					f.expect("leases", HeldLeases(f.dir), []string{"lease-1"})
					f.expect("free meanwhile", f.waiting(dead), []string{"orphan"})
					return 1, nil
				},
			})

			f.must(err)
			f.expect("waiting", f.waiting(dead), []string{"orphan"})
		})
	}
}

func TestALeaseOfTheFirstReleaseHoldsWhileItsLockDoes(t *testing.T) {
	f := newFixture(t)
	f.add(event.Status, "a")
	f.update(func(tx *store.Tx) { tx.EventStates.Put("a", store.EventState{Seq: 1, Due: true, Leased: true}) })
	unlock, err := disk.Lock(t.Context(), filepath.Join(f.dir, "wake.lock"))
	f.must(err)

	f.expect("while it is held", f.deliver(forAgent), []string{})
	unlock()
	f.expect("afterwards", f.deliver(forAgent), []string{"a"})
}

func TestWhatAHandDoesNotTakeIsDueAgain(t *testing.T) {
	for took, wantLeft := range [][]string{{"a", "b", "c"}, {"b", "c"}, {"c"}} {
		f := newFixture(t)
		f.add(event.Status, "a", "b", "c")

		taken, err := Deliver(t.Context(), f.open(), forAgent, Consumer{
			Hand: func([]Bundle) (int, error) { return took, nil },
		})

		f.must(err)
		f.expect("taken", taken, took)
		f.expect("waiting", f.waiting(forAgent), wantLeft)
	}
}

func TestOnlyWhatFitsIsLeased(t *testing.T) {
	f := newFixture(t)
	f.add(event.Status, "a", "b", "c")

	taken, err := Deliver(t.Context(), f.open(), forAgent, Consumer{
		Fit: func([]Bundle) int { return 2 },
		Hand: func(bundles []Bundle) (int, error) {
			f.expect("leased", idsOf(bundles), []string{"a", "b"})
			f.expect("free meanwhile", f.waiting(forAgent), []string{"c"})
			return len(bundles), nil
		},
	})

	f.must(err)
	f.expect("taken", taken, 2)
}

func TestAChangeBeforeTheLeaseIsSeen(t *testing.T) {
	for name, meanwhile := range map[string]step{"an ack": ack(watch.Fixed, ""), "another delivery": deliver} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addOwed(subject)
			outdated := f.open()
			meanwhile(f)

			taken, err := Deliver(t.Context(), outdated, forAgent, Consumer{Hand: takeAll})

			f.must(err)
			f.expect("taken", taken, 0)
		})
	}
}

func TestACommitLeavesWhatHappenedDuringTheLease(t *testing.T) {
	duringLease := func(meanwhile ...step) step {
		return func(f fixture) {
			f.deliverDuring(forAgent, func() {
				for _, step := range meanwhile {
					step(f)
				}
			})
		}
	}
	runStories(t, []story{{
		name:  "an ack",
		steps: []step{request, duringLease(ack(watch.Escalated, "help"))},
		want:  state{ToAgent: delivered, ToUser: due, Answer: acknowledged, Outcome: "escalated", Note: "help", Handled: 1},
	}, {
		name:  "an answer",
		steps: []step{request, duringLease(settle(bus.Answered))},
		want:  state{ToAgent: delivered, Answer: settled, Outcome: "answered", Handled: 1},
	}, {
		name:  "a reminder",
		steps: []step{request, duringLease(change(Remind))},
		want:  state{ToAgent: due, Answer: owed, Reminders: 1, Flags: []event.Flag{event.FlagReminder}},
	}, {
		name:  "a reopening",
		steps: []step{request, duringLease(settle(bus.Parked), settle(bus.Open))},
		want:  state{ToAgent: due, Answer: owed, Flags: []event.Flag{event.FlagReopened}},
	}})
}

func TestAnAckedEventIsNotReturnedWithItsLease(t *testing.T) {
	f := newFixture(t)
	f.add(event.Status, "a", subject, "c")

	_, err := Deliver(t.Context(), f.open(), forAgent, Consumer{Hand: func([]Bundle) (int, error) {
		ack(watch.Fixed, "")(f)
		return 1, nil
	}})

	f.must(err)
	f.expect("waiting", f.waiting(forAgent), []string{"c"})
}

func TestAHandOverIsCommittedAfterTheContextEnds(t *testing.T) {
	f := newFixture(t)
	f.add(event.Status, "a")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	_, err := Deliver(ctx, f.open(), forAgent, Consumer{Hand: func(bundles []Bundle) (int, error) {
		cancel()
		return len(bundles), nil
	}})

	f.must(err)
	f.expect("waiting", f.waiting(forAgent), []string{})
}

func TestTheUserAndTheAgentHaveQueuesOfTheirOwn(t *testing.T) {
	f := newFixture(t)
	f.addRouted(Routing{ToAgent: true, ToUser: true}, event.CIFailed, "both")
	f.addRouted(Routing{ToUser: true}, event.Conflict, "user")

	notified := f.deliverDuring(forUser, func() {
		f.expect("free for the user", f.waiting(forUser), []string{})
		f.expect("free for the agent", f.waiting(forAgent), []string{"both"})
	})

	f.expect("notified", notified, []string{"both", "user"})
	f.expect("state", f.state("both"), state{ToAgent: due, ToUser: delivered})
	f.expect("delivered to the agent at", f.entry("both").DeliveredAt, time.Time{})
	f.expect("in the user's inbox", f.entry("user").ForUser(), true)
	f.expect("notified again", f.deliver(forUser), []string{})
}

func TestADismissalDuringTheUsersLeaseStands(t *testing.T) {
	f := newFixture(t)
	userNotice(f)

	f.deliverDuring(forUser, func() { change(Dismiss)(f) })

	f.expect("in the user's inbox", f.entry(subject).ForUser(), false)
}
