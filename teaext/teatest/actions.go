package teatest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge/forgetest"
)

// AddWorkflow commits a workflow, named after its file, whose one job "test" is
// queued by each of the events, such as "pull_request" or "workflow_dispatch".
func (w *World) AddWorkflow(file string, events ...string) {
	w.t.Helper()
	w.AssumeGitea("its routes for staging Actions runs")
	w.setActions(true)
	w.AddFile(".gitea/workflows/"+file, "name: "+file+"\non: ["+strings.Join(events, ", ")+"]\n"+
		"jobs:\n  test:\n    runs-on: stage\n    steps:\n      - run: make test\n")
}

func (w *World) setActions(on bool) {
	w.t.Helper()
	w.API(forgetest.Owner, http.MethodPatch, "", object{"has_actions": on})
}

// Dispatch queues a run of a workflow on main.
func (w *World) Dispatch(file string) {
	w.t.Helper()
	w.API(forgetest.Owner, http.MethodPost, "actions/workflows/"+file+"/dispatches", object{"ref": "main"})
}

// FinishJob acts as a runner: it waits for the oldest queued job, and reports its
// log and result without running anything.
func (w *World) FinishJob(passed bool, log ...string) {
	w.t.Helper()
	result := "RESULT_FAILURE"
	if passed {
		result = "RESULT_SUCCESS"
	}
	w.endJob(result, log)
}

// CancelJob is FinishJob for a job that was cancelled while it ran.
func (w *World) CancelJob(log ...string) {
	w.t.Helper()
	w.endJob("RESULT_CANCELLED", log)
}

// endJob registers a runner, takes the oldest queued job with it, and reports that log and result.
func (w *World) endJob(result string, log []string) {
	w.t.Helper()
	var runner gjson.Result // empty until it is registered
	call := func(method string, message object) gjson.Result {
		w.t.Helper()
		path := "/api/actions/runner.v1.RunnerService/" + method
		reply, err := w.server.call(http.MethodPost, path, message, func(req *http.Request) {
			req.Header.Set("X-Runner-Uuid", runner.Get("uuid").Str)
			req.Header.Set("X-Runner-Token", runner.Get("token").Str)
		})
		w.must(err)
		return reply
	}

	token := w.API(forgetest.Owner, http.MethodPost, "actions/runners/registration-token", nil).Get("token").Str
	runner = call("Register", object{"name": "stage", "token": token, "labels": []string{"stage"}}).Get("runner")

	var task string
	w.await("a queued job", func() bool {
		task = call("FetchTask", object{}).Get("task.id").String()
		return task != ""
	})

	now := time.Now().UTC()
	var rows []object
	for _, line := range log {
		rows = append(rows, object{"time": now, "content": line})
	}
	call("UpdateLog", object{"taskId": task, "rows": rows, "noMore": true})
	call("UpdateTask", object{"state": object{"id": task, "result": result, "startedAt": now, "stoppedAt": now}})
}

// Rerun queues the jobs of a finished run again, as its page's button does. It first waits for
// the next second, since only the time at which they stop tells two attempts apart.
func (w *World) Rerun(number int) {
	w.t.Helper()
	w.NextSecond()
	w.Browse(forgetest.Owner, fmt.Sprintf("actions/runs/%d/rerun", number), url.Values{})
}

// OpenForkPull forks the repository for a user, and opens a pull request from a new branch of the fork.
// The user should have write access, or its runs wait for approval.
func (w *World) OpenForkPull(as forgetest.User, branch string) int {
	w.t.Helper()
	name := fmt.Sprintf("%s-fork%d", w.repo.Name, w.nextSerial())
	fork := w.API(as, http.MethodPost, "forks", object{"name": name}).Get("full_name").Str
	w.API(as, http.MethodPost, "/repos/"+fork+"/contents/fork.txt", object{"new_branch": branch, "content": "Cg=="})
	pull := object{"title": "From a fork", "head": string(as) + ":" + branch, "base": "main"}
	return int(w.API(as, http.MethodPost, "pulls", pull).Get("number").Int())
}
