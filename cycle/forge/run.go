package forge

import (
	"context"
	"time"
)

// Runs reads CI runs.
type Runs interface {
	// Runs returns the one run that the query names, or the runs of its
	// workflow. Rows is empty and Tag unchanged if nothing changed since Tag.
	Runs(ctx context.Context, repo Repo, query RunQuery) (Batch[Run], error)
	// FailedJobs lists the jobs or steps that failed in that attempt.
	FailedJobs(ctx context.Context, repo Repo, run Run) ([]Check, error)
}

// AttemptCounter is an optional extension of Runs, for runs that are Unnumbered.
type AttemptCounter interface {
	// CountAttempts returns how many attempts the run is known to have had, which is at least 1.
	CountAttempts(ctx context.Context, repo Repo, run Run) (int, error)
}

// RunTarget names one run, or the runs of a workflow.
type RunTarget struct {
	// Run is the number in the run's web URL, or zero for a workflow.
	Run     int64 `json:"run,omitempty"`
	Attempt int   `json:"attempt,omitempty"` // zero is the latest
	// Workflow is a workflow file, "pipelines" or "pipelines/NAME".
	Workflow string `json:"workflow,omitempty"`
	Branch   string `json:"branch,omitempty"`
}

// RunQuery asks for runs.
type RunQuery struct {
	RunTarget
	// After asks for every matching run with a higher Number. When it is
	// negative the newest page of runs is enough. An unknown workflow is an error
	// of class NotFound.
	After int64
	Tag   string
}

// Run is one attempt at a CI run.
type Run struct {
	ID        string // the adapter's own id, for FailedJobs
	Ref       int64  // as in RunTarget.Run
	Number    int64  // counts up within the workflow
	Attempt   int    // from 1
	Name      string
	Branch    string
	FromFork  bool // Branch is another repository's, so a watch on that name does not count the run
	SHA       string
	URL       string
	Done      bool
	Failed    bool      // cancelled, stopped and expired count as failed
	Result    string    // the forge's word in lower case
	CreatedAt time.Time // zero where the forge does not say

	// Unnumbered is set where a re-run replaces the run and gets no number of its own.
	// Attempt is then only a lower bound, and StoppedAt distinguishes the attempts.
	Unnumbered bool
	// StoppedAt is when an Unnumbered run finished, or zero.
	StoppedAt time.Time
}
