package bbext

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

const (
	setToken   = "set BITBUCKET_TOKEN to an access token, or to an API token with scopes and BITBUCKET_EMAIL to its Atlassian address"
	checkRoute = "check BITBUCKET_API_URL and any proxy, then try again"
)

// scope is a permission under its name for API tokens and for access tokens, and
// the right on the repository that goes with it.
type scope struct{ api, access, right string }

var (
	scopeUser       = scope{"read:user:bitbucket", "account", "read access"}
	scopeRepository = scope{"read:repository:bitbucket", "repository", "read access"}
	scopePulls      = scope{"read:pullrequest:bitbucket", "pullrequest", "read access"}
	scopePipelines  = scope{"read:pipeline:bitbucket", "pipeline", "read access"}
	scopeListHooks  = scope{"read:webhook:bitbucket", "webhook", "admin rights"}
	scopeAddHook    = scope{"read:webhook:bitbucket, write:webhook:bitbucket and the read scopes of repositories and pull requests", "webhook, pullrequest", "admin rights"}
	scopeRemoveHook = scope{"delete:webhook:bitbucket", "webhook", "admin rights"}
)

func (s scope) String() string { return fmt.Sprintf("%s (for an access token: %s)", s.api, s.access) }

// httpStatus rides in an error, for the routes whose refusal means "unknown".
type httpStatus int

func (s httpStatus) Error() string { return fmt.Sprintf("HTTP %d", int(s)) }

func hasStatus(err error, statuses ...httpStatus) bool {
	var s httpStatus
	return errors.As(err, &s) && slices.Contains(statuses, s)
}

// withheld reports whether a route is closed to this credential or not there.
func withheld(err error) bool {
	return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone)
}

func (r request) fail(class forge.Class, next, format string, args ...any) *forge.Error {
	return forge.Errorf(class, next, "cannot %s on Bitbucket: %w", r.what, fmt.Errorf(format, args...))
}

func (r request) foreign(status int) error {
	return r.fail(forge.Unavailable, checkRoute, "the reply (%w) is not the API's", httpStatus(status))
}

type apiError struct {
	Type  string `json:"type"`
	Error struct {
		Message string `json:"message"`
		// Detail is prose, or the granted and required scopes.
		Detail json.RawMessage `json:"detail"`
	} `json:"error"`
}

// classify turns a refusal into an error. Forbidden and NotFound end watches, so
// they are given only on the API's own word.
func (a *adapter) classify(r request, res response) error {
	var e apiError
	ours := json.Unmarshal(res.body, &e) == nil && (e.Type == "error" || e.Error.Message != "")
	said := error(httpStatus(res.status))
	if ours {
		said = fmt.Errorf("%w %.200q", said, a.redact(e.Error.Message))
	}
	switch {
	case res.status == http.StatusUnauthorized: // often has no body
		return r.fail(forge.LoginNeeded, setToken, "the token was rejected (%w)", said)
	case res.status >= 500 || res.status == http.StatusRequestTimeout:
		return r.fail(forge.Unavailable, "try again later", "%w", said)
	case !ours || res.status < 400 || strings.Contains(string(e.Error.Detail), "no API hosted"):
		return r.foreign(res.status)
	case res.status == http.StatusForbidden:
		if lacks := missingScopes(e.Error.Detail); lacks != "" {
			return r.fail(forge.Forbidden, "create a token that has "+r.needs.String(),
				"the token lacks the scope %.200q (%w)", a.redact(lacks), httpStatus(res.status))
		}
		return r.fail(forge.Forbidden, fmt.Sprintf("use an account with %s to the repository and a token with the scope %s", r.needs.right, r.needs), "%w", said)
	case res.status == http.StatusNotFound || res.status == http.StatusGone:
		return r.fail(forge.NotFound, "check the name, and that the token may see it", "it is deleted or hidden (%w)", said)
	}
	return r.fail(forge.Refused, "correct what it names and try again", "%w", said)
}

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

// redact takes the credential out of text that a server may have echoed it in.
func (a *adapter) redact(text string) string {
	basic := base64.StdEncoding.EncodeToString([]byte(a.email + ":" + a.token))
	return strings.NewReplacer(basic, "[token]", a.token, "[token]").Replace(text)
}
