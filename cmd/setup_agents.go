package cmd

import (
	"context"
	"errors"
	"fmt"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

// applyEverywhere stores the choice of --everywhere, and of a --wake that is given with it.
func (a *app) applyEverywhere(ctx context.Context, opts setupOptions) error {
	if !opts.everywhereGiven {
		return nil
	}
	machine := a.space.Machine
	waking := opts.wake
	if !opts.wakeGiven {
		waking = harness.AllowedIn(machine, harness.AllCheckouts, opts.harness)
	}
	waking = waking && opts.everywhere

	if !opts.dryRun {
		err := errors.Join(
			harness.ServeEverywhere(ctx, machine, opts.harness, opts.everywhere),
			harness.AllowIn(ctx, machine, harness.AllCheckouts, opts.harness, waking),
		)
		if err != nil {
			return err
		}
	}
	if !opts.everywhere {
		return nil
	}
	agents := field{label: "Agents", value: "one for each session, unless init has named one"}
	return a.print(formatFields(a.style(), agents, wakingField(opts.harness, waking)))
}

// enableCheckout makes the hooks deliver an agent's events to sessions in this checkout. It does nothing if
// engine is nil.
func (a *app) enableCheckout(ctx context.Context, engine *cycle.Engine, opts setupOptions) error {
	if engine == nil {
		return nil
	}
	if !opts.dryRun {
		if err := a.saveCheckoutChoices(ctx, engine, opts); err != nil {
			return err
		}
	}

	waking := harness.Allowed(engine, opts.harness)
	if opts.dryRun && opts.wakeGiven {
		waking = opts.wake
	} else if opts.wakeGiven && waking && !opts.wake {
		a.note("Note: waking stays on for every checkout; `gh monitor setup %s --everywhere --wake=false` ends that.",
			opts.harness)
	}

	style := a.style()
	agent := fmt.Sprintf("%s in %s", engine.Agent.ID, engine.Repo()) + byOutput(style, ", from its next session", "")
	return a.print(formatFields(style, field{label: "Agent", value: agent}, wakingField(opts.harness, waking)))
}

// saveCheckoutChoices stores that sessions in this checkout work as an agent, and the choice of --wake.
func (a *app) saveCheckoutChoices(ctx context.Context, engine *cycle.Engine, opts setupOptions) error {
	checkout := workspace.Checkout(a.selector.Dir)
	err := errors.Join(harness.RecordSetup(ctx, engine, checkout), harness.ChooseAgent(ctx, engine, checkout))
	if err != nil || !opts.wakeGiven {
		return err
	}

	// Without --as, the choice also applies to the agents of the checkout's worktrees and of further sessions.
	if gitDir := harness.GitDir(checkout); gitDir != "" && a.selector.As == "" {
		err = harness.AllowIn(ctx, engine.Machine, gitDir, opts.harness, opts.wake)
		if engine.Agent.Derived() && opts.wake {
			return err
		}
	}
	return errors.Join(err, harness.Allow(ctx, engine, opts.harness, opts.wake))
}

// wakingField says whether serve may wake the harness's sessions.
func wakingField(name harness.Name, on bool) field {
	switch {
	case on:
		return field{label: "Waking", value: "on, while `gh monitor serve` runs"}
	case name == harness.Claude: // its hooks wake an idle session in any case
		return field{label: "Waking", value: "off for a session that has exited; --wake turns it on"}
	}
	return field{label: "Waking", value: "off; --wake turns it on"}
}

// disableDelivery undoes what setup stored, after the hooks are removed. It withdraws the permission to wake
// sessions, because without hooks nothing says whether they are open, and it ends the processes that wait for
// their events.
func (a *app) disableDelivery(ctx context.Context, opts setupOptions) error {
	if opts.dryRun {
		return nil
	}
	machine := a.space.Machine
	checkout := workspace.Checkout(a.selector.Dir)
	affected := func(session harness.Session) bool {
		return !opts.project || workspace.Checkout(session.Dir) == checkout
	}

	var err error
	for scope := range harness.LoadChoices(machine).Waking {
		if !opts.project || scope == harness.GitDir(checkout) {
			err = errors.Join(err, harness.AllowIn(ctx, machine, scope, opts.harness, false))
		}
	}
	if !opts.project {
		err = errors.Join(err, harness.ServeEverywhere(ctx, machine, opts.harness, false))
	}

	engines, _ := a.space.Engines()
	agentByDir := map[string]string{}
	for _, engine := range engines {
		agentByDir[engine.Agent.Dir()] = engine.Agent.ID
		if affected(harness.SessionOf(engine)) && harness.Allowed(engine, opts.harness) {
			err = errors.Join(err, harness.Allow(ctx, engine, opts.harness, false))
		}
	}
	for _, binding := range harness.Bindings(machine) {
		agentByDir[binding.AgentDir] = binding.Agent
	}

	for dir, id := range agentByDir {
		ended, endErr := harness.EndWaiter(ctx, machine, dir, func(session harness.Session) bool {
			return session.Harness == opts.harness && affected(session)
		})
		if ended {
			a.note("Stopped waiting for the events of %s, so its session will not be woken again.", id)
		}
		err = errors.Join(err, endErr)
	}
	return err
}
