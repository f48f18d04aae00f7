package ghext

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

// Advice to the user that several errors share.
const (
	adviceTryLater    = "try again later"
	adviceCheckProxy  = "check for a proxy or a sign-in page in the way, and try again"
	adviceCheckAccess = "check the name, and that this login can read it"
	adviceCheckRights = "check this login's rights with `gh monitor doctor`"
)

// notFromAPI is the reason given for a response such as a proxy's page.
const notFromAPI = "the answer did not come from the GitHub API"

// statusError returns nil for a success, a redirect or an expected 304, and otherwise an error of the
// right class. The status counts only if the body is the API's own JSON, because a proxy's 404 must not
// end a watch.
func (a *adapter) statusError(req request, r response, cred credential) error {
	switch {
	case r.notModified() && req.etag != "", r.redirected(), r.status == http.StatusNoContent:
		return nil
	case r.status >= http.StatusInternalServerError:
		reason := forge.HTTPStatus(r.status).Describe(a.host, "")
		return forge.Cannot(forge.Unavailable, adviceTryLater, req.action, "%s", reason).WithStatus(r.status)
	case !gjson.ValidBytes(r.body):
		return notAPIError(req, r)
	case r.status/100 == 2:
		return nil
	case r.notModified() || r.message() == "":
		return notAPIError(req, r)
	}

	class, next := forge.Refused, "correct the request and try again"
	switch r.status {
	case http.StatusUnauthorized:
		class, next = forge.LoginNeeded, a.loginAdvice()
	case http.StatusForbidden, http.StatusUnavailableForLegalReasons:
		class, next = forge.Forbidden, forbiddenAdvice(r.header)
	case http.StatusNotFound, http.StatusGone:
		class, next = forge.NotFound, adviceCheckAccess
	case http.StatusRequestTimeout:
		class, next = forge.Unavailable, adviceTryLater
	}

	reason := forge.HTTPStatus(r.status).Describe(a.host, fmt.Sprintf("%.300q", r.redactedMessage(cred)))
	return forge.Cannot(class, next, req.action, "%s", reason).WithStatus(r.status)
}

// redactedMessage returns the message without the token, which a proxy may echo.
func (r response) redactedMessage(cred credential) string {
	return forge.Redact(r.message(), cred.token)
}

// message returns the API's description of an error, with the details of a 422.
func (r response) message() string {
	message := gjson.GetBytes(r.body, "message").Str
	for _, detail := range gjson.GetBytes(r.body, "errors").Array() {
		if text := detail.Str + detail.Get("message").Str; text != "" {
			message = strings.TrimPrefix(message+": "+text, ": ")
		}
	}
	return message
}

// forbiddenAdvice returns the advice for a 403, as specific as its headers allow.
func forbiddenAdvice(header http.Header) string {
	if header.Get("X-GitHub-SSO") != "" {
		return "authorize the token for the organization's single sign-on"
	}
	if needs := header.Get("X-Accepted-GitHub-Permissions"); needs != "" {
		return adviceCheckRights + " (a fine-grained or App token needs " + needs +
			"; a job token gets that from `permissions:` in its workflow)"
	}
	return adviceCheckRights
}

// notAPIError returns the error for a response that did not come from the API, such as a proxy's page.
func notAPIError(req request, r response) error {
	return forge.Cannot(forge.Unavailable, adviceCheckProxy, req.action, notFromAPI).WithStatus(r.status)
}

// networkError returns the error for a request that got no response.
func (a *adapter) networkError(err error) error {
	// The URL is left out because that of a log is signed.
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return forge.Errorf(forge.Unavailable, "check the connection and try again", "no answer from %s: %w", a.host, err)
}

// ignoreNoAccess returns nil for an error that only says that this login cannot see something, and any
// other error unchanged.
func ignoreNoAccess(err error) error {
	if forge.Is(err, forge.NotFound, forge.Forbidden) {
		return nil
	}
	return err
}
