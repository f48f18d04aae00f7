package teaext

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// Runs reads one run or the runs of a workflow. It returns no rows if they match the query's Tag.
func (c *client) Runs(ctx context.Context, repo forge.Repo, query forge.RunQuery) (forge.Batch[forge.Run], error) {
	read := c.readWorkflowRuns
	if query.Run != 0 {
		read = c.readRun
	}
	return readPinnedUnlessProven(ctx, c, repo, func(target repoTarget) (forge.Batch[forge.Run], bool, error) {
		return read(ctx, target, query)
	})
}

// readRun reads the run that the query names, and reports whether the result is proven to come from the target.
func (c *client) readRun(
	ctx context.Context, target repoTarget, query forge.RunQuery,
) (forge.Batch[forge.Run], bool, error) {
	var none forge.Batch[forge.Run]
	found, now, err := c.findRun(ctx, target.name, query.Run)
	if err != nil {
		return none, false, err
	}

	row := found.toRun()
	batch := forge.Batch[forge.Run]{Now: now, Tag: forge.Digest(fmt.Sprintf("%#v", row))}
	if batch.Tag == query.Tag {
		// The tag covers the run's id, which no other repository has.
		return batch, true, nil
	}

	if query.Attempt != 0 && row.Unnumbered {
		row.Attempt, err = c.countAttempts(ctx, target.name, row)
		if err != nil {
			return none, false, err
		}
	}
	if query.Attempt != 0 && query.Attempt != row.Attempt {
		return none, false, forge.Errorf(forge.Refused, "watch the run without an attempt",
			"%s shows only the latest attempt of a run", c.login.Host)
	}

	row.Branch, err = c.newBranchResolver(target.name).branchOfRun(ctx, found)
	if err != nil {
		return none, false, err
	}
	batch.Rows = []forge.Run{row}
	return batch, false, nil
}

// findRun returns the run with that number in its URL, and the forge's clock. The API
// takes only the run's id, so the list is searched for it once.
func (c *client) findRun(ctx context.Context, repo forge.Repo, ref int64) (run, time.Time, error) {
	key := "gitea-run-" + forge.Digest(repo.Key(), formatID(ref))
	if id := forge.LoadMemo[int64](c.env.Memo, key); id != 0 {
		found, r, err := fetch[run](ctx, c, getRequest(repo, "actions/runs/%d", id))
		if !forge.Is(err, forge.NotFound) { // a repository made anew reuses its numbers
			return found, r.began, err
		}
	}

	wanted := func(r run) bool { return r.ref() == ref }
	req := getRequest(repo, "actions/runs").with("run_number", formatID(ref)) // only Forgejo has this filter
	rows, now, err := c.listRuns(ctx, req, func(page []run) bool {
		passedIt := isNewestFirst(page) && page[len(page)-1].ref() < ref
		return passedIt || slices.ContainsFunc(page, wanted)
	})
	if err != nil {
		return run{}, now, err
	}

	i := slices.IndexFunc(rows, wanted)
	if i < 0 {
		return run{}, now, forge.Errorf(forge.NotFound, "check the number in the run's URL",
			"%s has no run %d", repo, ref)
	}
	forge.StoreMemo(c.env.Memo, key, rows[i].ID)
	return rows[i], now, nil
}

// requireWorkflow returns NotFound unless the workflow's file exists on the default branch or the
// wanted one. Forgejo has no list of workflows to ask instead.
func (c *client) requireWorkflow(ctx context.Context, repo forge.Repo, wanted forge.RunTarget) error {
	for _, ref := range slices.Compact([]string{"", wanted.Branch}) {
		for _, dir := range []string{".gitea", ".forgejo", ".github"} {
			found, err := c.exists(ctx, repo, ref, dir+"/workflows/"+path.Base(wanted.Workflow))
			if found || err != nil {
				return err
			}
		}
	}
	return forge.Errorf(forge.NotFound, "give the name of its file, such as ci.yml",
		"%s has no workflow %q", repo, wanted.Workflow)
}

// listRuns reads a list of runs until enough, if that is not nil, accepts a page.
func (c *client) listRuns(ctx context.Context, req request, enough func([]run) bool) ([]run, time.Time, error) {
	rows, now, err := pagedList[run]{noun: "runs", req: req, field: runsField, enough: enough}.readAll(ctx, c)
	return rows, now, c.explainListError(ctx, req.repo, err)
}

// explainListError says why the runs could not be listed, where the status tells. Other errors pass unchanged.
func (c *client) explainListError(ctx context.Context, repo forge.Repo, err error) error {
	switch {
	case forge.Is(err, forge.Forbidden):
		return forge.Errorf(forge.Forbidden,
			"use such a login, whose token has the scope read:repository, or watch the pull request's checks",
			"login %q may not list the Actions runs of %s: Gitea 1.25 shows them to the repository's owners only, "+
				"and Forgejo to anyone with write access", c.login.Name, repo)
	case c.lacksRoute(ctx, repo, err):
		return forge.Errorf(forge.Refused, "watch the pull request's checks instead",
			"%s does not report the Actions runs of %s: they are switched off, or the server is too old",
			c.login.Host, repo.Path())
	}
	return err
}

// lacksRoute reports whether err is a 404 for one route only. It rules out a lost repository and a
// proxy's 404 by reading the repository.
func (c *client) lacksRoute(ctx context.Context, repo forge.Repo, err error) bool {
	if forge.StatusOf(err) != http.StatusNotFound {
		return false
	}
	_, err = c.lookUpName(ctx, repo)
	return err == nil
}
