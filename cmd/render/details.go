package render

import (
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/event"
)

const questionLabel = "agent's question"

// detail is one entry in an event's list of details. Only its label is this tool's own text; the other
// strings come from the forge.
type detail struct {
	label  string
	name   string
	url    string
	author string
	code   string // the line that a review comment is on
	text   string
	// needsLabel is set if the name means little without the label.
	needsLabel bool
}

// source returns the link and the author, each after a space, where there is one.
func (part detail) source() (text string) {
	if part.url != "" {
		text += " " + safeURL(part.url)
	}
	if part.author != "" {
		text += " by " + quoted(part.author)
	}
	return text
}

// detailsOf lists an event's details. The short ones about merging come first, because some formats cut the
// list.
func detailsOf(e event.Event) (all []detail) {
	d := e.Details
	add := func(label, name string) {
		if name != "" {
			all = append(all, detail{label: label, name: name})
		}
	}
	addLabelled := func(label, name string) {
		if name != "" {
			all = append(all, detail{label: label, name: name, needsLabel: true})
		}
	}

	addLabelled("cause", string(d.Cause))
	if !strings.Contains(e.Summary, e.Reason) {
		add("reason", e.Reason)
	}
	addLabelled(questionLabel, d.Question)
	if e.Type == event.Untrusted || e.Type == event.Malformed {
		add("claims to be", e.From)
	}
	add("edited by", d.Editor)
	addLabelled("base", d.Base)
	addLabelled("awaited reviewer", strings.Join(d.Awaited, ", "))

	for _, check := range d.Checks {
		all = append(all, checkDetail("", check))
	}
	for _, check := range d.Pending {
		all = append(all, checkDetail("pending ", check))
	}
	add("reviewer", strings.Join(d.Reviewers, ", "))
	if len(d.Reviewers) == 0 {
		add("author", e.Author)
	}
	for _, thread := range d.Threads {
		all = append(all, threadDetail(thread))
	}
	for _, deliverable := range d.Deliverables {
		state := "missing "
		if deliverable.Exists {
			state = "existing "
		}
		add(state+safeWord(deliverable.Kind), deliverable.Name)
	}
	for _, attempt := range d.Attempts {
		all = append(all, detail{label: "earlier attempt", name: shortSHA(attempt.SHA), text: attempt.Note})
	}

	if d.Count > 1 {
		add("comments like it", fmt.Sprint(d.Count))
	}
	add("workflow", d.Workflow)
	add("branch", d.Branch)
	add("title", d.Title)
	return all
}

// checkDetail describes a check. state is "pending " or empty, and begins the label.
func checkDetail(state string, check event.Check) detail {
	switch {
	case check.Required == nil:
	case *check.Required:
		state += "required "
	default:
		state += "optional "
	}
	return detail{
		label: state + "check", name: check.Name, url: check.URL,
		text: strings.TrimSpace(check.Reason + "\n" + check.Log), needsLabel: state != "",
	}
}

// threadDetail describes a review thread.
func threadDetail(thread event.Thread) detail {
	part := detail{
		label: "thread", name: thread.Path, url: thread.URL,
		author: thread.Author, code: thread.Code, text: thread.Body,
	}
	if thread.Outsider {
		part.label = "outsider's thread"
	}
	if thread.Line > 0 {
		part.name += fmt.Sprintf(":%d", thread.Line)
	}
	return part
}

// detailLines returns the lines of an event's details, followed by those of its body.
func detailLines(e event.Event) (lines []string) {
	all := detailsOf(e)
	// The title goes first, or the body would read as its description.
	if e.Details.Title != "" {
		last := len(all) - 1
		all = slices.Concat(all[last:], all[:last])
	}

	for _, part := range all {
		if part.label == questionLabel { // it may be long, and is what the user came to read
			part.text = part.name
			lines = append(lines, part.label+":")
		} else {
			lines = append(lines, part.label+": "+quoted(part.name)+part.source())
		}
		for _, line := range slices.Concat(codeBlock(part.code), quoteBlock(part.text)) {
			lines = append(lines, "  "+line)
		}
	}

	if e.Type == event.UserNote && e.Details.Question != "" {
		lines = append(lines, "user's answer:") // or it would read as the rest of the question
	}
	return append(lines, quoteBlock(e.Body)...)
}
