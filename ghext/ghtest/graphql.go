package ghtest

import (
	"fmt"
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

// rejectQuery returns the reply to a query that was not run. GitHub sends that with status 200 too.
func rejectQuery(errs ...graphError) *reply { return ok(object{"errors": errs}) }

// timeoutPenalty is the extra points that a query costs when it times out. GitHub does not say how many.
const timeoutPenalty = 10

// graphQLRequest is the body of a request to /graphql.
type graphQLRequest struct {
	Query         string
	OperationName string
	Variables     map[string]any
}

func (c *call) graphQL() *reply {
	if c.server.switches.NoGraphQL {
		return errorReply(http.StatusForbidden, "This GraphQL query is not enabled for this session.")
	}
	if c.actor == nil {
		return loginRequired()
	}
	return withBody((*call).runQuery)(c)
}

// runQuery parses a GraphQL request, checks it against the limits, charges for it and executes it.
func (c *call) runQuery(in graphQLRequest) *reply {
	switches := c.server.switches
	if message := c.primaryLimitMessage(GraphQL); message != "" {
		errorType := ifElse(switches.ShortLimitType, "RATE_LIMIT", "RATE_LIMITED")
		return rejectQuery(graphError{Type: errorType, Message: message})
	}

	document, err := parser.ParseQuery(&ast.Source{Input: in.Query})
	if err != nil {
		return rejectQuery(graphError{Message: "Parse error: " + err.Error()})
	}
	operation := document.Operations.ForName(in.OperationName)
	if operation == nil {
		return rejectQuery(graphError{Message: "No operation named \"" + in.OperationName + "\""})
	}

	isMutation := operation.Operation == ast.Mutation
	weight := requestWeight{endpoint: "graphql", perMinute: 2000, isWrite: isMutation, createsContent: isMutation}
	if message := c.secondaryLimitMessage(weight); message != "" {
		if switches.GraphQLThrottleIs200 {
			return rejectQuery(graphError{Message: message})
		}
		return errorReply(http.StatusForbidden, message)
	}

	q := &query{
		call:        c,
		document:    document,
		variables:   args{},
		pullsRead:   map[*item]bool{},
		mergeStates: map[*item]mergeState{},
	}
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
	return q.execute(operation)
}

// execute resolves an operation that has passed every check, and returns the reply.
func (q *query) execute(operation *ast.OperationDefinition) *reply {
	var root node
	if operation.Operation == ast.Mutation {
		q.asOf = endOfTime
		root = q.mutationRoot()
	} else {
		q.asOf = q.server.now()
		root = q.queryRoot()
	}
	data := q.resolveObject(root, operation.SelectionSet, nil)

	switch {
	case q.exceedsMaxBatch() && !q.server.switches.PartialBatch:
		q.charge(GraphQL, timeoutPenalty)
		timeout := graphError{Message: "Something went wrong while executing your query. " +
			"This may be the result of a timeout, or it could be a GitHub bug."}
		return jsonReply(http.StatusBadGateway, object{"data": nil, "errors": []graphError{timeout}})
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

// bindVariables gives each of the operation's variables its value from the request, or else its default.
func (q *query) bindVariables(operation *ast.OperationDefinition, given map[string]any) {
	for _, v := range operation.VariableDefinitions {
		value, found := given[v.Variable]
		if !found {
			value, _ = v.DefaultValue.Value(nil)
		}
		if value == nil && v.Type.NonNull {
			message := fmt.Sprintf("Variable $%s of type %s was provided invalid value", v.Variable, v.Type)
			q.addError(graphError{Message: message}, nil)
		}
		q.variables[v.Variable] = value
	}
}
