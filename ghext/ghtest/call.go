package ghtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// call is one action under the server's lock: a request, or a World's method.
type call struct {
	server *Server
	site   site
	actor  *account // nil without a token
	token  *token   // nil for a World
	// at is the moment whose state the call sees. Writes see the latest.
	asOf time.Time
	repo *repo

	request     *http.Request
	method      string
	path        string
	query       url.Values
	body        []byte
	replyHeader http.Header // for the reply
	charged     int

	route   *route
	params  map[string]string
	item    *item
	comment *comment
}

func (c *call) tokenSecret() string {
	_, secret, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	return secret
}

func (c *call) isRead() bool { return c.method == http.MethodGet || c.method == http.MethodHead }

func (c *call) handleRequest() *reply {
	c.asOf = ifElse(c.isRead(), c.server.now(), endOfTime)
	rep := c.dispatch()
	maps.Copy(rep.header, c.replyHeader)
	return rep
}

func (c *call) dispatch() *reply {
	if name, found := strings.CutPrefix(c.path, "/storage/"); found {
		return c.download(name).encode()
	}
	if refusal := c.authenticate(); refusal != nil {
		return refusal.encode()
	}
	if c.path == "/graphql" && c.method == http.MethodPost {
		return c.graphQL().encode()
	}
	name, rest := c.matchRoute()
	if c.route == nil {
		return errorReply(http.StatusNotImplemented, "the GitHub stand-in does not model "+c.method+" "+c.path).encode()
	}
	free := c.route.template == "/rate_limit"
	if !free {
		if refusal := c.checkRateLimits(); refusal != nil {
			return refusal.encode()
		}
	}
	rep := c.resolvePath(name, rest)
	if rep == nil {
		rep = c.checkJobPermissions()
	}
	if rep == nil {
		rep = c.route.handle(c)
	}
	c.validateREST(rep.encode())
	if c.isRead() && rep.status == http.StatusOK {
		c.applyETag(rep)
	}
	c.charge(Core, ifElse(free || rep.status == http.StatusNotModified && c.actor != nil, 0, 1))
	return rep
}

// applyETag hashes what GitHub hashes, which does not include the URL.
func (c *call) applyETag(rep *reply) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s:%s:", c.request.Header.Get("Accept"), c.request.Header.Get("Authorization"))
	hash.Write(rep.raw)
	tag := fmt.Sprintf(`"%x"`, hash.Sum(nil))
	if strings.Contains(c.request.Header.Get("If-None-Match"), tag) {
		*rep = *jsonReply(http.StatusNotModified, nil)
	}
	rep.withHeader("ETag", ifElse(c.server.switches.StrongETags, "", "W/")+tag).withHeader("Cache-Control", "private, max-age=60, s-maxage=60")
	if every := c.server.switches.PollInterval; every > 0 {
		rep.withHeader("X-Poll-Interval", strconv.Itoa(int(every.Seconds())))
	}
}

// withBody makes a handler of one that takes the request's JSON.
func withBody[T any](handle func(*call, T) *reply) func(*call) *reply {
	return func(c *call) *reply {
		var input T
		if json.Unmarshal(c.body, &input) != nil {
			return errorReply(http.StatusBadRequest, "Problems parsing JSON")
		}
		return handle(c, input)
	}
}

func (c *call) intParam(param string) int64 {
	n, _ := strconv.ParseInt(c.params[param], 10, 64)
	return n
}

// matchesFilter reports whether a query parameter is absent or names one of the values.
func (c *call) matchesFilter(param string, values ...string) bool {
	wanted := c.query.Get(param)
	for _, value := range values {
		if value == wanted {
			return true
		}
	}
	return wanted == ""
}

func (c *call) repoAPIURL(r *repo) string { return c.site.api + "/repos/" + r.fullName() }
func (c *call) repoWebURL(r *repo) string { return c.site.web + "/" + r.fullName() }

// repoURLByID is the form of URL that redirects and Link headers use.
func (c *call) repoURLByID(r *repo) string { return c.site.api + "/repositories/" + r.String() }
