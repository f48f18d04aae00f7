package serve

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// Nothing lost and recorded once, for agents whose cursors and tags differ.
func TestEveryAgentGetsEachMessageOnceUnderReadLag(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
			r.Server.Set(func(s *ghtest.Switches) { s.ReadLag = 30 * time.Second })
			var agents []*cycletest.Agent
			join := func() {
				n := len(agents)
				agents = append(agents, r.agent(fmt.Sprint("agent-", n), fmt.Sprintf("overlap=%ds", 60+n%3*45), fmt.Sprintf("interval=%ds", 40+n*15)))
			}
			join()
			r.start()
			sent, got := map[string][]string{}, map[string][]string{}
			hear := func(a *cycletest.Agent, events []event.Event) {
				for _, e := range events {
					if e.Type == event.Status {
						got[a.Agent.ID] = append(got[a.Agent.ID], e.URL)
					}
				}
			}
			for n := range 120 {
				if n%4 == 0 && len(agents) < 10 {
					join()
				}
				a := agents[random.IntN(len(agents))]
				post := []func(forgetest.User, int, string) forge.Ref{r.Comment, r.InlineComment}[random.IntN(2)]
				sent[a.Agent.ID] = append(sent[a.Agent.ID], post(forgetest.Reviewer, r.pr, messageHeader(a.Agent.ID, "status")+fmt.Sprint(n)).URL)
				a = agents[random.IntN(len(agents))]
				switch random.IntN(12) {
				case 0, 1: // a cycle outside serve, on the tags that serve left
					events, _ := a.Try(cycle.All)
					hear(a, events)
				case 2:
					r.Server.Fail(ghtest.Fault{Path: []string{"/issues/comments", "/pulls/comments", "/graphql"}[random.IntN(3)], Status: 502, Times: 2})
				case 3:
					r.must(r.machine.Poke(r.Repo()))
				case 4:
					r.stop()
					r.start()
				}
				r.runFor(time.Duration(1+random.IntN(40)) * time.Second)
			}
			r.runFor(15 * time.Minute)
			for _, a := range agents {
				hear(a, drain(a))
				slices.Sort(got[a.Agent.ID])
				slices.Sort(sent[a.Agent.ID])
			}
			if diff := cmp.Diff(sent, got); diff != "" {
				t.Errorf("messages (-sent +got):\n%s", diff)
			}
		})
	}
}

// newDuePair is two agents that have had their first look, and are due.
func newDuePair(t *testing.T) (r *fixture, first, second *cycletest.Agent) {
	t.Parallel()
	r = newFixture(t)
	first, second = r.agent("first"), r.agent("second")
	r.round(first, second)
	r.clock.Advance(5 * time.Minute)
	return r, first, second
}

func (r *fixture) round(agents ...*cycletest.Agent) {
	r.Helper()
	var engines []*cycle.Engine
	for _, a := range agents {
		engines = append(engines, a.Engine)
	}
	for _, turn := range cycle.Round(r.Context(), engines, engines) {
		r.must(turn.Err)
	}
}

// onFirstReaction acts once, when an agent that has read everything sends a 👀.
func (r *fixture) onFirstReaction(act func()) {
	act = sync.OnceFunc(act)
	r.Server.Before(func(req ghtest.Request) {
		if strings.HasSuffix(req.Path, "/reactions") {
			act()
		}
	})
}

func TestAWebhookDeliveryBypassesWhatWasReadBefore(t *testing.T) {
	r, first, second := newDuePair(t)
	r.postStatus("first", "One.")
	r.onFirstReaction(func() {
		r.clock.Advance(time.Second)
		r.postStatus("second", "Two.")
		r.must(r.machine.Poke(r.Repo()))
	})
	r.round(first, second)
	r.expectPending(second, "message.status")
}

func TestASharedAnswerCarriesTheTimeOfItsRead(t *testing.T) {
	r, first, second := newDuePair(t)
	r.postStatus("any", "One.")
	r.onFirstReaction(func() {
		r.postStatus("second", "Two.")
		r.clock.Advance(10 * time.Minute)
	})
	r.round(first, second)
	r.expectPending(second, "message.status")
	equal(t, "the next cycle's message", second.Tick()[0].Body, "Two.")
}

func TestAnAgentNeverGetsASnapshotOlderThanItsOwn(t *testing.T) {
	r, first, second := newDuePair(t)
	r.subscribe(first, r.pr)
	r.subscribe(second, r.pr)
	r.clock.Advance(5 * time.Minute)
	r.postStatus("first", "One.")
	// Another process has a client of its own.
	machine, elsewhere, client := *r.machine.Machine, *second.Engine, r.Client(forgetest.Writer, forgetest.NewEnv(r.clock.Clock))
	machine.Client = func(settings.Agent, string) (*forge.Client, error) { return client, nil }
	elsewhere.Machine = &machine
	var own []event.Event
	r.onFirstReaction(func() {
		r.Conflict(r.pr)
		_, _ = elsewhere.Cycle(t.Context(), cycle.All, cycletest.Into(&own))
	})
	r.round(first, second)
	equal(t, "its own cycle", cycletest.Brief(own), "pr.merge.conflict")
	r.expectPending(second, "")
}

func TestAnAgentThatIsBehindGetsTheTalkItLacks(t *testing.T) {
	r, first, second := newDuePair(t)
	r.subscribe(first, r.pr)
	r.subscribe(second, r.pr)
	r.clock.Advance(5 * time.Minute)
	r.Comment(forgetest.Owner, r.pr, "A remark.")
	equal(t, "its own cycle", cycletest.Brief(first.Tick()), "pr.new.comment")
	r.round(first, second)
	r.expectPending(first, "")
	r.expectPending(second, "pr.new.comment")
}

func TestServesTagsKeepACycleOutsideItFree(t *testing.T) {
	r, first, second := newDuePair(t)
	r.postStatus("first", "One.")
	for range 3 {
		r.round(first, second)
		r.clock.Advance(2 * time.Minute)
	}
	before := r.Server.Charged()
	second.Tick()
	equal(t, "charged requests", r.Server.Charged()-before, 0)
}

func TestAnotherAgentsUnreadableBacklogHoldsNobodyUp(t *testing.T) {
	r, behind, current := newDuePair(t)
	r.clock.Advance(48 * time.Hour)
	r.postStatus("second", "One.")
	current.Tick()
	r.clock.Advance(5 * time.Minute)
	r.postStatus("second", "Two.")
	r.Server.Fail(ghtest.Fault{Contains: "since=2026-12-01", Status: 502})
	r.round(behind, current)
	r.expectPending(current, "message.status")
}

func TestLoginsShareNothing(t *testing.T) {
	r, member, _ := newDuePair(t)
	r.MakePrivate()
	outsider := r.machine.Agent("outsider", forgetest.Reader)
	r.SetRole(forgetest.Reader, ghtest.NoAccess)
	r.postStatus("any", "For members.")
	r.round(member, outsider)
	r.expectPending(member, "message.status")
	r.expectPending(outsider, "")
}

func TestALockedOrDamagedLogHoldsNobodyUp(t *testing.T) {
	r, locked, damaged := newDuePair(t)
	well := r.agent("well")
	r.postStatus("any", "One.")
	log, err := journal.Open(t.Context(), locked.Dir(), locked.Sync, func([]byte) error { return nil })
	r.must(err)
	defer log.Close()
	r.must(os.WriteFile(journal.Path(damaged.Dir()), []byte("rubbish\nrubbish\n"), 0o600))
	r.start()
	r.expectPending(well, "message.status")
	expectContains(t, r.machine.Warnings(), "first on user1/r: ", "second on user1/r: ")
}

func TestACacheThatTakesNoWritesDrainsNoQuota(t *testing.T) {
	r, _, _ := newDuePair(t)
	r.must(os.RemoveAll(r.machine.CacheDir))
	r.must(os.WriteFile(r.machine.CacheDir, nil, 0o600))
	r.start()
	r.runFor(5 * time.Minute)
	before := r.Requests()
	r.runFor(10 * time.Minute)
	equal(t, "requests in ten intervals", r.Requests()-before, 10*3)
}
