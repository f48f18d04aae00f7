package teaext_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
)

// forgejoKind is how one version of Forgejo lists runs.
type forgejoKind struct {
	// filters are the query parameters that it heeds.
	filters []string
	// order arranges the runs, which it is given oldest first.
	order func([]*historyRun)
}

// historyRun is a run whose id and number are the same.
type historyRun struct {
	number           int
	workflow, status string
	created, stopped time.Time
}

// history is a Forgejo with many runs, each a changed copy of a recorded one.
type history struct {
	kind     forgejoKind
	template map[string]any

	mu    sync.Mutex
	now   time.Time
	runs  []*historyRun
	last  int
	tasks []map[string]int // newest first
}

func newHistory(s *stub, kind forgejoKind) *history {
	h := &history{kind: kind, now: epoch}
	noError(s.t, json.Unmarshal(recorded(s.t, "failed-run")[1].Reply.Body, &h.template))
	h.template["repository"] = json.RawMessage(repoJSON)

	route := func(path string, answer func(*http.Request) any) {
		s.HandleFunc("GET "+stubRoot+path, func(w http.ResponseWriter, r *http.Request) {
			h.mu.Lock()
			defer h.mu.Unlock()
			w.Header().Set("Date", h.now.Format(http.TimeFormat))
			_ = json.NewEncoder(w).Encode(answer(r))
		})
	}
	route("/actions/runs", h.list)
	route("/actions/runs/{id}", func(r *http.Request) any {
		id, _ := strconv.Atoi(r.PathValue("id"))
		return h.encode(h.find(id))
	})
	route("/actions/tasks", func(*http.Request) any { return map[string]any{"workflow_runs": h.tasks} })
	s.answer("GET", "/contents/.gitea/workflows/ci.yml", http.StatusOK, `{"sha":"abc"}`)
	return h
}

func (h *history) list(r *http.Request) any {
	runs := slices.DeleteFunc(slices.Clone(h.runs), func(run *historyRun) bool {
		has := map[string]string{"workflow_id": run.workflow, "run_number": strconv.Itoa(run.number)}
		return slices.ContainsFunc(h.kind.filters, func(name string) bool {
			return r.FormValue(name) != "" && r.FormValue(name) != has[name]
		})
	})
	h.kind.order(runs)

	const size = 30 // a server may cap a page below what was asked for
	page, _ := strconv.Atoi(r.FormValue("page"))
	rows := []any{}
	for _, run := range runs[min((page-1)*size, len(runs)):min(page*size, len(runs))] {
		rows = append(rows, h.encode(run))
	}
	return map[string]any{"workflow_runs": rows, "total_count": len(runs)}
}

func (h *history) encode(run *historyRun) any {
	row := maps.Clone(h.template)
	maps.Copy(row, map[string]any{
		"id": run.number, "index_in_repo": run.number, "html_url": fmt.Sprint(recordedRuns, run.number),
		"workflow_id": run.workflow, "status": run.status, "created": run.created, "stopped": run.stopped,
	})
	return row
}

func (h *history) find(number int) *historyRun {
	return h.runs[slices.IndexFunc(h.runs, func(run *historyRun) bool { return run.number == number })]
}

// add makes runs, a minute before the next thing happens, and returns the number of the last.
func (h *history) add(count int, workflow, status string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	for range count {
		h.last++
		h.runs = append(h.runs, &historyRun{h.last, workflow, status, h.now, h.now})
	}
	h.now = h.now.Add(time.Minute)
	return h.last
}

// finish has a runner take a run's job, for the first time or again, and end it.
func (h *history) finish(number int, status string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.now = h.now.Add(time.Minute)
	run := h.find(number)
	run.status, run.stopped = status, h.now
	h.tasks = slices.Insert(h.tasks, 0, map[string]int{"id": len(h.tasks) + 1, "run_number": number})
}

func (h *history) deleteOldest(count int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.runs = h.runs[count:]
}

// lineCounter counts the lines of an adapter's debug output, which are its requests.
type lineCounter struct{ lines int }

func (c *lineCounter) Write(line []byte) (int, error) {
	c.lines++
	return len(line), nil
}

func (c *lineCounter) count() int { return c.lines }

func TestForgejoWorkflowAmongManyRuns(t *testing.T) {
	t.Parallel()
	newestFirst := func(runs []*historyRun) { slices.Reverse(runs) }
	oldestFirst := func([]*historyRun) {}
	scattered := func(runs []*historyRun) {
		slices.SortStableFunc(runs, func(a, b *historyRun) int { return a.number%7 - b.number%7 })
	}
	for name, kind := range map[string]forgejoKind{
		"with both filters":            {[]string{"workflow_id", "run_number"}, newestFirst},
		"without filters":              {nil, newestFirst},
		"oldest first":                 {[]string{"run_number"}, oldestFirst},
		"oldest first without filters": {nil, oldestFirst},
		"scattered":                    {[]string{"run_number"}, scattered},
		"scattered without filters":    {nil, scattered},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStub(t)
			requests := &lineCounter{}
			s.env.Debug = requests
			h := newHistory(s, kind)
			h.add(300, "other.yml", "failure")
			w := watchRuns(t, s.client(), stubRepo, forge.RunTarget{Workflow: "ci.yml"})
			w.expectIdle(requests.count)

			slow := h.add(1, "ci.yml", "running")
			h.add(1, "ci.yml", "success")
			h.add(70, "other.yml", "failure")
			w.expectNotices("302/1 success")
			h.finish(slow, "failure")
			w.expectNotices("301/1 failure")
			w.expectIdle(requests.count)

			h.finish(slow, "failure")
			w.expectNotices("301/2 failure")
			w.expectIdle(requests.count)

			h.deleteOldest(40)
			h.add(1, "ci.yml", "success")
			h.add(1, "other.yml", "success")
			w.expectNotices("373/1 success")
			w.expectIdle(requests.count)
		})
	}
}

func TestWorkflowWatchOfTheLastReleaseReadsTheHistoryOnce(t *testing.T) {
	s := newStub(t)
	requests := &lineCounter{}
	s.env.Debug = requests
	h := newHistory(s, forgejoKind{order: func([]*historyRun) {}})
	h.add(40, "other.yml", "success")
	h.add(1, "ci.yml", "failure")
	h.add(100, "other.yml", "success")

	query := forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "ci.yml"}, Tag: "d9c7daa7951b"}
	batch := must(s.client().Runs.Runs(t.Context(), stubRepo, query))(t)
	if len(batch.Rows) != 1 || batch.Rows[0].Number != 41 {
		t.Errorf("got %+v, want run 41", batch.Rows)
	}

	query.Tag = batch.Tag
	before := requests.count()
	same := must(s.client().Runs.Runs(t.Context(), stubRepo, query))(t)
	assertEqual(t, "unchanged runs", same, forge.Batch[forge.Run]{Tag: query.Tag, Now: same.Now})
	assertEqual(t, "their requests", requests.count()-before, 2)
}
