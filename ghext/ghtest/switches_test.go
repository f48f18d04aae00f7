package ghtest

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

func TestSwitches(t *testing.T) {
	rest := func(target, path string) func(fixture) string {
		return func(f fixture) string { return f.get(target).field(path) }
	}
	graph := func(selection, path string) func(fixture) string {
		return func(f fixture) string { return f.pull(selection).field(path) }
	}
	throttled := func(f fixture) httpResult {
		f.Server.Throttle(owner, time.Minute)
		res, _ := f.try("POST /graphql", graphBody(`{viewer{login}}`, nil))
		return res
	}
	throttledStatus := func(f fixture) string { return fmt.Sprint(throttled(f).status) }
	retryAfter := func(f fixture) string { return throttled(f).header.Get("Retry-After") }

	for _, c := range []struct {
		switches Switches
		observe  func(fixture) string
		off, on  string
	}{
		{Switches{HidingUpdates: true}, rest("~/issues/comments?since=2026-12-01T10:01:00Z", "#"), "0", "1"},
		{Switches{GhostIsNull: true}, rest("~/issues/comments", "0.user.login"), "ghost", ""},
		{Switches{ReviewsAreQuiet: true}, rest("~/issues?since=2026-12-01T10:01:00Z", "#"), "1", "0"},
		{Switches{RunsOldestFirst: true}, rest("~/actions/runs", "workflow_runs.0.run_number"), "2", "1"},
		{Switches{FilteredRunsLag: time.Hour}, rest("~/actions/runs?branch=topic", "total_count"), "2", "0"},
		{Switches{DismissedVanish: true}, graph("latestOpinionatedReviews{totalCount}", "*.totalCount"), "1", "0"},
		{Switches{DraftMergeState: true}, graph("mergeStateStatus", "*"), "UNSTABLE", "DRAFT"},
		{Switches{OldAttemptsVanish: true}, graph("statusCheckRollup{contexts{totalCount}}", "*.*.totalCount"), "2", "1"},
		{Switches{HeldSuitesHidden: true}, graph("commits(last:1){nodes{commit{checkSuites{totalCount}}}}", "commits.nodes.0.*.*.totalCount"), "2", "1"},
		{Switches{NoRetryAfter: true}, throttledStatus, "403", "403"},
		{Switches{NoRetryAfter: true}, retryAfter, "60", ""},
		{Switches{GraphQLThrottleIs200: true}, throttledStatus, "403", "200"},
		{Switches{GraphQLThrottleIs200: true}, retryAfter, "60", "60"},
		{Switches{StrongETags: true}, func(f fixture) string { return f.get("~").header.Get("ETag")[:1] }, "W", `"`},
		{Switches{PollInterval: time.Minute}, func(f fixture) string {
			return f.get("~").header.Get("X-Poll-Interval")
		}, "", "60"},
		{Switches{ExtraCost: 4}, func(f fixture) string {
			return f.graph(`{rateLimit{cost}}`, nil).field("data.*.cost")
		}, "1", "5"},
		{Switches{StaleBaseOid: true}, func(f fixture) string {
			return fmt.Sprint(f.Commit("main", "other", "x") == f.pull("baseRefOid").field("*"))
		}, "true", "false"},
		{Switches{ShortLimitType: true}, func(f fixture) string {
			f.Server.SetQuota(owner, GraphQL, 1, 0)
			return f.graph(`{viewer{login}}`, nil).field("errors.0.type")
		}, "RATE_LIMITED", "RATE_LIMIT"},
		{Switches{ReceiptsAreFree: true}, func(f fixture) string {
			f.Server.Set(func(sw *Switches) { sw.SecondaryLimits = true })
			var res httpResult
			for range 81 {
				res, _ = f.try("POST ~/issues/1/labels", `["bug"]`)
			}
			return http.StatusText(res.status)
		}, "Forbidden", "OK"},
	} {
		equal(t, c.observe(busyPull(t, Switches{})), c.off)
		equal(t, c.observe(busyPull(t, c.switches)), c.on)
	}
}

// busyPull sets up a draft with runs, and a minute later a hidden comment and a review.
func busyPull(t *testing.T, switches Switches) fixture {
	f := newFixture(t)
	f.Server.Set(func(sw *Switches) { *sw = switches })
	f.SetDraft(f.OpenPull(writer, "t", "topic"), true)
	ref := f.Comment("departed", 1, "a")
	f.Server.DeleteAccount("departed")
	f.Review(reviewer, 1, forgetest.Approve, "")
	f.Dismiss(reviewer, 1)
	run := f.StartRun(RunSpec{Pull: 1, Jobs: []string{"test"}})
	run.Finish(failure)
	run.Rerun()
	f.StartRun(RunSpec{Pull: 1}).AwaitApproval()
	f.clock.Advance(time.Minute)
	f.Hide(ref)
	f.Review(reviewer, 1, forgetest.JustComment, "b")
	return f
}
