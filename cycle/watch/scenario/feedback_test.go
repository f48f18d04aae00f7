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

func (s *scene) link(role watch.Role) {
	s.t.Helper()
	s.agent.Must(s.agent.Link(s.t.Context(), s.pull(), role))
}

// failAgain pushes a commit whose check fails.
func (s *scene) failAgain() {
	s.Push(s.pr)
	s.check("test", failed)
}

func (s *scene) ack(e event.Event, outcome, note string) {
	s.t.Helper()
	s.agent.Must(s.agent.Ack(s.t.Context(), []string{e.ID}, outcome, note))
}

func TestFeedback(t *testing.T) {
	everywhere(t, func(s *scene) {
		s.feedback()
		s.check("lint", failed)
		s.check("test", pending)
		s.told("")
		s.check("test", passed)
		s.told("pr.ci.failed")
		s.check("test", failed)
		s.told("")

		s.Review(reviewer, s.pr, object, "no")
		s.now("pr.review.changes_requested")
		for _, want := range []string{"pr.review.threads_unresolved", "pr.review.threads_unresolved", ""} {
			s.InlineComment(reviewer, s.pr, "and this")
			s.now(want)
		}
		s.Conflict(s.pr)
		s.told("")
		s.userHas("pr.review.threads_unresolved pr.merge.conflict")
	})
}

func TestFeedbackIsOffByDefaultAndRepeatsNoWatch(t *testing.T) {
	s := newScene(t, github)
	s.link(watch.Created)
	s.check("test", failed)
	s.Review(reviewer, s.pr, object, "no")
	s.told("")
	s.watch("pr.ci.failed")
	s.told("pr.ci.failed")
	s.feedback()
	s.told("pr.review.changes_requested")

	_, err := s.agent.Unwatch(t.Context(), "", s.pull())
	s.agent.Must(err)
	s.failAgain()
	s.told("")
	_, err = s.agent.Unwatch(t.Context(), "", s.pull())
	s.agent.Must(err)
	s.told("")
	s.link(watch.WorkingOn)
	s.told("pr.ci.failed")
}

func TestTheStrongestLinkIsTold(t *testing.T) {
	s := newScene(t, github)
	s.feedback()
	s.Conflict(s.pr)
	s.now("")
	s.userHas("pr.merge.conflict")
	all, winner := []*scene{s}, s
	for i, next := range []struct {
		role watch.Role
		wins bool
	}{{watch.Reviewing, false}, {watch.WorkingOn, true}, {watch.Created, true}, {watch.WorkingOn, false}, {watch.StartedFrom, true}, {watch.StartedFrom, true}} {
		s.clock.Advance(time.Minute)
		rival := s.as(fmt.Sprint("rival", i), writer, "feedback=true")
		rival.link(next.role)
		if all = append(all, rival); next.wins {
			winner = rival
		}
		s.failAgain()
		for _, one := range all {
			one.told(map[bool]string{true: "pr.ci.failed"}[one == winner])
		}
		rival.userHas("")
	}
}

func TestAHandoverBetweenVisitsHomeTellsOneAgent(t *testing.T) {
	s := newScene(t, github)
	s.feedback()
	s.check("test", failed)
	s.now("")
	s.as("author", writer, "feedback=true").link(watch.Created)
	s.clock.Advance(15 * time.Second)
	events, _ := s.agent.Try(cycle.Due)
	s.compare(events, "")
	s.live(0)
}

func TestFiveLinksAtMost(t *testing.T) {
	s := newScene(t, github)
	s.link(watch.Created)
	for i := range 4 {
		s.another(fmt.Sprint("b", i)).link(watch.Created)
	}
	sixth := s.another("sixth")
	s.fails(s.agent.Link(t.Context(), sixth.pull(), watch.Created), "limit")
	s.Merge(s.pr)
	sixth.link(watch.Created)
}

func TestFeedbackForAnArchivedAgentGoesToTheUser(t *testing.T) {
	everywhere(t, func(s *scene) {
		s.feedback()
		s.Review(reviewer, s.pr, object, "no")
		s.record()
		s.stop()
		s.check("test", failed)
		s.as("other", owner).told("")
		s.as("third", owner).now("")
		s.userHas("pr.review.changes_requested pr.ci.failed")
		s.now("")
	})
}

func TestFeedbackFindsALaterPullRequestAndIdlesCheaply(t *testing.T) {
	s := newScene(t, github)
	s.feedback()
	s.agent.Set("items=issues")
	s.agent.Agent.Checkouts = []string{"later"}
	idle := func() (cost [2]int) {
		for range 3 {
			s.clock.Advance(2 * time.Minute)
			requests, charged := s.Requests(), s.gh.Server.Charged()
			s.now("")
			cost = [2]int{s.Requests() - requests, s.gh.Server.Charged() - charged}
		}
		return cost
	}
	equal(s, "requests and quota with no pull request", idle(), [2]int{2, 0})
	later := s.another("later")
	equal(s, "with one", idle(), [2]int{3, 1})
	later.check("test", failed)
	s.told("pr.ci.failed")
}

func TestMessagesDoNotWaitForTheQuotaOfFeedback(t *testing.T) {
	s := newScene(t, github)
	s.now("")
	s.feedback()
	s.gh.Server.SetQuota(writer, ghtest.GraphQL, 5000, 0)
	s.unread("")
	if wait := s.status().NextDue.Sub(s.clock.Now()); wait > 2*time.Minute {
		t.Errorf("the next read is in %v", wait)
	}
}

func TestThreeStrikes(t *testing.T) {
	everywhere(t, func(s *scene) {
		s.subscribe()
		for i := range 3 {
			s.failAgain()
			e := s.told("pr.ci.failed")[0]
			equal(s, "retries", e.Details.Retries, i)
			s.ack(e, "fixed", fmt.Sprint("idea ", i))
		}
		s.userHas("")
		s.failAgain()
		e := s.told("pr.ci.failed[escalate]")[0]
		s.says(e.Summary, "stop pushing")
		equal(s, "notes", []string{e.Details.Attempts[0].Note, e.Details.Attempts[2].Note}, []string{"idea 0", "idea 2"})
		s.userHas("pr.ci.failed[escalate]")
		s.ack(e, "escalated", "")

		batch := s.status().Batches[0]
		report := fmt.Sprint(batch.Subscribed)
		for _, en := range batch.Events {
			report += fmt.Sprint(" ", en.Outcome, en.Details.Retries)
		}
		equal(s, "report", report, "true fixed0 fixed1 fixed2 escalated3")

		s.check("test", passed)
		s.now("")
		s.failAgain()
		equal(s, "retries after a pass", s.told("pr.ci.failed")[0].Details.Retries, 0)
	})
}

func TestThreeStrikesOnAFindingAndOnEarlyFailures(t *testing.T) {
	s := newScene(t, github)
	s.keep("pr.new.comment", "pr.ci.failing")
	thread := s.InlineComment(reviewer, s.pr, "wrong")
	for range 3 {
		s.failAgain()
		for _, e := range s.now("pr.ci.failing pr.new.comment") {
			s.ack(e, "fixed", "")
		}
		s.InlineReply(reviewer, thread, "still wrong")
	}
	s.failAgain()
	s.now("pr.ci.failing[escalate] pr.new.comment[escalate]")
	s.InlineComment(reviewer, s.pr, "something else")
	s.now("pr.new.comment")
}
