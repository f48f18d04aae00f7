package forge

import (
	"context"
	"time"
)

// Feeds are the three repository-wide lists of changes. Each is independent of
// the others, and when nothing has changed costs one request at most.
type Feeds interface {
	// Items lists issues and pull requests, open or closed.
	Items(ctx context.Context, repo Repo, from Cursor) (Batch[Item], error)
	// Comments lists conversation comments.
	Comments(ctx context.Context, repo Repo, from Cursor) (Batch[Comment], error)
	// InlineComments lists published review comments. One that was drafted long
	// ago and submitted since the cursor is included.
	InlineComments(ctx context.Context, repo Repo, from Cursor) (Batch[Comment], error)
}

// Cursor is where a feed resumes.
type Cursor struct {
	// Since is inclusive. The caller has already moved it back by the overlap between reads.
	Since time.Time `json:"since"`
	// Tag is the Tag of the last batch that was recorded whole, or empty.
	Tag string `json:"tag,omitempty"`
	// Stepwise lets the adapter return a part of the feed, about one request's
	// worth, and say in Batch.Resume how to go on.
	Stepwise bool `json:"-"`
	// Resume is the Resume of the previous step of a read from the same Since,
	// or empty for the first step.
	Resume string `json:"resume,omitempty"`
}

// Batch is every row updated at or after a cursor's Since, each once. It may
// leave out rows that the batch behind the cursor's Tag held unchanged.
type Batch[T any] struct {
	Rows []T
	// Now is the forge's clock when the read began.
	Now time.Time
	// Tag is the adapter's own state for the next read, like an ETag. It stays the same while
	// nothing changes, and holds no secret.
	Tag string
	// Resume is set when this is one step of a longer read, and holds the position
	// of the next step. Any process may take that step, at any later time.
	//
	// Together the steps hold every row that was there at the first step's Now. A
	// row may come in several steps, and then the last one counts. Only a read
	// that ends with its first step has a Tag. A row that is edited meanwhile may
	// be left to the next read, which starts from the first step's Now.
	Resume string
}
