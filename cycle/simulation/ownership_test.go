package simulation

import (
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

func TestNoWorkIsStrandedUnderFaults(t *testing.T) {
	simulation{
		shortRun:           shortOwnershipRun,
		longRun:            120,
		messagesPerHistory: perHistory,
		required:           ownershipMustReach(),
		play: func(h *history) {
			team := newTeam(newMessageWorld(h))
			team.tally["histories: ownership"]++
			team.live()
			team.calm()
			team.check()
		},
	}.run(t)
}

// The tallies that the routine run must reach, beside each kind of post.
const (
	exclusiveRequests = "messages, also counted by type: exclusive requests"
	reassignments     = "requests sent anew"
	claimsWon         = "claims won"
	claimsLost        = "claims lost"
	claimRaces        = "claims posted while an earlier one was hidden"
	claimsReleased    = "claims released by a stop"
	pullsTakenOver    = "pull requests taken over"
	cleanStops        = "clean stops"
	diedForGood       = "agents that died"
	cameBack          = "agents that came back from a stop"
	overlaps          = "commands in a gap of another agent's"
	toldWithdrawn     = "withdrawals handed over"
	toldAbandoned     = "abandonments handed over"
	toldOfHolder      = "overdue notices that name a holder"
	endedWithNobody   = "requests that ended with no live agent to owe them"
	endedWithHuman    = "requests that ended in the human's inbox"
)

// ownershipMustReach is mustReach for this kind of history.
func ownershipMustReach() []string {
	names := []string{
		exclusiveRequests, reassignments, claimsWon, claimsLost, claimRaces, claimsReleased, pullsTakenOver,
		cleanStops, diedForGood, cameBack, overlaps,
		toldWithdrawn, toldAbandoned, toldOfHolder, endedWithNobody, endedWithHuman,
	}
	for _, kind := range []postKind{asking, result, decline, question, answer, claim, working, cancel, abandon, done} {
		names = append(names, kind.tallyName())
	}
	return names
}

const (
	longestEstimate = 3 * time.Hour
	// maxReminders is how often an owed request is delivered again before the human is told.
	maxReminders = 3
	// maxClockError is how far skew can move a machine's clock between two readings.
	maxClockError = 20*time.Minute + time.Second
)

// team is a history in which work changes hands, and agents come and go.
type team struct {
	*world
	ledger
	// gone holds the agents that have stopped or died, and so run no command.
	gone map[*agent]bool
	// commands holds what each agent is in the middle of, through all of its tries.
	commands map[*agent]*command
	// taken holds the events that each agent has taken, in order.
	taken map[*agent][]takenEvent
	// lastStop is when each agent last began to stop.
	lastStop map[*agent]time.Time
	// sideIssues are those that were opened for one exchange, beside the items.
	sideIssues []int
	// bodies counts the texts that have been made up.
	bodies int
}

// takenEvent is an event with the time, on the forge's clock, at which it was taken.
type takenEvent struct {
	event.Event
	at time.Time
}

func newTeam(w *world) *team {
	t := &team{
		world:    w,
		ledger:   ledger{postsByURL: map[string]*post{}},
		gone:     map[*agent]bool{},
		commands: map[*agent]*command{},
		taken:    map[*agent][]takenEvent{},
		lastStop: map[*agent]time.Time{},
	}
	w.scenario = t
	for _, a := range w.agents {
		a.Set("remind_after=10m")
		t.catchUp(a) // a first cycle leaves out what is over, which a later one may not
	}
	return t
}

// live takes random steps until the history has its messages.
func (t *team) live() {
	forLiveAgent := func(step func(*agent)) func() {
		return func() { step(pick(t.world, t.liveAgents())) }
	}
	steps := slices.Concat(
		slices.Repeat([]func(){forLiveAgent(t.work)}, 10),
		slices.Repeat([]func(){forLiveAgent(t.ask), t.comeBack}, 4),
		slices.Repeat([]func(){forLiveAgent(t.leave), t.wait, t.waitLong, t.fault}, 3),
		slices.Repeat([]func(){t.attendToQuestion}, 2),
		[]func(){forLiveAgent(t.cancel), t.race, t.askOneWhoStops, t.round, t.skew},
	)
	for len(t.posts) < perHistory {
		pick(t.world, steps)()
	}
}

func (t *team) liveAgents() []*agent {
	return slices.DeleteFunc(slices.Clone(t.agents), func(a *agent) bool { return t.gone[a] })
}

// waitLong passes enough time for reminders, overdue notices or estimates.
func (t *team) waitLong() {
	t.clock.Advance(pick(t.world, []time.Duration{15 * time.Minute, 70 * time.Minute}))
}

// idleAgents lists the live agents for which the running process does not act.
func (t *team) idleAgents() []*agent {
	return slices.DeleteFunc(t.liveAgents(), func(a *agent) bool { return slices.Contains(t.running.agents, a) })
}

// interrupt lets another agent act. What an agent's own commands do to each other
// is for the other kind of history.
func (t *team) interrupt(gap, operation) {
	idle := t.idleAgents()
	if len(idle) == 0 || !t.oneIn(3) {
		return
	}
	t.tally[overlaps]++
	step := pick(t.world, []func(*agent){t.act, t.act, t.act, t.act, t.ask, t.cancel, t.leave})
	step(pick(t.world, idle))
}

// sleeping lets a rival claim a request while the first claim waits for its verdict.
func (t *team) sleeping() {
	p := t.running
	c := t.commands[p.agents[0]]
	if c == nil || c.posts[0] != claim || p.paused != nil {
		return
	}
	rivals := slices.DeleteFunc(t.idleAgents(), func(a *agent) bool { return !c.request.isFor(a) })
	if len(rivals) > 0 && t.oneIn(2) {
		t.claim(pick(t.world, rivals), c.request)
	}
}

// catchUp runs a cycle to which nothing happens.
func (t *team) catchUp(a *agent) {
	a.Must(t.cycleIn(t.luckyProcess(a), cycle.All))
}

// calm ends the faults, and lets the live agents run on for longer than any
// estimate, and for all reminders. They answer nothing more.
func (t *team) calm() {
	t.lift()
	for range maxReminders + 2 {
		t.clock.Advance(longestEstimate)
		for _, a := range t.liveAgents() {
			t.catchUp(a)
		}
	}
}
