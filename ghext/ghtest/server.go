// Package ghtest owns a stateful stand-in for GitHub: its REST and GraphQL APIs,
// quotas, redirects and webhooks, with switches for lag, faults and the behaviour
// that GitHub leaves undocumented. It listens on loopback and forwards nothing.
//
// A Server is one GitHub, and a World is one repository on it. A route that is
// not modelled answers 501 and a GraphQL field that is not modelled fails the
// test, so that neither can pass for something GitHub said.
package ghtest

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strconv"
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
	closed chan struct{}

	mu            sync.Mutex
	switches      Switches
	idCounts      map[string]int64
	accounts      map[string]*account
	tokens        map[string]*token
	repos         map[string]*repo // by every name they have had, and by id
	nodes         map[string]nodeEntry
	blobs         map[string]blob
	faults        []*activeFault
	beforeRequest func(Request)
	traffic       traffic
	outbox        []pendingDelivery
	deliveries    []Delivery
	problems      []string
	openAPI       *openAPI
}

// Start runs a GitHub until the test ends. All its time comes from clock.
func Start(t forgetest.TB, clock forge.Clock) *Server {
	s := &Server{
		t: t, clock: clock, closed: make(chan struct{}),
		idCounts: map[string]int64{}, accounts: map[string]*account{}, tokens: map[string]*token{},
		repos: map[string]*repo{}, nodes: map[string]nodeEntry{}, blobs: map[string]blob{},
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
	s.withLock(func() { problems, s.problems = s.problems, nil })
	return problems
}

func (s *Server) reportProblem(text string) {
	const enough = 20
	if len(s.problems) < enough {
		s.problems = append(s.problems, text)
	}
}

// withLock runs f alone, then delivers the webhooks it caused. They go out unlocked
// because a receiver may call back.
func (s *Server) withLock(f func()) {
	for _, out := range s.runLocked(f) {
		delivery := out.deliver()
		s.runLocked(func() { s.deliveries = appendBounded(s.deliveries, delivery) })
	}
}

func (s *Server) runLocked(f func()) (outbox []pendingDelivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	outbox, s.outbox = s.outbox, nil
	return outbox
}

// withLockResult is do for a function with a result.
func withLockResult[T any](s *Server, f func() T) (result T) {
	s.withLock(func() { result = f() })
	return result
}

// now has GitHub's resolution of one second.
func (s *Server) now() time.Time { return s.clock.Now().UTC().Truncate(time.Second) }

// objectID is an object's REST id and its GraphQL id.
type objectID struct {
	id     int64
	nodeID string
}

// nodeEntry is what a GraphQL id stands for, and the repository that guards it.
type nodeEntry struct {
	repo   *repo
	entity entity
}

// newID numbers an object. Ids exceed 32 bits, and every kind counts from the
// same start, so a conversation comment and an inline one can share an id.
func (s *Server) newID(kind string, r *repo, e entity) objectID {
	s.idCounts[kind]++
	id := 5_000_000_000 + s.idCounts[kind]
	nodeID := kind + "_kw" + base64.RawURLEncoding.EncodeToString([]byte(strconv.FormatInt(id, 36)))
	if e != nil {
		s.nodes[nodeID] = nodeEntry{r, e}
	}
	return objectID{id, nodeID}
}

func (i objectID) String() string { return strconv.FormatInt(i.id, 10) }
