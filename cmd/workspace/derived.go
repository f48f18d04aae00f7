package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/settings"
	"gh-monitor/teaext"
)

// maxNameInID is how much of a directory's name a derived id keeps.
const maxNameInID = 32

var (
	notInID = regexp.MustCompile(`[^a-z0-9]+`)
	// sessionSuffix ends the id of a checkout's second or later session.
	sessionSuffix = regexp.MustCompile(`-\d{1,3}$`)
)

// deriveID makes an agent's id from a checkout's name. A digest tells apart checkouts of the same name, on
// this machine and on others.
func deriveID(machine, checkout string) string {
	name := notInID.ReplaceAllString(strings.ToLower(filepath.Base(checkout)), "-")
	name = strings.Trim(name[:min(len(name), maxNameInID)], "-")
	digest := sha256.Sum256([]byte(machine + "\x00" + checkout))
	return fmt.Sprintf("%s-%x", cmp.Or(name, "agent"), digest[:2])
}

// derivedAgent returns the agent that a checkout's nth session gets, counted from 1, whether or not it is recorded.
func (w *Workspace) derivedAgent(repo settings.Repository, checkout string, nth int) settings.Agent {
	agents := w.lastRegistry().Of(repo)
	worktrees := map[string]string{} // by the id of their derived agent
	for _, binding := range harness.Bindings(w.Machine) {
		if binding.Derived && filepath.Dir(binding.AgentDir) == repo.Dir {
			worktrees[binding.Agent] = binding.Checkout
		}
	}
	for _, agent := range agents {
		if agent.Derived() {
			worktrees[agent.ID] = agent.Worktree
		}
	}

	machine, _ := os.Hostname()
	id := firstID(machine, checkout, worktrees)
	if nth > 1 {
		id = fmt.Sprintf("%s-%d", id, nth)
	}
	if recorded, ok := findAgent(agents, id); ok {
		return recorded
	}
	return settings.Agent{Repository: repo, ID: id, Worktree: checkout}
}

// firstID returns the id for a checkout's first session. worktrees maps each derived id in use to its checkout.
// A checkout keeps the id that it has, since a machine's name can change. It never gets another
// checkout's id, which could otherwise happen because the digest is short and some tools give
// all their worktrees the same name.
func firstID(machine, checkout string, worktrees map[string]string) string {
	taken := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(worktrees)) {
		first := sessionSuffix.ReplaceAllString(id, "")
		if worktrees[id] == checkout {
			return first
		}
		taken[first] = true
	}

	id := deriveID(machine, checkout)
	for taken[id] {
		machine += "+"
		id = deriveID(machine, checkout)
	}
	return id
}

// inheritedLogin chooses a tea login for a derived agent, to which nobody can give --login. It
// takes that of an agent in another worktree of the same clone, then that of any agent of the
// repository, then tea's default.
func (w *Workspace) inheritedLogin(agent settings.Agent) string {
	others := filter(w.lastRegistry().Of(agent.Repository), func(a settings.Agent) bool { return a.Login != "" })
	gitDir := harness.GitDir(agent.Worktree)
	for _, other := range others {
		if hasWorktreeOf(gitDir, other.Checkout()) {
			return other.Login
		}
	}
	if len(others) > 0 {
		return others[0].Login
	}

	if login, ok := teaext.DefaultLogin(teaext.Options{}); ok && login.Host == agent.Repository.Repo.Host {
		return login.Name
	}
	return ""
}

// isRecorded reports whether an agent has a settings file.
func (w *Workspace) isRecorded(agent settings.Agent) bool {
	_, ok := findAgent(w.lastRegistry().Of(agent.Repository), agent.ID)
	return ok
}

// Enroll makes a derived agent ready to watch or to send. It records one that is new, and reactivates one
// that is archived. Any other kind of agent is left as it is.
func (w *Workspace) Enroll(ctx context.Context, e *cycle.Engine) error {
	if !e.Agent.Derived() {
		return nil
	}
	if w.isRecorded(e.Agent) {
		return w.reactivate(ctx, e)
	}

	if err := w.addAgent(ctx, e.Agent); err != nil {
		return err
	}
	w.refreshRegistry()
	return w.takeOverDefault(ctx, e)
}
