package ghext

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"gh-monitor/cycle/forge"
)

// request is one call to the API.
type request struct {
	action string // completes "cannot …"
	method string // empty is GET
	path   string // below the REST root, or below the repository for sendToRepo
	body   any
	etag   string
	// graphQL sends the request to that endpoint, which has its own quota.
	graphQL bool
	// download expects a 302 to a file, and leaves it to the caller to follow.
	download bool
	// mayBeDisabled marks a route that a repository can turn off. Its 404 may come in
	// every cycle, so no request is spent on explaining it.
	mayBeDisabled bool
}

// isDownloadRedirect reports whether r is the redirect to a file that the request expects.
func (req request) isDownloadRedirect(r response) bool {
	return req.download && r.status == http.StatusFound
}

// response is an HTTP response, read whole.
type response struct {
	status int
	header http.Header
	body   []byte
	date   time.Time // the forge's clock when it answered
	began  time.Time // the forge's clock when the request was sent
}

func (r response) notModified() bool { return r.status == http.StatusNotModified }

func (r response) redirected() bool { return r.status/100 == 3 && !r.notModified() }

// send makes a request. After a 401 it looks for a newer token, and tries once more if there is one. A
// redirect is not an error, and is not followed. A failed request returns its response along with the
// error.
func (a *adapter) send(ctx context.Context, req request) (response, error) {
	done, err := a.acquireRequestSlot(ctx)
	if err != nil {
		return response{}, err
	}

	defer done()
	cred, err := a.credential(ctx, "")
	if err != nil {
		return response{}, err
	}

	r, err := a.sendOnce(ctx, cred, req)
	if r.status == http.StatusUnauthorized {
		if fresh, lookUpErr := a.credential(ctx, cred.token); lookUpErr == nil && fresh != cred {
			return a.sendOnce(ctx, fresh, req)
		}
	}
	return r, err
}

// acquireRequestSlot waits until no other request is under way. The caller must call done after its own.
func (a *adapter) acquireRequestSlot(ctx context.Context) (done func(), err error) {
	select {
	case a.requestSlot <- struct{}{}:
		return func() { <-a.requestSlot }, nil
	case <-ctx.Done():
		return nil, a.networkError(ctx.Err())
	}
}

// sendOnce makes one request with a credential, unless a rate limit or a refusal is known to be in
// effect. It records what the response says about those.
func (a *adapter) sendOnce(ctx context.Context, cred credential, req request) (response, error) {
	e, err := a.endpoint()
	if err != nil {
		return response{}, err
	}

	var target string
	var limiter rateLimiter
	if req.graphQL {
		target = e.graphQL
		limiter = a.rateLimiter(cred, graphQLResource)
		err = a.checkGraphQL(cred, req.action)
	} else {
		target = e.rest + req.path
		limiter = a.rateLimiter(cred, coreResource)
		err = limiter.check()
	}
	if err != nil {
		return response{}, err
	}

	out, err := req.build(ctx, target, cred.token)
	if err != nil {
		return response{}, forge.Cannot(forge.Refused, "check the names given", req.action, "%w", err)
	}
	r, err := a.roundTrip(e, out)
	if err != nil {
		return response{}, err
	}

	if err := limiter.record(r); err != nil {
		return r, err
	}
	if !req.graphQL {
		a.recordRESTResponse(cred, r)
	} else if err := a.recordRefusal(cred, req.action, r); err != nil {
		return r, err
	}
	return r, a.statusError(req, r, cred)
}

// build returns the HTTP request, with its body and headers.
func (req request) build(ctx context.Context, target, token string) (*http.Request, error) {
	var body bytes.Buffer
	if req.body != nil {
		if err := json.NewEncoder(&body).Encode(req.body); err != nil {
			return nil, err
		}
	}

	out, err := http.NewRequestWithContext(ctx, req.method, target, &body)
	if err != nil {
		return nil, err
	}

	out.Header.Set("Authorization", "token "+token)
	out.Header.Set("User-Agent", "gh-monitor")
	out.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	out.Header.Set("Accept", "application/vnd.github+json")
	if req.graphQL {
		// Older Enterprise Servers keep mergeStateStatus behind this preview.
		out.Header.Set("Accept", "application/vnd.github.merge-info-preview+json")
	}
	if req.body != nil {
		out.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	if req.etag != "" {
		out.Header.Set("If-None-Match", req.etag)
	}
	return out, nil
}

// roundTrip sends an HTTP request, and returns the response whatever its status.
func (a *adapter) roundTrip(e endpoint, out *http.Request) (response, error) {
	got, err := forge.Exchange(a.env.Clock, e.client, out)
	if got.Status == 0 {
		a.logRequest(out.Method, out.URL, "no answer")
	} else {
		a.logRequest(out.Method, out.URL, fmt.Sprint(got.Status, " ", http.StatusText(got.Status)))
	}

	if errors.Is(err, forge.ErrTooLarge) {
		return response{}, forge.Errorf(forge.Unavailable, adviceCheckProxy,
			"%s sent an answer of over %d MiB", a.host, forge.MaxResponse>>20)
	}
	if err != nil {
		return response{}, a.networkError(err)
	}
	return response{status: got.Status, header: got.Header, body: got.Body, date: got.Date, began: got.Began}, nil
}

func (a *adapter) logRequest(method string, u *url.URL, outcome string) {
	if a.env.Debug != nil {
		fmt.Fprintf(a.env.Debug, "%s %s: %s\n", method, u, outcome)
	}
}

// decode decodes a response's JSON. It rejects a bare null, which would otherwise look like an empty list.
func decode[T any](req request, r response) (T, error) {
	var value T
	err := json.Unmarshal(r.body, &value)
	if err != nil || bytes.HasPrefix(bytes.TrimSpace(r.body), []byte("null")) {
		return value, notAPIError(req, r)
	}
	return value, nil
}
