// Package ghtest provides a stateful stand-in for GitHub: its REST and GraphQL APIs, quotas, redirects and
// webhooks, with switches for lag, faults and the behaviour that GitHub leaves undocumented. It listens on
// loopback and forwards nothing.
//
// A Server is one GitHub, and a World is one repository on it. A route that is not modelled answers 501, and a
// GraphQL field that is not modelled fails the test, so that neither can be mistaken for GitHub's own answer.
//
// To follow a request, start at Server.exchange, which logs it and applies any fault. It passes REST requests
// to the handlers in routes.go, and GraphQL requests to call.runQuery. The handlers and a World's methods
// change the same stored objects, through the methods of call.
package ghtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// Server is one GitHub. It is safe for concurrent use.
type Server struct {
	// URL is where it listens, as a proxy for github.localhost.
	URL string

	t      forgetest.TB
	clock  forge.Clock
	closed chan struct{} // closed when the test ends

	// mu guards the fields below, and every object that they lead to.
	mu       sync.Mutex
	switches Switches
	idCounts map[string]int64     // how many ids have been given out, by kind of object
	accounts map[string]*account  // by lower-case login
	tokens   map[string]*token    // by secret
	repos    map[string]*repo     // by every name they have had, in lower case, and by id
	nodes    map[string]nodeEntry // by GraphQL id
	blobs    map[string]blob      // by path on the storage host

	faults        []*activeFault
	beforeRequest func(Request)
	traffic       traffic
	outbox        []pendingDelivery // webhooks to send once the lock is released
	deliveries    []Delivery
	problems      []string
	openAPI       *openAPI // nil unless ValidateREST turned validation on
}

// Start runs a stand-in for GitHub until the test ends. Every time that it reports comes from clock.
func Start(t forgetest.TB, clock forge.Clock) *Server {
	s := &Server{
		t:        t,
		clock:    clock,
		closed:   make(chan struct{}),
		idCounts: map[string]int64{},
		accounts: map[string]*account{},
		tokens:   map[string]*token{},
		repos:    map[string]*repo{},
		nodes:    map[string]nodeEntry{},
		blobs:    map[string]blob{},
	}

	t.Cleanup(func() {
		if problems := s.TakeProblems(); len(problems) > 0 {
			t.Fatalf("the GitHub stand-in met problems:\n%s", strings.Join(problems, "\n"))
		}
	})

	listener := httptest.NewServer(http.HandlerFunc(s.serveHTTP))
	s.URL = listener.URL
	t.Cleanup(func() {
		close(s.closed)
		listener.Close()
	})
	return s
}

// TakeProblems returns and forgets the replies that broke a schema and the
// GraphQL fields that are not modelled. Any left at the end fail the test.
func (s *Server) TakeProblems() (problems []string) {
	s.withLock(func() {
		problems = s.problems
		s.problems = nil
	})
	return problems
}

// reportProblem records a defect of the stand-in, which fails the test at its end. It keeps only the first 20.
func (s *Server) reportProblem(text string) {
	const maxProblems = 20
	if len(s.problems) < maxProblems {
		s.problems = append(s.problems, text)
	}
}

// withLock runs f under the server's lock, and then delivers the webhooks that f caused. They are sent
// without the lock, because a receiver may call the server.
func (s *Server) withLock(f func()) {
	for _, out := range s.runLocked(f) {
		delivery := out.deliver()
		s.runLocked(func() { s.deliveries = appendBounded(s.deliveries, delivery) })
	}
}

// runLocked runs f under the server's lock, and returns the webhooks that are waiting to be sent.
func (s *Server) runLocked(f func()) (outbox []pendingDelivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	outbox = s.outbox
	s.outbox = nil
	return outbox
}

// withLockResult is Server.withLock for a function that returns a value.
func withLockResult[T any](s *Server, f func() T) (result T) {
	s.withLock(func() { result = f() })
	return result
}

// now returns the clock's time in whole seconds, which is GitHub's resolution.
func (s *Server) now() time.Time { return s.clock.Now().UTC().Truncate(time.Second) }
