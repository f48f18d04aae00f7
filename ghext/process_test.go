package ghext_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext"
	"gh-monitor/ghext/ghtest"
)

// go-gh and net/http read their settings once, so each case needs a process.
const probeVariable = "GHEXT_TEST_PROBE"

func TestMain(m *testing.M) {
	if host := os.Getenv(probeVariable); host != "" {
		probe(host)
		return
	}
	m.Run()
}

func probe(host string) {
	client := ghext.New(host, forgetest.NewEnv(forge.SystemClock{}), ghext.Options{})
	ctx := context.Background()
	_, err := client.Account.Resolve(ctx, forge.Repo{Host: host, Owner: "user1", Name: "r"})
	if err == nil {
		var login string
		login, err = client.Account.Login(ctx)
		fmt.Print(login, " ", ghext.DefaultHost() == host, " ", ghext.Knows(host), " ", ghext.Knows("git.invalid"))
	}
	if err != nil {
		fmt.Print(forge.Is(err, forge.LoginNeeded), " ", err)
	}
}

// runProbe gives the process no gh but the one that environ names.
func runProbe(t *testing.T, home string, w *ghtest.World, environ []string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = slices.Concat(forgetest.CleanEnviron(home), []string{"PATH=" + home, "GORACE=atexit_sleep_ms=0", probeVariable + "=" + w.Repo().Host}, environ)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func (s *fixture) withoutToken() []string {
	return slices.DeleteFunc(s.Environ(writer), func(v string) bool { return strings.Contains(v, "_TOKEN=") })
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Error(err)
	}
}

func TestTheSettingsOfGHLeadToTheHost(t *testing.T) {
	s := newFixture(t)
	worlds := map[string]*ghtest.World{"a proxy": s.World}
	if runtime.GOOS == "linux" { // Only there does SSL_CERT_FILE choose the authority.
		worlds["a unix socket"], worlds["Enterprise Server on a port"] = s.OnGitHubCom(), s.OnEnterprise()
	}
	for name, w := range worlds {
		assertEqual(t, name, runProbe(t, t.TempDir(), w, w.Environ(writer)), "user2 true true false")
	}
	assertEqual(t, "other hosts", len(s.Server.Strays()), 0)
}

func TestNoTokenIsALoginNeeded(t *testing.T) {
	s := newFixture(t)
	assertEqual(t, "output", runProbe(t, t.TempDir(), s.World, s.withoutToken()),
		"true not logged in to github.localhost; run `gh auth login --hostname github.localhost`, or put a valid token in GH_TOKEN")
	assertEqual(t, "requests", s.Requests(), 0)
}

func TestARejectedTokenIsReadAgain(t *testing.T) {
	s, home := newFixture(t), t.TempDir()
	logIn := func(token string) {
		writeFile(t, filepath.Join(home, "config", "gh", "hosts.yml"), "github.localhost:\n  oauth_token: "+token+"\n")
	}
	logIn(s.Server.Token(writer))
	s.Server.RevokeToken(writer)
	fresh := s.Server.Token(reviewer)
	s.beforeRequest(1, func() { logIn(fresh) })
	assertEqual(t, "output", runProbe(t, home, s.World, s.withoutToken()), "user3 true true false")
	assertEqual(t, "requests", s.Requests(), 3)
}

func TestTheKeyringIsAskedOnce(t *testing.T) {
	forgetest.Program(t, "/bin/sh")
	s, home := newFixture(t), t.TempDir()
	gh := filepath.Join(home, "bin", "gh")
	writeFile(t, gh, "#!/bin/sh\necho \"$*\" >> \"$HOME/calls\"\necho "+s.Server.Token(writer)+"\n")
	assertEqual(t, "output", runProbe(t, home, s.World, append(s.withoutToken(), "GH_PATH="+gh)), "user2 true true false")
	calls, err := os.ReadFile(filepath.Join(home, "calls"))
	s.must(err)
	assertEqual(t, "calls", string(calls), "auth token --secure-storage --hostname github.localhost\n")
}
