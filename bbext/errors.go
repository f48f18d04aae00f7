package bbext

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

const (
	adviceSetToken = "set BITBUCKET_TOKEN to an access token, " +
		"or to an API token with scopes and BITBUCKET_EMAIL to its Atlassian address"
	adviceCheckURL = "check BITBUCKET_API_URL and any proxy, then try again"
)

// scope is the permission that a request needs. The two kinds of token have different names for it.
type scope struct {
	apiToken    string // its name for an API token
	accessToken string // its name for an access token
	repoRight   string // what the account must be allowed in the repository
}

var (
	scopeUser       = scope{apiToken: "read:user:bitbucket", accessToken: "account", repoRight: "read access"}
	scopeRepository = scope{apiToken: "read:repository:bitbucket", accessToken: "repository", repoRight: "read access"}
	scopePulls      = scope{
		apiToken:    "read:pullrequest:bitbucket",
		accessToken: "pullrequest",
		repoRight:   "read access",
	}
	scopePipelines  = scope{apiToken: "read:pipeline:bitbucket", accessToken: "pipeline", repoRight: "read access"}
	scopeListHooks  = scope{apiToken: "read:webhook:bitbucket", accessToken: "webhook", repoRight: "admin rights"}
	scopeRemoveHook = scope{apiToken: "delete:webhook:bitbucket", accessToken: "webhook", repoRight: "admin rights"}
	scopeAddHook    = scope{
		apiToken: "read:webhook:bitbucket, write:webhook:bitbucket " +
			"and the read scopes of repositories and pull requests",
		accessToken: "webhook, pullrequest",
		repoRight:   "admin rights",
	}
)

func (s scope) String() string {
	return fmt.Sprintf("%s (for an access token: %s)", s.apiToken, s.accessToken)
}

// httpStatus is a status code that is wrapped in an error, so that the caller of an optional route can
// tell a refusal from other failures.
type httpStatus int

func (s httpStatus) Error() string { return fmt.Sprintf("HTTP %d", int(s)) }

// hasStatus reports whether err wraps one of the status codes.
func hasStatus(err error, statuses ...httpStatus) bool {
	var s httpStatus
	return errors.As(err, &s) && slices.Contains(statuses, s)
}

// isDeniedOrMissing reports whether err says that the route is closed to this credential or does not exist.
func isDeniedOrMissing(err error) bool {
	return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone)
}

// errorf returns an error of the form "cannot ACTION on Bitbucket: CAUSE". next is the advice to the user.
func (r request) errorf(class forge.Class, next, format string, args ...any) *forge.Error {
	return forge.Errorf(class, next, "cannot %s on Bitbucket: %w", r.action, fmt.Errorf(format, args...))
}

// notAPIError returns the error for a response that did not come from the API, such as a proxy's page.
func (r request) notAPIError(status int) error {
	return r.errorf(forge.Unavailable, adviceCheckURL, "the reply (%w) is not the API's", httpStatus(status))
}

// apiError is the body of the API's error responses.
type apiError struct {
	Type  string `json:"type"`
	Error struct {
		Message string `json:"message"`
		// Detail is prose, or the granted and required scopes.
		Detail json.RawMessage `json:"detail"`
	} `json:"error"`
}

// statusError returns the error for an unsuccessful response. Forbidden and NotFound end watches, so
// they are returned only if the body shows that the API itself answered.
func (a *adapter) statusError(r request, res response) error {
	var body apiError
	decodeErr := json.Unmarshal(res.body, &body)
	fromAPI := decodeErr == nil && (body.Type == "error" || body.Error.Message != "")
	cause := error(httpStatus(res.status))
	if fromAPI {
		cause = fmt.Errorf("%w %.200q", cause, a.redact(body.Error.Message))
	}

	switch {
	case res.status == http.StatusUnauthorized: // often has no body
		return r.errorf(forge.LoginNeeded, adviceSetToken, "the token was rejected (%w)", cause)
	case res.status >= 500 || res.status == http.StatusRequestTimeout:
		return r.errorf(forge.Unavailable, "try again later", "%w", cause)
	case !fromAPI || res.status < 400 || strings.Contains(string(body.Error.Detail), "no API hosted"):
		return r.notAPIError(res.status)
	case res.status == http.StatusForbidden:
		if missing := missingScopes(body.Error.Detail); missing != "" {
			return r.errorf(forge.Forbidden, "create a token that has "+r.scope.String(),
				"the token lacks the scope %.200q (%w)", a.redact(missing), httpStatus(res.status))
		}
		advice := fmt.Sprintf("use an account with %s to the repository and a token with the scope %s",
			r.scope.repoRight, r.scope)
		return r.errorf(forge.Forbidden, advice, "%w", cause)
	case res.status == http.StatusNotFound || res.status == http.StatusGone:
		return r.errorf(forge.NotFound, "check the name, and that the token may see it",
			"it is deleted or hidden (%w)", cause)
	}
	return r.errorf(forge.Refused, "correct what it names and try again", "%w", cause)
}

// missingScopes lists the scopes that the detail of a 403 names as required but not as granted.
func missingScopes(detail []byte) string {
	granted := gjson.GetBytes(detail, "granted").Array()
	var missing []string
	for _, want := range gjson.GetBytes(detail, "required").Array() {
		if !slices.ContainsFunc(granted, func(has gjson.Result) bool { return has.Str == want.Str }) {
			missing = append(missing, want.Str)
		}
	}
	return strings.Join(missing, ", ")
}

// redact removes the credential from text, in case a server has echoed it.
func (a *adapter) redact(text string) string {
	basic := base64.StdEncoding.EncodeToString([]byte(a.email + ":" + a.token))
	return strings.NewReplacer(basic, "[token]", a.token, "[token]").Replace(text)
}

// networkError returns the error for a request that got no response. It leaves out the URL.
func (r request) networkError(err error) error {
	var wrapped *url.Error
	if errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	return r.errorf(forge.Unavailable, "check the network and try again", "%w", err)
}
