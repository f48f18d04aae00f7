package ghext

import (
	"context"
	"strconv"
	"strings"

	"gh-monitor/cycle/forge"
)

const pageSize = 100

// pagePath adds paging to a path that ends in ? or &.
func pagePath(path string, page int) string { return sizedPagePath(path, page, pageSize) }

func sizedPagePath(path string, page, size int) string {
	path += "per_page=" + strconv.Itoa(size)
	if page > 1 {
		path += "&page=" + strconv.Itoa(page)
	}
	return path
}

// hasNextPage reports whether another page may follow this one, which had that many rows.
func (r response) hasNextPage(rows int) bool {
	if link := r.header.Get("Link"); link != "" {
		return rows > 0 && strings.Contains(link, `rel="next"`)
	}
	return rows >= pageSize
}

// nextPage returns the number of the page after this one, or zero at the end, as forge.Collect expects.
func (r response) nextPage(page, rows int) int {
	if r.hasNextPage(rows) {
		return page + 1
	}
	return 0
}

// listAll reads every page of a list in which rows seldom move. Other lists need a pager.
func listAll[T any](ctx context.Context, a *adapter, repo forge.Repo, noun, path string) ([]T, error) {
	return forge.Collect(a.env, noun, 1, func(page int) ([]T, int, error) {
		rows, r, err := listPage[T](ctx, a, repo, noun, path, page)
		return rows, r.nextPage(page, len(rows)), err
	})
}

// listPage reads one page of such a list.
func listPage[T any](
	ctx context.Context, a *adapter, repo forge.Repo, noun, path string, page int,
) ([]T, response, error) {
	req := request{action: "list the " + noun + " of " + repo.Path(), path: pagePath(path, page)}
	return fetch[[]T](ctx, a, repo, req)
}
