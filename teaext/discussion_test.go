package teaext_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func TestDiscussionFollowsEditsAndDeletions(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenPull(writer, "change", "work")
	plain := w.Comment(reviewer, number, "plain")
	inline := w.InlineComment(reviewer, number, "inline")
	w.Review(reviewer, number, forgetest.JustComment, "review")

	query := forge.PullQuery{Repo: w.Repo(), Number: number}
	read := func() *forge.Discussion {
		t.Helper()
		result := c.Pulls.Snapshots(t.Context(), []forge.PullQuery{query})[0]
		return must(result.Pull, result.Err)(t).Talk
	}
	changedTo := func(want ...string) *forge.Discussion {
		t.Helper()
		talk := read()
		if talk == nil || talk.Stamp == query.Stamp {
			t.Fatalf("got %+v, want a new stamp for %q", talk, want)
		}
		assertEqual(t, "comments", bodies(talk.Comments), want)
		query.Stamp = talk.Stamp
		return talk
	}
	// Unlike World.Edit, this does not wait for the next second: the text alone must tell.
	edit := func(comment forge.Ref, body string) {
		t.Helper()
		w.API(reviewer, http.MethodPatch, fmt.Sprintf("issues/comments/%d", comment.ID), map[string]string{"body": body})
	}
	review := changedTo("plain", "inline", "review").Comments[2].Ref

	before := w.Requests()
	assertEqual(t, "unchanged talk", read(), nil)
	assertEqual(t, "requests of an idle sweep", w.Requests()-before, 4+1+1)

	query.Recheck = true
	assertEqual(t, "stamp of a recheck", read().Stamp, query.Stamp)
	query.Recheck = false
	edit(review, "review 2")
	assertEqual(t, "edited", changedTo("plain", "inline", "review 2").Comments[2].Edited, true)
	assertEqual(t, "talk after the edit", read(), nil)

	edit(plain, "plain 2")
	changedTo("plain 2", "inline", "review 2")
	edit(inline, "inline 2")
	changedTo("plain 2", "inline 2", "review 2")

	w.Delete(review)
	changedTo("plain 2", "inline 2")
	w.Delete(inline)
	changedTo("plain 2")
	w.Delete(plain)
	changedTo()
}

func TestPlaceNamesAThread(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenPull(writer, "change", "work")
	first := w.InlineComment(reviewer, number, "first")
	w.InlineComment(reviewer, number, "second")
	w.InlineReply(owner, first, "reply in the browser")
	draft := forge.Draft{Number: number, Body: "reply by the API", ReplyTo: &first}
	posted := must(c.Threads.Post(t.Context(), w.Repo(), draft))(t)

	for source, comments := range map[string][]forge.Comment{
		"talk":   snapshot(t, c, w.Repo(), number).Talk.Comments,
		"thread": must(c.Threads.Thread(t.Context(), w.Repo(), forge.Item{Number: number, Pull: true}))(t),
		"feed":   must(c.Bus.InlineComments(t.Context(), w.Repo(), forge.Cursor{}))(t).Rows,
	} {
		threads := map[string][]string{}
		for _, comment := range comments {
			threads[comment.Place] = append(threads[comment.Place], comment.Body)
		}
		assertEqual(t, "threads in the "+source, len(threads), 2)
		assertEqual(t, "the first one", threads[posted.Place], []string{"first", "reply in the browser", "reply by the API"})
	}
}

func TestBrokenTimelineLeavesAReviewAsSubmitted(t *testing.T) {
	s := newStub(t)
	s.openPull("base", `"required_approvals":0`, noStatuses, commentJSON(9, `"state":"COMMENT","body":"review"`))
	s.answer("GET", "/issues/1/timeline", http.StatusInternalServerError, `{"message":"","url":""}`)
	assertEqual(t, "comments", bodies(snapshot(t, s.client(), stubRepo, 1).Talk.Comments), []string{"review"})
}

func TestATimelineThatIsCutShortHidesNoEdit(t *testing.T) {
	var text atomic.Value
	s := newStub(t)
	s.answer("GET", "/pulls/1", http.StatusOK, `{"id":1,"number":1,"state":"closed","comments":1,"head":{"sha":"head"}}`)
	s.answer("GET", "/commits/head/status", http.StatusOK, noStatuses)
	s.list("/pulls/1/reviews", commentJSON(9, `"state":"COMMENT","body":"review"`))
	s.list("/issues/1/timeline", commentJSON(9, `"type":"review","body":"review"`))
	s.HandleFunc("GET "+stubRoot+"/issues/1/comments", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "[%s]", commentJSON(10, fmt.Sprintf(`"body":%q`, text.Load())))
	})

	query := forge.PullQuery{Repo: stubRepo, Number: 1}
	for _, body := range []string{"beyond the cut", "edited beyond the cut"} {
		text.Store(body)
		result := s.client().Pulls.Snapshots(t.Context(), []forge.PullQuery{query})[0]
		talk := must(result.Pull, result.Err)(t).Talk
		if talk == nil {
			t.Fatalf("the comment %q went unnoticed", body)
		}
		assertEqual(t, "comments", bodies(talk.Comments), []string{"review", body})
		query.Stamp = talk.Stamp
	}
}
