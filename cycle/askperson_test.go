package cycle_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// openQuestion is how cycletest.Brief writes the entry for a question to a person.
const openQuestion = "message.request[question]"

// askPerson opts user3 in, and has builder ask them.
func (s *fixture) askPerson() forge.Ref {
	s.Helper()
	s.builder.Profile.People = bus.People{"user3"}
	return s.send(s.builder, cycle.Outgoing{To: "@user3", Body: "Postgres or SQLite?"})
}

func TestAQuestionToAPersonMentionsThemAndTellsTheUserOnce(t *testing.T) {
	onBoth(t, func(s *fixture) {
		question := s.askPerson()
		s.expectContains(s.Bodies(s.item)[0], "\n@user3, builder is asking you.")
		s.expectLabels(bus.AwaitingLabel)
		s.equal("warnings", s.machine.Warnings(), "")
		s.expectDelivery(s.builder, "")
		s.expectDelivery(s.reviewer, "")
		s.expectInbox(s.builder, "")

		entry := s.expectUserInbox(s.builder, openQuestion)[0]
		s.equal("body", entry.Body, "Postgres or SQLite?")
		s.equal("to", entry.To, "@user3")
		s.equal("url", entry.URL, question.URL)
		told := 0
		for range 2 {
			s.builder.Must(s.builder.Notify(ctx, func(entries []cycle.Entry) error {
				told += len(entries)
				return nil
			}))
		}
		s.equal("notifications", told, 1)
	})
}

func TestAQuestionToAPersonLeavesTheUsersInboxWithItsRequest(t *testing.T) {
	endings := map[string]func(*fixture, forge.Ref){
		"cancelled": func(s *fixture, question forge.Ref) {
			_, err := s.builder.Cancel(ctx, cycle.Cancellation{Event: question.URL})
			s.builder.Must(err)
		},
		"ended": func(s *fixture, _ forge.Ref) {
			s.send(s.builder, cycle.Outgoing{To: agentmsg.Any, Type: agentmsg.Done})
		},
		"deleted": func(s *fixture, question forge.Ref) {
			s.expectDelivery(s.builder, "")
			s.Delete(question)
			s.advance(2 * time.Hour)
			s.expectDelivery(s.builder, "message.withdrawn")
		},
	}
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(s *fixture) {
				question := s.askPerson()
				s.send(s.builder, cycle.Outgoing{To: "@user3", Type: agentmsg.Status, Body: "No hurry."})
				s.expectUserInbox(s.builder, openQuestion)
				end(s, question)
				s.expectUserInbox(s.builder, "")
				s.expectLabels()
			})
		})
	}
}

func TestOnlyAnOpenQuestionToAPersonComesBackAfterTheLogIsLost(t *testing.T) {
	onBoth(t, func(s *fixture) {
		_, err := s.builder.Cancel(ctx, cycle.Cancellation{Event: s.askPerson().URL})
		s.builder.Must(err)
		s.send(s.builder, cycle.Outgoing{To: "@user3", Body: "Which port?"})

		s.builder.Wipe()
		s.expectDelivery(s.builder, "")
		s.equal("body", s.expectUserInbox(s.builder, openQuestion)[0].Body, "Which port?")
	})
}

func TestAnAtSignMeansThePersonThenTheAgent(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.machine.Roster.Add("user4", "user3")
	s.builder.Profile.People = bus.People{"user2", "user3"}
	for _, c := range []struct {
		typed string
		force bool
		want  string
	}{
		{"@user3", false, "@user3"},
		{"@user3", true, "@user3"},
		{"user3", false, "user3"},
		{"@reviewer", false, "reviewer"},
		{"@any", false, "any"},
		{"@stranger", true, "stranger"},
		{"user2", true, "user2"},
	} {
		s.send(s.builder, cycle.Outgoing{To: c.typed, Force: c.force})
		bodies := s.Bodies(s.item)
		message, err := agentmsg.Parse(bodies[len(bodies)-1])
		s.builder.Must(err)
		s.equal("the recipient of "+c.typed, message.To, c.want)
	}
	s.refused("cannot message itself")(s.trySend(s.builder, cycle.Outgoing{To: "@builder"}))

	s.builder.Profile.People = bus.People{"user1"}
	o := cycle.Outgoing{Number: s.item, Type: agentmsg.Request, Body: "Once each."}
	urls, err := s.builder.SendEach(ctx, o, []string{"@me", "reviewer", "@user1", "@reviewer"})
	s.builder.Must(err)
	s.equal("comments", len(urls), 2)
	s.equal("warnings of the own login", strings.Count(s.machine.Warnings(), "notifies nobody of their own mention"), 1)
}

func TestAStatusGoesToAnAgentWithAnAtSignThoughTheRosterIsEmpty(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.builder.Profile.Roster = bus.Roster{}
	s.send(s.builder, cycle.Outgoing{To: "@reviewer", Type: agentmsg.Status})
	s.expectContains(s.Bodies(s.item)[0], "to: reviewer\n")
}

func TestAPersonWhoIsOptedInButUnknownIsNotAsked(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.builder.Profile.People = bus.People{"nobody-at-all"}
		s.refused("trust remove nobody-at-all --person")(s.trySend(s.builder, cycle.Outgoing{To: "@nobody-at-all"}))
		s.equal("comments", len(s.Bodies(s.item)), 0)

		var fix string
		for _, finding := range s.builder.Diagnose(ctx) {
			if finding.Check == "people" {
				fix = finding.Fix
			}
		}
		s.expectContains(fix, "trust remove nobody-at-all --person")
	})
}

func TestAPersonIsAskedThoughTheirLoginCannotBeLookedUp(t *testing.T) {
	onBoth(t, func(s *fixture) {
		defer s.fail(http.MethodGet, "users/")()
		s.askPerson()
		s.refused("user4 is not opted in")(s.trySend(s.builder, cycle.Outgoing{To: "@user4"}))
		s.equal("comments", len(s.Bodies(s.item)), 1)
	})
}

func TestAPersonWhoIsLateIsNotTakenForAStoppedAgent(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.React(forgetest.Writer, s.askPerson())
		s.advance(2 * time.Hour)
		late := s.expectDelivery(s.builder, "request.overdue")[0]
		s.expectContains(late.Summary, "your request to @user3 on #1 is unanswered after 2h; a person may take longer")
		s.equal("progress", late.Details.Progress, event.Progress(""))
		s.equal("next", late.Next, "")
		s.expectUserInbox(s.builder, openQuestion)

		s.React(forgetest.Reviewer, s.askPerson())
		s.advance(2 * time.Hour)
		s.expectContains(s.expectDelivery(s.builder, "request.overdue")[0].Summary, "it was seen by user3")
	})
}

func TestAPersonsAnswerClearsOnlyItsOwnQuestion(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.optInAll(forgetest.Reviewer)
		s.askPerson()
		s.send(s.builder, cycle.Outgoing{To: "@user3", Body: "Which port?"})
		first := s.expectUserInbox(s.builder, openQuestion+" "+openQuestion)[0]

		s.writes(forgetest.Reviewer, "Postgres.")
		s.equal("the request", s.expectDelivery(s.builder, "message.response[person]")[0].Details.Request, first.ID)
		s.equal("body", s.expectUserInbox(s.builder, openQuestion)[0].Body, "Which port?")
		s.writes(forgetest.Reviewer, "5432.")
		s.expectDelivery(s.builder, "message.response[person]")
		s.expectUserInbox(s.builder, "")
		s.expectLabels()

		before := len(s.Bodies(s.item))
		s.stop(s.builder)
		s.equal("comments after the stop, which tells a person nothing", len(s.Bodies(s.item)), before)
	})
}

func TestAQuestionOnAPersonsRequestIsInTheUsersInboxToo(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.optInAll(forgetest.Reviewer)
		s.expectDelivery(s.builder, "")
		s.writes(forgetest.Reviewer, "builder: add a database")
		s.reply(s.builder, s.expectDelivery(s.builder, "message.request[person]")[0].ID, agentmsg.Question)
		s.expectUserInbox(s.builder, openQuestion)

		s.writes(forgetest.Reviewer, "Postgres.")
		s.builder.Tick()
		s.expectUserInbox(s.builder, "")
	})
}
