package cmd

import (
	"context"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
)

var unwatchCommand = command{
	name:      "unwatch",
	alias:     "unsubscribe",
	argsUsage: "[<id> | <reference>]",
	maxArgs:   1,
	short:     "End a watch, subscription or timer",
	long: `End the watch, subscription or timer that has this id. Given a pull request or a
run, end every watch, subscription and link on it. Without an argument, that is the
current branch's pull request.`,
	examples: `$ gh monitor unwatch wk3f9a2c
$ gh monitor unsubscribe 12`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		source := flags.String("source", "", sourceUsage)
		return func(ctx context.Context, args []string) error {
			ended, err := a.space.Unwatch(ctx, a.selector, optionalArg(args, 0), *source)
			if err != nil {
				return err
			}
			a.confirm("Ended %s.", render.JoinWords(ended, "and"))
			return nil
		}
	},
}
