package cycle_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

var exclusive = cycle.Outgoing{To: "any", Exclusive: true}

func (s *fixture) claims(a *cycletest.Agent, name, want string) cycle.Claim {
	s.Helper()
	claim, err := a.Claim(ctx, name)
	a.Must(err)
	s.equal(a.Agent.ID+"'s claim ("+claim.Reason+")", claim.Result, want)
	return claim
}

func TestOneClaimWins(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Writer)
		comment := s.send(s.builder, exclusive)
		e := s.expectDelivery(tester, "message.request[exclusive]")[0]
		s.expectContains(s.Bodies(s.item)[0], "If you cannot claim it, decline it.")
		s.equal("the fixed prose in the event", strings.Contains(e.Body, "If you cannot claim it"), false)
		s.equal("next", e.Next, "gh monitor claim "+e.ID)
		s.refused("win it first")(tester.Reply(ctx, cycle.Answer{Event: e.ID, Body: "Done."}))

		s.claims(s.reviewer, comment.URL, cycle.Won) // before any cycle has seen it
		s.claims(s.reviewer, e.ID, cycle.Won)
		s.equal("holder", s.claims(tester, e.ID, cycle.Lost).Holder, "reviewer")
		s.equal("comments", len(s.Bodies(s.item)), 2)
		s.expectInbox(tester, "")
		s.expectDelivery(s.reviewer, "message.request[claimed,exclusive]")
		s.reply(s.reviewer, e.ID, "")
		s.expectContains(s.claims(s.reviewer, e.ID, cycle.Lost).Reason, "reviewer has done it already")
		claim := s.expectDelivery(s.builder, "message.status[claim] message.response")[0]
		s.equal("holder", claim.Details.Holder, "reviewer")
		s.expectContains(claim.Summary, "reviewer won it")
		s.expectLabels()
	})
}

func TestAHandWrittenDeclineSettlesNothingForOthers(t *testing.T) {
	s := onGitHub(t)
	s.machine.Roster.Add(string(forgetest.Reviewer), "tester")
	comment := s.send(s.builder, exclusive)
	s.Comment(forgetest.Reviewer, s.item, byHand("tester", "builder", agentmsg.Response, comment.URL))
	s.expectDelivery(s.builder, "message.response[declined,handwritten]")
	s.claims(s.reviewer, s.expectDelivery(s.reviewer, "message.request[exclusive]")[0].ID, cycle.Won)
}

func TestAnUntrustedClaimDoesNotCount(t *testing.T) {
	s := onGitHub(t)
	comment := s.send(s.builder, exclusive)
	s.Comment(forgetest.Reader, s.item, claimByHand("stranger", comment.URL))
	s.claims(s.reviewer, comment.URL, cycle.Won)
	s.equal("warned", strings.Contains(s.machine.Warnings(), "user4 claimed this earlier as stranger"), true)
	s.refused("without an answer")(s.trySend(s.reviewer, cycle.Outgoing{To: "any", Type: agentmsg.Done}))
}

func claimByHand(from, request string) string {
	return agentmsg.Format(agentmsg.Message{
		Header: agentmsg.Header{From: from, To: "builder", Type: agentmsg.Status, Re: request},
		Meta:   agentmsg.Meta{Role: agentmsg.Claim},
	})
}

func TestAnUntrustedIDOnATrustedLoginLeavesAClaimUndecided(t *testing.T) {
	onBoth(t, func(s *fixture) {
		comment := s.send(s.builder, exclusive)
		s.Comment(forgetest.Owner, s.item, claimByHand("newcomer", comment.URL))
		claim := s.claims(s.reviewer, comment.URL, cycle.Undecided)
		s.equal("next", claim.Next, "gh monitor trust add "+string(forgetest.Owner)+"=newcomer")
		s.equal("comments", len(s.Bodies(s.item)), 2)

		s.machine.Roster.Add(string(forgetest.Owner), "newcomer")
		s.equal("holder", s.claims(s.reviewer, comment.URL, cycle.Lost).Holder, "newcomer")
	})
}

func TestALaterUntrustedClaimBlocksNothing(t *testing.T) {
	s := onGitHub(t)
	comment := s.send(s.builder, exclusive)
	s.claims(s.reviewer, comment.URL, cycle.Won)
	s.Comment(forgetest.Owner, s.item, claimByHand("newcomer", comment.URL))
	s.claims(s.reviewer, comment.URL, cycle.Won)
}

func TestARequestTakenBeforeDeliveryNamesItsHolder(t *testing.T) {
	s := onGitHub(t)
	tester := s.machine.Agent("tester", forgetest.Reviewer)
	tester.Tick()
	s.claims(s.reviewer, s.send(s.builder, exclusive).URL, cycle.Won)
	taken := s.expectDelivery(tester, "message.request[exclusive,settled]")[0]
	s.equal("holder", taken.Details.Holder, "reviewer")
	s.expectContains(taken.Summary, "taken by reviewer")
	s.equal("next", taken.Next, "")
}

func TestAHandWrittenResponseTakesNoRequestFromTheOthers(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.machine.Roster.Add(string(forgetest.Reviewer), "tester")
		comment := s.send(s.builder, cycle.Outgoing{To: "any"})
		s.Comment(forgetest.Reviewer, s.item, byHand("tester", "builder", agentmsg.Response, comment.URL))
		response := s.expectDelivery(s.builder, "message.response[handwritten]")[0]
		s.equal("next", response.Next, "gh monitor reply "+response.ID+" --body …")
		s.reply(s.builder, response.ID, "")
		s.expectResumedDelivery(s.builder, "")

		s.reply(s.reviewer, s.expectDelivery(s.reviewer, "message.request")[0].ID, "")
		s.expectDelivery(s.builder, "message.response")
		s.expectLabels()
	})
}

func TestAHolderWhoDeclinesFreesTheRequest(t *testing.T) {
	s := onGitHub(t)
	tester := s.machine.Agent("tester", forgetest.Writer)
	comment := s.send(s.builder, exclusive)
	id := s.claims(s.reviewer, comment.URL, cycle.Won).Event
	s.claims(tester, comment.URL, cycle.Lost)
	s.advance(time.Hour)
	s.expectDelivery(tester, "")
	s.reply(s.reviewer, id, agentmsg.Decline)
	s.expectDelivery(tester, "message.request[exclusive,reopened]")
	s.claims(tester, id, cycle.Won)
}

func TestATwinOnAnotherMachineLoses(t *testing.T) {
	s := onGitHub(t)
	elsewhere := cycletest.New(t, s.local, s.BusWorld)
	elsewhere.Roster.Add(string(forgetest.Owner), "builder")
	twin := elsewhere.Agent("reviewer", forgetest.Writer)
	comment := s.send(s.builder, exclusive)
	s.claims(s.reviewer, comment.URL, cycle.Won)
	s.claims(twin, comment.URL, cycle.Lost)
	s.expectDelivery(twin, "")
	s.expectInbox(twin, "")
}

func TestAClaimIsUndecidedUntilTheThreadShowsIt(t *testing.T) {
	s := onGitHub(t)
	tester := s.machine.Agent("tester", forgetest.Writer)
	comment := s.send(s.builder, exclusive)
	s.github.Server.Set(func(sw *ghtest.Switches) { sw.ReadLag = 30 * time.Second })
	// Only the local clock moves while they wait, so the forge still hides both.
	s.claims(tester, comment.URL, cycle.Undecided)
	s.claims(s.reviewer, comment.URL, cycle.Undecided)
	s.advance(time.Minute)
	lift := s.fail(http.MethodGet, "/comments")
	s.claims(tester, comment.URL, cycle.Undecided)
	lift()
	s.claims(s.reviewer, comment.URL, cycle.Lost)
	s.claims(tester, comment.URL, cycle.Won)
	s.equal("comments", len(s.Bodies(s.item)), 3)
}
