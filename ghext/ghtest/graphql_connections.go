package ghtest

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

const (
	maxPage  = 100
	maxNodes = 500_000
	maxDepth = 50
)

// computeCost applies GitHub's formula: one request for each connection and possible
// parent, a hundred requests to a point. It also enforces the limits on paging.
func (q *query) computeCost(set ast.SelectionSet) {
	requests := q.countRequests(set, 1, nil)
	q.cost = max((requests+50)/100, 1) + q.server.switches.ExtraCost
	if q.nodeCount > maxNodes {
		q.addError(graphError{Type: "MAX_NODE_LIMIT_EXCEEDED", Message: fmt.Sprintf(
			"This query requests up to %d possible nodes which exceeds the maximum limit of 500,000.", q.nodeCount)}, nil)
	}
}

func (q *query) countRequests(set ast.SelectionSet, parents int, path []any) (requests int) {
	if len(path) > maxDepth {
		q.addError(graphError{Message: "The query is nested too deeply"}, nil)
		return 0
	}
	for _, field := range q.collectFields(set, anyType) {
		if q.errors != nil {
			break
		}
		here, children := append(slices.Clip(path), field.Alias), parents
		if ids := q.arguments(field.Arguments).texts("ids"); path == nil && field.Name == "nodes" {
			children = len(ids)
			q.nodeCount += children
			if children > maxPage {
				q.addError(graphError{Type: "ARGUMENT_LIMIT", Message: fmt.Sprintf("You may not provide more than 100 node ids; you provided %d.", children)}, here)
			}
		} else if size, paged := q.pageSize(field, here); paged {
			requests += parents
			children = min(parents*size, maxNodes+1)
			q.nodeCount += children
		}
		requests += q.countRequests(field.SelectionSet, children, here)
	}
	return requests
}

func anyType(string) bool { return true }

func (q *query) pageSize(field *ast.Field, path []any) (size int, paged bool) {
	a := q.arguments(field.Arguments)
	first, hasFirst := a.integer("first")
	last, hasLast := a.integer("last")
	size, paged = first+last, hasFirst || hasLast
	switch {
	case hasFirst && hasLast:
		q.addError(graphError{Message: "Passing both `first` and `last` to paginate the `" + field.Name + "` connection is not supported."}, path)
	case paged && (size < 1 || size > maxPage):
		q.addError(graphError{Type: "EXCESSIVE_PAGINATION", Message: fmt.Sprintf(
			"Requesting %d records on the `%s` connection is outside the limit of 1 to 100 records.", size, field.Name)}, path)
	case !paged && slices.ContainsFunc(q.collectFields(field.SelectionSet, anyType), func(f *ast.Field) bool { return f.Name == "nodes" || f.Name == "edges" }):
		q.addError(graphError{Type: "MISSING_PAGINATION_BOUNDARIES", Message: "You must provide a `first` or `last` value to properly paginate the `" + field.Name + "` connection."}, path)
	}
	return size, paged
}

// A cursor names a stored row by its id, so that paging survives a deletion, and
// any other row by its place.
func cursorKey(row any, index int) int64 {
	if stored, has := row.(interface{ serial() int64 }); has {
		return stored.serial()
	}
	return int64(index)
}

func (i objectID) serial() int64 { return i.id }

func encodeCursor(key int64) string {
	return base64.StdEncoding.EncodeToString([]byte("cursor:v2:" + strconv.FormatInt(key, 10)))
}

// findCursor returns where the cursor's row is, or would be if it still existed.
func findCursor(keys []int64, cursor string) (index int, exists bool) {
	text, _ := base64.StdEncoding.DecodeString(cursor)
	key, _ := strconv.ParseInt(strings.TrimPrefix(string(text), "cursor:v2:"), 10, 64)
	if index = slices.Index(keys, key); index >= 0 {
		return index, true
	}
	return slices.BinarySearch(keys, key)
}

// connectionField is a connection field over the rows that its arguments select.
func connectionField[T any](typeName string, rows func(args) []T) resolver {
	return func(a args) any { return connectionPage(typeName, rows(a), a) }
}

func fixedConnection[T any](typeName string, rows []T) resolver {
	return connectionField(typeName, func(args) []T { return rows })
}

func connectionPage[T any](typeName string, rows []T, a args) node {
	keys := make([]int64, len(rows))
	for i, row := range rows {
		keys[i] = cursorKey(row, i)
	}
	from, to := 0, len(rows)
	if cursor := a.text("after"); cursor != "" {
		index, exists := findCursor(keys, cursor)
		from = index + ifElse(exists, 1, 0)
	}
	if cursor := a.text("before"); cursor != "" {
		index, _ := findCursor(keys, cursor)
		to = max(index, from)
	}
	if first, given := a.integer("first"); given {
		to = min(to, from+first)
	}
	if last, given := a.integer("last"); given {
		from = max(from, to-last)
	}
	info := object{"hasPreviousPage": from > 0, "hasNextPage": to < len(rows), "startCursor": nil, "endCursor": nil}
	if from < to {
		info["startCursor"], info["endCursor"] = encodeCursor(keys[from]), encodeCursor(keys[to-1])
	}
	return node{typeName + "Connection", object{
		"totalCount": len(rows), "nodes": rows[from:to], "pageInfo": node{"PageInfo", info},
		"edges": resolver(func(args) any {
			var edges []node
			for i := from; i < to; i++ {
				edges = append(edges, node{typeName + "Edge", object{"cursor": encodeCursor(keys[i]), "node": rows[i]}})
			}
			return edges
		}),
	}}
}
