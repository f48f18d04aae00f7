package ghext

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"

	"gh-monitor/cycle/forge"
)

// The paths of redirects: to a repository, and to that or anything below it.
var (
	repoRootPattern = regexp.MustCompile(`/(repositories/\d+|repos/[^/]+/[^/]+)$`)
	repoPathPattern = regexp.MustCompile(`/repos(itories)?/`)
)

// namedRoot returns the REST path of a repository by name.
func namedRoot(repo forge.Repo) string {
	return "repos/" + url.PathEscape(repo.Owner) + "/" + url.PathEscape(repo.Name)
}

// movedKey returns the cache key of the path that a renamed repository has moved to.
func movedKey(repo forge.Repo) string { return "github-moved-" + forge.Digest(repo.Key()) }

// sendToRepo sends a request to a path below a repository, even if that has been renamed.
func (a *adapter) sendToRepo(ctx context.Context, repo forge.Repo, req request) (response, error) {
	send := a.sendNamed
	if a.pinnedID(repo) != "" {
		send = a.sendPinned
	}
	r, err := send(ctx, repo, req)
	if !r.redirected() || req.isDownloadRedirect(r) {
		return r, err
	}

	// The repository was reached, so what has moved is something in it.
	_, ours := a.apiPath(r)
	if ours && (r.status == http.StatusMovedPermanently || r.status == http.StatusTemporaryRedirect) {
		return r, a.transferredError(ctx, repo, req, r)
	}
	return r, notAPIError(req, r)
}

// sendNamed sends a request below the repository that a name leads to. A redirect
// is never followed as given: that of a transferred issue looks just like that of
// a renamed repository, so the repository itself is asked.
func (a *adapter) sendNamed(ctx context.Context, repo forge.Repo, req request) (response, error) {
	moved := forge.LoadMemo[string](a.env.Memo, movedKey(repo))
	root := cmp.Or(moved, namedRoot(repo))
	r, err := a.sendBelow(ctx, root, req)
	redirected := r.redirected() && !req.isDownloadRedirect(r)
	cacheMayBeStale := moved != "" && forge.Is(err, forge.NotFound)
	if !redirected && !cacheMayBeStale {
		return r, err
	}

	current, _, locateErr := a.locate(ctx, repo)
	if locateErr != nil {
		return response{}, locateErr
	}
	if current == root {
		return r, err
	}
	return a.sendBelow(ctx, current, req)
}

// sendBelow sends a request whose path is relative to root.
func (a *adapter) sendBelow(ctx context.Context, root string, req request) (response, error) {
	req.path = strings.TrimSuffix(root+"/"+req.path, "/") // An empty path is the repository itself.
	return a.send(ctx, req)
}

// readNamed asks for the repository that a name leads to.
func (a *adapter) readNamed(ctx context.Context, repo forge.Repo) (response, error) {
	root, r, err := a.locate(ctx, repo)
	if err == nil && r.redirected() {
		return a.send(ctx, repoRequest(repo, root))
	}
	return r, err
}

// locate returns the REST path that a repository's name leads to, and caches it for every process. The
// response describes the repository unless it is a redirect.
func (a *adapter) locate(ctx context.Context, repo forge.Repo) (root string, r response, err error) {
	req := repoRequest(repo, namedRoot(repo))
	r, err = a.send(ctx, req)
	if err != nil && !forge.Is(err, forge.NotFound) {
		return "", r, err
	}

	var moved string
	if r.redirected() {
		path, ok := a.apiPath(r)
		match := repoRootPattern.FindStringSubmatch(path)
		if !ok || match == nil {
			return "", r, notAPIError(req, r)
		}
		moved = match[1]
	}
	if moved != forge.LoadMemo[string](a.env.Memo, movedKey(repo)) {
		// If this write fails, the next call follows the redirect again.
		forge.StoreMemo(a.env.Memo, movedKey(repo), moved)
	}
	return cmp.Or(moved, req.path), r, err
}

func repoRequest(repo forge.Repo, root string) request {
	return request{action: "read the repository " + repo.Path(), path: root}
}

// apiPath returns the path that a redirect leads to, and whether that is within a repository on this
// host's API.
func (a *adapter) apiPath(r response) (string, bool) {
	e, _ := a.endpoint() // This cannot fail, since a request has just succeeded.
	base, _ := url.Parse(e.rest)
	to, err := base.Parse(r.header.Get("Location"))
	if err != nil {
		return "", false
	}
	// Behind an api_host, redirects still carry the host's own name.
	own, _ := apiURLs(auth.NormalizeHostname(a.host), "")
	origin := to.Scheme + "://" + to.Host + base.Path
	return to.EscapedPath(), (origin == e.rest || origin == own.rest) && repoPathPattern.MatchString(to.Path)
}

// fetch sends a request below a repository and decodes the response. After a 304 the value is zero.
func fetch[T any](ctx context.Context, a *adapter, repo forge.Repo, req request) (T, response, error) {
	var value T
	r, err := a.sendToRepo(ctx, repo, req)
	if err == nil && !r.notModified() {
		value, err = decode[T](req, r)
	}
	return value, r, err
}
