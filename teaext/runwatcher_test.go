package teaext_test

import (
	"fmt"
	"testing"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
)

// runWatcher is an agent with one kept watch on a run or a workflow. It reads no messages,
// so every request that it makes is for that watch.
type runWatcher struct {
	t     *testing.T
	agent *cycletest.Agent
}

// oneClient is a World that only hands out an adapter.
type oneClient struct {
	forgetest.World
	repo   forge.Repo
	client *forge.Client
}

func (w oneClient) Repo() forge.Repo                               { return w.repo }
func (w oneClient) Client(forgetest.User, forge.Env) *forge.Client { return w.client }

func watchRuns(t *testing.T, client *forge.Client, repo forge.Repo, target forge.RunTarget) *runWatcher {
	t.Helper()
	client.Bus = nil
	client.Account.(forge.RepoPinner).PinRepo(repo, must(client.Account.Resolve(t.Context(), repo))(t).ID)
	agent := cycletest.New(t, forgetest.NewClock(epoch), oneClient{repo: repo, client: client}).Agent("builder", owner)
	must(agent.Watch(t.Context(), cycle.WatchRequest{Subject: ref.Ref{Repo: repo, Run: target}, Keep: true}))(t)
	return &runWatcher{t: t, agent: agent}
}

// expectNotices runs a cycle, which must deliver exactly these notices, each written "RUN/ATTEMPT RESULT".
func (w *runWatcher) expectNotices(want ...string) []event.Event {
	w.t.Helper()
	events := w.agent.Tick()
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprintf("%d/%d %s", e.Details.Run, e.Details.Attempt, e.Details.Result))
	}
	assertEqual(w.t, "notices", got, want)
	if len(got) != len(want) {
		w.t.FailNow()
	}
	return events
}

// expectIdle runs two cycles, each of which must deliver nothing and make 1 or 2 requests.
func (w *runWatcher) expectIdle(requests func() int) {
	w.t.Helper()
	for range 2 {
		before := requests()
		w.expectNotices()
		if made := requests() - before; made < 1 || made > 2 {
			w.t.Errorf("an idle cycle made %d requests, want 1 or 2", made)
		}
	}
}
