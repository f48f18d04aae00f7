package cycle_test

import (
	"net/http"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/watch"
	"gh-monitor/ghext/ghtest"
)

// The tests in this file are for the guarantee "Silence means that nothing happened".

func TestAStoppingAgentTellsTheSenderOfWhatItOwes(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		comment, _ := s.ask()
		planned, err := s.reviewer.Stop(ctx, true)
		s.reviewer.Must(err)
		s.equal("planned", planned.Abandoned[0], cycle.Abandonment{Number: s.item, To: "builder", Request: comment.URL})
		s.expectDelivery(s.builder, "")

		s.stop(s.reviewer)
		s.stop(s.reviewer)
		s.equal("comments", len(s.Bodies(s.item)), 2)
		s.expectInbox(s.reviewer, "")
		s.expectUserInbox(s.reviewer, "")

		abandoned := s.expectDelivery(s.builder, "request.abandoned")[0]
		s.equal("next", abandoned.Next, "gh monitor cancel "+abandoned.ID+" --reassign …")
		s.equal("state", s.status(s.builder).Awaited[0].State, "abandoned")
		s.expectLabels(bus.AwaitingLabel)
		s.advance(2 * time.Hour)
		s.expectResumedDelivery(s.builder, "request.abandoned[replay]")

		s.cancel(abandoned.ID, "tester")
		s.expectResumedDelivery(s.builder, "")
		s.expectDelivery(tester, "message.request")
	})
}

func TestAStoppingAgentReleasesItsClaim(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		comment := s.send(s.builder, exclusive)
		s.claims(s.reviewer, comment.URL, cycle.Won)
		s.claims(tester, comment.URL, cycle.Lost)

		s.stop(s.reviewer)
		s.expectContains(s.expectDelivery(s.builder, "message.status[claim] request.abandoned")[1].Summary, "another agent can take it")
		s.expectDelivery(tester, "message.request[exclusive,reopened]")
		s.claims(tester, comment.URL, cycle.Won)
		s.expectResumedDelivery(s.builder, "message.status[claim]")
	})
}

func TestAClaimOnFinishedWorkIsNotReleased(t *testing.T) {
	s := onGitHub(t)
	id := s.claims(s.reviewer, s.send(s.builder, exclusive).URL, cycle.Won).Event
	s.reviewer.Must(s.reviewer.Ack(ctx, []string{id}, watch.Fixed, "Released."))
	report := s.stop(s.reviewer)
	s.equal("abandoned", len(report.Abandoned), 0)
	s.equal("loose ends", len(report.LooseEnds), 1)
}

func TestOnlyTheLastRecipientAbandonsARequestToAny(t *testing.T) {
	s := onGitHub(t)
	tester := s.machine.Agent("tester", forgetest.Reviewer)
	s.send(s.builder, cycle.Outgoing{To: "any"})
	s.expectDelivery(s.reviewer, "message.request")
	s.expectDelivery(tester, "message.request")

	s.stop(s.reviewer)
	s.expectDelivery(s.builder, "")
	s.stop(tester)
	s.expectDelivery(s.builder, "request.abandoned")
}

func TestAParkedRequestIsAbandonedDespiteTheLoopGuard(t *testing.T) {
	s := onGitHub(t)
	s.reviewer.Set("max_messages=1")
	_, asked := s.ask()
	s.reply(s.reviewer, asked.ID, agentmsg.Question)
	s.expectDelivery(s.builder, "message.response[question]")
	s.stop(s.reviewer)
	s.expectDelivery(s.builder, "request.abandoned")
	s.expectInbox(s.builder, "")
}

func TestAnAgentThatCannotTellTheSenderStaysActive(t *testing.T) {
	s := onGitHub(t)
	s.ask()
	lift := s.fail(http.MethodPost, "/comments")
	_, err := s.reviewer.Stop(ctx, false)
	s.refused("run the same command again")("", err)
	s.equal("archived", s.reviewer.Archived(), false)

	lift()
	s.stop(s.reviewer)
	s.expectDelivery(s.builder, "request.abandoned")
}

func TestSendingToAnArchivedAgentWarns(t *testing.T) {
	s := onGitHub(t)
	s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status})
	s.equal("warnings", s.machine.Warnings(), "")
	s.stop(s.reviewer)
	for _, to := range []string{"reviewer", "any"} {
		s.send(s.builder, cycle.Outgoing{To: to})
		s.expectContains(s.machine.Warnings(), "is archived on this machine")
	}
}

func TestAQuestionThatAStoppingSenderLeavesGoesToTheUser(t *testing.T) {
	s := onGitHub(t)
	_, asked := s.ask()
	s.reply(s.reviewer, asked.ID, agentmsg.Question)
	question := s.expectDelivery(s.builder, "message.response[question]")[0]
	s.equal("in the report", len(s.stop(s.builder).ForUser), 1)
	s.expectContains(s.expectUserInbox(s.builder, "message.response[question]")[0].Summary, "builder has not answered")

	s.builder.Must(s.builder.Activate(ctx))
	s.reply(s.builder, question.ID, "")
	s.expectUserInbox(s.builder, "")
}

func TestAnAbandonmentThatExpiresGoesToTheUser(t *testing.T) {
	s := onGitHub(t)
	comment, _ := s.ask()
	s.stop(s.reviewer)
	s.expectDelivery(s.builder, "request.abandoned")
	s.advance(15 * 24 * time.Hour)
	s.expectResumedDelivery(s.builder, "")
	s.expectUserInbox(s.builder, "request.abandoned")
	s.cancel(comment.URL, "")
	s.expectUserInbox(s.builder, "")
}

func TestAStopDoesNotEndARequestThatCrossesIt(t *testing.T) {
	s := onGitHub(t)
	s.reply(s.reviewer, s.send(s.builder, cycle.Outgoing{To: "reviewer"}).URL, "")
	s.expectDelivery(s.builder, "message.response")

	s.github.Server.Set(func(sw *ghtest.Switches) { sw.ReadLag = 30 * time.Second })
	s.send(s.reviewer, cycle.Outgoing{To: "builder"})
	s.stop(s.builder)

	s.advance(2 * time.Hour)
	s.expectDelivery(s.reviewer, "message.done request.overdue")
	s.builder.Must(s.builder.Activate(ctx))
	s.expectDelivery(s.builder, "message.request")
}

func TestAStopReleasesAClaimThatWasAcknowledgedLongAgo(t *testing.T) {
	s := onGitHub(t)
	comment := s.send(s.builder, cycle.Outgoing{To: "any"})
	s.claims(s.reviewer, comment.URL, cycle.Won)
	s.reviewer.Must(s.reviewer.Ack(ctx, []string{comment.URL}, "", "Later."))
	s.expectDelivery(s.builder, "message.status[claim]")

	// Newer comments move the cursors past the conversation.
	for range 3 {
		s.advance(5 * time.Minute)
		s.Comment(forgetest.Reader, s.item, "Chatter.")
		s.expectDelivery(s.reviewer, "")
	}
	s.stop(s.reviewer)
	s.expectDelivery(s.builder, "request.abandoned")
}
