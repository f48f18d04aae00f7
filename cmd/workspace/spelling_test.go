package workspace

import (
	"testing"
)

func TestANewRepositoryGetsTheCanonicalHost(t *testing.T) {
	r := newFixture(t)
	for given, want := range map[string]string{
		"git@work.github.com:o/r.git":          "github.com/o/r",
		"ssh://git@ssh.github.com:443/o/r.git": "github.com/o/r",
		"https://Work.GitHub.com/o/r":          "github.com/o/r",
		"git@work.acme.ghe.com:o/r.git":        "acme.ghe.com/o/r",
		"acme.ghe.com/o/r":                     "acme.ghe.com/o/r",
		"github.com.example.invalid/o/r":       "github.com.example.invalid/o/r",
	} {
		place, err := r.Place(t.Context(), Selector{Repo: given, Dir: r.home})
		r.must(err)
		equal(t, given, place.Repo.String(), want)
	}
}

func TestARepositoryUnderAnotherSpellingIsFollowedThroughARename(t *testing.T) {
	r := newFixture(t)
	agent := r.newAgent("work."+r.forge.Repo().String(), "builder")
	agent.Repository.ID = r.selectBuilder().Repository.ID
	r.setUp(SetupRequest{Agent: agent})
	r.forge.Rename("renamed")

	e, err := r.Select(t.Context(), Selector{Repo: "github.localhost/user1/renamed", Dir: r.home}, Look)
	r.must(err)
	equal(t, "the agent's directory", e.Agent.Dir(), agent.Dir())
	equal(t, "aliases", r.onlyAgent().Repository.Aliases, []string{"work.github.localhost/user1/renamed"})
}
