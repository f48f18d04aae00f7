package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

var logCommand = command{
	name:      "log",
	argsUsage: "[<event> | <url>]...",
	maxArgs:   unlimited,
	short:     "Show past events",
	long: `Show the agent's events, oldest first, with what became of each. They are a table
on a terminal and JSON Lines when piped. Without --json, --jq filters each line.

Name events to see them in full, from whichever agent's log has them. As text, that
is all that the web page shows, with nothing folded. As JSON, it is the forge's
exact text.`,
	examples: `$ gh monitor log --limit 20
$ gh monitor log --type 'pr.ci.*' --item 12 --since 3d
$ gh monitor log --sent --item 12
$ gh monitor log 3f9a2c1d7b40 --format text
$ gh monitor log --from reviewer --json id,body,outcome`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		var opts logOptions
		flags.StringSliceVar(&opts.types, "type", nil, "Only events of these `types`; a type may end in *")
		flags.StringVar(&opts.item, "item", "", "Only events on this pull request or issue `number`")
		flags.StringVar(&opts.from, "from", "", "Only messages from the agent with this `id`")
		flags.StringVar(&opts.since, "since", "", "Only events in the last `duration`, or after a time")
		flags.BoolVar(&opts.sent, "sent", false, "Add the messages that the agent posted with this tool, flagged sent")
		flags.IntVarP(&opts.limit, "limit", "L", 0, "Only the last `n` events")
		flags.StringVar(&opts.format, "format", "", "Print whole events in this `format`, as cycle does")
		opts.export = newExporter[cycle.Entry](a, flags)
		opts.export.jqWithoutJSON = true
		return func(ctx context.Context, args []string) error { return a.log(ctx, opts, args) }
	},
}

type logOptions struct {
	types  []string
	item   string
	from   string
	since  string
	sent   bool
	limit  int
	format string
	export *exporter[cycle.Entry]
}

// log prints the events that match the flags. names are the ids or URLs of the events to show in full, if any.
func (a *app) log(ctx context.Context, opts logOptions, names []string) error {
	if opts.limit < 0 {
		return fmt.Errorf("%d is not a limit; give --limit a number such as 20", opts.limit)
	}
	filter, err := newLogFilter(opts, names)
	if err := errors.Join(err, opts.export.validate()); err != nil {
		return err
	}

	entries, err := a.readLog(ctx, filter)
	if err != nil {
		return err
	}
	if opts.limit > 0 {
		entries = entries[max(0, len(entries)-opts.limit):]
	}

	switch {
	case opts.export.enabled():
		return opts.export.printList(entries)
	case opts.export.jq != "":
		return printJSONLines(a, entries, opts.export.jq)
	case opts.format == "" && len(entries) == 0:
		a.confirm("The log has no such events.")
		return nil
	case opts.format == "" && len(names) == 0 && a.terminal.IsTerminalOutput():
		return a.printEntryTable(entries)
	}
	style := a.style()
	style.Whole = len(names) > 0
	return a.printEntries(opts.format, entries, style)
}

// readLog returns the matching entries of the agent's log. If named events are not there and --as is not given,
// it looks in every agent's log, because a shortened event points to this command by its id alone.
func (a *app) readLog(ctx context.Context, filter logFilter) (entries []cycle.Entry, err error) {
	collect := func(engine *cycle.Engine) error {
		found, err := engine.LogWithSent(filter.matches)
		entries = append(entries, found...)
		return err
	}

	engine, err := a.selectAgent(ctx, workspace.Look)
	if err == nil {
		err = collect(engine)
	}
	if len(entries) == 0 && len(filter.names) > 0 && a.selector.As == "" {
		searchErr := a.forEachAgent(ctx, collect)
		if len(entries) > 0 {
			err = searchErr
		}
	}
	if err != nil {
		return nil, err
	}

	for _, name := range filter.names {
		if !slices.ContainsFunc(entries, func(entry cycle.Entry) bool { return workspace.Names(name, entry.Event) }) {
			return nil, fmt.Errorf("the log has no event %q; `gh monitor log` lists them", name)
		}
	}
	return entries, nil
}

// logFilter chooses the events that log shows. An empty field matches every event.
type logFilter struct {
	names []string
	types []event.Type
	item  ref.Ref
	from  string
	since time.Time
	// withSent adds the agent's own messages.
	withSent bool
}

func newLogFilter(opts logOptions, names []string) (filter logFilter, err error) {
	filter = logFilter{names: names, from: opts.from, withSent: opts.sent}
	filter.types, err = parseEventTypes(opts.types)
	if err != nil {
		return filter, err
	}
	if opts.item != "" {
		filter.item, err = ref.ParseItem(opts.item)
		if err != nil {
			return filter, err
		}
	}
	if opts.since != "" {
		filter.since, err = parseSince(opts.since)
	}
	return filter, err
}

func (f logFilter) matches(e event.Event) bool {
	hasType := len(f.types) == 0 || slices.Contains(f.types, e.Type)
	onItem := f.item.Number == 0 || f.item.Number == e.Number
	inRepo := f.item.Repo.Name == "" || strings.HasSuffix(strings.ToLower(e.Repo), "/"+strings.ToLower(f.item.Repo.Path()))
	fromSender := f.from == "" || sameSender(f.from, e.From)
	return f.matchesName(e) && hasType && onItem && inRepo && fromSender && !e.Time.Before(f.since)
}

// matchesName reports whether an event is among those named, if any are. Without --sent, one of the agent's
// own messages matches only its id, which is what a shortened message points to.
func (f logFilter) matchesName(e event.Event) bool {
	if e.Has(event.FlagSent) && !f.withSent {
		return slices.ContainsFunc(f.names, func(name string) bool { return strings.EqualFold(name, e.ID) })
	}
	return len(f.names) == 0 || slices.ContainsFunc(f.names, func(name string) bool { return workspace.Names(name, e) })
}

// sameSender compares the ids of agents or people, with or without an @.
func sameSender(a, b string) bool {
	return strings.EqualFold(strings.TrimPrefix(a, "@"), strings.TrimPrefix(b, "@"))
}

// parseEventTypes returns the types that the patterns match. A pattern may leave out "message.".
func parseEventTypes(patterns []string) (types []event.Type, err error) {
	for _, pattern := range patterns {
		matched := slices.Concat(event.Match(pattern), event.Match("message."+pattern))
		if len(matched) == 0 {
			known := strings.Fields(event.Join(event.Types, " "))
			return nil, fmt.Errorf("%q is not a type of event%s; choose from %s",
				pattern, ref.Suggest(pattern, known), strings.Join(known, ", "))
		}
		types = append(types, matched...)
	}
	return types, nil
}

// parseSince reads a time, or a duration that counts back from now.
func parseSince(text string) (time.Time, error) {
	now := time.Now()
	if at, err := ref.ParseTime(text, now); err == nil {
		return at, nil
	}
	ago, err := ref.ParseDuration(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--since: %w, or a time such as %s", err, now.Add(-ref.Day).Format(time.RFC3339))
	}
	return now.Add(-ago), nil
}
