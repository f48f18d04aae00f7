package cycle_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge/forgetest"
)

func (s *fixture) sendEach(o cycle.Outgoing, recipients ...string) (string, error) {
	o.Number, o.Body = s.item, "Please review."
	urls, err := s.builder.SendEach(ctx, o, recipients)
	return strings.Join(urls, " "), err
}

func TestEachRecipientGetsItsOwnMessage(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		ask := cycle.Outgoing{Type: agentmsg.Request}
		s.refused("testr is not on the roster")(s.sendEach(ask, "reviewer", "testr"))
		s.refused("asked twice")(s.sendEach(ask, "reviewer", "any"))
		s.refused("one owner")(s.sendEach(cycle.Outgoing{Type: agentmsg.Handoff}, "reviewer", "tester"))
		s.equal("comments", len(s.Bodies(s.item)), 0)

		urls, err := s.sendEach(ask, "reviewer", "tester")
		s.builder.Must(err)
		s.equal("urls", urls, s.expectDelivery(s.reviewer, "message.request")[0].URL+" "+s.expectDelivery(tester, "message.request")[0].URL)
	})
}

// This is for the guarantee "Sent once".
func TestASendToSeveralThatBrokeOffRepeatsNone(t *testing.T) {
	s := onGitHub(t)
	s.machine.Roster.Add(string(forgetest.Reviewer), "tester", "lead")
	reported := 0
	ask := cycle.Outgoing{Type: agentmsg.Request, Report: func(string) error {
		if reported++; reported == 2 {
			return errors.New("the pipe is closed")
		}
		return nil
	}}
	s.refused("the pipe is closed")(s.sendEach(ask, "reviewer", "tester", "lead"))
	_, err := s.sendEach(ask, "reviewer", "tester", "lead")
	s.builder.Must(err)
	s.equal("comments", len(s.Bodies(s.item)), 3)
}

func TestThePlaceholderOfANextCommandIsRefused(t *testing.T) {
	s := onGitHub(t)
	_, asked := s.ask()
	for _, text := range []string{"…", " …\r\n", "..."} {
		s.refused("placeholder")(s.trySend(s.builder, cycle.Outgoing{To: "reviewer", Body: text}))
		s.refused("placeholder")(s.reviewer.Reply(ctx, cycle.Answer{Event: asked.ID, Body: text}))
		s.refused("placeholder")("", s.reviewer.Ack(ctx, []string{asked.ID}, "", text))
	}
	s.expectInbox(s.reviewer, "message.request")
	s.send(s.builder, cycle.Outgoing{To: "reviewer", Body: "Well…"})
}

func TestABlockedAgentShowsInTheUsersInboxUntilItIsCleared(t *testing.T) {
	onBoth(t, func(s *fixture) {
		blocked := cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Blocked: true, Body: "I need a key."}
		for name, clear := range map[string]func(){
			"its next message": func() { s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status}) },
			"the user": func() {
				_, err := s.builder.AckUser(ctx, nil)
				s.builder.Must(err)
			},
		} {
			s.send(s.builder, blocked)
			s.expectDelivery(s.builder, "")
			s.equal(name+": body", s.expectUserInbox(s.builder, "message.status[blocked]")[0].Body, "I need a key.")
			clear()
			s.expectUserInbox(s.builder, "")
		}

		s.send(s.builder, blocked)
		s.send(s.builder, blocked)
		s.expectUserInbox(s.builder, "message.status[blocked]")
		s.Close(s.item)
		s.expectDelivery(s.builder, "")
		s.expectUserInbox(s.builder, "")
	})
}

func TestAResponseStaysOpenUntilTheAgentsNextMessage(t *testing.T) {
	onBoth(t, func(s *fixture) {
		status := cycle.Outgoing{To: "reviewer", Type: agentmsg.Status}
		for _, closeIt := range []func(){
			func() { s.send(s.builder, status) },
			func() { s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Status, "")) },
			func() { s.Close(s.item) },
		} {
			s.reply(s.reviewer, s.send(s.builder, cycle.Outgoing{To: "reviewer"}).URL, "")
			s.record(s.builder)
			s.send(s.builder, status) // it has not seen the response yet

			s.expectDelivery(s.builder, "message.response")
			s.expectDelivery(s.builder, "")
			s.expectInbox(s.builder, "")
			s.expectResumedDelivery(s.builder, "message.response[replay]")
			closeIt()
			s.expectResumedDelivery(s.builder, "")
		}
	})
}

func TestEveryUntrustedAskReachesTheUser(t *testing.T) {
	onBoth(t, func(s *fixture) {
		for i := range 3 {
			s.Comment(forgetest.Reader, s.item, fmt.Sprint(byHand("stranger", "reviewer", agentmsg.Request, ""), i))
		}
		s.equal("count", s.expectDelivery(s.reviewer, "message.untrusted")[0].Details.Count, 3)
		for i, en := range s.expectUserInbox(s.reviewer, "message.untrusted message.untrusted message.untrusted") {
			s.equal("text", en.Body, fmt.Sprint("Written by hand.", i))
		}
	})
}

func TestAFloodPushesOutOnlyItsAuthorsHeaders(t *testing.T) {
	s := onGitHub(t)
	ask := byHand("stranger", "reviewer", agentmsg.Request, "")
	s.Comment(forgetest.Reviewer, s.item, ask)
	for i := range 120 {
		s.Comment(forgetest.Reader, s.item, fmt.Sprint(ask, i))
	}
	s.expectDelivery(s.reviewer, "message.untrusted message.untrusted")

	entries, err := s.reviewer.UserInbox()
	s.reviewer.Must(err)
	s.equal("entries", len(entries), 50)
	s.equal("the first", entries[0].Author, string(forgetest.Reviewer))
	s.equal("the last", entries[49].Body, "Written by hand.119")
}

func TestAWildcardTrustsEveryIDThatNoOtherLoginHas(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.Comment(forgetest.Reviewer, s.item, byHand("newcomer", "reviewer", agentmsg.Request, ""))
		s.expectDelivery(s.reviewer, "message.untrusted")
		s.machine.Roster.Add(string(forgetest.Reviewer), bus.AnyID)
		s.equal("from", s.expectDelivery(s.reviewer, "message.request")[0].From, "newcomer")

		s.Comment(forgetest.Reviewer, s.item, request) // as builder, which is another login's
		s.expectDelivery(s.reviewer, "message.untrusted")

		s.send(s.reviewer, cycle.Outgoing{To: "latecomer"})
		s.equal("warnings", s.machine.Warnings(), "")
		s.send(s.reviewer, cycle.Outgoing{To: "buildr"})
		s.expectContains(s.machine.Warnings(), "did you mean")
	})
}
