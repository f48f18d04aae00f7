package cmd

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	ghtext "github.com/cli/go-gh/v2/pkg/text"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// formatStatus returns an agent's status as text: a heading, labelled values, and a list for each kind of open work.
func formatStatus(status agentStatus, style render.Style) string {
	heading := style.Paint(render.Bold, status.Agent) + " on " + status.Repo + ": " + status.State
	text := style.Wrap(heading, hangingIndent) + "\n"

	if style.IsTerminal() {
		text += activityForTerminal(status.Status, style)
	} else {
		text += activityForPipe(status.Status)
	}
	for _, check := range status.checks {
		finding := findingToShow(check, style)
		detail := finding.Detail
		if check.Failed() {
			detail += "; " + finding.Fix
		}
		label := strings.ToUpper(finding.Check[:1]) + finding.Check[1:]
		text += formatFields(style, field{label: label, value: workspace.Spell(detail)})
	}

	return text + statusLists(status.Status, style)
}

// activityForPipe returns the agent's counts, its last poll and its quota, in the lines that programs read.
func activityForPipe(status cycle.Status) string {
	items := fmt.Sprintf("%d watched", status.Items)
	if len(status.Opened) > 0 {
		items += "; new: " + itemNumbers(status.Opened)
	}

	messages := fmt.Sprintf("%d received, %d handled, %d sent", status.Received, status.Handled, status.Sent)
	if status.Undelivered > 0 {
		messages += "; " + ghtext.Pluralize(status.Undelivered, "event") + " not yet delivered"
	}

	polled := "never polled"
	if !status.LastCycle.IsZero() {
		polled = "last " + relativeTime(status.LastCycle)
	}
	if !status.NextDue.IsZero() {
		polled += ", next due " + relativeTime(status.NextDue)
	}

	return formatFields(render.Style{},
		field{label: "Items", value: items},
		field{label: "Messages", value: messages},
		field{label: "Cycle", value: polled},
		field{label: "Error", value: status.Error},
		field{label: "Quota", value: strings.Join(describeQuotas(status), "; ")},
	)
}

// activityForTerminal is activityForPipe for a person. It leaves out the counts that are zero.
func activityForTerminal(status cycle.Status, style render.Style) (text string) {
	var polled string
	if status.LastCycle.IsZero() {
		text = "Never polled\n"
	} else {
		polled = timeAgo(status.LastCycle, time.Second)
		if !status.NextDue.IsZero() {
			polled += "; " + describeNextPoll(status.NextDue)
		}
	}

	var reading string
	switch {
	case status.Items == 1:
		reading = "1 open pull request or issue"
	case status.Items > 1:
		reading = fmt.Sprintf("%d open pull requests and issues", status.Items)
	}

	var messages []string
	addCount := func(count int, what string) {
		if count > 0 {
			messages = append(messages, fmt.Sprintf("%d %s", count, what))
		}
	}
	addCount(status.Received, "received")
	addCount(status.Handled, "handled")
	addCount(status.Sent, "sent")

	var undelivered string
	if status.Undelivered > 0 {
		undelivered = ghtext.Pluralize(status.Undelivered, "event") + " not yet delivered"
	}

	return text + formatFields(style,
		field{label: "Polled", value: polled},
		field{label: "Error", value: status.Error},
		field{label: "Reads", value: reading},
		field{label: "Opened", value: itemNumbers(status.Opened)},
		field{label: "Messages", value: strings.Join(messages, ", ")},
		field{label: "Inbox", value: undelivered},
		field{label: "API quota", value: strings.Join(describeQuotas(status), "\n")},
	)
}

func describeNextPoll(due time.Time) string {
	if time.Until(due) < time.Second {
		return "the next poll is due"
	}
	return "the next poll is due " + relativeTime(due)
}

// itemNumbers returns numbers in the form "#1 #2".
func itemNumbers(numbers []int) string {
	names := make([]string, len(numbers))
	for i, number := range numbers {
		names[i] = fmt.Sprintf("#%d", number)
	}
	return strings.Join(names, " ")
}

func describeQuotas(status cycle.Status) (descriptions []string) {
	for _, quota := range status.Quota {
		descriptions = append(descriptions,
			fmt.Sprintf("%s %d of %d left, resets %s", quota.Name, quota.Remaining, quota.Limit, relativeTime(quota.Reset)))
	}
	return descriptions
}

// relativeTime returns a time as "in 5m", "5m ago" or "now", and the zero time as "never".
func relativeTime(t time.Time) string {
	switch d := time.Until(t); {
	case t.IsZero():
		return "never"
	case d.Abs() < time.Second:
		return "now"
	case d > time.Hour:
		return "in " + ref.Roughly(d.Round(time.Minute)) // what was just set for 7d is not due in 6d
	case d > 0:
		return "in " + ref.Roughly(d)
	default:
		return ref.Roughly(-d) + " ago"
	}
}

// timeAgo is relativeTime for a time in the past, but says "just now" for one that is newer than
// precision. That includes a time from a clock that is ahead.
func timeAgo(t time.Time, precision time.Duration) string {
	if time.Since(t) < precision {
		return "just now"
	}
	return relativeTime(t)
}

// statusLists returns the agent's open requests, entries for the user, watches, links and recent events.
func statusLists(status cycle.Status, style render.Style) string {
	agent := status.Agent
	request := func(r cycle.OpenRequest) string { return describeOpenRequest(r, style) }
	link := func(l cycle.LinkStatus) string { return l.Subject + " " + string(l.Role) }
	batch := func(b cycle.Batch) string { return describeBatch(b, style) }

	// Several watches on one pull request share its threads, which a person needs to see only once.
	threadsListed := map[string]bool{}
	oneWatch := func(w cycle.WatchStatus) string {
		text := describeWatch(w, style)
		if !style.IsTerminal() || !threadsListed[w.Subject] {
			text += describeOpenThreads(w)
		}
		threadsListed[w.Subject] = true
		return text
	}

	return strings.Join([]string{
		formatList(style, byOutput(style, "Owed by "+agent, "Requests that "+agent+" must answer"), status.Owed, request),
		formatList(style, byOutput(style, "Owed to "+agent, "Requests that "+agent+" is waiting on"), status.Awaited, request),
		formatList(style, "Declined", status.Declines, describeEntry),
		formatList(style, byOutput(style, "For the user", "Waiting for you"), status.Escalations, describeEntry),
		formatList(style, "Watches", status.Watches, oneWatch),
		formatList(style, "Links", status.Links, link),
		formatList(style, "Recent pull request events", status.Batches, batch),
	}, "")
}

// formatList returns a title and an indented description of each item, or an empty string if there are no items.
func formatList[T any](style render.Style, title string, items []T, describe func(T) string) string {
	if len(items) == 0 {
		return ""
	}

	text := "\n" + style.Paint(render.Bold, title) + "\n"
	for _, item := range items {
		indent := "  "
		for line := range strings.SplitSeq(render.Clean(describe(item)), "\n") {
			ownIndent := line[:len(line)-len(strings.TrimLeft(line, " "))]
			text += style.Wrap(indent+line, indent+ownIndent+hangingIndent) + "\n"
			indent = "    "
		}
	}
	return text
}

func describeOpenRequest(request cycle.OpenRequest, style render.Style) string {
	if request.Summary != "" {
		return strings.TrimSpace(request.Summary + " " + request.ID)
	}

	state := request.State
	if state == string(bus.Parked) {
		state = byOutput(style, state, "on hold for a question")
	}
	if request.Holder != "" {
		state += byOutput(style, ", held by ", ", taken by ") + request.Holder
	}
	if !request.Until.IsZero() {
		state += ", expected " + relativeTime(request.Until)
	}

	text := fmt.Sprintf("#%d %s from %s to %s, %s, asked %s ago",
		request.Number, request.Type, request.From, request.To, state, ref.Roughly(time.Since(request.Since)))
	if request.ID == "" {
		return text
	}
	return byOutput(style, text+" "+request.ID, request.ID+" "+text)
}

// describeEntry returns an entry's id and summary and, on a second line, its note.
func describeEntry(entry cycle.Entry) string {
	note := cmp.Or(entry.Note, entry.Reason)
	if isOwnBlocker := entry.From == entry.Agent && entry.Has(event.FlagBlocked); isOwnBlocker {
		note = cmp.Or(note, entry.Body)
	}

	text := entry.ID + " " + entry.Summary
	if note != "" {
		text += "\n" + shortNote(entry.ID, note, 200)
	}
	return text
}

// shortNote returns an event's note on one line. If that must be cut, it names the command that shows all of it.
func shortNote(eventID, note string, limit int) string {
	note = render.OneLine(note)
	if short := event.Clip(note, limit); short != note {
		return fmt.Sprintf("%s shortened; see `%s log %s`", short, workspace.Program(), eventID)
	}
	return note
}

// describeWatch returns a watch's id and subject and, on a second line, how it is doing.
func describeWatch(w cycle.WatchStatus, style render.Style) string {
	name := w.ID + " " + string(w.Kind)
	if w.For != "" {
		name += " for " + w.For
	}
	if w.Kind == watch.Timer {
		return name + " " + describeTimer(w, style)
	}

	facts := []string{w.State}
	if w.LastChecked.IsZero() {
		facts = append(facts, byOutput(style, "last checked never", "never checked"))
	} else {
		when := byOutput(style, relativeTime(w.LastChecked), timeAgo(w.LastChecked, time.Second))
		facts = append(facts, "last checked "+when)
	}
	if w.Errors > 0 || !style.IsTerminal() {
		facts = append(facts, ghtext.Pluralize(w.Errors, "error"))
	}
	if !w.Expires.IsZero() {
		facts = append(facts, "expires "+relativeTime(w.Expires))
	}

	text := name + " " + cmp.Or(w.URL, w.Subject) + "\n" + strings.Join(facts, ", ")
	if w.Settling {
		text += "\n" + byOutput(style,
			"the next read confirms the latest result before it is told",
			"the latest result will be reported if the next poll confirms it")
	}
	return text
}

func describeTimer(timer cycle.WatchStatus, style render.Style) string {
	wake := byOutput(style, ", no wake", "")
	if timer.Wake {
		wake = byOutput(style, ", with wake", ", wakes the agent")
	}
	text := fmt.Sprintf("due %s (%s)%s", timer.Due.Format(time.RFC3339), relativeTime(timer.Due), wake)
	return strings.TrimSpace(text + "\n" + render.OneLine(timer.Note))
}

// describeOpenThreads lists the unresolved review threads of a watched pull request. Each line begins with a line break.
func describeOpenThreads(w cycle.WatchStatus) (text string) {
	if w.OpenThreads > 0 {
		text += "\n" + ghtext.Pluralize(w.OpenThreads, "open thread") + ":"
	}
	for _, thread := range w.Threads {
		line := fmt.Sprintf("%q line %d, by %s %s", thread.Path, thread.Line, thread.Author, thread.URL)
		text += "\n  " + render.OneLine(line)
		if thread.Code != "" {
			text += "\n    code | " + render.OneLine(thread.Code)
		}
	}
	if unlisted := w.OpenThreads - len(w.Threads); unlisted > 0 {
		text += fmt.Sprintf("\n  and %d more on the pull request's page", unlisted)
	}
	return text
}

// describeBatch returns a pull request and a line for each of its recent events, with what the agent did about it.
func describeBatch(batch cycle.Batch, style render.Style) string {
	subscription := "not subscribed"
	if batch.Subscribed {
		subscription = "subscription active"
	}
	text := fmt.Sprintf("%s#%d, %s", batch.Repo, batch.Number, subscription)

	for _, entry := range batch.Events {
		text += fmt.Sprintf("\n%s %s", entry.ID, entry.Type)
		if entry.Outcome != "" || entry.Next != "" {
			text += ": " + cmp.Or(entry.Outcome, byOutput(style, "not triaged", "not dealt with"))
		}
		if entry.Details.Retries > 0 {
			text += ", after " + ghtext.Pluralize(entry.Details.Retries, "failed attempt")
		}
		if entry.Has(event.FlagEscalate) {
			text += byOutput(style, ", three strikes", ", so the agent should ask you")
		}
		if entry.Note != "" {
			text += " (" + shortNote(entry.ID, entry.Note, 60) + ")"
		}
	}
	return text
}
