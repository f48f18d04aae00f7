package main

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

// reminderRound counts the requests of the cycle that reminds an agent of 2,000
// open requests, each on an issue of its own. The cost lies in making sure that
// none of them has been deleted.
func reminderRound(b *bench) {
	const (
		count = 2000
		// remindAfter is long enough for the set-up to end before any reminder is due.
		remindAfter = 5 * ref.Day
	)

	s := newSimulation(b)
	a := s.machine.Agent(agentID, agentLogin, "remind_after="+ref.Duration(remindAfter))
	a.Tick()
	for i := range count {
		s.clock.Advance(time.Second)
		number := s.OpenIssue(peerLogin, fmt.Sprint("Task ", i))
		s.Comment(peerLogin, number, message(agentID, "request", i))
	}
	arrived := eventsOfType(a.Tick(), event.Request)
	if len(arrived) != count {
		b.Fatalf("%d of %d requests arrived", len(arrived), count)
	}
	s.drainWrites(b, a)

	s.clock.Advance(remindAfter)
	before := s.Requests()
	events := a.Tick()
	requests := s.Requests() - before

	reminded := map[int]bool{}
	for _, e := range eventsOfType(events, event.Request) {
		if e.Has(event.FlagReminder) {
			reminded[e.Number] = true
		}
	}
	if len(reminded) != count || len(events) != count {
		b.Fatalf("%d of %d reminders were given, in %d events", len(reminded), count, len(events))
	}
	b.check("The cycle that gives 2,000 reminders", "at most 100", requests <= 100, "%d requests", requests)
}

// drainWrites runs a cycle an hour until one writes nothing to the forge. Queued 👀
// go out at the pace that GitHub allows, and would count towards a later cycle.
func (s simulation) drainWrites(b *bench, a *cycletest.Agent) {
	const maxHours = 100

	for range maxHours {
		s.clock.Advance(time.Hour)
		s.Server.ResetLog()
		if events := a.Tick(); len(events) > 0 {
			b.Fatalf("%d events came while the queued writes went out", len(events))
		}
		if !slices.ContainsFunc(s.Server.Log(), isWrite) {
			return
		}
	}
	b.Fatalf("the agent was still writing to the forge after %d hours", maxHours)
}

// isWrite reports whether a request changes something. GraphQL queries are posted, but only read.
func isWrite(r ghtest.Request) bool { return r.Method != http.MethodGet && !isGraphQL(r) }

func isGraphQL(r ghtest.Request) bool { return r.Path == "/graphql" }
