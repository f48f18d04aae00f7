package teaext_test

import (
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext/teatest"
)

// pinnedClient is an adapter that has pinned the World's first name to id.
func pinnedClient(w *teatest.World, as forgetest.User, env forge.Env, id string) *forge.Client {
	c := w.Client(as, env)
	c.Account.(forge.RepoPinner).PinRepo(w.Repo(), id)
	return c
}

// teaWithoutAPI is a tea that makes the adapter send requests itself, which is quicker.
func teaWithoutAPI(t *testing.T) string {
	t.Helper()
	path := t.TempDir() + "/tea"
	noError(t, teatest.WriteProgram(path, []byte("#!/bin/sh\n"+oldTea+"\n")))
	return path
}

func repoID(w *teatest.World) string { return w.API(owner, "GET", "", nil).Get("id").String() }

// feeds is what one cycle's feeds gave.
type feeds struct {
	Titles, Comments, Inline []string
}

// readFeeds reads the feeds in the engine's order.
func readFeeds(t *testing.T, c *forge.Client, repo forge.Repo, since time.Time) feeds {
	t.Helper()
	from := forge.Cursor{Since: since, Stepwise: true}
	var got feeds
	for _, item := range must(c.Bus.Items(t.Context(), repo, from))(t).Rows {
		got.Titles = append(got.Titles, item.Title)
	}
	got.Comments = bodies(must(c.Bus.Comments(t.Context(), repo, from))(t).Rows)
	got.Inline = bodies(must(c.Bus.InlineComments(t.Context(), repo, from))(t).Rows)
	return got
}

// failedChecks is what Diagnose finds wrong, with the fixes.
func failedChecks(t *testing.T, c *forge.Client, repo forge.Repo) string {
	var all []string
	for _, f := range c.Account.Diagnose(t.Context(), repo) {
		if f.Fix != "" {
			all = append(all, f.Check+": "+f.Detail+"; "+f.Fix)
		}
	}
	return strings.Join(all, "\n")
}

func TestPinnedIdleCycleRunsTeaThreeTimesAndHearsTheOriginal(t *testing.T) {
	w, _ := newRepo(t)
	id := repoID(w)
	number := w.OpenPull(writer, "change", "work")
	runs, env := w.CountTea(), newEnv()
	must(w.Client(writer, env).Account.Login(t.Context()))(t) // asks tea for its help

	idleCycle := func() int {
		t.Helper()
		since := w.NextSecond()
		before := runs()
		assertEqual(t, "idle feeds", readFeeds(t, pinnedClient(w, writer, env, id), w.Repo(), since), feeds{})
		return runs() - before
	}
	assertEqual(t, "runs", idleCycle(), 3)

	since := time.Now()
	w.Rename("original")
	w.TakeName()
	w.Comment(owner, number, "hello")
	w.InlineComment(reviewer, number, "why?")
	want := feeds{Titles: []string{"change"}, Comments: []string{"hello"}, Inline: []string{"why?"}}
	assertEqual(t, "feeds", readFeeds(t, pinnedClient(w, writer, env, id), w.Repo(), since), want)
	assertEqual(t, "runs after the rename", idleCycle(), 3)

	forgetful := newEnv()
	forgetful.Memo = emptyMemo{}
	assertEqual(t, "feeds with an empty cache", readFeeds(t, pinnedClient(w, writer, forgetful, id), w.Repo(), since), want)
}

// emptyMemo is a Memo that keeps nothing.
type emptyMemo struct{}

func (emptyMemo) Get(string) []byte                        { return nil }
func (emptyMemo) Update(string, func([]byte) []byte) error { return nil }

func TestPinnedCallsNeverReachTheRepositoryThatTookTheName(t *testing.T) {
	w, _ := newRepo(t)
	ctx, repo, id := t.Context(), w.Repo(), repoID(w)
	fill := func(w *teatest.World, text string) (conversation, inline forge.Ref) {
		w.AddWorkflow("ci.yml", "workflow_dispatch")
		w.Dispatch("ci.yml")
		number := w.OpenPull(writer, text, text)
		w.Label(number, "agent/old")
		return w.Comment(owner, number, text), w.InlineComment(reviewer, number, text+" inline")
	}
	conversation, inline := fill(w, "ours")
	w.Rename("original")
	other := w.TakeName()
	fill(other, "theirs")
	item := forge.Item{Number: conversation.Number, Pull: true}

	w.UseTea(teaWithoutAPI(t))

	// Every call has a client with an empty cache, so that each must find the rename itself.
	fresh := func() *forge.Client { return pinnedClient(w, owner, newEnv(), id) }
	ours := []string{"ours", "ours inline"}

	info := must(fresh().Account.Resolve(ctx, repo))(t)
	assertEqual(t, "name", info.Repo.Name, "original")
	assertEqual(t, "id", info.ID, id)

	for _, from := range []forge.Cursor{{}, {Stepwise: true}} {
		assertEqual(t, "items", must(fresh().Bus.Items(ctx, repo, from))(t).Rows[0].Title, "ours")
		assertEqual(t, "comments", bodies(must(fresh().Bus.Comments(ctx, repo, from))(t).Rows), ours[:1])
		assertEqual(t, "inline comments", bodies(must(fresh().Bus.InlineComments(ctx, repo, from))(t).Rows), ours[1:])
	}
	assertEqual(t, "item", must(fresh().Threads.Item(ctx, repo, item.Number))(t).Title, "ours")
	assertEqual(t, "open items", must(fresh().Bus.OpenItems(ctx, repo, 0))(t)[0].Title, "ours")
	open := must(fresh().Bus.(forge.StepLister).OpenItemsStep(ctx, repo, 0, ""))(t)
	assertEqual(t, "open items step", open.Rows[0].Title, "ours")
	thread := must(fresh().Threads.Thread(ctx, repo, item))(t)
	assertEqual(t, "thread", bodies(thread), ours)
	assertEqual(t, "thread step", bodies(must(fresh().Bus.(forge.StepLister).ThreadStep(ctx, repo, item, ""))(t).Rows), ours[:1])
	assertEqual(t, "found", len(must(fresh().Bus.(forge.CommentFinder).FindComments(ctx, repo, thread))(t)), 1)
	assertEqual(t, "talk", bodies(snapshot(t, fresh(), repo, item.Number).Talk.Comments), ours)
	assertEqual(t, "pull request of the branch", must(fresh().Pulls.PullForBranch(ctx, repo, "", "ours"))(t), item.Number)
	assertEqual(t, "their branch", must(fresh().Bus.Exists(ctx, repo, "theirs", ""))(t), false)
	for _, target := range []forge.RunTarget{{Run: 1}, {Workflow: "ci.yml"}} {
		run := must(fresh().Runs.Runs(ctx, repo, forge.RunQuery{RunTarget: target}))(t).Rows[0]
		assertEqual(t, run.URL+" is the original's", strings.Contains(run.URL, "/original/"), true)
	}

	must(fresh().Threads.Post(ctx, repo, forge.Draft{Number: item.Number, Body: "post"}))(t)
	must(fresh().Threads.Post(ctx, repo, forge.Draft{Number: item.Number, Body: "reply", ReplyTo: &inline}))(t)
	noError(t, fresh().Bus.Mark(ctx, repo, conversation))
	assertEqual(t, "marked", len(must(fresh().Bus.Marked(ctx, repo, thread))(t)), 1)
	noError(t, fresh().Bus.AddLabel(ctx, repo, item.Number, "agent/new"))
	noError(t, fresh().Bus.RemoveLabel(ctx, repo, item.Number, "agent/old"))
	hook := must(fresh().Hooks.AddHook(ctx, repo, w.Login(owner).URL+"/hook", "secret"))(t)
	assertEqual(t, "webhooks", must(fresh().Hooks.Hooks(ctx, repo))(t), []forge.Hook{hook})
	noError(t, fresh().Hooks.RemoveHook(ctx, repo, hook.ID))
	assertEqual(t, "our comments", w.Bodies(item.Number), []string{"ours", "ours inline", "post", "reply"})
	assertEqual(t, "our labels", w.Labels(item.Number), []string{"agent/new"})

	got := failedChecks(t, fresh(), repo)
	if !strings.HasPrefix(got, "name: "+repo.Path()+" now leads to another repository") {
		t.Errorf("Diagnose found %q, want the taken name", got)
	}
	for _, line := range w.Log() {
		if !strings.HasPrefix(line, "GET ") && !strings.Contains(line, "/original/") {
			t.Errorf("%s went to the other repository", line)
		}
	}
}

func TestPinnedNameTakenByARepositoryThatIsHidden(t *testing.T) {
	w, _ := newRepo(t)
	w.SetScopes(writer, "write:issue", "read:repository", "read:user")
	c := pinnedClient(w, writer, newEnv(), repoID(w))
	w.OpenIssue(writer, "ours")
	w.Rename("original")
	assertEqual(t, "problems after a plain rename", failedChecks(t, pinnedClient(w, writer, newEnv(), repoID(w)), w.Repo()), "")

	w.TakeName().API(owner, "DELETE", "collaborators/"+string(writer), nil)
	assertEqual(t, "feeds", readFeeds(t, c, w.Repo(), time.Time{}), feeds{Titles: []string{"ours"}})
}

func TestNameTakenInTheMiddleOfACall(t *testing.T) {
	w, _ := newRepo(t)
	id := repoID(w)
	number := w.OpenIssue(writer, "ours")
	taken := make(chan *teatest.World, 1)
	w.Inject(teatest.Fault{Path: "/labels", Times: 1, Before: func() {
		w.Rename("original")
		other := w.TakeName()
		other.OpenIssue(writer, "theirs")
		taken <- other
	}})

	c := pinnedClient(w, writer, newEnv(), id)
	assertError(t, c.Bus.AddLabel(t.Context(), w.Repo(), number, "agent/a"), forge.Unavailable, "was just renamed")
	noError(t, c.Bus.AddLabel(t.Context(), w.Repo(), number, "agent/a"))
	assertEqual(t, "our labels", w.Labels(number), []string{"agent/a"})
	select {
	case other := <-taken:
		assertEqual(t, "their labels", len(other.API(owner, "GET", "labels", nil).Array()), 0)
	default:
		t.Error("no other repository took the name")
	}
}

func TestPinnedRepositoryDeletedAndMadeAgain(t *testing.T) {
	w, _ := newRepo(t)
	c := pinnedClient(w, writer, newEnv(), repoID(w))
	w.DeleteRepo()
	_, err := c.Bus.Items(t.Context(), w.Repo(), forge.Cursor{})
	assertError(t, err, forge.NotFound, "check the name")

	other := w.TakeName()
	number := other.OpenIssue(writer, "theirs")
	_, resolveErr := c.Account.Resolve(t.Context(), w.Repo())
	_, itemsErr := c.Bus.Items(t.Context(), w.Repo(), forge.Cursor{})
	_, commentsErr := c.Bus.Comments(t.Context(), w.Repo(), forge.Cursor{})
	_, postErr := c.Threads.Post(t.Context(), w.Repo(), forge.Draft{Number: number, Body: "hello"})
	for _, err := range []error{resolveErr, itemsErr, commentsErr, postErr} {
		assertError(t, err, forge.NotFound, "is now another repository")
		assertError(t, err, forge.NotFound, "gh monitor init")
	}
	assertEqual(t, "their comments", other.Bodies(number), nil)
	assertEqual(t, "Diagnose says so", strings.Contains(failedChecks(t, c, w.Repo()), "is now another repository"), true)
}

func testCostOfOneCommentOnALongPullRequest(t *testing.T, server *teatest.Server) {
	w := server.NewRepo(t)
	c := pinnedClient(w, writer, newEnv(), repoID(w))
	number := w.OpenPull(writer, "change", "work")
	w.BulkComments(owner, teatest.Bulk{Count: 3000, Items: []int{number}, Body: "{n}", Over: time.Hour})
	query := forge.PullQuery{Repo: w.Repo(), Number: number, Stamp: snapshot(t, c, w.Repo(), number).Talk.Stamp}
	since := w.NextSecond()
	cycle := func() (feedRequests, pullRequests int) {
		start := w.Requests()
		readFeeds(t, c, w.Repo(), since)
		middle := w.Requests()
		noError(t, c.Pulls.Snapshots(t.Context(), []forge.PullQuery{query})[0].Err)
		return middle - start, w.Requests() - middle
	}

	forFeeds, forPull := cycle()
	assertEqual(t, "requests for idle feeds", forFeeds, 3)
	assertEqual(t, "requests for an unchanged pull request", forPull, 5)

	w.Comment(owner, number, "one more")
	forFeeds, forPull = cycle()
	assertEqual(t, "requests for the feeds", forFeeds, 5)
	assertEqual(t, "requests for the pull request", forPull, 6)
}
