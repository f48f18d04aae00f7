package forge

import "context"

// Threads reads and writes the conversation of one issue or pull request.
type Threads interface {
	Item(ctx context.Context, repo Repo, number int) (Item, error)
	// Thread reads, without any cache, every published conversation and inline comment.
	// Comments deleted or edited during the read never hide another.
	Thread(ctx context.Context, repo Repo, item Item) ([]Comment, error)
	// Post makes one attempt and returns the comment as stored. Unless the error
	// is of class Unavailable, a failure means that nothing was posted.
	Post(ctx context.Context, repo Repo, draft Draft) (Comment, error)
}

// Bus is what a forge must offer, beyond Threads, for its comments to carry messages between agents.
type Bus interface {
	Feeds
	// OpenItems lists open issues and pull requests: all of them, or the limit
	// most recently active.
	OpenItems(ctx context.Context, repo Repo, limit int) ([]Item, error)
	// Verify reports who wrote the text of each comment, by key. A comment that
	// the forge no longer shows, or does not show yet, is left out.
	Verify(ctx context.Context, repo Repo, comments []Comment) (map[string]Authorship, error)
	// Marked reports, by key, which comments have a 👀 from this login.
	Marked(ctx context.Context, repo Repo, comments []Comment) (map[string]bool, error)
	// Mark adds the 👀. Repeating it is harmless.
	Mark(ctx context.Context, repo Repo, comment Ref) error
	// AddLabel creates the label if the repository lacks it.
	AddLabel(ctx context.Context, repo Repo, number int, label string) error
	// RemoveLabel succeeds if the label is already off.
	RemoveLabel(ctx context.Context, repo Repo, number int, label string) error
	// Exists reports whether ref (a branch or commit) exists and, when path is
	// not empty, holds that file or directory. An empty ref is the default branch.
	Exists(ctx context.Context, repo Repo, ref, path string) (bool, error)
}
