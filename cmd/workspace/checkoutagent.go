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
	agents := w.lastRegistry().Of(repo)
	if agent, ok, err := w.assignedAgent(repo, checkout); ok || err != nil {
		return agent, err
	}

	// Where setup alone was run, the session works as the agent that a command means there, unless that works elsewhere.
	if service.Reason == BySetup {
		shared := namedAgents(agents)
		if len(shared) > 1 {
			shared = nil
		}
		chosen := harness.LoadChoices(w.Machine).Agents[checkout]
		if agent, ok := findAgent(agents, DefaultAgent); ok && (chosen == "" || chosen == DefaultAgent) {
			shared = append(shared, agent)
		}
		for _, agent := range shared {
			if harness.GitDir(checkout) == "" || !w.claimedElsewhere(agent, checkout) {
				return agent, nil
			}
		}
	}
	return w.derivedAgent(repo, checkout, 1), nil
}

// claimedElsewhere reports whether init, setup or a session has put an agent to work in another checkout that still exists.
func (w *Workspace) claimedElsewhere(agent settings.Agent, checkout string) bool {
	homes := slices.Clone(agent.Checkouts)
	if home := w.enlistedIn(agent); home != "" {
		homes = append(homes, home)
	} else if dir := harness.SessionOf(w.bareEngine(agent)).Dir; dir != "" && !isMissing(dir) {
		homes = append(homes, Checkout(dir))
	} else if agent.ID == DefaultAgent && !w.isEnlistedFor(checkout, agent.Repository) {
		homes = append(homes, w.checkoutsAwaitingDefault(agent.Repository)...)
	}
	return slices.ContainsFunc(homes, func(home string) bool { return home != checkout && !isMissing(home) })
}

// checkoutsAwaitingDefault lists the checkouts in which setup was run for a repository without naming an agent,
// as an older release did. The first of them to have a session gets the agent default.
func (w *Workspace) checkoutsAwaitingDefault(repo settings.Repository) (checkouts []string) {
	chosen := harness.LoadChoices(w.Machine).Agents
	for checkout, enlisted := range harness.EnlistedCheckouts(w.Machine) {
		if enlisted != repo.Repo.String() || chosen[checkout] != "" {
			continue
		}
		if _, assigned, err := w.assignedAgent(repo, checkout); !assigned && err == nil {
			checkouts = append(checkouts, checkout)
		}
	}
	return checkouts
}

// enlistedIn returns the checkout in which setup has put an agent to work, or nothing.
func (w *Workspace) enlistedIn(agent settings.Agent) (home string) {
	for checkout, id := range harness.LoadChoices(w.Machine).Agents {
		if id != agent.ID || isMissing(checkout) {
			continue
		}
		if w.isEnlistedFor(checkout, agent.Repository) {
			home = max(home, checkout) // the same one every time
		}
	}
	return home
}

// isEnlistedFor reports whether setup was run in a checkout for a repository, under any name that it has had.
func (w *Workspace) isEnlistedFor(checkout string, repo settings.Repository) bool {
	name := harness.Enlisted(w.Machine, checkout)
	return name == repo.Repo.String() || slices.Contains(repo.Aliases, strings.ToLower(name))
}

// CheckoutAgent returns the agent that a first session in a checkout works as, and why hooks
// serve there. There is no agent where they do not. It makes no request and writes nothing.
func (w *Workspace) CheckoutAgent(ctx context.Context, checkout string, name harness.Name) (*cycle.Engine, Service, error) {
	e, _, err := w.SessionAgent(ctx, SessionRequest{
		Harness: name, Dirs: []string{checkout}, Starting: true,
		MayHold: func(harness.Session) bool { return true },
	})
	return e, w.serviceOf(checkout, name), err
}

// AgentForSetup returns the agent that sessions in the selector's checkout will work as once setup has been run there.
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
	if agent.Repository.Forge, agent.Login, err = w.forgeForAgent(agent, sel.Login); err != nil {
		return nil, fmt.Errorf("--login: %w", err)
	}
	if need != Look {
		if err := w.addAgent(ctx, agent); err != nil {
			return nil, err
		}
	}
	return w.Engine(agent)
}
