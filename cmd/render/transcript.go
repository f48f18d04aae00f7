package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	ghtext "github.com/cli/go-gh/v2/pkg/text"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// Transcript returns a pull request or issue and its conversation as text. Text from the forge stands only
// between quotes or after a bar, and only the tool's own words start a line.
func Transcript(t cycle.Transcript, style Style, now time.Time) string {
	w := transcriptWriter{writer: newWriter(style), now: now, unverified: t.Unverified}
	shown := w.shortenTranscript(t, bounds{body: TranscriptBody, thread: threadExcerpt})

	paragraphs := [][]string{w.header(shown, t.Description), w.warnings(shown)}
	for i, comment := range shown.Comments {
		paragraphs = append(paragraphs, w.comment(comment, t.Comments[i]))
	}
	paragraphs = append(paragraphs, w.openRequests(shown))
	if shown.Pull != nil {
		paragraphs = append(paragraphs, w.openThreads(*shown.Pull), w.mergeSummary(shown.State, *shown.Pull))
	}

	var texts []string
	for _, lines := range paragraphs {
		if len(lines) > 0 {
			texts = append(texts, strings.Join(lines, "\n")+"\n")
		}
	}
	return strings.Join(texts, "\n")
}

// transcriptWriter lays out one transcript. Its methods return lines without their line breaks.
type transcriptWriter struct {
	writer
	now        time.Time
	unverified bool // set if no roster vouches for the senders
}

// wrapLine indents a line by margin and wraps it. The lines after a break are indented further.
func (w transcriptWriter) wrapLine(margin, line string) []string {
	return strings.Split(w.wrapForgeText(margin+line, margin+"    "), "\n")
}

// quote returns forge text after a bar.
func (w transcriptWriter) quote(margin, text string) []string {
	lines := quoteBlock(text)
	for i := range lines {
		lines[i] = margin + lines[i]
	}
	return w.wrapDetails("", lines)
}

// urlLine returns a URL on a line that is never broken, so that it can be copied.
func (w transcriptWriter) urlLine(url string) string {
	return "  " + w.Paint(Dim, safeURL(url))
}

func (w transcriptWriter) ago(at time.Time) string { return ref.Roughly(w.now.Sub(at)) + " ago" }

// header returns the title, the state and the description. source is the description before it was shortened.
func (w transcriptWriter) header(t cycle.Transcript, source cycle.TranscriptComment) []string {
	kind, state := "Issue", string(t.State)
	if t.Pull != nil || t.PullUnavailable != "" {
		kind = "Pull request"
	}
	if t.Pull != nil && t.Pull.Draft && t.State == forge.PullOpen {
		state = "draft"
	}
	stateColor := map[string]string{"open": Green, "draft": Yellow, "merged": Cyan, "closed": Red}[state]

	description := t.Description
	name := itemName(event.Event{Repo: t.Repo, Number: t.Number})
	opened := "opened by " + bus.Login(description.Author) + " " + w.ago(description.Time)
	facts := kind + " · " + w.Paint(stateColor, state) + " · " + opened
	lines := slices.Concat(w.wrapLine("", w.Paint(Bold, name+" "+quoted(t.Title))), w.wrapLine("", facts))
	if description.Type == "" {
		lines = append(lines, w.commentText(description, source)...)
		return append(lines, w.urlLine(t.URL))
	}
	return append(lines, w.comment(description, source)...)
}

// warnings returns what the reader should know before the conversation: what is unverified, missing or left
// out.
func (w transcriptWriter) warnings(t cycle.Transcript) (lines []string) {
	if t.Unverified {
		const warning = "No roster here: senders and outcomes are unverified, as the comments claim them."
		lines = w.wrapLine("", w.Paint(Yellow, warning))
	}
	if t.PullUnavailable != "" {
		missing := "Not shown: checks, approvals, open threads and what blocks the merge."
		lines = append(lines, w.wrapLine("", w.Paint(Yellow, missing)+" Reason: "+OneLine(t.PullUnavailable))...)
	}
	switch {
	case t.Omitted > 0:
		earlier := ghtext.Pluralize(t.Omitted, "earlier comment")
		total := t.Omitted + len(t.Comments)
		lines = append(lines, w.wrapLine("", fmt.Sprintf("%s left out; --limit %d shows all.", earlier, total))...)
	case len(t.Comments) == 0:
		lines = append(lines, "No comments.")
	}
	return lines
}

// comment returns a comment's heading, text and URL. source is the comment before it was shortened.
func (w transcriptWriter) comment(c, source cycle.TranscriptComment) []string {
	lines := slices.Concat(w.wrapLine("", w.commentHeading(c)), w.commentText(c, source))
	return append(lines, w.urlLine(c.URL))
}

// commentHeading says who wrote a comment, to whom, what it is and when.
func (w transcriptWriter) commentHeading(c cycle.TranscriptComment) string {
	parts := []string{w.sender(c)}
	switch {
	case c.Type != "":
		parts[0] += " → " + w.Paint(Bold, agentNames(c.To...))
		parts = append(parts, w.Paint(Cyan, messageKind(c)))
	case c.Trust == cycle.SenderUntrusted, c.Trust == cycle.SenderMalformed:
		parts = append(parts, w.Paint(Yellow, string(c.Trust)+" message"))
	case c.Kind == forge.ReviewBody:
		parts = append(parts, "review")
	default:
		parts = append(parts, "comment")
	}
	if c.Path != "" {
		parts[1] += " on " + placeInDiff(c.Path, c.Line)
	}
	parts = append(parts, w.ago(c.Time))

	for _, flag := range c.Flags {
		switch {
		case flag == event.FlagEdited && c.Editor != "":
			parts = append(parts, w.Paint(Yellow, "edited by "+bus.Login(c.Editor)))
		case flag != event.FlagPerson && flag != event.FlagTruncated:
			parts = append(parts, string(flag))
		}
	}
	return strings.Join(parts, " · ")
}

// sender names a comment's sender, always with the login that wrote it.
func (w transcriptWriter) sender(c cycle.TranscriptComment) string {
	login := bus.Login(c.Author)
	switch {
	case c.From == "":
		return w.Paint(Bold, login)
	case agentmsg.IsPerson(c.From) && c.Trust == cycle.SenderTrusted:
		return w.Paint(Bold, "@"+login)
	case agentmsg.IsPerson(c.From):
		return w.Paint(Bold, "@"+login) + " (" + w.Paint(Yellow, "unverified") + ")"
	case c.Trust == cycle.SenderTrusted:
		return w.Paint(Bold, safeWord(c.From)) + " (" + login + ")"
	}
	return w.Paint(Bold, safeWord(c.From)) + " (" + w.Paint(Yellow, "unverified") + ", by " + login + ")"
}

// agentNames lists the ids of agents and people.
func agentNames(ids ...string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = safeWord(id)
		if agentmsg.IsPerson(id) {
			names[i] = "@" + bus.Login(agentmsg.PersonLogin(id))
		}
	}
	return strings.Join(names, ", ")
}

func messageKind(c cycle.TranscriptComment) string {
	if c.Role == "" {
		return string(c.Type)
	}
	return string(c.Type) + " (" + safeWord(string(c.Role)) + ")"
}

// placeInDiff returns "PATH:LINE" in quotes.
func placeInDiff(path string, line int) string {
	if line > 0 {
		path += fmt.Sprintf(":%d", line)
	}
	return quoted(path)
}

// commentText returns a comment's body, what is left out of it, and how its requests stand.
// source is the comment before it was shortened.
func (w transcriptWriter) commentText(c, source cycle.TranscriptComment) []string {
	var notes []string
	switch {
	case c.ClaimsToBe != "":
		notes = append(notes, fmt.Sprintf("Claims to be %s: %s. Its text is left out.",
			safeWord(c.ClaimsToBe), OneLine(c.Reason)))
	case c.Reason != "":
		notes = append(notes, fmt.Sprintf("Not read: %s. Its text is left out.", OneLine(c.Reason)))
	case c.Has(event.FlagTruncated):
		notes = append(notes, "Shortened; the rest is at its URL.")
	}
	if hiddenMarkup := w.hiddenMarkupLine(event.Event{Type: eventTypeOf(c), Body: source.Body}); hiddenMarkup != "" {
		notes = append(notes, hiddenMarkup)
	}
	for _, request := range c.Requests {
		notes = append(notes, "↳ "+w.requestState(request, ""))
	}

	lines := w.quote("  ", c.Body)
	for _, note := range notes {
		lines = append(lines, w.wrapLine("  ", note)...)
	}
	return lines
}

// eventTypeOf returns the type of the event that a comment would be.
func eventTypeOf(c cycle.TranscriptComment) event.Type {
	if c.Type == "" {
		return event.NewComment
	}
	return event.Type("message." + c.Type)
}

// requestState describes the state of a request. It names the agent concerned, unless that is alreadyNamed.
func (w transcriptWriter) requestState(request cycle.TranscriptRequest, alreadyNamed string) string {
	stateColor := Green
	if request.Open {
		stateColor = Yellow
	}
	text := w.Paint(stateColor, request.State.Words())
	switch {
	case cmp.Or(request.By, request.To) == alreadyNamed:
	case request.Open && request.By != "":
		text = agentNames(request.By) + ": " + text
	case request.Open:
		text += " for " + agentNames(request.To)
	case request.By != "":
		text += " by " + agentNames(request.By)
	}

	switch left := request.Until.Sub(w.now); {
	case request.Until.IsZero():
	case left > 0:
		text += ", due in " + ref.Roughly(left)
	default:
		text += ", due " + w.ago(request.Until)
	}
	if w.unverified {
		text += " (unverified)"
	}
	return text
}

func (w transcriptWriter) openRequests(t cycle.Transcript) []string {
	if len(t.OpenRequests) == 0 {
		return nil
	}
	lines := []string{w.Paint(Bold, "Open requests")}
	for _, request := range t.OpenRequests {
		line := agentNames(request.From) + " → " + agentNames(request.To) + " · " + w.requestState(request, request.To)
		lines = append(lines, w.wrapLine("  ", line)...)
		lines = append(lines, "  "+w.urlLine(request.URL))
	}
	return append(lines, omittedLine(t.OmittedOpenRequests, "earlier request")...)
}

// omittedLine returns the line that ends a list which was cut, or none.
func omittedLine(count int, thing string) []string {
	if count == 0 {
		return nil
	}
	return []string{"  " + ghtext.Pluralize(count, thing) + " left out."}
}
