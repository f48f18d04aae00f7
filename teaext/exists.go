package teaext

import (
	"context"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

func (c *client) Exists(ctx context.Context, repo forge.Repo, ref, file string) (bool, error) {
	req := get(repo, "commits").with("sha", ref).with("limit", "1").with("stat", "false").with("verification", "false").with("files", "false")
	if file = path.Clean(strings.Trim(file, "/")); file != "." {
		if !fs.ValidPath(file) { // ".." would name another route
			return false, nil
		}
		req = get(repo, "contents/%s", escapePath(file)).with("ref", ref)
	}
	r, err := c.send(ctx, req)
	switch {
	case r.status == http.StatusConflict: // the repository is empty
		return false, nil
	case forge.Is(err, forge.NotFound):
		_, err = c.Resolve(ctx, repo)
		return false, err
	case err != nil:
		return false, err
	case !gjson.ValidBytes(r.body):
		return false, c.notTheAPI(req, r)
	}
	// An empty repository answers every path with an empty list.
	return gjson.GetBytes(r.body, "sha").Exists() || gjson.GetBytes(r.body, "0.sha").Exists(), nil
}
