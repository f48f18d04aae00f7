package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"gh-monitor/cmd/serve"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// scripted is a clock that acts whenever serve sleeps, which it does only when
// it has nothing left to do.
type scripted struct {
	*forgetest.Clock
	meanwhile func()
}

func (c scripted) Sleep(ctx context.Context, d time.Duration) error {
	c.Advance(d)
	c.meanwhile()
	return ctx.Err()
}

// serve runs for some simulated minutes, and calls act at the start of each.
func (s simulation) serve(b *bench, minutes int, act func(minute int)) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	machine, began, next := *s.machine.Machine, s.clock.Now(), 0
	machine.Clock = scripted{s.clock, func() {
		for ; next < minutes && s.clock.Now().Sub(began) >= time.Duration(next)*time.Minute; next++ {
			act(next)
		}
		if next == minutes {
			stop()
		}
	}}
	b.must(serve.Run(ctx, &machine, serve.Options{Glance: time.Minute}))
	if warnings := s.machine.Warnings(); warnings != "" {
		b.Fatalf("serve warned: %s", warnings)
	}
}

// serveFor is the requests of an hour with a message every other minute, in
// which every agent follows the same three pull requests.
func serveFor(b *bench, count int) int {
	s := newSimulation(b)
	pulls := openPulls(s, 20)
	var agents []*cycletest.Agent
	for i := range count {
		agents = append(agents, s.machine.Agent(fmt.Sprint(agentID, i), agentLogin))
		subscribe(agents[i], pulls[:3]...)
	}
	s.clock.Advance(5 * time.Minute)
	before, sent := s.Requests(), 0
	s.serve(b, 60, func(minute int) {
		if minute%2 == 0 && minute < 55 {
			s.Comment(peerLogin, pulls[3+sent%17], message(agents[sent%count].Agent.ID, "status", sent))
			sent++
		}
	})
	var events []event.Event
	for _, a := range agents {
		_, err := a.Deliver(context.Background(), cycletest.Into(&events))
		b.must(err)
	}
	if len(events) != sent {
		b.Fatalf("%d agents got %d events for %d messages", count, len(events), sent)
	}
	return s.Requests() - before
}

func tenAgents(b *bench) {
	one, ten := serveFor(b, 1), serveFor(b, 10)
	b.judge("An hour of messages and subscriptions", "at most 1.2×", ratio(ten, one) <= 1.2, "%d requests; one agent %d; %.2f×", ten, one, ratio(ten, one))
}

// week has a request and a person's comment every ten minutes, and a wake for each.
func week(b *bench) {
	const day = int(ref.Day / time.Minute)
	s := newSimulation(b)
	pulls := openPulls(s, 5)
	a := s.machine.Agent(agentID, agentLogin, "wake_command=cat >/dev/null", "max_wakes=60")
	subscribe(a, pulls...)
	var heap, handles, logs [7]int
	var posted []forge.Ref
	woken := 0
	s.serve(b, 7*day, func(minute int) {
		if minute%10 != 0 {
			return
		}
		woken += answerAll(a)
		// The stand-in shares this heap, so it is kept from growing.
		for s.Server.ResetLog(); len(posted) > 12; posted = posted[1:] {
			s.Delete(posted[0])
		}
		number := pulls[minute/10%len(pulls)]
		posted = append(posted, s.Comment(peerLogin, number, message(agentID, "request", minute)), s.Comment(forgetest.Reviewer, number, fmt.Sprint("Remark ", minute)))
		info, err := os.Stat(journal.Path(a.Dir()))
		b.must(err)
		today := minute / day
		logs[today] = max(logs[today], int(info.Size())>>10)
		if minute%day == day-10 {
			heap[today], handles[today] = liveHeap()>>10, openFiles(b)
		}
	})
	if want := 7*day/10 - 1; woken != want {
		b.Fatalf("the agent was woken for %d of %d requests", woken, want)
	}
	flat := func(work string, days [7]int, slack float64) {
		b.judge(work, "flat", ratio(slices.Max(days[5:]), slices.Max(days[1:3])) <= slack, "%v", days)
	}
	flat("Live heap by day, KiB, stand-in included", heap, 1.2)
	flat("Open files by day", handles, 1)
	flat("Largest log by day, KiB", logs, 1.2)
}

// answerAll settles the requests that the agent has been told, and counts them.
func answerAll(a *cycletest.Agent) (told int) {
	inbox, err := a.Inbox()
	a.Must(err)
	for _, en := range inbox {
		if en.Owed && !en.Delivered.IsZero() {
			a.Must(a.Ack(context.Background(), []string{en.ID}, watch.Fixed, "Done."))
			told++
		}
	}
	return told
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // the first only empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
