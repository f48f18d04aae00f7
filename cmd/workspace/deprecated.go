package workspace

import (
	"context"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
)

// Unbind takes a checkout from the agents with the same id in other repositories, and lists those repositories.
//
// Deprecated: Use SetUp, which binds and unbinds in one step.
func (w *Workspace) Unbind(ctx context.Context, agent settings.Agent, checkout string) (left []forge.Repo, err error) {
	err = w.Store.Update(ctx, func(ed settings.Editor) (err error) {
		left, err = w.unbindSameID(ed, agent, checkout)
		return err
	})
	return left, err
}

// SaveScript writes the cycle script of the agent as it is now recorded, and returns its path.
//
// Deprecated: Use SetUp, which writes the script with the settings that it reflects.
func (w *Workspace) SaveScript(e *cycle.Engine) (path string, err error) {
	err = w.Store.Update(context.Background(), func(settings.Editor) (err error) {
		agent := e.Agent
		for _, recorded := range w.Registry().Agents {
			if recorded.Dir() == agent.Dir() {
				agent = recorded
			}
		}
		path, err = w.writeScript(agent)
		return err
	})
	return path, err
}
