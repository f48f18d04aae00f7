package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cmd/serve"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext"
)

// serveFlag makes this program the child process of the row "week". The built gh-monitor
// cannot take that part, since its clock cannot be made to skip ahead.
const serveFlag = "--serve"

// childSetup is the first thing that the child reads from its parent.
type childSetup struct {
	Repo               forge.Repo
	Proxy, Token       string // for the stand-in
	StateDir, CacheDir string
	Now                time.Time
}

// sleepRequest asks the parent to move the clock. The answer is the new time.
type sleepRequest struct {
	Duration time.Duration
	// Idle is set if serve has no job running.
	Idle bool
	// Usage is set at the end of each day.
	Usage *usage
}

// usage is what a process holds.
type usage struct {
	HeapKiB, Goroutines, OpenFiles int
}

// serveAlone runs serve for a week, and nothing else. It returns the exit code.
func serveAlone(in io.Reader, out io.Writer) int {
	err := cmdtest.Outside(func(t forgetest.TB) {
		serveWeek(&bench{TB: t}, &parentClock{fromParent: json.NewDecoder(in), toParent: json.NewEncoder(out)})
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func serveWeek(b *bench, clock *parentClock) {
	var setup childSetup
	b.must(clock.fromParent.Decode(&setup))
	clock.now = setup.Now
	proxy, err := url.Parse(setup.Proxy)
	b.must(err)

	env := forge.Env{Clock: clock, Memo: disk.Memo(filepath.Join(setup.StateDir, ".notes"))}
	options := ghext.Options{Token: setup.Token, Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	machine := cycletest.New(b, clock, remoteWorld{repo: setup.Repo, client: ghext.New(setup.Repo.Host, env, options)})
	machine.StateDir, machine.CacheDir = setup.StateDir, setup.CacheDir
	machine.Roster.Add(string(peerLogin), peerID)
	machine.Agent(agentID, agentLogin, weekSettings...)

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	days := 0
	serving := *machine.Machine
	serving.Clock = idleClock{Clock: clock, sleep: func(d time.Duration) {
		request := sleepRequest{Duration: d, Idle: true}
		if clock.Now().Sub(setup.Now) >= time.Duration(days+1)*ref.Day {
			request.Usage = &usage{HeapKiB: liveHeap() >> 10, Goroutines: runtime.NumGoroutine(), OpenFiles: openFiles(b)}
			days++
		}
		b.must(clock.ask(request))
		if days == weekDays {
			stop()
		}
	}}

	b.must(serve.Run(ctx, &serving, serve.Options{Glance: time.Minute}))
	if warnings := machine.Warnings(); warnings != "" {
		b.Fatalf("serve warned: %s", warnings)
	}
}

// remoteWorld is as much of a World as an engine needs, for a forge in another process.
type remoteWorld struct {
	forgetest.World
	repo   forge.Repo
	client *forge.Client
}

func (w remoteWorld) Repo() forge.Repo { return w.repo }

func (w remoteWorld) Client(forgetest.User, forge.Env) *forge.Client { return w.client }

// parentClock is the simulated clock of the parent process, which moves only when this process asks.
type parentClock struct {
	mu         sync.Mutex
	now        time.Time
	fromParent *json.Decoder
	toParent   *json.Encoder
}

func (c *parentClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *parentClock) Sleep(ctx context.Context, d time.Duration) error {
	if err := c.ask(sleepRequest{Duration: max(d, 0)}); err != nil {
		return err
	}
	return ctx.Err()
}

func (c *parentClock) ask(request sleepRequest) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.toParent.Encode(request); err != nil {
		return err
	}
	return c.fromParent.Decode(&c.now)
}

// liveHeap returns the bytes of heap that are still in use.
func liveHeap() int {
	runtime.GC()
	runtime.GC() // the first only empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
