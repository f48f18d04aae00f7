package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func TestSendWaitsForItsAnswerWithinTheTimeOut(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.builder, "--timeout", "5s")
	const args = `{"item":"1","to":"reviewer","body":"Review it.","wait":%q}`
	expectContains(t, c.text(true, "send", args, "soon"), "not a duration")
	expectContains(t, c.text(true, "send", `{"item":"1","to":"reviewer","body":"x","type":"done","wait":"1s"}`), "gets no answer")

	got := c.call("send", args, "9d")
	url := got.Get("url").Str
	expectJSON(t, got, "[events,pending]", fmt.Sprintf("[[],[%q]]", url))
	expectContains(t, got.Get("note").Str, "the request stands")

	s.reviewer.Run("send", "1", "--to", "builder", "--body", "Something else.")
	s.reviewer.Run("reply", url, "--body", "Approved.")
	expectJSON(t, connect(t, s.builder).call("send", args, "0s"), "[url,events.#.body,pending]", fmt.Sprintf(`[%q,["Approved."]]`, url))
	if posted := s.Bodies(1); len(posted) != 3 {
		t.Errorf("want the request once, got %q", posted)
	}
}

func TestLongAnswersShareAResultAndAreDeliveredOnce(t *testing.T) {
	s := newFixture(t)
	tester := s.builder.Init(s, "tester", forgetest.Reviewer)
	c := connect(t, s.builder)
	const args = `{"item":"1","to":"reviewer,tester","body":"Review it.","wait":"0s"}`
	sent := c.call("send", args)
	long := strings.Repeat("word ", 3000)
	s.reviewer.Run("reply", sent.Get("urls.0").Str, "--body", long)
	tester.Run("reply", sent.Get("urls.1").Str, "--body", long)
	tester.Run("send", "1", "--to", "builder", "--body", "Something else.")

	got := c.call("send", args)
	expectJSON(t, got, "events.#.[from,flags]", `[["reviewer",["truncated"]],["tester",["truncated"]]]`)
	expectContains(t, got.Get("events.1.rest").Str, "inbox")
	expectJSON(t, c.call("cycle", `{}`), "events.#.body", `["Something else."]`)
}

func TestNoAnswerIsLostToACancelledSend(t *testing.T) {
	s := newFixture(t)
	c := connect(t, s.builder)
	const args = `{"item":"1","to":"reviewer","body":"Review it.","wait":"0s"}`
	s.reviewer.Run("reply", c.call("send", args).Get("url").Str, "--body", "Approved.")

	// The 👀 comes after the answer is in the log, and before it is handed over.
	lift := s.Server.Fail(ghtest.Fault{Path: "/reactions", Method: http.MethodPost, Hang: true})
	ctx, cancel := context.WithCancel(t.Context())
	s.Server.Before(func(r ghtest.Request) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/reactions") {
			cancel()
		}
	})
	if _, err := c.try(ctx, "send", args); !errors.Is(err, context.Canceled) {
		t.Fatalf("the call was not cancelled: %v", err)
	}
	lift()
	expectJSON(t, c.call("cycle", `{}`), "events.#.body", `["Approved."]`)
}
