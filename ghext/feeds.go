package ghext

import (
	"context"
	"encoding/json"
	"slices"

	"gh-monitor/cycle/forge"
)

func (a *adapter) Items(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Item], error) {
	return readFeed(ctx, newWalk[restIssue](a, repo, "items"), "issues?state=all&", from, restIssue.item)
}

func (a *adapter) Comments(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Comment], error) {
	return readFeed(ctx, newWalk[restComment](a, repo, "comments"), "issues/comments?", from, restComment.comment)
}

// InlineComments may show a login its own drafts. Telling them apart takes a
// request, which Verify makes anyway.
func (a *adapter) InlineComments(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[forge.Comment], error) {
	return readFeed(ctx, newWalk[restComment](a, repo, "inline comments"), "pulls/comments?", from, restComment.comment)
}

// feedTag lets a feed ask the same question again while its cursor moves on.
// A new question is always charged; the same one is free until the answer changes.
type feedTag struct {
	// Asked is the time in the URL, and Floor the one below which rows were dropped.
	Asked int64 `json:"asked"`
	Floor int64 `json:"floor"`
	// Crowded means that the answer is on its way to filling a page.
	Crowded bool   `json:"crowded,omitempty"`
	ETag    string `json:"etag"`
	// Owner is the credential and list that the ETag is good for.
	Owner string `json:"owner"`
}

// serves reports whether the tag's question covers a read from since.
func (t feedTag) serves(owner string, since int64) bool {
	return t.Owner == owner && t.Floor <= since && (!t.Crowded || t.Asked == since)
}

func readFeed[T row, U any](ctx context.Context, w *walk[T], path string, from forge.Cursor, to func(T) U) (forge.Batch[U], error) {
	owner, err := w.a.tagOwner(ctx, w.repo, path)
	if err != nil {
		return forge.Batch[U]{}, err
	}
	since := max(from.Since.Unix(), dawn)
	tag := parseTag[feedTag](from.Tag)
	if !tag.serves(owner, since) {
		tag = feedTag{Asked: since, Owner: owner}
	}
	w.etag = tag.ETag
	if err := w.byTime(ctx, path, tag.Asked); err != nil {
		return forge.Batch[U]{}, err
	}
	if w.first.header.Get("Date") == "" {
		return forge.Batch[U]{}, forge.Errorf(forge.Unavailable, checkProxy, "the list of %s came without a Date header, which the cursor is taken from", w.noun)
	}
	batch := forge.Batch[U]{Now: w.first.began}
	if w.first.unchanged() {
		batch.Tag = from.Tag
		return batch, nil
	}
	rows := w.rows()
	// An ETag covers one page, so that of a full one says nothing of the next.
	if etag := w.first.header.Get("ETag"); etag != "" && w.requests == 1 && len(rows) < pageSize {
		batch.Tag = formatTag(feedTag{Asked: tag.Asked, Floor: since, Crowded: len(rows) > pageSize/2, ETag: etag, Owner: owner})
	}
	batch.Rows = convert(slices.DeleteFunc(rows, func(r T) bool { return updatedAt(r).Unix() < since }), to)
	return batch, nil
}

// tagOwner names a question and who asks it. Equal answers to different URLs
// share an ETag, and a new token voids them all.
func (a *adapter) tagOwner(ctx context.Context, repo forge.Repo, question string) (string, error) {
	cred, err := a.credential(ctx, "")
	return forge.Digest(cred.digest, repo.Key(), question), err
}

// parseTag reads a missing or damaged tag as the zero value.
func parseTag[T any](text string) T {
	var tag, none T
	if json.Unmarshal([]byte(text), &tag) != nil {
		return none
	}
	return tag
}

func formatTag[T any](tag T) string {
	text, _ := json.Marshal(tag) // Tags hold only strings, numbers and booleans.
	return string(text)
}

func (a *adapter) OpenItems(ctx context.Context, repo forge.Repo, limit int) ([]forge.Item, error) {
	const path = "issues?state=open&"
	w := newWalk[restIssue](a, repo, "open items")
	var err error
	if limit > 0 {
		_, err = w.byNumber(ctx, path+"sort=updated&direction=desc&", func(restIssue) bool { return len(w.seen) >= limit })
	} else {
		err = w.byTime(ctx, path, dawn)
	}
	if err != nil {
		return nil, err
	}
	items := convert(w.rows(), restIssue.item)
	slices.Reverse(items)
	if limit > 0 && len(items) > limit {
		items = items[:limit]
	}
	return items, nil
}
