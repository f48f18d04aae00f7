package ghext

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"gh-monitor/cycle/forge"
)

// issueRootPattern finds the issue in the path of a redirect, which may lead below it.
var issueRootPattern = regexp.MustCompile(`/((?:repositories/\d+|repos/[^/]+/[^/]+)/issues/\d+)(?:/|$)`)

// maxTransfers is how many transfers in a row are followed.
const maxTransfers = 3

// transferredError returns the error for a request that was redirected out of its repository.
func (a *adapter) transferredError(ctx context.Context, repo forge.Repo, req request, redirect response) error {
	target, err := a.findTransferTarget(ctx, repo, redirect)
	if err != nil {
		return err
	}
	return forge.Cannot(forge.NotFound, "use its new address", req.action, "%w", target)
}

// findTransferTarget reads the issue that a redirect leads to, since the redirect has only
// the id of its repository. The result is empty if this login cannot see it.
func (a *adapter) findTransferTarget(ctx context.Context, from forge.Repo, r response) (*forge.Transferred, error) {
	for range maxTransfers {
		path, ours := a.apiPath(r)
		match := issueRootPattern.FindStringSubmatch(path)
		if !ours || match == nil {
			break
		}

		req := request{action: "read an issue that was transferred out of " + from.Path(), path: match[1]}
		var err error
		r, err = a.send(ctx, req)
		if err != nil {
			return &forge.Transferred{}, ignoreNoAccess(err)
		}
		if !r.redirected() {
			return decodeTransferTarget(from.Host, req, r)
		}
	}
	return &forge.Transferred{}, nil
}

// decodeTransferTarget reads an issue's repository and number from the response that describes it.
func decodeTransferTarget(host string, req request, r response) (*forge.Transferred, error) {
	issue, err := decode[struct {
		Number int
		URL    string `json:"html_url"`
	}](req, r)
	if err != nil {
		return nil, err
	}

	page, err := url.Parse(issue.URL)
	if err != nil {
		return nil, notAPIError(req, r)
	}

	owner, rest, _ := strings.Cut(strings.TrimPrefix(page.Path, "/"), "/")
	name, _, _ := strings.Cut(rest, "/")
	if name == "" || issue.Number == 0 {
		return nil, notAPIError(req, r)
	}
	return &forge.Transferred{To: forge.Repo{Host: host, Owner: owner, Name: name}, Number: issue.Number}, nil
}
