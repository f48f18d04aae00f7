package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// lifeStep is one thing that happens to a pull request, and the type of the one
// event that should start a turn for it, if any.
type lifeStep struct {
	what  string
	do    func()
	wakes event.Type
}

// pullLife follows a pull request with a subscription from its opening to its
// merge, and counts the turns that each step starts.
func pullLife(b *bench) {
	s := newSimulation(b)
	s.SetRuleset(ghtest.Rules{Checks: []string{"test"}, UpToDate: true, Approvals: 1})
	number := s.OpenPull(agentLogin, "Fix the session handling", "sessions")
	a := s.machine.Agent(agentID, agentLogin)
	subscribe(a, number)

	var facts, answered, needless, passive int
	steps := lifeSteps(s, number)
	for _, step := range steps {
		step.do()
		turns := s.takeTurns(b, a)
		if step.wakes != "" {
			facts++
		}
		for i, turn := range turns {
			waking := wakingEvents(turn)
			passive += len(turn) - len(waking)
			if i == 0 && len(waking) == 1 && waking[0].Type == step.wakes {
				answered++
			} else {
				needless++
				b.report("A wrong turn after: "+step.what, "%s", cycletest.Brief(turn))
			}
		}
		if step.wakes != "" && len(turns) == 0 {
			b.report("No turn after: "+step.what, "%s was expected", step.wakes)
		}
	}
	b.check(fmt.Sprintf("%d steps, with two review bots, a deploy bot, edits, a flaky check and a dequeue", len(steps)),
		"one turn for each actionable fact, and no other", answered == facts && needless == 0,
		"%d turns for %d facts, and %d others; %d passive events", answered, facts, needless, passive)
}

// takeTurns lets six minutes pass under a waiting agent, and returns the events of each turn.
func (s simulation) takeTurns(b *bench, a *cycletest.Agent) (turns [][]event.Event) {
	const tick = 5 * time.Second
	for range 6 * time.Minute / tick {
		s.clock.Advance(tick)
		var events []event.Event
		delivery := cycletest.Into(&events)
		delivery.Waking = true
		report, err := a.Cycle(context.Background(), cycle.Due, delivery)
		b.must(err)
		b.must(report.Unread)
		if len(events) > 0 {
			turns = append(turns, events)
		}
	}
	return turns
}

func wakingEvents(events []event.Event) (waking []event.Event) {
	for _, e := range events {
		if !e.Passive() {
			waking = append(waking, e)
		}
	}
	return waking
}

func lifeSteps(s simulation, number int) []lifeStep {
	const summaryBot, inlineBot, deployBot forgetest.User = "summary-bot[bot]", "inline-bot[bot]", "vercel[bot]"
	hidden := func(state string) string { return "<!-- " + strings.Repeat(state+" ", 100) + "-->\n\n" }
	const review = "## Review\n\nThe lock in `Renew` is never released."
	var preview, summary, finding forge.Ref
	setTest := func(state forge.CheckState) func() {
		return func() { s.SetCheck(number, "test", state) }
	}

	return []lifeStep{
		{what: "CI starts", do: setTest(forge.CheckPending)},
		{what: "a preview starts to build", do: func() { preview = s.Comment(deployBot, number, "Building…") }},
		{what: "a review bot posts its plan", do: func() {
			summary = s.Comment(summaryBot, number, hidden("planned")+"## Reviewing\n- [ ] Read\n- [ ] Write up")
		}},
		{what: "it ticks a box", do: func() {
			s.Edit(summaryBot, summary, hidden("reading")+"## Reviewing\n- [x] Read\n- [ ] Write up")
		}},
		{what: "the preview is ready", do: func() { s.Edit(deployBot, preview, "Preview: https://preview.example") }},
		{what: "the review is edited in", do: func() {
			s.Edit(summaryBot, summary, hidden("done")+review)
		}, wakes: event.NewComment},
		{what: "the other bot finds something", do: func() {
			finding = s.InlineComment(inlineBot, number, hidden("finding")+"This can overflow.")
		}, wakes: event.NewComment},
		{what: "CI passes", do: setTest(forge.CheckPassed)},

		{what: "the agent pushes a fix", do: func() {
			s.Push(number)
			s.SetCheck(number, "test", forge.CheckPending)
			s.ResolveThread(finding)
		}},
		{what: "the first bot updates its hidden state", do: func() {
			s.Edit(summaryBot, summary, hidden("pushed")+review)
		}},
		{what: "the other says thanks in the resolved thread", do: func() {
			s.InlineReply(inlineBot, finding, "Thanks, that fixes it.")
		}},
		{what: "the preview is rebuilt", do: func() {
			s.Edit(deployBot, preview, "Preview: https://preview.example/2")
		}},
		{what: "a flaky check fails", do: setTest(forge.CheckFailed), wakes: event.CIFailed},
		{what: "it is run again", do: setTest(forge.CheckPending)},
		{what: "it fails again", do: setTest(forge.CheckFailed)},
		{what: "it passes", do: setTest(forge.CheckPassed)},

		{what: "the base moves on", do: func() { s.AdvanceBase(number) }, wakes: event.Blocked},
		{what: "the agent rebases", do: func() {
			s.Rebase(number)
			s.SetCheck(number, "test", forge.CheckPassed)
		}},
		{what: "a person approves", do: func() {
			s.Review(forgetest.Reviewer, number, forgetest.Approve, "")
		}, wakes: event.Approved},
		{what: "the merge queue throws it out", do: func() {
			s.Enqueue(number)
			s.Dequeue(number, "failed_checks")
		}, wakes: event.Blocked},
		{what: "it is queued again", do: func() { s.Enqueue(number) }},
		{what: "it is merged", do: func() { s.Merge(number) }, wakes: event.Merged},
	}
}
