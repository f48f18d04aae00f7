package teaext_test

import (
	"fmt"
	"net/http"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext/teatest"
)

func TestFailureOnTheSecondPageOfChecksCounts(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenPull(writer, "change", "work")
	head := snapshot(t, c, w.Repo(), number).Head
	w.SetCheck(number, "oldest", forge.CheckFailed)
	for i := range 58 {
		w.API(owner, http.MethodPost, "statuses/"+head, map[string]string{"context": fmt.Sprint("check ", i), "state": "success"})
	}
	w.SetCheck(number, "newest", forge.CheckFailed)
	states := map[forge.CheckState]int{}
	for _, check := range snapshot(t, c, w.Repo(), number).Checks {
		states[check.State]++
	}
	assertEqual(t, "checks", states, map[forge.CheckState]int{forge.CheckPassed: 58, forge.CheckFailed: 2})
}

func TestBranchRulesDecideAllowed(t *testing.T) {
	w, _ := newRepo(t)
	c := w.Client(reader, newEnv())
	number := w.OpenPull(writer, "change", "work")
	w.Require("ci/*", "e2e")
	w.RequireApprovals(1)
	expect := func(when string, allowed bool, missing ...string) forge.Pull {
		t.Helper()
		pull := snapshot(t, c, w.Repo(), number)
		assertEqual(t, "allowed "+when, pull.Allowed, allowed)
		assertEqual(t, "missing "+when, pull.Missing, missing)
		return pull
	}
	w.SetCheck(number, "ci/unit/linux", forge.CheckPassed)
	expect("without e2e", false, "e2e")
	w.SetCheck(number, "e2e", forge.CheckPassed)
	w.Review(reader, number, forgetest.Approve, "")
	assertEqual(t, "a reader is an outsider", expect("with a reader's approval", false).Reviews[0].Outsider, true)
	w.Review(reviewer, number, forgetest.Approve, "")
	expect("with a writer's approval", true)
	w.Review(owner, number, forgetest.RequestChanges, "no")
	expect("with a change request", false)
	w.API(writer, http.MethodPost, fmt.Sprintf("pulls/%d/requested_reviewers", number), map[string][]forgetest.User{"reviewers": {owner}})
	for _, review := range snapshot(t, c, w.Repo(), number).Reviews {
		assertEqual(t, review.Author+" is an outsider after a new request", review.Outsider, review.Author == string(reader))
	}
}

func TestSnapshotsShareReadsAndSeeAResolvedThread(t *testing.T) {
	w, c := newRepo(t)
	queries := []forge.PullQuery{{Repo: w.Repo(), Number: w.OpenPull(writer, "a", "a")}, {Repo: w.Repo(), Number: w.OpenPull(writer, "b", "b")}}
	first := w.InlineComment(reviewer, queries[0].Number, "why?")
	w.SetCheck(queries[0].Number, "test", forge.CheckPassed)
	for i, result := range c.Pulls.Snapshots(t.Context(), queries) {
		queries[i].Stamp = must(result.Pull, result.Err)(t).Talk.Stamp
	}
	if w.Requests() != 2*4+1+1 {
		t.Errorf("want four requests each, one for the review and one for the branch: %q", w.Log())
	}
	w.ResolveThread(first)
	results := c.Pulls.Snapshots(t.Context(), queries)
	if talk := results[0].Pull.Talk; talk == nil || !talk.Threads[0].Resolved {
		t.Errorf("got %+v, want the resolved thread", talk)
	}
	assertEqual(t, "unchanged talk", must(results[1].Pull, results[1].Err)(t).Talk, nil)
}

func TestRewrittenLineStartsAnotherThread(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenPull(writer, "change", "work")
	w.ResolveThread(w.InlineComment(reviewer, number, "first"))
	blob := w.API(owner, http.MethodGet, "contents/work.txt?ref=work", nil).Get("sha").Str
	w.API(writer, http.MethodPut, "contents/work.txt", map[string]string{"branch": "work", "sha": blob, "content": "bmV3Cg=="})
	w.Push(number)
	w.API(reviewer, http.MethodPost, fmt.Sprintf("pulls/%d/reviews", number),
		map[string]any{"event": "COMMENT", "comments": []any{map[string]any{"path": "work.txt", "new_position": 1, "body": "second"}}})
	talk := snapshot(t, c, w.Repo(), number).Talk
	if len(talk.Threads) != 2 || !talk.Threads[0].Resolved || talk.Threads[1].Resolved {
		t.Errorf("got %+v, want a resolved thread and an open one", talk.Threads)
	}
}

func TestUnreadableChecksAreNotNoChecks(t *testing.T) {
	w, c := newRepo(t)
	number := w.OpenPull(writer, "change", "work")
	w.Require("test")
	w.Inject(teatest.Fault{Path: "/status", Times: 1, Status: http.StatusForbidden})
	if pull := snapshot(t, c, w.Repo(), number); pull.ChecksUnavailable == "" || pull.Allowed || pull.Missing != nil {
		t.Errorf("got %+v, want checks unavailable, none missing and no merge", pull)
	}
	w.Inject(teatest.Fault{Path: "/status", Status: http.StatusBadGateway})
	assertError(t, c.Pulls.Snapshots(t.Context(), []forge.PullQuery{{Repo: w.Repo(), Number: number}})[0].Err, forge.Unavailable, "502")
}

func TestPullForBranchOfAFork(t *testing.T) {
	w, c := newRepo(t)
	fork := fmt.Sprintf("/repos/%s/%s/", reviewer, w.Repo().Name)
	w.API(reviewer, http.MethodPost, "forks", map[string]string{})
	w.API(reviewer, http.MethodPost, fork+"contents/fork.txt", map[string]string{"new_branch": "work", "content": "eAo="})
	forked := int(w.API(reviewer, http.MethodPost, "pulls", map[string]string{"title": "fork", "head": string(reviewer) + ":work", "base": "main"}).Get("number").Int())
	_, err := c.Pulls.PullForBranch(t.Context(), w.Repo(), "", "work")
	assertError(t, err, forge.NotFound, "work")
	local := w.OpenPull(writer, "local", "work")
	assertEqual(t, "without an owner", must(c.Pulls.PullForBranch(t.Context(), w.Repo(), "", "work"))(t), local)
	assertEqual(t, "for the fork's owner", must(c.Pulls.PullForBranch(t.Context(), w.Repo(), string(reviewer), "work"))(t), forked)
}
