package ghtest

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func TestMergeState(t *testing.T) {
	s := newFixture(t)
	s.OpenPull(writer, "t", "topic")
	var thread forge.Ref
	for _, step := range []struct {
		want   string
		change func()
	}{
		{"MERGEABLE CLEAN ", func() { s.Review(reviewer, 1, forgetest.RequestChanges, "no rule asks for this") }},
		{"MERGEABLE UNSTABLE ", func() { s.SetCheck(1, "lint", forge.CheckFailed) }},
		{"MERGEABLE CLEAN ", func() { s.SetCheck(1, "lint", forge.CheckPassed) }},
		{"MERGEABLE BLOCKED ", func() { s.Require("e2e") }},
		{"MERGEABLE CLEAN ", func() { s.SetStatus(1, "e2e", success, "") }},
		{"MERGEABLE BLOCKED CHANGES_REQUESTED", func() { s.SetRuleset(Rules{Approvals: 1, ResolveThreads: true, UpToDate: true}) }},
		{"MERGEABLE BLOCKED REVIEW_REQUIRED", func() { s.Dismiss(reviewer, 1); s.Review(reader, 1, forgetest.Approve, "") }},
		{"MERGEABLE CLEAN APPROVED", func() { s.Review(reviewer, 1, forgetest.Approve, "") }},
		{"MERGEABLE BLOCKED APPROVED", func() { thread = s.InlineComment(reviewer, 1, "but") }},
		{"MERGEABLE BEHIND APPROVED", func() { s.ResolveThread(thread); s.Merge(s.OpenPull(writer, "sibling", "sibling")) }},
		{"UNKNOWN UNKNOWN APPROVED", func() { s.Conflict(1); s.Recompute(1, 1) }},
		{"CONFLICTING DIRTY APPROVED", func() {}},
		{"MERGEABLE BLOCKED APPROVED", func() { s.Rebase(1) }},
	} {
		step.change()
		a := s.pull("mergeable mergeStateStatus reviewDecision")
		equal(t, a.field("mergeable")+" "+a.field("mergeStateStatus")+" "+a.field("reviewDecision"), step.want)
	}
}

func TestProtectionIsForAdministrators(t *testing.T) {
	s := newFixture(t)
	s.OpenPull(writer, "t", "topic")
	s.Require("test")
	const selection = `baseRef{refUpdateRule{requiredStatusCheckContexts} branchProtectionRule{pattern}}`
	equal(t, s.pull(selection).field("baseRef.branchProtectionRule.pattern"), "main")
	equal(t, s.asUser(writer).pull(selection).field("baseRef"), `{"branchProtectionRule":null,"refUpdateRule":{"requiredStatusCheckContexts":["test"]}}`)
}

func TestRollup(t *testing.T) {
	s := newFixture(t)
	s.OpenForkPull(reader, "t", "topic")
	const selection = `statusCheckRollup{state contexts(first:9){nodes{...on CheckRun{conclusion startedAt}}}}`
	run := s.StartRun(RunSpec{Pull: 1})
	run.AwaitApproval()
	equal(t, s.pull(selection).body, `{"statusCheckRollup":null}`)
	equal(t, s.get("~/actions/runs?head_sha="+s.Head(1)).field("workflow_runs.0.[status,conclusion,pull_requests]"), `["completed","action_required",[]]`)

	run.FailBilling("test")
	job := s.get(fmt.Sprintf("~/actions/runs/%d/jobs", run.ID))
	equal(t, job.field("jobs.0.steps"), "[]")
	equal(t, s.get(job.field("jobs.0.check_run_url")+"/annotations").field("0.message"), BillingMessage)
	run.Rerun()
	equal(t, s.pull(selection).field("statusCheckRollup.contexts.nodes.1"), `{"conclusion":null,"startedAt":null}`)
	run.Finish(success)
	equal(t, s.pull(selection).field("statusCheckRollup.[state,contexts.nodes.#.conclusion]"), `["FAILURE",["FAILURE","SUCCESS"]]`)

	s.SetStatus(1, "deploy", success, "")
	s.Server.NewToken(owner, Credential{FineGrained: true, NoChecks: true})
	a := s.graph(`{repository(owner:"user1",name:"r"){pullRequest(number:1){`+selection+`}}}`, nil)
	equal(t, a.field("[errors.#.type,data.repository.pullRequest.statusCheckRollup.contexts.nodes]"), `[["FORBIDDEN","FORBIDDEN"],[null,null,{}]]`)
	s.expect(http.StatusForbidden, "GET "+job.field("jobs.0.check_run_url"), "")
}

func TestRunsAttemptsAndLogs(t *testing.T) {
	s := newFixture(t)
	s.StartRun(RunSpec{}).Finish(success)
	s.StartRun(RunSpec{Workflow: "release.yml"})
	run := s.StartRun(RunSpec{Jobs: []string{"test"}})
	job := run.SetJob(Job{Name: "test", Conclusion: failure, Steps: []Step{{Name: "go test", Conclusion: failure, Log: "--- FAIL: TestX\n"}}})
	run.Finish(failure)
	run.Rerun()
	equal(t, s.get("~/actions/workflows/ci.yml/runs").field("workflow_runs.#.[run_number,run_attempt,status]"), `[[2,2,"queued"],[1,1,"completed"]]`)
	equal(t, s.get("~/actions/runs?status=success").field("total_count"), "1")
	url := fmt.Sprintf("~/actions/runs/%d", run.ID)
	equal(t, s.get(url+"/attempts/1").field("conclusion")+s.get(url+"/attempts/1/jobs").field("jobs.#.conclusion"), `failure["failure"]`)
	s.expect(http.StatusNotFound, "GET "+url+"/attempts/3", "")
	s.expect(http.StatusNotFound, "GET ~/actions/workflows/absent.yml/runs", "")

	location := s.expect(http.StatusFound, fmt.Sprintf("GET ~/actions/jobs/%d/logs", job), "").header.Get("Location")
	log := s.get(location).body
	contains(t, log, "2026-12-01T10:00:00.0000000Z --- FAIL: TestX\n")
	contains(t, log, "\x1b[36;1m")
	s.clock.Advance(61 * time.Second)
	s.expect(http.StatusForbidden, "GET "+location, "")
	run.Delete()
	s.expect(http.StatusNotFound, "GET "+url, "")
}
