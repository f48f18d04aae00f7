package cmd

import (
	"context"
	"strings"

	"github.com/spf13/pflag"
)

var unwatchCommand = command{
	name: "unwatch", alias: "unsubscribe", operands: "[<id> | <reference>]", most: 1,
	short: "End a watch or subscription",
	long: `End the watch with that id, or every watch, subscription and link on that pull
request or run. Without an argument, it is the current branch's pull request.`,
	examples: `$ gh monitor unwatch wk3f9a2c
$ gh monitor unsubscribe 12`,
	define: func(a *app, flags *pflag.FlagSet) runner {
		source := flags.String("source", "", sourceUsage)
		return func(ctx context.Context, args []string) error {
			ended, err := a.space.Unwatch(ctx, a.selector, operand(args, 0), *source)
			if err == nil {
				a.confirm("Ended %s.", strings.Join(ended, ", "))
			}
			return err
		}
	},
}
