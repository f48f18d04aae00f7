package simulation

import (
	"context"
	"os"
	"strings"
	"time"

	"pgregory.net/rapid"

	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

var ctx = context.Background()

// tb gives a rapid.T the directories that a World needs.
type tb struct{ *rapid.T }

func (t tb) TempDir() string {
	dir, err := os.MkdirTemp("", "gh-monitor-simulation-")
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// skewed is a machine's view of the forge's clock. Sleeping passes real time.
type skewed struct {
	*forgetest.Clock
	skew time.Duration
}

func (c *skewed) Now() time.Time { return c.Clock.Now().Add(c.skew) }

// world is one history: five agents on two logins and two machines, and people.
type world struct {
	*rapid.T
	*ghtest.World
	clock  *forgetest.Clock
	clocks []*skewed
	lag    time.Duration
	items  []int
	agents []*agent
	record
	// fuse counts down the points at which the running operation could die.
	fuse    int
	tears   bool
	lifts   []func()
	chatter []forge.Ref
	churn   bool // chatter is edited and deleted between pages
}

func newWorld(t *rapid.T, tally map[string]int) *world {
	w := &world{T: t, clock: forgetest.NewClock(time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)), record: record{tally: tally}}
	w.World = ghtest.New(tb{t}, w.clock)
	w.items = []int{w.OpenPull(forgetest.Owner, "Pull", "work"), w.OpenIssue(forgetest.Owner, "One"), w.OpenIssue(forgetest.Writer, "Two")}
	w.lag = time.Duration(rapid.SampledFrom([]int{30, 5, 0}).Draw(t, "lag")) * time.Second
	w.Server.Set(func(s *ghtest.Switches) { s.ReadLag, s.Unlimited = w.lag, true })
	w.Server.Before(w.onRequest)
	logins := []forgetest.User{forgetest.Owner, forgetest.Writer}
	machines := []*cycletest.Machine{w.newMachine(), w.newMachine()}
	for i, id := range []string{"a", "b", "c", "d", "e"} {
		login := logins[i%2]
		w.agents = append(w.agents, &agent{Agent: machines[i/3].Agent(id, login, "max_messages=1000000"), id: id, login: login, heard: map[string]hearing{}})
		machines[1-i/3].Roster.Add(string(login), id)
	}
	return w
}

func (w *world) newMachine() *cycletest.Machine {
	clock := &skewed{Clock: w.clock}
	w.clocks = append(w.clocks, clock)
	m := cycletest.New(tb{w.T}, clock, w.World)
	m.Sync, m.Warn = w.sync, func(error) {}
	plain := m.Client
	m.Client = func(a settings.Agent, host string) (*forge.Client, error) {
		client, err := plain(a, host)
		if err != nil {
			return nil, err
		}
		mortal := *client
		mortal.Bus, mortal.Threads = mortalBus{client.Bus, w}, mortalThreads{client.Threads, w}
		return &mortal, nil
	}
	return m
}

func (w *world) onRequest(r ghtest.Request) {
	w.checkAuthority(r)
	if w.churn && len(w.chatter) >= 2 && strings.HasSuffix(r.Path, "/comments") {
		w.Delete(w.chatter[0])
		w.Edit(forgetest.Reader, w.chatter[1], "On second thoughts.")
		w.chatter = w.chatter[2:]
		w.tally["changes between pages"]++
	}
}

// death is the panic that stands in for a kill: nothing after it reaches the
// disk or the forge.
type death struct{}

func (w *world) mayDie(where string) {
	if w.fuse--; w.fuse == 0 {
		w.tally["deaths "+where]++
		panic(death{})
	}
}

// survives runs an operation that dies at its fuse'th chance, if fuse is not zero.
func (w *world) survives(fuse int, operation func()) (survived bool) {
	w.fuse = fuse
	defer func() {
		if w.fuse = 0; !survived {
			if reason := recover(); reason != (death{}) {
				panic(reason)
			}
		}
	}()
	operation()
	return true
}

func (w *world) sync(f *os.File) error {
	if info, err := f.Stat(); err == nil && w.fuse == 1 && w.tears && !info.IsDir() && info.Size() > 9 {
		_ = f.Truncate(info.Size() - 9)
		w.mayDie("within a write")
	}
	w.mayDie("after a write")
	return nil
}

func (w *world) effect(name string, effect func() error) error {
	w.mayDie("before " + name)
	err := effect()
	w.mayDie("after " + name)
	return err
}

type mortalBus struct {
	forge.Bus
	w *world
}

func (b mortalBus) Mark(ctx context.Context, repo forge.Repo, c forge.Ref) error {
	return b.w.effect("a mark", func() error { return b.Bus.Mark(ctx, repo, c) })
}

func (b mortalBus) AddLabel(ctx context.Context, repo forge.Repo, number int, label string) error {
	return b.w.effect("a label", func() error { return b.Bus.AddLabel(ctx, repo, number, label) })
}

func (b mortalBus) RemoveLabel(ctx context.Context, repo forge.Repo, number int, label string) error {
	return b.w.effect("a label", func() error { return b.Bus.RemoveLabel(ctx, repo, number, label) })
}

type mortalThreads struct {
	forge.Threads
	w *world
}

func (t mortalThreads) Post(ctx context.Context, repo forge.Repo, d forge.Draft) (c forge.Comment, err error) {
	err = t.w.effect("a post", func() (err error) {
		c, err = t.Threads.Post(ctx, repo, d)
		return err
	})
	return c, err
}
