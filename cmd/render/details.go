package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/watch"
)

// item is one piece of an event's details: the tool's label, and the forge's
// name, link and text.
type item struct {
	label, name, url, text string
}

func items(e event.Event) (all []item) {
	d := e.Details
	add := func(label, name string) {
		if name != "" {
			all = append(all, item{label: label, name: name})
		}
	}
	if !strings.Contains(e.Summary, e.Reason) {
		add("reason", e.Reason)
	}
	if e.Type == event.Untrusted || e.Type == event.Malformed {
		add("claims to be", e.From)
	}
	add("edited by", d.Editor)
	for _, c := range d.Checks {
		all = append(all, item{"check", c.Name, c.URL, strings.TrimSpace(c.Reason + "\n" + c.Log)})
	}
	if add("reviewer", strings.Join(d.Reviewers, ", ")); len(d.Reviewers) == 0 {
		add("author", e.Author)
	}
	for _, t := range d.Threads {
		label := "thread"
		if t.Outsider {
			label = "outsider's thread"
		}
		place := t.Path
		if t.Line > 0 {
			place += fmt.Sprintf(":%d", t.Line)
		}
		all = append(all, item{label, place, t.URL, t.Body})
	}
	for _, thing := range d.Deliverables {
		state := "missing "
		if thing.Exists {
			state = "existing "
		}
		add(state+word(thing.Kind), thing.Name)
	}
	for _, a := range d.Attempts {
		all = append(all, item{label: "earlier attempt", name: a.SHA[:min(len(a.SHA), 7)], text: a.Note})
	}
	if d.Count > 1 {
		add("comments like it", fmt.Sprint(d.Count))
	}
	add("workflow", d.Workflow)
	add("branch", d.Branch)
	add("title", d.Title)
	return all
}

// detailLines is the details in full, and then the body cut to bodyLimit characters.
func detailLines(e event.Event, bodyLimit int) (lines []string) {
	all := items(e)
	// The title goes first, or the body would read as its description.
	if last := len(all) - 1; e.Details.Title != "" {
		all = slices.Concat(all[last:], all[:last])
	}
	for _, it := range all {
		lines = append(lines, strings.TrimSpace(it.label+": "+quoted(it.name, 500)+" "+link(it.url)))
		for _, line := range block(it.text) {
			lines = append(lines, "  "+line)
		}
	}
	return append(lines, block(event.Clip(e.Body, bodyLimit))...)
}

const whole = 1 << 30

func isMessage(e event.Event) bool { return strings.HasPrefix(string(e.Type), "message.") }

func headline(e event.Event) string {
	text := OneLine(data(e.Summary))
	if e.For != "" {
		text += ", for " + word(e.For)
	}
	if len(e.Flags) > 0 {
		flags := make([]string, len(e.Flags))
		for i, flag := range e.Flags {
			flags[i] = word(string(flag))
		}
		text += " (" + strings.Join(flags, ", ") + ")"
	}
	return text
}

func logCommand(e event.Event) string { return "gh monitor log " + word(e.ID) }

// closing is what to do next, and where the rest of a shortened event is.
func closing(e event.Event) (lines []string) {
	if e.Has(event.FlagTruncated) {
		lines = append(lines, "Shortened; the rest is at its URL, and in: "+logCommand(e))
	}
	if e.Next != "" {
		lines = append(lines, "Next: "+OneLine(data(e.Next)))
	}
	return lines
}

// watchLine says whether the watch behind an event goes on.
func watchLine(e event.Event) string {
	kind := word(e.Details.Via) + " " + word(e.Watch)
	switch {
	case e.Watch == "":
		return ""
	case e.Details.Via == string(watch.Feedback):
		return "Automatic feedback goes on while the pull request is open."
	case e.Details.WatchEnded:
		return "The " + kind + " has ended."
	case e.Details.Expires.IsZero() && (e.Type == event.Merged || e.Type == event.Closed):
		return "The " + kind + " goes on until it is ended."
	case e.Details.Expires.IsZero():
		return "The " + kind + " goes on until the pull request is merged or closed."
	}
	return "The " + kind + " expires at " + e.Details.Expires.UTC().Format(time.RFC3339) + "."
}

// subject is OWNER/REPO, with #NUMBER if there is one.
func subject(e event.Event) string {
	_, path, _ := strings.Cut(e.Repo, "/")
	if e.Number > 0 {
		path += fmt.Sprintf("#%d", e.Number)
	}
	return word(path)
}

func indent(head string, lines []string) string {
	var b strings.Builder
	b.WriteString(head + "\n")
	for _, line := range lines {
		if line != "" {
			b.WriteString("  " + line + "\n")
		}
	}
	return b.String()
}
