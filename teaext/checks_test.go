package teaext_test

import (
	"testing"

	"gh-monitor/cycle/forge"
)

// checkMarks is a check without its link and time.
type checkMarks struct {
	State                        forge.CheckState
	Required, Skipped, Cancelled bool
}

func marksByName(checks []forge.Check) map[string]checkMarks {
	marks := map[string]checkMarks{}
	for _, c := range checks {
		marks[c.Name] = checkMarks{c.State, c.Required, c.Skipped, c.Cancelled}
	}
	return marks
}

func TestRequiredSkippedAndCancelledChecks(t *testing.T) {
	w, _ := newRepo(t)
	c := w.Client(owner, newEnv())
	w.AddWorkflow("ci.yml", "pull_request")
	number := w.OpenPull(writer, "change", "work")
	w.Require("ci.yml / *", "docs")
	w.CancelJob()
	w.CancelCheck(number, "e2e")
	w.SetStatus(number, "docs", "skipped", "")
	w.SetStatus(number, "lint", "failure", "Failing after 3s")

	assertEqual(t, "checks", marksByName(snapshot(t, c, w.Repo(), number).Checks), map[string]checkMarks{
		"ci.yml / test (pull_request)": {State: forge.CheckFailed, Required: true, Cancelled: true},
		"docs":                         {State: forge.CheckPassed, Required: true, Skipped: true},
		"e2e":                          {State: forge.CheckFailed, Cancelled: true},
		"lint":                         {State: forge.CheckFailed},
	})

	runs := must(c.Runs.Runs(t.Context(), w.Repo(), forge.RunQuery{RunTarget: forge.RunTarget{Run: 1}}))(t)
	jobs := must(c.Runs.FailedJobs(t.Context(), w.Repo(), runs.Rows[0]))(t)
	assertEqual(t, "jobs", marksByName(jobs), map[string]checkMarks{"test": {State: forge.CheckFailed, Cancelled: true}})
}

// No skipped job was recorded, so the recorded status is given the description that Forgejo's source has for one.
func TestForgejoSkippedJobReadsAsASuccess(t *testing.T) {
	for description, skipped := range map[string]bool{"Has been skipped": true, "Successful in 3s": false} {
		t.Run(description, func(t *testing.T) {
			s := newStub(t)
			s.replay(edited(t, pullWithWarning(t),
				`"state":"warning"`, `"state":"success"`,
				`"status":"warning"`, `"status":"success"`,
				`"description":""`, `"description":"`+description+`"`)...)
			want := map[string]checkMarks{"lint": {State: forge.CheckPassed, Required: true, Skipped: skipped}}
			assertEqual(t, "checks", marksByName(s.pullState(1).Checks), want)
		})
	}
}
