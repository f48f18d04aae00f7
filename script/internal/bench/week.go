package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

const (
	weekDays = 7
	// postInterval is the time between two requests of the week.
	postInterval = 10 * time.Minute
	// postsPerMerge is how many requests come between two merges.
	postsPerMerge = 12
	// maxHeapGrowthKiB allows for noise. It is what a leak of 57 bytes for each request comes to in four days.
	maxHeapGrowthKiB = 32
)

// weekSettings are those of the agent that serve wakes.
var weekSettings = []string{"wake_command=cat >/dev/null", "max_wakes=60"}

// week measures what serve holds after each of seven simulated days. Every ten minutes, one of
// five subscribed pull requests gets a request and a person's comment, and the agent is woken.
// Every two hours the oldest is merged and a new one is followed, so the amount of open work stays the same.
//
// serve has a process to itself. The stand-in, and the agent's answers, are in this one.
func week(b *bench) {
	s := newSimulation(b)
	pulls := openPulls(s, 5)
	a := s.machine.Agent(agentID, agentLogin, weekSettings...)
	subscribe(a, pulls...)

	began := s.clock.Now()
	posted, answered := 0, 0
	logKiB := make([]int, weekDays)
	days := s.serveInChild(b, func() {
		elapsed := s.clock.Now().Sub(began)
		if elapsed < time.Duration(posted)*postInterval || elapsed >= weekDays*ref.Day {
			return
		}
		answered += answerAll(a)

		if posted%postsPerMerge == 0 {
			s.Merge(pulls[0])
			opened := s.OpenPull(peerLogin, "Another change", fmt.Sprint("later-", posted))
			subscribe(a, opened)
			pulls = append(pulls[1:], opened)
		}

		number := pulls[posted%len(pulls)]
		s.Comment(peerLogin, number, message(agentID, "request", posted))
		s.Comment(forgetest.Reviewer, number, fmt.Sprint("Remark ", posted))
		posted++

		today := elapsed / ref.Day
		logKiB[today] = max(logKiB[today], b.fileSize(journal.Path(a.Dir()))>>10)
	})

	answered += answerAll(a)
	if want := int(weekDays * ref.Day / postInterval); answered != want || len(days) != weekDays {
		b.Fatalf("the agent was woken for %d of %d requests, in %d days", answered, want, len(days))
	}

	var heapKiB, goroutines, files []int
	for _, day := range days {
		heapKiB = append(heapKiB, day.HeapKiB)
		goroutines = append(goroutines, day.Goroutines)
		files = append(files, day.OpenFiles)
	}
	b.check("Live heap of serve alone by day, KiB", fmt.Sprintf("grows by at most %d KiB", maxHeapGrowthKiB),
		growth(heapKiB) <= maxHeapGrowthKiB, "%v", heapKiB)
	b.check("Its goroutines by day", "no growth", growth(goroutines) <= 0, "%v", goroutines)
	b.check("Its open files by day", "no growth", growth(files) <= 0, "%v", files)
	b.check("Largest log by day, KiB", "grows by at most a fifth", growth(logKiB) <= slices.Max(logKiB[1:3])/5, "%v", logKiB)
}

// growth returns how far the highest figure of a week's last two days is above that of
// its second and third. The first day is left out, since caches fill during it.
func growth(days []int) int { return slices.Max(days[5:]) - slices.Max(days[1:3]) }

// serveInChild runs serve for a week in another process, on the simulation's clock and state.
// It calls whenIdle each time that serve has nothing to do, and returns serve's usage by day.
func (s simulation) serveInChild(b *bench, whenIdle func()) (days []usage) {
	self, err := os.Executable()
	b.must(err)
	child := exec.Command(self, serveFlag)
	child.Stderr = os.Stderr
	stdin, err := child.StdinPipe()
	b.must(err)
	stdout, err := child.StdoutPipe()
	b.must(err)
	b.must(child.Start())
	b.Cleanup(func() { _ = child.Process.Kill() })

	toChild, fromChild := json.NewEncoder(stdin), json.NewDecoder(stdout)
	b.must(toChild.Encode(childSetup{
		Repo: s.Repo(), Proxy: s.Server.URL, Token: s.Server.Token(agentLogin),
		StateDir: s.machine.StateDir, CacheDir: s.machine.CacheDir, Now: s.clock.Now(),
	}))
	for {
		var request sleepRequest
		err := fromChild.Decode(&request)
		if errors.Is(err, io.EOF) {
			break
		}
		b.must(err)

		if request.Usage != nil {
			days = append(days, *request.Usage)
		}
		s.clock.Advance(request.Duration)
		if request.Idle {
			whenIdle()
		}
		b.must(toChild.Encode(s.clock.Now()))
	}
	b.must(child.Wait())
	return days
}

// answerAll acknowledges the requests that have been delivered to the agent, and counts them.
func answerAll(a *cycletest.Agent) (answered int) {
	inbox, err := a.Inbox()
	a.Must(err)
	for _, entry := range inbox {
		if entry.Owed && !entry.Delivered.IsZero() {
			a.Must(a.Ack(context.Background(), []string{entry.ID}, watch.Fixed, "Done."))
			answered++
		}
	}
	return answered
}
