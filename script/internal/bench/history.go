package main

import (
	"context"
	"os/exec"
	"path/filepath"
	"time"

	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// longHistory compares the idle cycle and hook of an agent that has had 100,000 events with a fresh agent's.
func longHistory(b *bench) {
	w, clock := quietGitHub(b, 72*time.Hour)
	old := newUser(b, w, "--interval", "1h")
	receiveMessages(b, w, clock, old, 100_000)
	fresh := newUser(b, w, "--interval", "1h").caughtUp()
	old.caughtUp()

	medians := b.compare(
		b.idleRun(old.Shell, old.cycle), b.idleRun(fresh.Shell, fresh.cycle),
		b.stopHook(old), b.stopHook(fresh),
	)
	check := func(work string, oldTime, freshTime time.Duration, cmd *exec.Cmd) {
		slowdown := ratio(oldTime, freshTime)
		b.check(work, "at most 1.5×", slowdown <= 1.5, "%s; fresh %s; %.2f×", ms(oldTime), ms(freshTime), slowdown)
		megabytes, _ := b.peak(old, cmd)
		b.check(work+", peak memory", "under 40 MB", megabytes < 40, "%.1f MB", megabytes)
	}
	check("Idle cycle", medians[0], medians[1], old.cycle())
	check("Idle hook", medians[2], medians[3], old.hook("Stop"))

	sizeKiB := func(name string) int { return b.fileSize(filepath.Join(old.dir, name)) >> 10 }
	b.report("On disk", "log %d KiB, history %d KiB", sizeKiB("log.jsonl"), sizeKiB("history.jsonl"))
}

// receiveMessages has the real engine, in this process, receive messages into a user's state directory.
func receiveMessages(b *bench, w *ghtest.World, clock *forgetest.PastClock, u user, count int) {
	const batch = 500

	clock.SetBack(48 * time.Hour)
	w.Server.Set(func(s *ghtest.Switches) { s.Unlimited = true })
	m := cycletest.New(b, clock, w)
	m.StateDir, m.CacheDir = u.root("state"), u.root("cache")
	m.Roster.Add(string(peerLogin), peerID)
	a := m.Agent(agentID, agentLogin)
	nextCycle := func() []event.Event {
		b.must(clock.Sleep(context.Background(), 2*time.Minute))
		return a.Tick()
	}

	for received := 0; received < count; received += batch {
		number := w.OpenIssue(peerLogin, "Progress")
		for i := range batch {
			w.Comment(peerLogin, number, message(agentID, "status", received+i))
		}
		if events := nextCycle(); len(events) < batch {
			b.Fatalf("%d of %d messages arrived", len(events), batch)
		}

		w.Close(number)
		nextCycle()
		w.DeleteItem(number) // a stand-in that grew slow would hide a slow cycle
	}

	// The 👀 that are still queued go out at the pace that GitHub allows.
	for range 90 {
		nextCycle()
	}
	w.Server.Set(func(s *ghtest.Switches) { s.Unlimited = false })
	clock.SetBack(0)
}
