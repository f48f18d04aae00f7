package bbext_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gh-monitor/bbext"
	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
)

func TestErrorClasses(t *testing.T) {
	for name, c := range map[string]struct {
		fault bbtest.Fault
		class forge.Class
	}{
		"HTML with 200":      {bbtest.Fault{HTML: true}, forge.Unavailable},
		"other JSON":         {bbtest.Fault{Body: `{"ok":true}`}, forge.Unavailable},
		"null":               {bbtest.Fault{Body: `null`}, forge.Unavailable},
		"torn JSON":          {bbtest.Fault{Body: `{"values":[{"id":1`}, forge.Unavailable},
		"a proxy's 404":      {bbtest.Fault{Status: 404, HTML: true}, forge.Unavailable},
		"a gateway's 404":    {bbtest.Fault{Status: 404, Body: `{"message":"no route"}`}, forge.Unavailable},
		"a proxy's 403":      {bbtest.Fault{Status: 403, HTML: true}, forge.Unavailable},
		"502":                {bbtest.Fault{Status: 502}, forge.Unavailable},
		"Bitbucket time-out": {bbtest.Fault{Status: 555}, forge.Unavailable},
		"redirect loop":      {bbtest.Fault{Status: 307, Header: http.Header{"Location": {"?again"}}}, forge.Unavailable},
		"401":                {bbtest.Fault{Status: 401}, forge.LoginNeeded},
		"403":                {bbtest.Fault{Status: 403}, forge.Forbidden},
		"404":                {bbtest.Fault{Status: 404}, forge.NotFound},
		"400":                {bbtest.Fault{Status: 400}, forge.Refused},
		"429":                {bbtest.Fault{Status: 429}, forge.RateLimited},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, bbtest.Quirks{})
			f.Fail(c.fault)
			assertError(t, f.read(f.pr)[0].Err, c.class)
			_, err := f.client.Threads.Thread(t.Context(), f.Repo(), forge.Item{Number: f.pr})
			assertError(t, err, c.class)
			_, err = f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Run: 1}})
			assertError(t, err, c.class)
			_, err = f.post("Hello", nil)
			assertError(t, err, c.class)
			assertError(t, f.client.Hooks.RemoveHook(t.Context(), f.Repo(), "x"), c.class)
		})
	}
}

func TestTokenStaysOnTheAPIHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another host was asked for %s", r.URL)
	}))
	defer other.Close()
	for name, fault := range map[string]bbtest.Fault{
		"redirect": {Status: 302, Header: http.Header{"Location": {other.URL}}},
		"next":     {Body: fmt.Sprintf(`{"values":[],"next":%q}`, other.URL)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, bbtest.Quirks{})
			f.Fail(fault)
			_, err := f.client.Hooks.Hooks(t.Context(), f.Repo())
			assertError(t, err, forge.Unavailable, "points away")
		})
	}
}

func TestCircularPagesDoNotDrainTheBudget(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.Fail(bbtest.Fault{Body: fmt.Sprintf(`{"values":[],"next":%q}`, f.URL()+"/again")})
	_, err := f.client.Hooks.Hooks(t.Context(), f.Repo())
	assertError(t, err, forge.Unavailable, "never ends")
	assertEqual(t, "requests", f.Requests(), 2)
}

func TestOversizedReply(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.Fail(bbtest.Fault{Body: strings.Repeat(" ", forge.MaxResponse+1)})
	assertError(t, f.resolve(), forge.Unavailable, "larger than")
}

func TestSilentServerEndsWithTheContext(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.BeforeRequest(func(bbtest.Exchange) { cancel(); <-t.Context().Done() })
	_, err := f.client.Account.Resolve(ctx, f.Repo())
	assertError(t, err, forge.Unavailable)
	assertEqual(t, "is the cancellation", errors.Is(err, context.Canceled), true)
}

func TestTokenIsNeverShown(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	var debug bytes.Buffer
	f.env.Debug = &debug
	f.client = f.Client(owner, f.env)
	token := f.Options(owner).Token
	f.Fail(bbtest.Fault{Status: 400, Body: `{"type":"error","error":{"message":"bad ` + token + `\u001b"}}`})
	assertError(t, f.resolve(), forge.Refused, `"bad [token]\x1b"`)
	assertEqual(t, "debug", debug.String(), "bitbucket: GET /2.0/repositories/acme/widgets: 400\n")
}

func TestRenameKeepsAWriteAWrite(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.Rename("gadgets")
	info, err := f.client.Account.Resolve(t.Context(), f.Repo())
	must(t, err)
	assertEqual(t, "name", info.Repo.String(), "bitbucket.org/acme/gadgets")
	_, err = f.post("Hello", nil)
	must(t, err)
	assertEqual(t, "comments", f.Bodies(f.pr), []string{"Hello"})
}

func TestOptionsFallBackToTheEnvironment(t *testing.T) {
	withAndWithoutQuirks(t, "BasicOnly", func(t *testing.T, f *fixture) {
		t.Setenv("BITBUCKET_EMAIL", "")
		for _, variable := range f.Environ(owner) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		f.client = bbext.New(f.env, bbext.Options{})
		assertEqual(t, "requests to build a client", f.Requests(), 0)
		must(t, f.resolve())

		// The environment's address belongs to the environment's token.
		f.client = f.Client(bbtest.Robot, f.env)
		must(t, f.resolve())

		t.Setenv("BITBUCKET_TOKEN", "")
		f.client = bbext.New(f.env, bbext.Options{})
		assertEqual(t, "requests", f.countRequests(func() { assertError(t, f.resolve(), forge.LoginNeeded, "BITBUCKET_TOKEN") }), 0)
	})
}

func TestBadURL(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	host := strings.TrimPrefix(f.URL(), "http://")
	for _, root := range []string{host, "ftp://" + host, "http://me:secret@" + host, f.URL() + "?x=1"} {
		f.client = bbext.New(f.env, bbext.Options{Token: "t", URL: root})
		assertError(t, f.resolve(), forge.Refused, "BITBUCKET_API_URL")
	}
	f.client = bbext.New(f.env, bbext.Options{Token: "t", URL: f.URL() + "/wrong"})
	assertError(t, f.resolve(), forge.Unavailable, "BITBUCKET_API_URL")
}

func TestASilentServerIsATimeOut(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	f.BeforeRequest(func(bbtest.Exchange) { <-t.Context().Done() })
	_, err := f.client.Account.Resolve(ctx, f.Repo())
	assertError(t, err, forge.Unavailable)
	assertEqual(t, "timed out", forge.TimedOut(err), true)
}
