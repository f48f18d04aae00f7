package teaext

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// request is one call of the API.
type request struct {
	method  string
	repo    forge.Repo // zero for a path outside any repository
	path    string     // escaped; below the repository, if there is one
	query   url.Values
	payload any // sent as JSON
}

// getRequest returns a GET for a formatted path below repo.
func getRequest(repo forge.Repo, format string, args ...any) request {
	return request{method: http.MethodGet, repo: repo, path: fmt.Sprintf(format, args...)}
}

// postRequest returns a POST of payload. It takes the name that Resolve gave, because the forge
// redirects an old name, and tea follows the redirect with a GET.
func postRequest(to forge.RepoInfo, payload any, format string, args ...any) request {
	return request{method: http.MethodPost, repo: to.Repo, path: fmt.Sprintf(format, args...), payload: payload}
}

// deleteRequest returns a DELETE. It takes the name that Resolve gave, for the same reason as postRequest.
func deleteRequest(from forge.RepoInfo, format string, args ...any) request {
	return request{method: http.MethodDelete, repo: from.Repo, path: fmt.Sprintf(format, args...)}
}

// with returns a copy of the request with a query parameter added, unless its value is empty.
func (r request) with(name, value string) request {
	if value != "" {
		r.query = url.Values(http.Header(r.query).Clone())
		if r.query == nil {
			r.query = url.Values{}
		}
		r.query.Set(name, value)
	}
	return r
}

// since asks for the rows that were last updated at or after t, unless t is zero.
func (r request) since(t time.Time) request {
	if t.Unix() <= 0 {
		return r
	}
	return r.with("since", t.UTC().Format(time.RFC3339))
}

// page asks for one page of a list. Numbers start at 1.
func (r request) page(number, size int) request {
	return r.with("limit", strconv.Itoa(size)).with("page", strconv.Itoa(number))
}

// before asks for the rows that were last updated at or before t, unless t is zero.
func (r request) before(t time.Time) request {
	if t.IsZero() {
		return r
	}
	return r.with("before", t.UTC().Format(time.RFC3339))
}

// route returns the request's path below the root of the API.
func (r request) route() string {
	if r.repo.Name == "" {
		return r.path
	}
	root := "repos/" + url.PathEscape(r.repo.Owner) + "/" + url.PathEscape(r.repo.Name)
	return strings.TrimSuffix(root+"/"+r.path, "/")
}

// describe names the request in an error.
func (r request) describe() string { return r.method + " " + r.route() }

var itemPath = regexp.MustCompile(`^(?:issues|pulls)/(\d+)$`)

// subject names the repository, issue or pull request that the request is for. It is empty for any other route.
func (r request) subject() string {
	item := itemPath.FindStringSubmatch(r.path)
	switch {
	case r.repo.Name == "":
		return ""
	case r.path == "":
		return "the repository " + r.repo.Path()
	case item != nil:
		return r.repo.Path() + "#" + item[1]
	}
	return ""
}

// endpoint returns the route with its query.
func (r request) endpoint() string {
	if len(r.query) == 0 {
		return r.route()
	}
	return r.route() + "?" + r.query.Encode()
}
