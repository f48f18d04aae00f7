package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// DefaultAgent is the id of the agent that reads and watches where no other has been set up.
const DefaultAgent = "default"

// Need says how much a command requires of its agent. The needs are in increasing order.
type Need int

// The needs.
const (
	// Look only reads the log, and records nothing.
	Look Need = iota
	// Keep records an agent that is new, without asking a forge.
	Keep
	// Act also has the forge confirm a repository that is new.
	Act
	// Speak also needs an id to send messages under, and derives one where nobody has chosen any.
	Speak
	// Create accepts an id that is new, and leaves recording it to the caller.
	Create
)

// Select returns the engine of the agent that a command means, and records the agent if need requires that.
func (w *Workspace) Select(ctx context.Context, sel Selector, need Need) (*cycle.Engine, error) {
	if _, err := sel.agentID(); err != nil {
		return nil, err
	}
	place, err := w.Place(ctx, sel)
	if err != nil {
		return nil, err
	}

	// An error here is not final: the forge may know the repository as one that is set up under an older name.
	agent, known, agentErr := w.resolveAgent(place, sel, need)
	if w.needsConfirming(place, need, known) {
		confirmed, confirmErr := w.confirmRepository(ctx, agent)
		requiresForge := need == Create || (need >= Act && !known)
		if confirmErr == nil {
			w.refreshRegistry()
			agent, known, agentErr = w.resolveAgent(confirmed, sel, need)
		} else if requiresForge {
			return nil, cmp.Or(agentErr, confirmErr)
		}
	}
	if agentErr != nil {
		return nil, agentErr
	}

	e, err := w.Engine(agent)
	if err != nil {
		return e, err
	}
	return e, w.recordAgent(ctx, e, known, need)
}

// needsConfirming reports whether Select should ask the forge about the repository.
func (w *Workspace) needsConfirming(place Place, need Need, agentKnown bool) bool {
	// A known agent that has only set timers must not wait for a forge to hear them.
	usesForge := need > Act || (need == Act && !agentKnown)
	neverConfirmed := place.ID == ""
	return need == Create || (neverConfirmed && usesForge) || place.newAlias != "" || w.maybeRenamed(place)
}

// recordAgent writes what a need requires of an agent. A derived agent that has nothing to read is not
// recorded for Act, which is also the need of a plain cycle.
func (w *Workspace) recordAgent(ctx context.Context, e *cycle.Engine, known bool, need Need) error {
	switch {
	case need == Look, need == Create:
		return nil
	case !e.Agent.Derived() && !known:
		defer w.refreshRegistry()
		return w.addAgent(ctx, e.Agent)
	case need == Act && (known || e.Dormant()):
		return nil
	}

	if err := w.Enroll(ctx, e); err != nil {
		return err
	}
	if need == Speak {
		return w.addToRoster(ctx, e)
	}
	return nil
}

// resolveAgent returns the agent that a command means in a repository, with its forge and login, and whether
// it is recorded. Even with an error the agent can be used to reach the forge, so that the caller may yet
// find the repository under an older name.
func (w *Workspace) resolveAgent(place Place, sel Selector, need Need) (agent settings.Agent, known bool, err error) {
	registry := w.lastRegistry()
	agents := registry.Of(place.Repository)
	agent, err = w.chooseAgent(place.Repository, sel, need)
	_, known = findAgent(agents, agent.ID)
	if known {
		err = cmp.Or(err, registry.Problem(agent))
	} else if err == nil && need != Create && !agent.Derived() {
		err = w.checkNewAgentID(place, agent.ID, agents)
	}

	agent.Repository = place.Repository
	if known && sel.Login == "" {
		return agent, known, err
	}

	kind, login, loginErr := w.forgeForAgent(agent, sel.Login)
	if loginErr == nil {
		agent.Repository.Forge = kind
		agent.Login = login
		return agent, known, err
	}

	// A missing login matters only if one was asked for, or if the command uses a forge that is
	// not known to be GitHub.
	if sel.Login != "" || (need >= Act && place.Forge != GitHub) {
		err = cmp.Or(err, loginErr)
	}
	return agent, known, err
}

// checkNewAgentID returns an error if an unknown id is probably mistyped, so that it does not become an agent
// with an empty inbox.
func (w *Workspace) checkNewAgentID(place Place, id string, agents []settings.Agent) error {
	profile, err := w.Store.Load(place.Scope())
	if err != nil {
		return err
	}
	if id == DefaultAgent || slices.Contains(profile.Roster.Agents(), id) {
		return nil
	}

	named := agentIDs(namedAgents(agents))
	suggestion := ref.Suggest(id, named)
	hasTeam := len(profile.Roster) > 0 && len(named) > 0
	if suggestion == "" && !hasTeam {
		return nil
	}
	return fmt.Errorf("%s has no agent %q%s; use one of %s, or set it up with `gh monitor init --as %s`",
		place.Repo.Path(), id, suggestion, strings.Join(named, ", "), id)
}

// Reload returns a new engine for an agent, with its identity and settings read again.
func (w *Workspace) Reload(e *cycle.Engine) (*cycle.Engine, error) {
	if err := w.Registry().Problem(e.Agent); err != nil {
		return nil, err
	}

	agent := e.Agent
	if recorded, ok := w.agentAt(agent.Dir()); ok {
		agent.Checkouts = recorded.Checkouts
		agent.Parent = recorded.Parent
		agent.Worktree = recorded.Worktree
	}
	return w.Engine(agent)
}

// Client returns the forge client for the agent's own repository.
func (w *Workspace) Client(e *cycle.Engine) (*forge.Client, error) {
	return w.client(e.Agent, e.Repo().Host)
}
