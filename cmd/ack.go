package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

var ackCommand = command{
	name:      "ack",
	argsUsage: "{<event> | <url>}...",
	maxArgs:   unlimited,
	short:     "Record what was done about an event, without posting",
	long: `Record what the agent did about events, so that they leave "inbox --all". After
three fixes for one problem have failed, the next event about it says to stop and
ask the user.

Nothing is posted. Acknowledging a request therefore leaves its sender without an
answer, and needs a --note that says why.

--outcome escalated puts the event in the user's inbox. It stays there until it
is out of date or gets another outcome. With --user, clear the named entries from
that inbox, or all of them if none is named.`,
	examples: `$ gh monitor ack 3f9a2c1d7b40 --outcome fixed --note "Pinned the linter."
$ gh monitor ack --user`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		var opts ackOptions
		flags.StringVar(&opts.outcome, "outcome", "", "The `outcome`: fixed, escalated or acknowledged (the default)")
		flags.StringVar(&opts.note, "note", "", "Some `text` on what was tried or decided")
		flags.BoolVar(&opts.user, "user", false, "Clear entries from the user's inbox")
		return func(ctx context.Context, args []string) error { return a.ack(ctx, opts, args) }
	},
}

type ackOptions struct {
	outcome string
	note    string
	user    bool
}

func (a *app) ack(ctx context.Context, opts ackOptions, events []string) error {
	switch {
	case opts.user && (opts.outcome != "" || opts.note != ""):
		return errors.New("--user clears entries and records no outcome; leave out --outcome and --note")
	case opts.user:
		return a.clearUserInbox(ctx, events)
	case len(events) == 0:
		return errors.New("no event is named; `gh monitor inbox` lists their ids")
	}

	engine, err := a.space.Home(ctx, a.selector, workspace.Look, events[0])
	if err != nil {
		return err
	}
	if err := engine.Ack(ctx, events, opts.outcome, opts.note); err != nil {
		return err
	}
	a.confirm("Recorded; nothing was posted.")
	return nil
}

// clearUserInbox clears the named entries from the user's inbox, or all of them if there are no names.
func (a *app) clearUserInbox(ctx context.Context, names []string) error {
	var cleared []string
	var failures error
	err := a.forEachAgent(ctx, func(engine *cycle.Engine) error {
		found, err := engine.AckUser(ctx, names)
		cleared = append(cleared, found...)
		failures = errors.Join(failures, err) // returning it would make it a mere warning
		return nil
	})
	if err := errors.Join(err, failures); err != nil {
		return err
	}

	for _, name := range names {
		if !slices.Contains(cleared, name) {
			return fmt.Errorf("the user's inbox has no event %q; `gh monitor inbox --user` lists what it has", name)
		}
	}
	return nil
}
