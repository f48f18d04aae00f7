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
	f := newFixture(t)
	f.OpenPull(writer, "t", "topic")
	var thread forge.Ref
	for _, step := range []struct {
		change                      func()
		mergeable, status, decision string
	}{
		{
			change:    func() { f.Review(reviewer, 1, forgetest.RequestChanges, "no rule asks for this") },
			mergeable: "MERGEABLE",
			status:    "CLEAN",
		},
		{
			change:    func() { f.SetCheck(1, "lint", forge.CheckFailed) },
			mergeable: "MERGEABLE",
			status:    "UNSTABLE",
		},
		{
			change:    func() { f.SetCheck(1, "lint", forge.CheckPassed) },
			mergeable: "MERGEABLE",
			status:    "CLEAN",
		},
		{
			change:    func() { f.Require("e2e") },
			mergeable: "MERGEABLE",
			status:    "BLOCKED",
		},
		{
			change:    func() { f.SetStatus(1, "e2e", success, "") },
			mergeable: "MERGEABLE",
			status:    "CLEAN",
		},
		{
			change:    func() { f.SetRuleset(Rules{Approvals: 1, ResolveThreads: true, UpToDate: true}) },
			mergeable: "MERGEABLE",
			status:    "BLOCKED",
			decision:  "CHANGES_REQUESTED",
		},
		{
			change: func() {
				f.Dismiss(reviewer, 1)
				f.Review(reader, 1, forgetest.Approve, "")
			},
			mergeable: "MERGEABLE",
			status:    "BLOCKED",
			decision:  "REVIEW_REQUIRED",
		},
		{
			change:    func() { f.Review(reviewer, 1, forgetest.Approve, "") },
			mergeable: "MERGEABLE",
			status:    "CLEAN",
			decision:  "APPROVED",
		},
		{
			change:    func() { thread = f.InlineComment(reviewer, 1, "but") },
			mergeable: "MERGEABLE",
			status:    "BLOCKED",
			decision:  "APPROVED",
		},
		{
			change: func() {
				f.ResolveThread(thread)
				f.Merge(f.OpenPull(writer, "sibling", "sibling"))
			},
			mergeable: "MERGEABLE",
			status:    "BEHIND",
			decision:  "APPROVED",
		},
		{
			change: func() {
				f.Conflict(1)
				f.Recompute(1, 1)
			},
			mergeable: "UNKNOWN",
			status:    "UNKNOWN",
			decision:  "APPROVED",
		},
		{
			change:    func() {},
			mergeable: "CONFLICTING",
			status:    "DIRTY",
			decision:  "APPROVED",
		},
		{
			change:    func() { f.Rebase(1) },
			mergeable: "MERGEABLE",
			status:    "BLOCKED",
			decision:  "APPROVED",
		},
	} {
		step.change()
		res := f.pull("mergeable mergeStateStatus reviewDecision")
		equal(t, res.field("mergeable"), step.mergeable)
		equal(t, res.field("mergeStateStatus"), step.status)
		equal(t, res.field("reviewDecision"), step.decision)
	}
}

func TestProtectionIsForAdministrators(t *testing.T) {
	f := newFixture(t)
	f.OpenPull(writer, "t", "topic")
	f.Require("test")
	const selection = `baseRef{refUpdateRule{requiredStatusCheckContexts} branchProtectionRule{pattern}}`
	equal(t, f.pull(selection).field("baseRef.branchProtectionRule.pattern"), "main")
	equal(t, f.asUser(writer).pull(selection).field("baseRef"),
		`{"branchProtectionRule":null,"refUpdateRule":{"requiredStatusCheckContexts":["test"]}}`)
}

func TestRollup(t *testing.T) {
	f := newFixture(t)
	f.OpenForkPull(reader, "t", "topic")
	const selection = `statusCheckRollup{state contexts(first:9){nodes{...on CheckRun{conclusion startedAt}}}}`
	run := f.StartRun(RunSpec{Pull: 1})
	run.AwaitApproval()
	equal(t, f.pull(selection).body, `{"statusCheckRollup":null}`)
	equal(t, f.get("~/actions/runs?head_sha="+f.Head(1)).field("workflow_runs.0.[status,conclusion,pull_requests]"),
		`["completed","action_required",[]]`)

	run.FailBilling("test")
	job := f.get(fmt.Sprintf("~/actions/runs/%d/jobs", run.ID))
	equal(t, job.field("jobs.0.steps"), "[]")
	equal(t, f.get(job.field("jobs.0.check_run_url")+"/annotations").field("0.message"), BillingMessage)
	run.Rerun()
	equal(t, f.pull(selection).field("statusCheckRollup.contexts.nodes.1"), `{"conclusion":null,"startedAt":null}`)
	run.Finish(success)
	equal(t, f.pull(selection).field("statusCheckRollup.[state,contexts.nodes.#.conclusion]"),
		`["FAILURE",["FAILURE","SUCCESS"]]`)

	f.SetStatus(1, "deploy", success, "")
	f.Server.NewToken(owner, Credential{FineGrained: true, NoChecks: true})
	res := f.graph(`{repository(owner:"user1",name:"r"){pullRequest(number:1){`+selection+`}}}`, nil)
	equal(t, res.field("[errors.#.type,data.repository.pullRequest.statusCheckRollup.contexts.nodes]"),
		`[["FORBIDDEN","FORBIDDEN"],[null,null,{}]]`)
	f.expect(http.StatusForbidden, "GET "+job.field("jobs.0.check_run_url"), "")
}

func TestRunsAttemptsAndLogs(t *testing.T) {
	f := newFixture(t)
	f.StartRun(RunSpec{}).Finish(success)
	f.StartRun(RunSpec{Workflow: "release.yml"})
	run := f.StartRun(RunSpec{Jobs: []string{"test"}})
	job := run.SetJob(Job{
		Name:       "test",
		Conclusion: failure,
		Steps:      []Step{{Name: "go test", Conclusion: failure, Log: "--- FAIL: TestX\n"}},
	})
	run.Finish(failure)
	run.Rerun()
	equal(t, f.get("~/actions/workflows/ci.yml/runs").field("workflow_runs.#.[run_number,run_attempt,status]"),
		`[[2,2,"queued"],[1,1,"completed"]]`)
	equal(t, f.get("~/actions/runs?status=success").field("total_count"), "1")
	url := fmt.Sprintf("~/actions/runs/%d", run.ID)
	equal(t, f.get(url+"/attempts/1").field("conclusion"), "failure")
	equal(t, f.get(url+"/attempts/1/jobs").field("jobs.#.conclusion"), `["failure"]`)
	f.expect(http.StatusNotFound, "GET "+url+"/attempts/3", "")
	f.expect(http.StatusNotFound, "GET ~/actions/workflows/absent.yml/runs", "")

	location := f.expect(http.StatusFound, fmt.Sprintf("GET ~/actions/jobs/%d/logs", job), "").header.Get("Location")
	log := f.get(location).body
	contains(t, log, "2026-12-01T10:00:00.0000000Z --- FAIL: TestX\n")
	contains(t, log, "\x1b[36;1m")
	f.clock.Advance(61 * time.Second)
	f.expect(http.StatusForbidden, "GET "+location, "")
	run.Delete()
	f.expect(http.StatusNotFound, "GET "+url, "")
}
