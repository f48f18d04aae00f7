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

// hasStatus reports whether err wraps one of the status codes.
func hasStatus(err error, statuses ...int) bool {
	return slices.Contains(statuses, forge.StatusOf(err))
}

// isDeniedOrMissing reports whether err says that the route is closed to this credential or does not exist.
func isDeniedOrMissing(err error) bool {
	return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone)
}

// errorf returns an error of the form "cannot ACTION: REASON". next is the advice to the user.
func (r request) errorf(class forge.Class, next, format string, args ...any) *forge.Error {
	return forge.Cannot(class, next, r.action, format, args...)
}

// notAPIError returns the error for a response that did not come from the API, such as a proxy's page.
func (r request) notAPIError(status int) error {
	const reason = "the answer did not come from the Bitbucket API"
	return r.errorf(forge.Unavailable, adviceCheckURL, reason).WithStatus(status)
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
	var message string
	if fromAPI {
		message = fmt.Sprintf("%.200q", a.redact(body.Error.Message))
	}
	reason := forge.HTTPStatus(res.status).Describe("Bitbucket", message)

	class, next := forge.Refused, "fix the problem that Bitbucket names, then try again"
	switch {
	case res.status == http.StatusUnauthorized: // often has no body
		class, next = forge.LoginNeeded, adviceSetToken
	case res.status >= 500 || res.status == http.StatusRequestTimeout:
		class, next = forge.Unavailable, "try again later"
	case !fromAPI || res.status < 400 || strings.Contains(string(body.Error.Detail), "no API hosted"):
		return r.notAPIError(res.status)
	case res.status == http.StatusForbidden:
		class = forge.Forbidden
		next = fmt.Sprintf("use an account with %s to the repository and a token with the scope %s",
			r.scope.repoRight, r.scope)
		if missing := missingScopes(body.Error.Detail); missing != "" {
			reason = fmt.Sprintf("the Bitbucket token lacks the scope %.200q", a.redact(missing))
			next = "create a token that has " + r.scope.String()
		}
	case res.status == http.StatusNotFound || res.status == http.StatusGone:
		class, next = forge.NotFound, "check the name, and that the token may see it"
	}
	return r.errorf(class, next, "%s", reason).WithStatus(res.status)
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
	return forge.Redact(text, basic, a.token)
}

// networkError returns the error for a request that got no response. It leaves out the URL.
func (r request) networkError(err error) error {
	var wrapped *url.Error
	if errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	return r.errorf(forge.Unavailable, "check the network and try again", "no answer from Bitbucket: %w", err)
}
