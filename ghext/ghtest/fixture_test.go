package ghtest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge/forgetest"
)

const (
	owner    = forgetest.Owner
	writer   = forgetest.Writer
	reviewer = forgetest.Reviewer
	reader   = forgetest.Reader
)

var epoch = time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)

// fixture is a World with a bare HTTP client, which shares nothing with the adapter.
type fixture struct {
	*World
	t     *testing.T
	clock *forgetest.Clock
	user  forgetest.User
}

func newFixture(t *testing.T) fixture {
	clock := forgetest.NewClock(epoch)
	return fixture{World: New(t, clock), t: t, clock: clock, user: owner}
}

func (f fixture) asUser(user forgetest.User) fixture {
	f.user = user
	return f
}

type httpResult struct {
	status int
	header http.Header
	body   string
}

// field returns the value at a gjson path in the body.
func (r httpResult) field(path string) string { return gjson.Get(r.body, path).String() }

// try sends a request. operation is "METHOD target", where ~ stands for the repository, and headers come in pairs.
func (f fixture) try(operation, body string, headers ...string) (httpResult, error) {
	method, target, _ := strings.Cut(operation, " ")
	target = strings.Replace(target, "~", "/repos/user1/r", 1)
	if strings.HasPrefix(target, "/") {
		target = f.APIURL() + target
	}

	request, err := http.NewRequestWithContext(f.t.Context(), method, target, strings.NewReader(body))
	if err != nil {
		return httpResult{}, err
	}

	request.Header.Set("Authorization", "token "+f.Server.Token(f.user))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}

	response, err := f.Server.Transport().RoundTrip(request)
	if err != nil {
		return httpResult{}, err
	}

	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return httpResult{status: response.StatusCode, header: response.Header, body: string(data)}, err
}

func (f fixture) expect(status int, operation, body string, headers ...string) httpResult {
	f.t.Helper()
	res, err := f.try(operation, body, headers...)
	if err != nil || res.status != status {
		f.t.Fatalf("%s: got %d %.300s (%v), want %d", operation, res.status, res.body, err, status)
	}
	return res
}

func (f fixture) get(target string) httpResult {
	f.t.Helper()
	return f.expect(http.StatusOK, "GET "+target, "")
}

func graphBody(query string, variables object) string {
	return string(marshal(object{"query": query, "variables": variables}))
}

func (f fixture) graph(query string, variables object) httpResult {
	f.t.Helper()
	return f.expect(http.StatusOK, "POST /graphql", graphBody(query, variables))
}

// pull selects fields of the pull request #1.
func (f fixture) pull(selection string) httpResult {
	f.t.Helper()
	res := f.graph(`{repository(owner:"user1",name:"r"){pullRequest(number:1){`+selection+`}}}`, nil)
	equal(f.t, res.field("errors"), "")
	res.body = res.field("data.repository.pullRequest")
	return res
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}
