package forgetest

import (
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// awkwardBodies are texts that some tool or API is known to reinterpret.
var awkwardBodies = []string{
	"123",
	"@file",
	`["a", "b"]`,
	"a, b = c & d --> <!-- e --> {owner}",
	"first\r\nsecond\n\tthird",
	"\x1b[31mred\x1b[0m, the literal \\u001b, \u202ereversed, 👀",
	strings.Repeat("日本語の文章。", 1000),
}

func (f *fixture) item(number int) forge.Item {
	f.t.Helper()
	item, err := f.client.Threads.Item(f.ctx, f.repo, number)
	f.must(err)
	return item
}

func (f *fixture) thread(number int) []forge.Comment {
	f.t.Helper()
	comments, err := f.client.Threads.Thread(f.ctx, f.repo, f.item(number))
	f.must(err)
	return comments
}

func (f *fixture) post(draft forge.Draft) forge.Comment {
	f.t.Helper()
	posted, err := f.client.Threads.Post(f.ctx, f.repo, draft)
	f.must(err)
	return posted
}

// findComment returns the comment that ref names, which must be listed exactly once.
func (f *fixture) findComment(comments []forge.Comment, ref forge.Ref) forge.Comment {
	f.t.Helper()
	found := slices.DeleteFunc(slices.Clone(comments), func(c forge.Comment) bool { return c.Key() != ref.Key() })
	if len(found) != 1 || ref.Key() == "" {
		f.t.Fatalf("%s is listed %d times among %.80q", ref.URL, len(found), bodiesOf(comments))
	}
	return found[0]
}

// wantComment requires the comment that ref names to have that author and text, and to be from a person with write
// access. It returns the comment.
func (f *fixture) wantComment(comments []forge.Comment, ref forge.Ref, author User, body string) forge.Comment {
	f.t.Helper()
	c := f.findComment(comments, ref)
	sameRef := c.Number == ref.Number && c.Kind == ref.Kind && c.ID == ref.ID
	if !sameRef || c.Author != string(author) || c.Body != body || c.Bot || c.Outsider {
		f.t.Errorf("got %+v, want %+v by %s with %q", c, ref, author, body)
	}

	f.wantRecent("Comment.CreatedAt", c.CreatedAt)
	f.wantRecent("Comment.UpdatedAt", c.UpdatedAt)
	return c
}

// wantBodies requires the same texts in any order, because comments from the same second have no order.
func (f *fixture) wantBodies(got []string, want ...string) {
	f.t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		f.t.Errorf("bodies = %.80q, want %.80q", got, want)
	}
}

func bodiesOf(comments []forge.Comment) []string {
	var bodies []string
	for _, c := range comments {
		bodies = append(bodies, c.Body)
	}
	return bodies
}

func checkItem(f *fixture) {
	number := f.world.OpenPull(Owner, "An item", "item")
	item := f.item(number)
	identified := item.Number == number && item.Pull && strings.HasPrefix(item.URL, "http")
	open := item.Open && item.ClosedAt.IsZero()
	if !identified || !open || item.Title != "An item" || item.Author != string(Owner) {
		f.t.Errorf("Item = %+v", item)
	}
	f.wantRecent("Item.CreatedAt", item.CreatedAt)
	f.wantRecent("Item.UpdatedAt", item.UpdatedAt)

	f.world.Close(number)
	item = f.item(number)
	if item.Open {
		f.t.Error("a closed item is open")
	}
	f.wantRecent("Item.ClosedAt", item.ClosedAt)

	_, err := f.client.Threads.Item(f.ctx, f.repo, missingNumber)
	f.wantError("an unknown item", err, forge.NotFound)
}

// checkPost requires awkward text to reach the forge, and come back, unchanged.
func checkPost(f *fixture) {
	number := f.world.OpenPull(Owner, "Posts", "posts")
	for _, body := range awkwardBodies {
		posted := f.post(forge.Draft{Number: number, Body: body})
		want := forge.Ref{Number: number, Kind: forge.Conversation, ID: posted.ID, URL: posted.URL}
		f.wantComment([]forge.Comment{posted}, want, Writer, body)
	}
	f.wantBodies(f.world.Bodies(number), awkwardBodies...)
	f.wantBodies(bodiesOf(f.thread(number)), awkwardBodies...)
	_, err := f.client.Threads.Post(f.ctx, f.repo, forge.Draft{Number: missingNumber, Body: "lost"})
	f.wantError("a post to an unknown item", err, forge.NotFound)
}

func checkThread(f *fixture) {
	number := f.world.OpenPull(Owner, "A thread", "thread")
	if got := f.thread(number); len(got) != 0 {
		f.t.Errorf("a new thread holds %q", bodiesOf(got))
	}

	plain := f.world.Comment(Owner, number, "plain")
	doomed := f.world.Comment(Owner, number, "doomed")
	inline := f.world.InlineComment(Reviewer, number, "inline")
	answer := f.world.InlineReply(Owner, inline, "answer")
	got := f.thread(number)
	f.wantBodies(bodiesOf(got), "plain", "doomed", "inline", "answer")
	gotPlain := f.wantComment(got, plain, Owner, "plain")
	gotInline := f.wantComment(got, inline, Reviewer, "inline")
	if gotPlain.Edited || gotInline.Edited {
		f.t.Error("an untouched comment is marked as edited")
	}
	f.wantComment(got, answer, Owner, "answer")

	f.world.Edit(Owner, plain, "changed")
	f.world.Delete(doomed)
	f.wantBodies(bodiesOf(f.thread(number)), "changed", "inline", "answer")
}

// checkReply requires a reply to an inline comment to stay in that comment's thread.
func checkReply(f *fixture) {
	number := f.world.OpenPull(Owner, "Replies", "replies")
	plain := f.world.Comment(Owner, number, "plain")
	first := f.world.InlineComment(Reviewer, number, "first")
	second := f.world.InlineReply(Owner, first, "second")
	listed := f.thread(number)
	for _, ref := range []forge.Ref{plain, first, second} {
		to := f.findComment(listed, ref)
		posted := f.post(forge.Draft{Number: number, Body: "re " + to.Body, ReplyTo: &to.Ref})
		f.wantComment(f.thread(number), posted.Ref, Writer, "re "+to.Body)
	}

	f.wantBodies(f.world.Bodies(number), "plain", "first", "second", "re plain", "re first", "re second")
	if threads := f.discussion(number).Threads; len(threads) != 1 {
		f.t.Errorf("replies opened threads of their own: %+v", threads)
	}
}
