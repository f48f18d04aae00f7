package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"gh-monitor/cycle/forge"
)

func TestPlaceChoosesTheRepository(t *testing.T) {
	const (
		origin   = "remote add origin http://github.localhost/me/fork.git"
		upstream = "remote add upstream http://github.localhost/org/main.git"
		one      = "github.localhost/o/one"
		two      = "github.localhost/o/two"
	)
	type agent struct {
		repo, id string
		bound    bool // to the checkout
	}
	for _, c := range []struct {
		name     string
		git      []string
		agents   []agent
		ghRepo   string
		selector Selector

		want, wantUpstream, wantErr string
	}{
		{name: "nothing says", wantErr: "name one with --repo"},
		{name: "origin", git: []string{origin}, want: "github.localhost/me/fork"},
		{name: "the only remote", git: []string{upstream}, want: "github.localhost/org/main"},
		{
			name: "origin over upstream", git: []string{origin, upstream},
			want: "github.localhost/me/fork", wantUpstream: "github.localhost/org/main",
		},
		{
			name: "gh's default over origin", git: []string{origin, upstream, "config remote.upstream.gh-resolved base"},
			want: "github.localhost/org/main",
		},
		{name: "where init was run over origin", git: []string{origin}, agents: []agent{{one, "a", true}}, want: one},
		{name: "GH_REPO over where init was run", agents: []agent{{one, "a", true}}, ghRepo: two, want: two},
		{name: "--repo over GH_REPO", ghRepo: two, selector: Selector{Repo: one}, want: one},
		{
			name:     "a reference over --repo, on its host",
			selector: Selector{Repo: "tea.localhost/o/one", Named: forge.Repo{Owner: "o", Name: "two"}},
			want:     "tea.localhost/o/two",
		},
		{name: "gh's host for a new name", selector: Selector{Repo: "o/one"}, want: one},
		{
			name: "the host on which a name is set up", agents: []agent{{"tea.localhost/o/one", "a", false}},
			selector: Selector{Repo: "O/ONE"}, want: "tea.localhost/o/one",
		},
		{
			name: "a name set up on two hosts", agents: []agent{{one, "a", false}, {"tea.localhost/o/one", "b", false}},
			selector: Selector{Repo: "o/one"}, wantErr: "set up on several hosts",
		},
		{
			name: "init was run for two", agents: []agent{{one, "a", true}, {two, "b", true}},
			wantErr: "init has been run here for several repositories",
		},
		{
			name: "--as tells those two apart", agents: []agent{{one, "a", true}, {two, "b", true}},
			selector: Selector{As: "b"}, want: two,
		},
		{
			name: "the agent's only repository over the fallback", agents: []agent{{one, "a", false}},
			selector: Selector{As: "a", Fallback: forge.Repo{Owner: "o", Name: "two"}}, want: one,
		},
		{
			name: "an id that two repositories have", agents: []agent{{one, "a", false}, {two, "a", false}},
			selector: Selector{As: "a"}, wantErr: "one of " + one + ", " + two,
		},
		{name: "the fallback", selector: Selector{Fallback: forge.Repo{Owner: "o", Name: "two"}}, want: two},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newFixture(t)
			t.Setenv("GH_REPO", c.ghRepo)
			root := r.checkout(c.git...)
			for _, a := range c.agents {
				request := SetupRequest{Agent: r.newAgent(a.repo, a.id)}
				if a.bound {
					request.Checkout = root
				}
				r.setUp(request)
			}
			c.selector.Dir = filepath.Join(root, "subdirectory")
			r.must(os.Mkdir(c.selector.Dir, 0o700))

			place, err := r.Place(t.Context(), c.selector)
			if checkError(t, err, c.wantErr) {
				equal(t, "repository", place.Repo.String(), c.want)
				equal(t, "upstream", place.Upstream, c.wantUpstream)
			}
			equal(t, "requests to the forge", r.forge.Requests(), 0)
		})
	}
}

func TestARenamedRepositoryKeepsItsAgents(t *testing.T) {
	r := newFixture(t)
	before := r.setUp(SetupRequest{Agent: r.selectBuilder()}).Agent
	r.forge.Rename("renamed")

	e, err := r.Select(t.Context(), Selector{Repo: "user1/renamed", Dir: r.home}, Look)
	r.must(err)
	equal(t, "the agent's directory", e.Agent.Dir(), before.Dir())
	equal(t, "aliases", r.onlyAgent().Repository.Aliases, []string{"github.localhost/user1/renamed"})
}

func TestRegisterRefusesARepositoryThatDoesNotExist(t *testing.T) {
	r := newFixture(t)
	selector := Selector{Repo: "user1/typo", Dir: r.home}
	place, err := r.Place(t.Context(), selector)
	r.must(err)

	if _, err := r.Register(t.Context(), selector, place); !forge.Is(err, forge.NotFound) {
		t.Errorf("got %v, want not found", err)
	}
	equal(t, "repositories recorded", len(r.Registry().Repositories), 0)
}
