package teaext_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext/teatest"
)

// readiness is what a snapshot says about a merge.
type readiness struct {
	Allowed    bool
	MustUpdate bool
	Warnings   []string
}

func readinessOf(p forge.Pull) readiness {
	return readiness{Allowed: p.Allowed, MustUpdate: p.MustUpdate, Warnings: p.Warnings}
}

func allowedWith(warnings ...string) readiness { return readiness{Allowed: true, Warnings: warnings} }

// requestsFor counts the requests so far whose path and query contain part.
func requestsFor(w *teatest.World, part string) int {
	return strings.Count(strings.Join(w.Log(), "\n"), part)
}

func mergeIsRefused(t *testing.T, w *teatest.World, number int, saying string) {
	t.Helper()
	if refusal := w.TryMerge(number); !strings.Contains(refusal, saying) {
		t.Fatalf("the merge got %q, want a refusal that says %q", refusal, saying)
	}
}

func TestBranchBehindItsBase(t *testing.T) {
	w, asWriter := newRepo(t)
	asAdmin := w.Client(owner, newEnv())
	number := w.OpenPull(writer, "change", "work")
	expect := func(when string, admin, other readiness) {
		t.Helper()
		assertEqual(t, "for an admin, "+when, readinessOf(snapshot(t, asAdmin, w.Repo(), number)), admin)
		assertEqual(t, "for a writer, "+when, readinessOf(snapshot(t, asWriter, w.Repo(), number)), other)
	}
	warned := allowedWith("the branch is behind main")

	w.AdvanceBase(number)
	expect("with no protection", allowedWith(), allowedWith())
	assertEqual(t, "reads of the rule", requestsFor(w, "branch_protections"), 0)

	w.RequireUpToDate(false)
	expect("with the rule off", allowedWith(), warned)
	w.RequireUpToDate(true)
	expect("with the rule on", readiness{MustUpdate: true}, warned)
	mergeIsRefused(t, w, number, "behind the base")

	before := w.Requests()
	snapshot(t, asWriter, w.Repo(), number)
	assertEqual(t, "a writer's requests in an idle sweep", w.Requests()-before, 5)
	before = w.Requests()
	query := forge.PullQuery{Repo: w.Repo(), Number: number}
	asAdmin.Pulls.Snapshots(t.Context(), []forge.PullQuery{query, query})
	assertEqual(t, "an admin's requests for two pull requests", w.Requests()-before, 2*4+2)

	// Just after a push, Gitea shows the new head beside the old merge base. The proxy holds that moment.
	path := fmt.Sprintf("pulls/%d", number)
	old := w.API(owner, http.MethodGet, path, nil)
	lagging := teatest.Fault{
		Path: path, Times: 1, Header: http.Header{"Content-Type": {"application/json"}},
		Body: strings.ReplaceAll(old.Raw, old.Get("head.sha").Str, w.UpdateBranch(number)),
	}
	w.Inject(lagging)
	assertEqual(t, "for an admin, just after the update", readinessOf(snapshot(t, asAdmin, w.Repo(), number)), readiness{})
	w.Inject(lagging)
	assertEqual(t, "for a writer, just after the update", readinessOf(snapshot(t, asWriter, w.Repo(), number)), allowedWith())

	reads := requestsFor(w, "branch_protections")
	expect("once it is up to date", allowedWith(), allowedWith())
	assertEqual(t, "further reads of the rule", requestsFor(w, "branch_protections")-reads, 0)

	w.AssumeGitea("a required check that warns does not block the merge")
	w.Require("lint", "docs")
	w.SetStatus(number, "lint", "warning", "")
	w.SetStatus(number, "docs", "skipped", "")
	expect("with a warning", allowedWith(), allowedWith())
	assertEqual(t, "refusal", w.TryMerge(number), "")
}

func TestStaleDismissedAndAwaitedReviews(t *testing.T) {
	w, asWriter := newRepo(t)
	asAdmin := w.Client(owner, newEnv())
	number := w.OpenPull(writer, "change", "work")
	read := func(c *forge.Client) forge.Pull {
		t.Helper()
		return snapshot(t, c, w.Repo(), number)
	}

	w.RequireApprovals(1)
	w.RequestReview(number, reviewer)
	teams := map[string][]string{"team_reviewers": {"Owners"}}
	w.API(owner, http.MethodPost, fmt.Sprintf("pulls/%d/requested_reviewers", number), teams)
	team := w.Repo().Owner + "/Owners"
	assertEqual(t, "awaited", read(asWriter).AwaitedReviewers, []string{team, string(reviewer)})

	w.Review(reviewer, number, forgetest.Approve, "")
	fresh := read(asWriter)
	assertEqual(t, "awaited after the approval", fresh.AwaitedReviewers, []string{team})
	assertEqual(t, "base", fresh.BaseBranch, "main")

	w.Push(number)
	w.AwaitMergeable(number)
	counted := read(asAdmin)
	assertEqual(t, "for an admin, with the rule off", readinessOf(counted), allowedWith())
	assertEqual(t, "reviews with the rule off", counted.Reviews, fresh.Reviews)

	w.IgnoreStaleApprovals(true)
	ignored := read(asAdmin)
	assertEqual(t, "for an admin, with the rule on", readinessOf(ignored), readiness{})
	assertEqual(t, "void", ignored.Reviews[0].Void, true)
	assertEqual(t, "the stamp has changed", ignored.Talk.Stamp != counted.Talk.Stamp, true)
	unknown := read(asWriter)
	assertEqual(t, "for a writer", readinessOf(unknown), allowedWith("an approval that it needs is stale"))
	assertEqual(t, "a writer's reviews", unknown.Reviews, fresh.Reviews)
	mergeIsRefused(t, w, number, "enough approvals")

	w.Review(owner, number, forgetest.Approve, "")
	approved := read(asWriter)
	assertEqual(t, "when the stale approval is not needed", readinessOf(approved), allowedWith())
	assertEqual(t, "the same for an admin", readinessOf(read(asAdmin)), allowedWith())

	w.RequestReview(number, reviewer)
	askedAgain := read(asWriter)
	assertEqual(t, "reviews after a second request", askedAgain.Reviews, approved.Reviews)
	assertEqual(t, "awaited after a second request", askedAgain.AwaitedReviewers, []string{string(reviewer)})

	w.DismissReview(number, reviewer)
	assertEqual(t, "reviews after a dismissal", read(asWriter).Reviews, approved.Reviews[1:])
	w.DismissStaleApprovals(true)
	w.Push(number)
	assertEqual(t, "reviews after a push that dismisses", read(asWriter).Reviews, nil)

	w.ChangeBase(number, "release/1")
	moved := read(asWriter)
	assertEqual(t, "new base", moved.BaseBranch, "release/1")
	assertEqual(t, "on a base without rules", readinessOf(moved), allowedWith())
	assertEqual(t, "refusal", w.TryMerge(number), "")
}

// openPull scripts pull request 1, without comments, on a protected main whose head is "base".
func (s *stub) openPull(mergeBase, rules, statuses string, reviews ...string) {
	s.answer("GET", "/pulls/1", http.StatusOK, `{"id":1,"number":1,"state":"open","mergeable":true,
		"head":{"sha":"head"},"base":{"ref":"main","sha":"base"},"merge_base":"`+mergeBase+`"}`)
	s.answer("GET", "/branches/main", http.StatusOK, `{"name":"main","protected":true,`+rules+`}`)
	s.answer("GET", "/commits/head/status", http.StatusOK, statuses)
	s.list("/pulls/1/reviews", reviews...)
	s.list("/issues/1/comments")
}

const noStatuses = `{"state":"","statuses":null}`

// pullState reads a pull request without its discussion.
func (s *stub) pullState(number int) forge.Pull {
	s.t.Helper()
	query := forge.PullQuery{Repo: stubRepo, Number: number, StateOnly: true}
	result := s.client().Pulls.Snapshots(s.t.Context(), []forge.PullQuery{query})[0]
	return must(result.Pull, result.Err)(s.t)
}

// pullWithWarning is Forgejo's approved pull request 1, whose required check lint has ended with a warning.
func pullWithWarning(t *testing.T) []exchange {
	t.Helper()
	comments := pick(t, "review-line-is-blamed-line", "GET /pulls/1/reviews/1/comments")
	return append(recorded(t, "warning-blocks-merge"), comments...)
}

func TestForgejoWarning(t *testing.T) {
	const (
		oneStatus  = `"statuses":[`
		testPasses = `"statuses":[{"id":2,"context":"test","status":"success"},`
		testFails  = `"statuses":[{"id":2,"context":"test","status":"failure"},`
	)
	for name, tc := range map[string]struct {
		edits []string
		want  readiness
	}{
		"required, as recorded": {nil, readiness{}},
		"optional":              {[]string{oneStatus, testPasses, `["lint"]`, `["test"]`}, allowedWith()},
		"hidden by an optional failure": {
			[]string{oneStatus, testFails, `"state":"warning"`, `"state":"failure"`},
			allowedWith("the required check lint ended with a warning"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStub(t)
			s.replay(edited(t, pullWithWarning(t), tc.edits...)...)
			pull := s.pullState(1)
			assertEqual(t, "readiness", readinessOf(pull), tc.want)
			assertEqual(t, "lint", marksByName(pull.Checks)["lint"].State, forge.CheckPassed)
		})
	}
}

func TestForgejoRulesThatAWriterCannotRead(t *testing.T) {
	s := newStub(t)
	s.replay(recorded(t, "stale-approval-blocks-merge")...)
	assertEqual(t, "with a stale approval", readinessOf(s.pullState(2)), allowedWith("an approval that it needs is stale"))

	t.Run("behind", func(t *testing.T) {
		s := newStub(t)
		s.replay(recorded(t, "behind-base-blocks-merge")...)
		s.list("/commits", `{"sha":"4017cda18dd8aeda49af3c37ae839b37132b772c"}`) // not recorded
		assertEqual(t, "readiness", readinessOf(s.pullState(3)), allowedWith("the branch is behind main"))
	})
}

func TestRefusedRulesAreNotAskedForAgainSoon(t *testing.T) {
	s := newStub(t)
	clock := forgetest.NewClock(epoch)
	var log strings.Builder
	s.env = forgetest.NewEnv(clock)
	s.env.Debug = &log
	s.openPull("older", `"effective_branch_protection_name":"main"`, noStatuses)
	s.list("/commits", `{"sha":"base"}`)
	s.answer("GET", "/branch_protections", http.StatusForbidden, `{"message":"no","url":""}`)

	for _, step := range []struct {
		wait  time.Duration
		reads int
	}{{0, 1}, {30 * time.Minute, 1}, {time.Hour, 2}} {
		clock.Advance(step.wait)
		got := readinessOf(snapshot(t, s.client(), stubRepo, 1))
		assertEqual(t, "readiness", got, allowedWith("the branch is behind main"))
		assertEqual(t, "reads of the rule", strings.Count(log.String(), "branch_protections"), step.reads)
	}
}

func TestUnconfirmedBehindIsNeitherReadyNorBlocked(t *testing.T) {
	s := newStub(t)
	s.openPull("older", `"effective_branch_protection_name":"m*"`, noStatuses)
	s.list("/branch_protections", `{"rule_name":"other"}`, `{"rule_name":"m*","block_on_outdated_branch":true}`)
	s.answer("GET", "/commits", http.StatusInternalServerError, `{"message":"bad object","url":""}`)
	assertEqual(t, "readiness", readinessOf(snapshot(t, s.client(), stubRepo, 1)), readiness{})
}

func TestAnsweredRequestThatStaysListedIsNotAwaited(t *testing.T) {
	s := newStub(t)
	s.openPull("base", `"required_approvals":0`, noStatuses,
		`{"id":1,"state":"REQUEST_REVIEW","user":{"id":5,"login":"ana"}}`,
		`{"id":2,"state":"REQUEST_REVIEW","user":{"id":6,"login":"ben"}}`,
		`{"id":3,"state":"APPROVED","user":{"id":5,"login":"ana"}}`,
		`{"id":4,"state":"PENDING","user":{"id":6,"login":"ben"}}`)
	assertEqual(t, "awaited", snapshot(t, s.client(), stubRepo, 1).AwaitedReviewers, []string{"ben"})
}
