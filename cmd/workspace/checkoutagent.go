package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle"
	"gh-monitor/cycle/settings"
)

// checkoutAgent returns the agent that is meant for a checkout's first session.
func (w *Workspace) checkoutAgent(repo settings.Repository, checkout string, service Service) (settings.Agent, error) {
	if agent, ok, err := w.assignedAgent(repo, checkout); ok || err != nil {
		return agent, err
	}

	// Where only setup was run, the session shares the agent that commands use there, unless that agent works
	// in another checkout.
	if service.Reason == BySetup {
		for _, agent := range w.sharedAgents(repo, checkout) {
			if harness.GitDir(checkout) == "" || !w.claimedElsewhere(agent, checkout) {
				return agent, nil
			}
		}
	}
	return w.derivedAgent(repo, checkout, 1), nil
}

// sharedAgents returns the agents that a command could mean in a checkout that has none of its own, best
// first: the repository's only named agent, and the default agent.
func (w *Workspace) sharedAgents(repo settings.Repository, checkout string) (shared []settings.Agent) {
	agents := w.lastRegistry().Of(repo)
	if named := namedAgents(agents); len(named) == 1 {
		shared = named
	}

	chosen := harness.LoadChoices(w.Machine).Agents[checkout]
	if agent, ok := findAgent(agents, DefaultAgent); ok && (chosen == "" || chosen == DefaultAgent) {
		shared = append(shared, agent)
	}
	return shared
}

// claimedElsewhere reports whether init, setup or a session has put an agent to work in another
// checkout that still exists.
func (w *Workspace) claimedElsewhere(agent settings.Agent, checkout string) bool {
	claims := slices.Concat(agent.Checkouts, w.unboundCheckouts(agent, checkout))
	return slices.ContainsFunc(claims, func(other string) bool { return other != checkout && !isMissing(other) })
}

// unboundCheckouts returns the checkouts that have a claim on an agent without init having bound it there.
// asking is the checkout that wants the agent.
func (w *Workspace) unboundCheckouts(agent settings.Agent, asking string) []string {
	if checkout := w.setupCheckoutOf(agent); checkout != "" {
		return []string{checkout}
	}
	if dir := harness.SessionOf(w.bareEngine(agent)).Dir; dir != "" && !isMissing(dir) {
		return []string{Checkout(dir)}
	}
	if agent.ID == DefaultAgent && !w.isSetUpFor(asking, agent.Repository) {
		return w.checkoutsAwaitingDefault(agent.Repository)
	}
	return nil
}

// checkoutsAwaitingDefault lists the checkouts in which setup was run for a repository without recording an
// agent, as an older release did. The first of them to have a session gets the default agent.
func (w *Workspace) checkoutsAwaitingDefault(repo settings.Repository) (checkouts []string) {
	chosen := harness.LoadChoices(w.Machine).Agents
	for checkout, setUpFor := range harness.SetUpCheckouts(w.Machine) {
		if setUpFor != repo.Repo.String() || chosen[checkout] != "" {
			continue
		}
		if _, assigned, err := w.assignedAgent(repo, checkout); !assigned && err == nil {
			checkouts = append(checkouts, checkout)
		}
	}
	return checkouts
}

// setupCheckoutOf returns the checkout in which setup has put an agent to work, or "".
func (w *Workspace) setupCheckoutOf(agent settings.Agent) (found string) {
	for checkout, id := range harness.LoadChoices(w.Machine).Agents {
		if id == agent.ID && !isMissing(checkout) && w.isSetUpFor(checkout, agent.Repository) {
			found = max(found, checkout) // so that the order of the map does not matter
		}
	}
	return found
}

// isSetUpFor reports whether setup was run in a checkout for a repository, under any name that it has had.
func (w *Workspace) isSetUpFor(checkout string, repo settings.Repository) bool {
	name := harness.SetUpRepo(w.Machine, checkout)
	return name == repo.Repo.String() || slices.Contains(repo.Aliases, strings.ToLower(name))
}

// CheckoutAgent returns the agent that a first session in a checkout works as, and why hooks serve that
// checkout. The engine is nil if they do not. It makes no request and writes nothing.
func (w *Workspace) CheckoutAgent(
	ctx context.Context, checkout string, name harness.Name,
) (*cycle.Engine, Service, error) {
	e, _, err := w.SessionAgent(ctx, SessionRequest{
		Harness:  name,
		Dirs:     []string{checkout},
		Starting: true,
		MayHold:  func(harness.Session) bool { return true },
	})
	return e, w.serviceOf(checkout, name), err
}

// AgentForSetup returns the agent that sessions in the selector's checkout will work as once
// setup has been run there.
func (w *Workspace) AgentForSetup(ctx context.Context, sel Selector, need Need) (*cycle.Engine, error) {
	sel.outsideSession = true
	checkout := Checkout(sel.Dir)
	if sel.NamesAgent() || harness.GitDir(checkout) == "" {
		return w.Select(ctx, sel, need)
	}

	place, err := w.Locate(ctx, sel)
	if err != nil {
		return nil, err
	}
	agent, err := w.checkoutAgent(place.Repository, checkout, Service{Reason: BySetup})
	if err != nil {
		return nil, err
	}
	if sel.Login == "" {
		return w.sessionEngine(agent)
	}

	// A login that is given has to be kept, and other worktrees inherit it.
	agent.Repository.Forge, agent.Login, err = w.forgeForAgent(agent, sel.Login)
	if err != nil {
		return nil, fmt.Errorf("--login: %w", err)
	}
	if need != Look {
		if err := w.addAgent(ctx, agent); err != nil {
			return nil, err
		}
	}
	return w.Engine(agent)
}
