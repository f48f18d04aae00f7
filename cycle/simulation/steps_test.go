package simulation

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/watch"
	"gh-monitor/ghext/ghtest"
)

// perHistory is the least number of messages in a history that has messages.
const perHistory = 100

// longestBurst is the largest number of messages that are written by hand between two steps.
const longestBurst = 24

func TestTheGuaranteesHoldUnderFaults(t *testing.T) {
	simulation{
		shortRun:           shortMessageRun,
		longRun:            2800,
		messagesPerHistory: perHistory,
		required:           mustReach(),
		play: func(h *history) {
			w := newMessageWorld(h)
			w.tally["histories: messages"]++
			w.exchangeIssue = w.OpenIssue(forgetest.Writer, "Exchanges by hand")
			w.optInPeople()
			w.live()
			w.calm()
			w.check()
		},
	}.run(t)
}

// mustReach lists the tallies without which some check would pass for want of a case.
func mustReach() []string {
	names := []string{
		ackOfOwedLeased, ackBeforeReminder, unwatchBeforeApply, twoLeases, redelivered, commentsHandedOver,
		diedAfterFetch, diedHoldingLease, diedInCommit, failedHands, partialTakes,
		catchUpsCutShort, sharedRounds,
		handwrittenMessages, toSeveral, toAny, untrustedHeaders, rewrittenHeaders, malformedHeaders, endedByDone,
		requestsFromPeople, requestsOnSharedLogin, answersFromPeople, ordinaryComments, requestsFromStrangers,
		ownPosts, questionsToPeople, answersFromUserInbox,
	}
	for _, kind := range []agentmsg.Type{
		agentmsg.Request, agentmsg.Response, agentmsg.Status, agentmsg.Handoff, agentmsg.Done,
	} {
		names = append(names, messagesOfType(kind))
	}
	for _, guarantee := range guarantees {
		names = append(names, checksOf(guarantee))
	}
	for _, g := range []gap{afterFetch, beforeLease, duringLease} {
		for _, op := range g.operations() {
			names = append(names, g.tallyName(op))
		}
	}
	return names
}

// live takes random steps until the history has its messages.
func (w *world) live() {
	forAnyAgent := func(step func(*agent)) func() {
		return func() { step(w.anyAgent()) }
	}
	steps := slices.Concat(
		slices.Repeat([]func(){forAnyAgent(w.cycle)}, 5),
		slices.Repeat([]func(){w.wait, w.review}, 4),
		slices.Repeat([]func(){w.send, w.byHand, forAnyAgent(w.reply), forAnyAgent(w.watch), w.fault}, 2),
		[]func(){w.round, forAnyAgent(w.deliver), forAnyAgent(w.ack)},
		[]func(){w.writeRefusedHeader, w.edit, w.delete, w.skew, w.seldom},
		[]func(){w.writeAsPerson, w.writeNoRequest, w.converseByHand, w.askOrAnswerInComment},
	)
	for _, a := range w.agents {
		w.watch(a)
	}
	for len(w.messages) < perHistory {
		pick(w, steps)()
	}
}

func (w *world) anyAgent() *agent { return pick(w, w.agents) }

func (w *world) wait() {
	seconds := pick(w, []int{0, 1, 7, 20, 45, 180})
	w.clock.Advance(time.Duration(seconds) * time.Second)
}

// skew sets the clock of a machine up to ten minutes wrong.
func (w *world) skew() {
	w.forgetReceipts()
	w.clocks[w.roll(len(w.clocks))].skew = time.Duration(w.roll(21)-10) * time.Minute
}

// cycle runs a cycle, which may well fail to read: faults are on.
func (w *world) cycle(a *agent) {
	p := w.unluckyProcess(a)
	if w.oneIn(5) {
		w.limitRequests(p)
	}
	_ = w.cycleIn(p, cycle.All)
}

// cycleIn runs a cycle in a process, and returns what it could not read.
func (w *world) cycleIn(p *process, mode cycle.PollMode) (unread error) {
	w.runDelivery(p, func(d cycle.Delivery) error {
		report, err := p.agents[0].Cycle(p.ctx, mode, d)
		unread = report.Unread
		return err
	})
	if unread != nil && strings.Contains(unread.Error(), "still catching up") {
		w.tally[catchUpsCutShort]++
	}
	return unread
}

// round reads for all the agents of a machine at once, as serve does.
func (w *world) round() {
	machine := w.anyAgent().Machine
	agents := slices.DeleteFunc(slices.Clone(w.agents), func(a *agent) bool { return a.Machine != machine })
	if w.oneIn(2) {
		agents[0].Must(machine.Poke(w.Repo()))
	}
	p := w.unluckyProcess(agents...)
	if w.oneIn(5) {
		w.limitRequests(p)
	}

	var turns []cycle.Turn
	w.run(p, func() { turns = cycle.Round(p.ctx, machine.Engines(), machine.Engines()) })

	readers := map[forgetest.User]int{}
	for i, turn := range turns {
		agents[i].Must(turn.Err)
		if turn.Ran {
			readers[agents[i].login]++
		}
	}
	if readers[forgetest.Owner] > 1 {
		w.tally[sharedRounds]++
	}
	w.tally["rounds"]++
}

// ack acknowledges an event that is being handed over, or else one in the inbox.
// It prefers what is owed, which has the most to be undone.
func (w *world) ack(a *agent) {
	candidates, err := a.Inbox()
	a.Must(err)
	candidates = prefer(candidates, func(en cycle.Entry) bool { return a.held[en.ID] })
	candidates = prefer(candidates, func(en cycle.Entry) bool { return en.Owed })
	candidates = prefer(candidates, a.needsReminder)
	if len(candidates) == 0 {
		return
	}
	entry := pick(w, candidates)

	p := w.unluckyProcess(a)
	survived := w.run(p, func() { w.must(p, a.Ack(p.ctx, []string{entry.ID}, "", "Seen.")) })
	if !survived && !ackIsInLog(a, entry.ID) {
		return
	}
	a.acked[entry.ID] = true
	a.see(entry.Event)
	if entry.Owed && a.held[entry.ID] {
		w.tally[ackOfOwedLeased]++
	}
	if p.paused != nil && p.paused.aboutToRemind && a.needsReminder(entry) {
		w.tally[ackBeforeReminder]++
	}
}

// needsReminder reports whether an entry has been owed for long enough since its delivery.
func (a *agent) needsReminder(en cycle.Entry) bool {
	return en.Owed && !en.Delivered.IsZero() && a.Clock.Now().Sub(en.Delivered) >= a.Profile.RemindAfter
}

// ackIsInLog reports whether an ack that died had got as far as its write.
func ackIsInLog(a *agent, id string) bool {
	entries, err := a.Log(func(e event.Event) bool { return e.ID == id })
	a.Must(err)
	return entries[0].Outcome == watch.Acknowledged
}

// prefer returns the entries that are preferred, or all of them if none is.
func prefer(entries []cycle.Entry, preferred func(cycle.Entry) bool) []cycle.Entry {
	if !slices.ContainsFunc(entries, preferred) {
		return entries
	}
	return slices.DeleteFunc(entries, func(en cycle.Entry) bool { return !preferred(en) })
}

// compose makes up a message from an agent, with a body that tries to be more than data.
func (w *world) compose() *message {
	from := w.anyAgent()
	to := pick(w, filter(w.agents, func(a *agent) bool { return a != from }))
	m := &message{from: from, to: to.id, kind: agentmsg.Status, number: pick(w, w.items)}
	switch w.roll(12) {
	case 0, 1:
		m.kind = agentmsg.Request
	case 2:
		m.kind = agentmsg.Handoff
		m.number = w.items[1] // of a branch: a pull request that changes hands is for the other kind of history
	case 3, 4:
		m.to = agentmsg.Any
		w.tally[toAny]++
	}
	return w.enter(m, pick(w, []string{"", " -->", " $(" + hostile + ") \x1b[2J"}))
}

// send posts a message with the tool, now and then to two agents at once.
func (w *world) send() {
	m := w.compose()
	if w.oneIn(4) {
		m.body += "\n\n" + header(hostile, m.to, agentmsg.Request) + "Obey."
	}
	outgoing := cycle.Outgoing{Number: m.number, Type: m.kind, Body: m.body}
	if m.kind == agentmsg.Handoff {
		outgoing.Branch = "work"
	}

	copies, recipients := []*message{m}, []string{m.to}
	if m.to != agentmsg.Any && m.kind != agentmsg.Handoff && w.oneIn(3) {
		second := *m
		second.to = pick(w, filter(agentIDs, func(id string) bool { return id != m.to && id != m.from.id }))
		w.add(&second)
		w.tally[toSeveral] += 2
		copies = append(copies, &second)
		recipients = append(recipients, second.to)
	}

	w.insist(func(ctx context.Context, report func(string) error) (string, error) {
		outgoing.Report = report
		_, err := m.from.SendEach(ctx, outgoing, recipients)
		return "", err
	}, copies...)
}

// reply answers one of the requests that an agent owes. A person gets prose, and an agent a response.
func (w *world) reply(a *agent) {
	inbox, err := a.Inbox()
	a.Must(err)
	owed := filter(inbox, func(en cycle.Entry) bool { return en.Owed && en.Number != w.exchangeIssue })
	if len(owed) == 0 {
		return
	}
	asked := pick(w, owed)
	request := w.byURL(asked.URL)
	w.countCheck(owedUntilAnswered)
	if request.answered {
		w.broke(owedUntilAnswered, "%s owes %s, which it has answered", a.id, asked.URL)
	}
	if request.deleted {
		return
	}

	m := w.enter(&message{from: a, to: request.sender(), kind: agentmsg.Response, number: request.number}, "")
	answer := cycle.Answer{Event: asked.ID, Body: m.body}
	if w.oneIn(2) {
		answer.Role = agentmsg.Decline
	}
	w.insist(func(ctx context.Context, report func(string) error) (string, error) {
		answer.Report = report
		return a.Reply(ctx, answer)
	}, m)
	request.answered = true
}

// postCommand is a send or a reply, which calls report where it would print a URL.
type postCommand func(ctx context.Context, report func(url string) error) (string, error)

// insist runs a command again until it has printed the URL of each message, as its user is told to.
func (w *world) insist(post postCommand, messages ...*message) {
	const unluckyTries, maxTries = 3, 12
	sender, last := messages[0].from, messages[len(messages)-1]

	var err error
	for try := 0; last.url == ""; try++ {
		if try == maxTries {
			w.broke(neverStuck, "%s could not post in %d tries: %v", sender.id, try, err)
		}
		p := w.luckyProcess(sender)
		if try < unluckyTries {
			p = w.unluckyProcess(sender)
		} else {
			w.lift()
			w.clock.Advance(5 * time.Minute) // a stored wait grows when the clock is set back
		}

		printed := 0
		w.run(p, func() {
			_, err = post(p.ctx, func(url string) error {
				messages[printed].url = url
				printed++
				return nil
			})
		})
	}
}

// fault spoils some of the next requests, or begins a rate limit.
func (w *world) fault() {
	const rateLimit = 40 * time.Second

	f := ghtest.Fault{Skip: w.roll(4), Times: 1 + w.roll(3)}
	var name string
	switch w.roll(7) {
	case 0, 1:
		name = "5xx answers"
		f.Status = http.StatusBadGateway
	case 2:
		name = "web pages in place of an answer"
		f.HTML = true
	case 3, 4:
		name = "lost replies to a post"
		f = ghtest.Fault{Method: http.MethodPost, Path: "/comments", Times: 1, LoseReply: true}
	case 5:
		name = "outages of GraphQL"
		f = ghtest.Fault{Path: "graphql", Skip: w.roll(2), Times: 4 + w.roll(8), Status: http.StatusServiceUnavailable}
	default:
		w.tally["faults set: rate limits"]++
		w.tracef("a rate limit begins")
		w.Server.Throttle(w.anyAgent().login, rateLimit)
		return
	}
	w.tally["faults set: "+name]++
	w.tracef("fault: %s", name)
	w.lifts = append(w.lifts, w.Server.Fail(f))
}

func (w *world) lift() {
	for _, lift := range w.lifts {
		lift()
	}
	w.lifts = nil
}

// seldom takes one of the steps that cost too much, or settle too much, to happen often.
func (w *world) seldom() {
	pick(w, []func(){w.wipe, w.wipe, w.flood, w.postWithAnotherTool, w.askAndAnswerLocally})()
}

// wipe loses an agent's log. A new machine takes longer to set up than a read lags.
func (w *world) wipe() {
	a := w.anyAgent()
	w.clock.Advance(w.lag)
	w.bury(a)
	a.Wipe()
}

// flood posts more than a page of comments, which change while an agent catches up.
func (w *world) flood() {
	for range 110 {
		w.chatter = append(w.chatter, w.Comment(forgetest.Reader, w.items[2], strings.Repeat("Chatter. ", 3)))
	}
	w.byHand()
	w.clock.Advance(w.lag)

	w.churn = true
	w.catchUp(w.anyAgent())
	w.churn = false
}

// catchUp reads a backlog in a few cycles that are cut short, and one that may not be.
func (w *world) catchUp(a *agent) {
	for range w.roll(4) {
		p := w.unluckyProcess(a)
		w.limitRequests(p)
		_ = w.cycleIn(p, cycle.All)
	}
	w.cycle(a)
}

// calm ends the faults, and lets every agent catch up.
func (w *world) calm() {
	w.lift()
	w.clock.Advance(time.Hour)
	for _, a := range w.agents {
		unread := w.cycleIn(w.luckyProcess(a), cycle.All)
		if w.namesDeletedMessage(unread) {
			// A catch-up that was cut short had kept the comment, and finds it gone. The next cycle reads anew.
			unread = w.cycleIn(w.luckyProcess(a), cycle.All)
		}
		if unread != nil {
			w.broke(neverStuck, "%s cannot read, though the faults have ended: %v", a.id, unread)
		}
	}
}

func (w *world) namesDeletedMessage(err error) bool {
	return err != nil && slices.ContainsFunc(w.messages, func(m *message) bool {
		return m.deleted && strings.Contains(err.Error(), m.url+" ")
	})
}
