package serve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

// newIdleFixture is serve with one agent, which its harness can wake.
func newIdleFixture(t *testing.T, set ...string) (*fixture, *cycletest.Agent) {
	t.Parallel()
	r := newFixture(t)
	a := r.agent("worker", set...)
	r.setState("worker", harness.Idle)
	r.start()
	return r, a
}

func (r *fixture) setTimer(a *cycletest.Agent, in time.Duration, wake bool) {
	r.watch(a, cycle.WatchRequest{Due: r.clock.Now().Add(in), Wake: wake})
}

func TestWhatStartsATurn(t *testing.T) {
	causes := map[string]func(*fixture, *cycletest.Agent){
		"message": func(r *fixture, _ *cycletest.Agent) { r.postStatus("worker", "Hello.") },
		"passive": func(r *fixture, _ *cycletest.Agent) { r.OpenIssue(forgetest.Owner, "News") },
		"quiet": func(r *fixture, a *cycletest.Agent) {
			r.subscribe(a, r.pr)
			r.Comment(forgetest.Reviewer, r.pr, "<!-- nothing to see -->")
		},
		"timer":      func(r *fixture, a *cycletest.Agent) { r.setTimer(a, time.Minute, false) },
		"wake-timer": func(r *fixture, a *cycletest.Agent) { r.setTimer(a, time.Minute, true) },
	}
	for _, row := range []struct {
		state           harness.State
		setting, wakers string
	}{
		{harness.Idle, "event_delivery=prompt", "message timer wake-timer"},
		{harness.Exited, "event_delivery=prompt", "message wake-timer"},
		{harness.Busy, "event_delivery=prompt", ""},
		{harness.Idle, "event_delivery=advisory", "wake-timer"},
		{harness.Exited, "event_delivery=advisory", "wake-timer"},
		{harness.Idle, "max_wakes=0", ""},
		{"", "event_delivery=prompt", ""}, // the user has not opted in
	} {
		for name, cause := range causes {
			t.Run(fmt.Sprint(row.state, " ", row.setting, " ", name), func(t *testing.T) {
				r, a := newIdleFixture(t, row.setting)
				r.setState("worker", row.state)
				cause(r, a)
				r.runFor(5 * time.Minute)
				wakes, left := 0, 1
				if strings.Contains(" "+row.wakers+" ", " "+name+" ") {
					wakes, left = 1, 0
				}
				equal(t, "wakes", len(strings.Fields(r.wakes())), wakes)
				equal(t, "events left for another route", len(drain(a)), left)
			})
		}
	}
}

func TestABusyOrAwaitedAgentIsWokenOnceItIsFree(t *testing.T) {
	r, a := newIdleFixture(t)
	r.setState("worker", harness.Busy)
	r.postStatus("worker", "Hello.")
	r.runFor(3 * time.Minute)
	leave, err := disk.Lock(t.Context(), filepath.Join(a.Dir(), "waiter.lock"))
	r.must(err)
	r.setState("worker", harness.Idle)
	r.runFor(3 * time.Minute)
	equal(t, "wakes", r.wakes(), "")
	leave()
	r.runFor(0)
	equal(t, "wakes", r.wakes(), "worker")
}

func TestANoteFromTheUserWakesAtOnce(t *testing.T) {
	r, a := newIdleFixture(t, "interval=1h")
	r.must(a.WarnUser(t.Context(), "key", "something is wrong"))
	r.runFor(time.Second)
	equal(t, "wakes", r.wakes(), "")

	entries, err := a.UserInbox()
	r.must(err)
	_, err = a.AnswerAsUser(t.Context(), entries[0].ID, "Carry on.")
	r.must(err)
	r.runFor(time.Second)
	equal(t, "wakes", r.wakes(), "worker")
}

func TestAnArchivedAgentIsNeverWoken(t *testing.T) {
	r, a := newIdleFixture(t)
	r.setState("worker", harness.Busy)
	r.postStatus("worker", "Hello.")
	r.runFor(3 * time.Minute)
	r.setTimer(a, time.Minute, true)
	_, err := a.Stop(t.Context(), false)
	r.must(err)
	r.setState("worker", harness.Exited)
	before := r.Requests()
	r.runFor(time.Hour)
	equal(t, "wakes", r.wakes(), "")
	equal(t, "requests", r.Requests(), before)
}

func TestAMetStopConditionWakesOnceAndEndsTheReading(t *testing.T) {
	r, _ := newIdleFixture(t, "until=done:peer")
	r.Comment(forgetest.Reviewer, r.pr, messageHeader("worker", "done")+"Bye.")
	r.runFor(3 * time.Minute)
	before := r.Requests()
	r.runFor(time.Hour)
	equal(t, "wakes", r.wakes(), "worker")
	equal(t, "requests", r.Requests(), before)
}

func TestWhatDoesNotFitWaitsForTheNextWake(t *testing.T) {
	r, _ := newIdleFixture(t)
	var texts []string
	r.onWake = func(_, text string) error { texts = append(texts, text); return nil }
	for _, letter := range "XYZ" {
		r.postStatus("worker", strings.Repeat(string(letter), 2500))
	}
	r.runFor(3 * time.Minute)
	equal(t, "wakes", len(texts), 3)
	expectContains(t, texts[2], strings.Repeat("Z", 2500))
}

func TestBackOffAndWakeTimersSurviveARestart(t *testing.T) {
	r, a := newIdleFixture(t)
	r.setState("worker", harness.Exited)
	var tries []time.Duration
	began := r.clock.Now()
	r.onWake = func(string, string) error {
		tries = append(tries, r.clock.Now().Sub(began))
		if len(tries) < 4 {
			return errors.New("no session")
		}
		return nil
	}
	r.setTimer(a, 10*time.Second, true)
	r.runFor(16 * time.Second)
	r.stop()
	r.start()
	r.runFor(time.Hour)
	equal(t, "tries", fmt.Sprint(tries), "[10s 15s 25s 45s]")
	expectContains(t, r.machine.Warnings(), "worker on user1/r: the wake failed: no session", "next try is in 20s")
	r.expectPending(a, "")
	equal(t, "timers remembered", len(loadHistory(a.Engine).Timers), 0)
}

func TestTheCapSurvivesARestart(t *testing.T) {
	r, a := newIdleFixture(t, "max_wakes=2")
	for range 4 {
		r.postStatus("worker", "Hello.")
		r.runFor(5 * time.Minute)
	}
	equal(t, "warnings of the cap", strings.Count(r.machine.Warnings(), "raise max_wakes"), 1)
	r.stop()
	r.start()
	r.runFor(39 * time.Minute)
	equal(t, "wakes", r.wakes(), "worker worker")
	r.runFor(4 * time.Minute)
	equal(t, "wakes", r.wakes(), "worker worker worker")
	r.expectPending(a, "")
}

func TestALongWakeStopsNoPollingAndAgentsStartOneAtATime(t *testing.T) {
	r, worker := newIdleFixture(t)
	other := r.agent("other")
	r.setState("other", harness.Exited)
	finish := make(chan struct{})
	var second time.Time
	r.onWake = func(id, _ string) error {
		if id == "other" {
			second = r.clock.Now()
			return nil
		}
		select {
		case <-finish:
		case <-t.Context().Done():
		}
		return nil
	}
	r.postStatus("worker", "Hello.")
	r.advanceClock(2 * time.Minute)
	waitUntil(t, "the worker is woken", func() bool { return r.wakes() == "worker" })
	first := r.clock.Now()
	r.expectPending(worker, "") // its log is free, and no other route gets the event

	waitUntil(t, "the round is over", func() bool { o, _ := other.Schedule(); return o.Read.After(first) })
	r.postStatus("other", "Hello.")
	r.clock.Advance(time.Second)
	r.must(r.machine.Poke(r.Repo()))
	waitUntil(t, "the other's message is read", func() bool { pending, _ := other.Pending(); return len(pending) == 1 })
	r.setTimer(other, time.Second, false)
	r.clock.Advance(time.Second)
	waitUntil(t, "its timer fires", func() bool { pending, _ := other.Pending(); return len(pending) == 2 })
	r.clock.Advance(wakeStartupTime - 2*time.Second)
	waitUntil(t, "the other is woken", func() bool { return r.wakes() == "worker other" })
	close(finish)
	r.waitUntilAsleep()
	equal(t, "time between the starts", second.Sub(first), wakeStartupTime)
}

func TestAHangingForgeHoldsUpNoTimerOrWake(t *testing.T) {
	r, worker := newIdleFixture(t)
	elsewhere, far := r.machine.Agent("elsewhere", forgetest.Owner), r.Server.NewRepo("far")
	elsewhere.Agent.Repository.Repo, elsewhere.Agent.Repository.Dir = far.Repo(), "far"
	r.setState("elsewhere", harness.Idle)
	r.setTimer(worker, 10*time.Minute, true)
	r.runFor(time.Minute)
	hung := make(chan struct{}, 100)
	r.Server.Before(func(req ghtest.Request) {
		if strings.Contains(req.Path, "/r/") {
			hung <- struct{}{}
		}
	})
	defer r.Server.Fail(ghtest.Fault{Path: "/r/", Hang: true})()
	far.Comment(forgetest.Reviewer, far.OpenIssue(forgetest.Owner, "Far"), messageHeader("elsewhere", "status")+"Hello.")
	r.advanceClock(3 * time.Minute)
	<-hung
	waitUntil(t, "the other repository's agent is woken", func() bool { return r.wakes() == "elsewhere" })
	r.clock.Advance(6 * time.Minute)
	waitUntil(t, "the timer wakes the agent whose read hangs", func() bool {
		r.clock.Advance(10 * time.Millisecond)
		return r.wakes() == "elsewhere worker"
	})
	equal(t, "reads that timed out", r.machine.Warnings(), "")
}

func TestAWakeFlagsAFailureThatAPushHasOvertaken(t *testing.T) {
	r, a := newIdleFixture(t)
	var text string
	r.onWake = func(_, told string) error { text = told; return nil }
	r.setState("worker", harness.Busy)
	r.subscribe(a, r.pr)
	r.SetCheck(r.pr, "test", forge.CheckFailed)
	r.runFor(3 * time.Minute)
	r.stop()
	_, err := a.Cycle(t.Context(), cycle.All, cycle.Delivery{})
	r.must(err)
	r.Push(r.pr)
	r.clock.Advance(15 * time.Second)
	r.setState("worker", harness.Idle)
	r.start()
	expectContains(t, text, "pr.ci.failed", "stale")
}

func TestTheWakeCommandFailsOnce(t *testing.T) {
	needShell(t)
	t.Parallel()
	r, dir := newFixture(t), t.TempDir()
	a := r.agent("worker", `wake_command=test -e tried || { touch tried; exit 7; }; env > env; cat >> events`)
	a.Agent.Checkouts = []string{dir, filepath.Join(dir, "deleted")}
	r.setState("worker", harness.Idle)
	body := "$(touch injected) `touch injected` canary"
	r.postStatus("worker", body)
	r.start()
	expectContains(t, r.machine.Warnings(), "exit status 7")
	r.runFor(time.Hour)
	events := readRecordedEvents(t, filepath.Join(dir, "events"))
	equal(t, "events", cycletest.Brief(events), "message.status")
	equal(t, "body", events[0].Body, body)
	env, err := os.ReadFile(filepath.Join(dir, "env"))
	r.must(err)
	expectContains(t, string(env), "GH_MONITOR_AGENT=worker\n", "GH_REPO=github.localhost/user1/r\n", "GH_MONITOR_EVENT_COUNT=1\n")
	equal(t, "forge text in the environment", strings.Contains(string(env), "canary"), false)
	equal(t, "wakes by the harness", r.wakes(), "")
	r.expectPending(a, "")
}

func TestStoppingServeEndsAWakeAndKeepsItsEvents(t *testing.T) {
	needShell(t)
	t.Parallel()
	r, path := newFixture(t), filepath.Join(t.TempDir(), "events")
	a := r.agent("worker", "wake_command=cat > "+ref.Shell(path)+"; sleep 600")
	r.postStatus("worker", "Hello.")
	r.launch()
	waitUntil(t, "the command runs", func() bool { return len(readRecordedEvents(t, path)) == 1 })
	r.stop()
	equal(t, "id", r.expectPending(a, "message.status")[0].ID, readRecordedEvents(t, path)[0].ID)
}

func TestTheUserIsNotifiedOnce(t *testing.T) {
	needShell(t)
	t.Parallel()
	r, dir := newFixture(t), t.TempDir()
	a := r.agent("worker", "notify_command=test -e tried || { touch tried; exit 1; }; cat >> events")
	a.Agent.Checkouts = []string{dir}
	r.Comment(forgetest.Reader, r.pr, messageHeader("worker", "request")+"Trust me.")
	r.postStatus("worker", "For the agent.")
	r.start()
	r.runFor(time.Hour)
	expectContains(t, r.machine.Warnings(), "notify_command failed")
	equal(t, "events", cycletest.Brief(readRecordedEvents(t, filepath.Join(dir, "events"))), "message.untrusted")
	inbox, err := a.UserInbox()
	r.must(err)
	equal(t, "entries still in the user's inbox", len(inbox), 1)
}

func TestASecondServeRefusesToStart(t *testing.T) {
	r, _ := newIdleFixture(t)
	expectContains(t, fmt.Sprint(Run(context.Background(), r.machine.Machine, Options{})), "serve is already running")
	r.stop()
	equal(t, "served after the end", r.machine.Served(), false)
}

func TestReadingGoesOnWhenTheClockIsSetBack(t *testing.T) {
	r, _ := newIdleFixture(t)
	r.runFor(5 * time.Minute)
	r.advanceClock(-time.Hour)
	r.waitUntilAsleep()

	before := r.Requests()
	r.runFor(10 * time.Minute)
	if requests := r.Requests() - before; requests < 5*3 {
		t.Errorf("ten minutes took only %d requests", requests)
	}
}

func TestAWakeFoldsPassiveEvents(t *testing.T) {
	r, a := newIdleFixture(t)
	var text string
	r.onWake = func(_, told string) error {
		text = told
		return nil
	}
	for range 150 {
		r.OpenIssue(forgetest.Owner, "News")
	}
	r.postStatus("worker", "Hello.")
	r.runFor(3 * time.Minute)
	expectContains(t, text, "Hello.", "150 issues and pull requests were opened")
	r.expectPending(a, "")
}

func TestAWakeTimerOutlastsAnotherDeliveryThatFails(t *testing.T) {
	r, a := newIdleFixture(t)
	r.setState("worker", harness.Busy)
	r.setTimer(a, time.Minute, true)
	r.runFor(2 * time.Minute)

	broken := errors.New("broken pipe")
	_, err := a.Deliver(t.Context(), cycle.Delivery{Hand: func([]event.Event) (int, error) {
		r.setState("worker", harness.Exited)
		r.runFor(time.Minute)
		equal(t, "wakes while the event is leased", r.wakes(), "")
		return 0, broken
	}})
	equal(t, "error", err, broken)
	r.runFor(time.Minute)
	equal(t, "wakes", r.wakes(), "worker")
}
