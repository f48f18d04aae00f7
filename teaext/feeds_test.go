package teaext_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext/teatest"
)

func TestIdleCycleRunsTeaThreeTimes(t *testing.T) {
	w, _ := newRepo(t)
	// Pull requests from one branch into many take no commit each.
	w.InlineComment(reviewer, w.OpenPull(writer, "first", "work"), "old remark")
	for i := range teatest.ManyPulls() - 1 {
		base := fmt.Sprint("base", i)
		w.API(owner, http.MethodPost, "branches", map[string]string{"new_branch_name": base})
		w.API(writer, http.MethodPost, "pulls", map[string]string{"title": base, "head": "work", "base": base})
	}
	runs, env := w.CountTea(), newEnv()
	from := forge.Cursor{Since: w.NextSecond()}
	cycle := func() int {
		bus, before := w.Client(writer, env).Bus, runs()
		var wg sync.WaitGroup
		quiet := func(rows int, err error) {
			if rows != 0 || err != nil {
				t.Errorf("an idle feed gave %d rows, %v", rows, err)
			}
		}
		wg.Go(func() { b, err := bus.Items(t.Context(), w.Repo(), from); quiet(len(b.Rows), err) })
		wg.Go(func() { b, err := bus.Comments(t.Context(), w.Repo(), from); quiet(len(b.Rows), err) })
		wg.Go(func() { b, err := bus.InlineComments(t.Context(), w.Repo(), from); quiet(len(b.Rows), err) })
		wg.Wait()
		return runs() - before
	}
	assertEqual(t, "runs of the first cycle, which also asks tea for its help", cycle(), 4)
	assertEqual(t, "runs of a later process's cycle", cycle(), 3)
	assertEqual(t, "requests", w.Requests(), 6)
	assertEqual(t, "open pull requests", len(must(w.Client(writer, env).Bus.OpenItems(t.Context(), w.Repo(), 0))(t)), teatest.ManyPulls())
}

func TestItemsSkipNoRowWhenOneLeavesBetweenPages(t *testing.T) {
	w, c := newRepo(t)
	for range 55 {
		w.OpenIssue(writer, "one of many")
	}
	// The newest comes first, so deleting it pulls #5 onto the page already read.
	w.Inject(teatest.Fault{Path: "page=2", Times: 1, Before: func() { w.API(owner, http.MethodDelete, "issues/55", nil) }})
	seen := map[int]int{}
	for _, item := range must(c.Bus.Items(t.Context(), w.Repo(), forge.Cursor{}))(t).Rows {
		seen[item.Number]++
	}
	for number := 1; number < 55; number++ {
		assertEqual(t, fmt.Sprintf("rows for #%d", number), seen[number], 1)
	}
}

func TestDraftIsHiddenFromEveryoneUntilSubmitted(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenPull(writer, "change", "work")
	submit := w.DraftComment(reviewer, number, "drafted")
	for _, as := range []forgetest.User{reviewer, owner, writer} {
		client := w.Client(as, newEnv())
		assertEqual(t, "feed of "+string(as), must(client.Bus.InlineComments(t.Context(), w.Repo(), forge.Cursor{}))(t).Rows, nil)
		assertEqual(t, "talk of "+string(as), snapshot(t, client, w.Repo(), number).Talk.Comments, nil)
	}
	from := forge.Cursor{Since: w.NextSecond()}
	submit()
	rows := must(c.Bus.InlineComments(t.Context(), w.Repo(), from))(t).Rows
	if len(rows) != 1 || rows[0].Edited || !rows[0].CreatedAt.Before(from.Since) || rows[0].UpdatedAt.Before(from.Since) {
		t.Errorf("got %+v, want one unedited comment written before %s and updated since", rows, from.Since)
	}
}

func TestReplyInAnOldReviewIsNewAndItsParentIsNot(t *testing.T) {
	w, c := newRepo(t)
	first := w.InlineComment(reviewer, w.OpenPull(writer, "change", "work"), "why?")
	from := forge.Cursor{Since: w.NextSecond()}
	w.InlineReply(owner, first, "because")
	assertEqual(t, "feed", bodies(must(c.Bus.InlineComments(t.Context(), w.Repo(), from))(t).Rows), []string{"because"})
}

func TestFeedsWorkWithPullRequestsSwitchedOff(t *testing.T) {
	w, c := newRepo(t)
	w.Comment(owner, w.OpenIssue(writer, "question"), "hello")
	w.API(owner, http.MethodPatch, "", map[string]bool{"has_pull_requests": false})
	assertEqual(t, "inline comments", must(c.Bus.InlineComments(t.Context(), w.Repo(), forge.Cursor{}))(t).Rows, nil)
	assertEqual(t, "comments", bodies(must(c.Bus.Comments(t.Context(), w.Repo(), forge.Cursor{}))(t).Rows), []string{"hello"})
}

func TestThreadOfAMissingItemIsNotFound(t *testing.T) {
	w, c := newRepo(t)
	_, err := c.Threads.Thread(t.Context(), w.Repo(), forge.Item{Number: 9})
	assertError(t, err, forge.NotFound, "issues/9")
}
