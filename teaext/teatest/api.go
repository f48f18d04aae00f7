package teatest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge/forgetest"
)

// timeout limits each request to Gitea, and each wait for something that it does in the background.
const timeout = 2 * time.Minute

// object is a JSON object in a request's body.
type object = map[string]any

// directTransport uses no proxy, and keeps no connection open that a restart of Gitea would break.
var directTransport = &http.Transport{DisableKeepAlives: true}

// roundTrip sends a request and returns the reply's body. A status other than 2xx is an error.
func roundTrip(client *http.Client, req *http.Request) ([]byte, error) {
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %.300s", req.Method, req.URL.Path, resp.Status, body)
	}
	return body, err
}

// call sends JSON straight to Gitea. It bypasses the proxy, so the request is not counted and no fault
// applies to it. prepare adds the credentials.
func (s *Server) call(method, path string, body any, prepare func(*http.Request)) (gjson.Result, error) {
	var data []byte
	if body != nil {
		text, err := json.Marshal(body)
		if err != nil {
			return gjson.Result{}, err
		}
		data = escapeNonASCII(text)
	}

	req, err := http.NewRequest(method, "http://"+s.backend+path, bytes.NewReader(data))
	if err != nil {
		return gjson.Result{}, err
	}

	req.Header.Set("Content-Type", "application/json")
	prepare(req)
	reply, err := roundTrip(&http.Client{Transport: directTransport, Timeout: timeout}, req)
	return gjson.ParseBytes(reply), err
}

// escapeNonASCII writes every non-ASCII character of JSON text as a \u escape. Without that, Gitea's decoder damages
// long text.
func escapeNonASCII(text []byte) []byte {
	var out []byte
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// api calls a path below /api/v1 with the user's password.
func (s *Server) api(as forgetest.User, method, path string, body any) (gjson.Result, error) {
	return s.call(method, "/api/v1/"+path, body, func(req *http.Request) { req.SetBasicAuth(string(as), password) })
}

// API calls Gitea's API as the user, for anything that no other method does, and fails the test on an error.
// path is below the repository, or below /api/v1 if it starts with a slash. body is sent as JSON.
func (w *World) API(as forgetest.User, method, path string, body any) gjson.Result {
	w.t.Helper()
	reply, err := w.server.api(as, method, w.apiPath(path), body)
	w.must(err)
	return reply
}

// apiPath turns a path as API takes it into one below /api/v1.
func (w *World) apiPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "/"); ok {
		return rest
	}
	return strings.TrimSuffix("repos/"+w.fullName()+"/"+path, "/")
}

// get reads a path of the API as Owner.
func (w *World) get(format string, args ...any) gjson.Result {
	w.t.Helper()
	return w.API(forgetest.Owner, http.MethodGet, fmt.Sprintf(format, args...), nil)
}

// must fails the test if err is not nil.
func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("staging on Gitea: %v", err)
	}
}
