package teaext_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// recordedRoot is the repository in which the exchanges of testdata/forgejo were recorded.
const recordedRoot = "/api/v1/repos/user1/r"

// exchange is a request that a real Forgejo was sent, and its reply.
type exchange struct {
	Request struct {
		Method string
		Path   string // with the query
		Body   json.RawMessage
	}
	Reply struct {
		Status  int
		Headers map[string]string
		Body    json.RawMessage
	}
}

// recorded returns the exchanges in testdata/forgejo/NAME.json, in the order in which they happened.
func recorded(t *testing.T, name string) []exchange {
	t.Helper()
	data := must(os.ReadFile(filepath.Join("testdata", "forgejo", name+".json")))(t)
	var file struct{ Exchanges []exchange }
	noError(t, json.Unmarshal(data, &file))
	return file.Exchanges
}

// ServeHTTP answers with the recorded reply.
func (e exchange) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	for name, value := range e.Reply.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(e.Reply.Status)

	// A body that is not JSON is recorded as a string.
	var text string
	if bytes.HasPrefix(e.Reply.Body, []byte(`"`)) && json.Unmarshal(e.Reply.Body, &text) == nil {
		_, _ = io.WriteString(w, text)
		return
	}
	_, _ = w.Write(e.Reply.Body)
}

// replay makes the stub answer each exchange's method and path with its reply, whatever the query.
func (s *stub) replay(exchanges ...exchange) {
	for _, e := range exchanges {
		path, _, _ := strings.Cut(e.Request.Path, "?")
		s.Handle(e.Request.Method+" "+strings.Replace(path, recordedRoot, stubRoot, 1), e)
	}
}

// route is the method and the path below the repository, as in "GET /pulls/1".
func (e exchange) route() string {
	path, _, _ := strings.Cut(e.Request.Path, "?")
	return e.Request.Method + " " + strings.TrimPrefix(path, recordedRoot)
}

// pick returns the exchange for each of these routes from one file.
func pick(t *testing.T, name string, routes ...string) []exchange {
	t.Helper()
	all := recorded(t, name)
	var picked []exchange
	for _, route := range routes {
		i := slices.IndexFunc(all, func(e exchange) bool { return e.route() == route })
		if i < 0 {
			t.Fatalf("%s.json has no %s", name, route)
		}
		picked = append(picked, all[i])
	}
	return picked
}

// edited returns a variant of a recording. Its pairs are a text in the replies' compact JSON, and what replaces it.
func edited(t *testing.T, exchanges []exchange, pairs ...string) []exchange {
	t.Helper()
	exchanges = slices.Clone(exchanges)
	for pair := range slices.Chunk(pairs, 2) {
		found := false
		for i, e := range exchanges {
			var body bytes.Buffer
			noError(t, json.Compact(&body, e.Reply.Body))
			found = found || strings.Contains(body.String(), pair[0])
			exchanges[i].Reply.Body = []byte(strings.ReplaceAll(body.String(), pair[0], pair[1]))
		}
		if !found {
			t.Fatalf("no reply holds %s", pair[0])
		}
	}
	return exchanges
}

// expect is a strict replay. Each exchange must be asked for, with the body that was recorded.
// Those of one route answer in turn, and the last one repeats.
func (s *stub) expect(exchanges ...exchange) {
	byRoute := map[string][]exchange{}
	for _, e := range exchanges {
		byRoute[e.route()] = append(byRoute[e.route()], e)
	}
	for route, turns := range byRoute {
		var mu sync.Mutex
		asked := 0
		s.HandleFunc(strings.Replace(route, " ", " "+stubRoot, 1), func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			e := turns[min(asked, len(turns)-1)]
			asked++

			sent, _ := io.ReadAll(r.Body)
			assertEqual(s.t, "body of "+route, gjson.ParseBytes(sent).Value(), gjson.ParseBytes(e.Request.Body).Value())
			e.ServeHTTP(w, r)
		})
		s.t.Cleanup(func() {
			mu.Lock()
			defer mu.Unlock()
			if asked < len(turns) {
				s.t.Errorf("%s was asked for %d times, want at least %d", route, asked, len(turns))
			}
		})
	}
}
