package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
)

// The agent that is measured, and the one that writes to it.
const (
	agentID, agentLogin = "worker", forgetest.Writer
	peerID, peerLogin   = "peer", forgetest.Owner
)

// message returns the text of the peer's nth message.
func message(to, kind string, n int) string {
	header := fmt.Sprintf("<!-- agent-msg\nfrom: %s\nto: %s\ntype: %s\n-->\n", peerID, to, kind)
	return header + fmt.Sprintf("Part %d of the session handling is ready; see src/auth/session.go.", n)
}

// openPulls opens pull requests that each have a comment.
func openPulls(w forgetest.World, count int) (numbers []int) {
	for i := range count {
		numbers = append(numbers, w.OpenPull(peerLogin, fmt.Sprint("Change ", i), fmt.Sprint("change-", i)))
		w.Comment(forgetest.Reviewer, numbers[i], "This looks fine so far.")
	}
	return numbers
}

// quietGitHub returns a repository with 20 open pull requests, on which nothing has happened for the given time.
func quietGitHub(b *bench, age time.Duration) (*ghtest.World, *forgetest.PastClock) {
	clock := &forgetest.PastClock{}
	clock.SetBack(age)
	w := ghtest.New(b, clock)
	openPulls(w, 20)
	clock.SetBack(0)
	return w, clock
}

// user is the built program, set up as the agent.
type user struct {
	cmdtest.Shell
	// dir holds the agent's state.
	dir string
}

func newUser(b *bench, w forgetest.World, flags ...string) user {
	flags = append(flags, "--trust", string(peerLogin)+"="+peerID)
	u := user{Shell: cmdtest.NewShell(b).Init(w, agentID, agentLogin, flags...)}

	agent := settings.Agent{Repository: settings.NewRepository(w.Repo()), ID: agentID}
	u.dir = filepath.Join(u.root("state"), agent.Dir())
	return u
}

// root returns the program's directory under one of the XDG homes.
func (u user) root(kind string) string { return filepath.Join(u.Home, kind, "gh-monitor") }

// cycle prepares a run of the agent's cycle.sh.
func (u user) cycle() *exec.Cmd { return u.Program(filepath.Join(u.dir, "cycle.sh")) }

// caughtUp runs the cycles that read what was there before, and returns the user.
func (u user) caughtUp() user {
	for range 3 {
		u.Must(u.cycle())
	}
	return u
}

// caughtUpInRealTime is caughtUp for a real server. That cannot be given a past, so the
// overlap is made short and waited out.
func (u user) caughtUpInRealTime() user {
	u.Run("config", "set", "overlap", ref.Duration(settings.MinOverlap))
	time.Sleep(2 * settings.MinOverlap)
	return u.caughtUp()
}

// hook prepares a run of the hook, as Claude Code makes it for an event.
func (u user) hook(event string) *exec.Cmd {
	cmd := u.Command("hook", "claude")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"bench","cwd":%q}`, event, u.Dir))
	return cmd
}

// stopHook starts a session that holds the agent, and returns a run of the hook at the end of its turn.
func (b *bench) stopHook(u user) timedRun {
	greeting := u.Must(u.hook("SessionStart"))
	if !strings.Contains(greeting, agentID) {
		b.Fatalf("the hook does not serve the agent: %q", greeting)
	}
	return b.idleRun(u.Shell, func() *exec.Cmd { return u.hook("Stop") })
}
