package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cycle/ref"
)

// dispatch parses the command line, and runs the command or prints its help.
func (a *app) dispatch(ctx context.Context, args []string) error {
	name, args := splitCommand(args)
	if name == "help" {
		name, _ = splitCommand(args)
		args = []string{"--help"}
	}
	if name == "version" || name == "" && slices.Contains(args, "--version") {
		return a.print("gh-monitor " + a.version + "\n")
	}
	if name == "" {
		return a.runRoot(args)
	}

	c, err := findCommand(name)
	if err != nil {
		return err
	}
	own, all, run := a.defineFlags(c)
	err = all.Parse(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return a.print(c.help(own, a.sharedFlags(), a.helpStyle()))
	case err != nil:
		return c.flagError(all, err)
	case all.NArg() < c.minArgs:
		return c.usageError("an argument is missing")
	case c.maxArgs != unlimited && all.NArg() > c.maxArgs:
		return c.unexpectedArgument(all.Arg(c.maxArgs))
	}

	// A flag that is empty because a shell variable is unset must not select another agent or repository.
	for _, name := range []string{"as", "repo"} {
		if flag := all.Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return run(ctx, all.Args())
}

// runRoot handles a command line that names no command, by printing the main help page.
func (a *app) runRoot(args []string) error {
	root := command{define: func(*app, *pflag.FlagSet) runFunc { return nil }}
	_, flags, _ := a.defineFlags(root)
	if err := flags.Parse(args); err != nil && !errors.Is(err, pflag.ErrHelp) {
		return root.flagError(flags, err)
	}
	return a.print(rootHelp(a.sharedFlags(), a.helpStyle()))
}

// splitCommand separates the command's name from the other arguments. Shared flags may stand before the name.
func splitCommand(args []string) (name string, rest []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains([]string{"-R", "--repo", "--as", "--login"}, arg):
			i++ // skip the flag's value
		case !strings.HasPrefix(arg, "-"):
			return arg, slices.Concat(args[:i], args[i+1:])
		}
	}
	return "", args
}

// defineFlags returns a command's own flags, those together with the shared flags, and the function that runs it.
func (a *app) defineFlags(c command) (own, all *pflag.FlagSet, run runFunc) {
	own = pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	run = c.define(a, own)

	all = pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	all.AddFlagSet(own)
	all.AddFlagSet(a.sharedFlags())
	all.SetOutput(io.Discard)
	all.Usage = func() {}
	return own, all, run
}

// sharedFlags returns the flags that every command takes.
func (a *app) sharedFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVarP(&a.selector.Repo, "repo", "R", "", "Select a repository, as `[HOST/]OWNER/REPO`")
	flags.StringVar(&a.selector.As, "as", "", "Act as the agent with this `id`")
	flags.StringVar(&a.selector.Login, "login", "", "Reach Forgejo or Gitea with this tea `login`")
	return flags
}

// flagError adds a next step to an error from parsing the flags.
func (c command) flagError(flags *pflag.FlagSet, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		names := []string{"--help", "--version"}
		flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		return c.usageError(err.Error() + ref.Suggest("--"+unknown.GetSpecifiedName(), names))
	}
	if noValue, ok := errors.AsType[*pflag.ValueRequiredError](err); ok && noValue.GetSpecifiedName() == "json" {
		fields := noValue.GetFlag().Annotations[fieldsAnnotation]
		return fieldsError("--json needs one or more fields, separated by commas", fields)
	}
	return c.usageError(err.Error())
}
