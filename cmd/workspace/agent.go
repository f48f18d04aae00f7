package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// DefaultAgent is who reads and watches where nobody has been set up.
const DefaultAgent = "default"

// Need is how much a command asks of an agent.
type Need int

// The needs.
const (
	// Look only reads the log, and records nothing.
	Look Need = iota
	// Keep records an agent that is new, and needs no forge for it.
	Keep
	// Act also has the forge confirm a repository that is new.
	Act
	// Speak also needs an id of its own, and derives one where nobody has chosen any.
	Speak
	// Create takes an id that is new, and leaves recording it to the caller.
	Create
)

func (sel Selector) agentID() (string, error) {
	if text := cmp.Or(sel.As, os.Getenv("GH_MONITOR_AGENT")); text != "" {
		return agentmsg.ParseID(text)
	}
	return "", nil
}

// NamesAgent reports whether a flag or GH_MONITOR_AGENT says which agent is meant.
func (sel Selector) NamesAgent() bool {
	id, _ := sel.agentID()
	return id != ""
}

// Select finds the agent that a command means.
func (w *Workspace) Select(ctx context.Context, sel Selector, need Need) (*cycle.Engine, error) {
	if _, err := sel.agentID(); err != nil {
		return nil, err
	}
	place, err := w.Place(ctx, sel)
	if err != nil {
		return nil, err
	}
	agent, known, err := w.resolveAgent(place, sel, need)
	// An agent that has only set timers must not wait for a forge to hear them.
	unconfirmed := place.ID == "" && (need > Act || need == Act && !known)
	if need == Create || unconfirmed || place.newAlias != "" || w.maybeRenamed(place) {
		confirmed, failed := w.confirmRepository(ctx, agent)
		if failed == nil {
			w.Registry()
			agent, known, err = w.resolveAgent(confirmed, sel, need)
		} else if need >= Act && (!known || need == Create) {
			return nil, cmp.Or(err, failed)
		}
	}
	if err != nil {
		return nil, err
	}
	e, err := w.Engine(agent)
	if err != nil {
		return e, err
	}
	return e, w.recordAgent(ctx, e, known, need)
}

// recordAgent writes what a need asks for of an agent. A derived agent that has
// nothing to read is not recorded for Act, which is also the need of a cycle.
func (w *Workspace) recordAgent(ctx context.Context, e *cycle.Engine, known bool, need Need) error {
	switch {
	case need == Look, need == Create:
		return nil
	case !e.Agent.Derived() && !known:
		defer w.Registry()
		return w.addAgent(ctx, e.Agent)
	case need == Act && (known || e.Dormant()):
		return nil
	}

	if err := w.Enroll(ctx, e); err != nil || need != Speak {
		return err
	}
	return w.addToRoster(ctx, e)
}

// maybeRenamed reports whether a new name could be an old repository's, which
// only the forge can tell.
func (w *Workspace) maybeRenamed(place Place) bool {
	onSameHost := func(r settings.Repository) bool { return ref.SameHost(r.Repo.Host, place.Repo.Host) }
	return !place.Known && slices.ContainsFunc(w.lastRegistry().Repositories, onSameHost)
}

// resolveAgent returns an agent that can reach the forge even with an error, so that
// the caller may yet find the repository under an older name.
func (w *Workspace) resolveAgent(place Place, sel Selector, need Need) (agent settings.Agent, known bool, err error) {
	registry := w.lastRegistry()
	agents := registry.Of(place.Repository)
	agent, err = w.chooseAgent(place.Repository, sel, need)
	if _, known = findAgent(agents, agent.ID); known {
		err = cmp.Or(err, registry.Problem(agent))
	} else if err == nil && need != Create && !agent.Derived() {
		err = w.checkNewAgentID(place, agent.ID, agents)
	}
	agent.Repository = place.Repository
	if known && sel.Login == "" {
		return agent, known, err
	}
	kind, login, failed := w.forgeForAgent(agent, sel.Login)
	switch {
	case failed == nil:
		agent.Repository.Forge, agent.Login = kind, login
	case sel.Login == "" && place.Forge == GitHub:
	case need >= Act || sel.Login != "":
		err = cmp.Or(err, failed)
	}
	return agent, known, err
}

// checkNewAgentID keeps a mistyped id from becoming an agent with an empty inbox.
func (w *Workspace) checkNewAgentID(place Place, id string, agents []settings.Agent) error {
	named := agentIDs(namedAgents(agents))
	profile, err := w.Store.Load(place.Scope())
	if err != nil || id == DefaultAgent || slices.Contains(profile.Roster.Agents(), id) {
		return err
	}
	if near := ref.Suggest(id, named); near != "" || len(profile.Roster) > 0 && len(named) > 0 {
		return fmt.Errorf("%s has no agent %q%s; use one of %s, or set it up with `gh monitor init --as %s`", place.Repo.Path(), id, near, strings.Join(named, ", "), id)
	}
	return nil
}

// Reload reads an agent's identity and settings again.
func (w *Workspace) Reload(e *cycle.Engine) (*cycle.Engine, error) {
	registry := w.Registry()
	if err := registry.Problem(e.Agent); err != nil {
		return nil, err
	}
	agent := e.Agent
	if recorded, ok := w.agentAt(agent.Dir()); ok {
		agent.Checkouts, agent.Parent, agent.Worktree = recorded.Checkouts, recorded.Parent, recorded.Worktree
	}
	return w.Engine(agent)
}

// Client reaches the agent's own repository.
func (w *Workspace) Client(e *cycle.Engine) (*forge.Client, error) {
	return w.client(e.Agent, e.Repo().Host)
}
