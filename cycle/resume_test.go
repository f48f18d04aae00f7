package cycle_test

import (
	"net/http"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge/forgetest"
)

// pastTheLookBack is longer than the default of the setting since.
const pastTheLookBack = 30 * 24 * time.Hour

func TestResumingWithoutALogFindsAnOldRequestThatNobodyPickedUp(t *testing.T) {
	s := onGitHub(t)
	answered := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, answered.URL))
	s.send(s.builder, cycle.Outgoing{To: agentmsg.Any})
	s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status})
	s.Comment(forgetest.Reader, s.item, request)
	owed := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	s.advance(pastTheLookBack)

	s.reviewer.Wipe()
	s.expectDelivery(s.reviewer, "") // a plain cycle keeps to its look-back

	s.reviewer.Wipe()
	found := s.expectResumedDelivery(s.reviewer, "message.request")[0]
	s.equal("url", found.URL, owed.URL)

	s.reply(s.reviewer, found.ID, "")
	s.reviewer.Wipe()
	s.expectResumedDelivery(s.reviewer, "")
}

func TestAResumeThatFailedIsFinishedByAPlainCycle(t *testing.T) {
	s := onGitHub(t)
	s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	s.advance(pastTheLookBack)
	s.reviewer.Wipe()

	lift := s.fail(http.MethodGet, "/issues/1/comments")
	report, err := s.reviewer.Cycle(ctx, cycle.All, cycle.Delivery{Resume: true})
	s.reviewer.Must(err)
	s.refused("#1")("", report.Unread)

	lift()
	s.expectDelivery(s.reviewer, "message.request")
}

func TestResumingWithoutALogFindsARequestOnAnItemThatHasClosed(t *testing.T) {
	onBoth(t, func(s *fixture) {
		s.ask()
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Body: "And the tests."})
		s.Close(s.item)
		s.advance(time.Hour)

		s.reviewer.Wipe()
		first := s.expectResumedDelivery(s.reviewer, "message.request[closed,recovered] message.request[closed]")[0]
		s.advance(time.Minute)
		s.reply(s.reviewer, first.ID, "")

		s.reviewer.Wipe()
		second := s.expectResumedDelivery(s.reviewer, "message.request[closed,recovered]")[0]
		s.equal("body", second.Body, "And the tests.")
		s.reply(s.reviewer, second.ID, "")

		s.reviewer.Wipe()
		s.expectResumedDelivery(s.reviewer, "")
		s.expectLabels()
	})
}
