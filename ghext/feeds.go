package ghext

import (
	"context"
	"slices"
	"strconv"

	"gh-monitor/cycle/forge"
)

// Items reads the issues and pull requests that were updated since the cursor.
func (a *adapter) Items(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Item], error) {
	p := pager[restIssue]{adapter: a, repo: repo, noun: "items", path: "issues?state=all&"}
	return readFeed(ctx, p, from, restIssue.toItem)
}

// Comments reads the conversation comments that were updated since the cursor.
func (a *adapter) Comments(
	ctx context.Context, repo forge.Repo, from forge.Cursor,
) (forge.Batch[forge.Comment], error) {
	p := pager[restComment]{adapter: a, repo: repo, noun: "comments", path: "issues/comments?"}
	return readFeed(ctx, p, from, restComment.toComment)
}

// feedTag is the content of a feed's Cursor.Tag. It lets a feed repeat the same URL while its cursor
// moves on. A new URL is always charged to the quota; a repeated one is free until the response
// changes.
type feedTag struct {
	// Asked is the time in the URL, in Unix seconds. Rows older than Floor were dropped from the response.
	Asked int64 `json:"asked"`
	Floor int64 `json:"floor"`
	// NearlyFull is set if the response filled more than half a page, so that a newer URL should
	// replace this one.
	NearlyFull bool   `json:"crowded,omitempty"`
	ETag       string `json:"etag"`
	// Scope identifies the credential and the list that the ETag is valid for.
	Scope string `json:"owner"`
	// NewestFirst is set if the URL asked for the newest page, and had no time in it.
	NewestFirst bool `json:"newest_first,omitempty"`
}

// covers reports whether the tag's URL can be repeated for a read from since.
func (t feedTag) covers(scope string, since int64) bool {
	return t.Scope == scope && t.Floor <= since && (!t.NearlyFull || t.Asked == since)
}

// readFeed reads the rows that were updated since the cursor, and converts them with to. It makes one
// step if the cursor is Stepwise, and otherwise reads to the end.
func readFeed[T listRow, U any](
	ctx context.Context, p pager[T], from forge.Cursor, to func(T) U,
) (forge.Batch[U], error) {
	scope, err := p.adapter.etagScope(ctx, p.repo, p.path)
	if err != nil {
		return forge.Batch[U]{}, err
	}

	since := max(from.Since.Unix(), beforeGitHub)
	p.since = since
	newestFirst := p.sinceFails()
	tag := parseTag[feedTag](from.Tag)
	if !tag.covers(scope, since) || tag.NewestFirst != newestFirst {
		tag = feedTag{Asked: since, Scope: scope}
	}

	start := fromSecond(tag.Asked)
	if newestFirst {
		start = newestFirstUntil(since)
	}
	state := parseResumeState(from.Resume, forge.Digest(p.path, strconv.FormatInt(since, 10)), start)
	first := !state.started()
	if !first {
		tag.ETag = "" // The ETag belongs to the first page.
	}

	got, err := p.step(ctx, state.At, tag.ETag)
	if err != nil {
		return forge.Batch[U]{}, err
	}
	if first && got.response.header.Get("Date") == "" {
		return forge.Batch[U]{}, missingDateError("the list of " + p.noun)
	}
	if got.response.notModified() {
		return forge.Batch[U]{Now: got.response.began, Tag: from.Tag}, nil
	}
	state.advance(got.next, got.response)

	rows := newestVersions(got.rows)
	if !from.Stepwise {
		rows, err = p.readRemaining(ctx, state.At, rows)
		if err != nil {
			return forge.Batch[U]{}, err
		}
		state.At = position{}
	}

	rows = slices.DeleteFunc(rows, func(r T) bool { return updatedAt(r).Unix() < since })
	batch := stepBatch(state, forge.MapSlice(rows, to))
	if first && got.next.ended() {
		batch.Tag = tag.renew(since, got.at, got.response, len(got.rows))
	}
	return batch, nil
}

// missingDateError returns the error for a response without the Date header. subject names what was read.
func missingDateError(subject string) error {
	return forge.Errorf(forge.Unavailable, adviceCheckProxy,
		"%s came without a Date header, which is needed to tell what is new", subject)
}

// renew returns the tag for a read from since that needed only one request, or "" if that request
// cannot be repeated. An ETag covers one page, so the ETag of a full page says nothing about the next.
// That does not matter when reading newest first, since every change then shows on the first page.
func (t feedTag) renew(since int64, at position, r response, rows int) string {
	etag := r.header.Get("ETag")
	switch {
	case etag == "":
		return ""
	case at.NewestFirst:
		return formatTag(feedTag{Floor: since, ETag: etag, Scope: t.Scope, NewestFirst: true})
	case rows >= pageSize:
		return ""
	}
	return formatTag(feedTag{Asked: t.Asked, Floor: since, NearlyFull: rows > pageSize/2, ETag: etag, Scope: t.Scope})
}

// OpenItems lists the open issues and pull requests, most recently updated first. A positive limit
// keeps only that many.
func (a *adapter) OpenItems(ctx context.Context, repo forge.Repo, limit int) ([]forge.Item, error) {
	p, start := a.openItemsPager(repo, limit)
	rows, err := p.readRemaining(ctx, start, nil)
	if err != nil {
		return nil, err
	}
	items := forge.MapSlice(rows, restIssue.toItem)
	slices.Reverse(items)
	if limit > 0 && len(items) > limit {
		items = items[:limit]
	}
	return items, nil
}

// openItemsPager returns a pager for all open items or, with a limit, for the most recently updated.
func (a *adapter) openItemsPager(repo forge.Repo, limit int) (p pager[restIssue], start position) {
	p = pager[restIssue]{adapter: a, repo: repo, noun: "open items", path: "issues?state=open&", limit: limit}
	if limit <= 0 {
		return p, fromSecond(beforeGitHub)
	}
	p.path += "sort=updated&direction=desc&"
	return p, firstPage
}
