package ghext

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"

	"github.com/cli/go-gh/v2/pkg/auth"

	"gh-monitor/cycle/forge"
)

// The paths of redirects: to a repository, and to that or anything below it.
var (
	repoRoot = regexp.MustCompile(`/(repositories/\d+|repos/[^/]+/[^/]+)$`)
	repoPath = regexp.MustCompile(`/repos(itories)?/`)
)

func namedRoot(repo forge.Repo) string {
	return "repos/" + url.PathEscape(repo.Owner) + "/" + url.PathEscape(repo.Name)
}

func movedKey(repo forge.Repo) string { return "github-moved-" + forge.Digest(repo.Key()) }

// inRepo sends a request below a repository, wherever that now is. A redirect is
// never followed as given: that of a transferred issue looks just like that of a
// renamed repository, so the repository itself is asked.
func (a *adapter) inRepo(ctx context.Context, repo forge.Repo, req request) (reply, error) {
	sendTo := func(root string) (reply, error) {
		below := req
		below.path = root + "/" + req.path
		return a.send(ctx, below)
	}
	moved := forge.Recall[string](a.env.Memo, movedKey(repo))
	root := cmp.Or(moved, namedRoot(repo))
	r, err := sendTo(root)
	if (r.redirected() && !req.downloads(r)) || (moved != "" && forge.Is(err, forge.NotFound)) {
		current, _, locateErr := a.locate(ctx, repo)
		if locateErr != nil {
			return reply{}, locateErr
		}
		if current != root {
			r, err = sendTo(current)
		}
	}
	switch {
	case !r.redirected() || req.downloads(r):
		return r, err
	case r.status == http.StatusMovedPermanently || r.status == http.StatusTemporaryRedirect:
		if _, ok := a.apiPath(r); ok {
			return r, forge.Errorf(forge.NotFound, "use its new address", "cannot %s: it was transferred out of %s", req.what, repo.Path())
		}
	}
	return r, notTheAPI(req, r)
}

// locate asks where a name leads, and notes the answer for every process. The
// reply describes the repository unless it is a redirect.
func (a *adapter) locate(ctx context.Context, repo forge.Repo) (root string, r reply, err error) {
	req := repoRequest(repo, namedRoot(repo))
	r, err = a.send(ctx, req)
	if err != nil && !forge.Is(err, forge.NotFound) {
		return "", r, err
	}
	var moved string
	if r.redirected() {
		path, ok := a.apiPath(r)
		match := repoRoot.FindStringSubmatch(path)
		if !ok || match == nil {
			return "", r, notTheAPI(req, r)
		}
		moved = match[1]
	}
	if moved != forge.Recall[string](a.env.Memo, movedKey(repo)) {
		// Without the note, the next call follows the redirect again.
		_ = forge.Revise(a.env.Memo, movedKey(repo), func(note *string) { *note = moved })
	}
	return cmp.Or(moved, req.path), r, err
}

func repoRequest(repo forge.Repo, root string) request {
	return request{what: "read the repository " + repo.Path(), path: root}
}

// apiPath is the path of a redirect, if that stays with this host's API.
func (a *adapter) apiPath(r reply) (string, bool) {
	e, _ := a.endpoint() // It has just served the reply.
	base, _ := url.Parse(e.rest)
	to, err := base.Parse(r.header.Get("Location"))
	if err != nil {
		return "", false
	}
	// Behind an api_host, redirects still carry the host's own name.
	own, _ := apiURLs(auth.NormalizeHostname(a.host), "")
	origin := to.Scheme + "://" + to.Host + base.Path
	return to.EscapedPath(), (origin == e.rest || origin == own.rest) && repoPath.MatchString(to.Path)
}

// call sends a request below a repository and decodes the answer.
func call[T any](ctx context.Context, a *adapter, repo forge.Repo, req request) (T, reply, error) {
	var value T
	r, err := a.inRepo(ctx, repo, req)
	if err == nil && !r.unchanged() {
		value, err = decode[T](req, r)
	}
	return value, r, err
}
