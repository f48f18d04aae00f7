package ghtest

import (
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

// newRoute reads "METHOD path", where a path that starts with ~ is below a repository.
func newRoute(operation string, handle func(*call) *reply) *route {
	method, path, _ := strings.Cut(operation, " ")
	path, inRepo := strings.CutPrefix(path, "~")
	pattern := placeholder.ReplaceAllStringFunc(path, func(name string) string {
		name = strings.Trim(name, "{}")
		shape := `[^/]+`
		switch {
		case name == "path":
			shape = `.*`
		case name == "ref" || name == "branch":
			shape = `.+`
		case name != "workflow_id" && (strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "_number")):
			shape = `\d+`
		}
		return "(?P<" + name + ">" + shape + ")"
	})
	return &route{method, ifElse(inRepo, repoTemplate, "") + path, regexp.MustCompile("^" + pattern + "$"), inRepo, handle}
}

// matchRoute finds the route, and returns the repository's name or id and the path below it.
func (c *call) matchRoute() (name, rest string) {
	rest = c.path
	if m := repoPrefix.FindStringSubmatch(c.path); m != nil {
		name, rest = m[1]+m[2], m[3]
	}
	method := ifElse(c.isRead(), http.MethodGet, c.method)
	for _, r := range routes {
		if r.method != method || r.inRepo != (name != "") {
			continue
		}
		if m := r.pattern.FindStringSubmatch(rest); m != nil {
			c.route, c.params = r, map[string]string{}
			for i, param := range r.pattern.SubexpNames() {
				c.params[param], _ = url.PathUnescape(m[i])
			}
			break
		}
	}
	return name, rest
}

// resolvePath looks up what the path names, and answers if that is gone or has moved.
func (c *call) resolvePath(name, rest string) *reply {
	if name == "" {
		return nil
	}
	c.repo = c.server.repos[strings.ToLower(name)]
	if !c.canSee(c.repo) {
		return notFound()
	}
	if name != c.repo.String() && !strings.EqualFold(name, c.repo.fullName()) {
		return redirect(ifElse(c.isRead(), http.StatusMovedPermanently, http.StatusTemporaryRedirect), c.repoURLByID(c.repo)+rest+c.queryString())
	}
	if c.repo.pullsOff && strings.HasPrefix(rest, "/pulls") {
		return notFound()
	}
	if !c.isRead() {
		if refusal := c.checkMayWrite(); refusal != nil {
			return refusal
		}
	}
	if id := c.intParam("comment_id"); c.params["comment_id"] != "" {
		c.comment = c.repo.comments[commentKey{ifElse(strings.HasPrefix(rest, "/pulls"), forge.Inline, forge.Conversation), id}]
		if c.comment == nil || !c.commentVisible(c.comment) {
			return notFound()
		}
	}
	if number := c.params["issue_number"] + c.params["pull_number"]; number != "" {
		return c.resolveItem(number, rest)
	}
	return nil
}

func (c *call) resolveItem(number, rest string) *reply {
	n, _ := strconv.Atoi(number)
	c.item = c.repo.item(n)
	switch it := c.item; {
	case it == nil, it.pull == nil && c.params["pull_number"] != "":
		return notFound()
	case it.movedTo != nil:
		rest = strings.Replace(rest, number, strconv.Itoa(it.movedTo.number), 1)
		return redirect(http.StatusMovedPermanently, c.repoURLByID(it.movedTo.repo)+rest+c.queryString())
	case it.removed:
		return errorReply(http.StatusGone, "This issue was deleted")
	case !c.itemVisible(it):
		return notFound()
	}
	return nil
}

func (c *call) queryString() string {
	return ifElse(c.request.URL.RawQuery == "", "", "?"+c.request.URL.RawQuery)
}
