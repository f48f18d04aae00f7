package inbox

import (
	"testing"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/watch"
)

// subject is the id of the one event in a test of transitions.
const subject = "e"

// step is something that happens to the subject.
type step func(fixture)

func change(transition func(tx *store.Tx, id string)) step {
	return func(f fixture) {
		f.update(func(tx *store.Tx) { transition(tx, subject) })
	}
}

func request(f fixture) { f.addOwed(subject) }
func notice(f fixture)  { f.add(event.CIFailed, subject) }
func deliver(f fixture) { f.deliver(forAgent) }
func notify(f fixture)  { f.deliver(forUser) }

// userNotice adds an event that is meant for the user, and shown to both.
func userNotice(f fixture) {
	e := event.Event{ID: subject, Type: event.Conflict, Audience: event.User}
	f.update(func(tx *store.Tx) { Add(tx, e, Routing{ToAgent: true, ToUser: true}) })
}

func ack(outcome, note string) step {
	return change(func(tx *store.Tx, id string) { Acknowledge(tx, id, outcome, note) })
}

func settle(standing bus.Standing) step {
	return change(func(tx *store.Tx, id string) { Settle(tx, id, standing, false) })
}

func respond(declineReason string) step {
	return change(func(tx *store.Tx, id string) { Responded(tx, id, declineReason) })
}

// claimedRequest adds a request on which the agent holds the claim.
func claimedRequest(f fixture) {
	f.add(event.Request, subject)
	f.update(func(tx *store.Tx) { Settle(tx, subject, bus.Open, true) })
}

// state is what a transition may change.
type state struct {
	ToAgent, ToUser deliveryState
	Answer          answerState
	Outcome, Note   string
	Flags           []event.Flag
	Reminders       int
	// Handled is the agent's count of handled requests.
	Handled int
}

func (f fixture) state(id string) state {
	f.Helper()
	en := f.entry(id)
	return state{
		ToAgent: en.toAgent.state, ToUser: en.toUser.state, Answer: en.answer,
		Outcome: en.Outcome, Note: en.Note, Flags: en.flags, Reminders: en.Reminders,
		Handled: f.open().View().Agent.Handled,
	}
}

// story is some steps, and the state in which they leave the subject.
type story struct {
	name  string
	steps []step
	want  state
}

func runStories(t *testing.T, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			f := newFixture(t)
			for _, step := range s.steps {
				step(f)
			}
			f.expect("state", f.state(subject), s.want)
		})
	}
}

func TestAcknowledge(t *testing.T) {
	runStories(t, []story{{
		name:  "ends what is owed, and its delivery",
		steps: []step{request, ack(watch.Fixed, "done")},
		want:  state{Answer: acknowledged, Outcome: "fixed", Note: "done", Handled: 1},
	}, {
		name:  "ends a parked request",
		steps: []step{request, settle(bus.Parked), ack(watch.Fixed, "")},
		want:  state{Answer: acknowledged, Outcome: "fixed", Handled: 1},
	}, {
		name:  "counts once, and keeps the note if there is no new one",
		steps: []step{request, ack(watch.Acknowledged, "seen"), ack(watch.Fixed, "")},
		want:  state{Answer: acknowledged, Outcome: "fixed", Note: "seen", Handled: 1},
	}, {
		name:  "leaves the outcome that the thread gave",
		steps: []step{request, settle(bus.Answered), ack(watch.Fixed, "late")},
		want:  state{Answer: settled, Outcome: "answered", Handled: 1},
	}, {
		name:  "escalates to the user",
		steps: []step{notice, ack(watch.Escalated, "help")},
		want:  state{ToUser: due, Answer: acknowledged, Outcome: "escalated", Note: "help"},
	}, {
		name:  "does not notify the user twice",
		steps: []step{notice, ack(watch.Escalated, ""), notify, ack(watch.Escalated, "")},
		want:  state{ToUser: delivered, Answer: acknowledged, Outcome: "escalated"},
	}})
}

func TestSettle(t *testing.T) {
	runStories(t, []story{{
		name:  "open is owed",
		steps: []step{request},
		want:  state{ToAgent: due, Answer: owed},
	}, {
		name:  "open again does not deliver again",
		steps: []step{request, deliver, settle(bus.Open)},
		want:  state{ToAgent: delivered, Answer: owed},
	}, {
		name:  "open does not undo an ack",
		steps: []step{request, ack(watch.Fixed, ""), settle(bus.Open)},
		want:  state{Answer: acknowledged, Outcome: "fixed", Handled: 1},
	}, {
		name:  "open after an outcome delivers again, with a new count of reminders",
		steps: []step{request, change(Remind), deliver, settle(bus.Parked), settle(bus.Open)},
		want:  state{ToAgent: due, Answer: owed, Flags: []event.Flag{event.FlagReopened}},
	}, {
		name:  "parked is not delivered",
		steps: []step{request, settle(bus.Parked)},
		want:  state{Answer: parked, Outcome: "parked"},
	}, {
		name:  "answered counts once",
		steps: []step{request, settle(bus.Answered), settle(bus.Answered)},
		want:  state{Answer: settled, Outcome: "answered", Handled: 1},
	}, {
		name:  "declined goes to the user",
		steps: []step{request, settle(bus.Declined)},
		want:  state{ToUser: due, Answer: settled, Outcome: "declined", Handled: 1},
	}, {
		name:  "declined again does not undo a dismissal",
		steps: []step{request, settle(bus.Declined), change(Dismiss), settle(bus.Declined)},
		want:  state{Answer: settled, Outcome: "declined", Handled: 1},
	}, {
		name:  "withdrawn is not delivered",
		steps: []step{request, settle(bus.Withdrawn)},
		want:  state{Answer: settled, Outcome: "withdrawn"},
	}, {
		name:  "taken is still delivered once",
		steps: []step{request, settle(bus.Taken)},
		want:  state{ToAgent: due, Answer: settled, Outcome: "taken", Flags: []event.Flag{event.FlagSettled}},
	}, {
		name:  "ended drops a reminder",
		steps: []step{request, deliver, change(Remind), settle(bus.Ended)},
		want: state{
			ToAgent: delivered, Answer: settled, Outcome: "ended", Reminders: 1,
			Flags: []event.Flag{event.FlagReminder, event.FlagSettled},
		},
	}, {
		name:  "a claim shows while the request is open",
		steps: []step{claimedRequest},
		want:  state{ToAgent: due, Answer: owed, Flags: []event.Flag{event.FlagClaimed}},
	}, {
		name:  "a claim ends with the request",
		steps: []step{claimedRequest, settle(bus.Withdrawn)},
		want:  state{Answer: settled, Outcome: "withdrawn"},
	}})
}

func TestRepliesAndClaims(t *testing.T) {
	runStories(t, []story{{
		name:  "a response ends the delivery, and leaves the outcome to the thread",
		steps: []step{request, respond("")},
		want:  state{Answer: owed},
	}, {
		name:  "the reason for a decline goes to the user",
		steps: []step{request, respond("not mine")},
		want:  state{ToUser: due, Answer: owed, Note: "not mine"},
	}, {
		name:  "prose answers a notice",
		steps: []step{notice, change(RepliedPlain)},
		want:  state{Answer: settled, Outcome: "answered"},
	}, {
		name:  "prose does not undo an ack",
		steps: []step{notice, ack(watch.Fixed, ""), change(RepliedPlain)},
		want:  state{Answer: acknowledged, Outcome: "fixed"},
	}, {
		name:  "a lost claim is not undone by the thread",
		steps: []step{claimedRequest, change(LoseClaim), settle(bus.Open)},
		want:  state{Answer: acknowledged, Outcome: "taken"},
	}, {
		name:  "a lost claim leaves an earlier outcome",
		steps: []step{request, settle(bus.Withdrawn), change(LoseClaim)},
		want:  state{Answer: settled, Outcome: "withdrawn"},
	}})
}

func TestRemindersAndTheUsersInbox(t *testing.T) {
	runStories(t, []story{{
		name:  "a reminder makes it due again",
		steps: []step{request, deliver, change(Remind)},
		want:  state{ToAgent: due, Answer: owed, Reminders: 1, Flags: []event.Flag{event.FlagReminder}},
	}, {
		name:  "delivery clears the reminder's flag, and not the debt",
		steps: []step{request, deliver, change(Remind), deliver},
		want:  state{ToAgent: delivered, Answer: owed, Reminders: 1},
	}, {
		name:  "a stale notice is not delivered again",
		steps: []step{notice, deliver, change(MarkStale), change(MarkStale)},
		want:  state{ToAgent: delivered, Flags: []event.Flag{event.FlagStale}},
	}, {
		name:  "forwarding moves it to the user",
		steps: []step{notice, change(ForwardToUser)},
		want:  state{ToUser: due},
	}, {
		name:  "dismissing the user's event drops it for the agent too",
		steps: []step{userNotice, change(Dismiss)},
		want:  state{},
	}, {
		name:  "dismissing the agent's event leaves it with the agent",
		steps: []step{request, change(Dismiss)},
		want:  state{ToAgent: due, Answer: owed},
	}})
}

func TestAddRecordsAnIDOnce(t *testing.T) {
	f := newFixture(t)
	first := event.Event{ID: "a", Body: "first", Time: start.Add(time.Millisecond).In(time.FixedZone("east", 3600))}
	f.update(func(tx *store.Tx) { f.expect("added", Add(tx, first, ToAgent), true) })
	f.deliver(forAgent)

	f.update(func(tx *store.Tx) {
		f.expect("added again", Add(tx, event.Event{ID: "a", Body: "second"}, ToAgent), false)
	})
	f.add(event.Status, "b")

	f.expect("body", f.entry("a").Event.Body, "first")
	f.expect("time", f.entry("a").Event.Time.Format(time.RFC3339Nano), "2026-12-01T10:00:00Z")
	f.expect("the next sequence number", f.entry("b").Seq, int64(2))
	f.expect("waiting", f.waiting(forAgent), []string{"b"})
}

func TestAddOnceLooksInTheHistory(t *testing.T) {
	f := newFixture(t)
	f.add(event.Merged, "old")
	f.update(func(tx *store.Tx) { tx.RetireEvent("old") })

	for id, want := range map[string]bool{"old": false, "new": true} {
		f.update(func(tx *store.Tx) {
			added, err := AddOnce(tx, event.Event{ID: id}, ToAgent)
			f.must(err)
			f.expect("added "+id, added, want)
		})
	}
	f.expect("waiting", f.waiting(forAgent), []string{"new"})
}

func TestRestoreBringsBackOnlyWhatIsRetired(t *testing.T) {
	f := newFixture(t)
	f.addOwed(subject)
	beforeAck := f.entry(subject)
	ack(watch.Fixed, "done")(f)
	afterAck := f.entry(subject)

	f.update(func(tx *store.Tx) { Restore(tx, beforeAck) })
	f.expect("a live entry", f.entry(subject), afterAck)

	f.update(func(tx *store.Tx) { tx.RetireEvent(subject) })
	f.update(func(tx *store.Tx) { Restore(tx, afterAck) })
	f.expect("a retired entry", f.entry(subject), afterAck)
}

func TestAnEditLeavesTheEventAndItsDelivery(t *testing.T) {
	f := newFixture(t)
	f.update(func(tx *store.Tx) { Add(tx, event.Event{ID: subject, Body: "before"}, ToAgent) })
	f.deliver(forAgent)

	f.update(func(tx *store.Tx) {
		ReplaceBody(tx, subject, "after")
		SetClaimKey(tx, subject, "key")
	})

	en := f.entry(subject)
	f.expect("recorded body", en.Event.Body, "before")
	f.expect("current body", en.Current().Body, "after")
	f.expect("current flags", en.Current().Flags, []event.Flag{event.FlagEdited})
	f.expect("claim key", en.ClaimKey, "key")
	f.expect("undelivered", en.Undelivered(), false)
}

func TestATransitionOfAnUnknownEventChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.update(func(tx *store.Tx) {
		Acknowledge(tx, "unknown", watch.Escalated, "")
		Settle(tx, "unknown", bus.Answered, false)
		Remind(tx, "unknown")
		f.expect("changed", tx.Changed(), false)
	})
}
