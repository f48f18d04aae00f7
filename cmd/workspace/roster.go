package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
)

// addToRoster puts a derived agent on the roster, so that this machine's other agents trust it.
func (w *Workspace) addToRoster(ctx context.Context, e *cycle.Engine) error {
	if !e.Agent.Derived() || slices.Contains(e.Profile.Roster.Agents(), e.Agent.ID) {
		return nil
	}
	if err := w.trustUnderOwnLogin(ctx, e, e.Agent.ID); err != nil {
		return err
	}
	w.note(fmt.Sprintf("Sending as %s, an id derived from %s. `gh monitor init --as ID` chooses another.",
		e.Agent.ID, e.Agent.Worktree))
	return nil
}

// ExpectAnswers lets a derived agent receive answers from the recipients of its message, where nobody has set
// up a roster. It trusts them only under the agent's own login; any other login is for the user to add.
func (w *Workspace) ExpectAnswers(ctx context.Context, e *cycle.Engine, recipients []string) error {
	if !e.Agent.Derived() || w.hasUserRoster(e) || slices.Contains(recipients, agentmsg.Any) {
		return nil
	}

	unknown := filter(recipients, func(id string) bool {
		isPerson := agentmsg.IsPerson(id) || e.Profile.People.Has(id)
		return !isPerson && !slices.Contains(e.Profile.Roster.Agents(), id)
	})
	if len(unknown) == 0 {
		return nil
	}
	if err := w.trustUnderOwnLogin(ctx, e, unknown...); err != nil {
		return err
	}

	ids := strings.Join(unknown, ",")
	w.note(fmt.Sprintf("An answer from %s is trusted if it comes from your own login. "+
		"For another login, run `gh monitor trust add LOGIN=%s`.", ids, ids))
	return nil
}

// hasUserRoster reports whether the agent's roster has anything besides this machine's derived agents.
func (w *Workspace) hasUserRoster(e *cycle.Engine) bool {
	agents := w.lastRegistry().Of(e.Agent.Repository)
	return e.Profile.Roster.HasAnyID() || slices.ContainsFunc(e.Profile.Roster.Agents(), func(id string) bool {
		agent, _ := findAgent(agents, id)
		return !agent.Derived()
	})
}

// trustUnderOwnLogin adds ids to the roster under the agent's login, and reads the agent's settings again.
func (w *Workspace) trustUnderOwnLogin(ctx context.Context, e *cycle.Engine, ids ...string) error {
	client, err := w.Client(e)
	if err != nil {
		return err
	}
	if client.Bus == nil {
		return nil // sending reports that this forge carries no messages
	}
	login, err := client.Account.Login(ctx)
	if err != nil {
		return err
	}

	err = w.Store.EditRoster(ctx, e.Agent.Repository, func(roster bus.Roster) error {
		roster.Add(login, ids...)
		return nil
	})
	if err != nil {
		return err
	}

	e.Profile, err = w.Store.Load(e.Agent.Scope())
	return err
}
