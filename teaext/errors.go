package teaext

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

const (
	// defaultWait is the wait after a 429 that names none, and longestWait bounds one that does.
	defaultWait = time.Minute
	longestWait = time.Hour
	// maxQuoted bounds the bytes of a forge's or tea's own words in an error.
	maxQuoted = 300
)

// isUnreadable reports whether the server will not show a list that a read can do without: it is closed
// to this login, missing, or broken.
func isUnreadable(err error) bool {
	switch forge.StatusOf(err) {
	case http.StatusForbidden, http.StatusNotFound, http.StatusInternalServerError:
		return true
	}
	return false
}

// mustReport reports whether the failure of an optional request must reach the caller, because the
// requests after it would fail too.
func mustReport(ctx context.Context, err error) bool {
	interrupted := err != nil && ctx.Err() != nil
	return interrupted || forge.Is(err, forge.RateLimited, forge.LoginNeeded)
}

// timeoutError is a failure that a deadline caused.
type timeoutError struct{ error }

func (e timeoutError) Unwrap() []error { return []error{e.error, context.DeadlineExceeded} }

// markTimeout makes forge.TimedOut true of err if ctx has passed its deadline. A
// stopped request reports the context's cause, which may be any error.
func markTimeout(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return timeoutError{err}
	}
	return err
}

// networkError returns the error for a request that got no response that could be read.
func (c *client) networkError(login savedLogin, req request, err error) error {
	return &forge.Error{
		Class:   forge.Unavailable,
		Cause:   "no usable answer from " + c.login.Host + ": " + redactAndShorten(err.Error(), login.Token),
		Next:    "check that " + c.login.URL + " can be reached, then try again",
		Request: req.describe(),
		Err:     err,
	}
}

// responseError returns an error that ends with a response's status and its request.
func responseError(class forge.Class, cause, next string, req request, r response) *forge.Error {
	err := forge.Errorf(class, next, "%s", cause).WithStatus(r.status)
	err.Request += " from " + req.describe()
	return err
}

// notAPIError returns the error for a response that did not come from the API, such as a proxy's page.
func (c *client) notAPIError(req request, r response) error {
	cause := "the answer from " + c.login.Host + " did not come from its API"
	next := "check any proxy in front of " + c.login.URL + ", then try again"
	return responseError(forge.Unavailable, cause, next, req, r)
}

// rateLimitError returns a RateLimited error that says when to try again.
func (c *client) rateLimitError(until time.Time) error {
	err := forge.Errorf(forge.RateLimited, "try again after "+until.Format(time.RFC3339),
		"%s is limiting the requests of login %q", c.login.Host, c.login.Name)
	err.RetryAt = until
	return err
}

// statusError returns the error for an unsuccessful response, and starts the wait after a 429. Only the
// status decides the class, because Forgejo translates its messages.
func (c *client) statusError(tea teaProgram, login savedLogin, req request, r response) error {
	message, fromAPI := apiMessage(r.body)
	status := r.status
	isClientError := status/100 == 4 && status != http.StatusRequestTimeout

	class, next := forge.Unavailable, "try again later"
	switch {
	case status == http.StatusTooManyRequests:
		until := c.env.Clock.Now().Add(retryAfter(r.header))
		forge.StoreMemo(c.env.Memo, login.cacheKey("limit"), until)
		return c.rateLimitError(until)
	case status == http.StatusUnauthorized:
		class, next = forge.LoginNeeded, c.adviseRejected(tea, login)
	case status == http.StatusForbidden && (fromAPI || len(r.body) == 0):
		class = forge.Forbidden
		next = fmt.Sprintf("check that login %q has the right to do this, and its token the scopes %s",
			c.login.Name, neededScopes)
	case status == http.StatusLocked:
		class, next = forge.Forbidden, "unarchive the repository"
	case status == http.StatusNotFound && fromAPI:
		class, next = forge.NotFound, fmt.Sprintf("check the name, and that login %q can see it", c.login.Name)
	case status == http.StatusRequestEntityTooLarge:
		class, next = forge.Refused, "send less text"
	case isClientError && fromAPI, status == http.StatusMethodNotAllowed:
		class, next = forge.Refused, "correct the request, or upgrade the forge if it lacks the feature"
	case status < http.StatusInternalServerError:
		return c.notAPIError(req, r)
	}

	message = strings.TrimSuffix(redactAndShorten(message, login.Token), ".")
	reason := forge.HTTPStatus(status).Describe(c.login.Host, message)
	err := responseError(class, reason, next, req, r)
	if subject := req.subject(); class == forge.NotFound && subject != "" {
		err.Reason = reason
		err.Cause = subject + " was " + reason
	}
	return err
}

// apiMessage returns the message of an error response, and whether that is the API's own. A gateway's
// has no "url".
func apiMessage(body []byte) (message string, ok bool) {
	if !gjson.ValidBytes(body) {
		return "", false
	}
	text, docs := gjson.GetBytes(body, "message"), gjson.GetBytes(body, "url")
	return text.Str, text.Exists() && docs.Exists()
}

var rateLimitReset = regexp.MustCompile(`\b(?:t|reset)=(\d+)`)

// retryAfter returns the wait that a 429 asks for. Gitea has no limit of its own, so the headers are a proxy's.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if m := rateLimitReset.FindStringSubmatch(header.Get("RateLimit")); value == "" && m != nil {
		value = m[1]
	}

	wait := defaultWait
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(value); err == nil {
		if now, err := http.ParseTime(header.Get("Date")); err == nil {
			wait = at.Sub(now)
		}
	}
	return min(max(wait, time.Second), longestWait)
}

// redactAndShorten makes text from the forge or from tea fit for an error. It removes the token, since
// Forgejo repeats one that it rejects.
func redactAndShorten(text, token string) string {
	return forge.Excerpt(forge.Redact(text, token), maxQuoted)
}
