package ghext_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext"
	"gh-monitor/ghext/ghtest"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// useTransport puts a function between the client and the stand-in.
func (s *fixture) useTransport(host string, f roundTripper) {
	s.Client = ghext.New(host, s.env, ghext.Options{Token: s.Server.Token(writer), Transport: f})
}

// rewrite changes each of the stand-in's replies.
func (s *fixture) rewrite(change func(*http.Request, *http.Response)) {
	s.useTransport(ghtest.Host, func(r *http.Request) (*http.Response, error) {
		resp, err := s.Server.Transport().RoundTrip(r)
		if err == nil {
			change(r, resp)
		}
		return resp, err
	})
}

func TestOnlyTheAPIIsBelieved(t *testing.T) {
	for name, fault := range map[string]ghtest.Fault{
		"a page":                {HTML: true},
		"a page with 404":       {HTML: true, Status: 404},
		"a page with 403":       {HTML: true, Status: 403},
		"foreign JSON with 404": {Status: 404, Body: `{"error":"no route"}`},
		"null":                  {Status: 200, Body: "null"},
		"an object":             {Status: 200, Body: "{}"},
		"rows of another shape": {Status: 200, Body: "[{}]"},
		"a cut-off answer":      {Status: 200, Body: `[{"id":1`},
		"an unasked 304":        {Status: 304},
		"a sign-in redirect":    {Status: 302, Header: http.Header{"Location": {"/login"}}},
		"a move elsewhere":      {Status: 301, Header: http.Header{"Location": {"http://elsewhere.invalid/repositories/1"}}},
		"an outage":             {Status: 503},
		"a broken connection":   {},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			s.Server.Fail(fault)
			_, feedErr := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
			_, itemErr := s.Threads.Item(s.ctx, s.repo, 1)
			_, loginErr := s.Account.Login(s.ctx)
			_, runErr := s.Runs.Runs(s.ctx, s.repo, forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "ci.yml"}})
			for _, err := range []error{feedErr, itemErr, loginErr, runErr, s.resolve(), s.readSnapshots()} {
				s.assertError(err, forge.Unavailable, "")
			}
			assertEqual(t, "other hosts", len(s.Server.Strays()), 0)
		})
	}
}

func TestAFeedNeedsTheForgesClock(t *testing.T) {
	s := newFixture(t)
	s.rewrite(func(_ *http.Request, resp *http.Response) { resp.Header.Del("Date") })
	_, err := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
	s.assertError(err, forge.Unavailable, "Date")
}

type endlessReader struct{}

func (endlessReader) Read(p []byte) (int, error) { return len(p), nil }

func TestAnAnswerIsBoundedInSizeAndTime(t *testing.T) {
	s := newFixture(t)
	s.rewrite(func(r *http.Request, resp *http.Response) {
		if _, ok := r.Context().Deadline(); !ok {
			t.Error("a request has no deadline")
		}
		resp.Body = io.NopCloser(endlessReader{})
	})
	s.assertError(s.resolve(), forge.Unavailable, "over 64 MiB")

	ctx, cancel := context.WithCancel(s.ctx)
	s.Server.Fail(ghtest.Fault{Hang: true})
	s.beforeRequest(1, cancel)
	if _, err := s.Account.Resolve(ctx, s.repo); !errors.Is(err, context.Canceled) {
		t.Errorf("a silent server gave %v", err)
	}
}

func TestRequestsAreSerial(t *testing.T) {
	s := newFixture(t)
	var inFlight atomic.Int32
	s.useTransport(ghtest.Host, func(r *http.Request) (*http.Response, error) {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > 1 {
			t.Error("two requests at once")
		}
		runtime.Gosched()
		return s.Server.Transport().RoundTrip(r)
	})
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() {
			if err := s.resolve(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestNeitherErrorsNorTracesHoldTheToken(t *testing.T) {
	s := newFixture(t)
	var trace strings.Builder
	s.env.Debug = &trace
	s.restart(writer)
	token := s.Server.Token(writer)
	s.Server.Fail(ghtest.Fault{Status: 401, Body: `{"message":"Bad credentials \u001b[2J` + token + `"}`})
	err := s.resolve()
	s.assertError(err, forge.LoginNeeded, "gh auth login")
	if text := err.Error() + trace.String(); strings.Contains(text, token) || strings.Contains(text, "\x1b") {
		t.Errorf("output = %q", text)
	}
	assertEqual(t, "trace", trace.String(), "GET http://api.github.localhost/repos/user1/r: 401 Unauthorized\n")
}

func TestEachKindOfHostHasItsAPI(t *testing.T) {
	for host, want := range map[string][]string{
		"GitHub.com":       {"https://api.github.com/repos/user1/r", "https://api.github.com/graphql"},
		"acme.ghe.com":     {"https://api.acme.ghe.com/repos/user1/r", "https://api.acme.ghe.com/graphql"},
		"git.invalid":      {"https://git.invalid/api/v3/repos/user1/r", "https://git.invalid/api/graphql"},
		"git.invalid:8443": {"https://git.invalid:8443/api/v3/repos/user1/r", "https://git.invalid:8443/api/graphql"},
		"a@git.invalid":    nil,
	} {
		s := newFixture(t)
		var got []string
		s.useTransport(host, func(r *http.Request) (*http.Response, error) {
			got = append(got, r.URL.String())
			return nil, errors.New("not sent")
		})
		if s.resolve() == nil || s.readSnapshots() == nil {
			t.Error("a request that was not sent succeeded")
		}
		assertEqual(t, host, got, want)
	}
}

func TestATimeOutCanBeToldFromOtherFailures(t *testing.T) {
	for cause, want := range map[error]bool{
		context.DeadlineExceeded:                              true,
		&net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}: true,
		io.ErrUnexpectedEOF:                                   false,
	} {
		s := newFixture(t)
		s.useTransport(ghtest.Host, func(*http.Request) (*http.Response, error) { return nil, cause })
		_, feedErr := s.Bus.Comments(s.ctx, s.repo, forge.Cursor{})
		for _, err := range []error{feedErr, s.readSnapshots()} {
			s.assertError(err, forge.Unavailable, "no answer")
			assertEqual(t, "timed out by "+cause.Error(), forge.TimedOut(err), want)
		}
	}
}
