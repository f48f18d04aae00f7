package workspace

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/adrg/xdg"

	"gh-monitor/cycle/agentmsg"
)

func TestDeriveID(t *testing.T) {
	for name, want := range map[string]string{
		"api":                          "api",
		"Fix Login_Page!":              "fix-login-page",
		".hidden":                      "hidden",
		"日本語":                          "agent",
		"issue-12":                     "issue-12",
		strings.Repeat("a", 31) + "-b": strings.Repeat("a", 31),
	} {
		id := deriveID("laptop", filepath.Join("src", name))
		if !regexp.MustCompile("^" + want + "-[0-9a-f]{4}$").MatchString(id) {
			t.Errorf("%s: got %s, want %s and a digest", name, id, want)
		}
		if parsed, err := agentmsg.ParseID(id + "-32"); parsed != id+"-32" {
			t.Errorf("%s: the id of its last session is not valid: %v", name, err)
		}
	}

	id := deriveID("laptop", "/src/api")
	equal(t, "the id, which no release may change", id, "api-f497")
	if id == deriveID("desktop", "/src/api") || id == deriveID("laptop", "/tmp/api") {
		t.Errorf("%s is also the id on another machine or at another path", id)
	}
}

func TestACheckoutKeepsItsIDAndNeverGetsAnothers(t *testing.T) {
	usual := deriveID("laptop", "/a/api")
	equal(t, "a new checkout", firstID("laptop", "/a/api", nil), usual)
	equal(t, "on a renamed machine", firstID("renamed", "/a/api", map[string]string{usual + "-2": "/a/api"}), usual)

	for _, taken := range []string{usual, usual + "-2"} {
		if id := firstID("laptop", "/a/api", map[string]string{taken: "/b/api"}); id == usual || !strings.HasPrefix(id, "api-") {
			t.Errorf("with %s in use elsewhere, the id is %s", taken, id)
		}
	}
}

func TestADerivedAgentInheritsATeaLogin(t *testing.T) {
	const host, repo = "tea.localhost", "tea.localhost/o/r"
	r := newFixture(t)
	main := r.checkout("remote add origin http://"+repo+".git", "commit -q --allow-empty -m Begin", "worktree add -q fix")
	loginIn := func(checkout string) string {
		t.Helper()
		e, _, err := r.CheckoutAgent(t.Context(), checkout, "claude")
		if e == nil || !e.Agent.Derived() {
			t.Fatalf("%s has no derived agent: %v", checkout, err)
		}
		return e.Agent.Login
	}
	bind := func(id, login, checkout string) {
		agent := r.newAgent(repo, id)
		agent.Repository.Forge, agent.Login = Gitea, login
		r.setUp(SetupRequest{Agent: agent, Checkout: checkout})
	}
	r.write(filepath.Join(xdg.ConfigHome, "tea", "config.yml"), strings.ReplaceAll(`logins:
- {name: one, url: 'http://HOST', token: none}
- {name: two, url: 'http://HOST', token: none}
- {name: usual, url: 'http://HOST', token: none, default: true}
`, "HOST", host))
	r.write(filepath.Join(r.Machine.StateDir, ".setup.json"), `{"everywhere":{"claude":true}}`)
	equal(t, "tea's default", loginIn(main), "usual")

	bind("alpha", "one", r.home)
	equal(t, "that of an agent of the repository", loginIn(main), "one")
	bind("builder", "two", main)
	equal(t, "that of the agent in its main checkout", loginIn(filepath.Join(main, "fix")), "two")
}

func TestACheckoutIsServedBeforeOneOfSeveralTeaLoginsIsChosen(t *testing.T) {
	const logins = `logins:
- {name: one, url: 'http://tea.localhost', token: none}
- {name: two, url: 'http://tea.localhost', token: none, default: false}
`
	r := newFixture(t)
	checkout := r.checkout("remote add origin http://tea.localhost/o/r.git")
	config := filepath.Join(xdg.ConfigHome, "tea", "config.yml")
	r.write(config, logins)
	r.write(filepath.Join(r.Machine.StateDir, ".setup.json"), `{"everywhere":{"claude":true}}`)

	e, _, err := r.CheckoutAgent(t.Context(), checkout, "claude")
	if e == nil {
		t.Fatalf("the checkout has no agent: %v", err)
	}
	if _, err := r.Client(e); err == nil || !strings.Contains(err.Error(), "`tea logins default NAME`") {
		t.Errorf("with no login chosen, the error is %v", err)
	}

	// A waiter keeps the agent that it began with.
	r.write(config, strings.ReplaceAll(logins, "false", "true"))
	if _, err := r.Client(e); err != nil {
		t.Errorf("with a default login, the error is %v", err)
	}
}
