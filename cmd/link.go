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
	name:      "link",
	argsUsage: "{<number> | <url>} --role <role>",
	minArgs:   1,
	maxArgs:   1,
	short:     "Record the agent's role on a pull request, for automatic feedback",
	long: `Record the agent's role on a pull request. The role decides which agent gets
automatic feedback: failed checks, conflicts, change requests and review threads.
Of several agents, it goes to the one with the strongest role: started-from, then
created, then working-on. An agent that is reviewing never gets it.

Feedback is off until the feedback setting is true. The pull request of the
checkout's branch counts as working-on without a link.`,
	examples: `$ gh monitor link 12 --role created`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		role := flags.String("role", "", "The `role`: started-from, created, working-on or reviewing")
		source := flags.String("source", "", sourceUsage)
		return func(ctx context.Context, args []string) error { return a.link(ctx, args[0], *role, *source) }
	},
}

func (a *app) link(ctx context.Context, pull, roleName, source string) error {
	if roleName == "" {
		return errors.New("the role is missing; add --role started-from, created, working-on or reviewing")
	}
	role, err := watch.ParseRole(roleName)
	if err != nil {
		return err
	}
	engine, subject, err := a.space.Subject(ctx, a.selector, workspace.Act, pull, source)
	if err != nil {
		return err
	}
	if subject.IsRun() {
		return fmt.Errorf("%s is not a pull request; follow a run with `gh monitor watch`", subject)
	}

	if err := engine.Link(ctx, subject, role); err != nil {
		return err
	}
	a.confirm("Linked %s to %s#%d as %s.", engine.Agent.ID, subject.Repo.Path(), subject.Number, role)
	if !engine.Profile.Feedback && role != watch.Reviewing {
		a.note("Note: feedback is off; turn it on with `gh monitor config set feedback true`.")
	}
	return nil
}
