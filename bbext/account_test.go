package bbext_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func TestLogin(t *testing.T) {
	for name, c := range map[string]struct {
		quirks bbtest.Quirks
		user   forgetest.User
		scopes []string
		want   string
	}{
		"Bearer":                     {user: owner, want: "user1"},
		"Basic":                      {quirks: bbtest.Quirks{BasicOnly: true}, user: owner, want: "user1"},
		"no user scope":              {quirks: bbtest.Quirks{BasicOnly: true}, user: owner, scopes: []string{bbtest.ScopeRepository}},
		"access token":               {user: bbtest.Robot},
		"access token with /user on": {quirks: bbtest.Quirks{RobotHasAccount: true}, user: bbtest.Robot, want: "robot[bot]"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.quirks)
			f.SetScopes(c.user, c.scopes...)
			f.Fail(bbtest.Fault{Status: 404, HTML: true, Times: 1})
			_, err := f.Client(c.user, f.env).Account.Login(t.Context())
			assertError(t, err, forge.Unavailable)
			for range 2 {
				f.client = f.Client(c.user, f.env)
				login, err := f.client.Account.Login(t.Context())
				must(t, err)
				assertEqual(t, "login", login, c.want)
			}
			assertEqual(t, "requests", f.Requests(), 2)
			must(t, f.resolve())
			f.Revoke(c.user)
			assertError(t, f.resolve(), forge.LoginNeeded, "BITBUCKET_EMAIL")
		})
	}
}

func TestTimesAreTheForges(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.client = f.Client(owner, forgetest.NewEnv(forgetest.NewClock(epoch.Add(-10*time.Minute))))
	assertEqual(t, "snapshot", f.snapshot().Now, epoch)
	batch, err := f.runs(forge.RunQuery{RunTarget: forge.RunTarget{Workflow: "pipelines"}, After: -1})
	must(t, err)
	assertEqual(t, "runs", batch.Now, epoch)
}

func TestDiagnose(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	fixes := func() (all []string) {
		for _, finding := range f.client.Account.Diagnose(t.Context(), f.Repo()) {
			if finding.Fix != "" {
				all = append(all, finding.Check+": "+finding.Fix)
			}
		}
		return all
	}
	assertEqual(t, "with every scope", fixes(), nil)
	f.SetScopes(owner, bbtest.ScopeRepository, bbtest.ScopePullRequest)
	assertEqual(t, "with two scopes", fixes(), []string{"pipelines: create a token that has read:pipeline:bitbucket (for an access token: pipeline)"})
	f.Revoke(owner)
	if got := fixes(); len(got) != 1 || !strings.HasPrefix(got[0], "credential: set BITBUCKET_TOKEN") {
		t.Errorf("revoked: %q", got)
	}
}

func TestHooks(t *testing.T) {
	withAndWithoutQuirks(t, "BareDeliveries", func(t *testing.T, f *fixture) {
		const target = "https://hooks.example.invalid/bb"
		_, err := f.Client(writer, f.env).Hooks.AddHook(t.Context(), f.Repo(), target, "s3")
		assertError(t, err, forge.Forbidden, "admin rights")
		f.SetScopes(owner, bbtest.ScopeReadWebhook, bbtest.ScopeRepository, bbtest.ScopePullRequest)
		_, err = f.client.Hooks.AddHook(t.Context(), f.Repo(), target, "s3")
		assertError(t, err, forge.Forbidden, `lacks the scope "write:webhook:bitbucket"`)
		assertEqual(t, "hooks left behind", len(f.Hooks()), 0)

		f.SetScopes(owner)
		hook, err := f.client.Hooks.AddHook(t.Context(), f.Repo(), target, "s3")
		must(t, err)
		stored := f.Hooks()[0]
		assertEqual(t, "secret", stored.Secret, "s3")
		assertEqual(t, "hears of CI", slices.Contains(stored.Events, "repo:commit_status_updated"), true)
		assertEqual(t, "signature", f.Delivery(stored, "repo:push", 0).Header.Get("X-Hub-Signature")[:7], "sha256=")
		hooks, err := f.client.Hooks.Hooks(t.Context(), f.Repo())
		must(t, err)
		assertEqual(t, "hooks", hooks, []forge.Hook{{ID: stored.UUID, URL: target, Active: true}})

		must(t, f.client.Hooks.RemoveHook(t.Context(), f.Repo(), strings.Trim(hook.ID, "{}")))
		assertError(t, f.client.Hooks.RemoveHook(t.Context(), f.Repo(), hook.ID), forge.NotFound)
	})
}

func TestPingSucceedsOnlyIfTheAPIAnswersTheToken(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	ping := func(as forgetest.User) error { return f.Client(as, f.env).Account.(forge.Pinger).Ping(t.Context()) }
	f.DeleteRepo()
	f.SetScopes(owner, bbtest.ScopePullRequest)
	for _, as := range []forgetest.User{owner, bbtest.Robot} {
		assertEqual(t, "requests", f.countRequests(func() { must(t, ping(as)) }), 1)
	}

	for _, fault := range []bbtest.Fault{{Status: 403}, {Status: 404}, {HTML: true}, {Body: "{}"}} {
		f.Fail(fault)
		if ping(owner) == nil {
			t.Errorf("Ping succeeded through %+v", fault)
		}
		f.ClearFaults()
	}
	f.Revoke(owner)
	assertError(t, ping(owner), forge.LoginNeeded)
}
