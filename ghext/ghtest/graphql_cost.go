package ghtest

import (
	"fmt"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

const (
	maxPage  = 100
	maxNodes = 500_000
	maxDepth = 50
)

// computeCost sets the query's cost by GitHub's formula: each connection counts as one request for every possible
// parent, and a hundred requests make a point. It also enforces the limits on paging.
func (q *query) computeCost(set ast.SelectionSet) {
	requests := q.countRequests(set, 1, nil)
	q.cost = max((requests+50)/100, 1) + q.server.switches.ExtraCost
	if q.nodeCount > maxNodes {
		message := fmt.Sprintf(
			"This query requests up to %d possible nodes which exceeds the maximum limit of 500,000.", q.nodeCount)
		q.addError(graphError{Type: "MAX_NODE_LIMIT_EXCEEDED", Message: message}, nil)
	}
}

// countRequests returns how many requests a selection counts as when it is resolved for that many parents. It adds
// the nodes that the selection may return to q.nodeCount.
func (q *query) countRequests(set ast.SelectionSet, parents int, path []any) (requests int) {
	if len(path) > maxDepth {
		q.addError(graphError{Message: "The query is nested too deeply"}, nil)
		return 0
	}

	for _, field := range q.collectFields(set, anyType) {
		if q.errors != nil {
			break
		}

		fieldPath := append(slices.Clip(path), field.Alias)
		children := parents
		if path == nil && field.Name == "nodes" {
			children = len(q.arguments(field.Arguments).texts("ids"))
			q.nodeCount += children
			if children > maxPage {
				message := fmt.Sprintf("You may not provide more than 100 node ids; you provided %d.", children)
				q.addError(graphError{Type: "ARGUMENT_LIMIT", Message: message}, fieldPath)
			}
		} else if size, paged := q.pageSize(field, fieldPath); paged {
			requests += parents
			children = min(parents*size, maxNodes+1)
			q.nodeCount += children
		}
		requests += q.countRequests(field.SelectionSet, children, fieldPath)
	}
	return requests
}

// anyType is the condition for collectFields under which every fragment applies.
func anyType(string) bool { return true }

// pageSize returns a field's first or last argument, and whether it has one. It adds an error to the query if
// GitHub would refuse the field's paging.
func (q *query) pageSize(field *ast.Field, path []any) (size int, paged bool) {
	a := q.arguments(field.Arguments)
	first, hasFirst := a.integer("first")
	last, hasLast := a.integer("last")
	size = first + last
	paged = hasFirst || hasLast

	listsRows := func(f *ast.Field) bool { return f.Name == "nodes" || f.Name == "edges" }
	connection := "`" + field.Name + "` connection"
	switch {
	case hasFirst && hasLast:
		message := "Passing both `first` and `last` to paginate the " + connection + " is not supported."
		q.addError(graphError{Message: message}, path)
	case paged && (size < 1 || size > maxPage):
		message := fmt.Sprintf("Requesting %d records on the %s is outside the limit of 1 to 100 records.",
			size, connection)
		q.addError(graphError{Type: "EXCESSIVE_PAGINATION", Message: message}, path)
	case !paged && slices.ContainsFunc(q.collectFields(field.SelectionSet, anyType), listsRows):
		message := "You must provide a `first` or `last` value to properly paginate the " + connection + "."
		q.addError(graphError{Type: "MISSING_PAGINATION_BOUNDARIES", Message: message}, path)
	}
	return size, paged
}
