package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gh-monitor/cycle/forge/forgetest"
)

func TestASessionFindsTheForksPullRequestThatGHHasCheckedOut(t *testing.T) {
	r := newServedFixture(t)
	pull := r.world.OpenForkPull(forgetest.Reviewer, "Work", "fix")
	r.git("switch", "--create", "review")

	for remote, merge := range map[string]string{
		"origin": fmt.Sprintf("refs/pull/%d/head", pull),
		fmt.Sprintf("http://%s/%s/r.git", r.world.Repo().Host, forgetest.Reviewer): "refs/heads/fix",
	} {
		r.git("config", "branch.review.remote", remote)
		r.git("config", "branch.review.pushRemote", remote)
		r.git("config", "branch.review.merge", merge)

		s := r.launch("a")
		s.expectContains("the greeting", s.runHook("SessionStart", `"source":"startup"`), r.url(pull)+", which it does not follow")
		s.exit()
	}
}

func TestAHookSaysThatTheKeyringCannotBeRead(t *testing.T) {
	r := newServedFixture(t)
	settings := filepath.Join(r.Home, "config", "gh")
	if err := os.MkdirAll(settings, 0o700); err != nil {
		t.Fatal(err)
	}
	hosts := r.world.Repo().Host + ":\n  user: user2\n"
	if err := os.WriteFile(filepath.Join(settings, "hosts.yml"), []byte(hosts), 0o600); err != nil {
		t.Fatal(err)
	}
	// A gh that finds no token, so that no real keyring is asked.
	r.Shell = r.With("GH_TOKEN=", "GH_PATH="+forgetest.Program(t, "false"))

	s := r.start("a")
	s.expectContains("the reply", s.reportOpenedPull(r.openPull("fix")), "keyring", "cannot be read from here", "GH_TOKEN")
}
