package cmd

import (
	"context"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
)

var subscribeCommand = command{
	name:      "subscribe",
	argsUsage: "[<number> | <url>]",
	maxArgs:   1,
	short:     "Follow a pull request until it is merged or closed",
	long: `Follow a pull request until it is merged or closed, and print the subscription's
id. Without an argument, it is the current branch's pull request. Subscribing again
changes nothing. You get a note if nothing is set up to deliver the events.

The notify_* settings choose what is reported. Comments and approvals from before
the subscription are not, but a note counts the review threads that are open.
Noise, such as a comment by a login in quiet_authors, is delivered with the next
event, and never wakes the agent by itself.`,
	examples: `$ gh monitor subscribe
$ gh monitor subscribe 12`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		opts := workspace.WatchArgs{Subscribe: true}
		flags.StringVar(&opts.Source, "source", "", sourceUsage)
		flags.StringVar(&opts.Notify, "notify", "", notifyUsage)
		return func(ctx context.Context, args []string) error {
			opts.Ref = optionalArg(args, 0)
			return a.watch(ctx, opts)
		}
	},
}
