package cmd

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/internal/listening"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/event"
)

// The descriptions of flags that several commands have.
const (
	sourceUsage = "The `forge` of a reference that names no host: github, gitea or bitbucket"
	notifyUsage = "Send the events to the agent's `parent` instead"
)

var watchCommand = command{
	name:      "watch",
	argsUsage: "[<reference>]",
	maxArgs:   unlimited,
	short:     "Watch a pull request or a CI run, or set a timer",
	long: `Watch a pull request, a CI run or the next run of a workflow, or set a timer, and
print the watch's id. Its events come through cycle. If what you wait for is already
true, it is reported at once. The watch ends after its first event, unless you give
--keep.

REFERENCES
  12, OWNER/REPO#12, a URL     A pull request
  OWNER/REPO:run/123, a URL    A run
  OWNER/REPO:ci.yml[@BRANCH]   The next run of a workflow
  WORKSPACE/REPO:pipelines[/NAME][@BRANCH]
                               The next run of a Bitbucket pipeline

EVENT TYPES
` + watchTypesHelp() + `

Without --on, a watch on a pull request reports finished checks, a conflict,
readiness to merge, change requests, new review threads, and the merge or close. It
also reports pr.blocked. That event and pr.pushed end a watch only if --on names
them.`,
	examples: `$ gh monitor watch 12
$ gh monitor watch 12 --on pr.ci.failed,pr.new.comment --keep --expires 3d
$ gh monitor watch OWNER/REPO:ci.yml@main --on ci.run.failed
$ gh monitor watch --in 20m --note "Look at the canary."`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		var opts workspace.WatchArgs
		flags.StringSliceVar(&opts.On, "on", nil, "Report only these event `types`; a type may end in *")
		flags.BoolVar(&opts.Keep, "keep", false, "Go on after the first event")
		flags.StringVar(&opts.Expires, "expires", "", "End after this `duration`, 30d at most (default 7d)")
		flags.StringVar(&opts.Notify, "notify", "", notifyUsage)
		flags.StringVar(&opts.Source, "source", "", sourceUsage)
		flags.StringVar(&opts.In, "in", "", "Set a timer for this `duration` from now")
		flags.StringVar(&opts.At, "at", "", "Set a timer for this `time`, which must have a UTC offset")
		flags.StringVar(&opts.Note, "note", "", "The `text` to deliver when the timer is due")
		flags.BoolVar(&opts.Wake, "wake", false, "Have serve start the agent when the timer is due")
		return func(ctx context.Context, args []string) error {
			opts.Ref = strings.Join(args, " ") // as in: watch in 20m
			return a.watch(ctx, opts)
		}
	},
}

// watchTypesHelp lists the event types that --on takes.
func watchTypesHelp() string {
	types := slices.Concat(event.Match("pr.*"), event.Match("ci.*"))
	return fill(event.Join(types, ", "), sectionIndent, render.Style{Width: helpWidth})
}

// watch starts a watch, a subscription or a timer, and prints its id.
func (a *app) watch(ctx context.Context, opts workspace.WatchArgs) error {
	engine, request, err := a.space.Wish(ctx, a.selector, opts)
	if err != nil {
		return err
	}

	// This comes first, because the subscription's own read would look like a loop that is running cycles.
	var noDelivery string
	if opts.Subscribe && !request.ForParent {
		noDelivery = listening.NoDeliveryNote(ctx, a.space, engine, a.selector)
	}

	created, err := engine.Watch(ctx, request)
	if err != nil {
		return err
	}

	var hasEnded bool
	if a.terminal.IsTerminalOutput() {
		hasEnded = a.confirmWatch(engine, request, created.ID)
	}
	for _, note := range created.Notes {
		a.note("Note: %s", note)
	}
	if noDelivery != "" {
		a.note("Note: %s", noDelivery)
	}

	switch {
	case hasEnded:
		a.confirm("`gh monitor cycle` prints anything new that it found. Its id was:")
	case noDelivery != "": // that note has said how to get the events
		a.confirm("Its id, for `gh monitor unwatch`:")
	default:
		a.confirm("Its events come through `gh monitor cycle`. Its id, for `gh monitor unwatch`:")
	}
	return a.printCreated(created.ID)
}
