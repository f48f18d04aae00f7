package cycle_test

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func (s *fixture) refuseGraphQL(refused bool) {
	s.github.Server.Set(func(all *ghtest.Switches) { all.NoGraphQL = refused })
}

// spendGraphQL drains the quota of both agents' logins, for up to an hour.
func (s *fixture) spendGraphQL() {
	for _, login := range []forgetest.User{forgetest.Owner, forgetest.Writer} {
		s.github.Server.SetQuota(login, ghtest.GraphQL, 5000, 0)
	}
}

// withoutGraphQL runs a test with GraphQL spent, and with it refused.
func withoutGraphQL(t *testing.T, test func(*fixture)) {
	t.Parallel()
	t.Run("spent", func(t *testing.T) {
		s := onGitHub(t)
		s.spendGraphQL()
		test(s)
	})
	t.Run("refused", func(t *testing.T) {
		s := onGitHub(t)
		s.refuseGraphQL(true)
		test(s)
	})
}

func TestWithoutGraphQLARequestIsAnsweredAndSurvivesALostLog(t *testing.T) {
	withoutGraphQL(t, func(s *fixture) {
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status, Body: "Started."})
		comment := s.send(s.builder, cycle.Outgoing{To: "reviewer"})
		s.expectDelivery(s.reviewer, "message.status message.request")
		s.expectEyes(comment, forgetest.Writer)

		s.reviewer.Wipe()
		s.reply(s.reviewer, s.expectResumedDelivery(s.reviewer, "message.request[recovered]")[0].ID, "")
		s.expectDelivery(s.builder, "message.response")
		s.expectInbox(s.reviewer, "")
		s.equal("warnings", s.machine.Warnings(), "")
	})
}

func TestWithoutGraphQLAnEditedMessageIsFlagged(t *testing.T) {
	withoutGraphQL(t, func(s *fixture) {
		plain, inline := s.Comment(forgetest.Owner, s.item, request), s.InlineComment(forgetest.Owner, s.item, request)
		s.advance(time.Minute)
		s.Edit(forgetest.Writer, plain, request+" And more.")
		s.Edit(forgetest.Writer, inline, request+" And yet more.")
		s.expectDelivery(s.reviewer, "message.request[edited] message.request[edited]")
	})
}

func TestWithoutGraphQLReviewsCarryMessages(t *testing.T) {
	withoutGraphQL(t, func(s *fixture) {
		summary := s.summary(forgetest.Writer, fromReviewer)
		e := s.expectDelivery(s.builder, "message.request[edited]")[0]

		// The summary's 👀 needs GraphQL, and must not hold up that of a later message.
		s.advance(time.Minute)
		inline := s.InlineComment(forgetest.Writer, s.item, fromReviewer+" On this line.")
		s.expectDelivery(s.builder, "message.request")
		s.expectEyes(inline, forgetest.Owner)

		s.advance(5 * time.Minute)
		s.expectDelivery(s.builder, "")
		s.editSummary(forgetest.Writer, summary, fromReviewer+" And more.")
		s.expectDelivery(s.builder, "message.edited[edited]")
		s.reply(s.builder, e.ID, "")
		s.expectInbox(s.builder, "message.request")
	})
}

func TestWithoutGraphQLPeopleAreHeard(t *testing.T) {
	withoutGraphQL(t, func(s *fixture) {
		s.optInAll(supervisor)
		s.writes(supervisor, "builder: please add a test")
		s.reply(s.builder, s.expectDelivery(s.builder, personRequest)[0].ID, "")
		description := s.describes(supervisor, "builder: please look at this")
		s.expectContains(cycletest.Brief(s.builder.Tick()), personRequest)
		s.expectEyes(description, forgetest.Owner)
	})
}

func TestWithoutGraphQLADeletedRequestIsNotRemindedOf(t *testing.T) {
	withoutGraphQL(t, func(s *fixture) {
		s.reviewer.Set("remind_after=10m")
		comment, _ := s.ask()
		s.advance(11 * time.Minute)
		s.expectDelivery(s.reviewer, "message.request[reminder]")
		s.Delete(comment)
		s.advance(11 * time.Minute)
		s.expectDelivery(s.reviewer, "message.withdrawn")
		s.expectInbox(s.reviewer, "")
	})
}

func TestWithoutGraphQLAHandoffIsChecked(t *testing.T) {
	withoutGraphQL(t, func(s *fixture) {
		s.send(s.builder, cycle.Outgoing{To: "reviewer", Type: agentmsg.Handoff})
		e := s.expectDelivery(s.reviewer, "message.handoff")[0]
		s.equal("the pull request exists", e.Details.Deliverables[0].Exists, true)
		s.reply(s.reviewer, e.ID, agentmsg.Accept)
		s.expectContains(strings.ToLower(s.machine.Warnings()), "graphql") // the new owner's first read of it failed
		s.expectDelivery(s.builder, "message.response[accepted]")
	})
}

func TestWithoutGraphQLATranscriptHasTheComments(t *testing.T) {
	withoutGraphQL(t, func(s *fixture) {
		s.ask()
		s.summary(forgetest.Reviewer, "Looks good.")
		s.InlineComment(forgetest.Reviewer, s.item, "But this line.")
		s.Merge(s.item)
		transcript, err := s.builder.Transcript(ctx, s.item, 10)
		s.builder.Must(err)
		s.equal("comments", len(transcript.Comments), 3)
		s.equal("state", string(transcript.State), "merged")
		s.expectContains(strings.ToLower(transcript.PullUnavailable), "graphql")
	})
}

func TestAWatchMadeWhileGraphQLIsSpentWaits(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.Comment(forgetest.Reviewer, s.item, "Before.")
	s.advance(time.Minute)
	s.spendGraphQL()
	s.expectContains(strings.Join(s.subscribe(s.builder).Notes, "\n"), "is first read at 2026-12-01T11:00:00Z")
	missing := s.subject()
	missing.Number = 999
	_, err := s.builder.Watch(ctx, cycle.WatchRequest{Subject: missing, Subscribe: true})
	s.refused("404")("", err)

	s.writes(forgetest.Reviewer, "Meanwhile.")
	s.send(s.reviewer, cycle.Outgoing{To: "builder", Type: agentmsg.Status})
	s.advance(5 * time.Minute)
	events, unread := s.builder.Try(cycle.Due)
	s.builder.Must(unread)
	s.equal("events while it waits", cycletest.Brief(events), "message.status")

	s.advance(time.Hour)
	s.equal("the comment", s.expectDelivery(s.builder, "pr.new.comment")[0].Body, "Meanwhile.")
}

func TestAWatchMadeWhileGraphQLIsSpentTellsOfThreadsOpenedMeanwhile(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.SetCheck(s.item, "test", forge.CheckPending)
	s.InlineComment(forgetest.Reviewer, s.item, "Before.")
	s.advance(time.Minute)
	s.spendGraphQL()
	_, err := s.builder.Watch(ctx, cycle.WatchRequest{Subject: s.subject()})
	s.builder.Must(err)

	s.advance(time.Minute)
	meanwhile := s.InlineComment(forgetest.Reviewer, s.item, "Meanwhile.")
	s.advance(time.Hour)
	e := s.expectDelivery(s.builder, "pr.review.threads_unresolved")[0]
	s.equal("URL", e.URL, meanwhile.URL)
	s.expectContains(e.Summary, "1 new review thread on #1; 2 unresolved in all")
}

func TestAWatchForAChangeIsRefusedWhileGraphQLIsSpent(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.spendGraphQL()
	for _, on := range []string{"pr.pushed", "pr.merge.conflict_resolved"} {
		_, err := s.builder.Watch(ctx, cycle.WatchRequest{Subject: s.subject(), On: []string{on}})
		s.refused("GraphQL rate limit")("", err)
	}
	_, err := s.builder.Watch(ctx, cycle.WatchRequest{Subject: s.subject(), On: []string{"pr.*"}})
	s.builder.Must(err)
}

func TestTheSearchForABranchWaitsForGraphQLWithoutHoldingUpMessages(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.spendGraphQL()
	s.ask() // checking its author shows that the quota is spent
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.reviewer.Agent.Checkouts = []string{"sessions"}
	s.reviewer.Set("feedback=true", "settle=0s", "remind_after=1d")

	_, unread := s.reviewer.Try(cycle.All)
	s.refused("graphql quota")("", unread)
	for range 4 {
		s.advance(3 * time.Minute)
		events, _ := s.reviewer.Try(cycle.All)
		s.equal("events while it waits", cycletest.Brief(events), "")
	}
	s.expectDelivery(s.reviewer, "")

	s.advance(time.Hour)
	s.expectDelivery(s.reviewer, "pr.ci.failed")
}

func TestAWatchSaysWhenGraphQLIsRefusedAndRecovers(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.subscribe(s.builder)
	s.refuseGraphQL(true)
	_, err := s.reviewer.Watch(ctx, cycle.WatchRequest{Subject: s.subject(), Subscribe: true})
	s.refused("refuses GraphQL")("", err)

	s.writes(forgetest.Reviewer, "Meanwhile.")
	for _, want := range []string{"", "", "monitor.degraded"} {
		events, unread := s.builder.Try(cycle.All)
		s.refused("refuses GraphQL")("", unread)
		s.equal("events", cycletest.Brief(events), want)
	}
	s.refuseGraphQL(false)
	s.advance(time.Minute)
	s.expectDelivery(s.builder, "pr.new.comment monitor.recovered")
}
