package workspace

import (
	"context"
	"slices"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
)

// accessAgent is an agent through which to reach a repository, when the command
// itself needs none.
func (w *Workspace) accessAgent(sel Selector, place Place) (settings.Agent, error) {
	agent, known, err := w.resolveAgent(place, sel, Create)
	agents := w.lastRegistry().Of(place.Repository)
	alike := len(agents) > 0 && !slices.ContainsFunc(agents, func(a settings.Agent) bool { return a.Login != agents[0].Login })
	switch {
	case known || agent.Login != "":
		return agent, nil
	case alike:
		return agents[0], nil
	case agent.Repository.Forge != "" && agent.Repository.Forge != Gitea:
		return agent, nil
	case agent.ID == "" && len(agents) == 0:
		_, _, err = w.forgeForHost(place.Repo.Host, sel.Login, "")
	}
	return agent, err
}

// Reach is the client for a repository, for a command that needs no agent.
func (w *Workspace) Reach(sel Selector, place Place) (*forge.Client, error) {
	agent, err := w.accessAgent(sel, place)
	if err != nil {
		return nil, err
	}
	return w.client(agent, place.Repo.Host)
}

// Me is the authenticated login.
func (w *Workspace) Me(ctx context.Context, sel Selector, place Place) (string, error) {
	client, err := w.Reach(sel, place)
	if err != nil {
		return "", err
	}
	return client.Account.Login(ctx)
}

// Register records a repository that is about to get settings. The forge is
// asked in case it was renamed or mistyped, but need not answer.
func (w *Workspace) Register(ctx context.Context, sel Selector, place Place) (Place, error) {
	if place.Known {
		return place, nil
	}
	if agent, err := w.accessAgent(sel, place); err == nil {
		confirmed, err := w.confirmRepository(ctx, agent)
		if forge.Is(err, forge.NotFound) {
			return place, err
		} else if err == nil {
			place = confirmed
		}
	}
	err := w.Store.Update(ctx, func(ed settings.Editor) (err error) {
		place.Repository, err = ed.AddRepository(place.Repository)
		return err
	})
	return place, err
}

// Locate is Place, and also finds a repository under a name it has since been given.
func (w *Workspace) Locate(ctx context.Context, sel Selector) (Place, error) {
	place, err := w.Place(ctx, sel)
	if err != nil || !w.maybeRenamed(place) {
		return place, err
	}
	if agent, err := w.accessAgent(sel, place); err == nil {
		if confirmed, err := w.confirmRepository(ctx, agent); err == nil && confirmed.Known {
			return confirmed, nil
		}
	}
	return place, nil
}
