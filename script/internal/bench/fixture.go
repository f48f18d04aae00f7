package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// The agent that is measured, and the one that writes to it.
const (
	agentID, agentLogin = "worker", forgetest.Writer
	peerID, peerLogin   = "peer", forgetest.Owner
)

func message(to, kind string, n int) string {
	return fmt.Sprintf("<!-- agent-msg\nfrom: %s\nto: %s\ntype: %s\n-->\nPart %d of the session handling is ready; see src/auth/session.go.", peerID, to, kind, n)
}

// lateClock runs behind the real one, so that a forge can be given a past.
type lateClock struct {
	forge.SystemClock
	behind atomic.Int64
}

func (c *lateClock) Now() time.Time { return c.SystemClock.Now().Add(-time.Duration(c.behind.Load())) }

func (c *lateClock) setBack(d time.Duration) { c.behind.Store(int64(d)) }

// Sleep catches up, and waits only once there is no lag left.
func (c *lateClock) Sleep(ctx context.Context, d time.Duration) error {
	if c.behind.Load() < int64(d) {
		return c.SystemClock.Sleep(ctx, d)
	}
	c.behind.Add(-int64(d))
	return nil
}

// openPulls opens pull requests that each have a comment.
func openPulls(w forgetest.World, count int) (numbers []int) {
	for i := range count {
		numbers = append(numbers, w.OpenPull(peerLogin, fmt.Sprint("Change ", i), fmt.Sprint("change-", i)))
		w.Comment(forgetest.Reviewer, numbers[i], "This looks fine so far.")
	}
	return numbers
}

// quietGitHub has 20 open pull requests, on which nothing has happened for a while.
func quietGitHub(b *bench, age time.Duration) (*ghtest.World, *lateClock) {
	clock := &lateClock{}
	clock.setBack(age)
	w := ghtest.New(b, clock)
	openPulls(w, 20)
	clock.setBack(0)
	return w, clock
}

// user is the built program, set up as the agent.
type user struct {
	cmdtest.Shell
	// dir holds the agent's state.
	dir string
}

func newUser(b *bench, w forgetest.World, flags ...string) user {
	sh := cmdtest.NewShell(b).Init(w, agentID, agentLogin, append(flags, "--trust", string(peerLogin)+"="+peerID)...)
	agent := settings.Agent{Repository: settings.NewRepository(w.Repo()), ID: agentID}
	u := user{Shell: sh}
	u.dir = filepath.Join(u.root("state"), agent.Dir())
	return u
}

// root is the program's directory under one of the XDG homes.
func (u user) root(kind string) string { return filepath.Join(u.Home, kind, "gh-monitor") }

func (u user) cycle() *exec.Cmd { return u.Program(filepath.Join(u.dir, "cycle.sh")) }

// settle runs the cycles that read what was there before.
func (u user) settle() user {
	for range 3 {
		u.Must(u.cycle())
	}
	return u
}

func (u user) hook(event string) *exec.Cmd {
	cmd := u.Command("hook", "claude")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"bench","cwd":%q}`, event, u.Dir))
	return cmd
}

// stopHook is the end of a turn in a session that holds the agent.
func (b *bench) stopHook(u user) side {
	if greeting := u.Must(u.hook("SessionStart")); !strings.Contains(greeting, agentID) {
		b.Fatalf("the hook does not serve the agent: %q", greeting)
	}
	return b.quiet(u.Shell, func() *exec.Cmd { return u.hook("Stop") })
}
