package cycle_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// The sample was written by the first release. If this fails, write a
// migration; never change the sample or what is expected of it.
func TestFormat1OpensWhole(t *testing.T) {
	s := &fixture{T: t, local: forgetest.NewClock(epoch.Add(35 * time.Minute))}
	m := cycletest.New(t, s.local, ghtest.New(t, s.local))
	a := m.Agent("reviewer", forgetest.Writer)
	a.Must(os.CopyFS(m.StateDir, os.DirFS(filepath.Join("testdata", "format-1", "state"))))

	store := settings.Store(filepath.Join("testdata", "format-1", "config"))
	registry := store.Registry()
	s.equal("agents, and broken files", fmt.Sprint(len(registry.Agents), registry.Broken), "1 map[]")
	who := registry.Agents[0]
	s.equal("identity", fmt.Sprintln(who.Dir(), who.Parent, who.Checkouts, who.Repository.Forge, who.Repository.Aliases),
		a.Agent.Dir()+" builder [/src/r] github [github.localhost/user1/old]\n")
	p, err := store.Load(who.Scope())
	a.Must(err)
	s.equal("settings", fmt.Sprintln(p.Interval, p.Feedback, p.Until, p.Roster), "1m30s true done:builder user1=builder user2=reviewer\n")

	check := func(inbox string) {
		s.expectInbox(a, inbox)
		s.equal("the user's text", s.expectUserInbox(a, "message.request message.untrusted")[1].Body, "Written by hand.")
		log, err := a.Log(func(event.Event) bool { return true })
		a.Must(err)
		s.equal("history", fmt.Sprintln(len(log), log[0].Outcome, log[0].Body, log[31].Type, log[31].Note), "37 answered Please review. pr.ci.failed Pinned the linter.\n")
		st, err := a.Status()
		a.Must(err)
		s.equal("items", st.Items, 1)
		s.equal("received", st.Received, 35)
		s.equal("sent", st.Sent, 4)
		s.equal("owed", len(st.Owed), 2)
		s.equal("awaited", len(st.Awaited), 1)
		s.equal("declines", len(st.Declines), 1)
		s.equal("links", len(st.Links), 1)
		kinds := map[string]int{}
		for _, w := range st.Watches {
			kinds[string(w.Kind)+w.Note+w.Subject]++
		}
		s.equal("watches", fmt.Sprint(kinds), "map[feedbackgithub.localhost/user1/r#1:1 subscriptiongithub.localhost/user1/r#1:1 timerLook at the canary.:1 "+
			"watchgithub.localhost/user1/r#1:1 watchgithub.localhost/user1/r:ci.yml@main:1]")
	}
	check("message.request message.request message.untrusted message.status")
	var events []event.Event
	_, err = a.Cycle(ctx, cycle.None, cycletest.Into(&events))
	a.Must(err)
	s.equal("undelivered", cycletest.Brief(events), "message.untrusted message.status")
	check("message.request message.request")
}
