package workspace

import (
	"cmp"
	"context"
	"slices"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
)

// accessAgent returns an agent whose login reaches a repository, for a command that needs no agent of its own.
func (w *Workspace) accessAgent(sel Selector, place Place) (settings.Agent, error) {
	agent, known, err := w.resolveAgent(place, sel, Create)
	agents := w.lastRegistry().Of(place.Repository)
	hasOtherLogin := func(a settings.Agent) bool { return a.Login != agents[0].Login }
	allShareLogin := len(agents) > 0 && !slices.ContainsFunc(agents, hasOtherLogin)
	needsNoTeaLogin := agent.Repository.Forge != "" && agent.Repository.Forge != Gitea

	switch {
	case known || agent.Login != "":
		return agent, nil
	case allShareLogin:
		return agents[0], nil
	case needsNoTeaLogin:
		return agent, nil
	case agent.ID == "" && len(agents) == 0:
		// The command needs no agent id, so the error to report is that about the login.
		_, _, err = w.forgeForHost(place.Repo.Host, sel.Login, "")
	}
	return agent, err
}

// Reach returns the client for a repository, for a command that needs no agent.
func (w *Workspace) Reach(sel Selector, place Place) (*forge.Client, error) {
	agent, err := w.accessAgent(sel, place)
	if err != nil {
		return nil, err
	}
	return w.client(agent, place.Repo.Host)
}

// Me returns the login under which this machine reaches a repository.
func (w *Workspace) Me(ctx context.Context, sel Selector, place Place) (string, error) {
	client, err := w.Reach(sel, place)
	if err != nil {
		return "", err
	}
	return client.Account.Login(ctx)
}

// readAccessAgent is accessAgent for a command that only reads. If the agents have different
// logins, any of them will do.
func (w *Workspace) readAccessAgent(sel Selector, place Place) (settings.Agent, error) {
	agent, err := w.accessAgent(sel, place)
	agents := w.lastRegistry().Of(place.Repository)
	switch {
	case err == nil:
		return agent, nil
	case sel.Login != "": // what is wrong with that login matters more than which agent is meant
		_, _, loginErr := w.forgeForHost(place.Repo.Host, sel.Login, "")
		return agent, cmp.Or(loginErr, err)
	case len(agents) > 0:
		return agents[0], nil
	}
	return agent, err
}
