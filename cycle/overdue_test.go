package cycle_test

import (
	"net/http"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// The tests in this file are for the guarantee "Silence means that nothing happened".

func (s *fixture) working(id string, eta time.Duration) {
	s.Helper()
	_, err := s.reviewer.Reply(ctx, cycle.Answer{Event: id, Role: agentmsg.Working, ETA: eta})
	s.reviewer.Must(err)
}

// overdue lets an hour pass, after which builder must be told how far its request has come.
func (s *fixture) overdue(want event.Progress, words string) event.Event {
	s.Helper()
	s.advance(time.Hour)
	e := s.expectDelivery(s.builder, "request.overdue")[0]
	s.equal("progress", e.Details.Progress, want)
	s.expectContains(e.Summary, words)
	s.equal("next", e.Next, ref.Shell("gh", "monitor", "cancel", e.URL))
	return e
}

func TestOverdueSaysWhatIsKnown(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.send(s.builder, cycle.Outgoing{To: "reviewer"})
		s.cancel(s.overdue(event.NeverPickedUp, "builder is not on its roster").ID, "")
		s.reviewer.Tick()

		s.ask()
		s.cancel(s.overdue(event.Seen, "seen by").URL, "")

		id := s.claims(s.reviewer, s.send(s.builder, exclusive).URL, cycle.Won).Event
		s.expectDelivery(s.builder, "message.status[claim]")
		s.equal("holder", s.overdue(event.Claimed, "claimed by reviewer").Details.Holder, "reviewer")

		s.working(id, 30*time.Minute)
		until := s.expectDelivery(s.builder, "message.status[quiet]")[0].Details.Until
		s.overdue(event.InProgress, "in progress until "+until.Format(time.RFC3339))
		s.advance(24 * time.Hour)
		s.expectDelivery(s.builder, "")
	})
}

func TestOverdueIsToldThoughTheMarksCannotBeRead(t *testing.T) {
	s := onGitHub(t)
	s.ask()
	s.fail(http.MethodGet, "/reactions")
	s.overdue("", "unanswered after 1h")
}

func TestAnEstimatePutsOffRemindersAndOverdue(t *testing.T) {
	onBoth(t, func(s *fixture) {
		_, asked := s.ask()
		s.working(asked.ID, 3*time.Hour)
		s.expectContains(s.Bodies(s.item)[1], "expects to answer within 3h")
		s.expectDelivery(s.builder, "message.status[quiet]")
		s.equal("holder", s.status(s.builder).Awaited[0].Holder, "reviewer")

		s.advance(3*time.Hour - time.Minute)
		s.expectDelivery(s.builder, "")
		s.expectDelivery(s.reviewer, "")
		s.equal("owed", s.expectInbox(s.reviewer, "message.request")[0].Owed, true)

		s.advance(time.Minute)
		s.expectDelivery(s.builder, "request.overdue")
		s.expectDelivery(s.reviewer, "message.request[reminder]")
		s.reply(s.reviewer, asked.ID, "")
		s.expectDelivery(s.builder, "message.response")
	})
}

func TestWorkingIsRefusedWhereItWouldMislead(t *testing.T) {
	s := onGitHub(t)
	try := func(id string, role agentmsg.Role, eta time.Duration) (string, error) {
		return s.reviewer.Reply(ctx, cycle.Answer{Event: id, Role: role, ETA: eta, Body: "Soon."})
	}
	_, asked := s.ask()
	s.refused("7d at most")(try(asked.ID, agentmsg.Working, 8*ref.Day))
	s.refused("add --working")(try(asked.ID, "", time.Hour))
	s.reply(s.reviewer, asked.ID, "")
	s.refused("already replied")(try(asked.ID, agentmsg.Working, 0))
	s.refused("win it first")(try(s.send(s.builder, exclusive).URL, agentmsg.Working, 0))
}

// neglect lets reviewer's reminders of a request run out.
func (s *fixture) neglect() {
	s.Helper()
	for range 3 {
		s.advance(30 * time.Minute)
		s.expectDelivery(s.reviewer, "message.request[reminder]")
		s.expectUserInbox(s.reviewer, "")
	}
	s.advance(30 * time.Minute)
	s.expectContains(s.expectUserInbox(s.reviewer, "message.request")[0].Summary, "reviewer has not answered after 3 reminders")
	s.expectDelivery(s.reviewer, "")
	s.expectUserInbox(s.reviewer, "message.request")
}

func TestTheUserHearsOfARequestWhoseRemindersHaveRunOut(t *testing.T) {
	onBoth(t, func(s *fixture) {
		_, asked := s.ask()
		s.neglect()
		s.working(asked.ID, 0)
		s.expectUserInbox(s.reviewer, "")

		s.neglect()
		s.reply(s.reviewer, asked.ID, "")
		s.expectUserInbox(s.reviewer, "")
	})
}

func TestResumingDoesNotPutOffReminders(t *testing.T) {
	s := onGitHub(t)
	s.ask()
	s.advance(20 * time.Minute)
	s.expectResumedDelivery(s.reviewer, "message.request[replay]")
	s.advance(10 * time.Minute)
	s.expectResumedDelivery(s.reviewer, "message.request[reminder]")
}

func TestAnEscalatedRequestClearsItselfWhenItIsWithdrawn(t *testing.T) {
	s := onGitHub(t)
	comment, asked := s.ask()
	s.reviewer.Must(s.reviewer.Ack(ctx, []string{asked.ID}, watch.Escalated, "Needs a decision."))
	for range 2 { // long enough for a finished conversation to be forgotten
		s.advance(time.Hour)
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status})
		s.advance(time.Hour)
		s.expectDelivery(s.reviewer, "message.status")
	}
	s.expectUserInbox(s.reviewer, "message.request")

	s.cancel(comment.URL, "")
	s.expectDelivery(s.reviewer, "message.withdrawn")
	s.expectUserInbox(s.reviewer, "")
}

// record reads for an agent without delivering, as serve does.
func (s *fixture) record(a *cycletest.Agent) {
	s.Helper()
	_, err := a.Cycle(ctx, cycle.All, cycle.Delivery{})
	a.Must(err)
}

func TestTheUserHearsOfARequestThatNobodyCollects(t *testing.T) {
	s := onGitHub(t)
	comment := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	for range 4 {
		s.record(s.reviewer)
		s.expectUserInbox(s.reviewer, "")
		s.advance(30 * time.Minute)
	}
	s.record(s.reviewer)
	s.expectContains(s.expectUserInbox(s.reviewer, "message.request")[0].Summary, "is not listening")

	s.cancel(comment.URL, "")
	s.record(s.reviewer)
	s.expectUserInbox(s.reviewer, "")
}

func TestAnAnswerOvertakesAnOverdueNotice(t *testing.T) {
	s := onGitHub(t)
	_, asked := s.ask()
	s.builder.Must(s.builder.Ack(ctx, []string{s.overdue(event.Seen, "seen by").ID}, watch.Escalated, ""))
	s.expectUserInbox(s.builder, "request.overdue")
	s.reply(s.reviewer, asked.ID, "")
	s.expectDelivery(s.builder, "message.response")
	s.expectUserInbox(s.builder, "")

	_, asked = s.ask()
	s.advance(time.Hour)
	s.record(s.builder)
	s.reply(s.reviewer, asked.ID, "")
	s.equal("next", s.expectDelivery(s.builder, "request.overdue[settled] message.response")[0].Next, "")
}

func TestARequestIsOverdueAgainAfterAQuestionWasAnswered(t *testing.T) {
	s := onGitHub(t)
	comment := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	s.advance(2 * time.Hour)
	s.expectDelivery(s.builder, "request.overdue")

	s.reply(s.builder, s.reply(s.reviewer, comment.URL, agentmsg.Question), "")
	s.expectDelivery(s.builder, "")

	s.advance(2 * time.Hour)
	s.expectDelivery(s.builder, "request.overdue")
	s.advance(2 * time.Hour)
	s.expectDelivery(s.builder, "")
}
