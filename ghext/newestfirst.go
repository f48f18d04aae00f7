package ghext

import (
	"context"
	"net/http"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// On a very large repository, GitHub can answer a feed's since with a server error
// every time. The feed is then read newest first, down to the cursor.
//
// That order has only numbered pages, and rows slip both ways between two requests:
// down when one is written, up when one is deleted. So each page is cut to overlap
// the one before, and the read goes on only from a page that shows the overlap.

const (
	// sinceRetry is how long a feed is read newest first before since is tried again.
	sinceRetry = 6 * time.Hour
	// pageOverlap is how many rows a page repeats. More deletions than that cost a step back.
	pageOverlap = 5
)

// newestFirstPosition is how far a read that goes newest first has got.
type newestFirstPosition struct {
	// Offset is a row that the next page must hold, counted from the newest.
	Offset int `json:"offset,omitempty"`
	// LastID and LastSecond name the row down to which the list has been read.
	LastID     int64 `json:"last_id,omitempty"`
	LastSecond int64 `json:"last_second,omitempty"`
}

// newestFirstUntil returns the start of a read, newest first, of the rows updated in or after that second.
func newestFirstUntil(second int64) position {
	return position{Second: second, Page: 1, NewestFirst: true}
}

// page returns the start and size of the page that holds Offset and reaches furthest.
// A page can start only at a multiple of its size.
func (d newestFirstPosition) page() (start, size int) {
	for candidate := pageSize; candidate >= pageSize/2; candidate-- {
		from := d.Offset - d.Offset%candidate
		if from+candidate > start+size {
			start, size = from, candidate
		}
	}
	return start, size
}

// hasPassed reports whether a row is known to stand at or above the last one read.
func (d newestFirstPosition) hasPassed(r listRow) bool {
	id, updated := r.version()
	return id == d.LastID || updated.Unix() > d.LastSecond
}

// advanceNewestFirst returns the position after a page that was read newest first. If the page does not
// overlap the rows already read, it steps back. It returns the zero position, which ends the read, at the end
// of the list or once the rows are older than at.Second. more must be false if rows is empty.
func advanceNewestFirst[T listRow](at position, rows []T, more bool) position {
	start, size := at.NewestFirstAt.page()
	next := at
	next.Page++

	overlaps := start == 0 || slices.ContainsFunc(rows, func(r T) bool { return at.NewestFirstAt.hasPassed(r) })
	if !overlaps {
		next.NewestFirstAt.Offset = max(start-pageSize/2, 0)
		return next
	}
	if !more && len(rows) < size {
		return position{}
	}

	id, updated := rows[len(rows)-1].version()
	if updated.Unix() < at.Second {
		return position{}
	}
	next.NewestFirstAt = newestFirstPosition{Offset: start + size - pageOverlap, LastID: id, LastSecond: updated.Unix()}
	return next
}

func (p pager[T]) sinceFailureKey() string {
	return "github-since-" + forge.Digest(p.repo.Key(), p.path)
}

// sinceFails reports whether since was lately found to fail on this feed.
func (p pager[T]) sinceFails() bool {
	failed := forge.LoadMemo[time.Time](p.adapter.env.Memo, p.sinceFailureKey())
	return p.adapter.env.Clock.Now().Sub(failed).Abs() < sinceRetry
}

// recordSinceFailure caches when since failed, for every process. The zero time clears that.
func (p pager[T]) recordSinceFailure(at time.Time) {
	// If this write fails, the next read finds out again.
	forge.StoreMemo(p.adapter.env.Memo, p.sinceFailureKey(), at)
}

// stepFeed is step for a feed. It switches to the other order if GitHub fails in the present one.
func (p pager[T]) stepFeed(ctx context.Context, at position, etag string) (pageResult[T], error) {
	got, err := p.readPage(ctx, at, etag)
	status := got.response.status
	switch {
	case !at.NewestFirst && status >= http.StatusInternalServerError:
		return p.tryNewestFirst(ctx, at, err)
	case at.NewestFirst && at.Page > 1 && status == http.StatusUnprocessableEntity:
		return p.trySince(ctx, at)
	}
	return got, err
}

// tryNewestFirst handles a server error at a position by reading newest first. since is to blame only
// if the feed answers without it and then fails with it again. Anything else is an outage.
func (p pager[T]) tryNewestFirst(ctx context.Context, at position, failure error) (pageResult[T], error) {
	// The rows before at.Second have been read.
	newest, err := p.readPage(ctx, newestFirstUntil(max(at.Second, p.since)), "")
	if forge.Is(err, forge.RateLimited) {
		return pageResult[T]{}, err
	}
	if err != nil {
		return pageResult[T]{}, failure
	}

	// The failure is cached first, since this process may not live to see the second failure.
	p.recordSinceFailure(p.adapter.env.Clock.Now())
	if again, err := p.readPage(ctx, at, ""); err == nil {
		p.recordSinceFailure(time.Time{})
		return again, nil
	}
	return newest, nil
}

// trySince goes back to since after the last page that GitHub serves newest first. Its error is not of
// class Refused, which would have the engine read all those pages again in every cycle.
func (p pager[T]) trySince(ctx context.Context, at position) (pageResult[T], error) {
	got, err := p.readPage(ctx, fromSecond(at.Second), "")
	if got.response.status < http.StatusInternalServerError {
		return got, err
	}
	next := "try again later or, for a new agent, shorten the look-back with `gh monitor init --since`"
	oldest := time.Unix(at.Second, 0).UTC().Format(time.RFC3339)
	return pageResult[T]{}, forge.Errorf(forge.Unavailable, next,
		"cannot list the %s of %s back to %s: %s answers HTTP %d to that time, and lists only the newest %d without it",
		p.noun, p.repo.Path(), oldest, p.adapter.host, got.response.status, at.NewestFirstAt.Offset)
}
