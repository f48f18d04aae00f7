package scenario

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/ghext/ghtest"
)

func TestOutagesEndNoWatch(t *testing.T) {
	everywhere(t, func(s *scene) {
		s.keep("pr.new.comment")
		lift := s.outage(502)
		s.unread("")
		lift()
		s.now("")

		s.Comment(reviewer, s.pr, "during the outage")
		for i := range 20 {
			lift := s.outage([]int{502, 404, 404, 200}[i%4])
			s.unread(map[int]string{2: "monitor.degraded"}[i])
			lift()
		}
		equal(s, "errors", s.status().Watches[0].Errors, 20)
		s.told("pr.new.comment monitor.recovered")
		s.live(1)
		s.userHas("")
	})
}

func TestARateLimitEndsNoWatch(t *testing.T) {
	s := newScene(t, github)
	s.watch("pr.merged")
	s.gh.Server.Throttle(writer, 10*time.Minute)
	s.Merge(s.pr)
	s.unread("")
	s.unread("")
	s.clock.Advance(11 * time.Minute)
	s.now("pr.merged")
}

func TestADeletedRepositoryEndsItsWatchesWithOneNotice(t *testing.T) {
	everywhere(t, func(s *scene) {
		s.subscribe()
		s.clock.Advance(time.Second)
		id := s.watch().ID
		s.DeleteRepo()
		s.unread("")
		events, _ := s.agent.Try(cycle.All)
		e := s.compare(events, "watch.ended")[0]
		s.says(e.Watch+" "+e.Reason, id+" it was deleted")
		s.live(0)
	})
}

func TestLostAccessToAnotherRepository(t *testing.T) {
	s := newScene(t, github)
	other := s.gh.Server.NewRepo("other")
	s.World, s.pr = other, other.OpenPull(owner, "Elsewhere", "work")
	s.keep("pr.new.comment")
	other.Comment(owner, s.pr, "hello")
	equal(s, "repository", s.now("pr.new.comment")[0].Repo, other.Repo().String())
	for range 2 {
		other.SetRole(writer, ghtest.NoAccess)
		s.unread("")
		other.SetRole(writer, ghtest.Read)
		s.now("")
	}
	other.SetRole(writer, ghtest.NoAccess)
	s.unread("")
	s.now("watch.ended")
}

// many watches n pull requests, the scene's among them, a moment apart.
func (s *scene) many(n int) (all []*scene) {
	s.agent.Set("max_watches=200")
	for all = append(all, s); len(all) < n; {
		all = append(all, s.another(fmt.Sprint("branch", len(all))))
	}
	for _, one := range all {
		one.keep("pr.merged")
		s.clock.Advance(700 * time.Millisecond)
	}
	return all
}

func TestOneGoneInABatchLeavesTheRest(t *testing.T) {
	s := newScene(t, github)
	all := s.many(25)
	s.gh.DeleteItem(all[10].pr)
	s.Merge(all[0].pr)
	s.Merge(all[24].pr)
	s.unread("pr.merged pr.merged")
	equal(s, "number", s.now("watch.ended")[0].Number, all[10].pr)
	s.live(22)
}
