package hook_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/watch"
	"gh-monitor/ghext/ghtest"
)

// startOnBranch starts a session on the pushed branch fix.
func startOnBranch(t *testing.T) session {
	r := newServedFixture(t)
	r.git("switch", "--create", "fix")
	r.push()
	return r.start("a")
}

func TestAPullRequestIsFollowedHoweverItWasOpened(t *testing.T) {
	for how, notice := range map[string]func(s session, pull int){
		"the harness's report": func(s session, pull int) { s.reportOpenedPull(pull) },
		"a tool's output":      func(s session, pull int) { s.printPullURL(s.url(pull)) },
		"a compaction":         func(s session, _ int) { s.greet("compact") },
	} {
		t.Run(how, func(t *testing.T) {
			r := newServedFixture(t)
			s := r.start("a")
			r.git("switch", "--create", "fix")
			pull := r.openPull("fix")
			r.failLint(pull)
			notice(s, pull)
			s.expectSubscriptions(pull)
			s.expectDelivery("lint")
		})
	}
}

func TestTheEndOfATurnFindsAPullRequestWithWhatItHasMissed(t *testing.T) {
	s := startOnBranch(t)
	pull := s.openPull("fix")
	s.failLint(pull)
	s.commentAsReviewer(pull, "said-meanwhile")
	s.expectDelivery("lint", "said-meanwhile")
}

func TestTheWaiterFindsAPullRequestThatIsOpenedOnTheWeb(t *testing.T) {
	s := startOnBranch(t)
	waiter := s.idle()
	s.failLint(s.openPull("fix"))
	s.expectContains("the wake", waiter().Stderr, "lint")
}

func TestServeFindsThePullRequestOfASessionWithNoWaiter(t *testing.T) {
	s := startOnBranch(t)
	s.expectSilence()
	pull := s.openPull("fix")
	s.failLint(pull)

	// It also takes over from a session that has exited before it could subscribe.
	gone := s.worktree("gone").start("b")
	gone.exit()
	gone.edit(func(record *harness.Session) {
		record.Pending = []harness.PendingPull{{Repo: s.world.Repo(), Number: s.pull, Opened: time.Now()}}
	})

	s.spawn(s.Command("serve"), "")
	s.waitUntil("serve has subscribed", func() bool {
		record := harness.SessionOf(s.engine())
		return len(record.Guessed) > 0 && len(record.Pending)+len(harness.SessionOf(gone.engine()).Pending) == 0
	})
	gone.expectSubscriptions(s.pull)
	s.expectContains("the next prompt", s.runHook("UserPromptSubmit"), "lint")
}

func TestAPullRequestFromABranchThatTheSessionHasLeft(t *testing.T) {
	s := startOnBranch(t)
	s.expectSilence()
	s.runHook("UserPromptSubmit")
	pull := s.openPull("fix")
	s.git("switch", "main")
	s.runHook("Stop")
	s.expectSubscriptions(pull)
}

func TestAPullRequestFromAWorktreeThatTheSessionHasEntered(t *testing.T) {
	r := newServedFixture(t)
	fix, busy := r.worktree("fix"), r.worktree("busy")
	fix.start("earlier").exit()
	busy.start("owner")
	s := r.start("a")

	r.openPull("busy")
	s.cd(busy.Dir).runHook("Stop")
	pull := r.openPull("fix")
	s.cd(fix.Dir).runHook("Stop")
	s.expectSubscriptions(pull)
}

func TestOnlyThisLoginsNewPullRequestsAreFollowed(t *testing.T) {
	r := newServedFixture(t)
	r.git("switch", "--create", "feature")
	r.push()
	s := r.launch("a")
	r.expectContains("the greeting", s.runHook("SessionStart"), r.url(r.pull), "does not follow")
	r.push()
	s.expectSilence()

	r.git("switch", "--create", "shared")
	s.printPullURL(r.url(r.world.OpenPull(forgetest.Reviewer, "Theirs", "shared")))
	s.expectSilence()
	expectEqual(t, "settings files", len(r.recordedAgents()), 0)
}

func TestABranchsNextPullRequestIsFollowedToo(t *testing.T) {
	s := startOnBranch(t)
	first := s.openPull("fix")
	s.runHook("Stop")
	s.world.Close(first)
	s.push()
	s.must(s.agent.Poke(s.world.Repo()))
	s.runHook("Stop")

	second := s.openPull("fix")
	s.runHook("Stop")
	s.expectSubscriptions(second)
}

func TestAnUnsubscribeIsNotUndone(t *testing.T) {
	s := startOnBranch(t)
	found := s.openPull("fix")
	s.runHook("Stop")
	s.run("unwatch", strconv.Itoa(found))
	s.push()
	s.reportOpenedPull(found)
	s.runHook("Stop")
	s.expectSubscriptions()

	// Nor is one that comes before any hook has seen the pull request.
	s.git("switch", "--create", "next")
	s.run("subscribe", strconv.Itoa(s.openPull("next")))
	s.run("unwatch", s.run("status", "--json", "watches", "--jq", ".watches[0].id"))
	s.runHook("Stop")
	s.expectSubscriptions()
}

func TestOfTwoSessionsInACheckoutTheOneThatOpenedItGetsIt(t *testing.T) {
	a := startOnBranch(t)
	b := a.start("b")
	seen := a.openPull("fix")
	a.printPullURL(a.url(seen))
	b.runHook("Stop")
	a.expectSubscriptions(seen)
	b.expectSubscriptions()

	// The harness's report outweighs a guess that came first.
	a.git("switch", "--create", "next")
	b.runHook("UserPromptSubmit")
	reported := a.openPull("next")
	b.runHook("Stop")
	b.expectSubscriptions(reported)
	a.reportOpenedPull(reported)
	a.expectSubscriptions(seen, reported)
	b.expectSubscriptions()
}

func TestASessionThatMovesToTheNamedAgentKeepsWhatItHasOpened(t *testing.T) {
	r := newGitFixture(t)
	r.init()
	r.git("switch", "--create", "fix")
	r.push()
	holder, s := r.start("a"), r.start("b")
	began := time.Now().Add(-time.Hour).UTC()
	s.edit(func(record *harness.Session) { record.Began = began })
	pull := r.openPull("fix")
	holder.exit()

	s.runHook("Stop")
	expectEqual(t, "its agent", s.id(), "builder")
	expectEqual(t, "when it began", harness.SessionOf(s.engine()).Began.Equal(began), true)
	s.expectSubscriptions(pull)
}

func TestFollowingThatFailsIsTriedAgain(t *testing.T) {
	for name, fault := range map[string]ghtest.Fault{"an error": {Status: http.StatusForbidden}, "no answer": {Hang: true}} {
		t.Run(name, func(t *testing.T) {
			r := newServedFixture(t)
			s := r.start("a") // on the trunk, so that no search of a branch can make up for it
			lift := r.world.Server.Fail(fault)
			r.expectContains("the after-tool hook", s.reportOpenedPull(r.pull), "tried again", fmt.Sprint("#", r.pull))
			lift()
			r.commentAsReviewer(r.pull, "said-meanwhile")
			s.expectDelivery("said-meanwhile")
		})
	}
}

func TestTheUserIsToldWhenFollowingKeepsFailing(t *testing.T) {
	r := newServedFixture(t)
	s := r.start("a")
	s.reportOpenedPull(99)
	expectEqual(t, "requests at the next prompt", r.requestsDuring(func() { s.runHook("UserPromptSubmit") }), 0)

	for _, age := range []time.Duration{time.Hour, 24 * time.Hour} {
		s.edit(func(record *harness.Session) {
			record.Pending[0].Opened = time.Now().Add(-age)
			record.Pending[0].Tried = record.Pending[0].Opened
		})
		s.expectSilence()
		expectEqual(t, "the user's entries", strings.Count(r.Run("inbox", "--user"), "has kept failing"), 1)
	}
	expectEqual(t, "pending after a day", len(harness.SessionOf(s.engine()).Pending), 0)
}

func TestTheLimitOnLinksDoesNotStopASubscription(t *testing.T) {
	s := startOnBranch(t)
	for i := range watch.MaxLinks {
		s.run("link", strconv.Itoa(s.openPull(fmt.Sprint("earlier-", i))), "--role", string(watch.Created))
	}
	pull := s.openPull("fix")
	s.runHook("Stop")
	s.expectSubscriptions(pull)
}
