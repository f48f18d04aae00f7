package bbtest

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// linkParameter is the only parameter of a `next` link. It is opaque, so a client can neither build a link
// nor add to one.
const linkParameter = "ctx"

// paginate renders the page that the request asks for, from rows that are already filtered and sorted. It refuses
// a page length over maxLength.
func paginate[T any](w *World, c call, maxLength int, rows []T, render func(T) object) reply {
	length, err := strconv.Atoi(cmp.Or(c.query.Get("pagelen"), "10"))
	if err != nil || length < 1 || length > maxLength {
		return errorReply(http.StatusBadRequest, "Invalid pagelen")
	}
	page, err := strconv.Atoi(cmp.Or(c.query.Get("page"), "1"))
	if err != nil || page < 1 {
		return errorReply(http.StatusBadRequest, "Invalid page")
	}

	from := min(len(rows), (page-1)*length)
	to := min(len(rows), page*length)
	values := []object{}
	for _, row := range rows[from:to] {
		values = append(values, render(row))
	}

	body := object{"values": values, "pagelen": length, "page": page, "size": len(rows)}
	if to < len(rows) {
		body["next"] = w.newPageLink(c, page+1)
	}
	return okReply(body)
}

// newPageLink stores the request's query for another page, and returns an opaque link to it.
func (w *World) newPageLink(c call, page int) string {
	query := maps.Clone(c.query)
	query.Set("page", strconv.Itoa(page))
	w.pageQueries = append(w.pageQueries, query.Encode())
	return w.server.URL + c.URL.EscapedPath() + "?" + linkParameter + "=" + strconv.Itoa(len(w.pageQueries))
}

// followLink returns the query behind a link, or nil if it was tampered with.
func (w *World) followLink(query url.Values) url.Values {
	n, _ := strconv.Atoi(query.Get(linkParameter))
	if len(query) != 1 || n < 1 || n > len(w.pageQueries) {
		return nil
	}
	original, _ := url.ParseQuery(w.pageQueries[n-1])
	return original
}

// filterAndPaginate applies the request's `q` and `sort` to rows that are oldest first, and returns one page.
func (w *World) filterAndPaginate(c call, maxLength int, rows []object) reply {
	if q := c.query.Get("q"); q != "" {
		keep, ok := parseFilter(q)
		if !ok {
			return errorReply(http.StatusBadRequest, "Invalid filter query expression")
		}
		rows = slices.DeleteFunc(rows, func(row object) bool { return !keep(row) })
	}
	if field, descending := strings.CutPrefix(c.query.Get("sort"), "-"); field != "" {
		slices.SortStableFunc(rows, func(a, b object) int { return compare(fieldAt(a, field), fieldAt(b, field)) })
		if descending {
			slices.Reverse(rows)
		}
	}
	return paginate(w, c, maxLength, rows, func(row object) object { return row })
}
