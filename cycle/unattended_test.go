package cycle_test

import (
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// expectUnattendedDelivery is expectDelivery for a run that nobody watches.
func (s *fixture) expectUnattendedDelivery(a *cycletest.Agent, want string) (events []event.Event) {
	s.Helper()
	delivery := cycletest.Into(&events)
	delivery.Unattended, delivery.Waking = true, true
	_, err := a.Cycle(ctx, cycle.All, delivery)
	a.Must(err)
	s.equal("the unattended run got", cycletest.Brief(events), want)
	return events
}

func TestWhatAnUnattendedRunTakesGoesToTheNextSessionAndThenToTheUser(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.subscribe(a)
	s.watches(a, cycle.WatchRequest{Due: s.local.Now().Add(time.Minute), Note: "check the deploy"})
	s.advance(time.Minute)
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.Review(forgetest.Reviewer, s.item, forgetest.Approve, "Rename it before you merge.")
	s.Comment(forgetest.Writer, s.item, "Why?")
	const all = "time.fired pr.ci.failed pr.review.approved pr.new.comment"
	timer := s.expectUnattendedDelivery(a, all)[0]
	s.equal("next", timer.Next, "gh monitor ack "+timer.ID)

	s.expectUnattendedDelivery(a, "")
	s.expectResumedDelivery(a, "time.fired[replay] pr.ci.failed[replay] pr.review.approved[replay] pr.new.comment[replay]")
	s.expectUserInbox(a, "")

	s.advance(time.Hour)
	s.expectUserInbox(a, all)
	s.expectUnattendedDelivery(a, "")

	a.Must(a.Ack(ctx, []string{timer.ID}, "", ""))
	s.Push(s.item)
	s.expectDelivery(a, "")
	s.reply(a, s.expectUserInbox(a, "pr.new.comment")[0].ID, "")
	s.expectUserInbox(a, "")
	s.expectResumedDelivery(a, "")
}

func TestTheUserIsNotifiedOfAnUnattendedItemThoughNothingIsRead(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.watches(a, cycle.WatchRequest{Due: s.local.Now().Add(time.Minute), Note: "check the deploy"})
	s.advance(time.Minute)
	s.expectUnattendedDelivery(a, "time.fired")

	ahead, err := a.Schedule()
	a.Must(err)
	s.equal("the next round", ahead.Read, s.local.Now().Add(time.Hour))

	s.advance(time.Hour)
	s.equal("requests", s.requestsOf(func() { _, err = a.Try(cycle.Due) }), 0)
	a.Must(err)
	ahead, err = a.Schedule()
	a.Must(err)
	s.equal("for the user", ahead.ForUser, true)
	s.equal("the next round", ahead.Read, time.Time{})
}

func TestARequestThatAnUnattendedRunTookReachesTheUserWithoutACycle(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.send(s.builder, cycle.Outgoing{To: "reviewer"})
	id := s.expectUnattendedDelivery(s.reviewer, "message.request")[0].ID
	s.advance(time.Hour)
	s.expectContains(s.expectUserInbox(s.reviewer, "message.request")[0].Summary, "unattended run")

	s.working(id, 3*time.Hour)
	s.advance(2 * time.Hour)
	s.expectUserInbox(s.reviewer, "")
}

func TestAnUnattendedRunThatActsLeavesNothingOpen(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.watches(a, cycle.WatchRequest{Due: s.local.Now().Add(time.Minute)})
	s.advance(time.Minute)
	s.record(a)

	taken, err := a.WakeWith(ctx, cycle.Delivery{Unattended: true, Hand: func(events []event.Event) (int, error) {
		return len(events), a.Ack(ctx, []string{events[0].ID}, "", "")
	}})
	a.Must(err)
	s.equal("taken", taken, 1)
	s.equal("workload", s.workload(a), cycle.Workload{})
}

func TestAFailureThatWasOvertakenIsNotOpenedByAnUnattendedRun(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.subscribe(a)
	s.Push(s.item)
	s.expectUnattendedDelivery(a, "pr.ci.failed[stale]")
	s.expectResumedDelivery(a, "")
}

func TestNewsThatAnUnattendedRunTookIsForTheNextSessionAndNotForTheUser(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt", "notify_ci_success=true", "settle=0s")
	s.subscribe(a)
	s.watches(a, cycle.WatchRequest{Due: s.local.Now().Add(time.Minute)})
	s.advance(time.Minute)
	s.SetCheck(s.item, "test", forge.CheckPassed)
	s.Review(forgetest.Reviewer, s.item, forgetest.Approve, "")
	s.expectUnattendedDelivery(a, "time.fired pr.ci.passed pr.review.approved")
	s.advance(2 * time.Hour)
	s.expectUserInbox(a, "")

	s.Merge(s.item)
	s.expectUnattendedDelivery(a, "pr.merged")
	s.advance(2 * time.Hour)
	s.expectResumedDelivery(a, "time.fired[replay] pr.merged[replay]")
	s.expectUserInbox(a, "")

	s.advance(15 * 24 * time.Hour)
	s.expectResumedDelivery(a, "")
	s.expectUserInbox(a, "")
}
