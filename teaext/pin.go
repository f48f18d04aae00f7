package teaext

import (
	"context"
	"net/http"
	"net/url"

	"gh-monitor/cycle/forge"
)

// The API finds a repository's contents by name only. An old name redirects until
// another repository takes it, and then leads to that one without a sign. So for a
// pinned name, a write looks the name up first and a read looks it up afterwards.

// maxRenames is how many renames one read follows.
const maxRenames = 3

// PinRepo ties a name to the repository with that id.
func (c *client) PinRepo(repo forge.Repo, id string) {
	if id != "" {
		c.pins.Store(repo.Key(), id)
	}
}

// repoTarget is where the requests for a repository go.
type repoTarget struct {
	// name is the last known name.
	name forge.Repo
	// id is that of the repository that name should lead to, or empty if any will do.
	id string
}

// target returns where to send requests for repo. It makes no request.
func (c *client) target(repo forge.Repo) repoTarget {
	id, pinned := c.pins.Load(repo.Key())
	if !pinned {
		return repoTarget{name: repo}
	}
	to := repoTarget{name: repo, id: id.(string)}
	if known := forge.LoadMemo[forge.Repo](c.env.Memo, c.nameKey(to.id)); known.Name != "" {
		to.name.Owner = known.Owner
		to.name.Name = known.Name
	}
	return to
}

// nameKey returns the cache key of a renamed repository's current name.
func (c *client) nameKey(id string) string {
	return "gitea-name-" + forge.Digest(c.login.URL, id)
}

// locatedRepo is a repository that was just looked up.
type locatedRepo struct {
	forge.RepoInfo
	details repository
	// displaced is set if the name that was tried no longer leads to it.
	displaced bool
}

// lookUp sends a request that answers with a repository.
func (c *client) lookUp(ctx context.Context, host string, req request) (locatedRepo, error) {
	found, r, err := fetch[repository](ctx, c, req)
	if err != nil {
		return locatedRepo{}, err
	}
	name := forge.Repo{Host: host, Owner: found.Owner.Login, Name: found.Name}
	return locatedRepo{RepoInfo: forge.RepoInfo{Repo: name, ID: formatID(found.ID), Now: r.began}, details: found}, nil
}

// lookUpName returns the repository that a name leads to now, pinned or not.
func (c *client) lookUpName(ctx context.Context, name forge.Repo) (locatedRepo, error) {
	return c.lookUp(ctx, name.Host, getRequest(name, ""))
}

// locate finds the target's repository and caches its current name. It costs one
// request, and a second if the name no longer leads to that repository.
func (c *client) locate(ctx context.Context, target repoTarget) (locatedRepo, error) {
	found, err := c.lookUpName(ctx, target.name)
	if target.id == "" {
		return found, err
	}

	switch {
	case forge.Is(err, forge.NotFound, forge.Forbidden):
		// The name may belong to a repository that this login cannot see.
		original, idErr := c.lookUpID(ctx, target)
		if forge.Is(idErr, forge.NotFound, forge.Forbidden) {
			return locatedRepo{}, err
		}
		found, err = original, idErr
	case err == nil && found.ID != target.id:
		found, err = c.lookUpID(ctx, target)
		if forge.Is(err, forge.NotFound) {
			return locatedRepo{}, c.replacedError(target)
		}
	}
	if err != nil {
		return locatedRepo{}, err
	}

	if found.Repo.Key() != target.name.Key() {
		forge.StoreMemo(c.env.Memo, c.nameKey(target.id), found.Repo)
	}
	return found, nil
}

// lookUpID finds a repository that its last known name no longer leads to.
func (c *client) lookUpID(ctx context.Context, target repoTarget) (locatedRepo, error) {
	req := getRequest(forge.Repo{}, "repositories/%s", url.PathEscape(target.id))
	found, err := c.lookUp(ctx, target.name.Host, req)
	found.displaced = true
	return found, err
}

// adviceStartOver is how a user moves an agent to the repository that now has the name.
const adviceStartOver = "move its directories out of gh-monitor's config and state directories, " +
	"then run `gh monitor init`"

// replacedError returns the error for a pinned repository that is gone while another has its name.
func (c *client) replacedError(target repoTarget) error {
	return forge.Errorf(forge.NotFound, "to work in the new repository, "+adviceStartOver,
		"%s is now another repository: the original (id %s) was deleted, or login %q can no longer see it",
		target.name, target.id, c.login.Name)
}

// verifyName fails if a pinned repository has lost the name that Resolve gave. It comes
// before a write when other requests were made since, to keep the gap short.
func (c *client) verifyName(ctx context.Context, repo forge.Repo, resolved forge.RepoInfo) error {
	if c.target(repo).id == "" {
		return nil
	}
	found, err := c.locate(ctx, repoTarget{name: resolved.Repo, id: resolved.ID})
	if err == nil && found.Repo.Key() != resolved.Repo.Key() {
		return forge.Errorf(forge.Unavailable, "try again",
			"%s was just renamed to %s", resolved.Repo, found.Repo.Path())
	}
	return err
}

// readPinned calls read with the repository's last known name. If the repository is pinned, it then
// checks that the name still leads there. If it does not, it reads again under the new name.
func readPinned[T any](
	ctx context.Context, c *client, repo forge.Repo, read func(name forge.Repo) (T, error),
) (T, error) {
	return readPinnedUnlessProven(ctx, c, repo, func(target repoTarget) (T, bool, error) {
		value, err := read(target.name)
		return value, false, err
	})
}

// readPinnedUnlessProven is readPinned for a read whose response may itself show which repository it
// came from. read then returns proven, which saves the check.
func readPinnedUnlessProven[T any](
	ctx context.Context, c *client, repo forge.Repo, read func(target repoTarget) (value T, proven bool, err error),
) (T, error) {
	var zero T
	target := c.target(repo)
	for range maxRenames {
		value, proven, err := read(target)
		switch {
		case target.id == "", err == nil && proven:
			return value, err
		case err != nil && !mayComeFromAnotherRepo(err):
			return zero, err
		}

		found, lookUpErr := c.locate(ctx, target)
		if lookUpErr != nil {
			return zero, lookUpErr
		}
		if !found.displaced {
			return value, err
		}
		target.name = found.Repo
	}
	return zero, forge.Errorf(forge.Unavailable, "try again", "the name of %s kept changing while it was read", repo)
}

// mayComeFromAnotherRepo reports whether a failure could be the result of asking the
// wrong repository. Gitea answers 500 for some things that do not exist.
func mayComeFromAnotherRepo(err error) bool {
	return forge.Is(err, forge.NotFound, forge.Forbidden, forge.Refused) ||
		forge.StatusOf(err) == http.StatusInternalServerError
}

// ownsAll reports whether there are issues, and they all show the pinned repository's id.
func (t repoTarget) ownsAll(issues ...issue) bool {
	for _, i := range issues {
		if formatID(i.Repo.ID) != t.id {
			return false
		}
	}
	return len(issues) > 0
}
