package teaext_test

import (
	"slices"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/teaext/teatest"
)

func testFindCommentsConfirmsThousandsInFewRequests(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	c := w.Client(writer, newEnv())
	items := w.BulkIssues(writer, 2000)
	// One comment a second makes each one's time known.
	const count = 12_000
	last := time.Now().Add(-time.Minute)
	bulk := teatest.Bulk{Count: count, Items: items, Body: "{n}", Last: last, Over: (count - 1) * time.Second}
	refs := w.BulkComments(owner, bulk)

	var asked []forge.Comment
	want := map[string]bool{}
	for i := range items {
		// Each is on another issue, and they lie all over the feed.
		n := i + i%6*len(items)
		at := last.Add(time.Duration(n+1-count) * time.Second)
		asked = append(asked, forge.Comment{Ref: refs[n], CreatedAt: at, UpdatedAt: at})
		want[refs[n].Key()] = true
	}
	for _, gone := range []forge.Comment{asked[0], asked[1001], asked[1997]} {
		deleteComment(w, gone.Ref)
		delete(want, gone.Key())
	}
	w.API(owner, "DELETE", "issues/8", nil)
	delete(want, asked[7].Key())

	given := slices.Clone(asked)
	found := must(c.Bus.(forge.CommentFinder).FindComments(t.Context(), w.Repo(), given))(t)
	assertEqual(t, "found", found, want)
	assertEqual(t, "requests", w.Requests(), 6)
	assertEqual(t, "the caller's slice", given, asked)
}

func testFindCommentsLeavesOutWhatIsCostly(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	c := w.Client(writer, newEnv())
	items := w.BulkIssues(writer, 1)
	then := time.Now().Add(-time.Hour)
	crowd := w.BulkComments(owner, teatest.Bulk{Count: 5001, Items: items, Body: "{n}", Last: then})
	later := then.Add(time.Minute)
	alone := w.BulkComments(owner, teatest.Bulk{Count: 1, Items: items, Body: "alone", Last: later})[0]
	finder := c.Bus.(forge.CommentFinder)

	inline := forge.Comment{Ref: forge.Ref{Kind: forge.Inline, URL: "#issuecomment-1"}, UpdatedAt: then}
	assertEqual(t, "review comments", must(finder.FindComments(t.Context(), w.Repo(), []forge.Comment{inline}))(t), nil)
	assertEqual(t, "their requests", w.Requests(), 0)

	asked := []forge.Comment{{Ref: crowd[0], UpdatedAt: then}, {Ref: alone, UpdatedAt: later}}
	assertEqual(t, "found", must(finder.FindComments(t.Context(), w.Repo(), asked))(t), map[string]bool{alone.Key(): true})
}
