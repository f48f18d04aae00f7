package ghtest

import (
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// graphError is an entry of a reply's errors. A field that resolves to one is null.
type graphError struct {
	Type    string `json:"type,omitempty"`
	Path    []any  `json:"path,omitempty"`
	Message string `json:"message"`
}

// rejectQuery answers a query that was not run. That too is a 200.
func rejectQuery(errs ...graphError) *reply { return ok(object{"errors": errs}) }

// timeoutPenalty stands for the extra points that a time-out costs. GitHub does
// not say how many.
const timeoutPenalty = 10

func (c *call) graphQL() *reply {
	if c.server.switches.NoGraphQL {
		return errorReply(http.StatusForbidden, "This GraphQL query is not enabled for this session.")
	}
	if c.actor == nil {
		return loginRequired()
	}
	return withBody((*call).runQuery)(c)
}

func (c *call) runQuery(in struct {
	Query, OperationName string
	Variables            map[string]any
}) *reply {
	if message := c.primaryLimitMessage(GraphQL); message != "" {
		return rejectQuery(graphError{Type: ifElse(c.server.switches.ShortLimitType, "RATE_LIMIT", "RATE_LIMITED"), Message: message})
	}
	document, err := parser.ParseQuery(&ast.Source{Input: in.Query})
	if err != nil {
		return rejectQuery(graphError{Message: "Parse error: " + err.Error()})
	}
	operation := document.Operations.ForName(in.OperationName)
	if operation == nil {
		return rejectQuery(graphError{Message: "No operation named \"" + in.OperationName + "\""})
	}
	mutation := operation.Operation == ast.Mutation
	if message := c.secondaryLimitMessage("graphql", 2000, mutation, mutation); message != "" {
		return ifElse(c.server.switches.GraphQLThrottleIs200, rejectQuery(graphError{Message: message}), errorReply(http.StatusForbidden, message))
	}
	q := &query{call: c, document: document, variables: args{}, pullsRead: map[*item]bool{}, mergeStates: map[*item][2]string{}}
	q.bindVariables(operation, in.Variables)
	q.checkQuery(operation, in.Variables)
	q.checkAvailable(in.Query)
	if q.errors == nil {
		q.computeCost(operation.SelectionSet)
	}
	if q.errors != nil {
		c.charge(GraphQL, 1)
		return rejectQuery(q.errors...)
	}
	c.charge(GraphQL, q.cost)
	c.asOf = ifElse(mutation, endOfTime, c.server.now())
	data := q.resolveObject(ifElse(mutation, q.mutationRoot, q.queryRoot)(), operation.SelectionSet, nil)
	switch {
	case q.exceedsMaxBatch() && !c.server.switches.PartialBatch:
		c.charge(GraphQL, timeoutPenalty)
		return jsonReply(http.StatusBadGateway, object{"data": nil, "errors": []graphError{{
			Message: "Something went wrong while executing your query. This may be the result of a timeout, or it could be a GitHub bug.",
		}}})
	case q.errors != nil:
		return ok(object{"data": data, "errors": q.errors})
	}
	return ok(object{"data": data})
}

// checkAvailable rejects a query that names a field which this server lacks, or which
// needs a scope that the token lacks. GitHub does so before it looks at any data.
func (q *query) checkAvailable(text string) {
	names := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	for _, field := range strings.Fields(q.server.switches.UnknownFields) {
		if slices.Contains(names, field) {
			q.addError(graphError{Message: "Field '" + field + "' doesn't exist on type 'Node'"}, nil)
		}
	}
	if slices.Contains(names, "combinedSlug") && !q.token.hasAnyScope("read:org") {
		q.addError(graphError{
			Type:    "INSUFFICIENT_SCOPES",
			Message: "The 'combinedSlug' field requires one of the following scopes: ['read:org']",
		}, nil)
	}
}

func (q *query) exceedsMaxBatch() bool {
	return q.server.switches.MaxBatch > 0 && len(q.pullsRead) > q.server.switches.MaxBatch
}

func (q *query) bindVariables(operation *ast.OperationDefinition, given map[string]any) {
	for _, v := range operation.VariableDefinitions {
		value, found := given[v.Variable]
		if !found {
			value, _ = v.DefaultValue.Value(nil)
		}
		if value == nil && v.Type.NonNull {
			q.addError(graphError{Message: "Variable $" + v.Variable + " of type " + v.Type.String() + " was provided invalid value"}, nil)
		}
		q.variables[v.Variable] = value
	}
}
