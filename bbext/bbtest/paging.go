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

// linkParameter is all that a `next` link carries, so a client can neither build
// one nor add to it.
const linkParameter = "ctx"

// paginate cuts one page, by position, from rows that are already filtered and sorted.
func paginate[T any](w *World, c call, longest int, rows []T, render func(T) object) reply {
	length, err := strconv.Atoi(cmp.Or(c.query.Get("pagelen"), "10"))
	if err != nil || length < 1 || length > longest {
		return failure(http.StatusBadRequest, "Invalid pagelen")
	}
	page, err := strconv.Atoi(cmp.Or(c.query.Get("page"), "1"))
	if err != nil || page < 1 {
		return failure(http.StatusBadRequest, "Invalid page")
	}
	values := []object{}
	for _, row := range rows[min(len(rows), (page-1)*length):min(len(rows), page*length)] {
		values = append(values, render(row))
	}
	body := object{"values": values, "pagelen": length, "page": page, "size": len(rows)}
	if page*length < len(rows) {
		next := maps.Clone(c.query)
		next.Set("page", strconv.Itoa(page+1))
		w.links = append(w.links, next.Encode())
		body["next"] = w.server.URL + c.URL.EscapedPath() + "?" + linkParameter + "=" + strconv.Itoa(len(w.links))
	}
	return found(body)
}

// followLink returns the query behind a link, or nil if it was tampered with.
func (w *World) followLink(query url.Values) url.Values {
	n, _ := strconv.Atoi(query.Get(linkParameter))
	if len(query) != 1 || n < 1 || n > len(w.links) {
		return nil
	}
	original, _ := url.ParseQuery(w.links[n-1])
	return original
}

// search answers a list that takes `q` and `sort`, from rows that are oldest first.
func (w *World) search(c call, longest int, rows []object) reply {
	if q := c.query.Get("q"); q != "" {
		keep, ok := parseFilter(q)
		if !ok {
			return failure(http.StatusBadRequest, "Invalid filter query expression")
		}
		rows = slices.DeleteFunc(rows, func(row object) bool { return !keep(row) })
	}
	if field, descending := strings.CutPrefix(c.query.Get("sort"), "-"); field != "" {
		slices.SortStableFunc(rows, func(a, b object) int { return compare(lookup(a, field), lookup(b, field)) })
		if descending {
			slices.Reverse(rows)
		}
	}
	return paginate(w, c, longest, rows, func(row object) object { return row })
}

// selectFields applies the plain and the "-" terms of `fields`. An unescaped "+"
// arrives as a space, and so makes a plain term that keeps nothing.
func (w *World) selectFields(body object, fields string) object {
	var keep []string
	for term := range strings.SplitSeq(fields, ",") {
		if path, drop := strings.CutPrefix(term, "-"); drop {
			prune(body, "", func(at string) bool { return at == path })
		} else if term != "" && term[0] != '+' {
			keep = append(keep, strings.TrimSuffix(term, ".*"))
		}
	}
	if len(keep) == 0 || slices.Contains(keep, "*") {
		return body
	}
	if w.quirks.NextSurvivesFields {
		keep = append(keep, "next")
	}
	prune(body, "", func(at string) bool {
		return !slices.ContainsFunc(keep, func(k string) bool {
			return strings.HasPrefix(k+".", at+".") || strings.HasPrefix(at, k+".")
		})
	})
	return body
}

func prune(value any, prefix string, drop func(path string) bool) {
	switch v := value.(type) {
	case []object:
		for _, row := range v {
			prune(row, prefix, drop)
		}
	case object:
		for key, child := range v {
			if drop(prefix + key) {
				delete(v, key)
			} else {
				prune(child, prefix+key+".", drop)
			}
		}
	}
}
