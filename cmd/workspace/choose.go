package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/settings"
)

// CallingSession returns the binding of the session that a command was started from, if the command acts as
// that session's agent. It does not if it names another agent, or runs in another checkout that init has bound.
func (w *Workspace) CallingSession(sel Selector) (harness.Binding, bool) {
	if sel.outsideSession {
		return harness.Binding{}, false
	}
	checkout := Checkout(sel.Dir)
	binding, ok := harness.CallingSession(w.Machine, sel.Session, checkout)
	if !ok || !sel.allows(binding) {
		return harness.Binding{}, false
	}

	// Named agents of several repositories can share an id, but a derived id is the session's alone.
	if binding.Checkout == checkout || (binding.Derived && sel.NamesAgent()) {
		return binding, true
	}
	return binding, !w.isBoundByInit(checkout)
}

// isBoundByInit reports whether init has bound any agent to a checkout.
func (w *Workspace) isBoundByInit(checkout string) bool {
	return len(agentsBoundTo(checkout, w.lastRegistry().Agents)) > 0
}

// chooseAgent decides which of a repository's agents a command means: the one that it names, or else that of
// the calling session, or else that of the checkout. The agent need not be recorded yet.
func (w *Workspace) chooseAgent(repo settings.Repository, sel Selector, need Need) (settings.Agent, error) {
	checkout := Checkout(sel.Dir)
	id, err := sel.agentID()
	if id != "" || err != nil {
		return w.agentWithID(repo, id, checkout), err
	}

	// Create is for init, which sets up only an agent whose id somebody has chosen.
	suitable := func(agent settings.Agent) bool { return need != Create || isNamed(agent) }

	if binding, inSession := w.CallingSession(sel); inSession {
		if agent, ok := w.boundAgent(binding, repo); ok && suitable(agent) {
			if need == Speak && agent.ID == DefaultAgent {
				return w.derivedAgent(repo, binding.Checkout, 1), nil
			}
			return agent, nil
		}
	}

	agent, ok, err := w.assignedAgent(repo, checkout)
	if err != nil || (ok && suitable(agent)) {
		return agent, err
	}
	return w.unassignedAgent(repo, checkout, need)
}

// assignedAgent returns the agent that init or setup has named for a checkout, or else the one that has been
// derived from it.
func (w *Workspace) assignedAgent(repo settings.Repository, checkout string) (settings.Agent, bool, error) {
	agents := w.lastRegistry().Of(repo)
	bound := agentsBoundTo(checkout, agents)
	if len(bound) > 1 {
		return settings.Agent{}, false, ambiguousAgentError(bound)
	}
	if len(bound) == 1 {
		return bound[0], true, nil
	}

	chosen, ok := findAgent(agents, harness.LoadChoices(w.Machine).Agents[checkout])
	if ok && isNamed(chosen) {
		return chosen, true, nil
	}
	derived := w.derivedAgent(repo, checkout, 1)
	return derived, w.isRecorded(derived), nil
}

// unassignedAgent chooses the agent for a command in a checkout that has none of its own.
func (w *Workspace) unassignedAgent(repo settings.Repository, checkout string, need Need) (settings.Agent, error) {
	agents := w.lastRegistry().Of(repo)
	named := namedAgents(agents)
	derived := w.derivedAgent(repo, checkout, 1)
	hasSession := slices.ContainsFunc(harness.Bindings(w.Machine), func(b harness.Binding) bool {
		return b.AgentDir == derived.Dir()
	})
	_, hasDefault := findAgent(agents, DefaultAgent)

	switch {
	case len(named) == 1:
		return named[0], nil
	case hasSession && need != Create:
		return derived, nil
	case len(named) > 1:
		return settings.Agent{}, ambiguousAgentError(named)
	case need == Create:
		return settings.Agent{}, errors.New("this needs an agent id; " +
			"choose one with `gh monitor init --as ID`, such as builder")
	case need == Speak:
		return derived, nil
	case !hasDefault && harness.GitDir(checkout) != "" && w.serviceOf(checkout, "").Reason != NotServed:
		return derived, nil // which the checkout's first session will get
	}
	return w.agentWithID(repo, DefaultAgent, checkout), nil
}

// agentWithID returns the agent that an id means: a recorded one, the derived agent of a session or of the
// checkout, or else a new one.
func (w *Workspace) agentWithID(repo settings.Repository, id, checkout string) settings.Agent {
	if agent, ok := findAgent(w.lastRegistry().Of(repo), id); ok {
		return agent
	}

	for _, binding := range harness.Bindings(w.Machine) {
		if agent, ok := w.boundAgent(binding, repo); ok && agent.ID == id {
			return agent
		}
	}

	if derived := w.derivedAgent(repo, checkout, 1); derived.ID == id {
		return derived
	}
	return settings.Agent{Repository: repo, ID: id}
}

// agentAt returns the recorded agent whose state is in dir, which is relative to the state root.
func (w *Workspace) agentAt(dir string) (settings.Agent, bool) {
	for _, agent := range w.lastRegistry().Agents {
		if agent.Dir() == dir {
			return agent, true
		}
	}
	return settings.Agent{}, false
}

func findAgent(agents []settings.Agent, id string) (settings.Agent, bool) {
	for _, agent := range agents {
		if agent.ID == id {
			return agent, true
		}
	}
	return settings.Agent{}, false
}

// isNamed reports whether somebody chose the agent's id.
func isNamed(agent settings.Agent) bool { return agent.ID != DefaultAgent && !agent.Derived() }

func namedAgents(agents []settings.Agent) []settings.Agent { return filter(agents, isNamed) }

func agentIDs(agents []settings.Agent) []string {
	names := make([]string, len(agents))
	for i, a := range agents {
		names[i] = a.ID
	}
	return names
}

func ambiguousAgentError(agents []settings.Agent) error {
	return fmt.Errorf("several agents are set up for this repository (%s); choose one with --as or GH_MONITOR_AGENT",
		strings.Join(agentIDs(agents), ", "))
}
