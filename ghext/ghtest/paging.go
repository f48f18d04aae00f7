package ghtest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pageParams returns the page number and page size that the request asks for, within GitHub's limits.
func (c *call) pageParams() (number, size int) {
	number, _ = strconv.Atoi(c.query.Get("page"))
	number = min(max(number, 1), maxPageNumber)

	size, _ = strconv.Atoi(c.query.Get("per_page"))
	if size <= 0 {
		size = defaultPageSize
	}
	return number, min(size, maxPage)
}

const (
	defaultPageSize = 30
	maxPageNumber   = 1 << 20 // keeps the offset of a page from overflowing

	// GitHub refuses to page beyond this many rows of a repository's issues and comments.
	maxIssueRows   = 10_000
	maxCommentRows = 40_000
)

// paginate renders the page of rows that the request asks for, and sets the Link header. Like GitHub it pages by
// offset, so a write between two pages shifts the rows.
func paginate[T any](c *call, rows []T, render func(T) object) []object {
	number, size := c.pageParams()
	lastPage := max((len(rows)+size-1)/size, 1)
	c.setLinkHeader(number, lastPage)

	from := min((number-1)*size, len(rows))
	to := min(number*size, len(rows))
	return mapSlice(rows[from:to], render)
}

func (c *call) setLinkHeader(page, lastPage int) {
	var links []string
	addLink := func(rel string, to int) {
		query := maps.Clone(c.query)
		query.Set("page", strconv.Itoa(to))
		_, _, subpath := splitRepoPath(c.path)
		links = append(links, fmt.Sprintf(`<%s%s?%s>; rel="%s"`, c.repoURLByID(c.repo), subpath, query.Encode(), rel))
	}

	if page > 1 {
		addLink("prev", page-1)
	}
	if page < lastPage {
		addLink("next", page+1)
		addLink("last", lastPage)
	}
	if page > 1 {
		addLink("first", 1)
	}

	if links != nil {
		c.replyHeader.Set("Link", strings.Join(links, ", "))
	}
}

// paginateWithCount returns a page in the envelope that the checks and Actions APIs use: total_count, and the
// rows under key.
func paginateWithCount[T any](c *call, key string, rows []T, render func(T) object) *reply {
	return ok(object{"total_count": len(rows), key: paginate(c, rows, render)})
}

// sinceParam returns the earliest update that the request asks for. It refuses a malformed time, and a page that
// starts beyond maxRows.
func (c *call) sinceParam(maxRows int) (time.Time, *reply) {
	number, size := c.pageParams()
	if (number-1)*size >= cmp.Or(c.server.switches.MaxRows, maxRows) {
		return time.Time{}, errorReply(http.StatusUnprocessableEntity,
			"In order to keep the API fast for everyone, pagination is limited for this resource.")
	}
	if !c.query.Has("since") {
		return time.Time{}, nil
	}

	since, err := time.Parse(time.RFC3339, c.query.Get("since"))
	if err != nil {
		return since, errorReply(http.StatusUnprocessableEntity,
			"The since parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ")
	}
	since = since.Truncate(time.Second)
	if c.server.switches.SinceExclusive {
		since = since.Add(time.Second)
	}
	return since, nil
}

// sortRows orders rows by update or by creation, in place, and returns them. They must arrive in order of
// update.
func sortRows[T feedRow](rows []T, byUpdate, descending bool) []T {
	if !byUpdate {
		slices.SortFunc(rows, func(a, b T) int { return cmp.Compare(a.key(), b.key()) })
	}
	if descending {
		slices.Reverse(rows)
	}
	return rows
}
