package bbext

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// pipelineState is the state of a pipeline or of a step.
type pipelineState struct {
	Name  string `json:"name"`
	Stage struct {
		Name string `json:"name"`
	} `json:"stage"`
	Result struct {
		Name  string `json:"name"`
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	} `json:"result"`
}

func (p pipelineState) done() bool { return p.Name == "COMPLETED" }

func (p pipelineState) failed() bool {
	switch p.Result.Name {
	case "FAILED", "ERROR", "STOPPED", "EXPIRED":
		return p.done()
	}
	return false
}

// label returns the most specific word for the state, in lower case.
func (p pipelineState) label() string {
	return strings.ToLower(cmp.Or(p.Result.Name, p.Stage.Name, p.Name))
}

// pipeline is one run of Bitbucket Pipelines.
type pipeline struct {
	UUID        string        `json:"uuid"`
	BuildNumber int64         `json:"build_number"`
	RunNumber   int           `json:"run_number"`
	State       pipelineState `json:"state"`
	Target      struct {
		RefType  string `json:"ref_type"`
		RefName  string `json:"ref_name"`
		Source   string `json:"source"` // the branch, in a run for a pull request
		Commit   commit `json:"commit"`
		Selector struct {
			Type    string `json:"type"`
			Pattern string `json:"pattern"`
		} `json:"selector"`
	} `json:"target"`
	CreatedOn time.Time `json:"created_on"`
}

func (p pipeline) valid() bool { return p.UUID != "" && p.BuildNumber > 0 }

// branch returns the run's branch, or "" for a run of a tag or of a bare commit.
func (p pipeline) branch() string {
	if strings.HasSuffix(p.Target.RefType, "tag") {
		return ""
	}
	return cmp.Or(p.Target.RefName, p.Target.Source)
}

// customName returns the name of a custom pipeline, or "" for any other kind.
func (p pipeline) customName() string {
	if p.Target.Selector.Type == "custom" {
		return p.Target.Selector.Pattern
	}
	return ""
}

func (p pipeline) toRun(repo forge.Repo) forge.Run {
	return forge.Run{
		ID:        p.UUID,
		Ref:       p.BuildNumber,
		Number:    p.BuildNumber,
		Attempt:   max(1, p.RunNumber),
		Name:      cmp.Or(p.customName(), "pipelines"),
		Branch:    p.branch(),
		SHA:       p.Target.Commit.Hash,
		URL:       webURL(repo, "pipelines/results", p.BuildNumber),
		Done:      p.State.done(),
		Failed:    p.State.failed(),
		Result:    p.State.label(),
		CreatedAt: p.CreatedOn.UTC(),
	}
}

// listPipelinesRequest returns the request that lists runs, newest first: all, or those of one custom pipeline.
func listPipelinesRequest(repo forge.Repo, custom string) request {
	query := url.Values{"sort": {"-created_on"}, "pagelen": {strconv.Itoa(longPageSize)}}
	if custom != "" {
		query.Set("target.selector.type", "CUSTOM")
		query.Set("target.selector.pattern", custom)
	}
	return request{
		path:   repoPath(repo) + "/pipelines",
		query:  query,
		action: "list the pipelines of " + repo.Path(),
		scope:  scopePipelines,
	}
}

// requestForPipeline returns a request for a pipeline or a path below it. number is used only in error
// messages.
func requestForPipeline(repo forge.Repo, number int64, id, subpath string) request {
	return request{
		path:   repoPath(repo) + "/pipelines/" + url.PathEscape(id) + subpath,
		action: fmt.Sprintf("read pipeline %d of %s", number, repo.Path()),
		scope:  scopePipelines,
	}
}

type pipelineStep struct {
	UUID        string        `json:"uuid"`
	Name        string        `json:"name"`
	State       pipelineState `json:"state"`
	CompletedOn time.Time     `json:"completed_on"`
}

// FailedJobs lists the failed steps of the latest attempt, the only one the API shows.
func (a *adapter) FailedJobs(ctx context.Context, repo forge.Repo, run forge.Run) ([]forge.Check, error) {
	r := requestForPipeline(repo, run.Number, run.ID, "/steps")
	r.query = url.Values{"pagelen": {strconv.Itoa(longPageSize)}}
	steps, err := listAll[pipelineStep](ctx, a, r)
	var failed []forge.Check
	for i, s := range steps {
		if !s.State.failed() {
			continue
		}
		check := forge.Check{
			ID:       s.UUID,
			Name:     cmp.Or(s.Name, fmt.Sprintf("step %d", i+1)),
			State:    forge.CheckFailed,
			URL:      run.URL + "/steps/" + url.PathEscape(s.UUID),
			Finished: s.CompletedOn.UTC(),
		}
		check.Cancelled = s.State.Result.Name == "STOPPED"
		if s.State.Result.Name != "FAILED" {
			check.Reason = cmp.Or(s.State.Result.Error.Message, s.State.label())
		}
		failed = append(failed, check)
	}
	return failed, err
}
