package cycle_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
)

// derived makes the agent of a worktree that is on the branch of the scene's pull request.
func (s *fixture) derived(id string, set ...string) *cycletest.Agent {
	return s.machine.Derived(id, "sessions", forgetest.Owner, append(set, "settle=0s")...)
}

func (s *fixture) subject() ref.Ref { return ref.Ref{Repo: s.Repo(), Number: s.item} }

func (s *fixture) watches(a *cycletest.Agent, request cycle.WatchRequest) {
	s.Helper()
	_, err := a.Watch(ctx, request)
	a.Must(err)
}

func (s *fixture) workload(a *cycletest.Agent) cycle.Workload {
	s.Helper()
	load, err := a.Workload()
	a.Must(err)
	return load
}

func (s *fixture) requestsOf(work func()) int {
	before := s.Requests()
	work()
	return s.Requests() - before
}

func (s *fixture) hasNoFiles(a *cycletest.Agent) {
	s.Helper()
	for _, dir := range []string{a.Dir(), filepath.Join(a.CacheDir, a.Agent.Dir())} {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			s.Fatalf("%s exists (%v)", dir, err)
		}
	}
}

func TestADormantAgentCostsNoRequestAndNoFile(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.send(s.builder, cycle.Outgoing{To: agentmsg.Any})
	for _, finding := range a.Diagnose(ctx) {
		s.equal("the fix for "+finding.Check, finding.Fix, "")
	}

	s.equal("requests", s.requestsOf(func() {
		var events []event.Event
		s.expectDelivery(a, "")
		s.expectResumedDelivery(a, "")
		_, err := a.Wait(ctx, cycle.Waiting{Delivery: cycletest.Into(&events), Until: s.local.Now().Add(3 * time.Minute)})
		a.Must(err)
		_, err = a.WakeWith(ctx, cycletest.Into(&events))
		a.Must(err)
		s.equal("events", len(events), 0)
		s.equal("serve's turn", cycle.Round(ctx, []*cycle.Engine{a.Engine}, a.Engines())[0], cycle.Turn{})
		s.equal("next due", s.status(a).NextDue, time.Time{})
		s.equal("workload", s.workload(a), cycle.Workload{})
		s.equal("follows", a.Follows(s.subject()), false)
		a.Must(a.Release(ctx, s.subject()))
		a.Must(a.Reactivate(ctx))
	}), 0)
	s.hasNoFiles(a)
}

func TestADerivedAgentThatOnlyFollowsReadsNoFeed(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.subscribe(a)
	s.equal("workload", s.workload(a), cycle.Workload{Watches: 1})
	s.equal("requests of an idle cycle", s.requestsOf(func() { s.expectDelivery(a, "") }), 1)
	s.equal("last cycle", s.status(a).LastCycle, s.local.Now())

	s.advance(time.Minute)
	s.OpenIssue(forgetest.Writer, "Another")
	s.send(s.builder, cycle.Outgoing{To: agentmsg.Any})
	s.Comment(forgetest.Reader, s.item, byHand("stranger", "wt", agentmsg.Request, ""))
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.expectDelivery(a, "pr.ci.failed")

	s.Merge(s.item)
	s.expectDelivery(a, "pr.merged")
	s.equal("idle", s.workload(a).Idle(), true)
	s.equal("requests after the merge", s.requestsOf(func() { s.expectDelivery(a, "") }), 0)
}

func TestADerivedAgentThatHasSpokenHearsOnlyWhatIsMeantForIt(t *testing.T) {
	onBoth(t, func(s *fixture) {
		a := s.derived("wt")
		s.machine.Roster.Add(string(forgetest.Owner), "wt")
		s.send(a, cycle.Outgoing{To: "reviewer"})
		s.equal("workload", s.workload(a), cycle.Workload{Awaited: 1, Spoken: true})
		s.reply(s.reviewer, s.expectDelivery(s.reviewer, "message.request")[0].ID, "")
		s.expectDelivery(a, "message.response")

		s.advance(time.Minute)
		s.OpenIssue(forgetest.Writer, "Another")
		s.send(s.reviewer, cycle.Outgoing{To: agentmsg.Any})
		s.send(s.reviewer, cycle.Outgoing{To: agentmsg.Any, Type: agentmsg.Status})
		s.expectDelivery(a, "")

		s.Comment(forgetest.Reader, s.item, byHand("stranger", "wt", agentmsg.Request, ""))
		s.send(s.reviewer, cycle.Outgoing{To: "wt", Body: "And you?"})
		s.expectDelivery(a, "message.untrusted message.request")
		s.equal("requests that stop abandons", len(s.stop(a).Abandoned), 1)
	})
}

func TestADerivedAgentMayClaimARequestThatItIsPointedTo(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.machine.Roster.Add(string(forgetest.Owner), "wt")
	s.expectDelivery(a, "")
	asked := s.send(s.reviewer, cycle.Outgoing{To: agentmsg.Any, Exclusive: true})
	s.expectDelivery(a, "")

	s.claims(a, asked.URL, cycle.Won)
	s.equal("owed", s.workload(a).Owed, 1)
}

func TestADerivedAgentLooksBackOnlyToItsFirstMessage(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "wt", agentmsg.Status, ""))
	s.advance(time.Hour)

	a := s.derived("wt")
	s.send(a, cycle.Outgoing{To: "reviewer", Type: agentmsg.Status})
	s.Comment(forgetest.Writer, s.item, byHand("reviewer", "wt", agentmsg.Request, ""))
	s.Comment(forgetest.Reader, s.item, byHand("stranger", "wt", agentmsg.Request, ""))
	s.advance(time.Hour)
	s.expectDelivery(a, "message.request")
	s.expectUserInbox(a, "") // it is not on the roster
}

func TestAWaitingDormantAgentNoticesThatItWasPutOnTheRoster(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.send(s.reviewer, cycle.Outgoing{To: "wt", Force: true})

	var events []event.Event
	_, err := a.Wait(ctx, cycle.Waiting{
		Delivery: cycletest.Into(&events), Until: s.local.Now().Add(5 * time.Minute),
		Reload: func() (*cycle.Engine, error) {
			s.machine.Roster.Add(string(forgetest.Owner), "wt")
			return a.Engine, nil
		},
	})
	a.Must(err)
	s.equal("events", cycletest.Brief(events), "message.request")
}

func TestFeedbackFollowsTheBranchOfAWorktree(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.machine.Derived("wt", "later", forgetest.Owner, "feedback=true", "settle=0s")
	s.github.Server.ResetLog()
	s.expectDelivery(a, "")

	number := s.OpenPull(forgetest.Owner, "Later", "later")
	s.SetCheck(number, "test", forge.CheckFailed)
	s.advance(6 * time.Minute)
	events, unread := a.Try(cycle.Due)
	a.Must(unread)
	s.equal("events", cycletest.Brief(events), "pr.ci.failed")
	for _, request := range s.github.Server.Log() {
		s.equal(request.Path+" is a feed", strings.Contains(request.Path, "/issues"), false)
	}
}

func TestServeKeepsTheFeedbackOfAnEnlistedAgent(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.builder
	a.Set("feedback=true", "settle=0s")
	a.Agent.Enlisted = "sessions"
	s.expectDelivery(a, "")

	a.Agent.Enlisted = "" // as serve reads it from the settings
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.advance(10 * time.Minute)
	cycle.Round(ctx, []*cycle.Engine{a.Engine}, a.Engines())
	s.expectInbox(a, "pr.ci.failed")
}

func TestOneSessionOfACheckoutGetsItsFeedback(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	first, second := s.derived("wt", "feedback=true"), s.derived("wt-2", "feedback=true")
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.expectDelivery(first, "pr.ci.failed")
	s.advance(time.Minute)
	s.expectDelivery(second, "")

	// The one that subscribes takes it over.
	s.Push(s.item)
	s.subscribe(second)
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.expectDelivery(first, "")
	s.expectDelivery(second, "pr.ci.failed")
}

func TestWarnUserMakesOneEntryForAKey(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	for range 2 {
		a.Must(a.WarnUser(ctx, "turns 10:00", "hooks have started 60 turns in this hour"))
	}
	s.expectContains(s.expectUserInbox(a, "monitor.degraded")[0].Summary, "60 turns")
	s.expectDelivery(a, "")

	_, err := a.AckUser(ctx, nil)
	a.Must(err)
	a.Must(a.WarnUser(ctx, "turns 10:00", "again"))
	s.expectUserInbox(a, "")
	a.Must(a.WarnUser(ctx, "turns 11:00", "again"))
	s.expectUserInbox(a, "monitor.degraded")
}
