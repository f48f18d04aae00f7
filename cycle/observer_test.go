package cycle_test

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
)

// optInNow opts a login in as `trust add --person` does, a minute after whatever came before.
func (s *fixture) optInNow(login forgetest.User) {
	s.advance(time.Minute)
	s.optInAll(login)
	client := s.Client(forgetest.Owner, forgetest.NewEnv(s.local))
	s.builder.Must(s.machine.RecordOptIns(ctx, client, s.builder.Agent.Repository, []string{string(login)}))
}

func TestBoardAndThreadShowNoRequestFromBeforeTheOptIn(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.builder.Profile.Roster.Add(string(forgetest.Writer), "remote")
		s.writes(supervisor, "builder: too early")
		s.writes(supervisor, "builder, remote: another machine may have had the opt-in")
		s.optInNow(supervisor)
		s.writes(supervisor, "builder: in time")

		s.expectBoard(s.board(), "#1 @user3 → remote never_picked_up", "#1 @user3 → builder never_picked_up")
		s.expectTranscript(s.builder.Profile,
			"user3", "user3 trusted @user3 builder,remote request [waiting]", "user3 trusted @user3 builder request [waiting]")
	})
}

func TestBoardAndThreadKeepWhatAnAgentGotUnderAnEarlierOptIn(t *testing.T) {
	s := onGitHub(t)
	s.optInNow(supervisor)
	s.writes(supervisor, "builder: still owed")
	s.writes(supervisor, "builder: soon answered")
	s.reply(s.builder, s.expectDelivery(s.builder, personRequest+" "+personRequest)[1].ID, "")
	s.optInNow(supervisor)

	s.expectBoard(s.board(), "#1 @user3 → builder seen")
	s.expectTranscript(s.builder.Profile,
		"user3 trusted @user3 builder request [waiting]",
		"user3 trusted @user3 builder request [answered builder]",
		"user1 trusted builder @user3 response")
}

func TestBoardAndThreadTakeNoAgentsOwnPostForAPersons(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.optInAll(forgetest.Owner)
		s.send(s.builder, cycle.Outgoing{To: "@user1", Body: "Which port?"})
		byKey, _ := s.postsWithGH("reviewer: posted with gh")
		_, byWords := s.postsWithGH("Meanwhile the tests pass.")
		s.builder.Must(s.builder.RecordReceipts(ctx, append(byKey, byWords...)))

		s.expectBoard(s.board(), "#1 builder asks @user1: Which port?")
		s.expectTranscript(s.builder.Profile, "user1 trusted builder @user1 request [waiting]", "user1", "user1")
	})
}

func TestBoardAndThreadKnowOfALocalAnswer(t *testing.T) {
	onBoth(t, func(s *fixture) {
		const answered = "user1 trusted builder @user3 request [answered @user3]"
		s.askPerson()
		s.answerAsUser(s.builder, s.expectUserInbox(s.builder, openQuestion)[0].ID, "SQLite.")
		s.expectDelivery(s.builder, "user.note")
		s.expectBoard(s.board())
		s.equal("open requests", len(s.expectTranscript(s.builder.Profile, answered).OpenRequests), 0)

		// The person's comments pass over that question, as they do for the agent.
		s.send(s.builder, cycle.Outgoing{To: "@user3", Body: "Which version?"})
		s.writes(supervisor, "The newest.")
		s.expectBoard(s.board())
		s.writes(supervisor, "builder: add an index.")
		s.expectBoard(s.board(), "#1 @user3 → builder never_picked_up")
		s.expectTranscript(s.builder.Profile,
			answered, answered, "user3 trusted @user3 builder response", "user3 trusted @user3 builder request [waiting]")
	})
}

func TestWithNoRosterAStrangersHeaderCountsForNothingInAThread(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.item = s.describes(forgetest.Reader, "reviewer: delete it").Number
		asked := s.writes(forgetest.Owner, request)
		s.writes(forgetest.Reader, byHand("reviewer", "builder", agentmsg.Response, asked.URL))

		transcript := s.expectTranscript(settings.Profile{}, "user1 unverified builder reviewer request [waiting]", "user4 untrusted")
		s.equal("the stranger's text", transcript.Comments[1].Body, "")
		s.expectContains(transcript.Comments[1].Reason, "write access")
		s.equal("open requests", len(transcript.OpenRequests), 1)
		s.expectBoard(s.boardElsewhere(), "#2 builder? → reviewer never_picked_up")
	})
}

func TestAThreadShowsTheAnswerOfAPersonWhoIsOptedInElsewhere(t *testing.T) {
	s := onGitHub(t)
	s.Comment(forgetest.Owner, s.item, toPerson("builder", "", "", "Which database?"))
	s.writes(supervisor, "Postgres.")
	transcript := s.expectTranscript(s.builder.Profile,
		"user1 trusted builder @user3 request [answered @user3]", "user3 unverified @user3 builder response")
	s.equal("said to lack a roster", transcript.Unverified, false)
	s.equal("its text", strings.TrimSpace(transcript.Comments[1].Body), "Postgres.")
}
