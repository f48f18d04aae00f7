package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/event"
)

func (s *server) addInboxTools() {
	addTool(s, "cycle", usesForge, fmt.Sprintf(
		`Read the forge; return each new event once. Call again if more is set. Waits %ds at most.`,
		int(s.longestWait().Seconds())), (*call).cycle)
	addTool(s, "inbox", readsLog, `List requests you must answer and undelivered events, or read one event.`, (*call).inbox)
	addTool(s, "ack", writesLog, `Close events with an outcome. Posts nothing: use reply for requests.`, (*call).ack)
	addTool(s, "status", readsLog, `Show your id, open requests, watches, errors and quota.`, (*call).status)
}

type inboxArgs struct {
	Event  string `json:"event,omitempty" jsonschema:"Id to read in full"`
	Format string `json:"format,omitempty" jsonschema:"With event: details, logs" enum:"text"`
	All    bool   `json:"all,omitempty" jsonschema:"Open items too"`
	Offset int    `json:"offset,omitempty" jsonschema:"A next_offset"`
	agentArgs
}

type inboxResult struct {
	Entries  []entryRow `json:"entries,omitzero"`
	MoreOpen int        `json:"more_open,omitempty" jsonschema:"How many open items are left out: call again with all"`
	Body     string     `json:"body,omitempty"`
	Text     string     `json:"text,omitempty"`
	pagination
	withWarnings
}

func (c *call) inbox(ctx context.Context, args inboxArgs) (out inboxResult, err error) {
	e, err := c.engine(ctx, workspace.Look)
	if err != nil {
		return out, err
	}
	if args.Event != "" {
		return readEvent(e, args)
	}

	entries, unlisted, err := e.ListInbox(args.All)
	out.MoreOpen = unlisted
	rows := make([]entryRow, len(entries))
	for i, entry := range entries {
		rows[i].Entry = entry
	}
	out.Entries, out.pagination = pageOfRows(rows, args.Offset, c.shrinkEntry)
	return out, err
}

type ackArgs struct {
	Events  []string `json:"events" jsonschema:"Ids or URLs"`
	Outcome string   `json:"outcome,omitempty" jsonschema:"escalated tells the user" enum:"fixed escalated acknowledged"`
	Note    string   `json:"note,omitempty" jsonschema:"What you did; a request needs it"`
	agentArgs
}

type ackResult struct {
	Recorded int `json:"recorded"`
	withWarnings
}

func (c *call) ack(ctx context.Context, args ackArgs) (out ackResult, err error) {
	if len(args.Events) == 0 {
		return out, errors.New("no event is named; inbox lists their ids")
	}
	e, err := c.workspace.Home(ctx, c.selector, workspace.Look, args.Events[0])
	if err != nil {
		return out, err
	}

	err = e.Ack(ctx, args.Events, args.Outcome, args.Note)
	return ackResult{Recorded: len(args.Events)}, err
}

// readEvent returns a page of one event: of its exact body or, with a format, of the whole event as text.
func readEvent(e *cycle.Engine, args inboxArgs) (out inboxResult, err error) {
	id := strings.TrimSpace(args.Event)
	found, err := e.Log(func(ev event.Event) bool { return strings.EqualFold(ev.ID, id) })
	if err != nil {
		return out, err
	}
	if len(found) == 0 {
		return out, fmt.Errorf("%s has no event %q; give the id from a result of cycle or inbox",
			e.Agent.ID, args.Event)
	}

	entry := found[0]
	if args.Format == "" {
		out.Body, out.pagination = pageOfText(entry.Body, args.Offset)
		return out, nil
	}
	entry.Reason = cmp.Or(entry.Note, entry.Reason)
	text := render.Events(render.Text, []event.Event{entry.Event}, render.Style{Whole: true})
	out.Text, out.pagination = pageOfText(text, args.Offset)
	return out, nil
}
