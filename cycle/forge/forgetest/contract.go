package forgetest

import (
	"testing"

	"gh-monitor/cycle/forge"
)

// Contract checks that an adapter keeps the promises of package forge. newWorld must return a World on the
// real clock. A World may be slow to make, so the checks share two: each check opens its own items, and the
// checks that change a whole repository come last.
func Contract(t *testing.T, newWorld func(t *testing.T) World) {
	t.Helper()
	t.Run("review", func(t *testing.T) {
		runChecks(t, newWorld(t), []contractCheck{
			{"capabilities", checkCapabilities},
			{"login", checkLogin},
			{"find user", checkFindUser},
			{"resolve", checkResolve},
			{"diagnose", checkDiagnose},
			{"cancelled", checkCancelled},
			{"item", checkItem},
			{"post", checkPost},
			{"thread", checkThread},
			{"reply", checkReply},
			{"snapshot", checkSnapshot},
			{"several snapshots", checkSeveralSnapshots},
			{"branch", checkPullForBranch},
			{"checks", checkChecks},
			{"reviews", checkReviews},
			{"talk", checkDiscussion},
			{"commented code", checkCommentedCode},
			{"conflict", checkConflict},
			{"endings", checkMergedAndClosed},
			{"unknown runs", checkUnknownRuns},
			{"hooks", checkHooks},
			{"required checks", checkRequired},
			{"deleted repository", checkDeleted},
		})
	})

	t.Run("bus", func(t *testing.T) {
		w := newWorld(t)
		if _, ok := w.(BusWorld); !ok {
			t.Skip("this forge carries no messages")
		}
		runChecks(t, w, []contractCheck{
			{"items feed", checkItemsFeed},
			{"comments feed", checkCommentsFeed},
			{"inline feed", checkInlineFeed},
			{"idle feeds", checkIdleFeeds},
			{"open items", checkOpenItems},
			{"verify", checkVerify},
			{"marks", checkMarks},
			{"summaries", checkSummaries},
			{"marked by", checkMarkedBy},
			{"descriptions", checkDescriptions},
			{"edited descriptions", checkEditedDescriptions},
			{"marked descriptions", checkMarkedDescriptions},
			{"locked", checkLocked},
			{"labels", checkLabels},
			{"exists", checkExists},
			{"long lists", checkLongLists},
			{"rename", checkRename},
		})
	})
}

type contractCheck struct {
	name string
	run  func(f *fixture)
}

func runChecks(t *testing.T, w World, checks []contractCheck) {
	t.Helper()
	for _, check := range checks {
		t.Run(check.name, func(t *testing.T) {
			f := &fixture{t: t, world: w, env: NewEnv(forge.SystemClock{}), ctx: t.Context(), repo: w.Repo()}
			f.busWorld, _ = w.(BusWorld)
			f.client = w.Client(Writer, f.env)
			check.run(f)
		})
	}
}
