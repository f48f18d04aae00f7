package scenario

import (
	"strings"
	"testing"

	"gh-monitor/ghext/ghtest"
)

func TestTheCauseIsFoundInALongLog(t *testing.T) {
	const failure = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:4: Total() = 90, want 81\n"
	const passed = "ok   shop/errors 0.012s\n"
	noise := strings.Repeat(passed, 2000)

	s := newFixture(t, github)
	s.keepWatching()
	run := s.gh.StartRun(ghtest.RunSpec{Pull: s.pr})
	run.SetJob(ghtest.Job{Name: "test", Conclusion: "failure", Steps: []ghtest.Step{
		{Name: "lint", Conclusion: "success", Log: "cart.go:1:1: a finding that is tolerated"},
		{Name: "test", Conclusion: "failure", Log: noise + failure + noise},
		{Name: "report", Conclusion: "success", Log: "panic: in a later step"},
	}})
	run.Finish("failure")

	ending := strings.Repeat(passed, 4) + "Error: Process completed with exit code 1."
	equal(s, "log", s.expectSettled("pr.ci.failed")[0].Details.Checks[0].Log, "…\n"+failure+"…\n"+ending)
}
