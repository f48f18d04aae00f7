package cycle

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/watch"
)

const (
	// placeholder marks the place in a next command where the agent's own words go.
	placeholder = " …"
	// maxFoldedNumbers is how many items a folded event names.
	maxFoldedNumbers = 10
)

// Entry is an event with its state: whether it was delivered, and its outcome.
type Entry struct {
	event.Event
	Agent     string    `json:"agent"`
	Delivered time.Time `json:"delivered,omitzero"`
	Owed      bool      `json:"owed,omitempty"`
	// Open is set while the event still needs the agent, whether or not anyone waits for an answer.
	Open    bool   `json:"open,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	Note    string `json:"note,omitempty"`
}

// toEvents turns inbox bundles into the events that are delivered, one for each bundle.
func (e *Engine) toEvents(bundles []inbox.Bundle, sel inbox.Selection) (events []event.Event) {
	for _, bundle := range bundles {
		switch {
		case len(bundle) > 1:
			events = append(events, e.fold(bundle))
		case sel.Replays(bundle[0]):
			events = append(events, e.toEvent(bundle[0]).With(event.FlagReplay))
		case sel.Unattended && bundle[0].OpensIfUnattended():
			ev := e.toEvent(bundle[0])
			ev.Next = cmp.Or(ev.Next, e.command("ack", ev.ID))
			events = append(events, ev)
		default:
			events = append(events, e.toEvent(bundle[0]))
		}
	}
	return events
}

// toEvent returns an entry's event with its current flags and text, and with the command that most likely
// follows it.
func (e *Engine) toEvent(en inbox.Entry) event.Event {
	ev := en.Current()
	if en.Outcome == string(bus.Taken) && ev.Details.Holder != "" {
		ev.Summary += "; taken by " + ev.Details.Holder
	}
	ev.Next = e.nextCommand(ev, en)
	if ev.Next == "" && en.Unattended && en.Actionable() {
		ev.Next = e.command("ack", ev.ID)
	}
	return ev
}

// fold returns one event that summarises several passive events of one type. It has the id of the last of
// them.
func (e *Engine) fold(bundle inbox.Bundle) event.Event {
	last := bundle[len(bundle)-1].Current()
	var numbers []string
	for _, en := range bundle {
		number := "#" + strconv.Itoa(en.Event.Number)
		if en.Event.Number > 0 && !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
		if len(numbers) > maxFoldedNumbers {
			numbers[maxFoldedNumbers] = "…"
			break
		}
	}

	summary := fmt.Sprintf("%d events of this type need no action", len(bundle))
	if last.Type == event.ItemOpened {
		summary = fmt.Sprintf("%d issues and pull requests were opened", len(bundle))
	}
	if len(numbers) > 0 {
		summary += ": " + strings.Join(numbers, ", ")
	}

	sharedFlags := slices.DeleteFunc(last.Flags, func(flag event.Flag) bool {
		return slices.ContainsFunc(bundle, func(en inbox.Entry) bool { return !en.Current().Has(flag) })
	})
	return event.Event{
		ID:       last.ID,
		Type:     last.Type,
		Time:     last.Time,
		Repo:     last.Repo,
		Audience: last.Audience,
		Summary:  summary,
		Flags:    sharedFlags,
		Details:  event.Details{Count: len(bundle)},
		Next:     e.command("log", "--type", string(last.Type)),
	}
}

// toEntries converts inbox entries to the form that the agent sees.
func (e *Engine) toEntries(entries []inbox.Entry) []Entry {
	list := make([]Entry, len(entries))
	for i, en := range entries {
		list[i] = Entry{
			Event:     e.toEvent(en),
			Agent:     e.Agent.ID,
			Delivered: en.DeliveredAt.Truncate(time.Second),
			Owed:      en.Owed(),
			Open:      en.Open(),
			Outcome:   en.Outcome,
			Note:      en.Note,
		}
	}
	return list
}

// toEntriesForAgent returns entries of the user's inbox as the agent may see them.
func (e *Engine) toEntriesForAgent(entries []inbox.Entry) []Entry {
	list := e.toEntries(entries)
	for i, en := range entries {
		list[i].Summary += e.describeNeglect(en)
	}
	return list
}

// toEntriesForUser converts entries to the form that the user sees, which includes the text that agents are not
// shown.
func (e *Engine) toEntriesForUser(a *agent.Agent, entries []inbox.Entry) []Entry {
	list := e.toEntriesForAgent(entries)
	for i, en := range entries {
		ev := &list[i].Event
		ev.Audience = event.User
		ev.Body = cmp.Or(en.UserText, ev.Body)
		ev.Details.Question = en.Question()

		ev.Next = e.command("reply", ev.ID, "--user", "--body") + placeholder
		if a.EndReason() != "" { // nobody would read an answer
			ev.Next = e.command("ack", ev.ID, "--user")
		}
		if ev.Type == event.Untrusted && ev.Details.Editor == "" && !e.Profile.Roster.Pairs(ev.Author, ev.From) {
			ev.Next = e.command("trust", "add", bus.Login(ev.Author)+"="+ev.From)
		}
		if ev.Type == event.Untrusted && ev.Details.Editor == "" && ev.Has(event.FlagPerson) {
			ev.Next = e.command("trust", "add", bus.Login(ev.Author), "--person")
		}
	}
	return list
}

// describeNeglect returns the clause to add to an entry's summary if it is in the user's inbox because the
// agent has not acted on it. Otherwise it returns "".
func (e *Engine) describeNeglect(en inbox.Entry) string {
	switch {
	case en.Takeover != "":
		return "; " + en.Takeover
	case !en.Neglected:
		return ""
	case en.Unanswered() && en.Reminders >= inbox.MaxReminders:
		return fmt.Sprintf("; %s has not answered after %d reminders", e.Agent.ID, en.Reminders)
	case en.Unanswered() && en.Unattended:
		return "; " + e.Agent.ID + " got it in an unattended run, and has not answered"
	case en.Unanswered():
		return "; " + e.Agent.ID + " has not answered, and is not listening"
	}
	return "; " + e.Agent.ID + " has not acted on it"
}

// nextCommand returns the command that most likely follows an event, or "".
func (e *Engine) nextCommand(ev event.Event, en inbox.Entry) string {
	reply := func(id string, how ...string) string {
		return e.command(slices.Concat([]string{"reply", id}, how, []string{"--body"})...) + placeholder
	}
	switch owed := en.Owed(); {
	case owed && ev.Has(event.FlagExclusive) && !ev.Has(event.FlagClaimed):
		return e.command("claim", ev.ID)
	case owed && ev.Type == event.Handoff && ev.Has(event.FlagDiscrepancy):
		return reply(ev.ID, "--decline")
	case owed && ev.Type == event.Handoff:
		return reply(ev.ID, "--accept")
	case owed:
		return reply(ev.ID)
	case en.Outcome != "", ev.Has(event.FlagSettled), ev.Has(event.FlagSent):
		return ""
	case ev.Audience == event.User: // what follows is for the user to decide
		return ""
	case ev.Has(event.FlagAnswer):
		return reply(ev.Details.Request)
	case ev.Has(event.FlagEscalate):
		return e.command("ack", ev.ID, "--outcome", watch.Escalated, "--note") + placeholder
	case ev.Type == event.NewComment, ev.Has(event.FlagHandwritten):
		return reply(ev.ID)
	}
	return e.nextCommandForNotice(ev)
}

func (e *Engine) nextCommandForNotice(ev event.Event) string {
	switch ev.Type {
	case event.CIFailed, event.CIFailing, event.ChangesRequested, event.Threads,
		event.Conflict, event.Blocked, event.RunFailed:
		return e.command("ack", ev.ID, "--outcome", watch.Fixed, "--note") + placeholder
	case event.UserNote:
		return e.command("ack", ev.ID)
	case event.Edited, event.Withdrawn:
		return e.command("inbox")
	case event.Overdue:
		if agentmsg.IsPerson(ev.To) {
			return "" // the person has probably just not looked yet
		}
		return e.command("cancel", ev.URL)
	case event.Abandoned:
		return e.command("cancel", ev.ID, "--reassign") + placeholder
	case event.Degraded:
		return e.command("doctor")
	case event.Stopped:
		return e.command("stop")
	}
	return ""
}
