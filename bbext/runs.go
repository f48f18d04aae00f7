package bbext

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// searchDepth is how many runs are searched, at the least, from each end of a burst.
const searchDepth = 250

func (a *adapter) Runs(ctx context.Context, repo forge.Repo, q forge.RunQuery) (forge.Batch[forge.Run], error) {
	read := a.workflowRuns
	if q.Run != 0 {
		read = a.oneRun
	}
	found, now, err := read(ctx, repo, q)
	if err != nil {
		return forge.Batch[forge.Run]{}, err
	}
	batch := forge.Batch[forge.Run]{Now: now}
	for _, p := range found {
		batch.Rows = append(batch.Rows, p.run(repo))
	}
	if batch.Tag = forge.Digest(fmt.Sprintf("%#v", batch.Rows)); batch.Tag == q.Tag {
		batch.Rows = nil
	}
	return batch, nil
}

// oneRun tries the build number in place of the UUID, which is not documented, and
// otherwise finds the UUID in the list once.
func (a *adapter) oneRun(ctx context.Context, repo forge.Repo, q forge.RunQuery) ([]pipeline, time.Time, error) {
	number := strconv.FormatInt(q.Run, 10)
	key := a.noteKey("pipeline", repo.Key(), number)
	r := pipelineRequest(repo, q.Run, cmp.Or(forge.Recall[string](a.env.Memo, key), number), "")
	p, now, err := fetch[pipeline](ctx, a, r)
	if hasStatus(err, 400, 404) {
		var at place
		if at, err = a.locate(ctx, pipelinesRequest(repo, ""), q.Run); err != nil {
			return nil, now, err
		}
		i := slices.IndexFunc(at.rows, func(p pipeline) bool { return p.BuildNumber == q.Run })
		if i < 0 {
			return nil, now, r.fail(forge.NotFound, "check the build number", "there is no such run")
		}
		p, now = at.rows[i], at.now
		remember(a, key, p.UUID)
	}
	if latest := max(1, p.RunNumber); err == nil && q.Attempt != 0 && q.Attempt != latest {
		err = r.fail(forge.NotFound, "watch the run without naming an attempt", "only its latest attempt, %d, is shown", latest)
	}
	return []pipeline{p}, now, err
}

// searched notes that no run numbered above After and up to Clear matches, so
// that a quiet branch among busy ones costs one page a read.
type searched struct {
	After int64 `json:"after"`
	Clear int64 `json:"clear"`
}

// workflowRuns matches the branch here: the API's filter is not known to find the
// runs of a pull request, which have a source and no ref.
func (a *adapter) workflowRuns(ctx context.Context, repo forge.Repo, q forge.RunQuery) ([]pipeline, time.Time, error) {
	kind, custom, named := strings.Cut(q.Workflow, "/")
	if kind != "pipelines" || named && custom == "" {
		return nil, time.Time{}, forge.Errorf(forge.NotFound, fmt.Sprintf("watch %[1]s:pipelines or %[1]s:pipelines/NAME", repo.Path()),
			"Bitbucket has no workflow %q", q.Workflow)
	}
	matches := func(p pipeline) bool {
		return p.BuildNumber > q.After && (custom == "" || p.custom() == custom) && (q.Branch == "" || p.branch() == q.Branch)
	}
	key := a.noteKey("searched", repo.Key(), q.Workflow, q.Branch)
	floor := q.After
	if note := forge.Recall[searched](a.env.Memo, key); note.After <= q.After {
		floor = max(floor, note.Clear)
	}
	rows, now, err := a.runsAbove(ctx, pipelinesRequest(repo, custom), floor, func(p pipeline) bool {
		return p.BuildNumber <= floor+1 || q.After < 0 && matches(p)
	})
	if err != nil {
		return nil, now, err
	}
	note := searched{After: q.After}
	found := map[int64]pipeline{} // a run that starts during the read repeats a row
	for _, p := range rows {
		note.Clear = max(note.Clear, p.BuildNumber)
		if matches(p) {
			found[p.BuildNumber] = p
		}
	}
	runs := slices.SortedFunc(maps.Values(found), func(x, y pipeline) int { return cmp.Compare(x.BuildNumber, y.BuildNumber) })
	if len(runs) > 0 {
		note.Clear = runs[0].BuildNumber - 1
	}
	if q.After >= 0 {
		remember(a, key, note)
	}
	return runs, now, nil
}

// runsAbove reads from the newest run down to one that is last. If that is more
// than searchDepth away, it goes on with the searchDepth runs that follow floor.
func (a *adapter) runsAbove(ctx context.Context, r request, floor int64, last func(pipeline) bool) ([]pipeline, time.Time, error) {
	read, cut := 0, false
	rows, now, err := listUntil(ctx, a, r, func(page []pipeline) bool {
		read += len(page)
		reached := slices.ContainsFunc(page, last)
		cut = !reached && read >= searchDepth
		return reached || cut
	})
	if err != nil || !cut || floor <= 0 {
		return rows, now, err
	}
	at, err := a.locate(ctx, r, floor+searchDepth)
	if err != nil {
		return nil, now, err
	}
	older, _, err := listUntil(ctx, a, r.atPage(at.page), func(page []pipeline) bool { return slices.ContainsFunc(page, last) })
	return append(rows, older...), now, err
}

// place is one page of the list of runs.
type place struct {
	page int64
	rows []pipeline
	now  time.Time
}

// locate finds the first page that reaches down to a build number, or else the last
// page. Deleted runs only move it forward, so the newest number bounds the search.
func (a *adapter) locate(ctx context.Context, r request, number int64) (place, error) {
	var best place
	for low, high, try := int64(1), int64(1), int64(1); low <= high; {
		p, now, err := fetch[page[pipeline]](ctx, a, r.atPage(try))
		if err != nil && (try == 1 || !forge.Is(err, forge.NotFound, forge.Refused)) {
			return place{}, err
		}
		n := int64(len(p.Values))
		switch {
		case n == 0: // past the end
			high = try - 1
		case p.Next != "" && p.Values[n-1].BuildNumber > number:
			if low = try + 1; try == 1 {
				high = (p.Values[0].BuildNumber-number)/n + 2 // one to spare, for runs that start meanwhile
				try = max(low, high-1)
				continue
			}
		default:
			best, high = place{try, p.Values, now}, try-1
			if p.Values[0].BuildNumber >= number {
				return best, nil
			}
		}
		try = (low + high) / 2
	}
	best.page = max(1, best.page)
	return best, nil
}

func (r request) atPage(page int64) request {
	r.query = maps.Clone(r.query)
	r.query.Set("page", strconv.FormatInt(page, 10))
	return r
}
