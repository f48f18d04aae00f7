package cmd

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/setup"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

var setupCommand = command{
	name:      "setup",
	argsUsage: "{claude | codex | gemini | opencode}",
	minArgs:   1,
	maxArgs:   1,
	short:     "Connect a harness, so that events reach its sessions",
	long: `Connect a harness (Claude Code, Codex, Gemini CLI or OpenCode), so that events reach
its sessions by themselves. This installs hooks, the MCP server and a skill.
Everything else in the harness's settings stays as it is, and running setup again is
safe.

It writes your personal settings. They take effect in every checkout in which you
have run init or setup, and in its linked worktrees. With --everywhere, which you
can run from any directory, they take effect in every checkout on a forge that you
are logged in to. A session in a checkout with no agent gets one of its own.

serve can wake a session when it has events. That costs model turns, so it is off
until you give --wake.

--allow adds permission rules, so that an unattended agent can read its inbox and
conversations, ack and reply. It adds none for config, trust, setup or webhook.`,
	examples: `$ gh monitor setup claude --everywhere
$ gh monitor setup claude --allow
$ gh monitor setup codex --wake --as builder
$ gh monitor setup gemini --remove --dry-run`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		var opts setupOptions
		flags.BoolVar(&opts.dryRun, "dry-run", false, "Say what would change, and change nothing")
		flags.BoolVar(&opts.remove, "remove", false, "Remove what setup installed")
		flags.BoolVar(&opts.everywhere, "everywhere", false, "Deliver events in every checkout; --everywhere=false undoes it")
		flags.BoolVar(&opts.project, "project", false, "Write the checkout's shared settings, not your personal ones")
		flags.BoolVar(&opts.allow, "allow", false, "Let an agent read, ack and reply without asking")
		flags.BoolVar(&opts.wake, "wake", false, "Let serve wake this agent; --wake=false undoes it")
		return func(ctx context.Context, args []string) (err error) {
			opts.harness, err = harness.ParseName(args[0])
			if err != nil {
				return err
			}
			opts.wakeGiven = flags.Changed("wake")
			opts.everywhereGiven = flags.Changed("everywhere")
			if err := opts.validate(); err != nil {
				return err
			}
			return a.setup(ctx, opts)
		}
	},
}

type setupOptions struct {
	harness harness.Name
	dryRun  bool
	remove  bool
	project bool
	allow   bool
	// --wake and --everywhere change nothing unless they are given, since =false turns them off.
	wake, wakeGiven             bool
	everywhere, everywhereGiven bool
}

// validate rejects flags that contradict each other.
func (opts setupOptions) validate() error {
	switch {
	case opts.wake && opts.remove:
		return errors.New("--remove also ends waking; leave out --wake")
	case opts.allow && opts.remove:
		return errors.New("--remove also takes out the permission rules; leave out --allow")
	case opts.everywhere && opts.project:
		return errors.New("a checkout's shared settings apply only to that checkout; use either --everywhere or --project")
	}
	return nil
}

func (a *app) setup(ctx context.Context, opts setupOptions) error {
	wiring := a.wiring(opts)
	changes, err := wiring.Plan()
	if err != nil {
		return err
	}
	if opts.remove {
		err := a.applyChanges(changes, opts.dryRun)
		return errors.Join(err, a.disableDelivery(ctx, opts))
	}

	// --everywhere needs no agent, and treats this checkout like any other, unless a flag selects one.
	hasSelector := a.selector.As != "" || a.selector.Repo != "" || a.selector.Login != ""
	var engine *cycle.Engine
	var agentErr error
	if !opts.everywhereGiven || hasSelector {
		need := workspace.Keep
		if opts.dryRun {
			need = workspace.Look
		}
		engine, agentErr = a.space.AgentForSetup(ctx, a.selector, need)
	}
	if errors.Is(agentErr, workspace.ErrNoRepository) && opts.everywhere && a.selector.Login != "" {
		return errors.New("--login is for one repository; leave it out, " +
			"and choose a login for all with `tea logins default NAME`")
	}
	if agentErr != nil && (opts.wakeGiven || hasSelector) {
		return agentErr
	}

	if err := a.applyChanges(changes, opts.dryRun); err != nil {
		return err
	}
	a.noteCaveats(wiring)
	if agentErr != nil {
		a.note("Note: no agent is served here yet: %v.", agentErr)
		engine = nil
	}

	everywhereErr := a.applyEverywhere(ctx, opts)
	checkoutErr := a.enableCheckout(ctx, engine, opts)
	if err := errors.Join(everywhereErr, checkoutErr); err != nil || opts.dryRun {
		return err
	}
	return a.printSetupSummary(ctx, opts, engine != nil)
}

// wiring describes what setup installs in the harness's settings.
func (a *app) wiring(opts setupOptions) setup.Wiring {
	wiring := setup.Wiring{
		Harness: opts.harness, Program: workspace.Executable(), Extension: setup.IsExtension(),
		Remove: opts.remove, Allow: opts.allow,
	}
	if opts.project {
		// A path on this machine would mean nothing to the others who use the checkout.
		wiring.Program = "gh-monitor"
		wiring.Project = workspace.Checkout(a.selector.Dir)
	}
	return wiring
}

// noteCaveats says what the user must still do before the written files take effect.
func (a *app) noteCaveats(wiring setup.Wiring) {
	_, notOnPath := exec.LookPath(wiring.Program)
	if notOnPath != nil && wiring.Project != "" && !wiring.Extension {
		a.note("Note: shared settings run gh-monitor by name; install it as a gh extension, or put %s on PATH.",
			workspace.Executable())
	}
	if wiring.Allow && !wiring.HasRules() {
		a.note("Note: %s reads no permission rules from a project, so none were added; use --allow without --project.",
			wiring.Harness)
	}
	if wiring.Harness == harness.Codex {
		a.note("Note: Codex skips new hooks until you trust them; start codex and open /hooks.")
	}
}

// pastTense has the word for each action on a file once it is done.
var pastTense = map[string]string{"create": "Created", "update": "Updated", "delete": "Deleted", "keep": "Unchanged"}

// applyChanges writes the harness's files, unless this is a dry run, and prints a line for each.
func (a *app) applyChanges(changes []setup.Change, dryRun bool) error {
	for _, change := range changes {
		verb := "Would " + change.Action()
		if !dryRun {
			if err := change.Apply(); err != nil {
				return err
			}
			verb = pastTense[change.Action()]
		}

		line := fmt.Sprintf("%s %s (%s)", verb, render.Clean(change.Path), change.Holds)
		if err := a.print(a.style().Wrap(line, hangingIndent) + "\n"); err != nil {
			return err
		}
	}
	return nil
}
