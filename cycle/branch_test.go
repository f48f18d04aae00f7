package cycle_test

import (
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/watch"
	"gh-monitor/ghext/ghtest"
)

func checkBranchPull(t *testing.T, world forgetest.World, m *cycletest.Machine, number int) {
	t.Helper()
	author, other := m.Derived("wt", "sessions", forgetest.Owner), m.Derived("other", "sessions", forgetest.Writer)
	if _, found, err := author.BranchPull(ctx, "", "unknown"); found || err != nil {
		t.Fatalf("a branch without a pull request: found is %v, and the error %v", found, err)
	}
	if pull, found, err := other.BranchPull(ctx, "", "sessions"); !found || pull.Own || err != nil {
		t.Fatalf("another login's: %+v, %v, %v", pull, found, err)
	}

	_, _, err := author.BranchPull(ctx, "", "sessions") // the login is known from here on
	author.Must(err)
	before := world.Requests()
	pull, found, err := author.BranchPull(ctx, "", "sessions")
	if !found || !pull.Own || pull.Subject.Number != number || pull.URL == "" || err != nil {
		t.Fatalf("its own: %+v, %v, %v", pull, found, err)
	}
	if age := m.Clock.Now().Sub(pull.Created); age.Abs() > time.Minute {
		t.Errorf("it was just opened, but is %v old", age)
	}
	if n := world.Requests() - before; n != 1 {
		t.Errorf("%d requests, want 1", n)
	}
	(&fixture{T: t}).hasNoFiles(author)
}

func TestBranchPull(t *testing.T) {
	onBothPulls(t, func(s *fixture) {
		s.local.Advance(time.Hour) // this machine's clock is wrong
		checkBranchPull(s.T, s.BusWorld, s.machine, s.item)
	})
	t.Run("bitbucket", func(t *testing.T) {
		world := bbtest.New(t, forgetest.NewClock(epoch))
		number := world.OpenPull(forgetest.Owner, "Sessions", "sessions")
		checkBranchPull(t, world, cycletest.New(t, forgetest.NewClock(epoch.Add(-time.Hour)), world), number)
	})
}

func TestBranchPullWaitsOutALimit(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]func(*ghtest.Server){
		"throttled": func(server *ghtest.Server) { server.Throttle(forgetest.Owner, 10*time.Minute) },
		"low quota": func(server *ghtest.Server) { server.SetQuota(forgetest.Owner, ghtest.GraphQL, 5000, 100) },
	} {
		t.Run(name, func(t *testing.T) {
			s := onGitHub(t)
			a := s.derived("wt")
			limit(s.github.Server)
			_, _, _ = a.BranchPull(ctx, "", "sessions") // which learns of the limit

			s.equal("requests", s.requestsOf(func() {
				_, _, err := a.BranchPull(ctx, "", "sessions")
				s.equal("says when to ask again", forge.RetryAt(err).After(s.local.Now()), true)
			}), 0)
		})
	}
}

func TestALateSubscriptionReportsWhatItMissed(t *testing.T) {
	t.Parallel()
	for name, skew := range map[string]time.Duration{"same clock": 0, "ahead": time.Hour, "behind": -time.Hour} {
		t.Run(name, func(t *testing.T) {
			s := onGitHub(t)
			s.local.Advance(skew)
			s.Comment(forgetest.Writer, s.item, "Before.")
			s.advance(time.Minute)

			since := s.local.Now()
			s.Comment(forgetest.Writer, s.item, "After.")
			s.Review(forgetest.Reviewer, s.item, forgetest.Approve, "")
			s.SetCheck(s.item, "test", forge.CheckFailed)
			s.advance(time.Minute)

			a := s.derived("wt")
			s.watches(a, cycle.WatchRequest{Subject: s.subject(), Subscribe: true, Since: since})
			s.equal("the comment", s.expectDelivery(a, "pr.ci.failed pr.review.approved pr.new.comment")[2].Body, "After.")
			s.expectDelivery(a, "")
		})
	}
}

func TestALateSubscriptionReportsCommentsThatFeedbackPassedOver(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a, since := s.derived("wt", "feedback=true"), s.local.Now()
	s.Comment(forgetest.Writer, s.item, "A question.")
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.expectDelivery(a, "pr.ci.failed")
	s.equal("follows", a.Follows(s.subject()), false)

	s.watches(a, cycle.WatchRequest{Subject: s.subject(), Subscribe: true, Since: since})
	s.expectDelivery(a, "pr.new.comment")
}

func TestReleaseDropsASubscriptionInSilence(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a := s.derived("wt", "feedback=true")
	s.expectDelivery(a, "")
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.subscribe(a)
	s.equal("follows", a.Follows(s.subject()), true)
	s.expectInbox(a, "pr.ci.failed")

	s.equal("requests", s.requestsOf(func() { a.Must(a.Release(ctx, s.subject())) }), 0)
	s.equal("follows", a.Follows(s.subject()), false)
	s.advance(2 * time.Hour)
	s.expectResumedDelivery(a, "")
	s.expectUserInbox(a, "")
	s.equal("workload", s.workload(a), cycle.Workload{})

	s.subscribe(a)
	s.expectDelivery(a, "pr.ci.failed")
}

func TestALateSubscriptionLeavesOutTheAgentsOwnComment(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	a, since := s.derived("wt", "feedback=true"), s.local.Now()
	s.expectDelivery(a, "")
	s.Comment(forgetest.Owner, s.item, "Ready for review.")
	a.Must(a.RecordReceipts(ctx, []watch.Receipt{{Words: watch.DigestWords("Ready for review."), From: since, To: since}}))

	s.watches(a, cycle.WatchRequest{Subject: s.subject(), Subscribe: true, Since: since})
	s.expectDelivery(a, "")
}
