package bbext_test

import (
	"testing"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
)

func TestDiscussionFollowsEditsAndDeletions(t *testing.T) {
	withAndWithoutQuirks(t, "DeletedVanish", func(t *testing.T, f *fixture) {
		plain := f.Comment(bbtest.Robot, f.pr, "plain")
		inline := f.InlineComment(reviewer, f.pr, "inline")

		query := forge.PullQuery{Repo: f.Repo(), Number: f.pr}
		read := func() *forge.Discussion {
			t.Helper()
			result := f.client.Pulls.Snapshots(t.Context(), []forge.PullQuery{query})[0]
			must(t, result.Err)
			return result.Pull.Talk
		}
		changedTo := func(want ...string) *forge.Discussion {
			t.Helper()
			talk := read()
			if talk == nil || talk.Stamp == query.Stamp {
				t.Fatalf("got %+v, want a new stamp for %q", talk, want)
			}
			assertEqual(t, "comments", forge.MapSlice(talk.Comments, func(c forge.Comment) string { return c.Body }), want)
			query.Stamp = talk.Stamp
			return talk
		}
		comments := changedTo("plain", "inline").Comments
		assertEqual(t, "bots", forge.MapSlice(comments, func(c forge.Comment) bool { return c.Bot }), []bool{true, false})

		assertEqual(t, "unchanged talk", read(), nil)
		query.Recheck = true
		assertEqual(t, "stamp of a recheck", read().Stamp, query.Stamp)
		query.Recheck = false

		f.Edit(bbtest.Robot, plain, "plain 2")
		changedTo("plain 2", "inline")
		f.Edit(reviewer, inline, "inline 2")
		changedTo("plain 2", "inline 2")
		f.Delete(inline)
		changedTo("plain 2")
		f.Delete(plain)
		changedTo()
	})
}

func TestPlaceNamesAThread(t *testing.T) {
	withAndWithoutQuirks(t, "RepliesRepeatInline", func(t *testing.T, f *fixture) {
		first := f.InlineComment(reviewer, f.pr, "first")
		f.InlineComment(reviewer, f.pr, "second")
		f.InlineReply(owner, first, "reply")
		comments := f.snapshot().Talk.Comments
		posted, err := f.post("reply to the reply", &comments[2].Ref)
		must(t, err)
		f.Delete(first)

		comments, err = f.client.Threads.Thread(t.Context(), f.Repo(), forge.Item{Number: f.pr, Pull: true})
		must(t, err)
		threads := map[string][]string{}
		for _, c := range comments {
			threads[c.Place] = append(threads[c.Place], c.Body)
		}
		assertEqual(t, "threads", len(threads), 2)
		assertEqual(t, "the first one", threads[posted.Place], []string{"reply", "reply to the reply"})
	})
}
