package cycle_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
)

const worktreeGone = "its worktree is gone"

// withoutForge returns an engine for the agent that can reach no host.
func withoutForge(a *cycletest.Agent) *cycle.Engine {
	e, m := *a.Engine, *a.Machine
	m.Client = func(settings.Agent, string) (*forge.Client, error) { return nil, errors.New("no login") }
	e.Machine = &m
	return &e
}

func TestRetiringTwiceAtOnceLeavesEachThingToTheUserOnce(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.machine.Roster.Add(string(forgetest.Owner), "wt")
	s.subscribe(a)
	s.watches(a, cycle.WatchRequest{Due: s.local.Now().Add(time.Hour), Note: "check the deploy"})
	awaited := s.send(a, cycle.Outgoing{To: "builder"})
	owed := s.send(s.reviewer, cycle.Outgoing{To: "wt"})
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.expectDelivery(a, "message.request pr.ci.failed")
	s.equal("workload", s.workload(a), cycle.Workload{Watches: 1, Timers: 1, Open: 1, Owed: 1, Awaited: 1, Spoken: true})
	url := s.status(a).Watches[0].URL + s.status(a).Watches[1].URL

	var both sync.WaitGroup
	for range 2 {
		both.Add(1)
		go func() {
			defer both.Done()
			if err := withoutForge(a).Retire(ctx, worktreeGone); err != nil {
				t.Error(err)
			}
		}()
	}
	both.Wait()

	entries := s.expectUserInbox(a, "message.request pr.ci.failed watch.ended watch.ended request.abandoned")
	for _, en := range entries {
		s.expectContains(en.Summary, "wt is archived (its worktree is gone)")
	}
	s.expectContains(entries[0].Summary, owed.URL)
	s.expectContains(entries[1].Summary, "gh monitor subscribe "+url)
	s.expectContains(entries[2].Summary, "gh monitor subscribe "+url)
	s.equal("the pull request", entries[2].URL, url)
	s.equal("the timer's note", entries[3].Body, "check the deploy")
	s.equal("the awaited request", entries[4].URL, awaited.URL)
	s.equal("requests", s.requestsOf(func() { s.expectDelivery(a, "") }), 0)

	_, err := a.AckUser(ctx, nil)
	a.Must(err)
	a.Must(a.Retire(ctx, worktreeGone))
	s.expectUserInbox(a, "")

	s.advance(2 * time.Hour)
	s.expectDelivery(s.reviewer, "request.overdue")
}

func TestAnAgentWithNothingLeftRetiresInSilence(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.subscribe(a)
	s.Merge(s.item)
	s.record(a)

	a.Must(a.Retire(ctx, worktreeGone))
	s.expectUserInbox(a, "")
	s.equal("workload", s.workload(a), cycle.Workload{Archived: true})
}

func TestARetiredAgentComesBackWithoutAForge(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt")
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.subscribe(a)
	a.Must(a.Retire(ctx, worktreeGone))

	a.Must(withoutForge(a).Reactivate(ctx))
	s.equal("archived", a.Archived(), false)
	s.expectResumedDelivery(a, "")
	s.subscribe(a)
	s.expectDelivery(a, "pr.ci.failed")
}

func TestRetiringSparesTheUserWhatCallsForNoWork(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt", "notify_ci_success=true", "settle=0s")
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.subscribe(a)
	s.Push(s.item)
	s.SetCheck(s.item, "test", forge.CheckPassed)
	s.Review(forgetest.Reviewer, s.item, forgetest.Approve, "")
	s.record(a)
	s.Comment(forgetest.Writer, s.item, "Please follow up on the docs.")
	s.Merge(s.item)
	s.record(a)

	a.Must(a.Retire(ctx, worktreeGone))
	comment := s.expectUserInbox(a, "pr.new.comment")[0]
	s.equal("offers to subscribe to a merged pull request", strings.Contains(comment.Summary, "subscribe"), false)
}
