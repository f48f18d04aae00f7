package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

var gitea teatest.Shared

func TestMain(m *testing.M) {
	cmdtest.DetectRaces()
	defer gitea.Stop()
	defer cmdtest.RemoveBinary()
	m.Run()
}

// steppingClock is a clock on which serve's sleep lasts until the test says otherwise.
// serve sleeps only when it has nothing left to do.
type steppingClock struct {
	*forgetest.Clock
	asleep chan time.Duration
	awake  chan struct{}
}

func (c steppingClock) Sleep(ctx context.Context, d time.Duration) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	c.asleep <- d
	<-c.awake
	return nil
}

// fixture is serve in process, on the GitHub stand-in, with a harness that the test plays.
type fixture struct {
	*testing.T
	*ghtest.World
	clock   steppingClock
	machine *cycletest.Machine
	pr      int
	opts    Options
	// sleepDuration is how long serve means to sleep, and stop ends it.
	sleepDuration time.Duration
	stop          func()

	mu     sync.Mutex
	states map[string]harness.State
	// onWake, if set, decides how a wake goes. woken lists the attempts.
	onWake func(id, text string) error
	woken  []string
}

func newFixture(t *testing.T) *fixture {
	clock := steppingClock{forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)), make(chan time.Duration), make(chan struct{})}
	r := &fixture{T: t, World: ghtest.New(t, clock.Clock), clock: clock, states: map[string]harness.State{}}
	r.pr = r.OpenPull(forgetest.Owner, "Sessions", "sessions")
	r.machine = cycletest.New(t, clock.Clock, r.World)
	r.machine.Roster.Add(string(forgetest.Reviewer), "peer")
	r.opts = Options{Glance: time.Minute, State: r.state, Route: r.route}
	return r
}

func (r *fixture) agent(id string, set ...string) *cycletest.Agent {
	return r.machine.Agent(id, forgetest.Writer, set...)
}

func (r *fixture) state(e *cycle.Engine) harness.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.states[e.Agent.ID]
}

func (r *fixture) setState(id string, state harness.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.states[id] = state
}

// route can wake the agents that have been given a state.
func (r *fixture) route(e *cycle.Engine) (harness.Waker, bool) {
	return harness.Waker{Limit: 4000, Wake: func(_ context.Context, text string) error {
		r.mu.Lock()
		r.woken = append(r.woken, e.Agent.ID)
		r.mu.Unlock()
		if r.onWake != nil {
			return r.onWake(e.Agent.ID, text)
		}
		return nil
	}}, r.state(e) != ""
}

func (r *fixture) wakes() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.woken, " ")
}

// launch starts serve, and leaves it running.
func (r *fixture) launch() {
	ctx, cancel := context.WithCancel(context.Background())
	machine := *r.machine.Machine
	machine.Clock = r.clock
	ended := make(chan error)
	go func() { ended <- Run(ctx, &machine, r.opts) }()
	r.stop = sync.OnceFunc(func() {
		for cancel(); ; {
			select {
			case <-r.clock.asleep:
			case r.clock.awake <- struct{}{}:
			case err := <-ended:
				r.must(err)
				return
			}
		}
	})
	r.Cleanup(r.stop)
}

// start starts serve, and returns once it has done what is due.
func (r *fixture) start() {
	r.launch()
	r.waitUntilAsleep()
}

func (r *fixture) waitUntilAsleep() { r.sleepDuration = <-r.clock.asleep }

// advanceClock moves the clock and lets serve go on, without waiting for it.
func (r *fixture) advanceClock(d time.Duration) {
	r.clock.Advance(d)
	r.clock.awake <- struct{}{}
}

// runFor lets serve see what the test has done, and then run for d.
func (r *fixture) runFor(d time.Duration) {
	for step := time.Duration(0); ; step = min(r.sleepDuration, d) {
		r.advanceClock(step)
		if r.waitUntilAsleep(); step == d {
			return
		}
		d -= step
	}
}

// waitUntil waits for something that happens while serve has a job running.
func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.After(time.Minute); !holds(); {
		select {
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func messageHeader(to, kind string) string {
	return fmt.Sprintf("<!-- agent-msg\nfrom: peer\nto: %s\ntype: %s\n-->\n", to, kind)
}

func (r *fixture) postStatus(to, text string) {
	r.Comment(forgetest.Reviewer, r.pr, messageHeader(to, "status")+text)
}

func (r *fixture) watch(a *cycletest.Agent, request cycle.WatchRequest) {
	r.Helper()
	_, err := a.Watch(r.Context(), request)
	r.must(err)
}

func (r *fixture) subscribe(a *cycletest.Agent, number int) {
	r.Helper()
	r.watch(a, cycle.WatchRequest{Subject: ref.Ref{Repo: r.Repo(), Number: number}, Subscribe: true})
}

// drain takes what waits for an agent, without a read.
func drain(a *cycletest.Agent) (events []event.Event) {
	_, err := a.Deliver(context.Background(), cycletest.Into(&events))
	a.Must(err)
	return events
}

func (r *fixture) expectPending(a *cycletest.Agent, want string) []event.Event {
	r.Helper()
	events := drain(a)
	equal(r.T, "what waits for "+a.Agent.ID, cycletest.Brief(events), want)
	return events
}

func (r *fixture) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func expectContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q does not say %q", text, part)
		}
	}
}

func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are written for sh")
	}
}

// readRecordedEvents reads the whole lines that a command has copied from its stdin.
func readRecordedEvents(t *testing.T, path string) (events []event.Event) {
	t.Helper()
	data, err := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		var e event.Event
		if strings.HasSuffix(line, "\n") {
			err = errors.Join(err, json.Unmarshal([]byte(line), &e))
			events = append(events, e)
		}
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	return events
}
