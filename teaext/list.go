package teaext

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

const (
	// pageSize is the size of the pages asked for. A server may cap it lower, without saying so.
	pageSize = 50
	// smallestPage is the least that a server's default page size is assumed to be.
	smallestPage = 10
	// maxPasses bounds how often a list that keeps changing is read again.
	maxPasses = 5
)

// listRow is an element of a list.
type listRow interface{ rowID() int64 }

// pagedList describes a list of the API and how to read it.
type pagedList[T listRow] struct {
	noun string // what the rows are, for errors and progress
	req  request
	// field holds the rows, where the response is an object around them.
	field string
	// unpaged lists come whole, and so consistent, when no page is asked for.
	unpaged bool
	// sparse lists count rows that they do not show, so any page may be short or empty.
	sparse bool
	// enough, if set, ends the list early after a page.
	enough func(page []T) bool
	// inspect, if set, sees the body of each response, for what it holds besides the rows.
	inspect func(body []byte)
}

// page is one response's part of a list.
type page[T listRow] struct {
	rows  []T
	total int       // -1 if the forge does not say
	began time.Time // the forge's clock when the request was sent
}

// readAll returns each row of the list once, and the forge's clock when the read began.
func (l pagedList[T]) readAll(ctx context.Context, c *client) ([]T, time.Time, error) {
	if !l.unpaged {
		return l.readUntilStable(ctx, c)
	}

	p, err := l.fetchPage(ctx, c, l.req)
	complete := len(p.rows) >= p.total || (l.sparse && p.total <= smallestPage)
	cutShort := err == nil && !complete
	if cutShort || errors.Is(err, errTooLarge) {
		return l.readUntilStable(ctx, c)
	}
	return p.rows, p.began, err
}

// readUntilStable reads the list in pages. Pages are offsets, so a row that leaves the list between two
// of them hides another. A list of several pages is therefore read again until a pass finds nothing
// new.
func (l pagedList[T]) readUntilStable(ctx context.Context, c *client) ([]T, time.Time, error) {
	var all []T
	var began time.Time
	indexByID := map[int64]int{}

	for pass := range maxPasses {
		read, err := l.readPages(ctx, c)
		if err != nil {
			return nil, time.Time{}, err
		}
		if pass == 0 {
			began = read.began
		}

		known := len(all)
		for _, r := range read.rows {
			if i, ok := indexByID[r.rowID()]; ok {
				all[i] = r
				continue
			}
			indexByID[r.rowID()] = len(all)
			all = append(all, r)
		}

		stable := pass > 0 && len(all) == known
		if read.pages == 1 || stable {
			return all, began, nil
		}
	}
	return nil, time.Time{}, forge.Errorf(forge.Unavailable, "try again",
		"the list of %s in %s kept changing while it was read", l.noun, l.req.repo)
}

// pagesRead is the result of one pass through a list's pages.
type pagesRead[T listRow] struct {
	rows  []T
	pages int
	began time.Time
}

// readPages makes one pass through the list's pages.
func (l pagedList[T]) readPages(ctx context.Context, c *client) (out pagesRead[T], err error) {
	longestPage := 1 // never above the server's cap on the page size
	var previous []T
	sameRow := func(a, b T) bool { return a.rowID() == b.rowID() }

	out.rows, err = forge.Collect(c.env, l.noun, 1, func(n int) ([]T, int, error) {
		p, err := l.fetchPage(ctx, c, l.req.page(n, pageSize))
		if err != nil {
			return nil, 0, err
		}
		out.pages++
		if n == 1 {
			out.began = p.began
		}
		longestPage = max(longestPage, len(p.rows))

		// Some lists ignore paging, and some totals count one page only.
		repeated := len(p.rows) > 0 && slices.EqualFunc(p.rows, previous, sameRow)
		previous = p.rows
		totalUnknown := p.total < 0
		mayHaveMore := n*longestPage < p.total || len(p.rows) == pageSize || totalUnknown
		pastEnd := len(p.rows) == 0 && (!l.sparse || totalUnknown)
		if !mayHaveMore || repeated || pastEnd {
			return p.rows, 0, nil
		}
		if l.enough != nil && l.enough(p.rows) {
			return p.rows, 0, nil
		}
		return p.rows, n + 1, nil
	})
	return out, err
}

// fetchPage sends req and decodes the rows of its response.
func (l pagedList[T]) fetchPage(ctx context.Context, c *client, req request) (page[T], error) {
	r, err := c.send(ctx, req)
	if err != nil {
		return page[T]{}, err
	}
	p, ok := decodePage[T](r, l.field)
	if !ok {
		return page[T]{}, c.notAPIError(req, r)
	}
	if l.inspect != nil {
		l.inspect(r.body)
	}
	return p, nil
}

// decodePage decodes the rows in a response, or in its given field, and reports whether it could. null
// counts as an empty list, since the API sends that.
func decodePage[T listRow](r response, field string) (page[T], bool) {
	p := page[T]{total: -1, began: r.began}
	rows := r.body
	if field != "" {
		if !gjson.ValidBytes(r.body) {
			return p, false
		}
		rows = []byte(gjson.GetBytes(r.body, field).Raw)
	}
	if total, err := strconv.Atoi(r.header.Get("X-Total-Count")); err == nil {
		p.total = total
	}
	err := json.Unmarshal(rows, &p.rows)
	return p, err == nil
}
