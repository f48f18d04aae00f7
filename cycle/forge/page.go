package forge

// maxPages ends a list that a faulty server would continue for ever.
const maxPages = 2000

// Collect reads a list to its end. fetch reads the page at one position (a URL,
// a number, a cursor) and returns the next position, or the zero value after
// the last page. A failed page fails the whole list.
func Collect[T any, P comparable](
	env Env, what string, first P, fetch func(at P) (rows []T, next P, err error),
) ([]T, error) {
	var all []T
	var end P
	at := first
	for range maxPages {
		rows, next, err := fetch(at)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
		if next == end {
			return all, nil
		}

		if env.Progress != nil {
			env.Progress(what, len(all))
		}
		at = next
	}

	return nil, Errorf(Unavailable, "shorten the look-back with `gh monitor init --since`",
		"the list of %s did not end after %d pages", what, maxPages)
}

// MapSlice returns the result of convert for each row, or nil if there are none.
func MapSlice[In, Out any](rows []In, convert func(In) Out) []Out {
	var out []Out
	for _, row := range rows {
		out = append(out, convert(row))
	}
	return out
}
