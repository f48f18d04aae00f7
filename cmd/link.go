package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/watch"
)

var linkCommand = command{
	name: "link", operands: "{<number> | <url>} --role <role>", least: 1, most: 1,
	short: "Say how the agent holds a pull request",
	long: `Say how the agent holds a pull request, for automatic feedback. Of the agents
that hold one, the strongest role is told: started-from, then created, then
working-on. An agent that is reviewing is never told.

Feedback is off until the feedback setting is true. The pull request of the
checkout's branch counts as working-on without a link.`,
	examples: `$ gh monitor link 12 --role created`,
	define: func(a *app, flags *pflag.FlagSet) runner {
		name := flags.String("role", "", "The `role`: started-from, created, working-on or reviewing")
		source := flags.String("source", "", sourceUsage)
		return func(ctx context.Context, args []string) error {
			if *name == "" {
				return errors.New("the role is missing; add --role started-from, created, working-on or reviewing")
			}
			role, err := watch.ParseRole(*name)
			if err != nil {
				return err
			}
			e, subject, err := a.space.Subject(ctx, a.selector, workspace.Act, args[0], *source)
			if err != nil {
				return err
			}
			if subject.IsRun() {
				return fmt.Errorf("%s is not a pull request; follow a run with `gh monitor watch`", subject)
			}
			if err = e.Link(ctx, subject, role); err == nil && !e.Profile.Feedback && role != watch.Reviewing {
				a.note("Note: feedback is off; turn it on with `gh monitor config set feedback true`.")
			}
			return err
		}
	},
}
