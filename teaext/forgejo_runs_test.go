package teaext_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

const (
	recordedRuns = "https://forge.example.invalid/user1/r/actions/runs/"
	runnerLog    = "2026-12-25T15:20:53.0000000Z ⭐ Run Main make test\n2026-12-25T15:20:53.0000000Z FAIL TestLogin\n"
)

func workflowQuery(file, branch string) forge.RunQuery {
	return forge.RunQuery{RunTarget: forge.RunTarget{Workflow: file, Branch: branch}, After: -1}
}

// replayQueries is replay for exchanges that differ in their query. Any other query gets a 404.
func (s *stub) replayQueries(path string, exchanges ...exchange) {
	s.HandleFunc("GET "+stubRoot+path, func(w http.ResponseWriter, r *http.Request) {
		for _, e := range exchanges {
			if must(http.NewRequest(http.MethodGet, e.Request.Path, nil))(s.t).URL.Query().Encode() == r.URL.RawQuery {
				e.ServeHTTP(w, r)
				return
			}
		}
		http.NotFound(w, r)
	})
}

// swappable answers with the reply that it was given last.
type swappable struct{ current atomic.Pointer[exchange] }

func (s *swappable) set(e exchange) { s.current.Store(&e) }

func (s *swappable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.current.Load().ServeHTTP(w, r)
}

func TestForgejoWithoutRuns(t *testing.T) {
	s := newStub(t)
	_, err := s.client().Runs.Runs(t.Context(), stubRepo, workflowQuery("ci.yml", ""))
	assertError(t, err, forge.Refused, "too old")

	s.replay(recorded(t, "actions-off")...)
	for _, target := range []forge.RunTarget{{Workflow: "ci.yml"}, {Run: 1}} {
		_, err = s.client().Runs.Runs(t.Context(), stubRepo, forge.RunQuery{RunTarget: target, After: -1})
		assertError(t, err, forge.Refused, "switched off")
	}
}

func TestForgejoFailedRunNamesItsJobs(t *testing.T) {
	s := newStub(t)
	failed := recorded(t, "failed-run")
	s.replay(failed[:2]...)
	at := time.Date(2026, 12, 25, 15, 20, 53, 0, time.UTC)
	want := forge.Run{
		ID: "1", Ref: 1, Number: 1, Attempt: 1, Unnumbered: true, Name: "ci.yml", Branch: "main",
		SHA: "5ae5e147f35981932b396bfeafe078644dc29a6c", URL: recordedRuns + "1",
		Done: true, Failed: true, Result: "failure", CreatedAt: at, StoppedAt: at,
	}
	batch := must(s.client().Runs.Runs(t.Context(), stubRepo, workflowQuery("ci.yml", "")))(t)
	assertEqual(t, "runs", batch.Rows, []forge.Run{want})

	jobsTold := func() []event.Check {
		w := watchRuns(t, s.client(), stubRepo, forge.RunTarget{Run: 1})
		return w.expectNotices("1/1 failure")[0].Details.Checks
	}
	assertEqual(t, "jobs, without a route for them", jobsTold(), nil)

	s.replay(failed[2])
	job := event.Check{Name: "test", URL: recordedRuns + "1/jobs/0"}
	assertEqual(t, "jobs, without a route for logs", jobsTold(), []event.Check{job})

	s.answer("GET", "/actions/jobs/1/logs", http.StatusOK, runnerLog)
	job.Log = "FAIL TestLogin"
	assertEqual(t, "jobs", jobsTold(), []event.Check{job})
}

func TestForgejoFailedCheckHasItsLog(t *testing.T) {
	s := newStub(t)
	failed := recorded(t, "failed-check-no-log")
	s.openPull("base", `"enable_status_check":false`, string(failed[0].Reply.Body))
	s.replay(failed[1])
	s.replay(recorded(t, "pull-request-run")...)
	check := snapshot(t, s.client(), stubRepo, 1).Checks[0]
	explain := func(check forge.Check) forge.Check {
		s.env = newEnv() // or the run would be asked for by its id, which was not recorded
		return must(s.client().Pulls.Explain(t.Context(), stubRepo, check))(t)
	}
	assertEqual(t, "check, without a route for logs", explain(check), check)

	s.answer("GET", "/actions/jobs/2/logs", http.StatusOK, runnerLog)
	assertEqual(t, "log", explain(check).Log, "FAIL TestLogin")
	assertEqual(t, "log of a link to the attempt", explain(forge.Check{URL: check.URL + "/attempt/1"}).Log, "FAIL TestLogin")
	assertEqual(t, "log of another job", explain(forge.Check{URL: recordedRuns + "2/jobs/1"}).Log, "")
}

func TestForgejoRerunBetweenTwoPolls(t *testing.T) {
	for name, hasJobs := range map[string]bool{"with jobs": true, "without a route for jobs": false} {
		t.Run(name, func(t *testing.T) {
			s := newStub(t)
			failed, passed := recorded(t, "failed-run"), recorded(t, "rerun-attempt")
			var run, jobs swappable
			run.set(failed[1])
			jobs.set(failed[2])
			s.replay(failed[0])
			s.Handle(stubRoot+"/actions/runs/1", &run)
			if hasJobs {
				s.Handle(stubRoot+"/actions/runs/1/jobs", &jobs)
			}

			w := watchRuns(t, s.client(), stubRepo, forge.RunTarget{Run: 1})
			w.expectNotices("1/1 failure")
			w.expectNotices()
			run.set(passed[0])
			jobs.set(passed[1])
			w.expectNotices("1/2 success")
			w.expectNotices()
		})
	}
}

func TestForgejoPullRequestRunCountsForItsHeadBranch(t *testing.T) {
	own := recorded(t, "pull-request-run")[0]
	fromFork := own
	const head = `783e5f9bfead5c5268d13142c9abd188840a330b\",\"repo_id\":`
	fromFork.Reply.Body = []byte(strings.Replace(string(own.Reply.Body), head+"1", head+"2", 1))

	for branch, list := range map[string]exchange{"feat": own, "user1:feat": fromFork} {
		t.Run(branch, func(t *testing.T) {
			s := newStub(t)
			s.replay(list)
			all := must(s.client().Runs.Runs(t.Context(), stubRepo, forge.RunQuery{RunTarget: forge.RunTarget{Run: 2}}))(t)
			assertEqual(t, "branch", all.Rows[0].Branch, branch)
			onFeat := must(s.client().Runs.Runs(t.Context(), stubRepo, workflowQuery("pr.yml", "feat")))(t)
			assertEqual(t, "counts for feat", len(onFeat.Rows) == 1, branch == "feat")
		})
	}
}

func TestForgejoIsAskedWithItsFilters(t *testing.T) {
	s := newStub(t)
	s.replayQueries("/actions/runs", recorded(t, "run-filters")...)
	byWorkflow := must(s.client().Runs.Runs(t.Context(), stubRepo, workflowQuery("pr.yml", "")))(t)
	assertEqual(t, "the workflow's run", byWorkflow.Rows[0].Number, 2)
	byNumber := must(s.client().Runs.Runs(t.Context(), stubRepo, forge.RunQuery{RunTarget: forge.RunTarget{Run: 1}}))(t)
	assertEqual(t, "the run's workflow", byNumber.Rows[0].Name, "ci.yml")
}

func TestFirstReadReachesARareWorkflow(t *testing.T) {
	s := newStub(t)
	var runs []string
	for n := 30; n > 0; n-- {
		file := "ci.yml"
		if n%14 == 1 && n < 29 {
			file = "rare.yml"
		}
		runs = append(runs, fmt.Sprintf(`{"id":%d,"run_number":%[1]d,"path":"%s@refs/heads/main"}`, n, file))
	}
	s.paged("/actions/runs", `{"workflow_runs":%s}`, 10, runs)
	rows := must(s.client().Runs.Runs(t.Context(), stubRepo, forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "rare.yml"}, After: -1}))(t).Rows
	if len(rows) != 1 || rows[0].Number != 15 {
		t.Errorf("got %+v, want run 15 from the second page, and the third page unread", rows)
	}
}
