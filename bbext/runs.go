package bbext

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// searchDepth is how many runs are searched, at the least, from each end of a burst.
const searchDepth = 250

// Runs returns one run, or the runs of a workflow. It returns no rows if they are the same as those of q.Tag.
func (a *adapter) Runs(ctx context.Context, repo forge.Repo, q forge.RunQuery) (forge.Batch[forge.Run], error) {
	read := a.readWorkflowRuns
	if q.Run != 0 {
		read = a.readRun
	}

	found, now, err := read(ctx, repo, q)
	if err != nil {
		return forge.Batch[forge.Run]{}, err
	}

	batch := forge.Batch[forge.Run]{Now: now}
	for _, p := range found {
		batch.Rows = append(batch.Rows, p.toRun(repo))
	}
	batch.Tag = forge.Digest(fmt.Sprintf("%#v", batch.Rows))
	if batch.Tag == q.Tag {
		batch.Rows = nil
	}
	return batch, nil
}

// readRun reads the pipeline with a build number. It first tries the number in place of the UUID, which
// works but is not documented. Failing that, it finds the UUID in the list and caches it.
func (a *adapter) readRun(ctx context.Context, repo forge.Repo, q forge.RunQuery) ([]pipeline, time.Time, error) {
	number := strconv.FormatInt(q.Run, 10)
	key := a.cacheKey("pipeline", repo.Key(), number)
	cachedUUID := forge.LoadMemo[string](a.env.Memo, key)
	r := requestForPipeline(repo, q.Run, cmp.Or(cachedUUID, number), "")
	run, now, err := fetch[pipeline](ctx, a, r)

	if hasStatus(err, http.StatusBadRequest, http.StatusNotFound) {
		var found runPage
		found, err = a.findRunPage(ctx, listPipelinesRequest(repo, ""), q.Run)
		if err != nil {
			return nil, now, err
		}
		i := slices.IndexFunc(found.rows, func(p pipeline) bool { return p.BuildNumber == q.Run })
		if i < 0 {
			return nil, now, r.errorf(forge.NotFound, "check the build number", "there is no such run")
		}
		run = found.rows[i]
		now = found.now
		forge.StoreMemo(a.env.Memo, key, run.UUID)
	}

	latest := max(1, run.RunNumber)
	if err == nil && q.Attempt != 0 && q.Attempt != latest {
		err = r.errorf(forge.NotFound, "watch the run without naming an attempt",
			"only its latest attempt, %d, is shown", latest)
	}
	return []pipeline{run}, now, err
}

// searchedRange is the cached fact that no run numbered above After and up to Through matches a query.
// With it, a quiet branch among busy ones costs one page for each read.
type searchedRange struct {
	After   int64 `json:"after"`
	Through int64 `json:"clear"`
}

// readWorkflowRuns returns the runs that match q, oldest first. It filters by branch itself, because
// the API's filter is not known to find the runs of a pull request, which have a source and no ref.
func (a *adapter) readWorkflowRuns(
	ctx context.Context, repo forge.Repo, q forge.RunQuery,
) ([]pipeline, time.Time, error) {
	kind, custom, hasName := strings.Cut(q.Workflow, "/")
	if kind != "pipelines" || (hasName && custom == "") {
		advice := fmt.Sprintf("watch %[1]s:pipelines or %[1]s:pipelines/NAME", repo.Path())
		return nil, time.Time{}, forge.Errorf(forge.NotFound, advice, "Bitbucket has no workflow %q", q.Workflow)
	}

	matches := func(p pipeline) bool {
		sameWorkflow := custom == "" || p.customName() == custom
		sameBranch := q.Branch == "" || p.branch() == q.Branch
		return p.BuildNumber > q.After && sameWorkflow && sameBranch
	}

	// No run numbered floor or lower needs to be read.
	key := a.cacheKey("searched", repo.Key(), q.Workflow, q.Branch)
	floor := q.After
	if cached := forge.LoadMemo[searchedRange](a.env.Memo, key); cached.After <= q.After {
		floor = max(floor, cached.Through)
	}

	newestOnly := q.After < 0
	rows, now, err := a.runsAbove(ctx, listPipelinesRequest(repo, custom), floor, func(p pipeline) bool {
		return p.BuildNumber <= floor+1 || (newestOnly && matches(p))
	})
	if err != nil {
		return nil, now, err
	}

	searched := searchedRange{After: q.After}
	found := map[int64]pipeline{} // a run that starts during the read repeats a row
	for _, p := range rows {
		searched.Through = max(searched.Through, p.BuildNumber)
		if matches(p) {
			found[p.BuildNumber] = p
		}
	}
	runs := slices.SortedFunc(maps.Values(found), func(x, y pipeline) int {
		return cmp.Compare(x.BuildNumber, y.BuildNumber)
	})

	if len(runs) > 0 {
		searched.Through = runs[0].BuildNumber - 1
	}
	if !newestOnly {
		forge.StoreMemo(a.env.Memo, key, searched)
	}
	return runs, now, nil
}

// runsAbove reads from the newest run down to the first for which isLast is true. If that is more than
// searchDepth runs away, it skips ahead to the searchDepth runs just above floor.
func (a *adapter) runsAbove(
	ctx context.Context, r request, floor int64, isLast func(pipeline) bool,
) ([]pipeline, time.Time, error) {
	read := 0
	truncated := false
	rows, now, err := listUntil(ctx, a, r, func(page []pipeline) bool {
		read += len(page)
		reached := slices.ContainsFunc(page, isLast)
		truncated = !reached && read >= searchDepth
		return reached || truncated
	})
	if err != nil || !truncated || floor <= 0 {
		return rows, now, err
	}

	at, err := a.findRunPage(ctx, r, floor+searchDepth)
	if err != nil {
		return nil, now, err
	}
	older, _, err := listUntil(ctx, a, r.atPage(at.number), func(page []pipeline) bool {
		return slices.ContainsFunc(page, isLast)
	})
	return append(rows, older...), now, err
}

// runPage is one page of the list of runs.
type runPage struct {
	number int64
	rows   []pipeline
	now    time.Time
}

// findRunPage returns the first page that reaches down to a build number, or else the last page. It
// does a binary search. Deleting runs only moves a run to an earlier page, so the newest number gives
// the upper bound.
func (a *adapter) findRunPage(ctx context.Context, r request, number int64) (runPage, error) {
	var best runPage
	var low, high, guess int64 = 1, 1, 1
	for low <= high {
		p, now, err := fetch[page[pipeline]](ctx, a, r.atPage(guess))
		pastEnd := guess > 1 && forge.Is(err, forge.NotFound, forge.Refused)
		if err != nil && !pastEnd {
			return runPage{}, err
		}

		count := int64(len(p.Values))
		switch {
		case count == 0: // past the end
			high = guess - 1
		case p.Next != "" && p.Values[count-1].BuildNumber > number: // on a later page
			low = guess + 1
			if guess == 1 {
				high = (p.Values[0].BuildNumber-number)/count + 2 // one to spare, for runs that start meanwhile
				guess = max(low, high-1)
				continue
			}
		default: // on this page or an earlier one
			best = runPage{number: guess, rows: p.Values, now: now}
			if p.Values[0].BuildNumber >= number {
				return best, nil
			}
			high = guess - 1
		}
		guess = (low + high) / 2
	}
	best.number = max(1, best.number)
	return best, nil
}

// atPage returns a copy of the request that asks for a numbered page.
func (r request) atPage(page int64) request {
	r.query = maps.Clone(r.query)
	r.query.Set("page", strconv.FormatInt(page, 10))
	return r
}
