package ghext

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"gh-monitor/cycle/forge"
)

type restRun struct {
	ID                       int64
	Number                   int64 `json:"run_number"`
	Attempt                  int   `json:"run_attempt"`
	Name, Status, Conclusion string
	Event                    string
	Branch                   string    `json:"head_branch"`
	SHA                      string    `json:"head_sha"`
	URL                      string    `json:"html_url"`
	CreatedAt                time.Time `json:"created_at"`

	Repository     struct{ ID int64 }
	HeadRepository struct{ ID int64 } `json:"head_repository"`
}

// fromFork reports whether the run's branch is another repository's. A deleted fork is null.
func (r restRun) fromFork() bool { return r.HeadRepository.ID != r.Repository.ID }

func (r restRun) onBranch(branch string) bool { return r.Branch == branch && !r.fromFork() }

type runPage struct {
	Runs []restRun `json:"workflow_runs"`
}

// toRun converts the run. One that ended because nobody approved it counts as failed, as it does in gh.
func (r restRun) toRun() forge.Run {
	out := forge.Run{
		ID:        strconv.FormatInt(r.ID, 10),
		Ref:       r.ID,
		Number:    r.Number,
		Attempt:   max(r.Attempt, 1),
		Name:      r.Name,
		Branch:    r.Branch,
		FromFork:  r.fromFork(),
		SHA:       r.SHA,
		URL:       r.URL,
		Done:      r.Status == "completed",
		Result:    r.Status,
		CreatedAt: r.CreatedAt.UTC(),
	}
	if out.Done {
		state, _ := checkState(r.Status, r.Conclusion)
		out.Failed = state != forge.CheckPassed
		out.Result = r.Conclusion
	}
	return out
}

// Runs returns one run, or the runs of a workflow. It returns no rows if nothing has changed since query.Tag.
func (a *adapter) Runs(ctx context.Context, repo forge.Repo, query forge.RunQuery) (forge.Batch[forge.Run], error) {
	scope, err := a.etagScope(ctx, repo, fmt.Sprintf("%+v", query.RunTarget))
	if err != nil {
		return forge.Batch[forge.Run]{}, err
	}

	tag := parseTag[runTag](query.Tag)
	if tag.Scope != scope {
		tag = runTag{Scope: scope}
	}
	if query.Run == 0 {
		lister := &runLister{adapter: a, repo: repo, query: query}
		return lister.read(ctx, tag)
	}
	return a.readRun(ctx, repo, query, tag)
}

// readRun reads the one run that the query names.
func (a *adapter) readRun(
	ctx context.Context, repo forge.Repo, query forge.RunQuery, tag runTag,
) (forge.Batch[forge.Run], error) {
	req := request{
		action: fmt.Sprintf("read run %d of %s", query.Run, repo.Path()),
		path:   fmt.Sprintf("actions/runs/%d", query.Run),
		etag:   tag.ETag,
	}
	if query.Attempt > 0 {
		req.path += fmt.Sprintf("/attempts/%d", query.Attempt)
	}

	run, r, err := fetch[restRun](ctx, a, repo, req)
	switch {
	case err != nil:
		return forge.Batch[forge.Run]{}, err
	case r.notModified():
		return forge.Batch[forge.Run]{Now: r.began, Tag: query.Tag}, nil
	case run.ID == 0:
		return forge.Batch[forge.Run]{}, notAPIError(req, r)
	}
	tag.ETag = r.header.Get("ETag")
	return forge.Batch[forge.Run]{Rows: []forge.Run{run.toRun()}, Now: r.began, Tag: formatTag(tag)}, nil
}

// FailedJobs lists the failed jobs of a run's attempt.
func (a *adapter) FailedJobs(ctx context.Context, repo forge.Repo, run forge.Run) ([]forge.Check, error) {
	path := fmt.Sprintf("actions/runs/%s/attempts/%d/jobs?", url.PathEscape(run.ID), max(run.Attempt, 1))
	return forge.Collect(a.env, "jobs", 1, func(page int) ([]forge.Check, int, error) {
		req := request{action: "list the jobs of run " + run.ID, path: pagePath(path, page)}
		got, r, err := fetch[struct{ Jobs []restJob }](ctx, a, repo, req)
		var failed []forge.Check
		for _, job := range got.Jobs {
			if state, reason := checkState(job.Status, job.Conclusion); state == forge.CheckFailed {
				failed = append(failed, forge.Check{
					ID:        checkID(actionsJob, job.ID),
					Name:      job.Name,
					State:     state,
					URL:       job.URL,
					Reason:    reason,
					Finished:  job.CompletedAt.UTC(),
					Cancelled: job.Conclusion == "cancelled",
				})
			}
		}
		return failed, r.nextPage(page, len(got.Jobs)), err
	})
}
