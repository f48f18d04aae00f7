package main

import (
	"context"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

// simulation runs the engine and the stand-in in this process, on a clock that moves only when told to.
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
		pull := ref.Ref{Repo: a.Repo(), Number: number}
		_, err := a.Watch(context.Background(), cycle.WatchRequest{Subject: pull, Subscribe: true})
		a.Must(err)
	}
}
