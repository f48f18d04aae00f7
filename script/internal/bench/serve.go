package main

import (
	"context"
	"fmt"
	"time"

	"gh-monitor/cmd/serve"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// idleClock calls a function in place of sleeping. serve sleeps only when it has nothing left to do.
type idleClock struct {
	forge.Clock
	sleep func(time.Duration)
}

func (c idleClock) Sleep(ctx context.Context, d time.Duration) error {
	c.sleep(d)
	return ctx.Err()
}

// serve runs serve for some simulated minutes, and calls act at the start of each.
func (s simulation) serve(b *bench, minutes int, act func(minute int)) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	began := s.clock.Now()
	minute := 0
	machine := *s.machine.Machine
	machine.Clock = idleClock{Clock: s.clock, sleep: func(d time.Duration) {
		s.clock.Advance(d)
		for minute < minutes && s.clock.Now().Sub(began) >= time.Duration(minute)*time.Minute {
			act(minute)
			minute++
		}
		if minute == minutes {
			stop()
		}
	}}

	b.must(serve.Run(ctx, &machine, serve.Options{Glance: time.Minute}))
	if warnings := s.machine.Warnings(); warnings != "" {
		b.Fatalf("serve warned: %s", warnings)
	}
}

// requestsInAnHour counts serve's requests in an hour with a message every other minute,
// in which every agent follows the same three pull requests.
func requestsInAnHour(b *bench, agentCount int) int {
	s := newSimulation(b)
	pulls := openPulls(s, 20)
	followed, others := pulls[:3], pulls[3:]
	var agents []*cycletest.Agent
	for i := range agentCount {
		a := s.machine.Agent(fmt.Sprint(agentID, i), agentLogin)
		subscribe(a, followed...)
		agents = append(agents, a)
	}
	s.clock.Advance(5 * time.Minute)

	before := s.Requests()
	sent := 0
	s.serve(b, 60, func(minute int) {
		if minute%2 == 0 && minute < 55 {
			recipient := agents[sent%agentCount].Agent.ID
			s.Comment(peerLogin, others[sent%len(others)], message(recipient, "status", sent))
			sent++
		}
	})

	var events []event.Event
	for _, a := range agents {
		_, err := a.Deliver(context.Background(), cycletest.Into(&events))
		b.must(err)
	}
	if len(events) != sent {
		b.Fatalf("%d agents got %d events for %d messages", agentCount, len(events), sent)
	}
	return s.Requests() - before
}

// tenAgents compares the requests that serve makes for ten agents with those for one.
func tenAgents(b *bench) {
	one, ten := requestsInAnHour(b, 1), requestsInAnHour(b, 10)
	b.check("An hour of messages and subscriptions", "at most 1.2×", ratio(ten, one) <= 1.2,
		"%d requests; one agent %d; %.2f×", ten, one, ratio(ten, one))
}
