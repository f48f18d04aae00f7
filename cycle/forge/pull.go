package forge

import (
	"context"
	"time"
)

// Pulls reads pull requests.
type Pulls interface {
	// Snapshots returns a result for each query, in order. One that fails does not fail the
	// rest. The queries may span repositories.
	Snapshots(ctx context.Context, queries []PullQuery) []PullResult
	// PullForBranch finds the open pull request whose head is branch. With
	// several, owner (of the repository that the branch is pushed to, or empty)
	// decides; a stranger's fork never matches. None is an error of class NotFound.
	PullForBranch(ctx context.Context, repo Repo, owner, branch string) (int, error)
	// Explain fills in Reason and Log of a failed check, as far as the forge gives them.
	Explain(ctx context.Context, repo Repo, check Check) (Check, error)
}

// PullQuery asks for one pull request.
type PullQuery struct {
	Repo   Repo
	Number int
	ID     string // Pull.ID of an earlier snapshot, or empty
	Stamp  string // Discussion.Stamp of an earlier snapshot, or empty
	// Recheck asks for the Discussion even if Stamp seems current. It is for the changes
	// that a cheap stamp cannot show, such as the edit of an inline comment.
	Recheck bool
	// StateOnly lets the adapter save requests by leaving out the Discussion and the AwaitedReviewers.
	StateOnly bool
	// Changed hints that a feed has shown a change, so the Discussion will probably be needed.
	// It does not alter the result.
	Changed bool
}

// PullResult is a snapshot or the reason for none.
type PullResult struct {
	Pull Pull
	Err  error
}

// PullState says whether a pull request is open, merged or closed.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed"
)

// Merge is whether a pull request's changes apply to its base.
type Merge string

// The answers on mergeability.
const (
	MergeUnknown  Merge = ""
	MergeClean    Merge = "clean"
	MergeConflict Merge = "conflict"
	// MergeDoubtful is a conflict or a check in progress. It is a conflict if it lasts.
	MergeDoubtful Merge = "doubtful"
)

// Pull is a snapshot of a pull request, with every list but the Discussion read to its end.
type Pull struct {
	ID     string // the adapter's own id
	RepoID string // as in RepoInfo
	Number int
	URL    string
	Title  string
	State  PullState
	Draft  bool
	Head   string // commit
	Base   string // commit, where the forge gives it
	// BaseBranch is the name of the branch that it would be merged into.
	BaseBranch string
	Merge      Merge
	// Allowed is set when the forge's own rules are known not to stand in the
	// way of a merge.
	Allowed bool
	// ReviewsMet is set when the base's rules on reviews are known to be met, whatever else stands in the way.
	ReviewsMet bool
	// MustUpdate is set when the base is known to require an up-to-date branch, and this one is behind.
	MustUpdate bool
	// MustResolveThreads is set when the base is known to require resolved threads,
	// some are open, and its rules on reviews are otherwise met.
	MustResolveThreads bool
	// Dequeued is its last removal from the merge queue, while it is open and has not gone back in.
	Dequeued *Dequeue
	// Warnings name what may stand in the way of a merge although Allowed is set: a
	// rule that this login cannot read, or one that only warns. Each is a short clause.
	Warnings []string
	// AwaitedReviewers are the logins and teams whose review was asked for and is
	// outstanding. An adapter may leave them out unless Allowed is set.
	AwaitedReviewers []string
	// Checks are those of Head that count: superseded attempts are left out, and
	// work that is known to be coming is listed as pending.
	Checks []Check
	// Missing names the required checks that have not appeared.
	Missing []string
	// ChecksUnavailable says why the checks cannot be read, when they cannot.
	ChecksUnavailable string
	// Reviews holds each reviewer's standing verdict.
	Reviews []Review
	// Talk is the discussion: comments, review texts and threads. It is nil if unchanged since the query's Stamp.
	Talk *Discussion
	Now  time.Time
}

// Dequeue is the removal of a pull request from a merge queue without a merge.
type Dequeue struct {
	ID     string // differs for each removal
	Reason string // in the forge's words
}

// Review is a standing approval or change request.
type Review struct {
	ID       string // stays the same for as long as the verdict stands
	Author   string
	Approved bool // otherwise it asks for changes
	Outsider bool
	URL      string
	// Void marks an approval that still shows, but that the base's rules are known
	// to count no longer, because of a later push.
	Void bool
}
