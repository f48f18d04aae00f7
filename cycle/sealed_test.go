package cycle_test

import (
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

// waitingComment is a comment whose event a subscribed agent has yet to be handed.
type waitingComment struct {
	world   *ghtest.World
	clock   *forgetest.Clock
	agent   *cycletest.Agent
	comment forge.Ref
}

func newWaitingComment(t *testing.T) waitingComment {
	w := waitingComment{clock: forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC))}
	w.world = ghtest.New(t, w.clock)
	number := w.world.OpenPull(forgetest.Owner, "Work", "work")
	w.agent = cycletest.New(t, w.clock, w.world).Agent("builder", forgetest.Owner)
	_, err := w.agent.Watch(t.Context(), cycle.WatchRequest{Subject: ref.Ref{Number: number}, Subscribe: true})
	w.agent.Must(err)
	w.agent.Tick()

	w.world.Comment(forgetest.Reviewer, number, "An earlier comment.")
	w.comment = w.world.Comment(forgetest.Reviewer, number, "First.")
	w.read(t)
	return w
}

// read runs a cycle that delivers nothing, once any edit has settled.
func (w waitingComment) read(t *testing.T) {
	w.clock.Advance(time.Minute)
	_, err := w.agent.Cycle(t.Context(), cycle.All, cycle.Delivery{})
	w.agent.Must(err)
}

// deliver runs a delivery that takes only the earlier comment's event, and returns the other.
// It calls during while it holds both.
func (w waitingComment) deliver(t *testing.T, during func()) {
	_, err := w.agent.Deliver(t.Context(), cycle.Delivery{Hand: func([]event.Event) (int, error) {
		during()
		return 1, nil
	}})
	w.agent.Must(err)
}

func (w waitingComment) expectOriginalThenEdit(t *testing.T) {
	t.Helper()
	events := w.agent.Tick()
	if len(events) != 2 || events[0].Body != "First." || events[1].Body != "Second." || events[0].ID == events[1].ID {
		t.Fatalf("want the comment and its edit as two events, got %+v", events)
	}
}

func TestAnEditIsNotHiddenUnderAnIDThatACrashedDeliveryMayHaveShown(t *testing.T) {
	w := newWaitingComment(t)
	func() {
		defer func() { _ = recover() }()
		w.deliver(t, func() { panic("killed") })
	}()
	w.deliver(t, func() {})

	w.world.Edit(forgetest.Reviewer, w.comment, "Second.")
	w.read(t)
	w.expectOriginalThenEdit(t)
}

func TestAnEditDuringAPartialDeliveryIsReportedOnce(t *testing.T) {
	w := newWaitingComment(t)
	w.deliver(t, func() {
		w.world.Edit(forgetest.Reviewer, w.comment, "Second.")
		w.read(t)
	})

	w.world.Edit(forgetest.Reviewer, w.comment, "Second.") // which has the discussion read again
	w.read(t)
	w.expectOriginalThenEdit(t)
}
