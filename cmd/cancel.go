package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
)

var cancelCommand = command{
	name:      "cancel",
	argsUsage: "{<event> | <url>}",
	minArgs:   1,
	maxArgs:   1,
	short:     "Withdraw or reassign a request",
	long: `Withdraw a request or handoff that this agent sent, and print the URL of the
comment that says so. The recipient gets a message.withdrawn event, and any claim
on the request stops counting. Name the request by its URL, or by an event about
it, such as request.overdue.

--reassign then sends the same text to another recipient, and prints that URL
last. It is safe to run cancel again: it posts only the comments that are missing.`,
	examples: `$ gh monitor cancel https://github.com/acme/app/pull/12#issuecomment-345
$ gh monitor cancel 3f9a2c1d7b40 --reassign tester
$ gh monitor cancel 3f9a2c1d7b40 --reassign any`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		reassign := flags.String("reassign", "", "Send the same text to the agent with this `id`, to any, or to @LOGIN")
		force := flags.Bool("force", false, "Reassign to an id that is not on the roster")

		return func(ctx context.Context, args []string) error {
			cancellation := cycle.Cancellation{Event: args[0], Force: *force, Report: a.printCreated}
			if flags.Changed("reassign") {
				recipient, err := agentmsg.ParseAddressee(*reassign)
				if err != nil {
					return fmt.Errorf("--reassign: %w", err)
				}
				cancellation.Reassign = recipient
			}

			engine, err := a.space.Home(ctx, a.selector, workspace.Speak, args[0])
			if err != nil {
				return err
			}
			_, err = engine.Cancel(ctx, cancellation)
			return err
		}
	},
}
