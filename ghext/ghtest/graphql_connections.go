package ghtest

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
)

// cursorKey returns what a cursor holds to name a row. That is the id of a stored object, so that paging
// survives a deletion, and the index of any other row.
func cursorKey(row any, index int) int64 {
	if stored, has := row.(interface{ serial() int64 }); has {
		return stored.serial()
	}
	return int64(index)
}

func encodeCursor(key int64) string {
	return base64.StdEncoding.EncodeToString([]byte("cursor:v2:" + strconv.FormatInt(key, 10)))
}

// findCursor returns the index of the cursor's row, or where that row would be if it still existed.
func findCursor(keys []int64, cursor string) (index int, exists bool) {
	text, _ := base64.StdEncoding.DecodeString(cursor)
	key, _ := strconv.ParseInt(strings.TrimPrefix(string(text), "cursor:v2:"), 10, 64)
	if i := slices.Index(keys, key); i >= 0 {
		return i, true
	}
	return slices.BinarySearch(keys, key)
}

// connectionField returns the resolver of a connection whose rows depend on the field's arguments.
func connectionField[T any](typeName string, rows func(args) []T) resolver {
	return func(a args) any { return connectionPage(typeName, rows(a), a) }
}

// fixedConnection returns the resolver of a connection over the given rows.
func fixedConnection[T any](typeName string, rows []T) resolver {
	return connectionField(typeName, func(args) []T { return rows })
}

// connectionPage returns the page of rows that the arguments after, before, first and last select.
func connectionPage[T any](typeName string, rows []T, a args) node {
	keys := make([]int64, len(rows))
	for i, row := range rows {
		keys[i] = cursorKey(row, i)
	}

	from := 0
	to := len(rows)
	if cursor := a.text("after"); cursor != "" {
		index, exists := findCursor(keys, cursor)
		from = index
		if exists {
			from++
		}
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
		info["startCursor"] = encodeCursor(keys[from])
		info["endCursor"] = encodeCursor(keys[to-1])
	}

	return newNode(typeName+"Connection", object{
		"totalCount": len(rows),
		"nodes":      rows[from:to],
		"pageInfo":   newNode("PageInfo", info),
		"edges": resolver(func(args) any {
			var edges []node
			for i := from; i < to; i++ {
				edges = append(edges, newNode(typeName+"Edge", object{
					"cursor": encodeCursor(keys[i]),
					"node":   rows[i],
				}))
			}
			return edges
		}),
	})
}
