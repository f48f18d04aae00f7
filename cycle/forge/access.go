package forge

import (
	"context"
	"time"
)

// AccessMaxAge is how long an adapter may cache a login's access.
const AccessMaxAge = 15 * time.Minute

// AccessChecker is an optional extension of Bus that looks up who has write access.
type AccessChecker interface {
	// CanWrite reports whether a login has write access to the repository. An unknown login has none.
	CanWrite(ctx context.Context, repo Repo, login string) (bool, error)
}

// OutsiderFlagger is an optional extension of Bus, for a forge whose comments do not say for sure
// whether their author can write.
type OutsiderFlagger interface {
	// FlagOutsiders corrects Outsider on each of the comments, in place. It reads only Author, Bot and
	// Outsider. Even after an error they hold its best answer, which never counts an outsider as a writer.
	FlagOutsiders(ctx context.Context, repo Repo, comments []Comment) error
}
