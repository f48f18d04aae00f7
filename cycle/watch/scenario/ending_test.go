package scenario

import (
	"net/http"
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

// refuseAll answers every request with that status, in the API's own words.
func (s *fixture) refuseAll(status int) (lift func()) {
	switch {
	case s.gh != nil:
		return s.gh.Server.Fail(ghtest.Fault{Status: status})
	case s.bb != nil:
		s.bb.Fail(bbtest.Fault{Status: status})
		return s.bb.ClearFaults
	}
	return s.tea.Inject(teatest.Fault{Status: status, Body: `{"message":"no","url":"http://gitea/api/swagger"}`})
}

func TestAnAPIThatRefusesEverythingEndsNoWatch(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.keepWatching("pr.new.comment")
		if s.tea == nil {
			s.mustWatch(s.runRequest(s.startRun("main").RunTarget, false))
		}
		watches := len(s.status().Watches)
		s.expectNow("")

		for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
			s.Comment(reviewer, s.pr, "before the outage")
			s.clock.Advance(time.Minute)
			lift := s.refuseAll(status)
			s.expectFailedRead("")
			s.expectFailedRead("")
			s.expectFailedRead("monitor.degraded")
			lift()
			s.expectWatchCount(watches)
			s.expectSettled("pr.new.comment monitor.recovered")
		}
	})
}

func TestAnExpiredWatchOutlivesAReadThatFails(t *testing.T) {
	onAllForges(t, func(s *fixture) {
		s.mustWatch(cycle.WatchRequest{On: []string{"pr.merged"}, Expires: time.Hour})
		s.Merge(s.pr)
		s.clock.Advance(2 * time.Hour)
		lift := s.outage(http.StatusBadGateway)
		s.expectFailedRead("")
		lift()
		s.expectNow("pr.merged")
	})
}

func TestAnExpiredWatchWaitsForChecksToSettle(t *testing.T) {
	onStandIns(t, func(s *fixture) {
		s.setCheck("test", pending)
		s.mustWatch(cycle.WatchRequest{On: []string{"pr.ci.failed"}, Keep: true, Expires: time.Hour})
		s.setCheck("test", failed)
		s.clock.Advance(2 * time.Hour)
		s.expectNow("")
		s.clock.Advance(15 * time.Second)
		s.expectNow("pr.ci.failed watch.ended")
	})
}

func TestAnExpiredWatchThatCannotBeReadEndsInTheEnd(t *testing.T) {
	s := newFixture(t, github)
	s.mustWatch(cycle.WatchRequest{On: []string{"pr.merged"}, Expires: time.Minute})
	s.gh.Server.Fail(ghtest.Fault{Path: "graphql", Status: http.StatusForbidden})

	// Being past its expiry does not make it due without pause.
	before := s.Requests()
	s.expectEvents(s.follow(20*time.Minute), "monitor.degraded")
	if requests := s.Requests() - before; requests > 20*4 {
		t.Errorf("20 minutes took %d requests", requests)
	}

	s.clock.Advance(25 * time.Hour)
	events, _ := s.agent.Try(cycle.All)
	equal(s, "type", events[0].Type, event.WatchEnded)
	s.expectContains(events[0].Reason, "could not be read")
}
