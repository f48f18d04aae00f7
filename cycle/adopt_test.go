package cycle_test

import (
	"os"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/watch"
)

func madeHere(origin string) bool { return origin == "here" }

func TestAdoptMovesWhatWasMadeInOneCheckout(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	from, to := s.builder, s.derived("wt")
	from.Set("settle=0s")
	s.watches(from, cycle.WatchRequest{Subject: s.subject(), Subscribe: true, Origin: "here"})
	from.Must(from.Link(ctx, s.subject(), watch.Created))
	for _, origin := range []string{"here", "there"} {
		s.watches(from, cycle.WatchRequest{Due: s.local.Now().Add(time.Minute), Note: origin, Origin: origin})
		s.watches(from, cycle.WatchRequest{Due: s.local.Now().Add(time.Hour), Origin: origin})
	}
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.expectDelivery(from, "pr.ci.failed")
	s.advance(time.Minute)
	s.send(s.reviewer, cycle.Outgoing{To: "builder"})
	s.record(from)
	s.Comment(forgetest.Writer, s.item, "Between the two.")

	s.equal("requests", s.requestsOf(func() { to.Must(to.Adopt(ctx, from.Engine, madeHere)) }), 0)
	s.equal("moved", s.workload(to), cycle.Workload{Watches: 1, Timers: 1, Links: 1, Undelivered: 1, Open: 1})
	s.equal("left", s.workload(from), cycle.Workload{Timers: 1, Undelivered: 2, Owed: 1})
	s.equal("its timer", s.expectResumedDelivery(to, "pr.ci.failed[replay] time.fired pr.new.comment")[1].Body, "here")
	s.equal("the other timer", s.expectResumedDelivery(from, "time.fired message.request")[0].Body, "there")
}

func TestAdoptRepeatsNothingWhenItIsRunAgainAfterACrash(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	from, to := s.derived("old"), s.derived("new")
	s.SetCheck(s.item, "test", forge.CheckFailed)
	s.watches(from, cycle.WatchRequest{Subject: s.subject(), Subscribe: true, Origin: "here"})
	before, err := os.ReadFile(journal.Path(from.Dir()))
	from.Must(err)

	to.Must(to.Adopt(ctx, from.Engine, madeHere))
	s.expectDelivery(to, "pr.ci.failed")
	from.Must(os.WriteFile(journal.Path(from.Dir()), before, 0o600)) // as if the second write was never made

	to.Must(to.Adopt(ctx, from.Engine, madeHere))
	s.expectDelivery(to, "")
	s.equal("moved", s.workload(to), cycle.Workload{Watches: 1, Open: 1})
	s.equal("left", s.workload(from), cycle.Workload{})
}

func TestAnArchivedAgentAdoptsNothing(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	from, to := s.derived("old"), s.derived("new")
	to.Must(to.Adopt(ctx, from.Engine, madeHere))
	s.hasNoFiles(from)
	s.hasNoFiles(to)

	s.watches(from, cycle.WatchRequest{Subject: s.subject(), Subscribe: true, Origin: "here"})
	to.Must(to.Retire(ctx, worktreeGone))
	s.refused("new is archived")("", to.Adopt(ctx, from.Engine, madeHere))
	s.equal("left", s.workload(from), cycle.Workload{Watches: 1})
}

func TestAdoptingNothingCreatesNothing(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	from, to := s.builder, s.derived("wt")
	s.watches(from, cycle.WatchRequest{Subject: s.subject(), Subscribe: true, Origin: "there"})

	to.Must(to.Adopt(ctx, from.Engine, madeHere))
	s.hasNoFiles(to)
}

func TestAdoptLosesNoCommentThatTheNewHolderHadPassedOver(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	from, to := s.derived("old"), s.derived("new")
	s.Comment(forgetest.Writer, s.item, "Before the subscription.")
	s.advance(time.Minute)
	s.watches(from, cycle.WatchRequest{Subject: s.subject(), Subscribe: true, Origin: "here"})
	s.watches(to, cycle.WatchRequest{Subject: s.subject(), On: []string{"pr.merged"}})
	s.Comment(forgetest.Writer, s.item, "Unread by the subscription.")
	s.expectDelivery(to, "")

	to.Must(to.Adopt(ctx, from.Engine, madeHere))
	s.equal("the comment", s.expectDelivery(to, "pr.new.comment")[0].Body, "Unread by the subscription.")
}
