package main

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/ghext/ghtest"
)

// hungForge times ack and the setting of a timer while another process's cycle
// waits for a forge that never answers. Neither needs the forge, so neither should wait.
func hungForge(b *bench) {
	const limit = 200 * time.Millisecond

	w, _ := quietGitHub(b, time.Hour)
	u := newUser(b, w).caughtUp()
	turns := b.runs + 1
	u.Run("config", "set", "max_watches", fmt.Sprint(turns))
	for i := range turns {
		w.Comment(peerLogin, 1+i%20, message(agentID, "request", i))
	}
	requests := eventsOfType(b.parseEvents(u.Must(u.cycle())), event.Request)
	if len(requests) != turns {
		b.Fatalf("%d of %d requests arrived", len(requests), turns)
	}

	ack := func() time.Duration {
		id := requests[0].ID
		requests = requests[1:]
		took, _ := timed(u.Shell, u.Command("ack", id, "--outcome", "fixed", "--note", "Done."))
		return took
	}
	timers := 0
	setTimer := func() time.Duration {
		timers++
		took, _ := timed(u.Shell, u.Command("watch", "--in", "1h", "--note", fmt.Sprint("Check deploy ", timers)))
		return took
	}

	ended := startHungCycle(b, w, u)
	medians := b.compare(ack, setTimer)
	select {
	case <-ended:
		b.Fatalf("the cycle stopped waiting for the forge before the commands were done")
	default:
	}

	var status cycle.Status
	b.must(json.Unmarshal([]byte(u.Run("status", "--json", "owed,watches")), &status))
	if len(status.Owed) != 0 || len(status.Watches) != timers {
		b.Fatalf("%d requests are still open, and %d of %d timers are set", len(status.Owed), len(status.Watches), timers)
	}

	b.check("`ack` of a request", "under 200 ms", medians[0] < limit, "%s", ms(medians[0]))
	b.check("`watch --in`", "under 200 ms", medians[1] < limit, "%s", ms(medians[1]))
}

// startHungCycle makes the forge stop answering, starts a cycle, and returns once
// the forge has that cycle's first request. The channel is closed when the cycle ends.
func startHungCycle(b *bench, w *ghtest.World, u user) <-chan struct{} {
	asked := make(chan struct{})
	noteRequest := sync.OnceFunc(func() { close(asked) })
	w.Server.Before(func(ghtest.Request) { noteRequest() })
	w.Server.Fail(ghtest.Fault{Hang: true})

	cmd := u.Command("cycle")
	b.must(cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is killed, or gives up on the forge
		close(ended)
	}()
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
	})

	select {
	case <-asked:
	case <-ended:
		b.Fatalf("the cycle ended without making a request")
	case <-time.After(time.Minute):
		b.Fatalf("the cycle made no request in a minute")
	}
	return ended
}
