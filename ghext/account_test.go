package ghext_test

import (
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

func TestAnAppHasALogin(t *testing.T) {
	s := newFixture(t)
	s.restart("helper[bot]")
	login, err := s.Account.Login(s.ctx)
	s.must(err)
	assertEqual(t, "login", login, "helper[bot]")
}

func TestDiagnoseNamesWhatIsWrong(t *testing.T) {
	scopes := func(s *fixture, scopes ...string) { s.Server.NewToken(writer, ghtest.Credential{Scopes: scopes}) }
	for name, c := range map[string]struct {
		stage  func(s *fixture)
		failed []string
	}{
		"all is well":           {func(*fixture) {}, nil},
		"a fine-grained token":  {func(s *fixture) { s.Server.NewToken(writer, ghtest.Credential{FineGrained: true}) }, nil},
		"public_repo in public": {func(s *fixture) { scopes(s, "public_repo") }, nil},
		"public_repo elsewhere": {func(s *fixture) { scopes(s, "public_repo"); s.MakePrivate() }, []string{"scopes", "permissions"}},
		"another scope":         {func(s *fixture) { scopes(s, "gist") }, []string{"scopes"}},
		"a revoked token":       {func(s *fixture) { s.Server.RevokeToken(writer) }, []string{"credential"}},
		"read only":             {func(s *fixture) { s.SetRole(writer, ghtest.Read) }, []string{"permissions"}},
		"archived":              {func(s *fixture) { s.Archive() }, []string{"permissions"}},
	} {
		s := newFixture(t)
		c.stage(s)
		s.restart(writer)
		var failed []string
		for _, finding := range s.Account.Diagnose(s.ctx, s.repo) {
			if finding.Fix != "" {
				failed = append(failed, finding.Check)
			}
		}
		assertEqual(t, name, failed, c.failed)
	}
}

func TestHookErrorsAreToldApart(t *testing.T) {
	s := newFixture(t)
	_, err := s.Hooks.Hooks(s.ctx, s.repo)
	s.assertError(err, forge.Forbidden, "admin rights")
	s.restart(owner)
	for _, id := range []string{"404", "../labels/bug"} {
		s.assertError(s.Hooks.RemoveHook(s.ctx, s.repo, id), forge.NotFound, "no webhook")
	}
	s.DeleteRepo()
	_, err = s.Hooks.Hooks(s.ctx, s.repo)
	s.assertError(err, forge.NotFound, "repository")
}

func TestPingSucceedsOnlyIfTheAPIAnswersTheToken(t *testing.T) {
	for _, unlimited := range []bool{false, true} {
		s := newFixture(t, ghtest.Switches{Unlimited: unlimited})
		s.DeleteRepo()
		s.restart("helper[bot]")
		pinger := s.Account.(forge.Pinger)
		assertEqual(t, "cost", s.cost(func() { s.must(pinger.Ping(s.ctx)) }), usage{Requests: 1, Charged: 0})

		for _, fault := range []ghtest.Fault{{Status: 401}, {Status: 403}, {Status: 404}, {HTML: true}, {Body: "{}"}} {
			lift := s.Server.Fail(fault)
			if pinger.Ping(s.ctx) == nil {
				t.Errorf("Ping succeeded through %+v", fault)
			}
			lift()
		}
	}
}
