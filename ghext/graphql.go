package ghext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// errTooHeavy marks a query that GitHub gave up on. A smaller one may succeed.
var errTooHeavy = errors.New("the query failed or timed out")

// variables are the values of a GraphQL query's parameters.
type variables map[string]any

// buildQuery returns the text of a named query with the given parameters and top-level selections.
func buildQuery(name string, params, roots []string) string {
	return fmt.Sprintf("query %s(%s) {\n%s\n}", name, strings.Join(params, ", "), strings.Join(roots, "\n"))
}

// graphQLError is an entry in the errors of a GraphQL response. With a path, it concerns only that part
// of the data.
type graphQLError struct {
	Type    string
	Message string
	Path    []json.RawMessage
}

// toError converts the error to one of the right class.
func (f graphQLError) toError(action string) error {
	class, next := forge.Unavailable, adviceTryLater
	switch {
	case f.notFound():
		class, next = forge.NotFound, adviceCheckAccess
	case f.forbidden():
		class, next = forge.Forbidden, adviceCheckRights
	case f.unknownToSchema():
		class, next = forge.Refused, "this needs a newer GitHub Enterprise Server"
	}
	return forge.Cannot(class, next, action, "GitHub answered %.300q", f.Message)
}

func (f graphQLError) notFound() bool { return f.Type == "NOT_FOUND" }

func (f graphQLError) forbidden() bool {
	return f.Type == "FORBIDDEN" || f.Type == "INSUFFICIENT_SCOPES"
}

// unknownToSchema reports whether the query names a field, type or value that the server lacks.
func (f graphQLError) unknownToSchema() bool {
	phrases := []string{"doesn't exist on type", "No such type", "has an invalid value"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(f.Message, phrase) })
}

// tooHeavy reports whether GitHub gave up on the query because of its size or duration.
func (f graphQLError) tooHeavy() bool {
	return f.Type == "RESOURCE_LIMITS_EXCEEDED" || f.Type == "MAX_NODE_LIMIT_EXCEEDED" ||
		strings.Contains(strings.ToLower(f.Message), "timeout")
}

// pathElements returns the path as strings, list indexes included.
func (f graphQLError) pathElements() []string {
	steps := make([]string, len(f.Path))
	for i, step := range f.Path {
		steps[i] = strings.Trim(string(step), `"`)
	}
	return steps
}

// graphQLResponse is the response to a query. Each error may have left a null in the data.
type graphQLResponse[T any] struct {
	Data   *T
	Errors []graphQLError
	now    time.Time
}

// rawRepository is the data of a query whose repository has aliased fields, which are decoded one by one.
type rawRepository struct{ Repository json.RawMessage }

// queryPartial sends a query, and fails only if the request as a whole did. Errors in parts of the data
// are left for the caller.
func queryPartial[T any](
	ctx context.Context, a *adapter, action, text string, vars variables,
) (graphQLResponse[T], error) {
	body := struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables,omitempty"`
	}{Query: text, Variables: vars}
	req := request{action: action, method: http.MethodPost, graphQL: true, body: body}
	tooHeavy := forge.Cannot(forge.Unavailable, adviceTryLater, action, "%w on %s", errTooHeavy, a.host)
	r, err := a.send(ctx, req)
	switch {
	case r.status == http.StatusBadGateway || r.status == http.StatusGatewayTimeout:
		return graphQLResponse[T]{}, tooHeavy
	case r.redirected() || forge.Is(err, forge.NotFound):
		// GraphQL reports what is missing inside a 200.
		return graphQLResponse[T]{}, notAPIError(req, r)
	case err != nil:
		return graphQLResponse[T]{}, err
	}

	got, err := decode[graphQLResponse[T]](req, r)
	if err != nil {
		return got, err
	}

	got.now = r.began
	if slices.ContainsFunc(got.Errors, graphQLError.tooHeavy) {
		return got, tooHeavy
	}

	for _, f := range got.Errors {
		if got.Data == nil || len(f.Path) == 0 {
			return got, f.toError(action)
		}
	}
	if got.Data == nil {
		return got, notAPIError(req, r)
	}
	return got, nil
}

// queryData sends a query and returns its data. It fails on any GraphQL error that tolerate, which may
// be nil, does not accept.
func queryData[T any](
	ctx context.Context, a *adapter, action, text string, vars variables, tolerate func(graphQLError) bool,
) (T, error) {
	var none T
	got, err := queryPartial[T](ctx, a, action, text, vars)
	if err != nil {
		return none, err
	}
	if err := firstError(action, got.Errors, tolerate); err != nil {
		return none, err
	}
	return *got.Data, nil
}

// firstError returns the first error that tolerate, which may be nil, does not accept.
func firstError(action string, errs []graphQLError, tolerate func(graphQLError) bool) error {
	for _, f := range errs {
		if tolerate == nil || !tolerate(f) {
			return f.toError(action)
		}
	}
	return nil
}
