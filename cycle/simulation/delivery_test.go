package simulation

import (
	"errors"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

var errHandFailed = errors.New("the consumer has gone away")

// deliver hands over what waits, without reading the forge.
func (w *world) deliver(a *agent) {
	p := w.unluckyProcess(a)
	w.runDelivery(p, func(d cycle.Delivery) error {
		_, err := a.Deliver(p.ctx, d)
		return err
	})
}

// consumer is the receiving end of one process's deliveries.
type consumer struct {
	w       *world
	process *process
	agent   *agent
	// lastTaken is the batch whose commit a death may have prevented.
	lastTaken []event.Event
	// leftSome is set once it has not taken all that there was.
	leftSome bool
}

// runDelivery runs a command that delivers, and checks what it hands over.
func (w *world) runDelivery(p *process, command func(cycle.Delivery) error) {
	c := &consumer{w: w, process: p, agent: p.agents[0]}
	delivery := cycle.Delivery{Hand: c.hand}
	if p.unlucky && w.oneIn(3) {
		delivery.Fit = c.fit
	}

	survived := w.run(p, func() {
		if err := command(delivery); !errors.Is(err, errHandFailed) {
			w.must(p, err)
		}
	})
	if !survived || c.leftSome {
		c.agent.hadUnfinishedDelivery = true
	}
	if !survived {
		for _, e := range c.lastTaken {
			delete(c.agent.delivered, e.ID) // a crash may repeat an id
		}
		return
	}

	alone := p.paused == nil && len(p.interruptedBy) == 0
	if alone && p.limit == nil && !c.leftSome {
		w.checkNoneLeftBehind(c.agent)
	}
}

// fit has room for half of the events, which leaves some for another delivery to lease.
func (c *consumer) fit(events []event.Event) int {
	c.leftSome = true
	c.w.mayInterrupt(beforeLease, 3)
	return (len(events) + 1) / 2
}

// hand checks the leased events, lets other things happen while it holds them,
// and then takes them, or some, or none.
func (c *consumer) hand(events []event.Event) (taken int, err error) {
	w, a := c.w, c.agent
	if len(a.held) > 0 {
		w.tally[twoLeases]++
	}
	for _, e := range events {
		w.scenario.checkEvent(a, e)
		if _, again := a.returned[e.ID]; again {
			w.tally[redelivered]++
		}
		a.held[e.ID] = true
		a.returned[e.ID] = e // until it is taken
	}

	for range 2 {
		w.mayInterrupt(duringLease, 2)
	}
	for _, e := range events {
		delete(a.held, e.ID)
	}

	if !c.process.unlucky {
		return c.take(events), nil
	}
	switch w.roll(16) {
	case 1, 2:
		w.die(diedHoldingLease)
	case 3:
		// The next write is the commit, and is torn.
		w.tally[diedInCommit]++
		c.process.fuse = 1
		c.process.tears = true
		c.leftSome = true
		return len(events), nil
	case 4:
		w.tally[failedHands]++
		c.leftSome = true
		return len(events), errHandFailed
	case 5:
		w.tally[partialTakes]++
		c.leftSome = true
		return c.take(events[:len(events)/2]), nil
	}
	return c.take(events), nil
}

// take records events as delivered, and returns their number.
func (c *consumer) take(events []event.Event) int {
	for _, e := range events {
		c.w.scenario.noteTaken(c.agent, e)
		c.agent.delivered[e.ID] = true
	}
	c.lastTaken = events
	return len(events)
}

// checkNoneLeftBehind checks that a delivery that took everything also got, under
// the same ids, what earlier ones had leased and not taken.
func (w *world) checkNoneLeftBehind(a *agent) {
	for _, e := range a.returned {
		if !w.scenario.isMoot(a, e) {
			w.broke(nothingLost, "%s was not handed an event again after its lease ended: %+v", a.id, e)
		}
	}
}

func (w *world) noteTaken(a *agent, e event.Event) { a.see(e) }

func (w *world) isMoot(_ *agent, e event.Event) bool {
	if !isMessage(e) {
		return false
	}
	m := w.byURL(e.URL)
	return m.answered || m.deleted
}
