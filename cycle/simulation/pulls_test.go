package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

func TestPullRequestNoticesMatchTheModel(t *testing.T) {
	simulation{
		shortRun: shortPullRun,
		longRun:  200,
		required: requiredPullTallies(),
		play: func(h *history) {
			pulls := newPullHistory(h)
			pulls.live()
			pulls.calm()
			pulls.checkSmallAuthority()
		},
	}.run(t)
}

const (
	stepsPerPullHistory = 250
	// longestPollGap is longer than any gap between two reads of a pull request that docs/watches.md lists.
	longestPollGap = 6 * time.Minute
)

// The tallies that a run must reach, beside a required notice of each type.
const (
	goodReads          = "pull request reads: good"
	goodScheduledReads = "pull request reads: good, and begun by the schedule"
	changesWithinReads = "pull request reads: with a change between two requests"
	staleNotices       = "notices about a replaced commit"
	requiredEdits      = "required notices: pr.new.comment, of an edit"
)

func requiredNotices(kind event.Type) string { return "required notices: " + string(kind) }

func requiredPullTallies() []string {
	names := []string{goodReads, goodScheduledReads, changesWithinReads, staleNotices, requiredEdits}
	for _, kind := range keptWatch.types {
		names = append(names, requiredNotices(kind))
	}
	return names
}

// pullHistory is a history in which three agents follow two pull requests at a time.
type pullHistory struct {
	*world
	protected bool
	styles    map[*agent]followStyle
	// current holds the pull requests that have not been merged.
	current        []*pullRequest
	followers      []*follower
	commentsByText map[string]*pullComment
	takenIDs       map[takenID]bool
	// justTaken holds the notices that have been taken since the last tryGoodCycle began.
	justTaken []event.Event
}

func newPullHistory(base *history) *pullHistory {
	h := &pullHistory{
		world:          newWorld(base),
		protected:      base.oneIn(2),
		styles:         map[*agent]followStyle{},
		commentsByText: map[string]*pullComment{},
		takenIDs:       map[takenID]bool{},
	}
	h.scenario = h
	h.tally["histories: pull requests"]++
	if h.protected {
		h.SetRuleset(ghtest.Rules{Checks: []string{requiredCheck}, Approvals: 1})
	}

	// One machine, so that a round shares its reads between agents that know different things.
	machine := h.newMachine()
	h.skew()
	for i, style := range []followStyle{fullSubscription, defaultSubscription, keptWatch} {
		a := newAgent(machine, agentIDs[i], pick(h, []forgetest.User{forgetest.Owner, forgetest.Owner, forgetest.Writer}))
		a.Set(style.settings...)
		h.styles[a] = style
		h.agents = append(h.agents, a)
	}
	h.tracef("lag %v, protected %t", h.lag, h.protected)

	h.current = append(h.current, h.openPull())
	h.current = append(h.current, h.openPull())
	h.clock.Advance(h.lag)
	for _, f := range h.followers {
		h.follow(f)
	}
	return h
}

// live takes random steps.
func (h *pullHistory) live() {
	steps := slices.Concat(
		slices.Repeat([]func(){h.changeAnyPull}, 16),
		slices.Repeat([]func(){h.wait}, 6),
		slices.Repeat([]func(){func() { h.cycle(h.anyAgent()) }}, 4),
		slices.Repeat([]func(){h.readTwice, h.fault, h.followAgain}, 2),
		[]func(){
			func() { h.tryGoodCycle(h.anyAgent(), cycle.All) },
			func() { h.deliver(h.anyAgent()) },
			h.round, h.readWhenDue, h.endOrReopen, h.replyAsAgent, h.loseOnlyApproval,
		},
	)
	for range stepsPerPullHistory {
		pick(h, steps)()
	}
}

// calm ends the faults, and lets every agent read all that still holds for long enough.
func (h *pullHistory) calm() {
	h.lift()
	for range 2 {
		h.clock.Advance(stuckAfter)
		for _, a := range h.agents {
			if !h.tryGoodCycle(a, cycle.All) {
				h.broke(neverStuck, "%s cannot read, though the faults have ended", a.id)
			}
		}
	}
}

// wrong fails the history for a missed, repeated or false notice.
func (h *pullHistory) wrong(problem, format string, args ...any) {
	h.Fatalf("%s: %s", problem, fmt.Sprintf(format, args...))
}

func (h *pullHistory) view(p *pullRequest) pullView {
	return pullView{pullRequest: p, now: h.clock.Now(), shown: h.clock.Now().Add(-h.lag)}
}

func (h *pullHistory) followerOf(a *agent, number int) *follower {
	for _, f := range h.followers {
		if f.agent == a && f.pull.number == number {
			return f
		}
	}
	return nil
}

// activeFollowers lists the followers of some agents whose watches have not been seen to end.
func (h *pullHistory) activeFollowers(agents ...*agent) []*follower {
	return filter(h.followers, func(f *follower) bool { return f.watching && slices.Contains(agents, f.agent) })
}

// conditionsFor lists what a read would show a follower now. The agent's own replies are left out.
func (h *pullHistory) conditionsFor(f *follower) []condition {
	return filter(h.view(f.pull).conditions(), func(c condition) bool {
		return c.comment == nil || c.comment.agent != f.agent
	})
}

// beforeRequest tells the model of each query for pull requests. It may first change one,
// since a read takes several requests and can show parts of two states.
func (h *pullHistory) beforeRequest(r ghtest.Request) {
	if !strings.Contains(r.Body, "query Pulls(") {
		return
	}
	if h.running.unlucky && h.oneIn(8) {
		h.tally[changesWithinReads]++
		h.changeAnyPull()
	}
	for _, f := range h.activeFollowers(h.running.agents...) {
		h.tracef("%s may read #%d", f.agent.id, f.pull.number)
		f.noteRead(h.conditionsFor(f))
	}
}

// interrupt changes a pull request, or runs another delivery or cycle of the same agent.
func (h *pullHistory) interrupt(g gap, _ operation) {
	switch a := pick(h, h.running.agents); {
	case h.oneIn(2):
		h.changeAnyPull()
	case g == duringLease && h.oneIn(2):
		h.running.interruptedBy = append(h.running.interruptedBy, a)
		h.cycle(a)
	default:
		h.running.interruptedBy = append(h.running.interruptedBy, a)
		h.deliver(a)
	}
}

// tryGoodCycle runs a cycle whose process is left alone, and reports whether it read everything.
// If so, it checks that all has been reported that must be.
func (h *pullHistory) tryGoodCycle(a *agent, mode cycle.PollMode) bool {
	followers := h.activeFollowers(a)
	began := h.clock.Now()
	h.justTaken = nil
	unread := h.cycleIn(h.luckyProcess(a), mode)
	h.tracef("%s ends a cycle: %v", a.id, unread)

	// If it has waited to try again, the model does not know which moment it saw.
	if unread != nil || !h.clock.Now().Equal(began) {
		return false
	}
	for _, e := range h.justTaken {
		h.checkUpToDate(h.followerOf(a, e.Number), e)
	}
	a.hadUnfinishedDelivery = false
	for _, f := range followers {
		if f.watching {
			h.checkGoodRead(f)
		} else {
			h.countLastNotice(f)
		}
	}
	return true
}

// countLastNotice counts the notice that has just ended a watch as required, unless the pull request is open again.
func (h *pullHistory) countLastNotice(f *follower) {
	for _, c := range h.conditionsFor(f) {
		if c.kind == event.Merged || c.kind == event.Closed {
			h.tally[requiredNotices(c.kind)]++
		}
	}
}

func (h *pullHistory) checkGoodRead(f *follower) {
	h.tally[goodReads]++
	h.countCheck(nothingLost)

	conditions := h.conditionsFor(f)
	f.noteRead(conditions) // it had to read, even if it has sent no request
	reported, missed := f.noteGoodRead(conditions, h.clock.Now())
	if len(missed) > 0 {
		h.wrong(missedNotice, "%s was not told of %v on #%d", f.agent.id, missed, f.pull.number)
	}
	for _, c := range reported {
		h.tally[requiredNotices(c.kind)]++
		if c.comment != nil && c.wait > 0 {
			h.tally[requiredEdits]++
		}
	}
}

// readTwice lets an agent read, and read again once what it saw has settled. It mostly ends the faults first.
func (h *pullHistory) readTwice() {
	a := h.anyAgent()
	if !h.oneIn(4) {
		h.lift()
	}
	h.tryGoodCycle(a, cycle.All)
	h.clock.Advance(settle)
	h.tryGoodCycle(a, cycle.All)
}

// readWhenDue waits until every pull request is due, so that a cycle which goes by the schedule must read them all.
func (h *pullHistory) readWhenDue() {
	h.lift()
	h.clock.Advance(pick(h, []time.Duration{longestPollGap, stuckAfter}))
	if h.tryGoodCycle(h.anyAgent(), cycle.Due) {
		h.tally[goodScheduledReads]++
	}
}

// loseOnlyApproval dismisses a pull request's first review after an agent has seen it, which chance seldom does.
func (h *pullHistory) loseOnlyApproval() {
	a, p := h.anyAgent(), pick(h, h.current)
	if len(p.reviews) > 0 || h.isClosed(p) {
		return
	}
	h.reviewAs(p, forgetest.Reviewer, forgetest.Approve)
	h.clock.Advance(h.lag)
	h.tryGoodCycle(a, cycle.All)
	h.dismissReview(p)
	for _, wait := range []time.Duration{h.lag, settle} {
		h.clock.Advance(wait)
		h.tryGoodCycle(a, cycle.All)
	}
}

// followAgain makes a watch for one of the agents that lack one on an open pull request.
func (h *pullHistory) followAgain() {
	idle := filter(h.followers, func(f *follower) bool {
		isOpen := f.pull.stateAt(h.clock.Now()) == forge.PullOpen
		return !f.watching && isOpen
	})
	if len(idle) == 0 {
		return
	}
	f := pick(h, idle)
	h.clock.Advance(h.lag)
	// What its last watch has left undelivered must not be taken for the new one's.
	if h.tryGoodCycle(f.agent, cycle.All) {
		h.follow(f)
	}
}

func (h *pullHistory) follow(f *follower) {
	request := cycle.WatchRequest{Subject: ref.Ref{Repo: h.Repo(), Number: f.pull.number}, Subscribe: true}
	if !f.style.subscribes {
		request = cycle.WatchRequest{Subject: request.Subject, On: []string{"pr.*"}, Keep: true}
	}

	h.lift()
	f.noteGap()
	before := h.conditionsFor(f)
	f.noteRead(before)
	p := h.luckyProcess(f.agent)
	h.run(p, func() {
		_, err := f.agent.Watch(p.ctx, request)
		h.must(p, err)
	})

	after := h.conditionsFor(f)
	f.noteRead(after)
	f.noteStart(before, after)
	h.tracef("%s follows #%d", f.agent.id, f.pull.number)
}
