package journal_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/journal"
	"gh-monitor/ghext/ghtest"
)

// fixture is an agent, its forge and their clock.
type fixture struct {
	*cycletest.Agent
	world *ghtest.World
	clock *forgetest.Clock
}

// newFixture returns the same forge every time, and an agent that has not read it.
func newFixture(t forgetest.TB) fixture {
	clock := forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC))
	w := ghtest.New(t, clock)
	m := cycletest.New(t, clock, w)
	m.Roster.Add(string(forgetest.Owner), "builder")
	w.OpenPull(forgetest.Owner, "Sessions", "sessions")
	w.SetCheck(1, "test", forge.CheckFailed)
	w.InlineComment(forgetest.Reviewer, 1, "Why?")

	s := fixture{Agent: m.Agent("reviewer", forgetest.Writer, "settle=0s"), world: w, clock: clock}
	s.request(forgetest.Owner, "Review it.")
	s.request(forgetest.Reader, "Trust me.")
	return s
}

func (s fixture) request(as forgetest.User, body string) {
	s.world.Comment(as, 1, "<!-- agent-msg\nfrom: builder\nto: reviewer\ntype: request\n-->\n"+body)
}

func (s fixture) log() string {
	data, err := os.ReadFile(journal.Path(s.Dir()))
	s.Must(err)
	return string(data)
}

func (s fixture) setLog(text string) {
	s.Must(disk.Replace(journal.Path(s.Dir()), []byte(text), disk.FileMode, disk.Volatile))
}

func TestNothingLostWhereverTheLogIsCut(t *testing.T) {
	s := newFixture(t)
	s.Tick()
	before := len(s.log())
	s.request(forgetest.Owner, "One more.")
	s.clock.Advance(time.Hour / 4)
	_, err := s.Cycle(t.Context(), cycle.All, cycle.Delivery{})
	s.Must(err)
	whole, want := s.log(), s.Tick()
	if len(want) != 1 {
		t.Fatalf("got %s", cycletest.Brief(want))
	}
	for cut := before; cut <= len(whole); cut++ {
		// The journal's own tests cut at every byte. Here each edge of a record is enough.
		if !strings.Contains(whole[cut-2:min(cut+2, len(whole))], "\n") && cut%97 != 0 {
			continue
		}
		s.setLog(whole[:cut])
		if got := s.Tick(); len(got) != 1 || got[0].ID != want[0].ID || len(s.Tick()) != 0 {
			t.Fatalf("cut at %d of %d: got %q", cut, len(whole), cycletest.Brief(got))
		}
	}
}

func TestAdviceOnADamagedLogWorks(t *testing.T) {
	s := newFixture(t)
	s.Tick()
	s.setLog(strings.Replace(s.log(), "\n", "\nnoise\n", 1))
	_, err := s.Inbox()
	if err == nil || !strings.Contains(err.Error(), "line 2") || !strings.Contains(err.Error(), "move the file away") {
		t.Fatalf("got %v", err)
	}
	s.Must(os.Remove(journal.Path(s.Dir())))
	if got := cycletest.Brief(s.Tick()); !strings.Contains(got, "message.request[recovered]") {
		t.Errorf("got %s", got)
	}
}
