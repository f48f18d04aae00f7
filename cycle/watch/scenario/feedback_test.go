package scenario

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/watch"
	"gh-monitor/ghext/ghtest"
)

func (s *fixture) link(role watch.Role) {
	s.t.Helper()
	s.agent.Must(s.agent.Link(s.t.Context(), s.pull(), role))
}

// failAgain pushes a commit whose check fails.
func (s *fixture) failAgain() {
	s.Push(s.pr)
	s.setCheck("test", failed)
}

func (s *fixture) ack(e event.Event, outcome, note string) {
	s.t.Helper()
	s.agent.Must(s.agent.Ack(s.t.Context(), []string{e.ID}, outcome, note))
}

func TestFeedback(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.enableFeedback()
		s.setCheck("lint", failed)
		s.setCheck("test", pending)
		s.expectSettled("")
		s.setCheck("test", passed)
		s.expectSettled("pr.ci.failed")
		s.setCheck("test", failed)
		s.expectSettled("")

		s.Review(reviewer, s.pr, object, "no")
		s.expectNow("pr.review.changes_requested")
		for _, want := range []string{"pr.review.threads_unresolved", "pr.review.threads_unresolved", ""} {
			s.InlineComment(reviewer, s.pr, "and this")
			s.expectNow(want)
		}
		s.Conflict(s.pr)
		s.expectSettled("")
		s.expectUserInbox("pr.review.threads_unresolved pr.merge.conflict")
	})
}

func TestFeedbackIsOffByDefaultAndRepeatsNoWatch(t *testing.T) {
	s := newFixture(t, github)
	s.link(watch.Created)
	s.setCheck("test", failed)
	s.Review(reviewer, s.pr, object, "no")
	s.expectSettled("")
	s.watch("pr.ci.failed")
	s.expectSettled("pr.ci.failed")
	s.enableFeedback()
	s.expectSettled("pr.review.changes_requested")

	_, err := s.agent.Unwatch(t.Context(), "", s.pull())
	s.agent.Must(err)
	s.failAgain()
	s.expectSettled("")
	_, err = s.agent.Unwatch(t.Context(), "", s.pull())
	s.agent.Must(err)
	s.expectSettled("")
	s.link(watch.WorkingOn)
	s.expectSettled("pr.ci.failed")
}

func TestTheStrongestLinkGetsFeedback(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.Conflict(s.pr)
	s.expectNow("")
	s.expectUserInbox("pr.merge.conflict")
	all, winner := []*fixture{s}, s
	for i, next := range []struct {
		role watch.Role
		wins bool
	}{{watch.Reviewing, false}, {watch.WorkingOn, true}, {watch.Created, true}, {watch.WorkingOn, false}, {watch.StartedFrom, true}, {watch.StartedFrom, true}} {
		s.clock.Advance(time.Minute)
		rival := s.asAgent(fmt.Sprint("rival", i), writer, "feedback=true")
		rival.link(next.role)
		if all = append(all, rival); next.wins {
			winner = rival
		}
		s.failAgain()
		for _, one := range all {
			one.expectSettled(map[bool]string{true: "pr.ci.failed"}[one == winner])
		}
		rival.expectUserInbox("")
	}
}

func TestAHandoverBetweenPollsNotifiesOneAgent(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.setCheck("test", failed)
	s.expectNow("")
	s.asAgent("author", writer, "feedback=true").link(watch.Created)
	s.clock.Advance(15 * time.Second)
	events, _ := s.agent.Try(cycle.Due)
	s.expectEvents(events, "")
	s.expectWatchCount(0)
}

func TestFiveLinksAtMost(t *testing.T) {
	s := newFixture(t, github)
	s.link(watch.Created)
	for i := range 4 {
		s.withNewPull(fmt.Sprint("b", i)).link(watch.Created)
	}
	sixth := s.withNewPull("sixth")
	s.expectError(s.agent.Link(t.Context(), sixth.pull(), watch.Created), "limit")
	s.Merge(s.pr)
	sixth.link(watch.Created)
}

func TestFeedbackForAnArchivedAgentGoesToTheUser(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.enableFeedback()
		s.Review(reviewer, s.pr, object, "no")
		s.pollWithoutDelivery()
		s.stop()
		s.setCheck("test", failed)
		s.asAgent("other", owner).expectSettled("")
		s.asAgent("third", owner).expectNow("")
		s.expectUserInbox("pr.review.changes_requested pr.ci.failed")
		s.expectNow("")
	})
}

func TestFeedbackFindsALaterPullRequestAndIdlesCheaply(t *testing.T) {
	s := newFixture(t, github)
	s.enableFeedback()
	s.agent.Set("items=issues")
	s.agent.Agent.Checkouts = []string{"later"}
	idle := func() (cost [2]int) {
		for range 3 {
			s.clock.Advance(2 * time.Minute)
			requests, charged := s.Requests(), s.gh.Server.Charged()
			s.expectNow("")
			cost = [2]int{s.Requests() - requests, s.gh.Server.Charged() - charged}
		}
		return cost
	}
	equal(s, "requests and quota with no pull request", idle(), [2]int{2, 0})
	later := s.withNewPull("later")
	equal(s, "with one", idle(), [2]int{3, 1})
	later.setCheck("test", failed)
	s.expectSettled("pr.ci.failed")
}

func TestMessagesDoNotWaitForTheQuotaOfFeedback(t *testing.T) {
	s := newFixture(t, github)
	s.expectNow("")
	s.enableFeedback()
	s.gh.Server.SetQuota(writer, ghtest.GraphQL, 5000, 0)
	s.expectFailedRead("")
	if wait := s.status().NextDue.Sub(s.clock.Now()); wait > 2*time.Minute {
		t.Errorf("the next read is in %v", wait)
	}
}

func TestThreeStrikes(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.subscribe()
		for i := range 3 {
			s.failAgain()
			e := s.expectSettled("pr.ci.failed")[0]
			equal(s, "retries", e.Details.Retries, i)
			s.ack(e, "fixed", fmt.Sprint("idea ", i))
		}
		s.expectUserInbox("")
		s.failAgain()
		e := s.expectSettled("pr.ci.failed[escalate]")[0]
		s.expectContains(e.Summary, "stop pushing")
		equal(s, "notes", []string{e.Details.Attempts[0].Note, e.Details.Attempts[2].Note}, []string{"idea 0", "idea 2"})
		s.expectUserInbox("pr.ci.failed[escalate]")
		s.ack(e, "escalated", "")

		batch := s.status().Batches[0]
		equal(s, "subscribed", batch.Subscribed, true)
		type attempt struct {
			Outcome string
			Retries int
		}
		var attempts []attempt
		for _, entry := range batch.Events {
			attempts = append(attempts, attempt{Outcome: entry.Outcome, Retries: entry.Details.Retries})
		}
		equal(s, "attempts", attempts, []attempt{
			{Outcome: "fixed", Retries: 0},
			{Outcome: "fixed", Retries: 1},
			{Outcome: "fixed", Retries: 2},
			{Outcome: "escalated", Retries: 3},
		})

		s.setCheck("test", passed)
		s.expectNow("")
		s.failAgain()
		equal(s, "retries after a pass", s.expectSettled("pr.ci.failed")[0].Details.Retries, 0)
	})
}

func TestThreeStrikesOnAFindingAndOnEarlyFailures(t *testing.T) {
	s := newFixture(t, github)
	s.keepWatching("pr.new.comment", "pr.ci.failing")
	thread := s.InlineComment(reviewer, s.pr, "wrong")
	for range 3 {
		s.failAgain()
		for _, e := range s.expectNow("pr.ci.failing pr.new.comment") {
			s.ack(e, "fixed", "")
		}
		s.InlineReply(reviewer, thread, "still wrong")
	}
	s.failAgain()
	s.expectNow("pr.ci.failing[escalate] pr.new.comment[escalate]")
	s.InlineComment(reviewer, s.pr, "something else")
	s.expectNow("pr.new.comment")
}
