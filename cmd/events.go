package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/watch"
)

// eventFormat returns the named format. With no name, it returns text for a terminal and JSON Lines for a pipe.
func (a *app) eventFormat(name string) (render.Format, error) {
	switch {
	case name != "":
		return render.ParseFormat(name)
	case a.terminal.IsTerminalOutput():
		return render.Text, nil
	}
	return render.JSONL, nil
}

// deliverFunc passes events to their reader, and returns how many it took. The engine marks them as
// delivered only if it returns no error.
type deliverFunc = func([]event.Event) (int, error)

// eventPrinter returns a function that prints events in the named format or, given one, through a jq expression.
func (a *app) eventPrinter(formatName, jqExpression string) (deliverFunc, error) {
	format, err := a.eventFormat(formatName)
	if err != nil {
		return nil, err
	}
	if jqExpression == "" {
		return a.formatPrinter(format), nil
	}

	if formatName != "" && format != render.JSONL {
		return nil, errors.New("--jq works on JSON; leave out --format")
	}
	if err := validateJQ(jqExpression); err != nil {
		return nil, err
	}
	return func(events []event.Event) (int, error) {
		return len(events), printJSONLines(a, events, jqExpression)
	}, nil
}

// formatPrinter returns a function that prints events in a format.
func (a *app) formatPrinter(format render.Format) deliverFunc {
	return func(events []event.Event) (int, error) {
		return len(events), a.print(render.Events(format, events, a.style()))
	}
}

// printEntries prints entries of the log in the named format, each with its outcome.
func (a *app) printEntries(formatName string, entries []cycle.Entry, style render.Style) error {
	format, err := a.eventFormat(formatName)
	if err != nil {
		return err
	}
	if format == render.JSONL {
		return printJSONLines(a, entries, "")
	}

	events := make([]event.Event, len(entries))
	for i, entry := range entries {
		events[i] = entry.Event
		events[i].Summary += outcomeSuffix(entry)
		if entry.Note != entry.Details.Question { // the details show a question already
			events[i].Reason = cmp.Or(entry.Note, entry.Reason)
		}
	}
	return a.print(render.Events(format, events, style))
}

// ownOutcomes are the outcomes that the agent itself gives an event.
var ownOutcomes = []string{
	string(bus.Answered), string(bus.Declined), string(bus.Parked), string(bus.Abandoned),
	watch.Fixed, watch.Escalated, watch.Acknowledged,
}

// outcomeSuffix returns what to add to an entry's summary to show its outcome.
func outcomeSuffix(entry cycle.Entry) string {
	switch {
	case entry.Outcome == "":
		return ""
	case entry.Outcome == string(bus.Taken) && entry.Details.Holder != "":
		return "" // the summary says who took it
	case entry.Outcome == string(bus.Withdrawn):
		return "; withdrawn by " + entry.From
	case slices.Contains(ownOutcomes, entry.Outcome):
		return fmt.Sprintf("; %s by %s", entry.Outcome, entry.Agent)
	}
	return "; " + entry.Outcome
}

// entryState returns the value of the STATE column.
func entryState(entry cycle.Entry, style render.Style) string {
	switch {
	case entry.Has(event.FlagSent):
		return "sent"
	case entry.Owed:
		return byOutput(style, "owed", "reply owed")
	case entry.Outcome == string(bus.Parked):
		return byOutput(style, entry.Outcome, "asked back")
	case entry.Outcome != "":
		return entry.Outcome
	case entry.Delivered.IsZero():
		return "new"
	case entry.Open:
		return "open"
	}
	return byOutput(style, "told", "delivered")
}

// tableRow returns an entry as a row of the table for a terminal.
func tableRow(entry cycle.Entry, style render.Style) render.Row {
	row := render.Row{Event: entry.Event, State: entryState(entry, style), Pending: entry.Open}
	if row.State != "new" {
		return row
	}

	if entry.Audience == event.User {
		row.State = "for user" // it may never be delivered to the agent
	} else {
		row.Pending = true
	}
	return row
}

// printEntryTable prints a line for each entry: a table on a terminal, and tab-separated values elsewhere.
// Programs read those values by position, counting from either end.
func (a *app) printEntryTable(entries []cycle.Entry) error {
	style := a.style()
	if style.IsTerminal() {
		rows := make([]render.Row, len(entries))
		for i, entry := range entries {
			rows[i] = tableRow(entry, style)
		}
		return a.print(style.Table(rows, time.Now()))
	}

	rows := make([][]string, len(entries))
	for i, entry := range entries {
		rows[i] = []string{
			entry.ID, string(entry.Type), entryState(entry, style), entry.Summary, entry.URL,
			style.Body(entry.Event), cmp.Or(entry.Note, entry.Reason), entry.Next,
		}
	}
	return a.printTable(nil, rows)
}
