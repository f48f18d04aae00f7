package simulation

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	longFlag      = flag.Bool("long", false, "make the long run: over 300,000 messages, and the pull request histories")
	messagesFlag  = flag.Int("messages", 0, "simulate this many messages in each test that has messages")
	historiesFlag = flag.Int("histories", 0, "simulate this many histories in each test")
	seedFlag      = flag.Uint64("seed", 0, "the seed of the first history; with no other flag, run only that history")
)

const (
	// minHistoriesForCoverage is the size from which any run must reach every required case.
	minHistoriesForCoverage = 50
	// gcPercent trades memory for time. A history keeps little alive and makes much garbage.
	gcPercent = 1000
)

// tally counts, by name, what the histories have reached. A name is "group: case", or only a case.
type tally map[string]int

func (t tally) add(other tally) {
	for name, count := range other {
		t[name] += count
	}
}

func (t tally) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&text, "\n%9d %s", t[name], name)
	}
	return text.String()
}

// totals is the sum of the tallies of all tests.
var totals = tally{}

func TestMain(m *testing.M) {
	debug.SetGCPercent(gcPercent)
	status := m.Run()
	if *longFlag {
		fmt.Printf("Totals of all tests:%v\n", totals)
	}
	os.Exit(status)
}

// simulation is one kind of history.
type simulation struct {
	// shortRun and longRun are the numbers of histories with no flag and with -long.
	shortRun, longRun int
	// messagesPerHistory is the least number of messages in a history, or zero if it has none.
	messagesPerHistory int
	// required lists the tallies without which some check would pass for want of a case.
	required []string
	play     func(*history)
}

// plan returns the first seed and the number of histories that the flags ask for.
func (s simulation) plan() (firstSeed uint64, histories int) {
	switch {
	case *historiesFlag > 0:
		histories = *historiesFlag
	case *longFlag:
		histories = s.longRun
	case *messagesFlag > 0 && s.messagesPerHistory > 0:
		histories = (*messagesFlag + s.messagesPerHistory - 1) / s.messagesPerHistory
	case *seedFlag != 0:
		histories = 1
	default:
		return 1, s.shortRun // fixed seeds, so that only a change in the code can make it fail
	}

	if *seedFlag != 0 {
		return *seedFlag, histories
	}
	return uint64(rand.Uint32()) + 1, histories
}

// failureLimit is the number of failed histories after which a run gives up.
func failureLimit() int64 {
	if flag.Lookup("test.failfast").Value.String() == "true" {
		return 1
	}
	return 5
}

// run plays the histories that the flags ask for, and checks that they have reached the required cases.
func (s simulation) run(t *testing.T) {
	firstSeed, histories := s.plan()
	reached := s.playAll(t, firstSeed, histories)
	unreached := func() []string {
		return filter(s.required, func(name string) bool { return reached[name] == 0 })
	}

	// A change in the product changes what a seed leads to, so a short run goes on until it has reached them.
	isShortRun := firstSeed == 1 && histories == s.shortRun && !raceDetector
	for isShortRun && !t.Failed() && len(unreached()) > 0 && histories < minHistoriesForCoverage {
		reached.add(s.playAll(t, firstSeed+uint64(histories), 1))
		histories++
	}

	t.Logf("%d histories, from seed %d:%v", histories, firstSeed, reached)
	totals.add(reached)
	if !t.Failed() && histories >= minHistoriesForCoverage && len(unreached()) > 0 {
		t.Errorf("no history reached %q", unreached())
	}
}

// playAll plays histories with consecutive seeds on all processors, and returns the sum of their tallies.
func (s simulation) playAll(t *testing.T, firstSeed uint64, histories int) tally {
	var (
		workers           sync.WaitGroup
		started, failures atomic.Int64
		mu                sync.Mutex
		reached           = tally{}
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for failures.Load() < failureLimit() {
				index := started.Add(1) - 1
				if index >= int64(histories) {
					return
				}

				h := newHistory(firstSeed + uint64(index))
				if err := h.run(s.play); err != nil {
					failures.Add(1)
					t.Errorf("%v\nRepeat it with: go test ./cycle/simulation -v -run %s -seed %d", err, t.Name(), h.seed)
				}
				if histories == 1 && h.seed == *seedFlag {
					t.Log(strings.Join(h.trace, "\n"))
				}

				mu.Lock()
				reached.add(h.tally)
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return reached
}
