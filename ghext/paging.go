package ghext

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

const pageSize = 100

// pagePath adds paging to a path that ends in ? or &.
func pagePath(path string, page int) string {
	path += "per_page=" + strconv.Itoa(pageSize)
	if page > 1 {
		path += "&page=" + strconv.Itoa(page)
	}
	return path
}

// more reports whether a page may have a successor.
func (r reply) more(rows int) bool {
	if link := r.header.Get("Link"); link != "" {
		return rows > 0 && strings.Contains(link, `rel="next"`)
	}
	return rows >= pageSize
}

// after is the position that follows a page, for forge.Collect.
func (r reply) after(page, rows int) int {
	if r.more(rows) {
		return page + 1
	}
	return 0
}

// list reads a list in which rows seldom move.
func list[T any](ctx context.Context, a *adapter, repo forge.Repo, noun, path string) ([]T, error) {
	return forge.Collect(a.env, noun, 1, func(page int) ([]T, int, error) {
		rows, r, err := call[[]T](ctx, a, repo, request{what: "list the " + noun + " of " + repo.Path(), path: pagePath(path, page)})
		return rows, r.after(page, len(rows)), err
	})
}

// row is an issue or a comment in a list that may change while it is read.
type row interface {
	version() (id int64, updated time.Time)
}

func updatedAt[T row](r T) time.Time {
	_, updated := r.version()
	return updated
}

// walk gathers such a list, keeping the newest version of each row.
type walk[T row] struct {
	a    *adapter
	repo forge.Repo
	noun string
	seen map[int64]T
	// etag goes with the first request, and first is the reply to that.
	etag     string
	first    reply
	requests int
}

func newWalk[T row](a *adapter, repo forge.Repo, noun string) *walk[T] {
	return &walk[T]{a: a, repo: repo, noun: noun, seen: map[int64]T{}}
}

func (w *walk[T]) page(ctx context.Context, path string, page int) (rows []T, more bool, err error) {
	req := request{what: "list the " + w.noun + " of " + w.repo.Path(), path: pagePath(path, page), etag: w.etag}
	rows, r, err := call[[]T](ctx, w.a, w.repo, req)
	if err != nil {
		return nil, false, err
	}
	if w.requests++; w.requests == 1 {
		w.first, w.etag = r, ""
	}
	for _, row := range rows {
		id, updated := row.version()
		if id == 0 || updated.IsZero() {
			return nil, false, notTheAPI(req, r)
		}
		if old, ok := w.seen[id]; !ok || !updatedAt(old).After(updated) {
			w.seen[id] = row
		}
	}
	if w.requests > 1 && w.a.env.Progress != nil {
		w.a.env.Progress(w.noun, len(w.seen))
	}
	return rows, r.more(len(rows)), nil
}

// byNumber reads numbered pages until the list ends or enough says so, and
// returns the last row if the list goes on. A row that leaves an earlier page
// pulls another across the boundary unseen. Rows only ever slip forward that
// way, so reading the earlier pages again, last to first, meets every one.
func (w *walk[T]) byNumber(ctx context.Context, path string, enough func(last T) bool) (last *T, err error) {
	var pages int
	_, err = forge.Collect(w.quiet(), w.noun, 1, func(page int) ([]T, int, error) {
		pages = page
		rows, more, err := w.page(ctx, path, page)
		switch {
		case !more:
			return nil, 0, err
		case enough != nil && enough(rows[len(rows)-1]):
			last = &rows[len(rows)-1]
			return nil, 0, nil
		}
		return nil, page + 1, nil
	})
	for page := pages - 1; page > 0 && err == nil; page-- {
		_, _, err = w.page(ctx, path, page)
	}
	return last, err
}

// byTime reads every row updated in or after the second from. Each request starts
// at the time where the one before ended, which no edit or deletion can shift and
// no cap on page numbers limits. Numbers serve only to get through a crowded second.
func (w *walk[T]) byTime(ctx context.Context, path string, from int64) error {
	_, err := forge.Collect(w.quiet(), w.noun, from, func(at int64) ([]T, int64, error) {
		// The documentation says that since is exclusive; the servers seen are not.
		since := time.Unix(at-1, 0).UTC().Format(time.RFC3339)
		last, err := w.byNumber(ctx, path+"sort=updated&direction=asc&since="+since+"&", func(last T) bool {
			return updatedAt(last).Unix() > at
		})
		if last == nil {
			return nil, 0, err
		}
		return nil, updatedAt(*last).Unix(), err
	})
	return err
}

// dawn, the start of 2000, is before anything on GitHub.
const dawn = 946684800

// quiet keeps Collect from reporting progress, which page does without repeats.
func (w *walk[T]) quiet() forge.Env {
	env := w.a.env
	env.Progress = nil
	return env
}

// rows is what was seen, least recently updated first.
func (w *walk[T]) rows() []T {
	return slices.SortedFunc(maps.Values(w.seen), func(x, y T) int {
		xID, xTime := x.version()
		yID, yTime := y.version()
		return cmp.Or(xTime.Compare(yTime), cmp.Compare(xID, yID))
	})
}

func convert[T, U any](rows []T, to func(T) U) []U {
	var out []U
	for _, row := range rows {
		out = append(out, to(row))
	}
	return out
}
