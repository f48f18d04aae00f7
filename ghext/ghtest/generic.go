package ghtest

// mapSlice converts each row. It never returns nil, which would be encoded as null.
func mapSlice[T, U any](rows []T, convert func(T) U) []U {
	out := make([]U, len(rows))
	for i, row := range rows {
		out[i] = convert(row)
	}
	return out
}

// filter returns the rows that keep accepts, in a new slice. That is nil if there are none.
func filter[T any](rows []T, keep func(T) bool) []T {
	var out []T
	for _, row := range rows {
		if keep(row) {
			out = append(out, row)
		}
	}
	return out
}

// findLast returns the last match, or nil.
func findLast[T any](rows []*T, match func(*T) bool) *T {
	for i := len(rows) - 1; i >= 0; i-- {
		if match(rows[i]) {
			return rows[i]
		}
	}
	return nil
}

// ifElse returns yes if the condition holds, and otherwise no. It lets a value be chosen inside a JSON
// literal. Both values are always evaluated.
func ifElse[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
