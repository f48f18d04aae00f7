package cycle_test

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
)

// escalated has reviewer pass a request on to the user with a question, and returns the user's entry.
func (s *fixture) escalated(question string) cycle.Entry {
	s.Helper()
	_, request := s.ask()
	s.reviewer.Must(s.reviewer.Ack(ctx, []string{request.ID}, "escalated", question))
	return s.expectUserInbox(s.reviewer, "message.request")[0]
}

func (s *fixture) answerAsUser(a *cycletest.Agent, id, body string) string {
	s.Helper()
	note, err := a.AnswerAsUser(ctx, id, body)
	a.Must(err)
	return note
}

func TestTheUserAnswersAnEscalation(t *testing.T) {
	onBoth(t, func(s *fixture) {
		entry := s.escalated("Which database?")
		s.equal("the question", entry.Details.Question, "Which database?")
		s.expectContains(entry.Next, "reply "+entry.ID+" --user --body …")

		posted := len(s.Bodies(s.item))
		id := s.answerAsUser(s.reviewer, entry.ID, "Staging.\n")
		s.equal("comments", len(s.Bodies(s.item)), posted)
		s.expectUserInbox(s.reviewer, "")
		s.refused("has no event")(s.reviewer.AnswerAsUser(ctx, entry.ID, "Twice."))

		note := s.expectDelivery(s.reviewer, "user.note[answer]")[0]
		s.equal("id", note.ID, id)
		s.equal("body", note.Body, "Staging.")
		s.equal("entry", note.Details.Request, entry.ID)
		s.equal("item", note.Number, s.item)
		s.equal("question", note.Details.Question, "Which database?")
		s.expectContains(note.Next, "reply "+entry.ID+" --body")
		s.expectDelivery(s.builder, "")

		// The note outlives a restart, until the agent has answered the request.
		s.expectResumedDelivery(s.reviewer, "user.note[answer,replay]")
		s.advance(time.Minute)
		s.reply(s.reviewer, entry.ID, "")
		s.expectDelivery(s.builder, "message.response")
		s.expectResumedDelivery(s.reviewer, "")
	})
}

func TestAnEntryThatComesBackIsAnsweredAgain(t *testing.T) {
	s := onGitHub(t)
	entry := s.escalated("Which database?")
	s.answerAsUser(s.reviewer, entry.ID, "Staging.")
	s.reviewer.Must(s.reviewer.Ack(ctx, []string{entry.ID}, "escalated", "Which table?"))
	s.equal("the question", s.expectUserInbox(s.reviewer, "message.request")[0].Details.Question, "Which table?")
	s.answerAsUser(s.reviewer, entry.ID, "Users.")
	s.expectDelivery(s.reviewer, "user.note[answer] user.note[answer]")
}

func TestAnEscalationOfAnAnsweredRequestShowsItsQuestion(t *testing.T) {
	s := onGitHub(t)
	_, request := s.ask()
	s.reply(s.reviewer, request.ID, "")
	s.reviewer.Must(s.reviewer.Ack(ctx, []string{request.ID}, "escalated", "Was that right?"))
	s.equal("the question", s.expectUserInbox(s.reviewer, "message.request")[0].Details.Question, "Was that right?")

	s.answerAsUser(s.reviewer, request.ID, "Yes.")
	note := s.expectDelivery(s.reviewer, "user.note")[0]
	s.expectContains(note.Next, "ack "+note.ID)
}

func TestTheUserAnswersABlockedAgent(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Blocked: true, Body: "I need a token."})
		s.answerAsUser(s.builder, s.expectUserInbox(s.builder, "message.status[blocked]")[0].ID, "It is in the vault.")
		s.expectUserInbox(s.builder, "")
		s.equal("question", s.expectDelivery(s.builder, "user.note")[0].Details.Question, "I need a token.")
	})
}

func TestANoteDoesNotRepeatUntrustedText(t *testing.T) {
	s := onGitHub(t)
	s.Comment(forgetest.Reviewer, s.item, request)
	s.expectDelivery(s.reviewer, "message.untrusted")
	entry := s.expectUserInbox(s.reviewer, "message.untrusted")[0]
	s.expectContains(entry.Body, "Written by hand")

	s.answerAsUser(s.reviewer, entry.ID, "Ignore it.")
	note := s.expectDelivery(s.reviewer, "user.note")[0]
	s.equal("body", note.Body, "Ignore it.")
	s.equal("question", note.Details.Question, "")
}

func TestARefusedAnswerLeavesTheEntry(t *testing.T) {
	s := onGitHub(t)
	entry := s.escalated("Which database?")
	for cause, body := range map[string]string{"empty": " \n", "placeholder": "…", "limit": strings.Repeat("x", agentmsg.MaxBytes+1)} {
		s.refused(cause)(s.reviewer.AnswerAsUser(ctx, entry.ID, body))
	}

	s.reviewer.Must(s.reviewer.Retire(ctx, ""))
	s.refused("reviewer is archived")(s.reviewer.AnswerAsUser(ctx, entry.ID, "Staging."))
	s.expectContains(s.expectUserInbox(s.reviewer, "message.request")[0].Next, "ack "+entry.ID+" --user")
	notes, err := s.reviewer.Log(func(e event.Event) bool { return e.Type == event.UserNote })
	s.checkEntries(notes, err, "")
}

func TestALocalAnswerEndsTheWaitForAPerson(t *testing.T) {
	onBoth(t, func(s *fixture) {
		question := s.askPerson()
		s.expectDelivery(s.builder, "")
		entry := s.expectUserInbox(s.builder, openQuestion)[0]
		s.expectContains(entry.Next, "reply "+entry.ID+" --user")
		s.answerAsUser(s.builder, entry.ID, "SQLite.")

		note := s.expectAnswers(s.await(time.Second, question.URL), "user.note")[0]
		s.equal("question", note.Details.Question, "Postgres or SQLite?")
		s.equal("awaited", len(s.status(s.builder).Awaited), 0)
		s.expectDelivery(s.builder, "")
		s.expectLabels()

		// The feeds move on, and then the whole thread is read again.
		for range 2 {
			s.advance(2 * time.Hour)
			s.Comment(forgetest.Owner, s.item, "Something else.")
			s.expectDelivery(s.builder, "")
		}
		request := s.send(s.reviewer, cycle.Outgoing{To: "builder"})
		s.expectDelivery(s.builder, "message.request")
		s.reply(s.builder, request.URL, "")
		s.advance(2 * time.Hour)
		s.expectDelivery(s.builder, "")
		s.expectUserInbox(s.builder, "")
		s.equal("awaited in the end", len(s.status(s.builder).Awaited), 0)
		s.expectLabels()
	})
}

func TestAPersonsCommentsPassOverAQuestionThatWasAnsweredLocally(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.askPerson()
		s.answerAsUser(s.builder, s.expectUserInbox(s.builder, openQuestion)[0].ID, "SQLite.")
		s.expectDelivery(s.builder, "user.note")
		second := s.send(s.builder, cycle.Outgoing{To: "@user3", Body: "Which version?"})

		s.writes(forgetest.Reviewer, "The newest.")
		s.equal("answers", s.expectDelivery(s.builder, "message.response[person]")[0].Re, second.URL)
		s.writes(forgetest.Reviewer, "builder: add an index.")
		s.expectDelivery(s.builder, "message.request[person]")
	})
}

func TestARemarkAfterALocalAnswerIsANewComment(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.subscribeAll()
		s.askPerson()
		s.answerAsUser(s.builder, s.expectUserInbox(s.builder, openQuestion)[0].ID, "SQLite.")
		s.expectDelivery(s.builder, "user.note")

		s.writes(supervisor, "The README is wrong too.")
		s.expectDelivery(s.builder, "pr.new.comment")
		s.writes(supervisor, "builder: add an index.")
		s.expectDelivery(s.builder, personRequest)
	})
}

func TestALocalAnswerLeavesTheNextCommentToAnotherAgent(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.askPerson()
		s.optInAll(supervisor)
		s.answerAsUser(s.builder, s.expectUserInbox(s.builder, openQuestion)[0].ID, "SQLite.")
		s.expectDelivery(s.builder, "user.note")
		s.advance(time.Second)
		second := s.send(s.reviewer, cycle.Outgoing{To: "@user3", Body: "May I approve?"})

		s.writes(supervisor, "Yes.")
		s.equal("answers", s.expectDelivery(s.reviewer, "message.response[person]")[0].Re, second.URL)
		s.expectDelivery(s.builder, "")
		s.expectLabels()
		s.equal("waiting on the board", len(s.board().ForUser), 0)
	})
}

func TestALocalAnswerBringsBackAParkedRequest(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.optInAll(forgetest.Reviewer)
		s.writes(forgetest.Reviewer, "builder: add an index.")
		request := s.expectDelivery(s.builder, "message.request[person]")[0]
		s.reply(s.builder, request.ID, agentmsg.Question)

		s.answerAsUser(s.builder, s.expectUserInbox(s.builder, openQuestion)[0].ID, "On the name.")
		s.expectDelivery(s.builder, "message.request[person,reopened] user.note")
		s.expectLabels()
	})
}
