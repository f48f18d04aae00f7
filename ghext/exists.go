package ghext

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// Exists reports whether a ref exists or, given a path, whether a file does. An empty ref means the
// default branch.
func (a *adapter) Exists(ctx context.Context, repo forge.Repo, ref, path string) (bool, error) {
	path = strings.Trim(strings.TrimPrefix(path, "./"), "/")
	// Git has no such names, and a server would resolve them to another route.
	if slices.Contains(strings.Split(ref+"/"+path, "/"), "..") {
		return false, nil
	}

	req := request{action: "look for a branch or file in " + repo.Path()}
	switch {
	case path != "" && ref != "":
		req.path = "contents/" + forge.EscapePath(path) + "?ref=" + url.QueryEscape(ref)
	case path != "":
		req.path = "contents/" + forge.EscapePath(path)
	case ref != "":
		req.path = "commits/" + forge.EscapePath(ref)
	default:
		_, err := a.Resolve(ctx, repo)
		return err == nil, err
	}

	r, err := a.sendToRepo(ctx, repo, req)
	// An unknown commit is a 422, and an empty repository a 409.
	if forge.Is(err, forge.NotFound, forge.Refused) && r.status != 0 {
		return false, nil
	}
	return err == nil, err
}
