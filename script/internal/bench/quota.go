package main

import (
	"context"
	"strings"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

func oneMessage(b *bench) {
	w, clock := quietGitHub(b, 2*time.Hour)
	clock.setBack(time.Hour)
	u := newUser(b, w).settle()
	before := w.Server.Charged()
	comment := w.Comment(peerLogin, 1, message(agentID, "request", 1))
	if !strings.Contains(u.Must(u.cycle()), comment.URL) || len(w.Eyes(comment)) != 1 {
		b.Fatalf("the message was not delivered and marked")
	}
	first := w.Server.Charged() - before
	b.judge("The cycle that delivers it, 👀 included", "at most 5", first <= 5, "%d charged", first)
	for minutes := 59; minutes > 50; minutes-- {
		clock.setBack(time.Duration(minutes) * time.Minute)
		b.quiet(u.Shell, u.cycle)()
	}
	b.report("With the idle cycles of the next minutes", "%d charged", w.Server.Charged()-before)
}

// simulation is the engine in this process, on a clock that leaps.
type simulation struct {
	*ghtest.World
	machine *cycletest.Machine
	clock   *forgetest.Clock
}

func newSimulation(b *bench) simulation {
	clock := forgetest.NewClock(time.Now().Truncate(time.Hour))
	s := simulation{World: ghtest.New(b, clock), clock: clock}
	s.machine = cycletest.New(b, clock, s.World)
	s.machine.Roster.Add(string(peerLogin), peerID)
	return s
}

func subscribe(a *cycletest.Agent, numbers ...int) {
	for _, number := range numbers {
		_, err := a.Watch(context.Background(), cycle.WatchRequest{Subject: ref.Ref{Repo: a.Repo(), Number: number}, Subscribe: true})
		a.Must(err)
	}
}

func sweep(b *bench) {
	s := newSimulation(b)
	pulls := openPulls(s, 200)
	for _, number := range pulls {
		s.SetCheck(number, "test", forge.CheckPending)
	}
	a := s.machine.Agent(agentID, agentLogin, "max_subscriptions=200", "settle=0s")
	cost := func() (requests, charged, events int) {
		for range 3 {
			s.clock.Advance(10 * time.Minute)
			requests, charged = s.Requests(), s.Server.Charged()
			events += len(a.Tick())
		}
		return s.Requests() - requests, s.Server.Charged() - charged, events
	}
	bus, _, _ := cost()
	subscribe(a, pulls...)
	requests, charged, _ := cost()
	for _, number := range pulls {
		s.SetCheck(number, "test", forge.CheckFailed)
	}
	if _, _, events := cost(); events != len(pulls) {
		b.Fatalf("%d of %d failed checks were told", events, len(pulls))
	}
	b.judge("200 subscriptions", "at most 8", requests-bus <= 8, "%d requests, %d points, beside the bus's %d free ones", requests-bus, charged, bus)
}
