package ghtest

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"gh-monitor/cycle/forge"
)

const repoTemplate = "/repos/{owner}/{repo}"

// route is one operation. Its template is a path of GitHub's OpenAPI document.
type route struct {
	method   string
	template string
	pattern  *regexp.Regexp // for the path below the repository, if there is one
	inRepo   bool
	handle   func(*call) *reply
}

var (
	placeholder = regexp.MustCompile(`\{(\w+)\}`)
	repoPrefix  = regexp.MustCompile(`^/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(/.*)?$`)
)

// newRoute builds a route from "METHOD path". A path that starts with ~ is below a repository.
func newRoute(operation string, handle func(*call) *reply) *route {
	method, path, _ := strings.Cut(operation, " ")
	path, inRepo := strings.CutPrefix(path, "~")
	template := path
	if inRepo {
		template = repoTemplate + path
	}

	pattern := placeholder.ReplaceAllStringFunc(path, func(param string) string {
		name := strings.Trim(param, "{}")
		return "(?P<" + name + ">" + paramPattern(name) + ")"
	})
	return &route{
		method:   method,
		template: template,
		pattern:  regexp.MustCompile("^" + pattern + "$"),
		inRepo:   inRepo,
		handle:   handle,
	}
}

// paramPattern returns the regular expression that a path parameter must match.
func paramPattern(name string) string {
	switch {
	case name == "path":
		return `.*`
	case name == "ref", name == "branch":
		return `.+`
	case name == "workflow_id": // a file name will do too
		return `[^/]+`
	case strings.HasSuffix(name, "_id"), strings.HasSuffix(name, "_number"):
		return `\d+`
	}
	return `[^/]+`
}

// splitRepoPath splits a path below /repos/OWNER/NAME or /repositories/ID into that name or id and the rest.
// For any other path, the name and the id are empty and subpath is the whole path.
func splitRepoPath(path string) (fullName, id, subpath string) {
	match := repoPrefix.FindStringSubmatch(path)
	if match == nil {
		return "", "", path
	}
	return match[1], match[2], match[3]
}

// matchRoute sets the call's route and parameters, if a route matches. It returns the repository's name or id in
// the path, if any, and the path below it.
func (c *call) matchRoute() (repoName, subpath string) {
	fullName, id, subpath := splitRepoPath(c.path)
	repoName = cmp.Or(fullName, id)
	method := c.method
	if method == http.MethodHead {
		method = http.MethodGet
	}

	for _, r := range routes {
		if r.method != method || r.inRepo != (repoName != "") {
			continue
		}
		match := r.pattern.FindStringSubmatch(subpath)
		if match == nil {
			continue
		}

		c.route = r
		c.params = map[string]string{}
		for i, param := range r.pattern.SubexpNames() {
			c.params[param], _ = url.PathUnescape(match[i])
		}
		break
	}
	return repoName, subpath
}

// resolvePath sets the call's repo, item and comment from its path. It returns a reply only if one of them is
// missing or has moved, or if the request is a write that the caller may not make.
func (c *call) resolvePath(repoName, subpath string) *reply {
	if repoName == "" {
		return nil
	}

	c.repo = c.server.repos[strings.ToLower(repoName)]
	if !c.canSee(c.repo) {
		return notFound()
	}
	isOldName := repoName != c.repo.String() && !strings.EqualFold(repoName, c.repo.fullName())
	if isOldName {
		status := ifElse(c.isRead(), http.StatusMovedPermanently, http.StatusTemporaryRedirect)
		return redirect(status, c.repoURLByID(c.repo)+subpath+c.queryString())
	}

	underPulls := strings.HasPrefix(subpath, "/pulls")
	if c.repo.pullsOff && underPulls {
		return notFound()
	}
	if !c.isRead() {
		if refusal := c.checkMayWrite(); refusal != nil {
			return refusal
		}
	}

	if c.params["comment_id"] != "" {
		kind := ifElse(underPulls, forge.Inline, forge.Conversation)
		c.comment = c.repo.comments[commentKey{kind: kind, id: c.intParam("comment_id")}]
		if c.comment == nil || !c.commentVisible(c.comment) {
			return notFound()
		}
	}
	if number := cmp.Or(c.params["issue_number"], c.params["pull_number"]); number != "" {
		return c.resolveItem(number, subpath)
	}
	return nil
}

// resolveItem sets the call's item. It returns a reply only if the item is missing, transferred or deleted.
func (c *call) resolveItem(number, subpath string) *reply {
	n, _ := strconv.Atoi(number)
	c.item = c.repo.item(n)
	it := c.item
	switch {
	case it == nil, it.pull == nil && c.params["pull_number"] != "":
		return notFound()
	case it.movedTo != nil:
		subpath = strings.Replace(subpath, number, strconv.Itoa(it.movedTo.number), 1)
		return redirect(http.StatusMovedPermanently, c.repoURLByID(it.movedTo.repo)+subpath+c.queryString())
	case it.removed:
		return errorReply(http.StatusGone, "This issue was deleted")
	case !c.itemVisible(it):
		return notFound()
	}
	return nil
}

// queryString returns the request's query with its question mark, or "" if it has none.
func (c *call) queryString() string {
	return ifElse(c.request.URL.RawQuery == "", "", "?"+c.request.URL.RawQuery)
}
