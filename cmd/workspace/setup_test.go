package workspace

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// setUpAtOnce makes each request from a workspace of its own, as separate processes would.
func (r *fixture) setUpAtOnce(requests ...SetupRequest) {
	var running sync.WaitGroup
	for _, request := range requests {
		running.Go(func() {
			if _, err := Open(Options{Warn: r.Machine.Warn}).SetUp(r.t.Context(), request); err != nil {
				r.t.Error(err)
			}
		})
	}
	running.Wait()
}

func TestFourSetUpsAtOnceKeepFourCheckouts(t *testing.T) {
	r := newFixture(t)
	checkouts := []string{"/src/a", "/src/b", "/src/c", "/src/d"}
	var requests []SetupRequest
	for _, checkout := range checkouts {
		// Each has read the agent before any has written it.
		requests = append(requests, SetupRequest{Agent: r.selectBuilder(), Checkout: checkout})
	}
	r.setUpAtOnce(requests...)

	equal(t, "checkouts", slices.Sorted(slices.Values(r.onlyAgent().Checkouts)), checkouts)
}

func TestSetUpChangesOnlyWhatItIsGiven(t *testing.T) {
	r := newFixture(t)
	stale := r.newAgent("tea.localhost/o/r", "builder")
	stale.Login = "old"
	current := stale
	current.Login = "new"
	current.Repository.Aliases = []string{"tea.localhost/o/renamed"}

	r.setUp(SetupRequest{Agent: stale, Checkout: "/src/a"})
	r.setUp(SetupRequest{Agent: current, ReplaceLogin: true, Parent: "lead", Checkout: "/src/b"})
	result := r.setUp(SetupRequest{Agent: stale, Checkout: "/src/a"})

	want := current
	want.Parent = "lead"
	want.Checkouts = []string{"/src/b", "/src/a"}
	equal(t, "the recorded agent", r.onlyAgent(), want)
	equal(t, "the returned agent", result.Agent, want)

	script, err := os.ReadFile(result.Script)
	r.must(err)
	if !strings.Contains(string(script), "--login new") {
		t.Errorf("the script does not use the recorded login:\n%s", script)
	}
}

func TestSetUpTakesTheCheckoutOnlyFromAnAgentWithTheSameID(t *testing.T) {
	r := newFixture(t)
	sameID := r.newAgent("github.localhost/o/old", "builder")
	r.setUp(SetupRequest{Agent: sameID, Checkout: "/src/a"})
	r.setUp(SetupRequest{Agent: sameID, Checkout: "/src/b"})
	r.setUp(SetupRequest{Agent: r.newAgent("github.localhost/o/old", "tester"), Checkout: "/src/a"})

	result := r.setUp(SetupRequest{Agent: r.newAgent("github.localhost/o/new", "builder"), Checkout: "/src/a"})

	equal(t, "unbound", result.Unbound, []forge.Repo{sameID.Repository.Repo})
	checkouts := map[string][]string{}
	for _, a := range r.Registry().Agents {
		checkouts[a.ID+" in "+a.Repository.Repo.Name] = a.Checkouts
	}
	equal(t, "checkouts", checkouts, map[string][]string{
		"builder in new": {"/src/a"},
		"builder in old": {"/src/b"},
		"tester in old":  {"/src/a"},
	})
}

func TestOfAgentsWithOneIDSetUpAtOnceExactlyOneKeepsTheCheckout(t *testing.T) {
	r := newFixture(t)
	var requests []SetupRequest
	for i := range 4 {
		agent := r.newAgent(fmt.Sprint("github.localhost/o/r", i), "builder")
		requests = append(requests, SetupRequest{Agent: agent, Checkout: "/src/a"})
	}
	r.setUpAtOnce(requests...)

	equal(t, "agents bound to the checkout", len(agentsBoundTo("/src/a", r.Registry().Agents)), 1)
}

func TestRecordingANewAgentKeepsAnInitThatCameFirst(t *testing.T) {
	r := newFixture(t)
	stale := r.newAgent("tea.localhost/o/r", "builder")
	stale.Login = "guessed"
	chosen := stale
	chosen.Login = "chosen"
	chosen.Repository.ID = "42"
	want := r.setUp(SetupRequest{Agent: chosen, Parent: "lead", Checkout: "/src/a"}).Agent

	r.must(r.addAgent(t.Context(), stale))
	equal(t, "agent", r.onlyAgent(), want)
}

func TestAnAliasLearnedWhileTheForgeAnswersIsKept(t *testing.T) {
	const alias = "github.localhost/user1/other"
	r := newFixture(t)
	repo := r.setUp(SetupRequest{Agent: r.selectBuilder()}).Agent.Repository

	// This also shows that the settings are not locked during a request.
	r.forge.Server.Before(func(ghtest.Request) {
		err := r.Store.Update(t.Context(), func(ed settings.Editor) error {
			_, err := ed.EditRepository(repo, func(r *settings.Repository) { r.Aliases = []string{alias} })
			return err
		})
		if err != nil {
			t.Error(err)
		}
	})
	r.selectBuilder()

	equal(t, "aliases", r.onlyAgent().Repository.Aliases, []string{alias})
}

func TestRegisterKeepsWhatWasRecordedMeanwhile(t *testing.T) {
	r := newFixture(t)
	selector := Selector{Repo: "unreachable.localhost/o/r", Dir: r.home}
	place, err := r.Place(t.Context(), selector)
	r.must(err)
	agent := r.newAgent(selector.Repo, "builder")
	agent.Repository.ID = "42"
	r.setUp(SetupRequest{Agent: agent})

	_, err = r.Register(t.Context(), selector, place)
	r.must(err)
	equal(t, "the repository's id", r.onlyAgent().Repository.ID, "42")
}
