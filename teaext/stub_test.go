package teaext_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext"
	"gh-monitor/teaext/teatest"
)

const (
	stubToken = "0123456789abcdef-token"
	stubRoot  = "/api/v1/repos/o/r"
	repoJSON  = `{"id":7,"name":"r","owner":{"id":1,"login":"o"}}`
	// oldTea has no `api`, so that every request goes straight to the stub.
	oldTea = `echo "No help topic for 'api'" >&2; exit 1`
)

var stubRepo = forge.Repo{Host: "forge.example.invalid", Owner: "o", Name: "r"}

// stub is a scripted forge and tea, for what the real ones cannot be made to do.
type stub struct {
	*http.ServeMux
	t     *testing.T
	login teaext.Login
	opts  teaext.Options
	env   forge.Env
	home  string
}

func newStub(t *testing.T) *stub {
	t.Helper()
	t.Parallel()
	s := &stub{ServeMux: http.NewServeMux(), t: t, env: newEnv(), home: t.TempDir()}
	s.opts = teaext.Options{Tea: filepath.Join(s.home, "tea"), Environ: forgetest.CleanEnviron(s.home)}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.saveLogin(server.URL, "token: "+stubToken)
	s.installTea(oldTea)
	s.answer("GET", "", http.StatusOK, repoJSON)
	return s
}

func (s *stub) saveLogin(url, settings string) {
	s.t.Helper()
	writeFile(s.t, filepath.Join(s.home, "config", "tea", "config.yml"), "logins: [{name: work, url: '"+url+"', "+settings+"}]")
	s.login = must(teaext.Logins(s.opts))(s.t)[0]
}

func (s *stub) installTea(script string) {
	s.t.Helper()
	if runtime.GOOS == "windows" {
		s.t.Skip("needs a POSIX shell")
	}
	noError(s.t, teatest.WriteProgram(s.opts.Tea, []byte("#!/bin/sh\n"+script+"\n")))
}

func (s *stub) client() *forge.Client { return teaext.New(s.login, s.env, s.opts) }

// answer scripts a path below the repository.
func (s *stub) answer(method, path string, status int, body string) {
	s.HandleFunc(method+" "+stubRoot+path, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// list scripts a list that is the same on every page.
func (s *stub) list(path string, rows ...string) {
	s.answer("GET", path, http.StatusOK, "["+strings.Join(rows, ",")+"]")
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	noError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	noError(t, os.WriteFile(path, []byte(content), 0o600))
}
