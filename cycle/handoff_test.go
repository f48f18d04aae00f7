package cycle_test

import (
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// handOff sends a handoff of the pull request, and answers it.
func (s *fixture) handOff(from, to *cycletest.Agent, answer agentmsg.Role) {
	s.Helper()
	s.reply(to, s.send(from, cycle.Outgoing{To: to.Agent.ID, Type: agentmsg.Handoff}).URL, answer)
}

// settles is expectDelivery for a result that has to hold between two cycles.
func (s *fixture) settles(a *cycletest.Agent, want string) {
	s.Helper()
	events := a.Tick()
	s.advance(15 * time.Second)
	s.equal(a.Agent.ID+" heard", cycletest.Brief(append(events, a.Tick()...)), want)
}

func TestAnAcceptedHandoffMovesTheSubscription(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.subscribe(s.builder)
		s.SetCheck(s.item, "test", forge.CheckFailed)
		s.settles(s.builder, "pr.ci.failed")
		s.handOff(s.builder, s.reviewer, agentmsg.Accept)
		s.equal("role", s.status(s.reviewer).Links[0].Role, watch.WorkingOn)

		s.expectContains(s.expectResumedDelivery(s.builder, "message.response[accepted]")[0].Summary, "you no longer follow")
		s.equal("the sender's watches", len(s.status(s.builder).Watches), 0)
		s.settles(s.reviewer, "pr.ci.failed")

		s.Comment(forgetest.Reviewer, s.item, "A new remark.")
		s.expectDelivery(s.builder, "")
		s.expectDelivery(s.reviewer, "pr.new.comment")
	})
}

// This is for the guarantee "Nothing lost".
func TestNoCommentFallsBetweenTwoHolders(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.subscribe(s.builder)
		s.Comment(forgetest.Reviewer, s.item, "Before the handoff.")
		s.advance(time.Second)
		handoff := s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff})
		s.Comment(forgetest.Reviewer, s.item, "Before the acceptance.")
		s.advance(time.Second)
		s.reply(s.reviewer, handoff.URL, agentmsg.Accept)

		s.equal("the sender's", s.expectDelivery(s.builder, "pr.new.comment message.response[accepted]")[0].Body, "Before the handoff.")
		s.expectResumedDelivery(s.builder, "pr.new.comment[replay]")
		s.equal("the acceptor's", s.expectDelivery(s.reviewer, "pr.new.comment")[0].Body, "Before the acceptance.")
	})
}

// This is for the guarantee "Silence means that nothing happened".
func TestAnAcceptorThatStopsLeavesTheOpenPullRequestToTheUser(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.handOff(s.builder, s.reviewer, agentmsg.Accept)
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Done})
		s.expectDelivery(s.reviewer, "message.done")
		s.SetCheck(s.item, "test", forge.CheckFailed)
		s.settles(s.reviewer, "pr.ci.failed")

		report := s.stop(s.reviewer)
		s.equal("done", len(report.Done), 0)
		s.equal("loose ends", len(report.LooseEnds), 2)
		s.expectContains(report.LooseEnds[0].Summary, "is still open, and reviewer took it over from builder")
		s.equal("the other loose end", report.LooseEnds[1].Type, string(event.CIFailed))
		s.expectContains(s.expectUserInbox(s.reviewer, "request.abandoned")[0].Summary, "nobody holds that pull request")
		s.advance(time.Hour)
		s.expectUserInbox(s.reviewer, "pr.ci.failed request.abandoned")
	})
}

func TestAnAcceptedHandoffMovesTheFeedback(t *testing.T) {
	s := onGitHub(t)
	s.builder.Agent.Checkouts = []string{"sessions"}
	s.builder.Set("feedback=true")
	s.builder.Must(s.builder.Link(ctx, ref.Ref{Repo: s.Repo(), Number: s.item}, watch.Created))
	s.expectDelivery(s.builder, "")

	s.handOff(s.builder, s.reviewer, "")
	s.expectDelivery(s.builder, "message.response")
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.settles(s.builder, "")
	s.settles(s.reviewer, "pr.ci.failed")
}

func TestOnlyAnAcceptanceThatSubscribesMovesTheSubscription(t *testing.T) {
	s := onGitHub(t)
	s.subscribe(s.builder)
	for _, answer := range []agentmsg.Role{agentmsg.Decline, agentmsg.Question, agentmsg.Working} {
		s.handOff(s.builder, s.reviewer, answer)
	}
	handoff := s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff})
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "builder", agentmsg.Response, handoff.URL))

	// This is how a release accepts that does not subscribe.
	handoff = s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff})
	s.Comment(forgetest.Writer, s.item, agentmsg.Format(agentmsg.Message{
		Header: agentmsg.Header{From: "reviewer", To: "builder", Type: agentmsg.Response, Re: handoff.URL},
		Meta:   agentmsg.Meta{Key: "0123456789ab", Role: agentmsg.Accept},
		Body:   "Mine.",
	}))

	s.builder.Tick()
	s.reviewer.Tick()
	s.equal("the sender's watches", len(s.status(s.builder).Watches), 1)
	s.equal("the recipient's watches", len(s.status(s.reviewer).Watches), 0)
}

func TestAPullRequestThatIsHandedBackStaysFollowed(t *testing.T) {
	s := onGitHub(t)
	s.subscribe(s.builder)
	s.handOff(s.builder, s.reviewer, agentmsg.Accept)
	s.handOff(s.reviewer, s.builder, agentmsg.Accept)
	s.builder.Tick()
	s.reviewer.Tick()
	s.equal("builder's watches", len(s.status(s.builder).Watches), 1)
	s.equal("reviewer's watches", len(s.status(s.reviewer).Watches), 0)
}

func TestAnAcceptorThatHasLostItsLogIsSubscribedAgain(t *testing.T) {
	s := onGitHub(t)
	s.handOff(s.builder, s.reviewer, agentmsg.Accept)
	s.reviewer.Wipe()
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.settles(s.reviewer, "pr.ci.failed")
}

func TestAnAcceptorThatUnsubscribesStaysSo(t *testing.T) {
	s := onGitHub(t)
	s.handOff(s.builder, s.reviewer, agentmsg.Accept)
	_, err := s.reviewer.Unwatch(ctx, "", ref.Ref{Repo: s.Repo(), Number: s.item})
	s.reviewer.Must(err)
	for range 2 {
		s.advance(time.Hour)
		_, asked := s.ask()
		s.reply(s.reviewer, asked.ID, "")
	}
	s.equal("watches", len(s.status(s.reviewer).Watches), 0)
}

func TestTheLastAcceptanceDecidesWhoHoldsAPullRequest(t *testing.T) {
	s := onGitHub(t)
	older := s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff})
	s.handOff(s.reviewer, s.builder, agentmsg.Accept)
	s.reply(s.reviewer, older.URL, agentmsg.Accept)

	s.builder.Tick()
	s.reviewer.Tick()
	s.equal("builder's watches", len(s.status(s.builder).Watches), 0)
	s.equal("reviewer's watches", len(s.status(s.reviewer).Watches), 1)
}
