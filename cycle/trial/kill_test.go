//go:build unix

package trial

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext/teatest"
)

const (
	// groupSize is how many cycles run at once in a group.
	groupSize = 8
	// exitKilled is the code of a process that a signal ended.
	exitKilled = -1
)

// killTrial posts messages, runs and kills cycles, and compares what they print with what was posted.
type killTrial struct {
	t      *testing.T
	server *teatest.Server
	world  *teatest.World
	agent  cmdtest.Shell
	items  []int

	// These are keyed by the message's text.
	posted   map[string]forge.Ref
	eventIDs map[string]string
	// delivered are the messages printed by a process that lived to mark them. They must not come again.
	delivered map[string]bool
	// requests are the texts of the messages that are requests.
	requests []string

	// repeats counts the messages that were printed again after a kill.
	repeats int
	// outages counts the cycles that met a server that was down.
	outages int
	// kills counts the killed cycles by how far they had come.
	kills map[string]int
}

func newKillTrial(t *testing.T) *killTrial {
	server := teatest.Start(t) // its own, because it is restarted
	w := server.NewRepo(t)
	k := &killTrial{
		t: t, server: server, world: w,
		items: []int{
			w.OpenIssue(forgetest.Owner, "One"),
			w.OpenIssue(forgetest.Owner, "Two"),
			w.OpenPull(forgetest.Owner, "Three", "three"),
		},
		posted:    map[string]forge.Ref{},
		eventIDs:  map[string]string{},
		delivered: map[string]bool{},
		kills:     map[string]int{},
	}

	k.agent = cmdtest.NewShell(t).Init(w, "reviewer", forgetest.Writer, "--trust", string(forgetest.Owner)+"=builder")
	// The least overlap hides the fewest mistakes, and lets the log be compacted meanwhile.
	k.agent.Run("config", "set", "overlap", "5s")
	return k
}

func TestNothingLostToKills(t *testing.T) {
	k := newKillTrial(t)
	k.post()
	began := time.Now()
	k.collect(serverUp, k.startCycle())

	// A kill comes at a random time within the window. That shrinks when a cycle ends first and grows
	// when one is killed, so it stays a little beyond the length of a cycle, whatever the load.
	window := time.Since(began)
	wanted := rounds(20, 500)
	kills, killsInGroups := 0, 0
	for kills < wanted {
		if !k.killOne(window) {
			window = window * 9 / 10
			continue
		}
		kills++
		window = window * 104 / 100

		switch {
		case kills == wanted/2:
			k.restartServer()
		case kills%10 == 5:
			victims := kills % 4 * 2
			killsInGroups += k.collect(serverUp, k.startGroup(victims, window)...)
		}
	}

	k.collect(serverUp, k.startGroup(0, 0)...)
	k.audit()
	t.Logf("%d messages; kills of a lone cycle: %v; %d more among %d at once; %d cycles met the restart; "+
		"%d repeats, each under its first id", len(k.posted), k.kills, killsInGroups, groupSize, k.outages, k.repeats)
}

// post posts a new message, and returns its text. Every fifth is a request.
func (k *killTrial) post() (text string) {
	n := len(k.posted)
	text = fmt.Sprintf("Message %d.", n)
	kind := "status"
	if n%5 == 0 {
		kind = "request"
		k.requests = append(k.requests, text)
	}

	body := "<!-- agent-msg\nfrom: builder\nto: reviewer\ntype: " + kind + "\n-->\n" + text
	k.posted[text] = k.world.Comment(forgetest.Owner, k.items[n%len(k.items)], body)
	return text
}

func (k *killTrial) startCycle() *process { return start(k.t, k.agent, "cycle") }

// messages returns the messages in an output. A last line that a kill has cut short is left out.
func (k *killTrial) messages(output string) (events []event.Event) {
	for line := range strings.Lines(output) {
		var e event.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil && strings.HasSuffix(line, "\n") {
			k.t.Fatalf("%v: %s", err, line)
		}
		if strings.HasPrefix(string(e.Type), "message.") {
			events = append(events, e)
		}
	}
	return events
}

// serverState says whether a cycle may fail for want of the server.
type serverState int

const (
	serverUp serverState = iota
	serverRestarting
)

// collect waits for cycles that ran together, checks what they printed, and counts those that were killed.
func (k *killTrial) collect(server serverState, together ...*process) (kills int) {
	// The order within a group is not known, so a killed cycle may have printed what another then delivered.
	deliveredNow := map[string]bool{}
	for _, p := range together {
		code := p.wait()
		killed := code == exitKilled
		switch {
		case killed:
			kills++
		case server == serverRestarting && code == 1:
			k.outages++
		case code != 0:
			k.t.Fatalf("exit %d: %s", code, &p.stderr)
		}

		for _, e := range k.messages(p.stdout.String()) {
			firstID, repeated := k.eventIDs[e.Body]
			changedID := repeated && firstID != e.ID
			deliveredTwice := k.delivered[e.Body] || deliveredNow[e.Body] && !killed
			if changedID || deliveredTwice {
				k.t.Fatalf("Recorded once: %q came as %s, and again as %s", e.Body, firstID, e.ID)
			}

			k.eventIDs[e.Body] = e.ID
			if repeated {
				k.repeats++
			}
			if !killed {
				deliveredNow[e.Body] = true
			}
		}
	}
	maps.Copy(k.delivered, deliveredNow)
	return kills
}

// killOne starts a cycle that has a new message to fetch, and kills it within a
// time. It reports false if the cycle ended first.
func (k *killTrial) killOne(within time.Duration) bool {
	text := k.post()
	p := k.startCycle()
	timer := p.killWithin(within)
	defer timer.Stop()
	if kills := k.collect(serverUp, p); kills == 0 {
		return false
	}

	switch {
	case k.eventIDs[text] != "":
		k.kills["after printing"]++
	case strings.Contains(k.agent.Run("inbox"), text):
		k.kills["between log and printing"]++
	default:
		k.kills["before the log"]++
	}
	return true
}

// killWithin kills the process after a random part of a duration.
func (p *process) killWithin(d time.Duration) *time.Timer {
	return time.AfterFunc(rand.N(d), func() { _ = p.Process.Kill() })
}

// startGroup starts several cycles on new messages, and kills some of them within a time.
func (k *killTrial) startGroup(victims int, within time.Duration) (running []*process) {
	for range 3 {
		k.post()
	}
	for i := range groupSize {
		p := k.startCycle()
		running = append(running, p)
		if i < victims {
			p.killWithin(within)
		}
	}
	return running
}

// restartServer takes the server away from under running cycles, and runs more until it is back.
func (k *killTrial) restartServer() {
	running := k.startGroup(0, 0)
	restarted := make(chan error, 1)
	go func() { restarted <- k.server.Restart() }()
	k.collect(serverRestarting, running...)

	for len(restarted) == 0 {
		k.collect(serverRestarting, k.startCycle())
	}
	if err := <-restarted; err != nil {
		k.t.Fatal(err)
	}
	if k.outages == 0 {
		k.t.Error("no cycle failed while the server was down")
	}
}

// audit checks the guarantees against the forge, the log and the inbox.
func (k *killTrial) audit() {
	for text, comment := range k.posted {
		if eyes := k.world.Eyes(comment); k.eventIDs[text] == "" || len(eyes) != 1 {
			k.t.Errorf("Nothing lost: %q has the id %q, and 👀 from %v", text, k.eventIDs[text], eyes)
		}
	}
	if logged := k.textsFrom("log"); !slices.Equal(logged, slices.Sorted(maps.Keys(k.posted))) {
		k.t.Errorf("Recorded once: the log has %d messages, and %d were posted", len(logged), len(k.posted))
	}
	if owed := k.textsFrom("inbox", "--format", "jsonl"); !slices.Equal(owed, slices.Sorted(slices.Values(k.requests))) {
		k.t.Errorf("Owed until answered: the inbox has %q, want %q", owed, k.requests)
	}
	if again := k.textsFrom("cycle"); len(again) > 0 {
		k.t.Errorf("Recorded once: a last cycle printed %q", again)
	}
}

// textsFrom runs a command, and returns the sorted texts of the messages that it prints.
// Each must have the id under which a cycle printed it.
func (k *killTrial) textsFrom(args ...string) (texts []string) {
	for _, e := range k.messages(k.agent.Run(args...)) {
		texts = append(texts, e.Body)
		if printed := k.eventIDs[e.Body]; e.ID != printed {
			k.t.Errorf("Recorded once: %s has %q as %s, and a cycle printed it as %q", args[0], e.Body, e.ID, printed)
		}
	}
	slices.Sort(texts)
	return texts
}
