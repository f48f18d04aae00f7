package cycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func TestARequestAndItsResponse(t *testing.T) {
	onBoth(t, func(s *fixture) {
		comment, asked := s.ask()
		s.equal("summary", asked.Summary, "builder asks reviewer on #1")
		s.expectEyes(comment, forgetest.Writer)
		s.expectLabels(bus.AwaitingLabel)
		s.expectInbox(s.reviewer, "message.request")
		s.reply(s.reviewer, comment.URL, "")
		s.expectInbox(s.reviewer, "")
		s.expectLabels()
		s.equal("re", s.expectDelivery(s.builder, "message.response")[0].Re, comment.URL)
		s.refused("--again")(s.reviewer.Reply(ctx, cycle.Answer{Event: asked.ID, Body: "More."}))
		_, err := s.reviewer.Reply(ctx, cycle.Answer{Event: asked.ID, Body: "More.", Again: true})
		s.reviewer.Must(err)
		s.expectDelivery(s.builder, "message.response")
		s.expectDelivery(s.reviewer, "")
	})
}

func TestAReplyToAReviewCommentStaysInItsThread(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		comment := s.InlineComment(forgetest.Owner, s.item, request)
		url := s.reply(s.reviewer, s.expectDelivery(s.reviewer, "message.request")[0].ID, "")
		s.expectEyes(comment, forgetest.Writer)
		client := s.Client(forgetest.Owner, forgetest.NewEnv(s.local))
		talk := client.Pulls.Snapshots(ctx, []forge.PullQuery{{Repo: s.Repo(), Number: s.item}})[0].Pull.Talk
		s.equal("in the thread", slices.Contains(talk.Threads[0].Replies, forge.CommentKey(url)), true)
		s.expectDelivery(s.builder, "message.response")
	})
}

func TestAckNeedsANoteOnARequest(t *testing.T) {
	s := onGitHub(t)
	_, asked := s.ask()
	s.expectInbox(s.reviewer, "message.request")
	s.expectInbox(s.reviewer, "message.request")
	s.refused("--note")("", s.reviewer.Ack(ctx, []string{asked.ID}, "", ""))
	s.refused("no event")("", s.reviewer.Ack(ctx, []string{asked.ID, "0000"}, "", "Out of date."))
	s.expectInbox(s.reviewer, "message.request")
	s.reviewer.Must(s.reviewer.Ack(ctx, []string{asked.ID}, "", "Out of date."))
	s.expectInbox(s.reviewer, "")
	s.advance(time.Hour)
	s.expectDelivery(s.reviewer, "")
	s.equal("comments", len(s.Bodies(s.item)), 1)
}

func TestOnlyTheRecipientSettlesARequest(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.machine.Roster.Add(string(forgetest.Reviewer), "tester")
		comment, _ := s.ask()
		s.Comment(forgetest.Reviewer, s.item, byHand("tester", "builder", agentmsg.Response, comment.URL))
		s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, comment.URL+"0"))
		s.expectDelivery(s.builder, "message.response[handwritten] message.response[handwritten]")
		s.expectDelivery(s.reviewer, "")
		s.expectInbox(s.reviewer, "message.request")
		s.expectLabels(bus.AwaitingLabel)
		status, err := s.builder.Status()
		s.builder.Must(err)
		s.equal("awaited", len(status.Awaited), 1)
	})
}

func TestADeclineGoesToTheUser(t *testing.T) {
	onBoth(t, func(s *fixture) {
		_, asked := s.ask()
		s.reply(s.reviewer, asked.ID, agentmsg.Decline)
		s.expectDelivery(s.builder, "message.response[declined]")
		s.expectInbox(s.reviewer, "")
		s.expectLabels()
		s.equal("outcome", s.expectUserInbox(s.reviewer, "message.request")[0].Outcome, "declined")
		status, err := s.reviewer.Status()
		s.reviewer.Must(err)
		s.equal("in status", status.Declines[0].Number, s.item)
	})
}

func TestAQuestionParksARequest(t *testing.T) {
	onBoth(t, func(s *fixture) {
		comment, asked := s.ask()
		s.reply(s.reviewer, asked.ID, agentmsg.Question)
		s.equal("outcome", s.expectInbox(s.reviewer, "message.request")[0].Outcome, "parked")
		question := s.expectDelivery(s.builder, "message.response[question]")[0]
		s.advance(2 * time.Hour)
		s.expectDelivery(s.reviewer, "")
		s.expectDelivery(s.builder, "message.response[question,reminder]")
		s.reply(s.builder, question.ID, "")
		s.expectInbox(s.builder, "")
		s.expectLabels(bus.AwaitingLabel)
		events := s.expectDelivery(s.reviewer, "message.request[reopened] message.response[answer]")
		s.equal("the first request", events[0].ID, asked.ID)
		s.reply(s.reviewer, events[1].ID, "")
		s.equal("re", s.expectDelivery(s.builder, "message.response")[0].Re, comment.URL)
		s.expectInbox(s.reviewer, "")
		s.expectLabels()
	})
}

func TestAParkedRequestSurvivesAWipe(t *testing.T) {
	s := onGitHub(t)
	_, asked := s.ask()
	s.reply(s.reviewer, asked.ID, agentmsg.Question)
	s.expectDelivery(s.builder, "message.response[question]")
	s.reviewer.Wipe()
	s.builder.Wipe()
	s.expectDelivery(s.reviewer, "")
	s.reply(s.builder, s.expectDelivery(s.builder, "message.response[question,recovered]")[0].ID, "")
	s.expectDelivery(s.reviewer, "message.request[recovered,reopened] message.response[answer]")
}

func TestRemindersAndOverdue(t *testing.T) {
	onBoth(t, func(s *fixture) {
		_, asked := s.ask()
		s.local.Advance(29 * time.Minute)
		s.expectDelivery(s.reviewer, "")
		s.expectDelivery(s.builder, "")
		for range 3 {
			s.local.Advance(31 * time.Minute)
			s.equal("id", s.expectDelivery(s.reviewer, "message.request[reminder]")[0].ID, asked.ID)
		}
		s.expectDelivery(s.builder, "request.overdue")
		s.local.Advance(24 * time.Hour)
		s.expectDelivery(s.reviewer, "")
		s.expectDelivery(s.builder, "")
		s.expectInbox(s.reviewer, "message.request")
	})
}

func TestADeletedRequestIsWithdrawn(t *testing.T) {
	onBoth(t, func(s *fixture) {
		first, asked := s.ask()
		s.Delete(first)
		s.expectDelivery(s.reviewer, "")
		s.refused("deleted")(s.reviewer.Reply(ctx, cycle.Answer{Event: asked.ID, Body: "Approved."}))
		s.equal("request", s.expectDelivery(s.reviewer, "message.withdrawn")[0].Details.Request, asked.ID)
		s.equal("comments", len(s.Bodies(s.item)), 0)

		second, _ := s.ask()
		s.Delete(second)
		s.advance(31 * time.Minute)
		s.expectDelivery(s.reviewer, "message.withdrawn")
		s.expectInbox(s.reviewer, "")
		s.expectLabels()
	})
}

func TestADeletedItemWithdrawsItsRequests(t *testing.T) {
	s := onGitHub(t)
	s.ask()
	s.github.DeleteItem(s.item)
	s.advance(31 * time.Minute)
	s.expectDelivery(s.reviewer, "message.withdrawn")
	s.expectInbox(s.reviewer, "")
}

func TestDoneEndsOnePairsConversation(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester := s.machine.Agent("tester", forgetest.Reviewer)
		s.ask()
		s.send(tester, cycle.Outgoing{To: "reviewer"})
		s.refused("without an answer")(s.trySend(s.reviewer, cycle.Outgoing{To: "builder", Type: agentmsg.Done}))
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Done})
		s.expectDelivery(s.reviewer, "message.request message.done")
		s.equal("still owed", s.expectInbox(s.reviewer, "message.request")[0].From, "tester")
		s.ask()
	})
}

func TestARequestToAny(t *testing.T) {
	onBoth(t, func(s *fixture) {
		tester, docs := s.machine.Agent("tester", forgetest.Writer), s.machine.Agent("docs", forgetest.Writer)
		s.expectDelivery(docs, "")
		s.send(s.builder, cycle.Outgoing{To: "any"})
		id := s.expectDelivery(s.reviewer, "message.request")[0].ID
		s.expectDelivery(tester, "message.request")
		s.reply(s.reviewer, id, agentmsg.Decline)
		s.expectDelivery(tester, "")
		s.expectInbox(tester, "message.request")
		s.expectLabels(bus.AwaitingLabel)
		s.reply(tester, id, "")
		s.equal("next", s.expectDelivery(docs, "message.request[settled]")[0].Next, "")
		s.expectInbox(docs, "")
		s.expectLabels()
	})
}

func TestHandoffs(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		handoff := cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff, Files: []string{"./sessions.txt"}}
		s.send(s.builder, handoff)
		e := s.expectDelivery(s.reviewer, "message.handoff")[0]
		s.equal("deliverables", len(e.Details.Deliverables), 2)
		s.equal("in the prose", strings.HasSuffix(e.Body, "Deliverable: this pull request, file `sessions.txt`."), true)
		s.reply(s.reviewer, e.ID, agentmsg.Accept)
		s.expectDelivery(s.builder, "message.response[accepted]")

		handoff.Branch, handoff.Files = "sessions", []string{"absent.txt"}
		s.send(s.builder, handoff)
		e = s.expectDelivery(s.reviewer, "message.handoff[discrepancy]")[0]
		s.equal("what exists", [2]bool{e.Details.Deliverables[1].Exists, e.Details.Deliverables[2].Exists}, [2]bool{true, false})
		accept := cycle.Answer{Event: e.ID, Role: agentmsg.Accept, Body: "Mine."}
		s.refused(`lacks file "absent.txt"`)(s.reviewer.Reply(ctx, accept))
		s.refused("lacks file")(s.reviewer.Reply(ctx, cycle.Answer{Event: e.ID, Body: "Mine."}))
		accept.Force = true
		_, err := s.reviewer.Reply(ctx, accept)
		s.reviewer.Must(err)

		s.Comment(forgetest.Owner, s.item, byHand("builder", "reviewer", agentmsg.Handoff, ""))
		s.expectDelivery(s.reviewer, "message.handoff[unchecked]")
		issue := s.OpenIssue(forgetest.Owner, "No code")
		s.refused("needs a deliverable")(s.trySend(s.builder, cycle.Outgoing{Number: issue, To: "reviewer", Type: agentmsg.Handoff}))
		s.refused("needs one owner")(s.trySend(s.builder, cycle.Outgoing{To: "any", Type: agentmsg.Handoff}))
	})
}

func TestStallsAndLoopsAreRefused(t *testing.T) {
	s := onGitHub(t)
	s.refused("which has reviewer")(s.trySend(s.builder, cycle.Outgoing{To: "nobody"}))
	s.send(s.builder, cycle.Outgoing{To: "nobody", Force: true})
	_, asked := s.ask()
	status := cycle.Outgoing{To: "builder", Type: agentmsg.Status}
	for range 10 {
		s.send(s.reviewer, status)
	}
	s.refused("looks like a loop")(s.trySend(s.reviewer, status))
	s.refused("looks like a loop")(s.reviewer.Reply(ctx, cycle.Answer{Event: asked.ID, Body: "Approved."}))
	s.expectUserInbox(s.reviewer, "monitor.degraded[loop]")
	s.equal("comments", len(s.Bodies(s.item)), 12)
	s.advance(time.Hour)
	s.send(s.reviewer, status)

	s.machine.Roster.Remove(string(forgetest.Writer))
	s.send(s.builder, cycle.Outgoing{To: "anyone"})
	s.equal("warned", strings.Contains(s.machine.Warnings(), "no other agent is on the roster"), true)
}

func TestAResponseReadAsContextIsStillDelivered(t *testing.T) {
	s := onGitHub(t)
	_, asked := s.ask()
	s.Close(s.item)
	s.advance(2 * time.Minute)
	s.expectDelivery(s.builder, "")
	s.advance(2 * time.Minute)
	s.reply(s.reviewer, asked.ID, "")
	s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Done}) // reads the thread
	s.expectDelivery(s.builder, "message.response[closed]")
}

func TestTalkAroundARequestNeitherSettlesNorReopensIt(t *testing.T) {
	s := onGitHub(t)
	comment, asked := s.ask()
	s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Re: comment.URL, Body: "Any progress?"})
	s.reply(s.reviewer, s.expectDelivery(s.reviewer, "message.status")[0].ID, "")
	s.expectInbox(s.reviewer, "message.request")
	s.reply(s.reviewer, asked.ID, "")
	s.reply(s.builder, s.expectDelivery(s.builder, "message.response message.response")[1].ID, "")
	s.reply(s.reviewer, s.expectDelivery(s.reviewer, "message.response")[0].ID, "")
	s.expectInbox(s.reviewer, "")
}
