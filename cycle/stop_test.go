package cycle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
)

func TestStop(t *testing.T) {
	onBoth(t, func(s *fixture) {
		finished, shared := s.OpenIssue(forgetest.Owner, "Finished"), s.OpenIssue(forgetest.Owner, "Shared")
		s.builder.Tick()
		s.reviewer.Tick()
		s.send(s.builder, cycle.Outgoing{Number: finished, To: "reviewer"})
		s.reply(s.reviewer, s.reviewer.Tick()[0].ID, "")
		s.ask()
		s.send(s.builder, cycle.Outgoing{Number: shared, To: "reviewer"})
		s.send(s.reviewer, cycle.Outgoing{Number: shared, To: "builder"})
		s.builder.Tick()
		s.reviewer.Tick()

		for _, dryRun := range []bool{true, false} {
			s.expectLabels(bus.AwaitingLabel)
			s.equal("archived", s.builder.Archived(), false)
			farewell, err := s.builder.Stop(ctx, dryRun)
			s.builder.Must(err)
			s.equal("done", fmt.Sprint(len(farewell.Done), farewell.Done[0].Number), fmt.Sprint(1, finished))
			s.equal("loose ends", len(farewell.LooseEnds), 4) // three requests, and the response
		}
		s.expectLabels()
		s.equal("another agent's request holds the label", len(s.Labels(shared)), 1)
		heard := s.reviewer.Tick()
		slices.SortFunc(heard, func(a, b event.Event) int { return a.Number - b.Number })
		s.equal("reviewer heard", cycletest.Brief(heard), "message.done request.abandoned")

		s.refused("is archived")(s.trySend(s.builder, cycle.Outgoing{To: "reviewer"}))
		s.send(s.reviewer, cycle.Outgoing{Number: finished, To: "builder"})
		s.expectDelivery(s.builder, "")
		s.builder.Must(s.builder.Activate(ctx))
		s.expectDelivery(s.builder, "message.request")
		s.expectLabels(bus.AwaitingLabel)
	})
}

func TestAHandoffMovesTheLastWord(t *testing.T) {
	s := onGitHub(t)
	issue := s.OpenIssue(forgetest.Owner, "Notes")
	s.reviewer.Tick()
	s.send(s.builder, cycle.Outgoing{Number: issue, To: "reviewer", Type: agentmsg.Handoff, Branch: "sessions"})
	s.reply(s.reviewer, s.reviewer.Tick()[0].ID, agentmsg.Accept)
	for a, want := range map[*cycletest.Agent]int{s.builder: 0, s.reviewer: 1} {
		farewell, err := a.Stop(ctx, true)
		a.Must(err)
		s.equal(a.Agent.ID+" says done", len(farewell.Done), want)
	}
}

func TestStopConditions(t *testing.T) {
	onBoth(t, func(s *fixture) {
		follow := func(a *cycletest.Agent, want string) {
			var events []event.Event
			report, err := a.Wait(ctx, cycle.Waiting{Delivery: cycletest.Into(&events), Follow: true})
			a.Must(err)
			s.equal("events", cycletest.Brief(events), want)
			s.equal("ended", report.Ended != "", true)
		}
		s.reviewer.Set("until=done:builder")
		s.builder.Set("until=closed")
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status})
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Done})
		follow(s.reviewer, "message.status message.done monitor.stopped")
		s.expectDelivery(s.builder, "")
		s.send(s.reviewer, cycle.Outgoing{To: "builder", Type: agentmsg.Status})
		s.Close(s.item)
		follow(s.builder, "message.status[closed] monitor.stopped")
		follow(s.builder, "")
	})
}

func TestADoneFromBeforeInitStopsNobody(t *testing.T) {
	s := onGitHub(t)
	done := cycle.Outgoing{To: "any", Type: agentmsg.Done}
	s.send(s.builder, done)
	s.advance(time.Hour)
	tester := s.machine.Agent("tester", forgetest.Reviewer, "until=done:builder")
	tester.Must(tester.Activate(ctx))
	s.expectDelivery(tester, "message.done")
	s.send(s.builder, done)
	s.advance(time.Hour)
	s.expectDelivery(tester, "message.done monitor.stopped")
}

func TestADryRunReportsWhatNoCycleHasSeen(t *testing.T) {
	s := onGitHub(t)
	s.ask()
	s.send(s.reviewer, cycle.Outgoing{To: "builder"})
	farewell, err := s.builder.Stop(ctx, true)
	s.builder.Must(err)
	s.equal("loose ends", len(farewell.LooseEnds), 2)
}
