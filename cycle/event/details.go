package event

import "time"

// Details is what an agent needs in order to act.
type Details struct {
	Title        string        `json:"title,omitempty"`
	Result       string        `json:"result,omitempty"`
	Checks       []Check       `json:"checks,omitempty"` // the failed or awaited checks and jobs
	Reviewers    []string      `json:"reviewers,omitempty"`
	Threads      []Thread      `json:"threads,omitempty"`
	Run          int64         `json:"run,omitempty"`
	Attempt      int           `json:"attempt,omitempty"`
	Workflow     string        `json:"workflow,omitempty"`
	Branch       string        `json:"branch,omitempty"`
	Deliverables []Deliverable `json:"deliverables,omitempty"`
	Request      string        `json:"request,omitempty"` // id of the request that this is about
	Retries      int           `json:"retries,omitempty"` // failed attempts at a fix, in a row
	Attempts     []Attempt     `json:"attempts,omitempty"`
	Count        int           `json:"count,omitempty"` // comments folded into one event
	Editor       string        `json:"editor,omitempty"`

	// Question is what the agent has asked the user: in an escalation, and in the user.note that answers it.
	Question string `json:"question,omitempty"`

	// Holder is the agent that has claimed, answered or is working on a request.
	Holder string `json:"holder,omitempty"`
	// Progress is what is known of an overdue request, and Until when its holder expected to answer.
	Progress Progress  `json:"progress,omitempty"`
	Until    time.Time `json:"until,omitzero"`

	// Cause is why a pull request is blocked.
	Cause Cause `json:"cause,omitempty"`
	// Base is the branch that it would be merged into, and Awaited the reviewers who have yet to answer.
	Base    string   `json:"base,omitempty"`
	Awaited []string `json:"awaited,omitempty"`
	// NewThreads is how many of Threads, from the first, are new in a pr.review.threads_unresolved event.
	NewThreads int `json:"new_threads,omitempty"`
	// Pending lists the checks that had not finished when a failure was reported.
	Pending []Check `json:"pending,omitempty"`
	// Skipped and Cancelled count the checks that did not run, or not to their end.
	Skipped   int `json:"skipped,omitempty"`
	Cancelled int `json:"cancelled,omitempty"`

	// Source is the forge or "time", and Via the kind of watch that reported the event.
	Source     string    `json:"source,omitempty"`
	Via        string    `json:"via,omitempty"`
	WatchEnded bool      `json:"watch_ended,omitempty"`
	Expires    time.Time `json:"expires,omitzero"`
}

// Check is a check or a job.
type Check struct {
	Name   string `json:"name"`
	URL    string `json:"url,omitempty"`
	Reason string `json:"reason,omitempty"`
	Log    string `json:"log,omitempty"`
	// Required says whether the base requires it. It is nil unless the base is known to require some check.
	Required *bool `json:"required,omitempty"`
}

// Progress is how far the recipient of an unanswered request has come.
type Progress string

// The kinds of progress.
const (
	NeverPickedUp Progress = "never_picked_up"
	Seen          Progress = "seen"
	Claimed       Progress = "claimed"
	InProgress    Progress = "in_progress"
)

// Cause is why a pull request cannot be merged.
type Cause string

// The causes of pr.blocked.
const (
	Behind            Cause = "behind"
	Dequeued          Cause = "dequeued"
	ApprovalDismissed Cause = "approval_dismissed"
	UnresolvedThreads Cause = "unresolved_threads"
)

// Thread is an open review thread, or the place of an inline comment.
type Thread struct {
	Path     string `json:"path,omitempty"`
	Line     int    `json:"line,omitempty"`
	URL      string `json:"url,omitempty"`
	Author   string `json:"author,omitempty"`
	Body     string `json:"body,omitempty"`
	Outsider bool   `json:"outsider,omitempty"`
	// Resolved is set for a comment that was made in a resolved thread.
	Resolved bool `json:"resolved,omitempty"`
	// Code is the line as the reviewer saw it. It comes from the pull request's files, not from Author.
	Code string `json:"code,omitempty"`
}

// Deliverable is one thing that a handoff names.
type Deliverable struct {
	Kind   string `json:"kind"` // pr, branch or file
	Name   string `json:"name"`
	Exists bool   `json:"exists"`
}

// Attempt is an earlier notice of the same failure, with the outcome and note that the agent gave it.
type Attempt struct {
	Event   string `json:"event"`
	SHA     string `json:"sha,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	Note    string `json:"note,omitempty"`
}
