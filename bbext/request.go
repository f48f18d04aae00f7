package bbext

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

const maxRedirects = 4

// request is one call to the API.
type request struct {
	method  string // GET if empty
	path    string
	query   url.Values
	nextURL string // a page's `next`, in place of path and query
	body    []byte
	action  string // completes "cannot …"
	scope   scope
	// rateLimitGroup names a route that has a rate limit of its own, so that its 429 does not block the others.
	rateLimitGroup string
}

// response is an HTTP response, read whole.
type response struct {
	status int
	header http.Header
	body   []byte
	now    time.Time // the forge's clock
}

// responseBody is a decoded response. valid reports whether it has the fields that the API always
// sends, which tells it from any other JSON, such as a proxy's.
type responseBody interface{ valid() bool }

// fetch sends a request and decodes the response. It also returns the forge's clock.
func fetch[T responseBody](ctx context.Context, a *adapter, r request) (T, time.Time, error) {
	var body, zero T
	res, err := a.do(ctx, r)
	if err != nil {
		return zero, time.Time{}, err
	}
	if err := json.Unmarshal(res.body, &body); err != nil || !body.valid() {
		return zero, time.Time{}, r.notAPIError(res.status)
	}
	return body, res.now, nil
}

// do sends a request and returns a successful response or a classified error. It follows redirects
// within the API's host, and counts each one against the budget.
func (a *adapter) do(ctx context.Context, r request) (response, error) {
	if a.configErr != nil {
		return response{}, a.configErr
	}
	r.method = cmp.Or(r.method, http.MethodGet)
	link := r.nextURL
	if link == "" {
		link = strings.TrimSuffix(a.baseURL.String()+r.path+"?"+r.query.Encode(), "?")
	}

	target := a.baseURL
	for range maxRedirects + 1 {
		var err error
		target, err = target.Parse(link)
		if err != nil || !a.isAPIHost(target) {
			return response{}, r.errorf(forge.Unavailable, adviceCheckURL,
				"the answer points away from %s, the only host that is sent the token", a.baseURL.Host)
		}

		if err := a.reserveRequest(r); err != nil {
			return response{}, err
		}
		res, err := a.roundTrip(ctx, r, target)
		if err != nil {
			return response{}, err
		}
		if err := a.recordRateLimit(r, res); err != nil {
			return response{}, err
		}
		if res.status/100 == 2 {
			return res, nil
		}

		link = res.header.Get("Location")
		if link == "" || !shouldFollowRedirect(r.method, res.status) {
			return response{}, a.statusError(r, res)
		}
	}
	return response{}, r.errorf(forge.Unavailable, adviceCheckURL, "it was redirected more than %d times", maxRedirects)
}

// isAPIHost reports whether a URL has the API's scheme and host, and so may be sent the token.
func (a *adapter) isAPIHost(u *url.URL) bool {
	return u.Scheme == a.baseURL.Scheme && strings.EqualFold(u.Host, a.baseURL.Host)
}

// shouldFollowRedirect reports whether to repeat a request at its new location. A write is repeated
// only if the status says that it was not carried out.
func shouldFollowRedirect(method string, status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	case http.StatusFound, http.StatusSeeOther:
		return method == http.MethodGet
	}
	return false
}

// roundTrip makes one HTTP request with the credential, and returns the response whatever its status.
func (a *adapter) roundTrip(ctx context.Context, r request, at *url.URL) (response, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, at.String(), bytes.NewReader(r.body))
	if err != nil {
		return response{}, r.networkError(err)
	}

	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "gh-monitor")
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if a.email != "" {
		req.SetBasicAuth(a.email, a.token)
	} else {
		req.Header.Set("Authorization", "Bearer "+a.token)
	}

	got, err := forge.Exchange(a.env.Clock, a.http, req)
	if got.Status == 0 {
		a.logRequest(req, "no reply")
	} else {
		a.logRequest(req, fmt.Sprint(got.Status))
	}

	if errors.Is(err, forge.ErrTooLarge) {
		return response{}, r.errorf(forge.Unavailable, adviceCheckURL, "%w", err)
	}
	if err != nil {
		return response{}, r.networkError(err)
	}
	return response{status: got.Status, header: got.Header, body: got.Body, now: got.Date}, nil
}

func (a *adapter) logRequest(req *http.Request, outcome string) {
	if a.env.Debug == nil {
		return
	}
	a.debugMu.Lock()
	defer a.debugMu.Unlock()
	fmt.Fprintf(a.env.Debug, "bitbucket: %s %s: %s\n", req.Method, a.redact(req.URL.RequestURI()), outcome)
}
