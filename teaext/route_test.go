package teaext_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
)

// laterTea has --data. It records its last run, and answers without a server.
const laterTea = `[ "$2" = --help ] && { echo '--data string, -d string'; exit; }
{ echo "$*"; pwd; echo "[$GH_TOKEN$GITEA_TOKEN]"; cat; } >"$0.run"
printf 'NOTE: hello\nHTTP/2.0 201 Created\nDate: Tue, 01 Jan 2030 00:00:00 GMT\n\n' >&2
echo '{"id":7,"name":"r","owner":{"login":"o"},"body":"é, 👀"}'`

func TestLaterTeaCarriesEverythingAsData(t *testing.T) {
	s := newStub(t)
	must(s.client().Account.Resolve(t.Context(), stubRepo))(t) // remembers what the old tea lacks
	s.installTea(laterTea)
	s.saveLogin(s.login.URL, "user: me") // its token is in a keyring
	s.opts.Environ = append(s.opts.Environ, "GH_TOKEN=github", "GITEA_TOKEN=other")
	must(s.client().Threads.Post(t.Context(), stubRepo, forge.Draft{Number: 3, Body: "é, 👀"}))(t)
	assertEqual(t, "run", string(must(os.ReadFile(s.opts.Tea+".run"))(t)),
		"api --login work --repo o/r -i -X POST --data @- repos/o/r/issues/3/comments\n/\n[]\n"+`{"body":"\u00e9, \ud83d\udc40"}`)
}

func TestUnusableTea(t *testing.T) {
	s := newStub(t)
	resolve := func() error {
		_, err := s.client().Account.Resolve(t.Context(), stubRepo)
		return err
	}
	s.saveLogin(s.login.URL, "user: me")
	assertError(t, resolve(), forge.Refused, "holds no token")
	s.installTea("echo a text editor")
	assertError(t, resolve(), forge.Refused, "as Gitea's tea does")
	s.installTea(`[ "$2" = --help ] && { echo --include; exit; }; exec cat /dev/zero`)
	assertError(t, resolve(), forge.Unavailable, "larger than 64 MB")
	noError(t, os.Remove(s.opts.Tea))
	assertError(t, resolve(), forge.Refused, "install tea")
	s.login.Name = "removed"
	assertError(t, resolve(), forge.LoginNeeded, "tea logins add")
}

func TestTokenStaysWithItsHost(t *testing.T) {
	s := newStub(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	s.Handle(stubRoot+"/issues/1", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	_, err := s.client().Threads.Item(t.Context(), stubRepo, 1)
	assertError(t, err, forge.Unavailable, "307")
}

func TestInsecureLoginBelowASubPath(t *testing.T) {
	s := newStub(t)
	server := httptest.NewUnstartedServer(http.StripPrefix("/git", s))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	s.saveLogin(server.URL+"/git/", "token: x1")
	_, err := s.client().Account.Resolve(t.Context(), stubRepo)
	assertError(t, err, forge.Unavailable, "certificate")
	s.saveLogin(server.URL+"/git/", "token: x1, insecure: true")
	assertEqual(t, "id", must(s.client().Account.Resolve(t.Context(), stubRepo))(t).ID, "7")
}

func TestErrorsAndDebugLinesHoldNoToken(t *testing.T) {
	s := newStub(t)
	var debug strings.Builder
	s.env.Debug = &debug
	s.answer("GET", "/issues/1", http.StatusUnauthorized, `{"message":"\u001b[2Jaccess token does not exist [sha: `+stubToken+`]","url":""}`)
	_, err := s.client().Threads.Item(t.Context(), stubRepo, 1)
	assertError(t, err, forge.LoginNeeded, ": access token does not exist [sha: [token]]")
	assertEqual(t, "debug", debug.String(), fmt.Sprintf("GET %s%s/issues/1 (direct): 401\n", s.login.URL, stubRoot))
}

func TestDamagedTextIsNotSuccess(t *testing.T) {
	s := newStub(t)
	s.answer("POST", "/issues/1/comments", http.StatusCreated, `{"id":5,"body":"\ufffd"}`)
	_, err := s.client().Threads.Post(t.Context(), stubRepo, forge.Draft{Number: 1, Body: "語"})
	assertError(t, err, forge.Unavailable, "different text")
}
