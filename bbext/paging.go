package bbext

import (
	"context"
	"time"

	"gh-monitor/cycle/forge"
)

// Page lengths. Lists of pull requests and of their activity refuse the longer one.
const (
	longPageSize  = 100
	shortPageSize = "50"
)

// page is one page of a list. Next is the URL of the following page, or empty on the last.
type page[T any] struct {
	Values []T    `json:"values"`
	Next   string `json:"next"`
}

func (p page[T]) valid() bool { return p.Values != nil }

// listAll reads every page.
func listAll[T any](ctx context.Context, a *adapter, r request) ([]T, error) {
	rows, _, err := listUntil(ctx, a, r, func([]T) bool { return false })
	return rows, err
}

// listUntil reads pages until enough returns true or the list ends. enough is not called for the last
// page. It also returns the forge's clock at the first page.
func listUntil[T any](
	ctx context.Context, a *adapter, r request, enough func(page []T) bool,
) ([]T, time.Time, error) {
	var began time.Time
	followed := map[string]bool{}
	rows, err := forge.Collect(a.env, "items from Bitbucket", "", func(link string) ([]T, string, error) {
		if followed[link] {
			return nil, "", r.errorf(forge.Unavailable, adviceCheckURL, "Bitbucket's list of pages never ends")
		}
		followed[link] = true

		r.nextURL = link
		p, now, err := fetch[page[T]](ctx, a, r)
		if began.IsZero() {
			began = now
		}
		if p.Next != "" && enough(p.Values) {
			p.Next = ""
		}
		return p.Values, p.Next, err
	})
	return rows, began, err
}
