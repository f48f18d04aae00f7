package scenario

import (
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/watch"
)

func TestAWaitingPipelineIsReportedOnceAndItsWatchGoesOn(t *testing.T) {
	t.Parallel()
	targets := map[string]forge.RunTarget{"run": {Run: 1}, "workflow": {Workflow: "pipelines", Branch: "main"}}
	for name, target := range targets {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, bitbucket)
			if target.Run == 0 {
				s.mustWatch(s.runRequest(target, false, "ci.run.failed"))
			}
			r := s.startRun("main")
			s.mustWatch(s.runRequest(target, false, "ci.run.failed"))

			s.bb.PausePipeline(r.number)
			paused := s.expectNow("pr.ci.stuck")[0]
			s.expectContains(paused.Reason, "manual step")
			equal(s, "result", paused.Details.Result, "paused")
			equal(s, "run", paused.Details.Run, r.number)
			equal(s, "URL", paused.URL, s.bb.PipelineURL(r.number))
			equal(s, "ended", paused.Details.WatchEnded, false)
			equal(s, "taken for news of a pull request", watch.IsProgress(paused), false)

			s.startRun("other").end("success")
			s.expectNow("")
			s.bb.ResumePipeline(r.number)
			s.expectNow("")
			s.bb.HaltPipeline(r.number)
			s.expectContains(s.expectNow("pr.ci.stuck")[0].Reason, "build minutes")
			s.bb.PausePipeline(r.number)
			s.expectNow("")
			s.expectWatchCount(1)

			r.end("failure")
			s.expectNow("ci.run.failed")
			s.expectWatchCount(0)
		})
	}
}

func TestOnlyAPipelineThatCountsIsReportedAsWaiting(t *testing.T) {
	s := newFixture(t, bitbucket)
	earlier := s.startRun("main")
	s.bb.PausePipeline(earlier.number)
	s.mustWatch(s.runRequest(s.workflow("main"), true))
	s.bb.PausePipeline(s.startRun("other").number)
	s.bb.StartPipeline(bbtest.Pipeline{Queued: true})
	s.expectNow("")

	// A watch on the run itself hears at once, and again of a later attempt.
	s.mustWatch(s.runRequest(earlier.RunTarget, true))
	s.expectNow("pr.ci.stuck")
	earlier.rerun()
	s.bb.PausePipeline(earlier.number)
	equal(s, "attempt", s.expectNow("pr.ci.stuck")[0].Details.Attempt, 2)
}

func TestAPullRequestHearsOfItsHaltedPipeline(t *testing.T) {
	s := newFixture(t, bitbucket)
	number := s.bb.StartPipeline(bbtest.Pipeline{Pull: s.pr})
	s.watch()
	s.clock.Advance(6 * time.Minute)
	s.expectSettled("")

	s.bb.HaltPipeline(number)
	s.clock.Advance(10 * time.Minute)
	s.expectContains(s.expectSettled("pr.ci.stuck")[0].Reason, "build minutes")
	s.clock.Advance(time.Hour)
	s.expectSettled("")

	s.bb.FinishPipeline(number, bbtest.Failed)
	s.expectSettled("pr.ci.failed")
}
