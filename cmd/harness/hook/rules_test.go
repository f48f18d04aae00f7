package hook_test

import (
	"strings"
	"testing"

	"gh-monitor/cmd/render"
)

// expectDeliveryWithoutRules checks that a new request comes with nothing that the session knows already.
func (r fixture) expectDeliveryWithoutRules(event, request string) {
	r.t.Helper()
	r.sendRequest(request)
	got := r.runHook(event)
	if !strings.Contains(got, request) || strings.Contains(got, "[gh-monitor]") || strings.Contains(got, " --as ") {
		r.t.Fatalf("%s tells:\n%s", event, got)
	}
}

func TestTheRulesComeOnceForEachContext(t *testing.T) {
	r := newFixture(t, "claude")
	r.expectDelivery("SessionStart", greeting, render.SessionRules)
	r.expectDeliveryWithoutRules("Stop", "first-request")
	r.expectDeliveryWithoutRules("UserPromptSubmit", "second-request")

	if got := r.runHook("SessionStart", `"source":"compact"`); strings.Count(got, render.SessionRules) != 1 {
		t.Fatalf("after a compaction the session is told:\n%s", got)
	}
	r.expectDeliveryWithoutRules("Stop", "third-request")
}

func TestASessionThatWasNotGreetedGetsTheRulesWithItsFirstEvent(t *testing.T) {
	r := newFixture(t, "claude")
	r.expectSilence("Stop")
	r.sendRequest("first-request")
	r.expectDelivery("Stop", render.SessionRules, "first-request")
	r.expectDeliveryWithoutRules("Stop", "second-request")

	if got := r.runHook("UserPromptSubmit"); !strings.Contains(got, greeting) || strings.Contains(got, render.SessionRules) {
		t.Fatalf("the late greeting is:\n%s", got)
	}
}
