package forge

import "time"

// CheckState is the state of a check or a job.
type CheckState string

// The states of a check. Skipped and neutral count as passed; a cancellation
// that nothing replaced counts as failed.
const (
	CheckPending CheckState = "pending"
	CheckHeld    CheckState = "held" // waits for a person; Reason says for what
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
)

// Check is a check of a commit, or a job of a run.
type Check struct {
	ID       string // the adapter's own id, for Explain
	Name     string // stays the same across commits and re-runs
	State    CheckState
	URL      string // absolute
	Reason   string
	Log      string // the lines of the failed step that name the cause
	Finished time.Time
	// Required is set when the base is known to require the check.
	Required bool
	// Skipped marks a passed check that did not run, and Cancelled a failed one that was stopped.
	Skipped, Cancelled bool
}
