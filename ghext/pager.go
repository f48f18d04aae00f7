package ghext

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// beforeGitHub is the start of 2000 in Unix seconds, which is before anything on GitHub.
const beforeGitHub = 946684800

// maxPage ends a list that a faulty server would continue for ever.
const maxPage = 2000

// listRow is an issue or a comment in a list that may change while it is read.
type listRow interface {
	version() (id int64, updated time.Time)
}

func updatedAt[T listRow](r T) time.Time {
	_, updated := r.version()
	return updated
}

// pager reads such a list one request at a time, so that no change hides a row.
//
// Where the list can be sorted by update, each request starts at the second where
// the one before ended. No edit or deletion shifts that, and no cap on page
// numbers limits it. Page numbers are then needed only if one second has more rows than a page.
//
// With numbered pages, a row that leaves an earlier page pulls another across the
// boundary unseen. Rows only ever slip that way, so reading the earlier pages
// again, last to first, meets every one.
type pager[T listRow] struct {
	adapter *adapter
	repo    forge.Repo
	noun    string // what the rows are, for errors and progress
	path    string // ends in ? or &
	// limit, if positive, ends the read after the pages that hold that many rows.
	limit int
	// mayBeDisabled is as in request.
	mayBeDisabled bool
	// since is set for a feed, which may be read newest first. It is the oldest second wanted.
	since int64
}

// position describes a pager's next request. It is all of a pager's state, so another process can
// continue from it.
type position struct {
	// Second is where a list that is sorted by update starts, or zero for another list.
	Second int64 `json:"second,omitempty"`
	Page   int   `json:"page"`
	// Rereading is set on the way back to page 1. The read then continues from
	// ResumeSecond, or ends if that is zero.
	Rereading    bool  `json:"rereading,omitempty"`
	ResumeSecond int64 `json:"then,omitempty"`
	// NewestFirst reads down to Second. NewestFirstAt then says how far, and Page only counts requests.
	NewestFirst   bool                `json:"newest_first,omitempty"`
	NewestFirstAt newestFirstPosition `json:"descent,omitzero"`
	// Rows is about how many rows came before. It serves only to show progress.
	Rows int `json:"rows,omitempty"`
}

// firstPage starts a read by page numbers alone.
var firstPage = position{Page: 1}

// fromSecond returns the start of a read of the rows updated in or after that second.
func fromSecond(second int64) position { return position{Second: second, Page: 1} }

// ended reports whether there is no next request.
func (p position) ended() bool { return p.Page <= 0 }

// pageResult is the result of one request of a pager.
type pageResult[T listRow] struct {
	rows     []T
	response response
	// at is the position that was read, which in a feed need not be the one asked for.
	at, next position
}

// step reads the page at a position.
func (p pager[T]) step(ctx context.Context, at position, etag string) (pageResult[T], error) {
	if p.since != 0 {
		return p.stepFeed(ctx, at, etag)
	}
	return p.readPage(ctx, at, etag)
}

// readPage makes the request at a position. A failed request returns its response along with the error.
func (p pager[T]) readPage(ctx context.Context, at position, etag string) (pageResult[T], error) {
	if at.Page > maxPage {
		return pageResult[T]{}, forge.Errorf(forge.Unavailable, adviceCheckProxy,
			"the list of %s did not end after %d pages", p.noun, maxPage)
	}

	req := request{
		action:        "list the " + p.noun + " of " + p.repo.Path(),
		path:          p.pathAt(at),
		etag:          etag,
		mayBeDisabled: p.mayBeDisabled,
	}
	rows, r, err := fetch[[]T](ctx, p.adapter, p.repo, req)
	if err != nil {
		return pageResult[T]{response: r}, err
	}

	for _, row := range rows {
		if id, updated := row.version(); id == 0 || updated.IsZero() {
			return pageResult[T]{}, notAPIError(req, r)
		}
	}
	// In any other order, an old row would end the read before the new ones.
	if at.NewestFirst && len(rows) > 0 && updatedAt(rows[0]).Before(updatedAt(rows[len(rows)-1])) {
		return pageResult[T]{}, notAPIError(req, r)
	}

	next := p.advance(at, rows, r.hasNextPage(len(rows)))
	next.Rows = at.Rows + countNew(at, rows)
	if at.Rows > 0 && p.adapter.env.Progress != nil {
		p.adapter.env.Progress(p.noun, next.Rows)
	}
	return pageResult[T]{rows: rows, response: r, at: at, next: next}, nil
}

// pathAt returns the path and query of the request at a position.
func (p pager[T]) pathAt(at position) string {
	if at.NewestFirst {
		start, size := at.NewestFirstAt.page()
		return sizedPagePath(p.path+"sort=updated&direction=desc&", start/size+1, size)
	}
	if at.Second == 0 {
		return pagePath(p.path, at.Page)
	}
	// The documentation says that since is exclusive; the servers seen are not.
	since := time.Unix(at.Second-1, 0).UTC().Format(time.RFC3339)
	return pagePath(p.path+"sort=updated&direction=asc&since="+since+"&", at.Page)
}

// advance returns the position after a page, which held rows. more says whether
// the list goes on.
func (p pager[T]) advance(at position, rows []T, more bool) position {
	if at.NewestFirst {
		return advanceNewestFirst(at, rows, more)
	}
	if at.Rereading {
		return at.previousPage(at.ResumeSecond)
	}
	if !more || (p.limit > 0 && at.Page*pageSize >= p.limit) {
		return at.previousPage(0)
	}

	last := updatedAt(rows[len(rows)-1]).Unix()
	if at.Second != 0 && last > at.Second {
		return at.previousPage(last)
	}
	return position{Second: at.Second, Page: at.Page + 1}
}

// previousPage returns the position of the page before. After page 1 the read continues from
// resumeSecond, or ends if that is zero.
func (p position) previousPage(resumeSecond int64) position {
	switch {
	case p.Page > 1:
		return position{Second: p.Second, Page: p.Page - 1, Rereading: true, ResumeSecond: resumeSecond}
	case resumeSecond != 0:
		return fromSecond(resumeSecond)
	}
	return position{}
}

// countNew estimates how many rows of a page have not been seen before.
func countNew[T listRow](at position, rows []T) int {
	if at.Rereading {
		return 0
	}
	if at.NewestFirst {
		start, _ := at.NewestFirstAt.page()
		return max(start+len(rows)-at.Rows, 0)
	}

	overlaps := at.Rows > 0 && at.Second != 0 && at.Page == 1
	var count int
	for _, row := range rows {
		if !overlaps || updatedAt(row).Unix() > at.Second {
			count++
		}
	}
	return count
}

// readRemaining reads from a position to the end. It returns those rows together with earlier, in the
// order of newestVersions.
func (p pager[T]) readRemaining(ctx context.Context, from position, earlier []T) ([]T, error) {
	if from.ended() {
		return newestVersions(earlier), nil
	}
	quiet := p.adapter.env
	quiet.Progress = nil // readPage reports it, without the repeats.
	rows, err := forge.Collect(quiet, p.noun, from, func(at position) ([]T, position, error) {
		return p.readUntilNextSecond(ctx, at)
	})
	if err != nil {
		return nil, err
	}
	return newestVersions(append(earlier, rows...)), nil
}

// readUntilNextSecond reads pages until the next request would start from another second, and returns
// that position. At the end of the list it returns the zero position.
func (p pager[T]) readUntilNextSecond(ctx context.Context, at position) ([]T, position, error) {
	var rows []T
	for {
		got, err := p.step(ctx, at, "")
		if err != nil {
			return nil, position{}, err
		}
		rows = append(rows, got.rows...)
		if got.next.ended() {
			return rows, position{}, nil
		}
		if got.next.Second != at.Second {
			return rows, got.next, nil
		}
		at = got.next
	}
}

// newestVersions keeps the newest version of each row, least recently updated first.
func newestVersions[T listRow](rows []T) []T {
	newest := make(map[int64]T, len(rows))
	for _, row := range rows {
		id, updated := row.version()
		if old, ok := newest[id]; !ok || !updatedAt(old).After(updated) {
			newest[id] = row
		}
	}
	return slices.SortedFunc(maps.Values(newest), func(x, y T) int {
		xID, xTime := x.version()
		yID, yTime := y.version()
		return cmp.Or(xTime.Compare(yTime), cmp.Compare(xID, yID))
	})
}
