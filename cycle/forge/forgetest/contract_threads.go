package forgetest

import (
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

// absentNumber is no item, run or comment of any world.
const absentNumber = 987654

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

func (s *stage) item(number int) forge.Item {
	s.Helper()
	item, err := s.Threads.Item(s.ctx, s.repo, number)
	s.ok(err)
	return item
}

func (s *stage) thread(number int) []forge.Comment {
	s.Helper()
	comments, err := s.Threads.Thread(s.ctx, s.repo, s.item(number))
	s.ok(err)
	return comments
}

func (s *stage) post(draft forge.Draft) forge.Comment {
	s.Helper()
	posted, err := s.Threads.Post(s.ctx, s.repo, draft)
	s.ok(err)
	return posted
}

// find requires the comment to be there exactly once.
func (s *stage) find(comments []forge.Comment, ref forge.Ref) forge.Comment {
	s.Helper()
	found := slices.DeleteFunc(slices.Clone(comments), func(c forge.Comment) bool { return c.Key() != ref.Key() })
	if len(found) != 1 || ref.Key() == "" {
		s.Fatalf("%s is listed %d times among %.80q", ref.URL, len(found), bodiesOf(comments))
	}
	return found[0]
}

// wantComment requires a comment as a person with write access wrote it.
func (s *stage) wantComment(comments []forge.Comment, ref forge.Ref, author User, body string) forge.Comment {
	s.Helper()
	c := s.find(comments, ref)
	if c.Number != ref.Number || c.Kind != ref.Kind || c.ID != ref.ID || c.Author != string(author) || c.Body != body || c.Bot || c.Outsider {
		s.Errorf("got %+v, want %+v by %s with %q", c, ref, author, body)
	}
	s.recent("Comment.CreatedAt", c.CreatedAt)
	s.recent("Comment.UpdatedAt", c.UpdatedAt)
	return c
}

// wantBodies ignores order, which one second's comments do not have.
func (s *stage) wantBodies(got []string, want ...string) {
	s.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.Errorf("bodies = %.80q, want %.80q", got, want)
	}
}

func bodiesOf(comments []forge.Comment) []string {
	var bodies []string
	for _, c := range comments {
		bodies = append(bodies, c.Body)
	}
	return bodies
}

func checkItem(s *stage) {
	number := s.world.OpenPull(Owner, "An item", "item")
	item := s.item(number)
	if item.Number != number || !item.Pull || !item.Open || item.Title != "An item" || item.Author != string(Owner) ||
		!strings.HasPrefix(item.URL, "http") || !item.ClosedAt.IsZero() {
		s.Errorf("Item = %+v", item)
	}
	s.recent("Item.CreatedAt", item.CreatedAt)
	s.recent("Item.UpdatedAt", item.UpdatedAt)
	s.world.Close(number)
	if item = s.item(number); item.Open {
		s.Error("a closed item is open")
	}
	s.recent("Item.ClosedAt", item.ClosedAt)
	_, err := s.Threads.Item(s.ctx, s.repo, absentNumber)
	s.fails("an unknown item", err, forge.NotFound)
}

func checkPost(s *stage) {
	number := s.world.OpenPull(Owner, "Posts", "posts")
	for _, body := range awkwardBodies {
		posted := s.post(forge.Draft{Number: number, Body: body})
		want := forge.Ref{Number: number, Kind: forge.Conversation, ID: posted.ID, URL: posted.URL}
		s.wantComment([]forge.Comment{posted}, want, Writer, body)
	}
	s.wantBodies(s.world.Bodies(number), awkwardBodies...)
	s.wantBodies(bodiesOf(s.thread(number)), awkwardBodies...)
	_, err := s.Threads.Post(s.ctx, s.repo, forge.Draft{Number: absentNumber, Body: "lost"})
	s.fails("a post to an unknown item", err, forge.NotFound)
}

func checkThread(s *stage) {
	number := s.world.OpenPull(Owner, "A thread", "thread")
	if got := s.thread(number); len(got) != 0 {
		s.Errorf("a new thread holds %q", bodiesOf(got))
	}
	plain := s.world.Comment(Owner, number, "plain")
	doomed := s.world.Comment(Owner, number, "doomed")
	inline := s.world.InlineComment(Reviewer, number, "inline")
	answer := s.world.InlineReply(Owner, inline, "answer")
	got := s.thread(number)
	s.wantBodies(bodiesOf(got), "plain", "doomed", "inline", "answer")
	if s.wantComment(got, plain, Owner, "plain").Edited || s.wantComment(got, inline, Reviewer, "inline").Edited {
		s.Error("an untouched comment is marked as edited")
	}
	s.wantComment(got, answer, Owner, "answer")

	s.world.Edit(Owner, plain, "changed")
	s.world.Delete(doomed)
	s.wantBodies(bodiesOf(s.thread(number)), "changed", "inline", "answer")
}

func checkReply(s *stage) {
	number := s.world.OpenPull(Owner, "Replies", "replies")
	plain := s.world.Comment(Owner, number, "plain")
	first := s.world.InlineComment(Reviewer, number, "first")
	second := s.world.InlineReply(Owner, first, "second")
	listed := s.thread(number)
	for _, ref := range []forge.Ref{plain, first, second} {
		to := s.find(listed, ref)
		posted := s.post(forge.Draft{Number: number, Body: "re " + to.Body, ReplyTo: &to.Ref})
		s.wantComment(s.thread(number), posted.Ref, Writer, "re "+to.Body)
	}
	s.wantBodies(s.world.Bodies(number), "plain", "first", "second", "re plain", "re first", "re second")
	if threads := s.talk(number).Threads; len(threads) != 1 {
		s.Errorf("replies opened threads of their own: %+v", threads)
	}
}
