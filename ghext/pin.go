package ghext

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"gh-monitor/cycle/forge"
)

var _ forge.RepoPinner = (*adapter)(nil)

// errReplaced marks a pinned repository that is gone while another has its name.
var errReplaced = errors.New("another repository has taken its name")

// PinRepo ties a repository's name to its id, so that requests reach that repository even if another
// takes the name.
func (a *adapter) PinRepo(repo forge.Repo, id string) { a.pins.Store(repo.Key(), id) }

// pinnedID returns the id that a name is tied to, or "".
func (a *adapter) pinnedID(repo forge.Repo) string {
	value, _ := a.pins.Load(repo.Key())
	id, _ := value.(string)
	return id
}

// isPinnedTo reports whether the name is tied to the repository with that id.
func (a *adapter) isPinnedTo(repo forge.Repo, id int64) bool {
	return a.pinnedID(repo) == strconv.FormatInt(id, 10)
}

// idRoot returns the REST path of a repository by id, which no rename changes. GitHub uses it in its
// own redirects and links.
func idRoot(id string) string { return "repositories/" + url.PathEscape(id) }

// sendPinned sends a request below a pinned repository.
func (a *adapter) sendPinned(ctx context.Context, repo forge.Repo, req request) (response, error) {
	r, err := a.sendBelow(ctx, idRoot(a.pinnedID(repo)), req)
	if !r.isGenericNotFound() || req.mayBeDisabled || !a.nameIsTaken(ctx, repo) {
		return r, err
	}
	// Either the repository is gone, or it was renamed and only lacks what was asked for.
	own, _ := a.send(ctx, repoRequest(repo, idRoot(a.pinnedID(repo))))
	if own.isGenericNotFound() {
		return response{}, replacedError(repo)
	}
	return r, err
}

// readPinned asks for the pinned repository itself.
func (a *adapter) readPinned(ctx context.Context, repo forge.Repo) (response, error) {
	r, err := a.send(ctx, repoRequest(repo, idRoot(a.pinnedID(repo))))
	if r.isGenericNotFound() && a.nameIsTaken(ctx, repo) {
		return r, replacedError(repo)
	}
	return r, err
}

// isGenericNotFound reports whether the response is the plain 404 that GitHub gives for a missing
// repository, and for other things too.
func (r response) isGenericNotFound() bool {
	return r.status == http.StatusNotFound && r.message() == "Not Found"
}

// nameIsTaken reports whether a pinned name is known to belong to another repository.
func (a *adapter) nameIsTaken(ctx context.Context, repo forge.Repo) bool {
	req := repoRequest(repo, namedRoot(repo))
	r, err := a.send(ctx, req)
	if err != nil {
		return false
	}
	found, err := decodeRepo(req, r)
	return err == nil && !a.isPinnedTo(repo, found.ID)
}

// replacedError returns the error for a pinned repository that is gone while another has its name.
func replacedError(repo forge.Repo) error {
	next := "to use the new one, move gh-monitor/" + repo.Key() +
		" out of your config and state directories, then run `gh monitor init`"
	return forge.Errorf(forge.NotFound, next,
		"the repository that was set up as %s was deleted or is hidden from this login, and %w", repo.Path(), errReplaced)
}

func (a *adapter) currentNameKey(repo forge.Repo) string {
	return "github-name-" + forge.Digest(repo.Host, a.pinnedID(repo))
}

// lastKnownName returns the name under which to ask GraphQL for a repository. GraphQL cannot find one
// by its REST id.
func (a *adapter) lastKnownName(repo forge.Repo) forge.Repo {
	if a.pinnedID(repo) == "" {
		return repo
	}
	if name := forge.LoadMemo[forge.Repo](a.env.Memo, a.currentNameKey(repo)); name.Name != "" {
		return name
	}
	return repo
}

// missedPinnedRepo reports whether a lookup of a pinned name missed its repository. found
// is the id of the repository that answered, or zero for none.
func (a *adapter) missedPinnedRepo(repo forge.Repo, found int64) bool {
	return a.pinnedID(repo) != "" && !a.isPinnedTo(repo, found)
}

// queryByName runs a GraphQL lookup by owner and name, which returns the id of the
// repository that answered. If that is not the pinned one, it asks for the
// present name and runs the lookup again.
func (a *adapter) queryByName(ctx context.Context, repo forge.Repo, lookUp func(name forge.Repo) (int64, error)) error {
	found, err := lookUp(a.lastKnownName(repo))
	if err != nil && !forge.Is(err, forge.NotFound, forge.Forbidden) {
		return err
	}
	if !a.missedPinnedRepo(repo, found) {
		return err
	}

	info, err := a.Resolve(ctx, repo)
	if err != nil {
		return err
	}
	// If this write fails, the next lookup misses and asks again.
	forge.StoreMemo(a.env.Memo, a.currentNameKey(repo), info.Repo)

	found, err = lookUp(info.Repo)
	if found != 0 && a.missedPinnedRepo(repo, found) {
		return forge.Errorf(forge.Unavailable, adviceTryLater,
			"cannot read %s: GitHub answered for another repository of that name", info.Repo.Path())
	}
	return err
}

// diagnoseIdentity says where a pinned repository is, if it has been renamed.
func (a *adapter) diagnoseIdentity(ctx context.Context, repo forge.Repo, found restRepo) []forge.Finding {
	current := found.currentName(repo.Host)
	if a.pinnedID(repo) == "" || current.Key() == repo.Key() {
		return nil
	}
	detail := repo.Path() + " is now called " + current.Path()
	if a.nameIsTaken(ctx, repo) {
		detail += "; another repository has taken the old name, and is neither read nor written"
	}
	return []forge.Finding{{Check: "identity", Detail: detail}}
}
