package scenario

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/ghext/ghtest"
)

func TestOutagesEndNoWatch(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.keepWatching("pr.new.comment")
		lift := s.outage(502)
		s.expectFailedRead("")
		lift()
		s.expectNow("")

		s.Comment(reviewer, s.pr, "during the outage")
		for i := range 20 {
			lift := s.outage([]int{502, 404, 404, 200}[i%4])
			s.expectFailedRead(map[int]string{2: "monitor.degraded"}[i])
			lift()
		}
		equal(s, "errors", s.status().Watches[0].Errors, 20)
		s.expectSettled("pr.new.comment monitor.recovered")
		s.expectWatchCount(1)
		s.expectUserInbox("")
	})
}

func TestARateLimitEndsNoWatch(t *testing.T) {
	s := newFixture(t, github)
	s.watch("pr.merged")
	s.gh.Server.Throttle(writer, 10*time.Minute)
	s.Merge(s.pr)
	s.expectFailedRead("")
	s.expectFailedRead("")
	s.clock.Advance(11 * time.Minute)
	s.expectNow("pr.merged")
}

func TestADeletedRepositoryEndsItsWatchesWithOneNotice(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.subscribe()
		s.clock.Advance(time.Second)
		id := s.watch().ID
		s.DeleteRepo()
		s.expectFailedRead("")
		events, _ := s.agent.Try(cycle.All)
		e := s.expectEvents(events, "watch.ended")[0]
		s.expectContains(e.Watch+" "+e.Reason, id+" it was deleted")
		s.expectWatchCount(0)
	})
}

func TestLostAccessToAnotherRepository(t *testing.T) {
	s := newFixture(t, github)
	other := s.gh.Server.NewRepo("other")
	s.World, s.pr = other, other.OpenPull(owner, "Elsewhere", "work")
	s.keepWatching("pr.new.comment")
	other.Comment(owner, s.pr, "hello")
	equal(s, "repository", s.expectNow("pr.new.comment")[0].Repo, other.Repo().String())
	for range 2 {
		other.SetRole(writer, ghtest.NoAccess)
		s.expectFailedRead("")
		other.SetRole(writer, ghtest.Read)
		s.expectNow("")
	}
	other.SetRole(writer, ghtest.NoAccess)
	s.expectFailedRead("")
	s.expectNow("watch.ended")
}

// watchMany watches n pull requests, the fixture's among them, a moment apart.
func (s *fixture) watchMany(n int) (all []*fixture) {
	s.agent.Set("max_watches=200")
	for all = append(all, s); len(all) < n; {
		all = append(all, s.withNewPull(fmt.Sprint("branch", len(all))))
	}
	for _, one := range all {
		one.keepWatching("pr.merged")
		s.clock.Advance(700 * time.Millisecond)
	}
	return all
}

func TestOneGoneInABatchLeavesTheRest(t *testing.T) {
	s := newFixture(t, github)
	all := s.watchMany(25)
	s.gh.DeleteItem(all[10].pr)
	s.Merge(all[0].pr)
	s.Merge(all[24].pr)
	s.expectFailedRead("pr.merged pr.merged")
	equal(s, "number", s.expectNow("watch.ended")[0].Number, all[10].pr)
	s.expectWatchCount(22)
}
