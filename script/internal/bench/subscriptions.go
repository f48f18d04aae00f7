package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// sweepInterval is long enough for every source to be due again.
const sweepInterval = 10 * time.Minute

// longThread counts the requests of the cycle that delivers one new comment on a
// subscribed pull request that has 3,000. Reading them all again would take 30 pages.
func longThread(b *bench) {
	const earlierComments = 3000

	s := newSimulation(b)
	number := s.OpenPull(peerLogin, "A long debate", "debate")
	for i := range earlierComments {
		s.clock.Advance(time.Minute)
		s.Comment(forgetest.Reviewer, number, prose(i))
	}
	a := s.machine.Agent(agentID, agentLogin, "settle=0s")
	subscribe(a, number)
	for range 3 {
		s.clock.Advance(sweepInterval)
		a.Tick()
	}

	comment := s.Comment(forgetest.Reviewer, number, "One more thing: please rename the flag.")
	s.clock.Advance(sweepInterval)
	before := s.Requests()
	events := a.Tick()
	requests := s.Requests() - before

	if len(events) != 1 || events[0].Type != event.NewComment || events[0].URL != comment.URL {
		b.Fatalf("expected only the comment %s, and got: %s", comment.URL, cycletest.Brief(events))
	}
	b.check("The cycle that delivers it, feeds included", "at most 6", requests <= 6, "%d requests", requests)
}

// fleetSweep counts the requests of serve's round for ten agents with 20 pull
// requests each. It should cost what one agent with all 200 does.
func fleetSweep(b *bench) {
	const agentCount, pullsEach = 10, 20

	s := newSimulation(b)
	pulls := openPulls(s, agentCount*pullsEach)
	for _, number := range pulls {
		s.SetCheck(number, "test", forge.CheckPending)
	}
	shares := slices.Collect(slices.Chunk(pulls, pullsEach))
	var agents []*cycletest.Agent
	for i, share := range shares {
		a := s.machine.Agent(fmt.Sprint(agentID, i), agentLogin, "settle=0s", "notify_ci_success=true")
		subscribe(a, share...)
		agents = append(agents, a)
	}
	for range 3 {
		s.round(b, agents)
	}

	// changeChecks gives every check a new state, and counts the one round that must notice them all.
	changeChecks := func(state forge.CheckState, notice event.Type) (feeds, others int) {
		for _, number := range pulls {
			s.SetCheck(number, "test", state)
		}
		feeds, others = s.round(b, agents)
		for i, a := range agents {
			b.expectNotices(a, notice, shares[i])
		}
		return feeds, others
	}

	feeds, others := changeChecks(forge.CheckPassed, event.CIPassed)
	b.check("10 agents with 20 subscriptions each", "at most 8", others <= 8,
		"%d requests, beside %d for the feeds", others, feeds)

	// A notice of failure says why the check failed, which takes a request of its own.
	_, others = changeChecks(forge.CheckFailed, event.CIFailed)
	b.report("The same when all 200 fail at once", "%d requests", others)
}

// expectNotices fails unless the agent has one notice waiting for each of the pull
// requests, and none of that type for another. It reads nothing new.
func (b *bench) expectNotices(a *cycletest.Agent, notice event.Type, pulls []int) {
	events, unread := a.Try(cycle.None)
	b.must(unread)

	var noticed []int
	for _, e := range eventsOfType(events, notice) {
		noticed = append(noticed, e.Number)
	}
	slices.Sort(noticed)
	if !slices.Equal(noticed, pulls) {
		b.Fatalf("%s follows %v, and got %s for %v", a.Agent.ID, pulls, notice, noticed)
	}
}

// round lets every source fall due, and reads for all the agents at once, as serve
// does. It returns how many requests went to the feeds, and how many elsewhere.
func (s simulation) round(b *bench, agents []*cycletest.Agent) (feeds, others int) {
	var engines []*cycle.Engine
	for _, a := range agents {
		engines = append(engines, a.Engine)
	}

	s.clock.Advance(sweepInterval)
	s.Server.ResetLog()
	for i, turn := range cycle.Round(context.Background(), engines, engines) {
		b.must(turn.Err)
		b.must(turn.Unread)
		if !turn.Ran {
			b.Fatalf("nothing was read for %s", engines[i].Agent.ID)
		}
	}

	for _, request := range s.Server.Log() {
		if isFeedRead(request, s.Repo()) {
			feeds++
		} else {
			others++
		}
	}
	return feeds, others
}

// isFeedRead reports whether a request lists a repository's items, comments or inline comments.
func isFeedRead(r ghtest.Request, repo forge.Repo) bool {
	path := strings.TrimPrefix(r.Path, "/repos/"+repo.Path())
	return r.Method == http.MethodGet && slices.Contains([]string{"/issues", "/issues/comments", "/pulls/comments"}, path)
}
