package teaext

import (
	"cmp"
	"context"
	"slices"
)

// Pages are offsets, so a row that leaves a list between two of them would hide
// another. A read in steps therefore asks for pages that overlap. If a page starts
// after the last row that was read, rows have slipped past and the read goes back.

// sortKey is a row's place in a list that is sorted by creation.
type sortKey struct {
	Created int64 `json:"created"`
	ID      int64 `json:"id"`
}

// sortedRow is a row of a list whose order never changes. Keys rise along the list.
type sortedRow interface {
	listRow
	sortKey() sortKey
}

func (c comment) sortKey() sortKey { return sortKey{Created: c.CreatedAt.Unix(), ID: c.ID} }

// sortKey returns negated values, because issues are listed newest first.
func (i issue) sortKey() sortKey { return sortKey{Created: -i.CreatedAt.Unix(), ID: -i.ID} }

func (k sortKey) before(other sortKey) bool {
	return cmp.Or(cmp.Compare(k.Created, other.Created), cmp.Compare(k.ID, other.ID)) < 0
}

// pagePosition is a place in a paged list. The zero value is the start.
type pagePosition struct {
	// Last is the last row that was read, and Offset the number of rows up to and including it.
	Last   sortKey `json:"last"`
	Offset int     `json:"offset"`
	// Total is the length that the list had.
	Total int `json:"total"`
	// Cap is the server's largest page, once that proved smaller than pageSize.
	Cap int `json:"cap,omitzero"`
}

func (at pagePosition) largestPage() int {
	if at.Cap > 0 {
		return at.Cap
	}
	return pageSize
}

// next chooses the page that holds the last row read and the most rows after it. A
// page starts at a multiple of its size, so the size is what can be chosen. If no
// size overlaps, as under a very low cap, the page is the adjacent one.
func (at pagePosition) next() (start, size int) {
	start, size = at.Offset, at.largestPage()
	if at.Offset <= 0 {
		return 0, size
	}

	end := at.Offset
	for candidate := at.largestPage(); candidate > 1; candidate-- {
		first := (at.Offset - 1) / candidate * candidate
		if first+candidate > end {
			start, size = first, candidate
			end = start + size
		}
	}
	return start, size
}

// nextPage reads one page and advances the position at. It returns the rows that follow the earlier
// pages, and whether the list has ended.
func nextPage[T sortedRow](ctx context.Context, c *client, req request, at *pagePosition) (page[T], bool, error) {
	start, size := at.next()
	p, err := pagedList[T]{}.fetchPage(ctx, c, req.page(start/size+1, size))
	if err != nil {
		return page[T]{}, false, err
	}
	rows := p.rows
	last := slices.IndexFunc(rows, func(r T) bool { return r.sortKey() == at.Last })
	p.rows = rows[last+1:]

	shouldOverlap := start > 0 && start < at.Offset
	startsEarlier := len(rows) > 0 && rows[0].sortKey().before(at.Last)
	overlaps := last >= 0 || startsEarlier
	if shouldOverlap && !overlaps {
		// Rows were deleted, so go back by at least as many.
		back := max(at.largestPage(), at.Total-p.total)
		at.Offset = max(0, at.Offset-back)
		at.Total = p.total
		p.rows = nil
		return p, false, nil
	}

	short := len(rows) < size
	ignoresPaging := len(rows) > size
	mayHaveMore := start+len(rows) < p.total || (p.total < 0 && len(p.rows) > 0)
	if len(rows) == 0 || ignoresPaging || (short && !mayHaveMore) {
		return p, true, nil
	}
	if short {
		at.Cap = len(rows)
	}

	at.Last = rows[len(rows)-1].sortKey()
	at.Offset = start + len(rows)
	at.Total = p.total
	return p, false, nil
}
