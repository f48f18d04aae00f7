package ghtest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
)

// Transport returns a transport that answers requests in this process, with no socket in between.
func (s *Server) Transport() http.RoundTripper { return transport{server: s} }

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
		Status:        fmt.Sprintf("%d %s", rep.status, http.StatusText(rep.status)),
		StatusCode:    rep.status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        rep.header,
		Request:       r,
		Body:          io.NopCloser(bytes.NewReader(rep.raw)),
		ContentLength: int64(len(rep.raw)),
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

// exchange answers and logs one request, applying any fault that matches it. An error means that the connection
// is to be broken.
func (s *Server) exchange(r *http.Request) (*reply, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}

	host := cmp.Or(r.Host, r.URL.Host)
	requestSite, path, known := siteOf(r)
	if !known {
		s.withLock(func() { s.traffic.strays = appendBounded(s.traffic.strays, host) })
		return textReply(http.StatusBadGateway, "text/plain", "the GitHub stand-in forwards nothing"), nil
	}

	c := &call{
		server:      s,
		site:        requestSite,
		request:     r,
		method:      cmp.Or(r.Method, http.MethodGet),
		path:        path,
		query:       r.URL.Query(),
		body:        body,
		replyHeader: http.Header{},
	}
	entry := Request{Method: c.method, Host: host, Query: r.URL.RawQuery, Body: string(body)}
	var beforeRequest func(Request)
	s.withLock(func() {
		s.traffic.requests++
		entry.Path, entry.RepoID = s.namedPath(path)
		if t := s.tokens[c.tokenSecret()]; t != nil {
			entry.Login = t.account.login
		}
		beforeRequest = s.beforeRequest
	})
	if beforeRequest != nil {
		beforeRequest(entry)
	}

	var rep *reply
	var fault *activeFault
	s.withLock(func() {
		fault = s.takeFault(entry, path)
		if fault == nil || fault.LoseReply {
			rep = c.handleRequest()
		}
	})
	if fault != nil {
		rep, err = s.faultReply(r.Context(), fault)
	}

	if err == nil {
		entry.Status = rep.status
		rep.header.Set("Date", s.now().Format(http.TimeFormat))
	}
	entry.Charged = c.charged
	s.withLock(func() { s.traffic.log = appendBounded(s.traffic.log, entry) })
	return rep, err
}

// readBody reads and closes the request's body. It fails if the client has already given up.
func readBody(r *http.Request) (body []byte, err error) {
	if r.Body != nil {
		body, err = io.ReadAll(r.Body)
		_ = r.Body.Close()
	}
	return body, cmp.Or(err, r.Context().Err())
}

// namedPath rewrites a path below /repositories/ID to use the repository's current name, and also returns the id.
// It returns any other path unchanged.
func (s *Server) namedPath(path string) (named, id string) {
	_, id, subpath := splitRepoPath(path)
	r := s.repos[id]
	if r == nil {
		return path, ""
	}
	return "/repos/" + r.fullName() + subpath, id
}
