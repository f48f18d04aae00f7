package teatest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"gh-monitor/cycle/forge/forgetest"
)

// Several test processes can share one Gitea. It has a single public URL, but each process needs its own proxy
// to count requests and inject faults. So a router answers at that URL, and passes each request to the proxy of
// the process whose World it belongs to:
//
//	client ─► router (in the sharing process) ─► proxy (in the test's process) ─► Gitea

// sharedVariable holds the URL of the shared Gitea.
const sharedVariable = "GH_MONITOR_TEST_GITEA"

// The router's own endpoints. Gitea has nothing below their prefix.
const (
	joinPath  = "/-/teatest/join"
	claimPath = "/-/teatest/claim"
)

// reposPerProcess is how many repository numbers each process is given, so that their names never collide.
const reposPerProcess = 10000

// joinReply is what a process needs to know to use the shared Gitea.
type joinReply struct {
	Backend  string // Gitea's own address
	Dir      string // its data directory
	LastRepo int64  // the process numbers its repositories from the next one
}

// Share runs a Gitea for other processes, until t ends. It returns a NAME=VALUE pair for their environment,
// with which a Shared uses this server instead of starting one. It skips as Start does.
func Share(t forgetest.TB) (variable string) {
	t.Helper()
	gitea, tea := findPrograms(t)
	s, err := newServer(tea)
	if err != nil {
		t.Fatalf("starting Gitea: %v", err)
	}
	t.Cleanup(s.Stop)

	front := httptest.NewServer(&router{server: s})
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	s.URL = front.URL

	if err := s.setUp(gitea); err != nil {
		t.Fatalf("starting Gitea: %v", err)
	}
	return sharedVariable + "=" + s.URL
}

// router stands at the public URL of a shared Gitea.
type router struct {
	server    *Server
	processes atomic.Int64
	proxies   sync.Map // a World's owner or token → the http.Handler that forwards to its process
}

func (r *router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	switch req.URL.Path {
	case joinPath:
		lastRepo := r.processes.Add(1) * reposPerProcess
		_ = json.NewEncoder(w).Encode(joinReply{Backend: r.server.backend, Dir: r.server.dir, LastRepo: lastRepo})
	case claimPath:
		r.proxies.Store(req.FormValue("key"), forwardTo(req.FormValue("proxy")))
	default:
		r.proxyFor(req).ServeHTTP(w, req)
	}
}

// proxyFor returns the proxy of the process that has claimed the request, or else one that only forwards it.
func (r *router) proxyFor(req *http.Request) http.Handler {
	for _, key := range worldKeys(req) {
		if handler, ok := r.proxies.Load(key); ok {
			return handler.(http.Handler)
		}
	}
	return r.server.proxy
}

// forwardTo returns a handler that passes requests to address. If the connection is cut there, as
// Fault.LoseReply does, it cuts the client's too.
func forwardTo(address string) http.Handler {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	forward.Transport = directTransport
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	return forward
}

// joinOrStart returns the shared Gitea that the environment names, or else a new one.
func joinOrStart(gitea, tea string) (*Server, error) {
	routerURL := os.Getenv(sharedVariable)
	if routerURL == "" {
		return start(gitea, tea)
	}

	reply, err := askRouter(routerURL+joinPath, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sharedVariable, err)
	}
	var m joinReply
	if err := json.Unmarshal(reply, &m); err != nil {
		return nil, fmt.Errorf("%s: %w", sharedVariable, err)
	}

	s := &Server{URL: routerURL, joined: true, tea: tea, dir: m.Dir, backend: m.Backend, proxy: newProxy(m.Backend)}
	s.repos.Store(m.LastRepo)
	return s, nil
}

// registerKey makes the requests that carry key, an owner's name or a token, count as this World's.
func (w *World) registerKey(key string) {
	w.t.Helper()
	s := w.server
	s.proxy.worlds.Store(key, &w.traffic)
	if s.joined {
		_, err := askRouter(s.URL+claimPath, url.Values{
			"key":   {key},
			"proxy": {s.proxy.front.Listener.Addr().String()},
		})
		w.must(err)
	}
}

func askRouter(endpoint string, form url.Values) ([]byte, error) {
	req, err := http.NewRequest(http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return roundTrip(&http.Client{Transport: directTransport, Timeout: timeout}, req)
}
