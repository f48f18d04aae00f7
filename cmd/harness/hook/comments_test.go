package hook_test

import (
	"regexp"
	"strings"
	"testing"

	"gh-monitor/cycle/forge/forgetest"
)

// newSubscribedFixture returns a fixture whose agent follows its pull request.
func newSubscribedFixture(t *testing.T, name string) fixture {
	r := newFixture(t, name)
	r.Run("config", "set", "settle", "0s")
	r.expectSilence("PostToolUse", r.created(r.pull, `{"stdout":%s}`)...)
	return r
}

func TestACommentArrivesAsItsPageShowsIt(t *testing.T) {
	for name, stop := range map[string]string{"claude": "Stop", "codex": "Stop", "gemini": "AfterAgent", "opencode": "Stop"} {
		t.Run(name, func(t *testing.T) {
			r := newSubscribedFixture(t, name)
			r.comment(strings.Repeat("This part reads well to me. ", 54) + "But do not merge before Friday.")
			r.expectDelivery(stop, "do not merge before Friday")

			r.comment("<!-- " + strings.Repeat("state ", 80_000/6) + "-->\nThe lock leaks on the error path.")
			if got := r.runHook(stop); !strings.Contains(got, "| The lock leaks") || strings.Contains(got, "state state") {
				t.Errorf("a finding behind a marker:\n%s", got)
			}
		})
	}
}

func TestTheNamedCommandShowsTheRestFromAnywhere(t *testing.T) {
	r := newSubscribedFixture(t, "codex")
	steps := strings.Repeat("One more step. ", 2000) + "The last step."
	r.comment("<!-- marker -->\n<details><summary>Steps</summary>\n\n" + steps + "\n\n</details>\n\nThe lock leaks.")

	told := r.runHook("Stop")
	command := regexp.MustCompile(`and in: .* (log \w+ --format text)\n`).FindStringSubmatch(told)
	if command == nil || !strings.Contains(told, "truncated)") || !strings.Contains(told, "[folded: Steps]\n  |\n  | The lock leaks.") {
		t.Fatalf("the hook tells:\n%s", told)
	}

	outside := r.Shell
	outside.Dir = r.Home
	otherAgent := outside.Init(r.world, "bystander", forgetest.Owner)
	for _, rest := range []string{
		r.Run(strings.Fields(command[1])...),
		outside.Run(strings.Fields(command[1])...),
		otherAgent.Run(strings.Fields(command[1])...),
	} {
		if !strings.Contains(rest, steps) || strings.Contains(rest, "marker") || strings.Contains(rest, "truncated") {
			t.Errorf("%s shows %d bytes: %.300s", command[1], len(rest), rest)
		}
	}
}

func TestAQuietCommentStartsNoTurn(t *testing.T) {
	r := newSubscribedFixture(t, "claude")
	r.comment("<!-- nothing to see -->")
	r.expectSilence("Stop")

	_, waiter := r.endTurn()
	r.sendRequest("worth-a-turn")
	if got := waiter().Stderr; !strings.Contains(got, "worth-a-turn") || !strings.Contains(got, "(quiet)") {
		t.Errorf("the waiter tells:\n%s", got)
	}
}

func TestOpenItemsAreShownToASessionThatHasLostThem(t *testing.T) {
	r := newSubscribedFixture(t, "claude")
	r.comment("still-open")
	r.expectDelivery("UserPromptSubmit", "still-open")
	r.expectSilence("Stop")

	for _, cause := range []string{"compact", "clear", "resume"} {
		if cause == "clear" {
			r.session = "s2"
		}
		if got := r.runHook("SessionStart", `"source":"`+cause+`"`); !strings.Contains(got, "still-open") || !strings.Contains(got, "(replay)") {
			t.Errorf("after %s:\n%s", cause, got)
		}
	}

	r.world.Close(r.pull)
	r.must(r.agent.Poke(r.world.Repo()))
	if got := r.runHook("SessionStart", `"source":"compact"`); strings.Contains(got, "still-open") {
		t.Errorf("after the pull request was closed:\n%s", got)
	}
}
