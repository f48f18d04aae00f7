package teaext

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"gh-monitor/cycle/forge"
)

// response is an HTTP response, whether it came through tea or directly.
type response struct {
	status int
	header http.Header
	body   []byte
	began  time.Time // the forge's clock when the request was sent
}

// send makes a request once, and fails unless the forge answers with success. It makes none while a
// rate limit lasts.
func (c *client) send(ctx context.Context, req request) (response, error) {
	login, err := c.credential()
	if err != nil {
		return response{}, err
	}

	tea, err := c.findTea(ctx)
	if err != nil {
		return response{}, err
	}

	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return response{}, c.networkError(login, req, ctx.Err())
	}
	start := c.env.Clock.Now()
	until := forge.LoadMemo[time.Time](c.env.Memo, login.cacheKey("limit"))
	if forge.InFuture(until, start, longestWait) {
		return response{}, c.rateLimitError(until)
	}

	r, err := c.roundTrip(ctx, tea, login, req)
	if err != nil {
		return response{}, err
	}
	if r.status/100 != 2 {
		return r, c.statusError(tea, login, req, r)
	}

	date, err := http.ParseTime(r.header.Get("Date"))
	if err != nil {
		return r, c.notAPIError(req, r)
	}
	r.began = forge.RequestBegan(date, c.env.Clock.Now().Sub(start))
	return r, nil
}

// roundTrip sends a request through tea if this tea can carry it intact, and otherwise directly. It
// returns the response whatever its status.
func (c *client) roundTrip(ctx context.Context, tea teaProgram, login savedLogin, req request) (r response, err error) {
	body, err := asciiJSON(req.payload)
	if err != nil {
		return response{}, forge.Errorf(forge.Refused, "report this as a bug",
			"cannot encode %s: %w", req.describe(), err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.opts.Timeout, fmt.Errorf("timed out after %s", c.opts.Timeout))
	defer cancel()

	route := "tea"
	args, stdin, teaCanSend := teaArgs(tea.support, login.Name, req, body)
	switch {
	case teaCanSend:
		var out teaOutput
		out, err = c.runTea(ctx, tea.path, args, stdin)
		if err == nil {
			r, err = parseReply(out)
		}
	case login.Token == "":
		return response{}, forge.Errorf(forge.Refused, "upgrade tea, or "+c.adviseNewToken(login),
			"this tea cannot send %s, and its login %q holds no token to send it without tea",
			req.describe(), login.Name)
	default:
		route = "direct"
		r, err = c.sendDirect(ctx, login, req, body)
	}

	c.logRequest(req, route, r.status)
	if err != nil {
		return response{}, c.networkError(login, req, markTimeout(ctx, err))
	}
	return r, nil
}

func (c *client) logRequest(req request, route string, status int) {
	if c.env.Debug == nil {
		return
	}
	c.debugMu.Lock()
	defer c.debugMu.Unlock()
	fmt.Fprintf(c.env.Debug, "%s %s/api/v1/%s (%s): %d\n", req.method, c.login.URL, req.endpoint(), route, status)
}

// responseBody is a decoded response. valid reports whether it has the fields that the API always
// sends, which tells it from any other JSON.
type responseBody interface{ valid() bool }

// fetch sends req and decodes the object that it answers with.
func fetch[T responseBody](ctx context.Context, c *client, req request) (T, response, error) {
	var value, zero T
	r, err := c.send(ctx, req)
	if err != nil {
		return zero, r, err
	}
	if err := json.Unmarshal(r.body, &value); err != nil || !value.valid() {
		return zero, r, c.notAPIError(req, r)
	}
	return value, r, nil
}

// sendDelete sends a DELETE, which must be answered with a 204.
func (c *client) sendDelete(ctx context.Context, req request) error {
	r, err := c.send(ctx, req)
	if err == nil && r.status != http.StatusNoContent {
		return c.notAPIError(req, r)
	}
	return err
}
