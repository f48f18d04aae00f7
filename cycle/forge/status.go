package forge

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
)

// HTTPStatus is the status code of a response, as the underlying error of an Error.
type HTTPStatus int

func (s HTTPStatus) Error() string { return "HTTP " + strconv.Itoa(int(s)) }

// StatusOf returns the HTTPStatus that err wraps, or zero.
func StatusOf(err error) int {
	status, _ := errors.AsType[HTTPStatus](err)
	return int(status)
}

// Describe says in plain words what an unsuccessful status from a host means. It adds the forge's own
// message, which may be in quotes, unless that is empty or only names the status.
func (s HTTPStatus) Describe(host, message string) string {
	var cause string
	switch {
	case s == http.StatusUnauthorized:
		cause = host + " rejected the token"
	case s == http.StatusForbidden:
		cause = host + " denied access"
	case s == http.StatusNotFound, s == http.StatusGone:
		cause = "not found on " + host
	case s == http.StatusRequestTimeout:
		cause = host + " timed out"
	case s >= http.StatusInternalServerError:
		cause = host + " had a server error"
	default:
		cause = host + " refused the request"
	}

	unquoted := strings.Trim(message, `"`)
	if unquoted == "" || strings.EqualFold(unquoted, http.StatusText(int(s))) {
		return cause
	}
	return cause + ": " + message
}

// WithStatus records the status of the response that caused the error, for the end of its text and for
// StatusOf. It returns e.
func (e *Error) WithStatus(status int) *Error {
	e.Err = HTTPStatus(status)
	e.Request = e.Err.Error()
	return e
}
