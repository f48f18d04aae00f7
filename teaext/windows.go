package teaext

import (
	"context"
	"errors"
	"net/http"
	"time"

	"gh-monitor/cycle/forge"
)

// A page holds only 50 comments, but a request for no page gets all that were updated
// between two times, at one instant. A long list is therefore read in windows of time,
// oldest first. The last window has no end, so it holds what was edited meanwhile.

const (
	// windowRows is the most comments that a window is planned to hold.
	windowRows = 1000
	// largestWindow is the most comments to ask for at once where time cannot divide
	// them. Gitea answers that many in about half a second.
	largestWindow = 5000
	// probeSize is the size of the page that finds a window's end. One row would not
	// do, since a timeline drops some of its rows after paging.
	probeSize = 10
)

// window is a span of update times, in whole seconds and with both ends included.
type window struct {
	From time.Time `json:"from,omitzero"`
	// To is zero for the last window, and for one that is not planned yet.
	To time.Time `json:"to,omitzero"`
	// Paged is set for a window that is too large for one answer.
	Paged bool `json:"paged,omitzero"`
}

func (r request) within(w window) request { return r.since(w.From).before(w.To) }

// rowNear returns a row at about that position of a list, and never a later one. It
// reports false if the list is shorter.
func (c *client) rowNear(ctx context.Context, req request, position int) (comment, bool, error) {
	p, err := pagedList[comment]{}.fetchPage(ctx, c, req.page(position/probeSize, probeSize))
	for _, r := range p.rows {
		if r.valid() {
			return r, true, nil
		}
	}
	return comment{}, false, err
}

// planWindow chooses the window of a list that starts at from and holds at most limit
// rows. If time cannot divide the rows, the window may hold more and crowded is set.
//
// Lists are sorted by creation, and no row is updated before it is created. So only
// the rows listed before a given one can have been updated before that one was created.
func (c *client) planWindow(
	ctx context.Context, req request, from time.Time, limit int,
) (w window, crowded bool, err error) {
	boundary, found, err := c.rowNear(ctx, req.since(from), limit)
	switch {
	case err != nil || !found:
		return window{From: from}, false, err
	case boundary.CreatedAt.Unix() > from.Unix():
		return window{From: from, To: boundary.CreatedAt.Add(-time.Second)}, false, nil
	case boundary.CreatedAt.Unix() < from.Unix() && boundary.UpdatedAt.After(from):
		// Many older comments were edited.
		return window{From: from, To: boundary.UpdatedAt}, true, nil
	}
	return window{From: from, To: from}, true, nil
}

// advancePast moves on to the window after w.
func (s *resumeState) advancePast(w window) {
	s.Page = pagePosition{}
	s.Listed = w.To.IsZero()
	if !s.Listed {
		s.Window = window{From: w.To.Add(time.Second)}
	}
}

// nextFeedWindow reads the next part of the repository's comments.
func (c *client) nextFeedWindow(ctx context.Context, feed request, state *resumeState) ([]comment, error) {
	if state.Window.Paged {
		p, ended, err := nextPage[comment](ctx, c, feed.within(state.Window), &state.Page)
		if ended {
			state.advancePast(state.Window)
		}
		return p.rows, err
	}

	w, crowded, err := c.planWindow(ctx, feed, state.Window.From, windowRows)
	if err == nil && crowded {
		_, w.Paged, err = c.rowNear(ctx, feed.within(w), largestWindow)
	}
	if err != nil {
		return nil, err
	}
	if w.Paged {
		state.Window = w
		return nil, nil
	}

	p, err := pagedList[comment]{}.fetchPage(ctx, c, feed.within(w))
	cutShort := err == nil && len(p.rows) < p.total
	if cutShort || errors.Is(err, errTooLarge) {
		w.Paged = true
		state.Window = w
		return nil, nil
	}
	state.advancePast(w)
	return p.rows, err
}

// nextThreadWindow reads the next part of an item's conversation. That list cannot be
// paged, so the window is planned on the item's timeline, which includes it.
func (c *client) nextThreadWindow(
	ctx context.Context, thread, timeline request, state *resumeState,
) ([]comment, error) {
	w, _, err := c.planWindow(ctx, timeline, state.Window.From, windowRows)
	// A 500 is about a missing item or some other kind of event. The list itself tells which.
	if err != nil && forge.StatusOf(err) != http.StatusInternalServerError {
		return nil, err
	}
	rows, now, err := pagedList[comment]{noun: "comments", req: thread.within(w), unpaged: true}.readAll(ctx, c)
	state.setBegan(now)
	state.advancePast(w)
	return rows, err
}
