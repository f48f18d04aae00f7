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
	return fixture{New(t, clock), t, clock, owner}
}

func (s fixture) asUser(user forgetest.User) fixture {
	s.user = user
	return s
}

type httpResult struct {
	status int
	header http.Header
	body   string
}

// field reads a gjson path.
func (a httpResult) field(path string) string { return gjson.Get(a.body, path).String() }

// try takes "METHOD target", where ~ stands for the repository, and headers in pairs.
func (s fixture) try(operation, body string, headers ...string) (httpResult, error) {
	method, target, _ := strings.Cut(operation, " ")
	if target = strings.Replace(target, "~", "/repos/user1/r", 1); strings.HasPrefix(target, "/") {
		target = s.APIURL() + target
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, target, strings.NewReader(body))
	if err != nil {
		return httpResult{}, err
	}
	request.Header.Set("Authorization", "token "+s.Server.Token(s.user))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.Server.Transport().RoundTrip(request)
	if err != nil {
		return httpResult{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return httpResult{response.StatusCode, response.Header, string(data)}, err
}

func (s fixture) expect(status int, operation, body string, headers ...string) httpResult {
	s.t.Helper()
	a, err := s.try(operation, body, headers...)
	if err != nil || a.status != status {
		s.t.Fatalf("%s: got %d %.300s (%v), want %d", operation, a.status, a.body, err, status)
	}
	return a
}

func (s fixture) get(target string) httpResult {
	s.t.Helper()
	return s.expect(http.StatusOK, "GET "+target, "")
}

func graphBody(query string, variables object) string {
	return string(marshal(object{"query": query, "variables": variables}))
}

func (s fixture) graph(query string, variables object) httpResult {
	s.t.Helper()
	return s.expect(http.StatusOK, "POST /graphql", graphBody(query, variables))
}

// pull selects fields of the pull request #1.
func (s fixture) pull(selection string) httpResult {
	s.t.Helper()
	a := s.graph(`{repository(owner:"user1",name:"r"){pullRequest(number:1){`+selection+`}}}`, nil)
	equal(s.t, a.field("errors"), "")
	a.body = a.field("data.repository.pullRequest")
	return a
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
