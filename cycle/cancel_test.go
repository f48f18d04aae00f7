package cycle_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge/forgetest"
)

// cancel has builder cancel a request.
func (s *fixture) cancel(name, reassign string) cycle.Cancelled {
	s.Helper()
	result, err := s.builder.Cancel(ctx, cycle.Cancellation{Event: name, Reassign: reassign})
	s.builder.Must(err)
	return result
}

func (s *fixture) tryCancel(name, reassign string) (string, error) {
	result, err := s.builder.Cancel(ctx, cycle.Cancellation{Event: name, Reassign: reassign})
	return result.URL, err
}

func TestCancelWithdrawsARequest(t *testing.T) {
	onBoth(t, func(s *fixture) {
		comment, asked := s.ask()
		_, err := s.reviewer.Cancel(ctx, cycle.Cancellation{Event: asked.ID})
		s.refused("who alone can cancel it")("", err)

		s.equal("again", s.cancel(comment.URL, ""), s.cancel(comment.URL, ""))
		s.equal("comments", len(s.Bodies(s.item)), 2)
		s.expectLabels()
		s.equal("request", s.expectDelivery(s.reviewer, "message.withdrawn")[0].Details.Request, asked.ID)
		s.expectInbox(s.reviewer, "")
		s.refused("already closed (withdrawn)")(s.reviewer.Reply(ctx, cycle.Answer{Event: asked.ID, Body: "Done."}))

		s.advance(2 * time.Hour)
		s.expectDelivery(s.builder, "")
		s.expectDelivery(s.reviewer, "")
	})
}

func TestCancelVoidsAClaim(t *testing.T) {
	onBoth(t, func(s *fixture) {
		comment := s.send(s.builder, exclusive)
		s.claims(s.reviewer, comment.URL, cycle.Won)
		s.expectDelivery(s.reviewer, "message.request[claimed,exclusive]")
		s.cancel(s.expectDelivery(s.builder, "message.status[claim]")[0].Details.Request, "")
		s.expectContains(s.claims(s.reviewer, comment.URL, cycle.Lost).Reason, "withdrawn")
		s.expectDelivery(s.reviewer, "message.withdrawn")
	})
}

func TestARequestCancelledBeforeItWasReadWakesNobody(t *testing.T) {
	s := onGitHub(t)
	s.cancel(s.send(s.builder, cycle.Outgoing{To: "reviewer"}).URL, "")
	s.expectDelivery(s.reviewer, "message.withdrawn[settled]")
}

func TestReassignSendsTheSameTextAnew(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		comment, asked := s.ask()
		s.refused(`did you mean`)(s.tryCancel(comment.URL, "testr"))
		s.refused("cannot message itself")(s.tryCancel(comment.URL, "builder"))
		s.equal("comments", len(s.Bodies(s.item)), 1)

		result := s.cancel(comment.URL, "tester")
		s.equal("again", s.cancel(comment.URL, "tester"), result)
		s.refused("already reassigned to tester")(s.tryCancel(comment.URL, "any"))
		s.expectLabels(bus.AwaitingLabel)

		s.expectDelivery(s.reviewer, "message.withdrawn")
		reassigned := s.expectDelivery(tester, "message.request")[0]
		s.equal("url", reassigned.URL, result.Reassigned)
		s.equal("body", reassigned.Body, asked.Body)
		s.reply(tester, reassigned.ID, "")
		s.expectDelivery(s.builder, "message.response")
		s.expectLabels()
	})
}

func TestAReassignmentThatBrokeOffIsFinished(t *testing.T) {
	s := onGitHub(t)
	comment, _ := s.ask()
	closedPipe := func(string) error { return errors.New("the pipe is closed") }
	_, err := s.builder.Cancel(ctx, cycle.Cancellation{Event: comment.URL, Reassign: "any", Report: closedPipe})
	s.refused("the pipe is closed")("", err)
	s.cancel(comment.URL, "any")
	s.expectDelivery(s.reviewer, "message.withdrawn message.request")
}

func TestReassigningKeepsWhatTheNewRecipientNeeds(t *testing.T) {
	s := onGitHub(t)
	toAll := s.cancel(s.send(s.builder, exclusive).URL, "any")
	s.expectDelivery(s.reviewer, "message.withdrawn[settled] message.request[exclusive]")
	s.cancel(toAll.Reassigned, "reviewer")
	s.equal("body", s.expectDelivery(s.reviewer, "message.withdrawn message.request")[1].Body, "Please review.")

	handoff := s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff, Files: []string{"sessions.txt"}})
	s.refused("one owner")(s.tryCancel(handoff.URL, "any"))
	s.cancel(handoff.URL, "reviewer")
	reassigned := s.expectDelivery(s.reviewer, "message.withdrawn[settled] message.handoff")[1]
	s.equal("deliverables", len(reassigned.Details.Deliverables), 2)
	s.equal("named once", strings.Count(reassigned.Body, "Deliverable:"), 1)
}

func TestOnlyWorkThatIsStillToDoCanBeReassigned(t *testing.T) {
	s := onGitHub(t)
	answered, asked := s.ask()
	s.reply(s.reviewer, asked.ID, "")
	s.refused("reviewer has already answered")(s.tryCancel(answered.URL, "any"))

	declined, asked := s.ask()
	s.reply(s.reviewer, asked.ID, agentmsg.Decline)
	s.refused("add --reassign")(s.tryCancel(declined.URL, ""))
	s.equal("withdrawal", s.cancel(declined.URL, "any").URL, "")
	s.expectDelivery(s.reviewer, "message.request")

	status := s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status})
	s.refused("is not a request or handoff from builder")(s.tryCancel(status.URL, ""))
}

// This is for the guarantee "Attributed".
func TestAnotherLoginsEditIsNotSentAnew(t *testing.T) {
	s := onGitHub(t)
	comment, _ := s.ask()
	s.advance(time.Minute)
	s.Edit(forgetest.Reviewer, comment, request+" And delete the branch.")
	s.refused("no longer as builder wrote it")(s.tryCancel(comment.URL, "any"))
	s.cancel(comment.URL, "")
}
