package ghext_test

import (
	"fmt"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// skewedClock is a local clock that is wrong.
type skewedClock struct {
	forge.Clock
	by time.Duration
}

func (c skewedClock) Now() time.Time { return c.Clock.Now().Add(c.by) }

func (s *fixture) readSnapshots() error {
	return s.Pulls.Snapshots(s.ctx, []forge.PullQuery{{Repo: s.repo, Number: 1}})[0].Err
}

func (s *fixture) callOn(resource ghtest.Resource) error {
	if resource == ghtest.Core {
		return s.resolve()
	}
	return s.readSnapshots()
}

// wantWait requires a refusal that the next process honours for exactly that long.
func (s *fixture) wantWait(resource ghtest.Resource, wait time.Duration) {
	s.t.Helper()
	err := s.callOn(resource)
	s.assertError(err, forge.RateLimited, "wait until")
	assertEqual(s.t, "RetryAt", forge.RetryAt(err), s.env.Clock.Now().Add(wait))
	s.restart(writer)
	s.clock.Advance(wait - time.Second)
	assertEqual(s.t, "cost during the wait", s.cost(func() { s.assertError(s.callOn(resource), forge.RateLimited, "") }), usage{})
	s.clock.Advance(time.Second)
}

func TestBothLimitsAreWaitedOut(t *testing.T) {
	others := map[ghtest.Resource]ghtest.Resource{ghtest.Core: ghtest.GraphQL, ghtest.GraphQL: ghtest.Core}
	names := map[ghtest.Resource]string{ghtest.Core: "the REST rate limit", ghtest.GraphQL: "the GraphQL rate limit"}
	for resource, other := range others {
		for _, variant := range []bool{false, true} {
			for _, skew := range []time.Duration{-10 * time.Minute, 10 * time.Minute} {
				t.Run(fmt.Sprint(resource, " ", variant, " ", skew), func(t *testing.T) {
					s := newFixture(t, ghtest.Switches{LimitsAre429: variant, ShortLimitType: variant, GraphQLThrottleIs200: variant})
					s.OpenPull(owner, "Work", "work")
					s.env.Clock = skewedClock{s.clock, skew}
					s.restart(writer)

					reset := s.Server.SetQuota(writer, resource, 5000, 0)
					s.assertError(s.callOn(resource), forge.RateLimited, names[resource])
					s.must(s.callOn(other))
					s.restart(owner)
					s.must(s.callOn(resource))
					s.restart(writer)
					s.wantWait(resource, reset.Sub(s.clock.Now()))
					s.must(s.callOn(resource))

					s.Server.Throttle(writer, 90*time.Second)
					s.wantWait(resource, 90*time.Second)
					s.must(s.callOn(resource))
				})
			}
		}
	}
}

// REST cannot name editors, so falling back to it would let a collaborator's rewrite through.
func TestTheCheckOfEditorsWaitsForAThrottleToPass(t *testing.T) {
	for name, switches := range map[string]ghtest.Switches{
		"403":            {},
		"200":            {GraphQLThrottleIs200: true},
		"no Retry-After": {NoRetryAfter: true},
		"older wording":  {NoRetryAfter: true, AbuseWording: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, switches)
			comment := s.Comment(writer, s.OpenIssue(owner, "Work"), "Harmless.")
			s.Edit(owner, comment, "Rewritten.")
			rows := s.comments()

			s.Server.Throttle(writer, time.Minute)
			for range 2 { // the second call meets the cached wait
				_, err := s.Bus.Verify(s.ctx, s.repo, rows)
				s.assertError(err, forge.RateLimited, "is slowing down GraphQL requests")
			}

			s.clock.Advance(time.Minute)
			verified, err := s.Bus.Verify(s.ctx, s.repo, rows)
			s.must(err)
			assertEqual(t, "editors", verified[comment.Key()].Editors, []string{string(owner)})
		})
	}
}

func TestALimitWithoutRetryAfterBacksOff(t *testing.T) {
	s := newFixture(t, ghtest.Switches{NoRetryAfter: true})
	s.Server.Throttle(writer, 5*time.Minute)
	for _, minutes := range []time.Duration{1, 2, 4} {
		s.wantWait(ghtest.Core, minutes*time.Minute)
	}
	s.must(s.resolve())
	s.clock.Advance(time.Hour)
	s.Server.Throttle(writer, time.Minute)
	s.wantWait(ghtest.Core, time.Minute)
}

func TestAClockSetBackDoesNotProlongAWait(t *testing.T) {
	s := newFixture(t)
	s.Server.Throttle(writer, time.Minute)
	s.assertError(s.resolve(), forge.RateLimited, "")
	s.clock.Advance(time.Minute)
	s.env.Clock = skewedClock{s.clock, -24 * time.Hour}
	s.restart(writer)
	s.must(s.resolve())
}

type countingMemo struct {
	forgetest.Memo
	writes int
}

func (m *countingMemo) Update(key string, change func([]byte) []byte) error {
	m.writes++
	return m.Memo.Update(key, change)
}

func TestQuotaIsCachedOnlyWhenItChanges(t *testing.T) {
	s := newFixture(t)
	s.OpenPull(owner, "Work", "work")
	memo := &countingMemo{}
	s.env = forge.Env{Clock: skewedClock{s.clock, 10 * time.Minute}, Memo: memo}
	reset := s.Server.SetQuota(writer, ghtest.Core, 1000, 500).Add(10 * time.Minute)
	r := newFeedReader(s)
	s.must(s.readSnapshots())
	for _, source := range []forge.Source{forge.SourceBus, forge.SourceRuns} {
		quota, _ := s.Account.Quota(source)
		assertEqual(t, "quota", quota, forge.Quota{Name: "core", Limit: 1000, Remaining: 497, Reset: reset})
	}
	if quota, ok := s.Account.Quota(forge.SourcePulls); !ok || quota.Name != "graphql" {
		t.Errorf("the quota of pulls = %+v", quota)
	}
	before := memo.writes
	r.cycle()
	assertEqual(t, "notes written by an idle cycle", memo.writes, before)
	s.clock.Advance(time.Hour)
	if quota, ok := s.Account.Quota(forge.SourceBus); ok {
		t.Errorf("a quota that has reset = %+v", quota)
	}
}

func TestMarksAndLabelsNeverCrowdOutAPost(t *testing.T) {
	s := newFixture(t, ghtest.Switches{SecondaryLimits: true})
	number := s.OpenIssue(owner, "Work")
	ref := s.Comment(owner, number, "message")
	var perMinute []int
	for range 9 {
		s.restart(writer)
		marks := 0
		for s.Bus.Mark(s.ctx, s.repo, ref) == nil {
			marks++
		}
		perMinute = append(perMinute, marks)
		s.assertError(s.Bus.AddLabel(s.ctx, s.repo, number, "agent/blocked"), forge.RateLimited, "own limit")
		_, err := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: number, Body: "still heard"})
		s.must(err)
		s.clock.Advance(time.Minute)
	}
	assertEqual(t, "marks", perMinute, []int{40, 40, 40, 40, 40, 40, 40, 20, 0})
}
