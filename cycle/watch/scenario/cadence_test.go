package scenario

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

func (s *fixture) wait(w cycle.Waiting) (events []event.Event) {
	s.t.Helper()
	w.Delivery = cycletest.Into(&events)
	_, err := s.agent.Wait(s.t.Context(), w)
	s.agent.Must(err)
	return events
}

func (s *fixture) follow(d time.Duration) []event.Event {
	s.t.Helper()
	return s.wait(cycle.Waiting{Follow: true, Until: s.clock.Now().Add(d)})
}

// requestGaps follows for d, and lists the times between requests whose path or body holds part.
func (s *fixture) requestGaps(d time.Duration, part string) (gaps []time.Duration) {
	var last time.Time
	s.gh.Server.Before(func(r ghtest.Request) {
		if now := s.clock.Now(); strings.Contains(r.Path+r.Body, part) && now != last {
			if !last.IsZero() {
				gaps = append(gaps, now.Sub(last))
			}
			last = now
		}
	})
	s.follow(d)
	return gaps
}

func (s *fixture) expectPollInterval(want time.Duration, part string) {
	s.t.Helper()
	equal(s, "gaps", slices.Compact(s.requestGaps(3*want+time.Second, part)), []time.Duration{want})
}

const sweep = "query Pulls"

func TestAQuietBusBacksOffWithJitter(t *testing.T) {
	s := newFixture(t, github)
	gaps := s.requestGaps(20*time.Minute, "/issues/comments")
	late := gaps[3:]
	if gaps[0] > 90*time.Second || slices.Min(gaps) < time.Minute || slices.Max(gaps) > 2*time.Minute || slices.Min(late) < 110*time.Second || slices.Min(late) == slices.Max(late) {
		t.Errorf("gaps = %v, want them to grow from one minute to an uneven two", gaps)
	}
	s.gh.OpenIssue(owner, "News")
	s.expectNow("")
	if next := s.status().NextDue.Sub(s.clock.Now()); next > 66*time.Second {
		t.Errorf("after news the next read is in %v", next)
	}
}

func TestBusyPullRequestsAreReadOftenAndSettledOnesRarely(t *testing.T) {
	s := newFixture(t, github)
	s.setCheck("test", pending)
	s.subscribe()
	s.expectPollInterval(30*time.Second, sweep)
	s.setCheck("test", passed)
	s.follow(time.Minute)
	s.expectPollInterval(time.Minute, sweep)
	s.clock.Advance(time.Hour)
	s.expectPollInterval(5*time.Minute, sweep)
	s.mustWatch(s.runRequest(s.startRun("main").RunTarget, false))
	s.expectPollInterval(15*time.Second, "actions/runs/")
}

func TestTheLastFifthOfTheQuotaIsLeftAlone(t *testing.T) {
	s := newFixture(t, github)
	s.setCheck("test", pending)
	s.subscribe()
	for _, step := range []struct {
		left int
		gap  time.Duration
	}{{1900, time.Minute}, {1400, 2 * time.Minute}} {
		s.gh.Server.SetQuota(writer, ghtest.GraphQL, 5000, step.left)
		s.expectNow("")
		s.expectPollInterval(step.gap, sweep)
	}
	reset := s.gh.Server.SetQuota(writer, ghtest.GraphQL, 5000, 1001)
	s.expectNow("")
	s.Merge(s.pr)
	before := s.gh.Server.Charged(ghtest.GraphQL)
	s.expectContains(s.expectFailedRead(""), "kept for your own use")
	s.expectEvents(s.follow(reset.Sub(s.clock.Now())-time.Second), "")
	equal(s, "points spent", s.gh.Server.Charged(ghtest.GraphQL)-before, 0)
	s.expectEvents(s.follow(2*time.Minute), "pr.merged")
}

func TestTwoHundredPullRequestsTakeEightRequests(t *testing.T) {
	s := newFixture(t, github)
	all := s.watchMany(200)
	for _, one := range all {
		one.setCheck("test", passed)
	}
	s.setCheck("slow", pending)
	s.expectSettled("")
	sweeps := map[time.Time]int{}
	s.gh.Server.Before(func(r ghtest.Request) {
		if strings.Contains(r.Path, "graphql") {
			sweeps[s.clock.Now()]++
		}
	})
	s.expectNow("")
	equal(s, "requests of a plain cycle", sweeps[s.clock.Now()], 8)

	clear(sweeps)
	s.follow(time.Hour)
	total := 0
	for at, requests := range sweeps {
		if total += requests; requests > 8 {
			t.Errorf("the sweep at %v took %d requests", at, requests)
		}
	}
	// Each minute has one sweep, and one more read of the busy pull request.
	if total < 400 || total > 60*9 {
		t.Errorf("an hour took %d requests", total)
	}
}

func TestTimers(t *testing.T) {
	s := newFixture(t, github)
	s.expectRefused(s.timerRequest(-time.Second), "+09:00")
	s.expectRefused(s.timerRequest(30*ref.Day+time.Second), "more than 30d")
	defer s.outage(502)()
	due := s.clock.Now().Add(90 * time.Second)
	s.mustWatch(cycle.WatchRequest{Due: due.In(time.FixedZone("", 9*3600)), Note: "look again", Wake: true})
	w := s.status().Watches[0]
	equal(s, "due time, with its zone", w.Due.String(), due.String())
	equal(s, "wake", w.Wake, true)
	equal(s, "note", s.expectEvents(s.wait(cycle.Waiting{}), "time.fired")[0].Body, "look again")
	equal(s, "the end of the wait", s.clock.Now(), due)

	for after, want := range map[time.Duration]string{ref.Day: "time.fired[late]", ref.Day + 2*time.Minute: "watch.ended[dropped]"} {
		s.mustWatch(s.timerRequest(time.Minute))
		s.clock.Advance(after)
		events, _ := s.agent.Try(cycle.None)
		s.expectEvents(events, want)
	}
}

// jumpingClock is a clock that jumps to a time once the forge has been given up on.
type jumpingClock struct {
	forge.Clock
	asked func() bool
	to    time.Time
}

func (c jumpingClock) Now() time.Time {
	if c.asked() {
		return c.to
	}
	return c.Clock.Now()
}

func TestAHangingForgeDoesNotHoldUpATimer(t *testing.T) {
	s := newFixture(t, github)
	s.subscribe()
	timer := s.timerRequest(2 * time.Second)
	s.mustWatch(timer)
	defer s.gh.Server.Fail(ghtest.Fault{Hang: true})()
	before := s.Requests()
	s.agent.Clock = jumpingClock{s.clock, func() bool { return s.Requests() > before }, timer.Due}
	// The adapter by itself would wait for longer than this.
	ctx, cancel := context.WithTimeout(t.Context(), forge.RequestTimeout-time.Second)
	defer cancel()
	var events []event.Event
	_, err := s.agent.Wait(ctx, cycle.Waiting{Delivery: cycletest.Into(&events)})
	s.agent.Must(err)
	s.expectEvents(events, "time.fired")
}
