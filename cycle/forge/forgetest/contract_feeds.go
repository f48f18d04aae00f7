package forgetest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// feedFunc is a method of forge.Bus that lists what has changed since a cursor.
type feedFunc[T any] func(ctx context.Context, repo forge.Repo, from forge.Cursor) (forge.Batch[T], error)

// feedReader reads a feed as the engine does: it passes each reply's tag to the next read.
type feedReader[T any] struct {
	fixture *fixture
	feed    feedFunc[T]
	cursor  forge.Cursor
}

// newFeedReader returns a reader whose cursor starts an hour ago.
func newFeedReader[T any](f *fixture, feed feedFunc[T]) *feedReader[T] {
	return &feedReader[T]{fixture: f, feed: feed, cursor: forge.Cursor{Since: time.Now().UTC().Add(-time.Hour)}}
}

func (r *feedReader[T]) read() []T {
	r.fixture.t.Helper()
	batch, err := r.feed(r.fixture.ctx, r.fixture.repo, r.cursor)
	r.fixture.must(err)
	r.fixture.wantRecent("Batch.Now", batch.Now)
	r.cursor.Tag = batch.Tag
	return batch.Rows
}

// readFrom reads the feed from a time, with no tag.
func (r *feedReader[T]) readFrom(since time.Time) []T {
	r.fixture.t.Helper()
	r.cursor = forge.Cursor{Since: since}
	return r.read()
}

// wantIdle requires a second read of an unchanged feed to cost at most one request, and to keep its tag.
func (r *feedReader[T]) wantIdle(name string) {
	r.fixture.t.Helper()
	r.read()
	tag := r.cursor.Tag

	requests := r.fixture.countRequests(func() { r.read() })
	if requests > 1 || r.cursor.Tag != tag {
		r.fixture.t.Errorf("idle %s feed: %d requests, and the tag went from %q to %q",
			name, requests, tag, r.cursor.Tag)
	}
}

// findItem returns the item with that number, which must be listed exactly once.
func (f *fixture) findItem(items []forge.Item, number int) forge.Item {
	f.t.Helper()
	found := slices.DeleteFunc(slices.Clone(items), func(item forge.Item) bool { return item.Number != number })
	if len(found) != 1 {
		f.t.Fatalf("#%d is listed %d times in %+v", number, len(found), items)
	}
	return found[0]
}

func checkItemsFeed(f *fixture) {
	items := newFeedReader(f, f.client.Bus.Items)
	items.read()
	issue := f.busWorld.OpenIssue(Owner, "An issue")
	pull := f.busWorld.OpenPull(Writer, "A pull request", "items")
	rows := items.read()
	if got := f.findItem(rows, issue); got.Pull || !got.Open || got.Title != "An issue" || got.Author != string(Owner) {
		f.t.Errorf("the issue = %+v", got)
	}
	if got := f.findItem(rows, pull); !got.Pull || got.URL != f.item(pull).URL {
		f.t.Errorf("the pull request = %+v", got)
	}

	f.busWorld.Label(issue, "scope/in")
	if got := f.findItem(items.read(), issue); !slices.Equal(got.Labels, []string{"scope/in"}) {
		f.t.Errorf("labels = %q", got.Labels)
	}

	f.busWorld.Close(issue)
	if got := f.findItem(items.read(), issue); got.Open || got.ClosedAt.IsZero() {
		f.t.Errorf("the closed issue = %+v", got)
	}

	f.busWorld.Reopen(issue)
	reopened := f.findItem(items.read(), issue)
	if !reopened.Open {
		f.t.Errorf("the reopened issue = %+v", reopened)
	}

	f.findItem(items.readFrom(reopened.UpdatedAt), issue)
	if rows := items.readFrom(reopened.UpdatedAt.Add(time.Hour)); len(rows) != 0 {
		f.t.Errorf("items from the future: %+v", rows)
	}
}

func checkCommentsFeed(f *fixture) {
	issue := f.busWorld.OpenIssue(Owner, "Comments")
	pull := f.busWorld.OpenPull(Owner, "Comments", "comments")
	comments := newFeedReader(f, f.client.Bus.Comments)
	comments.read()
	onIssue := f.busWorld.Comment(Owner, issue, "on the issue")
	onPull := f.busWorld.Comment(Reviewer, pull, "on the pull request")
	f.busWorld.InlineComment(Reviewer, pull, "inline")
	rows := comments.read()
	f.wantBodies(bodiesOf(rows), "on the issue", "on the pull request")
	f.wantComment(rows, onIssue, Owner, "on the issue")
	f.wantComment(rows, onPull, Reviewer, "on the pull request")

	f.busWorld.Edit(Owner, onIssue, "edited")
	edited := f.wantComment(comments.read(), onIssue, Owner, "edited")
	f.wantInclusive(comments, edited)
}

// wantInclusive requires a cursor at a comment's time of update to include it, and a later cursor to exclude it.
// The tag from the later cursor must not hide the comment from the earlier one.
func (f *fixture) wantInclusive(reader *feedReader[forge.Comment], c forge.Comment) {
	f.t.Helper()
	f.findComment(reader.readFrom(c.UpdatedAt), c.Ref)
	if rows := reader.readFrom(c.UpdatedAt.Add(time.Hour)); len(rows) != 0 {
		f.t.Errorf("comments from the future: %q", bodiesOf(rows))
	}

	reader.cursor.Since = c.UpdatedAt
	f.findComment(reader.read(), c.Ref)
}

// checkInlineFeed requires the feed of inline comments to list a draft once it is submitted, and never to
// pass it off as published before.
func checkInlineFeed(f *fixture) {
	pull := f.busWorld.OpenPull(Owner, "Inline", "inline")
	inline := newFeedReader(f, f.client.Bus.InlineComments)
	inline.read()
	first := f.busWorld.InlineComment(Reviewer, pull, "first")
	f.wantComment(inline.read(), first, Reviewer, "first")
	answer := f.busWorld.InlineReply(Owner, first, "answer")
	f.wantComment(inline.read(), answer, Owner, "answer")

	// A forge may show a login its own draft, and must then say so in Verify.
	submit := f.busWorld.DraftComment(Writer, pull, "drafted")
	drafted := func(rows []forge.Comment) []forge.Comment {
		return slices.DeleteFunc(rows, func(c forge.Comment) bool { return c.Body != "drafted" })
	}
	for key, authorship := range f.verify(drafted(inline.read())...) {
		if !authorship.Draft {
			f.t.Errorf("the draft %s passes for published", key)
		}
	}
	f.wantBodies(bodiesOf(f.thread(pull)), "first", "answer")
	discussion := f.discussion(pull)
	f.wantBodies(bodiesOf(discussion.Comments), "first", "answer")
	if len(discussion.Threads) != 1 {
		f.t.Errorf("threads = %+v, want none for the draft", discussion.Threads)
	}

	submit()
	rows := drafted(inline.readFrom(inline.cursor.Since))
	if len(rows) != 1 {
		f.t.Fatalf("the submitted comment is listed %d times", len(rows))
	}
	if got, ok := f.verify(rows[0])[rows[0].Key()]; !ok || got.Draft || got.Edited || rows[0].Edited {
		f.t.Errorf("the submitted comment = %+v, verified as %+v", rows[0], got)
	}
	f.wantInclusive(inline, rows[0])
}

func checkIdleFeeds(f *fixture) {
	f.busWorld.Comment(Owner, f.busWorld.OpenIssue(Owner, "Idle"), "the last word")
	newFeedReader(f, f.client.Bus.Items).wantIdle("items")
	newFeedReader(f, f.client.Bus.Comments).wantIdle("comments")

	// The cursor is past all activity, because a forge may have to read each recently updated pull request.
	inline := newFeedReader(f, f.client.Bus.InlineComments)
	inline.cursor.Since = time.Now().UTC().Add(time.Minute)
	inline.wantIdle("inline")
}

func checkOpenItems(f *fixture) {
	closed := f.busWorld.OpenIssue(Owner, "Closed")
	issue := f.busWorld.OpenIssue(Owner, "Open")
	pull := f.busWorld.OpenPull(Owner, "Open", "open")
	f.busWorld.Close(closed)
	all, err := f.client.Bus.OpenItems(f.ctx, f.repo, 0)
	f.must(err)
	f.findItem(all, issue)
	f.findItem(all, pull)
	if slices.ContainsFunc(all, func(item forge.Item) bool { return !item.Open || item.Number == closed }) {
		f.t.Errorf("a closed item is among %+v", all)
	}

	newest := slices.MaxFunc(all, func(x, y forge.Item) int { return x.UpdatedAt.Compare(y.UpdatedAt) })
	one, err := f.client.Bus.OpenItems(f.ctx, f.repo, 1)
	if err != nil || len(one) != 1 || one[0].UpdatedAt.Before(newest.UpdatedAt) {
		f.t.Errorf("the most recently active item = %+v, %v; want one as recent as %+v", one, err, newest)
	}
}

// checkLongLists adds more comments than any forge puts on one page, and requires every kind of read to return them.
func checkLongLists(f *fixture) {
	issue := f.busWorld.OpenIssue(Owner, "Long")
	var want []string
	for i := range 105 {
		want = append(want, fmt.Sprint("comment ", i))
		f.busWorld.Comment(Owner, issue, want[i])
	}
	f.wantBodies(bodiesOf(f.thread(issue)), want...)

	comments := newFeedReader(f, f.client.Bus.Comments)
	rows := slices.DeleteFunc(comments.read(), func(c forge.Comment) bool { return c.Number != issue })
	f.wantBodies(bodiesOf(rows), want...)
	if got := f.verify(rows...); len(got) != len(want) {
		f.t.Errorf("%d of %d comments verified", len(got), len(want))
	}

	feedStep := func(resume string) (forge.Batch[forge.Comment], error) {
		cursor := forge.Cursor{Since: comments.cursor.Since, Stepwise: true, Resume: resume}
		return f.client.Bus.Comments(f.ctx, f.repo, cursor)
	}
	f.wantBodies(bodiesInSteps(f, issue, feedStep), want...)

	if lister, ok := f.client.Bus.(forge.StepLister); ok {
		item := f.item(issue)
		threadStep := func(resume string) (forge.Batch[forge.Comment], error) {
			return lister.ThreadStep(f.ctx, f.repo, item, resume)
		}
		f.wantBodies(bodiesInSteps(f, issue, threadStep), want...)
	}

	// A new comment must arrive although the first page is unchanged.
	last := f.busWorld.Comment(Owner, issue, "one more")
	f.findComment(comments.read(), last)
}

// bodiesInSteps calls step until a stepwise read is complete, and returns the text of each comment on one
// item.
func bodiesInSteps(f *fixture, number int, step func(resume string) (forge.Batch[forge.Comment], error)) []string {
	f.t.Helper()
	byID := map[int64]string{}
	var resume string
	for steps := 1; steps == 1 || resume != ""; steps++ {
		batch, err := step(resume)
		f.must(err)
		resume = batch.Resume
		if batch.Tag != "" && (steps > 1 || resume != "") {
			f.t.Errorf("step %d of a longer read has the tag %q", steps, batch.Tag)
		}
		for _, c := range batch.Rows {
			if c.Number == number {
				byID[c.ID] = c.Body
			}
		}
	}
	return slices.Collect(maps.Values(byID))
}
