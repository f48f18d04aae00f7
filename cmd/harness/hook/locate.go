package hook

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/settings"
)

// locate finds the agent that a session works as, or nil. Hooks run in every
// directory, so one that was never set up costs no git run and no request.
func (h Hook) locate(ctx context.Context, in input) (*cycle.Engine, error) {
	agents := h.Space.Registry().Agents
	sel, ok := h.configured(agents, in)
	if !ok {
		return nil, nil
	}
	place, err := h.Space.Place(ctx, sel)
	if errors.Is(err, workspace.ErrNoRepository) || err == nil && !place.Known {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	sel.Repo = place.Repo.String()
	e, err := h.Space.Select(ctx, sel, workspace.Look)
	if err != nil || !slices.ContainsFunc(agents, func(a settings.Agent) bool { return a.Dir() == e.Agent.Dir() }) {
		return nil, err
	}
	return e, nil
}

func (h Hook) configured(agents []settings.Agent, in input) (workspace.Selector, bool) {
	sel := h.Selector
	dirs := []string{in.dir}
	// Claude Code's cwd follows the agent's cd, even into another agent's worktree.
	if home := os.Getenv("CLAUDE_PROJECT_DIR"); home != "" && in.harness == harness.Claude {
		dirs = []string{home, in.dir}
	}
	for _, sel.Dir = range dirs {
		if repo, ok := h.served(agents, sel.Dir); ok {
			sel.Repo = cmp.Or(sel.Repo, repo)
			return sel, true
		}
	}
	id := cmp.Or(sel.As, os.Getenv("GH_MONITOR_AGENT"))
	return sel, sel.Repo != "" || slices.ContainsFunc(agents, func(a settings.Agent) bool { return strings.EqualFold(a.ID, id) })
}

// served reports whether init or setup was run in a directory's checkout. It
// names the repository only where init has not pinned one.
func (h Hook) served(agents []settings.Agent, dir string) (repo string, ok bool) {
	checkout := workspace.Checkout(dir)
	if slices.ContainsFunc(agents, func(a settings.Agent) bool { return slices.Contains(a.Checkouts, checkout) }) {
		return "", true
	}
	repo = harness.Enlisted(h.Space.Machine, checkout)
	return repo, repo != ""
}
