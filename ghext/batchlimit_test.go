package ghext_test

import (
	"context"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

// snapshotAfterRestart reads the pull requests in a new process, and returns the number of requests.
// failed lists the indexes of the queries that must fail.
func (s *fixture) snapshotAfterRestart(queries []forge.PullQuery, failed ...int) int {
	s.t.Helper()
	s.restart(writer)
	return s.cost(func() { assertEqual(s.t, "failed", s.snapshotAll(queries, forge.Unavailable), failed) }).Requests
}

func (s *fixture) timeOutAbove(size int) {
	s.Server.Set(func(all *ghtest.Switches) { all.MaxBatch = size })
}

func TestASmallerBatchIsRememberedAndGrowsBack(t *testing.T) {
	s := newFixture(t)
	queries := s.openWatchedPulls(25)
	s.timeOutAbove(10)
	assertEqual(t, "25, 13, then batches of 7", s.snapshotAfterRestart(queries), 2+4)
	s.clock.Advance(59 * time.Minute)
	assertEqual(t, "batches of 7", s.snapshotAfterRestart(queries), 4)

	s.clock.Advance(2 * time.Minute)
	assertEqual(t, "another try after an hour", s.snapshotAfterRestart(queries), 2+4)
	s.clock.Advance(119 * time.Minute)
	assertEqual(t, "none for two hours after that", s.snapshotAfterRestart(queries), 4)

	s.timeOutAbove(0)
	s.clock.Advance(2 * time.Minute)
	assertEqual(t, "a full batch", s.snapshotAfterRestart(queries), 1)
}

func TestASmallerBatchIsOnlyForItsRepository(t *testing.T) {
	s := newFixture(t)
	byRepo := map[bool][]forge.PullQuery{}
	for _, q := range s.openWatchedPulls(8) {
		heavy := q.Repo == s.repo
		byRepo[heavy] = append(byRepo[heavy], q)
	}
	requests := func(heavy bool) int { return s.cost(func() { s.Pulls.Snapshots(s.ctx, byRepo[heavy]) }).Requests }
	s.timeOutAbove(2)
	requests(true)
	s.timeOutAbove(0)
	assertEqual(t, "the heavy repository", requests(true), 2)
	assertEqual(t, "the other", requests(false), 1)
}

func TestAPullRequestThatSpoilsEveryBatchIsReadAlone(t *testing.T) {
	for heavy, requests := range map[int]int{0: 2, 4: 3, 9: 2} {
		s := newFixture(t)
		queries := s.openWatchedPulls(10)
		lift := s.Server.Fail(ghtest.Fault{Contains: `"` + queries[heavy].ID + `"`, Status: 504})
		s.snapshotAfterRestart(queries, heavy)
		assertEqual(t, "requests", s.snapshotAfterRestart(queries, heavy), requests)
		lift()
		assertEqual(t, "requests once it can be read", s.snapshotAfterRestart(queries), requests)
	}
}

func TestAnOutageLeavesBatchesFull(t *testing.T) {
	s := newFixture(t)
	queries := s.openWatchedPulls(10)
	lift := s.Server.Fail(ghtest.Fault{Status: 502})
	assertEqual(t, "failed", len(s.snapshotAll(queries, forge.Unavailable)), 10)
	lift()
	assertEqual(t, "requests", s.snapshotAfterRestart(queries), 1)
}

// expiringContext is a context whose deadline passes when the test cancels it.
type expiringContext struct{ context.Context }

func (e expiringContext) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

// Value hides the inner context, whose own error a derived context would take.
func (expiringContext) Value(any) any { return nil }

func TestHalvingGoesOnWhereItRanOutOfTime(t *testing.T) {
	s := newFixture(t)
	queries := s.openWatchedPulls(8)
	s.timeOutAbove(2)
	ctx, expire := context.WithCancel(s.ctx)
	defer expire()
	s.beforeRequest(2, expire)
	assertEqual(t, "timed out", forge.TimedOut(s.Pulls.Snapshots(expiringContext{ctx}, queries)[0].Err), true)
	assertEqual(t, "batches of 2", s.snapshotAfterRestart(queries), 4)
}
