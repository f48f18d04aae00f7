package hook_test

import (
	"os"
	"strings"
	"testing"

	"gh-monitor/cmd/harness"
)

func TestSetupAloneServesACheckoutAndInitMayFollow(t *testing.T) {
	r := newBareFixture(t, "claude")
	repo := r.world.Repo().String()
	if got := r.Run("setup", "claude", "-R", repo, "--dry-run", "--wake"); !strings.Contains(got, "Would create") {
		t.Errorf("a dry run says:\n%s", got)
	}
	if written, _ := os.ReadDir(r.Home); len(written) != 1 {
		t.Errorf("a dry run left %v", written)
	}
	r.expectSilence("SessionStart")
	r.Run("setup", "claude", "-R", repo)
	r.expectDelivery("SessionStart", "is the agent default")
	r.init()
	r.expectDelivery("SessionStart", greeting)
	if written, _ := os.ReadDir(r.Dir); len(written) != 0 {
		t.Errorf("setup left %v in the checkout", written)
	}
}

func TestWakingIsOptIn(t *testing.T) {
	r := newFixture(t, "codex")
	for _, c := range []struct {
		flags string
		want  bool
	}{{"", false}, {"--wake --dry-run", false}, {"--wake", true}, {"", true}, {"--wake=false", false}, {"--wake", true}, {"--remove --dry-run", true}, {"--remove", false}} {
		if r.Run(strings.Fields("setup codex " + c.flags)...); harness.CanWake(r.agent) != c.want {
			t.Fatalf("after setup %s, waking is %v", c.flags, !c.want)
		}
	}
}

func TestSetupOutsideARepository(t *testing.T) {
	r := newBareFixture(t, "gemini")
	if got := r.Try("setup", "gemini", "--wake"); got.Code != 1 || r.read(".gemini", "settings.json") != "" {
		t.Errorf("--wake with no agent: %+v", got)
	}
	if got := r.Try("setup", "gemini", "--project"); got.Code != 0 || !strings.Contains(r.read("work", ".gemini", "settings.json"), `"command": "gh-monitor"`) {
		t.Errorf("shared settings: %+v", got)
	}
	if got := r.Try("setup", "gemni"); got.Code != 1 || !strings.Contains(got.Stderr, `did you mean "gemini"`) {
		t.Errorf("a mistyped name: %+v", got)
	}
}
