package ghtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// call is the context of one action under the server's lock: an API request, or a method of a World.
type call struct {
	server *Server
	site   site
	actor  *account  // nil for a request without a token
	token  *token    // nil for such a request too, and for a World's method
	asOf   time.Time // the time as of which the call reads lagged state; endOfTime for a write
	repo   *repo

	// These are set only for a request.
	request     *http.Request
	method      string
	path        string
	query       url.Values
	body        []byte
	replyHeader http.Header
	charged     int // the quota that it has spent

	// These are what the path of a REST request names.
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

// handleRequest returns the encoded reply to the request, with all its headers.
func (c *call) handleRequest() *reply {
	c.asOf = endOfTime
	if c.isRead() {
		c.asOf = c.server.now()
	}

	rep := c.dispatch()
	maps.Copy(rep.header, c.replyHeader)
	return rep
}

// dispatch passes the request to the storage host, to GraphQL or to REST.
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
	return c.serveREST()
}

// serveREST finds the request's route, runs it within the rate limits, and charges the quota.
func (c *call) serveREST() *reply {
	repoName, subpath := c.matchRoute()
	if c.route == nil {
		message := "the GitHub stand-in does not model " + c.method + " " + c.path
		return errorReply(http.StatusNotImplemented, message).encode()
	}

	freeRoute := c.route.template == "/rate_limit"
	if !freeRoute {
		if refusal := c.checkRateLimits(); refusal != nil {
			return refusal.encode()
		}
	}

	rep := c.runRoute(repoName, subpath).encode()
	c.validateREST(rep)
	if c.isRead() && rep.status == http.StatusOK {
		c.applyETag(rep)
	}

	// A 304 is free only for a request with a token.
	freeReply := rep.status == http.StatusNotModified && c.actor != nil
	cost := 1
	if freeRoute || freeReply {
		cost = 0
	}
	c.charge(Core, cost)
	return rep
}

// runRoute calls the route's handler, unless what the path names is missing or forbidden.
func (c *call) runRoute(repoName, subpath string) *reply {
	if refusal := c.resolvePath(repoName, subpath); refusal != nil {
		return refusal
	}
	if refusal := c.checkJobPermissions(); refusal != nil {
		return refusal
	}
	return c.route.handle(c)
}

// applyETag gives the reply an ETag, and turns it into a 304 if the request has that tag. As on GitHub, the tag
// covers the Accept and Authorization headers and the body, but not the URL.
func (c *call) applyETag(rep *reply) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s:%s:", c.request.Header.Get("Accept"), c.request.Header.Get("Authorization"))
	hash.Write(rep.raw)
	tag := fmt.Sprintf(`"%x"`, hash.Sum(nil))
	if strings.Contains(c.request.Header.Get("If-None-Match"), tag) {
		*rep = *jsonReply(http.StatusNotModified, nil)
	}

	if !c.server.switches.StrongETags {
		tag = "W/" + tag
	}
	rep.header.Set("ETag", tag)
	rep.header.Set("Cache-Control", "private, max-age=60, s-maxage=60")
	if interval := c.server.switches.PollInterval; interval > 0 {
		rep.header.Set("X-Poll-Interval", strconv.Itoa(int(interval.Seconds())))
	}
}

// withBody wraps a handler that takes the request's JSON body, decoded into a T.
func withBody[T any](handle func(*call, T) *reply) func(*call) *reply {
	return func(c *call) *reply {
		var input T
		if json.Unmarshal(c.body, &input) != nil {
			return errorReply(http.StatusBadRequest, "Problems parsing JSON")
		}
		return handle(c, input)
	}
}

// intParam returns a number in the request's path, or zero if the route has no such parameter.
func (c *call) intParam(param string) int64 {
	n, _ := strconv.ParseInt(c.params[param], 10, 64)
	return n
}

// matchesFilter reports whether a query parameter is absent or equals one of the values.
func (c *call) matchesFilter(param string, values ...string) bool {
	wanted := c.query.Get(param)
	return wanted == "" || slices.Contains(values, wanted)
}

func (c *call) repoAPIURL(r *repo) string { return c.site.api + "/repos/" + r.fullName() }

func (c *call) repoWebURL(r *repo) string { return c.site.web + "/" + r.fullName() }

// repoURLByID returns the repository's API URL in the form that redirects and Link headers use.
func (c *call) repoURLByID(r *repo) string { return c.site.api + "/repositories/" + r.String() }
