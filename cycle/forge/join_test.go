package forge_test

import (
	"errors"
	"fmt"
	"testing"

	"gh-monitor/cycle/forge"
)

func TestAStatusIsDescribedInPlainWords(t *testing.T) {
	for _, c := range []struct {
		status        forge.HTTPStatus
		message, want string
	}{
		{status: 401, message: "user does not exist", want: "git.test rejected the token: user does not exist"},
		{status: 403, message: `"It is locked"`, want: `git.test denied access: "It is locked"`},
		{status: 404, message: `"Not Found"`, want: "not found on git.test"},
		{status: 404, message: "not found", want: "not found on git.test"},
		{status: 408, want: "git.test timed out"},
		{status: 422, message: `""`, want: "git.test refused the request"},
		{status: 502, want: "git.test had a server error"},
	} {
		if got := c.status.Describe("git.test", c.message); got != c.want {
			t.Errorf("%v with %q: got %q, want %q", c.status, c.message, got, c.want)
		}
	}
}

func TestAnErrorLeadsWithItsCauseAndEndsWithItsRequest(t *testing.T) {
	err := forge.Cannot(forge.NotFound, "check the name", "read o/r#9", "not found on %s", "git.test").WithStatus(404)
	shortened := forge.ReasonOnly(err)
	for got, want := range map[string]string{
		err.Error():                       "cannot read o/r#9: not found on git.test; check the name (HTTP 404)",
		shortened.Error():                 "not found on git.test; check the name (HTTP 404)",
		forge.Failure("repo", err).Detail: "cannot read o/r#9: not found on git.test (HTTP 404)",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if !forge.Is(shortened, forge.NotFound) || forge.StatusOf(shortened) != 404 {
		t.Errorf("%q lost its class or its status", shortened)
	}
}

func TestJoinStatesAFailureOnceAndWrapsEveryError(t *testing.T) {
	down := func(request string) error {
		return &forge.Error{Cause: "no answer", Next: "wait", Request: request}
	}
	second := down("GET version")
	err := forge.Join(forge.Join(down("GET user"), nil), second, fmt.Errorf("a watch: %w", down("GET pulls")))

	if want := "no answer; wait (GET user)\na watch: no answer; wait (GET pulls)"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
	if !errors.Is(err, second) {
		t.Error("the repeated failure is not wrapped")
	}
	if err := forge.Join(nil, nil); err != nil {
		t.Errorf("no errors gave %v", err)
	}
}
