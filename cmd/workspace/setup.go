package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// SetupRequest lists the changes that init makes to an agent. Whatever it leaves
// empty stays as it is.
type SetupRequest struct {
	// Agent is the agent as Select found it, which may be out of date by now.
	Agent settings.Agent
	// ReplaceLogin makes Agent.Login replace a recorded login. Otherwise it only
	// fills in a missing one.
	ReplaceLogin bool
	Parent       string
	// Checkout is bound to the agent, besides those it has.
	Checkout string
	Settings []settings.Change
	// Trust is added to the repository's roster.
	Trust bus.Roster
}

// SetupResult is what SetUp has done.
type SetupResult struct {
	// Agent is the agent as it is now recorded.
	Agent settings.Agent
	// Script is the path of its cycle script.
	Script string
	// Unbound lists the repositories whose agent of the same id had the checkout before.
	Unbound []forge.Repo
}

// SetUp records an agent, binds a checkout to it and writes its cycle script. All of that happens under the
// settings lock, so concurrent calls have the same effect as calls made one after another.
func (w *Workspace) SetUp(ctx context.Context, req SetupRequest) (SetupResult, error) {
	var result SetupResult
	err := w.Store.Update(ctx, func(ed settings.Editor) (err error) {
		result.Agent, err = req.record(ed)
		if err != nil {
			return err
		}
		result.Script, err = w.writeScript(result.Agent)
		if err != nil {
			return err
		}
		result.Unbound, err = w.unbindSameID(ed, result.Agent, req.Checkout)
		return err
	})
	return result, err
}

// record writes the request into the files of the agent and its repository.
func (req SetupRequest) record(ed settings.Editor) (settings.Agent, error) {
	repo, err := ed.AddRepository(req.Agent.Repository)
	if err != nil {
		return settings.Agent{}, err
	}

	agent, err := ed.EditAgent(repo, req.Agent.ID, func(a *settings.Agent) {
		if req.ReplaceLogin || a.Login == "" {
			a.Login = req.Agent.Login
		}
		a.Parent = cmp.Or(req.Parent, a.Parent)
		if req.Checkout != "" {
			a.Checkouts = append(without(a.Checkouts, req.Checkout), req.Checkout)
			a.Worktree = "" // init turns a derived agent into a named one
		}
	})
	if err != nil {
		return agent, err
	}
	if err := ed.Set(agent.Scope(), req.Settings...); err != nil {
		return agent, err
	}

	return agent, ed.EditRoster(repo, func(roster bus.Roster) error {
		for login, ids := range req.Trust {
			roster.Add(login, ids...)
		}
		return nil
	})
}

// addAgent records an agent that a command has used without init. If another
// process has set it up meanwhile, what that one wrote stays.
func (w *Workspace) addAgent(ctx context.Context, agent settings.Agent) error {
	return w.Store.Update(ctx, func(ed settings.Editor) error {
		repo, err := ed.AddRepository(agent.Repository)
		if err != nil {
			return err
		}
		_, err = ed.EditAgent(repo, agent.ID, func(a *settings.Agent) {
			a.Login = cmp.Or(a.Login, agent.Login)
			if len(a.Checkouts) == 0 {
				a.Worktree = cmp.Or(a.Worktree, agent.Worktree)
			}
		})
		return err
	})
}

// unbindSameID takes a checkout from the agents with the same id in other
// repositories, and lists those repositories. One id in one checkout then means
// one agent.
func (w *Workspace) unbindSameID(ed settings.Editor, agent settings.Agent, checkout string) ([]forge.Repo, error) {
	var unbound []forge.Repo
	for _, other := range agentsBoundTo(checkout, w.Registry().Agents) {
		if other.ID != agent.ID || other.Dir() == agent.Dir() {
			continue
		}
		_, err := ed.EditAgent(other.Repository, other.ID, func(a *settings.Agent) {
			a.Checkouts = without(a.Checkouts, checkout)
		})
		if err != nil {
			return unbound, err
		}
		unbound = append(unbound, other.Repository.Repo)
	}
	return unbound, nil
}

// writeScript writes the agent's cycle script and returns its path. The script
// names the agent's login, so the caller holds the settings lock.
func (w *Workspace) writeScript(agent settings.Agent) (string, error) {
	script := "#!/bin/sh\n# One cycle for " + agent.ID + ". Written by gh monitor init.\n"
	// A scheduler may run it without the variables that say where the files are.
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "GH_CONFIG_DIR"} {
		if value := os.Getenv(variable); value != "" {
			script += "export " + variable + "=" + ref.Shell(value) + "\n"
		}
	}

	program := filepath.ToSlash(Executable())
	words := []string{"exec", program, "cycle", "-R", agent.Repository.Repo.String(), "--as", agent.ID}
	if agent.Login != "" {
		words = append(words, "--login", agent.Login)
	}
	script += ref.Shell(words...) + " \"$@\"\n"

	path := filepath.Join(w.Machine.StateDir, agent.Dir(), "cycle.sh")
	return path, disk.Replace(path, []byte(script), disk.DirMode, disk.Durable)
}
