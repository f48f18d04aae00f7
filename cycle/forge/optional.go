package forge

import (
	"context"
	"time"
)

// StepLister is an optional extension of Bus. It reads long lists in steps of
// about one request, so that a caller with little time can go on later. resume
// is empty at first, and then the Resume of the previous Batch.
type StepLister interface {
	// OpenItemsStep is Bus.OpenItems in steps. Together they may hold more than limit.
	OpenItemsStep(ctx context.Context, repo Repo, limit int, resume string) (Batch[Item], error)
	// ThreadStep is Threads.Thread in steps.
	ThreadStep(ctx context.Context, repo Repo, item Item, resume string) (Batch[Comment], error)
}

// CommentFinder is an optional extension of Bus that checks many comments for
// deletion in few requests.
type CommentFinder interface {
	// FindComments reports, by key, which of the comments still exist in the
	// repository. Only their Ref, CreatedAt and UpdatedAt are set. One that is left
	// out is gone or could not be checked cheaply; reading its thread shows which.
	FindComments(ctx context.Context, repo Repo, comments []Comment) (map[string]bool, error)
}

// Pinger is an optional extension of Account.
type Pinger interface {
	// Ping makes one request that depends on no repository. It succeeds if the
	// API itself answers this login.
	Ping(ctx context.Context) error
}

// RepoPinner is an optional extension of Account.
type RepoPinner interface {
	// PinRepo ties a name to the repository with that RepoInfo.ID. From then on,
	// calls for the name reach that repository or fail, even if it is renamed and
	// another takes the name. PinRepo makes no request.
	PinRepo(repo Repo, id string)
}

// BranchFinder is an optional extension of Pulls.
type BranchFinder interface {
	// FindBranchPull is Pulls.PullForBranch with more of the answer, for the same requests.
	FindBranchPull(ctx context.Context, repo Repo, owner, branch string) (BranchPull, error)
}

// BranchPull is the open pull request of a branch.
type BranchPull struct {
	Number    int
	URL       string
	Author    string
	CreatedAt time.Time
	// Now is the forge's clock when the read began.
	Now time.Time
}
