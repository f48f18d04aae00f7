package teatest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

const patience = 2 * time.Minute

// fields is a request body.
type fields = map[string]any

// loopback uses no proxy, and keeps no connection that a restart would break.
var loopback = &http.Transport{DisableKeepAlives: true}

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

// call sends JSON past the proxy, so that it is neither counted nor disturbed.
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
	reply, err := roundTrip(&http.Client{Transport: loopback, Timeout: patience}, req)
	return gjson.ParseBytes(reply), err
}

// escapeNonASCII keeps Gitea's decoder from damaging long text.
func escapeNonASCII(text []byte) []byte {
	var out []byte
	for _, r := range string(text) {
		switch {
		case r < 0x80:
			out = append(out, byte(r))
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\u%04x\u%04x`, 0xd7c0+r>>10, 0xdc00+r&0x3ff)
		}
	}
	return out
}

func (s *Server) api(as forgetest.User, method, path string, body any) (gjson.Result, error) {
	return s.call(method, "/api/v1/"+path, body, func(req *http.Request) { req.SetBasicAuth(string(as), password) })
}

// API calls Gitea as a person would, for what no other method stages. path is below
// the repository, or below /api/v1 if it starts with a slash; body is sent as JSON.
func (w *World) API(as forgetest.User, method, path string, body any) gjson.Result {
	w.t.Helper()
	reply, err := w.server.api(as, method, w.route(path), body)
	w.check(err)
	return reply
}

func (w *World) route(path string) string {
	if rest, ok := strings.CutPrefix(path, "/"); ok {
		return rest
	}
	return strings.TrimSuffix("repos/"+w.current()+"/"+path, "/")
}

func (w *World) get(format string, args ...any) gjson.Result {
	w.t.Helper()
	return w.API(forgetest.Owner, http.MethodGet, fmt.Sprintf(format, args...), nil)
}

// Browse returns a web page of the repository, or submits form to it if that is not nil.
func (w *World) Browse(as forgetest.User, path string, form url.Values) string {
	w.t.Helper()
	jar, err := cookiejar.New(nil)
	w.check(err)
	browser := &http.Client{Transport: loopback, Timeout: patience, Jar: jar}
	visit := func(path string, form url.Values) string {
		w.t.Helper()
		method := http.MethodPost
		if form == nil {
			method = http.MethodGet
		}
		req, err := http.NewRequest(method, "http://"+w.server.backend+path, strings.NewReader(form.Encode()))
		w.check(err)
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		for _, cookie := range jar.Cookies(req.URL) {
			if cookie.Name == "_csrf" {
				req.Header.Set("X-Csrf-Token", cookie.Value)
			}
		}
		page, err := roundTrip(browser, req)
		w.check(err)
		return string(page)
	}
	visit("/user/login", url.Values{"user_name": {string(as)}, "password": {password}})
	return visit("/"+w.current()+"/"+path, form)
}

func (w *World) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("staging on Gitea: %v", err)
	}
}

// await waits for what Gitea does in the background.
func (w *World) await(what string, done func() bool) {
	w.t.Helper()
	if !poll(context.Background(), done) {
		w.t.Fatalf("staging on Gitea: gave up waiting for %s", what)
	}
}

func poll(ctx context.Context, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for tries := 1; !done(); tries++ {
		if (forge.SystemClock{}).Sleep(ctx, forge.Backoff(tries, 25*time.Millisecond, 250*time.Millisecond)) != nil {
			return false
		}
	}
	return true
}

// NextSecond waits until Gitea's clock, which is this machine's and counts whole
// seconds, is past everything done so far, and returns it.
func (w *World) NextSecond() time.Time {
	w.t.Helper()
	next := time.Now().UTC().Truncate(time.Second).Add(time.Second)
	w.await("the next second", func() bool { return !time.Now().Before(next) })
	return next
}
