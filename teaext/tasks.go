package teaext

import (
	"context"

	"gh-monitor/cycle/forge"
)

// task is one attempt at a job, made when a runner takes it. Tasks are listed newest first,
// so a re-run shows at the top however old its run is.
type task struct {
	record
	RunNumber int64 `json:"run_number"`
}

// newTasks is what the newest page of tasks shows.
type newTasks struct {
	// ofRun holds the numbers of the runs that have a new task.
	ofRun map[int64]bool
	// complete is set if no other run has one.
	complete bool
	// next is above the id of every task seen.
	next int64
}

// tasksFrom reads the newest page of tasks, for those whose id is from or higher.
func (c *client) tasksFrom(ctx context.Context, repo forge.Repo, from int64) (newTasks, error) {
	p, err := pagedList[task]{field: runsField}.fetchPage(ctx, c, getRequest(repo, "actions/tasks").page(1, pageSize))
	if isUnreadable(err) {
		return newTasks{}, nil // the runs can still be read one by one
	}
	if err != nil || (len(p.rows) > 1 && !isNewestFirst(p.rows)) {
		return newTasks{}, err
	}

	found := newTasks{ofRun: map[int64]bool{}, next: max(from, 1)}
	for _, t := range p.rows {
		found.next = max(found.next, t.ID+1)
		if t.ID >= from {
			found.ofRun[t.RunNumber] = true
		}
	}
	found.complete = len(p.rows) < smallestPage || p.rows[len(p.rows)-1].ID <= from
	return found, nil
}
