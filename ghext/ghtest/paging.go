package ghtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (c *call) pageParams() (number, size int) {
	number, _ = strconv.Atoi(c.query.Get("page"))
	size, _ = strconv.Atoi(c.query.Get("per_page"))
	return min(max(number, 1), 1<<20), min(ifElse(size > 0, size, 30), 100)
}

// paginate cuts by offset, as GitHub does, so a write between two pages shifts the rows.
func paginate[T any](c *call, rows []T, render func(T) object) []object {
	number, size := c.pageParams()
	last := max((len(rows)+size-1)/size, 1)
	var links []string
	link := func(rel string, to int) {
		query := maps.Clone(c.query)
		query.Set("page", strconv.Itoa(to))
		rest := repoPrefix.FindStringSubmatch(c.path)[3]
		links = append(links, "<"+c.repoURLByID(c.repo)+rest+"?"+query.Encode()+`>; rel="`+rel+`"`)
	}
	if number > 1 {
		link("prev", number-1)
	}
	if number < last {
		link("next", number+1)
		link("last", last)
	}
	if number > 1 {
		link("first", 1)
	}
	if links != nil {
		c.replyHeader.Set("Link", strings.Join(links, ", "))
	}
	return mapSlice(rows[min((number-1)*size, len(rows)):min(number*size, len(rows))], render)
}

// paginateWithCount is a page in the envelope that checks and Actions use.
func paginateWithCount[T any](c *call, key string, rows []T, render func(T) object) *reply {
	return ok(object{"total_count": len(rows), key: paginate(c, rows, render)})
}

// sinceParam is the earliest update to list. It refuses a page beyond maxRows.
func (c *call) sinceParam(maxRows int) (time.Time, *reply) {
	if number, size := c.pageParams(); (number-1)*size >= cmp.Or(c.server.switches.MaxRows, maxRows) {
		return time.Time{}, errorReply(http.StatusUnprocessableEntity, "In order to keep the API fast for everyone, pagination is limited for this resource.")
	}
	if !c.query.Has("since") {
		return time.Time{}, nil
	}
	since, err := time.Parse(time.RFC3339, c.query.Get("since"))
	if err != nil {
		return since, errorReply(http.StatusUnprocessableEntity, "The since parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ")
	}
	return since.Truncate(time.Second).Add(ifElse(c.server.switches.SinceExclusive, time.Second, 0)), nil
}

// sortRows takes rows in order of update and puts them in the order asked for.
func sortRows[T feedRow](rows []T, byUpdate, descending bool) []T {
	if !byUpdate {
		slices.SortFunc(rows, func(a, b T) int { return cmp.Compare(a.key(), b.key()) })
	}
	if descending {
		slices.Reverse(rows)
	}
	return rows
}
