package teaext

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"slices"

	"gh-monitor/cycle/forge"
)

// Gitea, and Forgejo before 15, list all workflows' runs together, so a workflow's few may
// lie under thousands of others. A read therefore goes back only to where the last one ended,
// and carries the workflow's runs along in its tag. One that the list no longer shows is read
// by its id while it is unfinished, and again when the list of tasks shows a re-run.

// workflowTag is what one read of a workflow hands to the next.
type workflowTag struct {
	Position runListPosition `json:"position"`
	// NextTask is above the id of every task seen. It is zero while no tasks are being read.
	NextTask int64 `json:"next_task,omitempty"`
	// Runs are the workflow's runs above the query's After, on all branches, newest first.
	Runs []forge.Run `json:"runs,omitempty"`
}

// parseWorkflowTag decodes a query's tag, and drops the runs that the query does not ask for. Without a
// usable tag, the read starts at the query's After.
func parseWorkflowTag(query forge.RunQuery) workflowTag {
	var tag workflowTag
	if err := json.Unmarshal([]byte(query.Tag), &tag); err != nil {
		return workflowTag{Position: runListPosition{Newest: query.After}}
	}
	tag.Runs = slices.DeleteFunc(tag.Runs, func(r forge.Run) bool { return r.Number <= query.After })
	return tag
}

// readWorkflowRuns reads the runs of a workflow, and reports whether the result is proven to come from
// the target.
func (c *client) readWorkflowRuns(
	ctx context.Context, target repoTarget, query forge.RunQuery,
) (forge.Batch[forge.Run], bool, error) {
	var none forge.Batch[forge.Run]
	file := path.Base(query.Workflow)
	ofWorkflow := func(r run) bool { return path.Base(r.toRun().Name) == file }
	last := parseWorkflowTag(query)

	var next workflowTag
	var err error
	req := getRequest(target.name, "actions/runs").with("workflow_id", file)
	runs := runLister{client: c, req: req, seen: map[int64]run{}}
	next.Position, err = runs.readSince(ctx, last.Position, ofWorkflow)
	if err != nil {
		return none, false, err
	}

	listed := maps.Clone(runs.seen)
	maps.DeleteFunc(listed, func(_ int64, r run) bool { return !ofWorkflow(r) })
	if query.Tag == "" && len(listed) == 0 {
		if err := c.requireWorkflow(ctx, target.name, query.RunTarget); err != nil {
			return none, false, err
		}
	}

	added, err := c.newRuns(ctx, target.name, query, last, listed)
	if err != nil {
		return none, false, err
	}
	followed := slices.Concat(last.Runs, added)

	// Among other workflows' runs, a run may be out of sight by the next read.
	mixed := len(listed) < len(runs.seen)
	mayLoseSight := func(r forge.Run) bool { return mixed || !listed[r.Number].valid() }
	var tasks newTasks
	if query.After >= 0 && slices.ContainsFunc(followed, mayLoseSight) {
		tasks, err = c.tasksFrom(ctx, target.name, last.NextTask)
		if err != nil {
			return none, false, err
		}
	}

	next.NextTask = tasks.next
	next.Runs, err = c.refreshRuns(ctx, target.name, followed, listed, tasks)
	if err != nil {
		return none, false, err
	}
	slices.SortFunc(next.Runs, func(a, b forge.Run) int { return cmp.Compare(b.Number, a.Number) })

	batch, err := next.batch(query)
	batch.Now = runs.began
	return batch, runs.belongsTo(target), err
}

// batch returns the answer to a query: the tag and, unless the query has that tag, the runs on its branch.
func (t workflowTag) batch(query forge.RunQuery) (forge.Batch[forge.Run], error) {
	tag, err := json.Marshal(t)
	batch := forge.Batch[forge.Run]{Tag: string(tag)}
	if batch.Tag == query.Tag {
		return batch, err
	}
	for _, r := range t.Runs {
		if query.Branch == "" || r.Branch == query.Branch {
			batch.Rows = append(batch.Rows, r)
		}
	}
	return batch, err
}

// newRuns converts the listed runs that the query asks for and the last read did not have.
func (c *client) newRuns(
	ctx context.Context, repo forge.Repo, query forge.RunQuery, last workflowTag, listed map[int64]run,
) (added []forge.Run, err error) {
	branches := c.newBranchResolver(repo)
	for number, r := range listed {
		known := slices.ContainsFunc(last.Runs, func(old forge.Run) bool { return old.Number == number })
		if known || number <= query.After {
			continue
		}
		row := r.toRun()
		// A branch can cost a request, and a first read's finished runs only mark where a watch begins.
		if query.After >= 0 || query.Branch != "" || !row.Done {
			row.Branch, err = branches.branchOfRun(ctx, r)
			if err != nil {
				return nil, err
			}
		}
		added = append(added, row)
	}
	return added, nil
}

// refreshRuns returns the present state of the followed runs, without those that were deleted. It asks
// by id for one that may have changed outside the part of the list that was read.
func (c *client) refreshRuns(
	ctx context.Context, repo forge.Repo, followed []forge.Run, listed map[int64]run, tasks newTasks,
) (runs []forge.Run, err error) {
	for _, old := range followed {
		current, isListed := listed[old.Number]
		hasNewTask := tasks.ofRun[old.Number]
		if !isListed && old.Done && tasks.complete && !hasNewTask {
			runs = append(runs, old)
			continue
		}

		// The tasks were read after the list, so one may belong to a re-run that the list did not show yet.
		if !isListed || (hasNewTask && current.toRun().Done) {
			current, _, err = fetch[run](ctx, c, getRequest(repo, "actions/runs/%s", url.PathEscape(old.ID)))
			if forge.Is(err, forge.NotFound) {
				continue
			}
			if err != nil {
				return nil, err
			}
		}
		row := current.toRun()
		row.Branch = old.Branch
		runs = append(runs, row)
	}
	return runs, nil
}
