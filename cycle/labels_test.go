package cycle_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge/forgetest"
)

func TestTheLabelStaysWhileAnyRequestIsOpen(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.Label(s.item, "bug")
		s.machine.Roster.Add(string(forgetest.Reviewer), "tester", "docs")
		theirs := s.Comment(forgetest.Reviewer, s.item, byHand("tester", "docs", agentmsg.Request, ""))
		_, asked := s.ask()
		s.reply(s.reviewer, asked.ID, "")
		s.expectDelivery(s.builder, "message.response")
		s.expectLabels(bus.AwaitingLabel, "bug")

		s.Comment(forgetest.Reviewer, s.item, byHand("docs", "tester", agentmsg.Response, theirs.URL))
		mine, _ := s.ask()
		s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, mine.URL))
		s.expectDelivery(s.builder, "message.response[handwritten]")
		s.expectLabels("bug")
	})
}

func TestBlockedLastsUntilThatAgentSpeaks(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Blocked: true})
		s.expectDelivery(s.reviewer, "message.status[blocked]")
		s.send(s.reviewer, cycle.Outgoing{To: "builder", Type: agentmsg.Done})
		s.expectLabels(bus.BlockedLabel)
		s.send(s.builder, cycle.Outgoing{To: "reviewer"})
		s.expectLabels(bus.AwaitingLabel)
	})
}

func TestTheNextCycleRepairsALabel(t *testing.T) {
	onBoth(t, func(s *fixture) {
		lift := s.fail(http.MethodPost, "/labels")
		s.ask()
		s.equal("warned", strings.Contains(s.machine.Warnings(), "could not update the labels of #1"), true)
		s.expectLabels()
		lift()
		s.expectDelivery(s.builder, "")
		s.expectLabels(bus.AwaitingLabel)

		// Another agent, who had not seen this request yet, took it off.
		s.expectDelivery(s.builder, "")
		s.Unlabel(s.item, bus.AwaitingLabel)
		s.expectDelivery(s.builder, "")
		s.expectLabels(bus.AwaitingLabel)
	})
}

func TestALoginThatMayNotLabelStopsTrying(t *testing.T) {
	s := onGitHub(t)
	reader := s.machine.Agent("reader", forgetest.Reader)
	s.send(reader, cycle.Outgoing{To: "reviewer"})
	for range 8 {
		s.advance(time.Second)
		s.Comment(forgetest.Owner, s.item, "Activity.")
		s.expectDelivery(reader, "")
	}
	s.equal("attempts", strings.Count(s.machine.Warnings(), "could not update the labels"), 3)
}

func TestLabelsComeOffAfterAWipeAndAPartialRead(t *testing.T) {
	s := onGitHub(t)
	comment, _ := s.ask()
	s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Blocked: true})
	s.builder.Wipe()
	s.expectDelivery(s.builder, "")
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, comment.URL))
	lift := s.fail(http.MethodGet, "/pulls/comments")
	_, unread := s.builder.Try(cycle.All)
	s.refused("cannot read the review comments of")("", unread)
	lift()
	s.expectDelivery(s.builder, "")
	s.expectLabels(bus.BlockedLabel)
	s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status})
	s.expectLabels()
}
