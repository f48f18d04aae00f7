package cmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/ref"
)

// forever is the value of a --wait that has no duration.
const forever = "forever"

var cycleCommand = command{
	name:    "cycle",
	maxArgs: 1,
	short:   "Check the forge and print what is new",
	long: `Check the forge, record what is new, and print each event once. Messages to the
agent get a 👀 reaction. If nothing is new, nothing is printed.

Events are readable text on a terminal and JSON Lines when piped. If part of the
forge could not be read, cycle prints what it got, names the rest and exits 1. An
event that --jq filters out still counts as delivered, and stays in the log.

A plain cycle reads everything once. --wait and --follow keep polling, which for
messages is every one to two minutes (the interval setting). Finished checks are
reported once they have not changed for 10s (the settle setting), so that takes
one more poll.

After a restart, --resume first repeats the events that still need the agent,
flagged replay: unanswered requests, and the failures, reviews, comments and
responses that nobody has dealt with. With no saved state, as in a CI job, it
finds the unanswered requests on the forge. That includes requests older than the
since setting, if their issue or pull request has the label agent/awaiting-reply.`,
	examples: `$ gh monitor cycle
$ gh monitor cycle --resume
$ gh monitor cycle --wait=10m --exit-status
$ gh monitor cycle --follow --format line
$ gh monitor cycle --jq '[.id, .type, .body] | @tsv'`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		var opts cycleOptions
		flags.StringVar(&opts.wait, "wait", "", "Wait until there is an event, for this `duration` at most")
		flags.Lookup("wait").NoOptDefVal = forever
		flags.BoolVar(&opts.follow, "follow", false, "Keep printing events as they come")
		flags.BoolVar(&opts.resume, "resume", false, "First repeat the events that still need the agent")
		flags.StringVar(&opts.format, "format", "",
			"Print in this `format`: jsonl, text, line, pr-activity, advisory or notice")
		flags.StringVarP(&opts.jq, "jq", "q", "", "Filter each event with a jq `expression`")
		flags.BoolVar(&opts.exitStatus, "exit-status", false, "Exit 8 if there was no event")

		return func(ctx context.Context, args []string) error {
			if len(args) > 0 {
				if opts.wait != forever {
					return fmt.Errorf("unexpected argument %q; "+
						"cycle reads everything, and `gh monitor watch` adds to what it reads", args[0])
				}
				opts.wait = args[0] // typed as "--wait 10m", without the =
			}
			return a.cycle(ctx, opts)
		}
	},
}

type cycleOptions struct {
	wait       string
	follow     bool
	resume     bool
	format     string
	jq         string
	exitStatus bool
}

// keepsPolling reports whether the command waits for events, and does not just read once.
func (opts cycleOptions) keepsPolling() bool { return opts.wait != "" || opts.follow }

func (a *app) cycle(ctx context.Context, opts cycleOptions) error {
	printEvents, err := a.eventPrinter(opts.format, opts.jq)
	if err != nil {
		return err
	}
	waiting := cycle.Waiting{Delivery: cycle.Delivery{Hand: printEvents, Resume: opts.resume}, Follow: opts.follow}
	if opts.wait != "" && opts.wait != forever {
		limit, err := ref.ParseDuration(opts.wait)
		if err != nil {
			return fmt.Errorf("--wait: %w", err)
		}
		waiting.Until = time.Now().Add(limit)
	}
	engine, err := a.selectAgent(ctx, workspace.Act)
	if err != nil {
		return err
	}

	var report cycle.Report
	if opts.keepsPolling() {
		waiting.Reload = func() (*cycle.Engine, error) { return a.space.Reload(engine) }
		waitCtx, cancel := untilOrphaned(ctx)
		defer cancel()
		report, err = engine.Wait(waitCtx, waiting)
	} else {
		report, err = engine.Cycle(ctx, cycle.All, waiting.Delivery)
		if report.Unread != nil && ctx.Err() == nil {
			a.printError("", report.Unread)
		}
	}

	if report.Ended != "" {
		a.note("%s", report.Ended)
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return opts.exitCode(report)
}

// exitCode returns the exit code for a cycle that ran to its end, or nil for success.
func (opts cycleOptions) exitCode(report cycle.Report) error {
	switch {
	case report.Ended != "" && report.Delivered == 0 && opts.keepsPolling():
		return exitFailure // the agent has stopped, so a shell loop around the wait would spin
	case report.Unread != nil:
		return exitCodeFor(report.Unread)
	case opts.exitStatus && report.Delivered == 0:
		return exitPending
	}
	return nil
}
