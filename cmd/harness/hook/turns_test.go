package hook_test

import (
	"fmt"
	"strings"
	"testing"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/forge/forgetest"
)

const greeting = "is the agent builder"

func TestEventsComeOnceAndOnlyBetweenTurns(t *testing.T) {
	for name, events := range map[string][4]string{
		"claude": {"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"},
		"codex":  {"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"},
		"gemini": {"BeforeAgent", "BeforeAgent", "AfterTool", "AfterAgent"},
	} {
		t.Run(name, func(t *testing.T) {
			r, first, prompt, tool, stop := newFixture(t, name), events[0], events[1], events[2], events[3]
			r.expectState(harness.None)
			r.sendRequest("first-request")
			if name == "gemini" {
				r.expectSilence("SessionStart")
			}
			r.expectDelivery(first, greeting, "first-request")
			r.expectSilence(prompt)
			r.sendRequest("second-request")
			r.expectSilence(tool, `"tool_input":{"command":"ls"}`)
			r.expectSilence("Notification")
			r.expectSilence("SubagentStop", `"agent_id":"a1"`)
			r.expectSilence(stop, `"agent_id":"a1"`)
			r.expectState(harness.Busy)
			r.expectDelivery(stop, "second-request", "<pr-activity")
			r.expectState(harness.Busy)
			requests := r.world.Requests()
			r.expectSilence(stop, `"stop_hook_active":true`)
			r.expectState(harness.Idle)
			if r.world.Requests() != requests {
				t.Error("a hook read a source that was not due")
			}
			r.expectSilence("SessionEnd")
			r.expectState(harness.Exited)
			r.session = "s2"
			r.expectDelivery(first, greeting, "first-request", "second-request")
		})
	}
}

func TestASecondSessionDoesNotDrainTheInbox(t *testing.T) {
	r := newFixture(t, "claude")
	other := r
	other.session = "s2"
	r.expectDelivery("SessionStart", greeting)
	r.sendRequest("for-the-holder")
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"} {
		other.expectSilence(event)
	}
	r.expectState(harness.Idle)
	r.expectDelivery("Stop", "for-the-holder")
	r.expectSilence("SessionEnd")
	other.expectDelivery("UserPromptSubmit", greeting, "for-the-holder")
}

func TestWhatIsNotWorthATurnRidesAlong(t *testing.T) {
	r := newFixture(t, "codex")
	r.expectDelivery("SessionStart", greeting)
	r.comment("<!-- agent-msg\nfrom: stranger\nto: builder\ntype: request\n-->\nhello")
	r.expectSilence("Stop")
	r.sendRequest("worth-a-turn")
	r.expectDelivery("Stop", "worth-a-turn", "[pr-monitor:message.untrusted")
}

func TestAdvisoryEventsWaitForThePrompt(t *testing.T) {
	r := newFixture(t, "claude")
	r.Run("config", "set", "event_delivery", "advisory")
	r.expectDelivery("SessionStart", greeting)
	r.sendRequest("no-hurry")
	r.expectSilence("Stop")
	if got := r.Wait(r.command(r.input("Stop"), "--wait")); got.Code != 0 || got.Stderr != "" {
		t.Fatalf("the waiter: %+v", got)
	}
	r.expectDelivery("UserPromptSubmit", "[ADVISORIES]", "no-hurry")
}

func TestCompactionRepeatsWhatIsOwedAndBringsNothingNew(t *testing.T) {
	r := newFixture(t, "claude")
	r.sendRequest("old-request")
	r.expectDelivery("UserPromptSubmit", "old-request")
	r.sendRequest("new-request")
	if got := r.runHook("SessionStart", `"source":"compact"`); !strings.Contains(got, greeting) || !strings.Contains(got, "old-request") || strings.Contains(got, "new-request") {
		t.Errorf("after compaction:\n%s", got)
	}
	r.expectState(harness.Busy)
	r.expectDelivery("Stop", "new-request")
}

func TestNothingLostToASizeLimit(t *testing.T) {
	r := newFixture(t, "codex")
	const count = 7
	for i := range count {
		r.sendRequest(fmt.Sprintf("request-%d %s", i, strings.Repeat("日本語 ", 300+i/6*3000)))
	}
	// The second session gets them all again, as they are still owed.
	for _, r.session = range []string{"s1", "s2"} {
		var all string
		for text, turns := r.runHook("SessionStart"), 0; text != ""; text, turns = r.runHook("Stop"), turns+1 {
			all += text
			if len(text) > 8000 || turns > count {
				t.Fatalf("hand-over %d has %d bytes", turns, len(text))
			}
		}
		for i := range count {
			if n := strings.Count(all, fmt.Sprintf("request-%d ", i)); n != 1 {
				t.Errorf("%s was told request %d %d times", r.session, i, n)
			}
		}
		r.expectSilence("SessionEnd")
	}
}

func TestNothingLostToClaudesCapOnContinuing(t *testing.T) {
	r := newFixture(t, "claude")
	for range 7 {
		r.sendRequest("one-more")
		r.expectDelivery("Stop", "one-more")
	}
	r.sendRequest("the-eighth")
	r.expectSilence("Stop")
	r.expectDelivery("UserPromptSubmit", "the-eighth")
	r.sendRequest("the-ninth")
	r.expectDelivery("Stop", "the-ninth")
}

func TestAnArchivedAgentIsToldNothing(t *testing.T) {
	r := newFixture(t, "claude")
	r.sendRequest("left-behind")
	r.Run("cycle")
	r.Run("stop")
	r.expectSilence("SessionStart")
	r.expectSilence("Stop")
}

func (r fixture) created(number int, response string) []string {
	url := fmt.Sprintf(`"http://%s/pull/%d\n"`, r.world.Repo(), number)
	return []string{`"tool_input":{"command":"git push && gh pr create --fill"}`, `"tool_response":` + fmt.Sprintf(response, url)}
}

func TestACreatedPullIsLinkedAndFollowed(t *testing.T) {
	r := newFixture(t, "claude")
	r.expectSilence("PostToolUse", r.created(r.pull, `{"stdout":%s}`)...)
	r.comment("please-rename-it")
	r.expectDelivery("Stop", "please-rename-it")

	r.Run("config", "set", "auto_subscribe_on_pr_create", "false")
	second := r.world.OpenPull(forgetest.Writer, "Second", "second")
	r.expectSilence("PostToolUse", append(r.created(second, "%s"), `"agent_id":"a1"`)...)
	if got := r.Run("status", "--json", "links,watches", "--jq", `[.links[].role, .watches[].kind] | join(" ")`); got != "created created subscription" {
		t.Errorf("links and watches: %s", got)
	}
	if got := r.runHook("PostToolUse", r.created(99, `{"llmContent":%s}`)...); !strings.Contains(got, "failed") || !strings.Contains(got, "#99") {
		t.Errorf("a pull request that cannot be read: %q", got)
	}
}
