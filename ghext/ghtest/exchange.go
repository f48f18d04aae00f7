package ghtest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// Request is a line of the request log.
type Request struct {
	Method string
	Host   string
	// Path is escaped, and below the API's root. One that was sent below
	// /repositories/ID is given below /repos/OWNER/NAME, and has RepoID set.
	Path   string
	RepoID string
	Query  string
	Body   string
	// Login is the token's account, or empty without a known token.
	Login  string
	Status int // zero before the reply, and for one that never came
	// Charged is the quota spent: requests for REST, points for GraphQL.
	Charged int
}

type traffic struct {
	requests int
	charged  map[Resource]int
	log      []Request
	strays   []string
}

// logSize is the least that a log keeps of its newest lines.
const logSize = 2000

func appendBounded[T any](log []T, line T) []T {
	if len(log) >= 2*logSize {
		log = slices.Delete(log, 0, logSize)
	}
	return append(log, line)
}

// Requests counts the requests that have arrived.
func (s *Server) Requests() int { return withLockResult(s, func() int { return s.traffic.requests }) }

// Charged is the quota that they spent on the resources, or on all if none is named.
func (s *Server) Charged(resources ...Resource) (sum int) {
	s.withLock(func() {
		for resource, n := range s.traffic.charged {
			if len(resources) == 0 || slices.Contains(resources, resource) {
				sum += n
			}
		}
	})
	return sum
}

// Log lists the finished requests, oldest first. It keeps at least the last 2,000.
func (s *Server) Log() []Request {
	return withLockResult(s, func() []Request { return slices.Clone(s.traffic.log) })
}

// ResetLog empties the log. The counts go on.
func (s *Server) ResetLog() { s.withLock(func() { s.traffic.log = nil }) }

// Strays lists the hosts, other than GitHub's API, that the proxy was asked for.
func (s *Server) Strays() []string {
	return withLockResult(s, func() []string { return slices.Clone(s.traffic.strays) })
}

// Transport answers requests in this process, with no socket in between.
func (s *Server) Transport() http.RoundTripper { return transport{s} }

type transport struct{ server *Server }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	rep, err := t.server.exchange(r)
	if err != nil {
		return nil, err
	}
	if r.Method == http.MethodHead {
		rep.raw = nil
	}
	return &http.Response{
		Status: fmt.Sprintf("%d %s", rep.status, http.StatusText(rep.status)), StatusCode: rep.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: rep.header, Request: r,
		Body: io.NopCloser(bytes.NewReader(rep.raw)), ContentLength: int64(len(rep.raw)),
	}, nil
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	if s.serveGit(w, r) {
		return
	}
	rep, err := s.exchange(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), rep.header)
	w.Header().Set("Content-Length", strconv.Itoa(len(rep.raw)))
	w.WriteHeader(rep.status)
	_, _ = w.Write(rep.raw)
}

// exchange answers a request. An error stands for a broken connection.
func (s *Server) exchange(r *http.Request) (rep *reply, err error) {
	c := &call{server: s, request: r, method: cmp.Or(r.Method, http.MethodGet), query: r.URL.Query(), replyHeader: http.Header{}}
	if r.Body != nil {
		c.body, err = io.ReadAll(r.Body)
		_ = r.Body.Close()
	}
	if err = cmp.Or(err, r.Context().Err()); err != nil {
		return nil, err
	}
	var known bool
	c.site, c.path, known = siteOf(r)
	line := Request{Method: c.method, Host: cmp.Or(r.Host, r.URL.Host), Path: c.path, Query: r.URL.RawQuery, Body: string(c.body)}
	if !known {
		s.withLock(func() { s.traffic.strays = appendBounded(s.traffic.strays, line.Host) })
		return textReply(http.StatusBadGateway, "text/plain", "the GitHub stand-in forwards nothing"), nil
	}

	before := withLockResult(s, func() func(Request) {
		s.traffic.requests++
		line.Path, line.RepoID = s.namedPath(c.path)
		if t := s.tokens[c.tokenSecret()]; t != nil {
			line.Login = t.account.login
		}
		return s.beforeRequest
	})
	if before != nil {
		before(line)
	}
	var f *activeFault
	s.withLock(func() {
		if f = s.takeFault(line, c.path); f == nil || f.LoseReply {
			rep = c.handleRequest()
		}
	})
	if f != nil {
		rep, err = s.faultReply(r.Context(), f)
	}
	if err == nil {
		line.Status = rep.status
		rep.header.Set("Date", s.now().Format(http.TimeFormat))
	}
	line.Charged = c.charged
	s.withLock(func() { s.traffic.log = appendBounded(s.traffic.log, line) })
	return rep, err
}

// namedPath spells a path that goes by a repository's id with its present name,
// and returns the id. It returns any other path as it is.
func (s *Server) namedPath(path string) (named, id string) {
	m := repoPrefix.FindStringSubmatch(path)
	if m == nil || s.repos[m[2]] == nil {
		return path, ""
	}
	return "/repos/" + s.repos[m[2]].fullName() + m[3], m[2]
}
