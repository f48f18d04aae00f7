// Package teatest runs a real Gitea for tests, the demo and the benchmark. A Server starts it, a World is one
// repository on it, and a proxy in front of it counts requests and injects faults.
package teatest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"gh-monitor/cycle/forge/forgetest"
)

const password = "only-for-this-test"

var users = []forgetest.User{forgetest.Owner, forgetest.Writer, forgetest.Reviewer, forgetest.Reader}

// Server is a Gitea on loopback with the accounts of forgetest. Owner is also its site admin.
type Server struct {
	// URL is where clients reach it, through the proxy.
	URL string

	dir        string // holds Gitea's configuration and data
	gitea, tea string // the paths of the programs
	directTea  string // stands in for tea, if not empty; see Direct
	backend    string // Gitea's own address, which a World uses
	proxy      *proxy
	repos      atomic.Int64 // the number in the newest repository's name
	shared     bool         // tests use it at the same time; see Shared
	joined     bool         // another process runs this Gitea; see Share

	mu     sync.Mutex
	stdin  io.Closer     // closing it kills Gitea; see killOnStdinClose
	exited chan struct{} // closed when Gitea exits; nil if this process is not running it
}

// Start runs a Gitea until the test ends. It skips the test without gitea, tea and git.
func Start(t forgetest.TB) *Server {
	t.Helper()
	s, err := start(findPrograms(t))
	if err == nil {
		t.Cleanup(s.Stop)
		err = s.applyDirect()
	}
	if err != nil {
		t.Fatalf("starting Gitea: %v", err)
	}
	return s
}

// Shared is one Server for a package's tests, started by the first that needs it.
// The zero value is ready; TestMain calls Stop after m.Run.
//
// Under script/test it is the Gitea that all packages share, so a test that
// restarts the server must use Start instead.
type Shared struct {
	once   sync.Once
	server *Server
	err    error
}

// Server starts the server if need be, or skips the test as Start does.
func (s *Shared) Server(t forgetest.TB) *Server {
	t.Helper()
	gitea, tea := findPrograms(t)
	s.once.Do(func() {
		s.server, s.err = joinOrStart(gitea, tea)
		if s.err == nil {
			s.server.shared = true
			s.err = s.server.applyDirect()
		}
	})

	if s.err != nil {
		t.Fatalf("starting Gitea: %v", s.err)
	}
	return s.server
}

// NewRepo is short for Server(t).NewRepo(t).
func (s *Shared) NewRepo(t forgetest.TB) *World {
	t.Helper()
	return s.Server(t).NewRepo(t)
}

// Stop ends the server, if one was started.
func (s *Shared) Stop() {
	if s.server != nil {
		s.server.Stop()
	}
}

// findPrograms returns the paths of gitea and tea. It skips the test if it cannot run Gitea here.
func findPrograms(t forgetest.TB) (gitea, tea string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skipf("needs a POSIX shell to run Gitea")
	}
	forgetest.Program(t, "git")
	return serverProgram(t), forgetest.Program(t, "tea")
}

// start runs a Gitea for this process alone.
func start(gitea, tea string) (*Server, error) {
	s, err := newServer(tea)
	if err != nil {
		return nil, err
	}
	if err := s.setUp(gitea); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// newServer chooses Gitea's address and starts the proxy in front of it.
func newServer(tea string) (*Server, error) {
	backend, err := freeAddress()
	if err != nil {
		return nil, err
	}
	proxy := newProxy(backend)
	return &Server{URL: proxy.front.URL, tea: tea, backend: backend, proxy: proxy}, nil
}

// setUp installs Gitea, launches it and creates the accounts.
func (s *Server) setUp(gitea string) error {
	if err := s.install(gitea); err != nil {
		return err
	}
	createOwner := []string{
		"admin", "user", "create", "--admin", "--username", string(forgetest.Owner),
		"--email", "user1@example.invalid", "--password", password, "--must-change-password=false",
	}

	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for _, args := range [][]string{{"migrate"}, createOwner} {
		if out, err := s.command(ctx, `exec "$@"`, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("gitea %s: %w: %s", args[0], err, out)
		}
	}

	if err := s.launch(); err != nil {
		return err
	}
	for _, u := range users[1:] {
		account := object{
			"username":             u,
			"email":                u + "@example.invalid",
			"password":             password,
			"must_change_password": false,
		}
		if _, err := s.api(forgetest.Owner, http.MethodPost, "admin/users", account); err != nil {
			return err
		}
	}
	return nil
}

func freeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer l.Close()
	return l.Addr().String(), nil
}

// Restart kills Gitea and starts it again with the same data and URL. Meanwhile
// the proxy answers 502. It disturbs every World of the server.
func (s *Server) Restart() error {
	if s.joined {
		return errors.New("other packages share this Gitea; use teatest.Start for one that may be restarted")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kill()
	return s.launch()
}

// Stop ends the server and removes its data, unless another process runs it.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kill()
	if s.proxy != nil {
		s.proxy.close()
	}
	if s.directTea != "" {
		os.RemoveAll(filepath.Dir(s.directTea))
	}
	if !s.joined {
		os.RemoveAll(s.dir)
	}
}
