package bbext_test

import (
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
)

func TestASlowBuildsPipelineIsReadSparingly(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.PausePipeline(f.StartPipeline(bbtest.Pipeline{Pull: f.pr}))
	assertEqual(t, "a new build", f.snapshot().Checks[0].State, forge.CheckPending)
	usual := f.countRequests(func() { f.snapshot() })

	f.clock.Advance(6 * time.Minute)
	assertEqual(t, "requests for a slow build", f.countRequests(func() { f.snapshot() }), usual+1)
	f.clock.Advance(5 * time.Minute)
	assertEqual(t, "requests at the next read", f.countRequests(func() { f.snapshot() }), usual)
	assertEqual(t, "a paused build", f.snapshot().Checks[0].State, forge.CheckHeld)
}

func TestABuildStaysPendingUnlessItsOwnPipelineIsSeenToWait(t *testing.T) {
	t.Run("no scope for pipelines", func(t *testing.T) {
		f := newFixture(t, bbtest.Quirks{})
		f.SetScopes(owner, bbtest.ScopeUser, bbtest.ScopeRepository, bbtest.ScopePullRequest)
		f.HaltPipeline(f.StartPipeline(bbtest.Pipeline{Pull: f.pr}))
		f.snapshot()
		usual := f.countRequests(func() { f.snapshot() })

		f.clock.Advance(6 * time.Minute)
		assertEqual(t, "state", f.snapshot().Checks[0].State, forge.CheckPending)
		f.clock.Advance(20 * time.Minute)
		assertEqual(t, "requests after the refusal", f.countRequests(func() { f.snapshot() }), usual)
	})
	t.Run("a fork's build number", func(t *testing.T) {
		f := newFixture(t, bbtest.Quirks{})
		f.HaltPipeline(f.StartPipeline(bbtest.Pipeline{}))
		f.SetStatus(f.pr, bbtest.Status{Key: "fork", Name: "Pipeline #1 for retry", State: "INPROGRESS"})
		f.clock.Advance(6 * time.Minute)
		assertEqual(t, "state", f.snapshot().Checks[0].State, forge.CheckPending)
	})
}
