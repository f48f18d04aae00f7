package teaext

import (
	"cmp"
	"context"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

// Exists reports whether the repository has that ref and, in it, that file or directory.
func (c *client) Exists(ctx context.Context, repo forge.Repo, ref, file string) (bool, error) {
	return readPinned(ctx, c, repo, func(name forge.Repo) (bool, error) {
		return c.exists(ctx, name, ref, file)
	})
}

// exists is Exists for a repository's present name.
func (c *client) exists(ctx context.Context, repo forge.Repo, ref, file string) (bool, error) {
	// A bare dot could make "fix.patch" ask for the patch of "fix".
	commit := strings.ReplaceAll(url.PathEscape(cmp.Or(ref, "HEAD")), ".", "%2E")
	req := getRequest(repo, "git/commits/%s", commit).
		with("stat", "false").with("verification", "false").with("files", "false")
	file = path.Clean(strings.Trim(file, "/"))
	if file != "." {
		if !fs.ValidPath(file) { // ".." would name another route
			return false, nil
		}
		req = getRequest(repo, "contents/%s", forge.EscapePath(file)).with("ref", ref)
	}

	r, err := c.send(ctx, req)
	switch {
	case r.status == http.StatusUnprocessableEntity: // no ref can have that name
		return false, nil
	case forge.Is(err, forge.NotFound):
		_, err = c.lookUpName(ctx, repo)
		return false, err
	case err != nil:
		return false, err
	}

	found := gjson.ParseBytes(r.body)
	isListOrObject := found.IsArray() || found.Get("sha").Exists()
	if !gjson.ValidBytes(r.body) || !isListOrObject {
		return false, c.notAPIError(req, r)
	}
	// An empty repository answers every path with an empty list.
	return found.Get("#").Raw != "0", nil
}
