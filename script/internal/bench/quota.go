package main

import (
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// oneMessage counts the quota that one new request costs, up to the time when the cycle is free again.
func oneMessage(b *bench) {
	w, clock := quietGitHub(b, 2*time.Hour)
	clock.SetBack(time.Hour)
	u := newUser(b, w).caughtUp()

	before := w.Server.Charged()
	comment := w.Comment(peerLogin, 1, message(agentID, "request", 1))
	output := u.Must(u.cycle())
	if !strings.Contains(output, comment.URL) || len(w.Eyes(comment)) != 1 {
		b.Fatalf("the message was not delivered and marked")
	}
	charged := w.Server.Charged() - before
	b.check("The cycle that delivers it, 👀 included", "at most 5", charged <= 5, "%d charged", charged)

	idleCycle := b.idleRun(u.Shell, u.cycle)
	for minutes := 59; minutes > 50; minutes-- {
		clock.SetBack(time.Duration(minutes) * time.Minute)
		idleCycle()
	}
	b.report("With the idle cycles of the next minutes", "%d charged", w.Server.Charged()-before)
}

// sweep counts the requests with which one agent checks 200 subscribed pull requests.
func sweep(b *bench) {
	s := newSimulation(b)
	pulls := openPulls(s, 200)
	for _, number := range pulls {
		s.SetCheck(number, "test", forge.CheckPending)
	}
	a := s.machine.Agent(agentID, agentLogin, "max_subscriptions=200", "settle=0s")

	// threeCycles returns the cost of the last of three cycles, and the events of them all.
	threeCycles := func() (requests, charged, events int) {
		var requestsBefore, chargedBefore int
		for range 3 {
			s.clock.Advance(sweepInterval)
			requestsBefore, chargedBefore = s.Requests(), s.Server.Charged()
			events += len(a.Tick())
		}
		return s.Requests() - requestsBefore, s.Server.Charged() - chargedBefore, events
	}
	feedRequests, _, _ := threeCycles()
	subscribe(a, pulls...)
	allRequests, charged, _ := threeCycles()

	// A sweep that is cheap because it sees nothing must not pass.
	for _, number := range pulls {
		s.SetCheck(number, "test", forge.CheckFailed)
	}
	_, _, events := threeCycles()
	if events != len(pulls) {
		b.Fatalf("%d of %d failed checks were reported", events, len(pulls))
	}

	requests := allRequests - feedRequests
	b.check("200 subscriptions", "at most 8", requests <= 8,
		"%d requests, %d points, beside %d free ones for the feeds", requests, charged, feedRequests)
}
