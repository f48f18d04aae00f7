package ghext_test

import (
	"testing"
	"time"

	"gh-monitor/ghext/ghtest"
)

func TestACancelledRerunReplacesTheResultBeforeIt(t *testing.T) {
	t.Run("of an app", func(t *testing.T) {
		s := newCI(t)
		s.SetCheckRun(1, "app", ghtest.Job{Name: "test", Conclusion: "success"})
		s.SetCheckRun(1, "app", ghtest.Job{Name: "test", Conclusion: "cancelled"})
		assertEqual(t, "checks", s.checks(1), []string{"test failed cancelled"})
	})

	t.Run("of a workflow", func(t *testing.T) {
		s := newCI(t)
		run := s.ci("pull_request", "success", "test")
		s.clock.Advance(time.Minute)
		run.Rerun()
		run.SetJob(ghtest.Job{Name: "test", Conclusion: "cancelled"})
		run.Finish("cancelled")
		assertEqual(t, "checks", s.checks(1), []string{"test failed cancelled"})
	})
}
