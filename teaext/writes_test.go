package teaext_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/teaext/teatest"
)

func TestReplyShowsInItsThread(t *testing.T) {
	w, c := newRepo(t)
	w.AssumeGitea("a reply is posted as a new review")
	number := w.OpenPull(writer, "change", "work")
	first := w.InlineComment(reviewer, number, "why?")
	reply := func(body string) forge.Comment {
		return must(c.Threads.Post(t.Context(), w.Repo(), forge.Draft{Number: number, Body: body, ReplyTo: &first}))(t)
	}
	assertEqual(t, "kind", reply("because, 理由").Kind, forge.Inline)
	page := w.Browse(reviewer, fmt.Sprintf("pulls/%d/files", number), nil)
	threads := strings.Split(page, `class="conversation-holder"`)[1:]
	if len(threads) != 1 || !strings.Contains(threads[0], "why?") || !strings.Contains(threads[0], "because, 理由") {
		t.Errorf("the diff shows %d threads, want one with both comments", len(threads))
	}
	assertEqual(t, "threads", len(snapshot(t, c, w.Repo(), number).Talk.Threads), 1)

	submit := w.DraftComment(writer, number, "a person's draft")
	assertEqual(t, "kind while the login has a draft", reply("second").Kind, forge.Conversation)
	assertEqual(t, "published", w.Bodies(number), []string{"why?", "because, 理由", "second"})
	submit()

	w.Close(number)
	assertEqual(t, "kind on a closed pull request", reply("last words").Kind, forge.Inline)
	w.Reopen(number)

	w.Push(number)
	assertEqual(t, "kind after the diff changed", reply("third").Kind, forge.Conversation)
}

func TestLostReplyIsUnavailableAndNotRepeated(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenIssue(writer, "question")
	w.Inject(teatest.Fault{Method: http.MethodPost, LoseReply: true})
	sent := []string{"through tea", "直接"}
	for _, body := range sent {
		_, err := c.Threads.Post(t.Context(), w.Repo(), forge.Draft{Number: number, Body: body})
		assertError(t, err, forge.Unavailable, "try again")
	}
	assertEqual(t, "thread", w.Bodies(number), sent)
}

func TestRenameDuringAWriteIsNeverSuccess(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenIssue(writer, "question")
	comment := w.Comment(owner, number, "hello")
	post := func(body string) error {
		_, err := c.Threads.Post(t.Context(), w.Repo(), forge.Draft{Number: number, Body: body})
		return err
	}
	for i, write := range []func() error{
		func() error { return post("through tea") },
		func() error { return post("直接") },
		func() error { return c.Bus.Mark(t.Context(), w.Repo(), comment) },
	} {
		w.Inject(teatest.Fault{Method: http.MethodPost, Times: 1, Before: func() { w.Rename(fmt.Sprint("name", i)) }})
		assertError(t, write(), forge.Unavailable, "try again")
		noError(t, write())
	}
	assertEqual(t, "thread", w.Bodies(number), []string{"hello", "through tea", "直接"})
	assertEqual(t, "eyes", len(w.Eyes(comment)), 1)
}

func TestRacingAgentsCreateOneLabel(t *testing.T) {
	w, _ := newRepo(t)
	const agents = 3
	number := w.OpenIssue(writer, "question")

	// Each creation is held until all have arrived.
	gate, open := context.WithTimeout(t.Context(), time.Minute)
	defer open()
	var arrived atomic.Int32
	hold := func() {
		if arrived.Add(1) == agents {
			open()
		}
		<-gate.Done()
	}
	w.Inject(teatest.Fault{Method: http.MethodPost, Path: w.Repo().Name + "/labels", Times: agents, Before: hold})

	var done sync.WaitGroup
	for range agents {
		done.Go(func() {
			if err := w.Client(writer, newEnv()).Bus.AddLabel(t.Context(), w.Repo(), number, "agent/a,b"); err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	assertEqual(t, "agents that raced", arrived.Load(), agents)
	assertEqual(t, "labels of the item", w.Labels(number), []string{"agent/a,b"})
	assertEqual(t, "labels of the repository", len(w.API(owner, http.MethodGet, "labels", nil).Array()), 1)
}

func TestLabelTwins(t *testing.T) {
	w, c := newRepo(t)
	both, one := w.OpenIssue(writer, "both"), w.OpenIssue(writer, "one")
	for range 2 {
		w.API(owner, http.MethodPost, "labels", map[string]string{"name": "agent/x", "color": "#cccccc"})
	}
	w.Label(both, "agent/x")
	assertEqual(t, "staged", len(w.Labels(both)), 2)
	noError(t, c.Bus.RemoveLabel(t.Context(), w.Repo(), both, "agent/x"))
	assertEqual(t, "after removal", w.Labels(both), nil)

	w.Inject(teatest.Fault{Method: http.MethodPost, Times: 1, Body: "[]"})
	assertError(t, c.Bus.AddLabel(t.Context(), w.Repo(), one, "agent/x"), forge.Unavailable, "did not attach")
	noError(t, c.Bus.AddLabel(t.Context(), w.Repo(), one, "agent/x"))
	assertEqual(t, "after adding", w.Labels(one), []string{"agent/x"})
}

func TestArchivedRepositoryForbidsAPost(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenIssue(writer, "question")
	w.API(owner, http.MethodPatch, "", map[string]bool{"archived": true})
	_, err := c.Threads.Post(t.Context(), w.Repo(), forge.Draft{Number: number, Body: "hello"})
	assertError(t, err, forge.Forbidden, "unarchive")
}

func TestExistsWithOddNames(t *testing.T) {
	w, c := newRepo(t)
	w.OpenPull(writer, "change", "topic/a")
	w.API(owner, http.MethodPost, "branches", map[string]string{"new_branch_name": "fix.patch"})
	for _, tc := range []struct {
		ref, path string
		want      bool
	}{
		{"topic/a", "", true},
		{"topic/a", "./topic/", true},
		{"topic/a", "topic/a.txt", true},
		{"fix.patch", "", true},
		{"topic", "", false},
		{"no such name", "", false},
		{"", "topic/a.txt", false},
		{"", "../labels", false},
		{"", "README.md?{repo} #", false},
	} {
		assertEqual(t, tc.ref+":"+tc.path, must(c.Bus.Exists(t.Context(), w.Repo(), tc.ref, tc.path))(t), tc.want)
	}
}
