package ghext_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/sjson"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// openWatchedPulls opens pull requests in two repositories, and returns the queries of a later poll.
func (s *fixture) openWatchedPulls(n int) []forge.PullQuery {
	worlds := []*ghtest.World{s.World, s.Server.NewRepo("other")}
	var queries []forge.PullQuery
	for i := range n {
		w := worlds[i%2]
		number := w.OpenPull(owner, fmt.Sprint(i), fmt.Sprint("branch-", i))
		w.SetCheck(number, "test", forge.CheckPassed)
		queries = append(queries, forge.PullQuery{Repo: w.Repo(), Number: number})
	}
	for i, result := range s.Pulls.Snapshots(s.ctx, queries) {
		s.must(result.Err)
		queries[i].ID, queries[i].Stamp = result.Pull.ID, result.Pull.Talk.Stamp
	}
	return queries
}

// snapshotAll returns the places of the queries that failed, all with that class.
func (s *fixture) snapshotAll(queries []forge.PullQuery, class forge.Class) (failed []int) {
	s.t.Helper()
	for i, result := range s.Pulls.Snapshots(s.ctx, queries) {
		if result.Err != nil {
			s.assertError(result.Err, class, "")
			failed = append(failed, i)
		} else if result.Pull.Title != fmt.Sprint(i) || len(result.Pull.Checks) != 1 {
			s.t.Errorf("result %d = %+v", i, result.Pull)
		}
	}
	return failed
}

func TestAPollOf200TakesEightRequests(t *testing.T) {
	s := newFixture(t)
	var queries []forge.PullQuery
	assertEqual(t, "the first poll", s.cost(func() { queries = s.openWatchedPulls(200) }), usage{Requests: 28, Charged: 136})
	poll := func() { assertEqual(t, "failed", s.snapshotAll(queries, forge.NotFound), nil) }
	assertEqual(t, "an unchanged poll", s.cost(poll), usage{Requests: 8, Charged: 16})
	for i := 0; i < len(queries); i += 3 {
		queries[i].ID = ""
	}
	assertEqual(t, "with some ids unknown", s.cost(poll), usage{Requests: 8, Charged: 16})
	s.Comment(owner, 1, "news")
	assertEqual(t, "with one discussion changed", s.cost(poll), usage{Requests: 9, Charged: 17})
}

func TestOneGonePullRequestDoesNotFailItsBatch(t *testing.T) {
	s := newFixture(t)
	queries := s.openWatchedPulls(25)
	s.DeleteItem(queries[4].Number)
	queries[7] = forge.PullQuery{Repo: s.repo, Number: 1 << 30}
	queries[9] = forge.PullQuery{Repo: s.repo, Number: s.OpenIssue(owner, "No pull request")}
	assertEqual(t, "failed", s.snapshotAll(queries, forge.NotFound), []int{4, 7, 9})
}

func TestABatchIsHalvedOnATimeout(t *testing.T) {
	for _, partial := range []bool{false, true} {
		s := newFixture(t)
		queries := s.openWatchedPulls(50)
		s.Server.Set(func(all *ghtest.Switches) { all.MaxBatch, all.PartialBatch = 10, partial })
		cost := s.cost(func() { assertEqual(t, "failed", s.snapshotAll(queries, forge.Unavailable), nil) })
		assertEqual(t, "requests: 25, 13, then batches of 7", cost.Requests, 2+8)
	}
}

func TestOneHeavyPullRequestIsPassedOverAndAnOutageIsNotHammered(t *testing.T) {
	s := newFixture(t)
	queries := s.openWatchedPulls(100)
	lift := s.Server.Fail(ghtest.Fault{Contains: `"` + queries[0].ID + `"`, Status: 504})
	cost := s.cost(func() { assertEqual(t, "failed", s.snapshotAll(queries, forge.Unavailable), []int{0}) })
	assertEqual(t, "requests", cost.Requests, 11)
	lift()
	s.Server.Fail(ghtest.Fault{Status: 502})
	cost = s.cost(func() { assertEqual(t, "failed", len(s.snapshotAll(queries, forge.Unavailable)), 100) })
	assertEqual(t, "requests in an outage", cost.Requests, 7)
}

func TestEveryConnectionIsReadToItsEnd(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	const n = 105
	var last forge.Ref
	for i := range n {
		name := fmt.Sprint("n", i)
		s.Comment(owner, number, name)
		s.Review(forgetest.User(name), number, forgetest.Approve, name)
		last = s.InlineComment(reviewer, number, name)
		s.StartRun(ghtest.RunSpec{Workflow: name + ".yml", Pull: number})
		s.SetStatus(number, name, "success", "")
	}
	for range n {
		s.InlineReply(owner, last, "reply")
	}
	pull := s.pull(number)
	assertEqual(t, "reviews, threads, checks, comments",
		[]int{len(pull.Reviews), len(pull.Talk.Threads), len(pull.Checks), len(pull.Talk.Comments)}, []int{n, n, 2 * n, 4 * n})
	assertEqual(t, "an unchanged talk", s.snapshot(s.followUpQuery(pull)).Talk, nil)
	s.ResolveThread(last)
	if talk := s.snapshot(s.followUpQuery(pull)).Talk; talk == nil || !talk.Threads[n-1].Resolved {
		t.Error("a thread resolved on the second page went unnoticed")
	}
}

// patch sets a value in GraphQL's answers to the queries that hold a word.
func (s *fixture) patch(word, path string, value any) {
	s.useTransport(ghtest.Host, func(r *http.Request) (*http.Response, error) {
		query, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(query))
		resp, err := s.Server.Transport().RoundTrip(r)
		if err == nil && bytes.Contains(query, []byte(word)) {
			body, _ := io.ReadAll(resp.Body)
			body, err = sjson.SetBytes(body, path, value)
			resp.Body = io.NopCloser(bytes.NewReader(body))
		}
		return resp, err
	})
}

func TestALaggingDiscussionIsReadAgain(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	s.Comment(owner, number, "news")
	s.patch("fullDatabaseId", "data.nodes.0.comments.nodes", []string{})
	lagging := s.pull(number)
	assertEqual(t, "comments", len(lagging.Talk.Comments), 0)
	s.restart(writer)
	if talk := s.snapshot(s.followUpQuery(lagging)).Talk; talk == nil || len(talk.Comments) != 1 {
		t.Errorf("talk = %+v", talk)
	}
}

func TestEveryChangeToTheDiscussionMovesTheStamp(t *testing.T) {
	s := newFixture(t, ghtest.Switches{ReviewsAreQuiet: true})
	number := s.OpenPull(owner, "Work", "work")
	old, inline := s.Comment(owner, number, "old"), s.InlineComment(reviewer, number, "inline")
	s.Comment(owner, number, "newer")
	submit := s.DraftComment(writer, number, "drafted")
	pull := s.pull(number)
	for i, change := range []func(){
		func() { s.Edit(owner, old, "edited") },
		func() { s.Edit(owner, inline, "edited") },
		func() { s.Delete(old); s.Comment(owner, number, "in its place") },
		submit,
		func() { s.Review(reviewer, number, forgetest.JustComment, "only words") },
		func() { s.Review(reviewer, number, forgetest.Approve, "") },
		func() { s.Dismiss(reviewer, number) },
		func() { s.ResolveThread(inline) },
		func() { s.UnresolveThread(inline) },
	} {
		s.clock.Advance(time.Second)
		change()
		if pull = s.snapshot(s.followUpQuery(pull)); pull.Talk == nil {
			t.Fatalf("change %d went unnoticed", i)
		}
	}
	assertEqual(t, "verdicts after the dismissal", pull.Reviews, nil)
}

func TestMergeabilityAndRules(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	s.Protect(ghtest.Rules{Approvals: 1})
	s.Review(reader, number, forgetest.Approve, "")
	if pull := s.pull(number); pull.Allowed || pull.Merge != forge.MergeClean || !pull.Reviews[0].Outsider {
		t.Errorf("approved by an outsider: %+v", pull)
	}
	s.Review(reviewer, number, forgetest.Approve, "")
	assertEqual(t, "allowed", s.pull(number).Allowed, true)
	s.Conflict(number)
	s.Recompute(number, 2)
	for _, want := range []forge.Merge{forge.MergeUnknown, forge.MergeUnknown, forge.MergeConflict} {
		if pull := s.pull(number); pull.Merge != want || pull.Allowed {
			t.Errorf("merge = %q, allowed %t; want %q", pull.Merge, pull.Allowed, want)
		}
	}
}

func TestChecksAreThoseOfTheHead(t *testing.T) {
	s := newFixture(t)
	number := s.OpenPull(owner, "Work", "work")
	s.SetCheck(number, "test", forge.CheckPassed)
	head := s.Commit("elsewhere", "file", "text")
	for _, oid := range []string{head, "0123456789012345678901234567890123456789"} {
		s.patch("headRefOid", "data.p0.pullRequest.headRefOid", oid)
		if pull := s.pull(number); pull.Head != oid || len(pull.Checks) != 0 {
			t.Errorf("%s has the checks %+v", pull.Head, pull.Checks)
		}
	}
	s.patch("headRefOid", "data.p0.pullRequest.commits.nodes", []string{})
	assertEqual(t, "checks", s.checks(number), []string{"test passed"})
}

func TestAStrangersForkNeverMatchesABranch(t *testing.T) {
	s := newFixture(t)
	theirs := s.OpenForkPull("stranger", "Theirs", "fix")
	find := func(from string) int {
		number, err := s.Pulls.PullForBranch(s.ctx, s.repo, from, "fix")
		if number == 0 {
			s.assertError(err, forge.NotFound, "fix")
		}
		return number
	}
	assertEqual(t, "with only a stranger's", []int{find(""), find("user2")}, []int{0, 0})
	mine := s.OpenForkPull(writer, "Mine", "fix")
	assertEqual(t, "with my fork's", find(""), mine)
	home := s.OpenPull(owner, "Home", "fix")
	if got := []int{find(""), find("USER2"), find("stranger")}; !slices.Equal(got, []int{home, mine, theirs}) {
		t.Errorf("with all three: %v", got)
	}
}
