package ghext

import (
	"cmp"
	"context"
	"fmt"

	"gh-monitor/cycle/forge"
)

// connection is a GraphQL list, as far as it has been read.
type connection[T any] struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
		// These two are asked for only where the list is read backwards.
		HasPreviousPage bool
		StartCursor     string
	}
	// TotalCount is zero unless it was asked for.
	TotalCount int
	Nodes      []T
}

// nextCursor returns the cursor of the next page, or "" on the last.
func (c *connection[T]) nextCursor() string {
	if !c.PageInfo.HasNextPage {
		return ""
	}
	return c.PageInfo.EndCursor
}

// advancedAfter reports whether the page requested after a cursor arrived, and either ends the list or
// has a new cursor. Otherwise paging would never end.
func (c *connection[T]) advancedAfter(after string) bool {
	if c == nil {
		return false
	}
	hasNewCursor := c.PageInfo.EndCursor != "" && c.PageInfo.EndCursor != after
	return !c.PageInfo.HasNextPage || hasNewCursor
}

// advancedBefore is advancedAfter for a list that is read from its end.
func (c *connection[T]) advancedBefore(before string) bool {
	if c == nil {
		return false
	}
	hasNewCursor := c.PageInfo.StartCursor != "" && c.PageInfo.StartCursor != before
	return !c.PageInfo.HasPreviousPage || hasNewCursor
}

// readRemaining appends the remaining pages of the connection, which is the field e of the node with that id.
func (c *connection[T]) readRemaining(ctx context.Context, a *adapter, e connectionField, id string) error {
	if !c.PageInfo.HasNextPage {
		return nil
	}
	action := "read more " + e.noun()
	text := "query More($id: ID!, $after: String) { node(id: $id) { ... on " + e.parentType +
		" { page: " + e.selection("first: 100, after: $after") + " } } }"

	type data struct{ Node struct{ Page *connection[T] } }
	rest, err := forge.Collect(a.env, e.noun(), c.PageInfo.EndCursor, func(after string) ([]T, string, error) {
		vars := variables{"id": id, "after": after}
		got, err := queryData[data](ctx, a, action, text, vars, deniesOptionalField)
		page := got.Node.Page
		switch {
		case err != nil && !forge.Is(err, forge.NotFound):
			return nil, "", err
		case !page.advancedAfter(after):
			// This is not NotFound: what vanished may be one thread of a pull request that still exists.
			return nil, "", incompleteListError(action)
		}
		return page.Nodes, page.nextCursor(), nil
	})
	c.Nodes = append(c.Nodes, rest...)
	return err
}

// incompleteListError returns the error for a list whose next page did not come.
func incompleteListError(action string) error {
	return forge.Cannot(forge.Unavailable, adviceTryLater, action, "GitHub did not send the next page")
}

// connectionField describes how to ask for a connection, so that the first page and the later ones
// select the same fields.
type connectionField struct {
	parentType string // the type that has the field
	field      string
	args       string // arguments other than paging, each with a comma before it
	nodes      string // the fields of each node
}

// fieldNouns says what a field lists, where its name is not what a user would call that.
var fieldNouns = map[string]string{
	"checkSuites":              "checks",
	"contexts":                 "checks",
	"latestOpinionatedReviews": "reviews",
	"pullRequests":             "pull requests",
	"reviewThreads":            "review threads",
	"userContentEdits":         "edits",
}

// noun names the connection's nodes in errors and progress reports.
func (e connectionField) noun() string { return cmp.Or(fieldNouns[e.field], e.field) }

// first returns the selection of the first n nodes.
func (e connectionField) first(n int) string { return e.selection(fmt.Sprint("first: ", n)) }

// selection returns the selection of one page, given its paging arguments.
func (e connectionField) selection(paging string) string {
	return fmt.Sprintf("%s(%s%s) { pageInfo { hasNextPage endCursor } nodes { %s } }", e.field, paging, e.args, e.nodes)
}

// backwards is selection for a list that is read from its end.
func (e connectionField) backwards(paging string) string {
	return fmt.Sprintf("%s(%s%s) { pageInfo { hasPreviousPage startCursor } nodes { %s } }",
		e.field, paging, e.args, e.nodes)
}
