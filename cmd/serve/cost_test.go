package serve

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

// workload sets agents up and returns what happens in each minute, and how many
// events that makes for all of them in all.
type workload func(r *fixture, agents []*cycletest.Agent) (minute func(n int), events int)

const minutes = 30

func openPulls(r *fixture, n int) (pulls []int) {
	for i := range n {
		pulls = append(pulls, r.OpenPull(forgetest.Owner, "Work", fmt.Sprint("work", i)))
	}
	return pulls
}

// pullActivity comments on one pull request in each minute, and fails another's check in each tenth.
func pullActivity(r *fixture, pulls []int) func(int) {
	return func(n int) {
		if r.Comment(forgetest.Reviewer, pulls[n%len(pulls)], "A remark."); n%10 == 0 {
			r.SetCheck(pulls[n/10], "test", forge.CheckFailed)
		}
	}
}

var workloads = map[string]workload{
	"idle": func(*fixture, []*cycletest.Agent) (func(int), int) { return func(int) {}, 0 },
	"a message a minute": func(r *fixture, agents []*cycletest.Agent) (func(int), int) {
		return func(n int) { r.postStatus(agents[n%len(agents)].Agent.ID, "Hello.") }, minutes
	},
	"bursts for everyone": func(r *fixture, agents []*cycletest.Agent) (func(int), int) {
		return func(n int) {
			for i := 0; i < 10 && n%5 == 0; i++ {
				r.postStatus(agents[i%len(agents)].Agent.ID, "Hello.")
			}
		}, minutes / 5 * 10
	},
	"broadcasts": func(r *fixture, agents []*cycletest.Agent) (func(int), int) {
		return func(int) { r.postStatus("any", "Hello.") }, minutes * len(agents)
	},
	"all watch the same pull requests": func(r *fixture, agents []*cycletest.Agent) (func(int), int) {
		pulls := openPulls(r, 3)
		for _, a := range agents {
			for _, number := range pulls {
				r.subscribe(a, number)
			}
			r.clock.Advance(3 * time.Second)
		}
		return pullActivity(r, pulls), (minutes + 3) * len(agents)
	},
	"each watches its own pull request": func(r *fixture, agents []*cycletest.Agent) (func(int), int) {
		pulls := openPulls(r, 10)
		for i, number := range pulls {
			r.subscribe(agents[i%len(agents)], number)
			r.clock.Advance(3 * time.Second)
		}
		return pullActivity(r, pulls), minutes + 3
	},
	"all watch a workflow": func(r *fixture, agents []*cycletest.Agent) (func(int), int) {
		r.AddWorkflow("ci.yml", "CI")
		for _, a := range agents {
			r.watch(a, cycle.WatchRequest{Subject: ref.Ref{Repo: r.Repo(), Run: forge.RunTarget{Workflow: "ci.yml"}}, Keep: true})
			r.clock.Advance(3 * time.Second)
		}
		var run *ghtest.Run
		return func(n int) {
			switch n % 10 {
			case 0:
				run = r.StartRun(ghtest.RunSpec{Jobs: []string{"test"}})
			case 3:
				run.Finish("failure")
			}
		}, 3 * len(agents)
	},
}

// countRequests counts from the agents' first look at the repository.
func countRequests(t *testing.T, size int, load workload) (requests, charged int) {
	r := newFixture(t)
	var agents []*cycletest.Agent
	for i := range size {
		agents = append(agents, r.agent(fmt.Sprint("agent-", i)))
	}
	minute, want := load(r, agents)
	r.clock.Advance(2 * time.Minute)
	requests, charged = r.Requests(), r.Server.Charged()
	r.start()
	for n := range minutes {
		minute(n)
		r.runFor(time.Minute)
	}
	r.runFor(6 * time.Minute)
	got := 0
	for _, a := range agents {
		got += len(drain(a))
	}
	equal(t, fmt.Sprint("events of ", size, " agents"), got, want)
	equal(t, "warnings", r.machine.Warnings(), "")
	return r.Requests() - requests, r.Server.Charged() - charged
}

func TestTenAgentsCostWhatOneDoes(t *testing.T) {
	for name, load := range workloads {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			one, oneCharged := countRequests(t, 1, load)
			ten, tenCharged := countRequests(t, 10, load)
			t.Logf("requests %d and %d, charged %d and %d", one, ten, oneCharged, tenCharged)
			if ten*10 > one*12 || tenCharged*10 > oneCharged*12 {
				t.Error("ten agents cost more than 1.2 times one")
			}
		})
	}
}

func TestAnOutageIsAskedAboutOnceForAll(t *testing.T) {
	t.Parallel()
	requests := func(size int) int {
		r := newFixture(t)
		for i := range size {
			r.agent(fmt.Sprint("agent-", i))
		}
		r.start()
		r.Server.Fail(ghtest.Fault{Status: 502})
		before := r.Requests()
		r.runFor(10 * time.Minute)
		expectContains(t, r.machine.Warnings(), "agent-0 on user1/r: ", "502")
		return r.Requests() - before
	}
	equal(t, "requests of ten agents", requests(10), requests(1))
}

func TestTenAgentsWithTwentyPullRequestsEachTakeEightRequests(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	var agents []*cycletest.Agent
	for i, number := range openPulls(r, 200) {
		if i%20 == 0 {
			agents = append(agents, r.agent(fmt.Sprint("agent-", i)))
		}
		r.subscribe(agents[i/20], number)
	}
	r.clock.Advance(5 * time.Minute) // so that one read of their reviews is the last
	r.round(agents...)

	sweeps := 0
	r.Server.Before(func(req ghtest.Request) {
		if strings.Contains(req.Path, "graphql") {
			sweeps++
		}
	})
	r.clock.Advance(5 * time.Minute)
	r.round(agents...)
	equal(t, "requests for pull requests", sweeps, 8)
}
