package teatest

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Fault is what the proxy does to some of a World's API requests. With none of
// Status, Body, Hang and LoseReply, the request goes through.
type Fault struct {
	// Method, and a part of the path and query, choose requests. Empty matches all.
	Method, Path string
	// Times is how many requests it applies to. Zero means all, until it is removed.
	Times int
	// Before runs first, on the proxy's goroutine, while the request waits.
	Before func()

	// Status, Header and Body answer in Gitea's place. Status defaults to 200.
	Status int
	Header http.Header
	Body   string
	// Hang never answers.
	Hang bool
	// LoseReply lets Gitea act, then cuts the connection.
	LoseReply bool
}

// HTMLPage is a Fault's Body, as a captive proxy would send it.
const HTMLPage = "<!DOCTYPE html><html><body>Please sign in</body></html>"

// traffic holds one World's request log and faults.
type traffic struct {
	mu     sync.Mutex
	log    []string
	faults []*Fault
}

// Inject adds a fault and returns a function that removes it.
func (w *World) Inject(f Fault) (lift func()) {
	w.traffic.mu.Lock()
	defer w.traffic.mu.Unlock()
	w.traffic.faults = append(w.traffic.faults, &f)
	return func() {
		w.traffic.mu.Lock()
		defer w.traffic.mu.Unlock()
		w.traffic.removeFault(&f)
	}
}

// Log lists the API requests that adapters have made, as "GET /api/v1/user".
func (w *World) Log() []string {
	w.traffic.mu.Lock()
	defer w.traffic.mu.Unlock()
	return slices.Clone(w.traffic.log)
}

// Requests counts the lines of Log.
func (w *World) Requests() int { return len(w.Log()) }

func (t *traffic) removeFault(f *Fault) {
	t.faults = slices.DeleteFunc(t.faults, func(other *Fault) bool { return other == f })
}

// record logs a request and returns the oldest fault that matches it, or the zero Fault.
func (t *traffic) record(req *http.Request) Fault {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.log = append(t.log, req.Method+" "+req.RequestURI)

	for _, f := range t.faults {
		methodMatches := f.Method == "" || f.Method == req.Method
		if !methodMatches || !strings.Contains(req.RequestURI, f.Path) {
			continue
		}

		// A fault without a limit starts at zero, so it never comes back to it.
		f.Times--
		if f.Times == 0 {
			t.removeFault(f)
		}
		return *f
	}
	return Fault{}
}

// proxy forwards requests to Gitea. It logs each API request for the World that it belongs to, and applies
// that World's faults.
type proxy struct {
	front   *httptest.Server
	forward *httputil.ReverseProxy
	worlds  sync.Map // owner or token → *traffic
	users   sync.Map // token → the forgetest.User whose password replaces it; see usePassword
}

func newProxy(backend string) *proxy {
	p := &proxy{forward: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: backend})}
	p.forward.Transport = directTransport
	p.forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) {
		w.WriteHeader(http.StatusBadGateway)
	}
	p.front = httptest.NewServer(p)
	return p
}

func (p *proxy) close() {
	p.front.CloseClientConnections()
	p.front.Close()
}

// worldKeys returns what can tell which World an API request belongs to: the repository's owner, then the token.
func worldKeys(req *http.Request) []string {
	path, api := strings.CutPrefix(req.URL.Path, "/api/")
	if !api {
		return nil
	}
	owner, _, _ := strings.Cut(strings.TrimPrefix(path, "v1/repos/"), "/")
	_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	return []string{strings.ToLower(owner), token}
}

// record logs a request for its World, if it has one, and returns the fault that applies to it.
func (p *proxy) record(req *http.Request) Fault {
	for _, key := range worldKeys(req) {
		if t, ok := p.worlds.Load(key); ok {
			return t.(*traffic).record(req)
		}
	}
	return Fault{}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	f := p.record(req)
	p.usePassword(req)
	if f.Before != nil {
		f.Before()
	}

	switch {
	case f.Hang:
		_, _ = io.Copy(io.Discard, req.Body) // the server notices a closed connection only after the body
		<-req.Context().Done()
	case f.LoseReply:
		p.forward.ServeHTTP(httptest.NewRecorder(), req)
		panic(http.ErrAbortHandler)
	case f.Status != 0 || f.Body != "":
		maps.Copy(w.Header(), f.Header)
		w.WriteHeader(cmp.Or(f.Status, http.StatusOK))
		_, _ = io.WriteString(w, f.Body)
	default:
		p.forward.ServeHTTP(w, req)
	}
}
