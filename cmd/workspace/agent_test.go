package workspace

import (
	"testing"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

func TestSelectChoosesTheAgent(t *testing.T) {
	for _, c := range []struct {
		name string
		// here and elsewhere are the agents bound to this checkout, and the others.
		here, elsewhere []string
		roster          bus.Roster
		as, variable    string
		need            Need

		want, wantErr string
	}{
		{name: "nobody is set up", want: DefaultAgent},
		{name: "init needs a chosen id", need: Create, wantErr: "this needs an agent id"},
		{name: "the only one", elsewhere: []string{"builder"}, want: "builder"},
		{name: "a chosen id over the default", elsewhere: []string{DefaultAgent, "builder"}, want: "builder"},
		{name: "the one of this checkout", here: []string{"tester"}, elsewhere: []string{"builder"}, want: "tester"},
		{name: "two in this checkout", here: []string{"builder", "tester"}, wantErr: "this repository (builder, tester)"},
		{
			name: "GH_MONITOR_AGENT over the checkout", here: []string{"tester"}, elsewhere: []string{"builder"},
			variable: "builder", want: "builder",
		},
		{
			name: "--as over GH_MONITOR_AGENT", elsewhere: []string{"builder", "tester"},
			as: "Tester", variable: "builder", want: "tester",
		},
		{name: "an invalid id", as: "two words", wantErr: "two words"},
		{name: "a typo", elsewhere: []string{"builder"}, as: "buidler", wantErr: `did you mean "builder"`},
		{name: "init takes any new id", elsewhere: []string{"builder"}, as: "builder2", need: Create, want: "builder2"},
		{
			name: "a new id that is on the roster", elsewhere: []string{"builder"}, roster: bus.Roster{"peer": {"docs"}},
			as: "docs", want: "docs",
		},
		{
			name: "a new id that is not", elsewhere: []string{"builder"}, roster: bus.Roster{"peer": {"docs"}},
			as: "release", wantErr: "gh monitor init --as release",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newFixture(t)
			repo := r.forge.Repo().String()
			checkout := r.checkout()
			for _, id := range c.here {
				r.setUp(SetupRequest{Agent: r.newAgent(repo, id), Checkout: checkout, Trust: c.roster})
			}
			for _, id := range c.elsewhere {
				r.setUp(SetupRequest{Agent: r.newAgent(repo, id), Trust: c.roster})
			}
			t.Setenv("GH_MONITOR_AGENT", c.variable)

			e, err := r.Select(t.Context(), Selector{Repo: repo, As: c.as, Dir: checkout}, c.need)
			if checkError(t, err, c.wantErr) {
				equal(t, "agent", e.Agent.ID, c.want)
			}
		})
	}
}

func TestWhatEachNeedDoesWithANewAgent(t *testing.T) {
	for name, c := range map[string]struct {
		need               Need
		asksForge, records bool
	}{
		"Look":   {need: Look},
		"Keep":   {need: Keep, records: true},
		"Act":    {need: Act, asksForge: true, records: true},
		"Speak":  {need: Speak, asksForge: true, records: true},
		"Create": {need: Create, asksForge: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			selector := Selector{Repo: r.forge.Repo().String(), As: "builder", Dir: r.home}

			lift := r.forge.Server.Fail(ghtest.Fault{Status: 404})
			_, err := r.Select(t.Context(), selector, c.need)
			equal(t, "fails without the forge", err != nil, c.asksForge)
			lift()

			_, err = r.Select(t.Context(), selector, c.need)
			r.must(err)
			equal(t, "asked the forge", r.forge.Requests() > 0, c.asksForge)
			equal(t, "recorded the agent", len(r.Registry().Agents) == 1, c.records)
		})
	}
}

func TestSelectChoosesTheTeaLogin(t *testing.T) {
	const host = "tea.localhost"
	for _, c := range []struct {
		name   string
		logins []string
		flag   string

		want, wantErr string
	}{
		{name: "the only one", logins: []string{"work"}, want: "work"},
		{name: "--login", logins: []string{"work", "bot"}, flag: "BOT", want: "bot"},
		{name: "an unknown --login", logins: []string{"work"}, flag: "bot", wantErr: `no login named "bot"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newFixture(t)
			r.saveTeaLogins(host, c.logins...)

			_, err := r.Select(t.Context(), Selector{Repo: host + "/o/r", Login: c.flag, Dir: r.home}, Keep)
			if checkError(t, err, c.wantErr) {
				equal(t, "recorded login", r.onlyAgent().Login, c.want)
				equal(t, "recorded forge", r.onlyAgent().Repository.Forge, Gitea)
			}
		})
	}
}

func TestABrokenFileStopsOnlyItsOwnAgent(t *testing.T) {
	r := newFixture(t)
	var broken settings.Agent
	for _, id := range []string{"builder", "tester"} {
		broken = r.setUp(SetupRequest{Agent: r.newAgent("github.localhost/o/r", id)}).Agent
	}
	r.write(r.Store.Path(broken.Scope()), "intervall: 5s\n")

	engines, problems := r.Engines()
	if len(engines) != 1 || len(problems) != 1 {
		t.Fatalf("got %d engines and the problems %v", len(engines), problems)
	}
	equal(t, "the working agent", engines[0].Agent.ID, "builder")
	checkError(t, problems[0], r.Store.Path(broken.Scope()))
}
