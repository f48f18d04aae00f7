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
		return func(s fixture) string { return s.get(target).field(path) }
	}
	graph := func(selection, path string) func(fixture) string {
		return func(s fixture) string { return s.pull(selection).field(path) }
	}
	throttled := func(s fixture) string {
		s.Server.Throttle(owner, time.Minute)
		a, _ := s.try("POST /graphql", graphBody(`{viewer{login}}`, nil))
		return fmt.Sprint(a.status, " ", a.header.Get("Retry-After"))
	}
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
		{Switches{NoRetryAfter: true}, throttled, "403 60", "403 "},
		{Switches{GraphQLThrottleIs200: true}, throttled, "403 60", "200 60"},
		{Switches{StrongETags: true}, func(s fixture) string { return s.get("~").header.Get("ETag")[:1] }, "W", `"`},
		{Switches{PollInterval: time.Minute}, func(s fixture) string { return s.get("~").header.Get("X-Poll-Interval") }, "", "60"},
		{Switches{ExtraCost: 4}, func(s fixture) string { return s.graph(`{rateLimit{cost}}`, nil).field("data.*.cost") }, "1", "5"},
		{Switches{StaleBaseOid: true}, func(s fixture) string {
			return fmt.Sprint(s.Commit("main", "other", "x") == s.pull("baseRefOid").field("*"))
		}, "true", "false"},
		{Switches{ShortLimitType: true}, func(s fixture) string {
			s.Server.SetQuota(owner, GraphQL, 1, 0)
			return s.graph(`{viewer{login}}`, nil).field("errors.0.type")
		}, "RATE_LIMITED", "RATE_LIMIT"},
		{Switches{ReceiptsAreFree: true}, func(s fixture) string {
			s.Server.Set(func(sw *Switches) { sw.SecondaryLimits = true })
			var a httpResult
			for range 81 {
				a, _ = s.try("POST ~/issues/1/labels", `["bug"]`)
			}
			return http.StatusText(a.status)
		}, "Forbidden", "OK"},
	} {
		equal(t, c.observe(busyPull(t, Switches{})), c.off)
		equal(t, c.observe(busyPull(t, c.switches)), c.on)
	}
}

// busyPull stages a draft with runs, and a minute later a hidden comment and a review.
func busyPull(t *testing.T, switches Switches) fixture {
	s := newFixture(t)
	s.Server.Set(func(sw *Switches) { *sw = switches })
	s.SetDraft(s.OpenPull(writer, "t", "topic"), true)
	ref := s.Comment("departed", 1, "a")
	s.Server.DeleteAccount("departed")
	s.Review(reviewer, 1, forgetest.Approve, "")
	s.Dismiss(reviewer, 1)
	run := s.StartRun(RunSpec{Pull: 1, Jobs: []string{"test"}})
	run.Finish(failure)
	run.Rerun()
	s.StartRun(RunSpec{Pull: 1}).AwaitApproval()
	s.clock.Advance(time.Minute)
	s.Hide(ref)
	s.Review(reviewer, 1, forgetest.JustComment, "b")
	return s
}
