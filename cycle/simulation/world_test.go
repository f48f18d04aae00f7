package simulation

import (
	"context"
	"fmt"
	"strings"
	"time"

	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// skewed is a machine's view of the forge's clock. Sleeping passes real time.
type skewed struct {
	*forgetest.Clock
	skew time.Duration
	w    *world
}

func (c *skewed) Now() time.Time { return c.Clock.Now().Add(c.skew) }

func (c *skewed) Sleep(ctx context.Context, d time.Duration) error {
	c.w.scenario.sleeping()
	return c.Clock.Sleep(ctx, d)
}

// scenario is what the shared processes and deliveries leave to the kind of
// history. A world is itself the scenario of messages and watches.
type scenario interface {
	// checkEvent checks an event that is being handed over against the truth.
	checkEvent(*agent, event.Event)
	// noteTaken is told of each event that an agent has taken.
	noteTaken(*agent, event.Event)
	// isMoot reports whether an event that was leased no longer needs delivering.
	isMoot(*agent, event.Event) bool
	// interrupt runs the operation, or something else, while the running process is paused.
	interrupt(gap, operation)
	// sleeping is called when the running process begins to wait out the forge's lag.
	sleeping()
	// beforeRequest is called before the stand-in answers a request.
	beforeRequest(ghtest.Request)
}

// world is the forge, the machines and the agents of one history.
type world struct {
	*history
	*ghtest.World
	record
	scenario scenario

	clock  *forgetest.Clock
	clocks []*skewed
	lag    time.Duration
	// items are where messages go, and pulls what agents watch. One pull request is in both.
	items, pulls []int
	// exchangeIssue, questionIssue and noteIssue are each kept for one kind of exchange.
	exchangeIssue, questionIssue, noteIssue int
	agents                                  []*agent
	// running is the process whose code is running, if any.
	running *process
	// lifts end the faults that are on.
	lifts   []func()
	chatter []forge.Ref
	churn   bool // chatter is edited and deleted between pages
}

var agentIDs = []string{"a", "b", "c", "d", "e"}

// newWorld returns a forge with no items and no agents.
func newWorld(h *history) *world {
	w := &world{history: h, record: record{comments: map[string]*comment{}}}
	w.scenario = w
	w.clock = forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC))
	w.World = ghtest.New(h, w.clock)
	w.lag = pick(h, []time.Duration{30 * time.Second, 5 * time.Second, 0})
	w.Server.Set(func(s *ghtest.Switches) {
		s.ReadLag = w.lag
		s.Unlimited = true
	})
	w.Server.Before(w.onRequest)
	return w
}

// newMessageWorld returns a forge with items, and five agents on two logins and two machines.
func newMessageWorld(h *history) *world {
	w := newWorld(h)
	w.pulls = []int{w.OpenPull(forgetest.Owner, "Pull", "work"), w.OpenPull(forgetest.Writer, "Other", "other")}
	w.items = []int{w.pulls[0], w.OpenIssue(forgetest.Owner, "One"), w.OpenIssue(forgetest.Writer, "Two")}

	logins := []forgetest.User{forgetest.Owner, forgetest.Writer}
	machines := []*cycletest.Machine{w.newMachine(), w.newMachine()}
	for i, id := range agentIDs {
		login := logins[i%2]
		home, other := machines[i/3], machines[1-i/3]
		w.agents = append(w.agents, newAgent(home, id, login))
		other.Roster.Add(string(login), id)
	}
	return w
}

func (w *world) newMachine() *cycletest.Machine {
	clock := &skewed{Clock: w.clock, w: w}
	w.clocks = append(w.clocks, clock)
	m := cycletest.New(w.history, clock, interruptedForge{w.World, w})
	m.Sync = w.sync
	m.Warn = func(error) {}
	return m
}

// tracef adds a line to the trace, with the time on the forge.
func (w *world) tracef(format string, args ...any) {
	w.trace = append(w.trace, w.clock.Now().Format("15:04:05 ")+fmt.Sprintf(format, args...))
}

func (w *world) onRequest(r ghtest.Request) {
	w.checkAuthority(r)
	w.scenario.beforeRequest(r)
}

// beforeRequest edits and deletes chatter between two pages of comments.
func (w *world) beforeRequest(r ghtest.Request) {
	if w.churn && len(w.chatter) >= 2 && strings.HasSuffix(r.Path, "/comments") {
		w.Delete(w.chatter[0])
		w.Edit(forgetest.Reader, w.chatter[1], "On second thoughts.")
		w.chatter = w.chatter[2:]
		w.tally["faults: changes between pages"]++
	}
}
