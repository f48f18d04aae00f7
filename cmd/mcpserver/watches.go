package mcpserver

import (
	"context"

	"gh-monitor/cmd/internal/listening"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
)

func (s *server) addWatchTools() {
	addTool(s, "watch", usesForge, `Be notified once about a PR, CI run or workflow (ref), or set a timer.`, (*call).watch)
	addTool(s, "subscribe", usesForge,
		`Follow a PR's checks, comments, reviews and conflicts until it closes.`, (*call).subscribe)
	// Without a ref, unwatch asks the forge for the branch's pull request.
	addTool(s, "unwatch", usesForge, `End watches, subscriptions or timers.`, (*call).unwatch)
	addTool(s, "list_watches", readsLog, `List your watches, subscriptions and timers.`, (*call).listWatches)
}

type sourceArgs struct {
	Source string `json:"source,omitempty" jsonschema:"Forge of ref" enum:"github gitea forgejo bitbucket"`
	agentArgs
}

type notifyArgs struct {
	Notify string `json:"notify,omitempty" jsonschema:"Who is told" enum:"self parent"`
	sourceArgs
}

type watchArgs struct {
	Ref     string   `json:"ref,omitempty" jsonschema:"12, URL, O/R#12, O/R:run/123, O/R:ci.yml[@BRANCH], O/R:pipelines"`
	On      []string `json:"on,omitempty" jsonschema:"Types, e.g. pr.ci.failed, pr.merged, ci.*"`
	Keep    bool     `json:"keep,omitempty" jsonschema:"Not just once"`
	Expires string   `json:"expires,omitempty" jsonschema:"Default 7d"`
	In      string   `json:"in,omitempty" jsonschema:"Timer, e.g. 20m"`
	At      string   `json:"at,omitempty" jsonschema:"Timer, RFC 3339"`
	Note    string   `json:"note,omitempty" jsonschema:"Timer's text"`
	Wake    bool     `json:"wake,omitempty" jsonschema:"Timer restarts you"`
	notifyArgs
}

type watchResult struct {
	cycle.Watched
	withWarnings
}

func (c *call) watch(ctx context.Context, args watchArgs) (watchResult, error) {
	return c.addWatch(ctx, workspace.WatchArgs{
		Ref:     args.Ref,
		Source:  args.Source,
		On:      args.On,
		Keep:    args.Keep,
		Expires: args.Expires,
		Notify:  args.Notify,
		In:      args.In,
		At:      args.At,
		Note:    args.Note,
		Wake:    args.Wake,
	})
}

type subscribeArgs struct {
	Ref string `json:"ref,omitempty" jsonschema:"Number or URL; default: branch's PR"`
	notifyArgs
}

func (c *call) subscribe(ctx context.Context, a subscribeArgs) (watchResult, error) {
	return c.addWatch(ctx, workspace.WatchArgs{Subscribe: true, Ref: a.Ref, Source: a.Source, Notify: a.Notify})
}

// addWatch records a watch, a subscription or a timer. For a subscription it adds a note if nothing on this
// machine would deliver its events.
func (c *call) addWatch(ctx context.Context, args workspace.WatchArgs) (out watchResult, err error) {
	e, request, err := c.workspace.Wish(ctx, c.selector, args)
	if err != nil {
		return out, err
	}

	var notListening string
	if args.Subscribe && !request.ForParent {
		notListening = listening.NoDeliveryNote(ctx, c.workspace, e, c.selector)
	}
	out.Watched, err = e.Watch(ctx, request)
	if notListening != "" {
		out.Notes = append(out.Notes, notListening)
	}
	return out, err
}

type unwatchArgs struct {
	Ref string `json:"ref,omitempty" jsonschema:"Watch id, PR or run; default: branch's PR"`
	sourceArgs
}

type unwatchResult struct {
	Ended []string `json:"ended"`
	withWarnings
}

func (c *call) unwatch(ctx context.Context, args unwatchArgs) (out unwatchResult, err error) {
	out.Ended, err = c.workspace.Unwatch(ctx, c.selector, args.Ref, args.Source)
	return out, err
}

type listArgs struct {
	Offset int `json:"offset,omitempty" jsonschema:"A next_offset"`
	agentArgs
}

type listResult struct {
	Watches []watchRow `json:"watches"`
	pagination
	withWarnings
}

type watchRow struct {
	cycle.WatchStatus
	Rest string `json:"rest,omitempty" jsonschema:"Set if its note or its threads were cut: the command that shows all of them"`
}

func (c *call) listWatches(ctx context.Context, args listArgs) (out listResult, err error) {
	st, err := c.loadStatus(ctx)
	rows := make([]watchRow, len(st.Watches))
	for i, w := range st.Watches {
		rows[i].WatchStatus = w
	}
	out.Watches, out.pagination = pageOfRows(rows, args.Offset, shrinkWatch)
	return out, err
}

// shrinkWatch shortens a watch until it fits in a result by itself.
func shrinkWatch(row watchRow) watchRow {
	note := clipText(row.Note, maxRowsSize/4)
	threads := fitRows(row.Threads, maxRowsSize/2)
	if note != row.Note || len(threads) < len(row.Threads) {
		row.Note = note
		row.Threads = threads
		row.Rest = workspace.Program() + " status --all"
	}
	return row
}
