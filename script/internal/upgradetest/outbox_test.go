package upgradetest

import (
	"net/http"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// The first release wrote no byline, as the setting byline=false still does.
func TestAnUnconfirmedPostWithoutABylineIsRecognised(t *testing.T) {
	clock := forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC))
	w := ghtest.New(t, clock)
	machine := cycletest.New(t, clock, w)
	machine.Roster.Add(string(forgetest.Owner), "planner")
	a := machine.Agent("builder", forgetest.Writer, "byline=false")
	issue := w.OpenIssue(forgetest.Owner, "Schema")
	request := cycle.Outgoing{Number: issue, To: "planner", Type: agentmsg.Request, Body: "Is it final?"}

	endOutage := func() {}
	w.Server.Fail(ghtest.Fault{Method: http.MethodPost, Path: "/comments", LoseReply: true, Times: 1})
	w.Server.Before(func(r ghtest.Request) {
		if r.Method == http.MethodPost && r.Path != "/graphql" {
			w.Server.Before(nil)
			endOutage = w.Server.Fail(ghtest.Fault{Status: http.StatusBadGateway})
		}
	})
	if _, err := a.Send(t.Context(), request); err == nil || len(w.Bodies(issue)) != 1 {
		t.Fatalf("the post was to arrive unconfirmed: %v, %q", err, w.Bodies(issue))
	}
	endOutage()

	clock.Advance(10 * time.Minute)
	a.Set("byline=true")
	if _, err := a.Send(t.Context(), request); err != nil || len(w.Bodies(issue)) != 1 {
		t.Errorf("sending it again gave %v, and left %q", err, w.Bodies(issue))
	}
}
