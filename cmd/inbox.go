package cmd

import (
	"context"
	"time"

	ghtext "github.com/cli/go-gh/v2/pkg/text"
	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

var inboxCommand = command{
	name:  "inbox",
	short: "List the requests to answer and the undelivered events",
	long: `List the requests that the agent has not answered, and the events that have not
been delivered to it. This reads only the local log, and changes nothing. --all
adds the failures, reviews, comments and responses that were delivered but that
nobody has dealt with.

With --user, list what waits for you, from all agents: declined requests,
escalations, conflicts, blocked agents, work that an agent has left for too long,
and messages from untrusted senders, with their text. Answer an entry with
"reply --user", or clear it with "ack --user".

If an agent's worktree is gone, --user reads the forge for it one last time,
archives it, and lists what it was still following.`,
	examples: `$ gh monitor inbox
$ gh monitor inbox --all --format text
$ gh monitor inbox --user
$ gh monitor inbox --json id,from,body`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		var opts inboxOptions
		flags.BoolVar(&opts.user, "user", false, "List what waits for you, not for the agent")
		flags.BoolVar(&opts.all, "all", false, "Add delivered events that still need the agent")
		flags.StringVar(&opts.format, "format", "", "Print whole events in this `format`, as cycle does")
		opts.export = newExporter[cycle.Entry](a, flags)

		return func(ctx context.Context, _ []string) error {
			if err := opts.export.validate(); err != nil {
				return err
			}
			if opts.user {
				return a.showUserInbox(ctx, opts)
			}
			return a.showAgentInbox(ctx, opts)
		}
	},
}

type inboxOptions struct {
	user   bool
	all    bool
	format string
	export *exporter[cycle.Entry]
}

// showAgentInbox prints the agent's inbox, and says how many more entries --all would add.
func (a *app) showAgentInbox(ctx context.Context, opts inboxOptions) error {
	engine, err := a.selectAgent(ctx, workspace.Look)
	if err != nil {
		return err
	}
	entries, unlisted, err := engine.ListInbox(opts.all)
	if err != nil {
		return err
	}
	if err := a.printInbox(entries, unlisted, opts); err != nil {
		return err
	}

	if unlisted > 0 {
		a.note("Not listed: %s that nobody has dealt with; see `%s`",
			ghtext.Pluralize(unlisted, "delivered event"), engine.Command(engine.Agent, "inbox", "--all"))
	}
	return nil
}

// showUserInbox prints what waits for the user, from all agents.
func (a *app) showUserInbox(ctx context.Context, opts inboxOptions) error {
	engines, err := a.allAgents(ctx)
	if err != nil {
		return err
	}
	entries, failures := workspace.UserInbox(engines)
	for _, err := range failures {
		a.warn(err)
	}
	return a.printInbox(entries, 0, opts)
}

// printInbox prints entries as the flags ask. unlisted is the number of entries that --all would add.
func (a *app) printInbox(entries []cycle.Entry, unlisted int, opts inboxOptions) error {
	switch {
	case opts.export.enabled():
		return opts.export.printList(entries)
	case opts.format != "":
		return a.printEntries(opts.format, entries, a.style())
	case len(entries) > 0 && opts.user && a.terminal.IsTerminalOutput():
		return a.printEntriesWithAge(entries)
	case len(entries) > 0:
		return a.printEntryTable(entries)
	case unlisted == 0:
		a.confirm("The inbox is empty. `gh monitor log` has past events.")
	}
	return nil
}

// printEntriesWithAge prints each entry whole and with its age, with a blank line between entries.
func (a *app) printEntriesWithAge(entries []cycle.Entry) error {
	for i, entry := range entries {
		if i > 0 {
			if err := a.print("\n"); err != nil {
				return err
			}
		}

		entry.Summary += ", " + timeAgo(entry.Time, time.Minute)
		if err := a.printEntries(string(render.Text), []cycle.Entry{entry}, a.style()); err != nil {
			return err
		}
	}
	return nil
}
