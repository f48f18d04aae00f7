package scenario

import (
	"os"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/ref"
)

func TestRefusals(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.expectRefused(cycle.WatchRequest{Subject: ref.Ref{Repo: s.Repo(), Number: 999}}, "cannot watch")
		s.expectRefused(cycle.WatchRequest{On: []string{"pr.mergd"}}, "choose from pr.ci.failed")
		s.expectRefused(cycle.WatchRequest{On: []string{"ci.run.failed"}}, "not an event of a pull request")
		s.expectRefused(cycle.WatchRequest{Expires: 31 * ref.Day}, "30d at most")
		s.expectWatchCount(0)
	})
}

func TestMergingAndClosingEndEverything(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		closing := s.withNewPull("closing")
		s.subscribe()
		s.keepWatching()
		closing.keepWatching("pr.ci.failed")
		s.Merge(s.pr)
		s.Close(closing.pr)
		events := s.agent.Tick()
		if len(events) > 0 && events[0].Number != s.pr {
			events[0], events[len(events)-1] = events[len(events)-1], events[0]
		}
		equal(s, "reason", s.expectEvents(events, "pr.merged watch.ended")[1].Reason, "the pull request is closed")
		s.watch()
		s.expectNow("")
		s.expectWatchCount(0)
	})
}

func TestExpiry(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.watch("pr.merged")
		s.mustWatch(cycle.WatchRequest{On: []string{"pr.new.comment"}, Expires: 30 * ref.Day})
		s.clock.Advance(7*ref.Day - time.Second)
		s.expectNow("")
		s.clock.Advance(time.Second)
		events, _ := s.agent.Try(cycle.Due)
		equal(s, "reason", s.expectEvents(events, "watch.ended")[0].Reason, "it expired")
		s.Comment(reviewer, s.pr, "while nothing ran")
		s.clock.Advance(40 * ref.Day)
		s.expectNow("pr.new.comment")
		s.expectWatchCount(0)
	})
}

func TestWatchesSurviveARestartAndARenameAndEndWithTheAgent(t *testing.T) {
	s := newFixture(t, github)
	id := s.subscribe().ID
	s.setCheck("test", failed)
	s.expectSettled("pr.ci.failed")
	s.agent.Must(os.RemoveAll(s.agent.CacheDir))
	s = s.asAgent("builder", writer)
	s.expectSettled("")

	s.gh.Rename("renamed")
	home := &s.agent.Agent.Repository
	home.Aliases, home.Repo.Name = []string{home.Repo.Key()}, "renamed"
	equal(s, "the subscription", s.subscribe().ID, id)
	s.expectSettled("")
	w := s.status().Watches[0]
	equal(s, "state", w.State, "open")
	equal(s, "errors", w.Errors, 0)
	equal(s, "last checked", w.LastChecked.String(), s.clock.Now().String())
	s.expectContains(w.URL, "renamed/pull/1")

	s.stop()
	s.expectWatchCount(0)
	s.expectRefused(cycle.WatchRequest{}, "archived")
}

func TestSubscriptionSettings(t *testing.T) {
	s := newFixture(t, github)
	s.agent.Set("notify_new_comments=false", "notify_ci_failure=false", "notify_review_activity=false", "notify_merge_conflict=false", "auto_unsubscribe_on_close=false")
	s.subscribe()
	s.setCheck("test", failed)
	s.Comment(reviewer, s.pr, "dropped")
	s.Review(reviewer, s.pr, object, "")
	s.Conflict(s.pr)
	s.expectSettled("")
	s.agent.Set("notify_new_comments=true", "notify_ci_failure=true", "notify_review_activity=true", "notify_merge_conflict=true")
	s.Comment(reviewer, s.pr, "told")
	s.expectSettled("pr.new.comment")
	s.gh.Rebase(s.pr)
	s.setCheck("test", passed)
	s.expectSettled("pr.merge.conflict_resolved")
	s.agent.Set("notify_ci_success=true", "notify_merged=false")
	s.expectSettled("")
	s.Push(s.pr)
	s.setCheck("test", passed)
	s.expectSettled("pr.ci.passed")
	for range 2 {
		s.Close(s.pr)
		s.expectSettled("pr.closed")
		s.gh.Reopen(s.pr)
		s.expectSettled("")
	}
	s.Merge(s.pr)
	s.expectSettled("")
	s.expectWatchCount(0)
}

func (s *fixture) timerRequest(in time.Duration) cycle.WatchRequest {
	return cycle.WatchRequest{Due: s.clock.Now().Add(in)}
}

func TestLimits(t *testing.T) {
	s := newFixture(t, github)
	other := s.asAgent("other", writer)
	waking := cycle.WatchRequest{Due: s.clock.Now().Add(time.Hour), Wake: true}
	fill := func(n int) {
		for range n {
			other.mustWatch(waking)
		}
	}
	fill(20)
	other.expectRefused(cycle.WatchRequest{}, "limit of 20 watches")
	other.agent.Set("max_watches=999", "max_machine_watches=999")
	fill(180)
	s.expectRefused(cycle.WatchRequest{}, "limit of 200 watches")
	s.agent.Set("max_machine_watches=999", "max_watches=999", "max_subscriptions=1")
	equal(s, "subscribing twice", s.subscribe().ID, s.subscribe().ID)
	s.withNewPull("more").expectRefused(cycle.WatchRequest{Subscribe: true}, "max_subscriptions")
	fill(50)
	s.expectRefused(waking, "250 timers that wake")
}

func TestAWatchForTheParent(t *testing.T) {
	parent := newFixture(t, github)
	child := parent.asAgent("child", writer, "max_watches=2")
	upward := cycle.WatchRequest{ForParent: true, On: []string{"pr.merged"}}
	child.expectRefused(upward, "has no parent")
	child.agent.Agent.Parent = "builder"
	child.mustWatch(upward)
	second := child.mustWatch(cycle.WatchRequest{ForParent: true, On: []string{"pr.closed"}})
	child.expectRefused(cycle.WatchRequest{}, "child is at its limit")
	parent.agent.Set("max_watches=2")
	parent.expectRefused(cycle.WatchRequest{}, "builder is at its limit")
	child.expectWatchCount(0)
	_, err := parent.agent.Unwatch(t.Context(), second.ID, ref.Ref{})
	parent.agent.Must(err)
	child.stop()
	equal(parent, "listed for", parent.status().Watches[0].For, "child")
	parent.Merge(parent.pr)
	equal(parent, "for", parent.expectNow("pr.merged")[0].For, "child")
}
