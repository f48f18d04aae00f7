package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/watch"
)

// isMessage reports whether someone wrote an event's body to the agent.
func isMessage(e event.Event) bool {
	return strings.HasPrefix(string(e.Type), "message.") || e.Type == event.UserNote
}

// hasLocalBody reports whether an event's body was written on this machine. No web page shows such a body, so
// none of it is markup.
func hasLocalBody(e event.Event) bool { return e.Type == event.TimeFired || e.Type == event.UserNote }

// isSettledRequest reports whether an event is a request that no longer asks anything of its reader.
func isSettledRequest(e event.Event) bool {
	return (e.Type == event.Request || e.Type == event.Handoff) && e.Has(event.FlagSettled)
}

// withoutText reduces a settled request to a one-line summary. Its text is left out because it would still
// read as an order.
func (s Style) withoutText(e event.Event) event.Event {
	return event.Event{
		ID: e.ID, Type: e.Type, Repo: e.Repo, Number: e.Number, Flags: e.Flags,
		Summary: fmt.Sprintf("%s; nothing to do, and `%s` has its text", e.Summary, s.fullTextCommand(e)),
	}
}

// bodyBound returns limit, or unbounded for a message, whose recipient has only this text to act on.
func bodyBound(e event.Event, limit int) int {
	if isMessage(e) {
		return unbounded
	}
	return limit
}

// fullTextCommand returns the command that shows all of an event. It needs no -R or
// --as, since log looks for an id in every agent's log.
func (s Style) fullTextCommand(e event.Event) string {
	if e.Body != "" && (e.Type == event.Untrusted || e.Type == event.Malformed) {
		return s.ProgramWords() + " inbox --user --format text" // log keeps this text from agents
	}
	return s.ProgramWords() + " log " + safeWord(e.ID) + " --format text"
}

// hiddenMarkupLine returns a line saying that hidden markup was left out, or an empty string. It says so only
// where the absence could puzzle: in a message, whose sender never saw the page, and in a body that has
// nothing else.
func (w writer) hiddenMarkupLine(e event.Event) string {
	if hasLocalBody(e) {
		return ""
	}
	visible := w.texts.visibleText(e.Body)
	hasHiddenMarkup := !slices.Equal(strings.Fields(visible), strings.Fields(e.Body))
	if hasHiddenMarkup && (isMessage(e) || visible == "") {
		return "Markup that the page does not show is left out."
	}
	return ""
}

// closingLines returns an event's last lines: where the rest is if it was shortened, and the command to run
// next.
func (s Style) closingLines(e event.Event) (lines []string) {
	switch {
	case !e.Has(event.FlagTruncated):
	case s.Whole:
		lines = append(lines, "This is all that was recorded; the rest is at its URL.")
	default:
		text := s.WrapBeforeCommand(indentation+"Shortened; the rest is at its URL, and in:", s.fullTextCommand(e), "    ")
		lines = append(lines, strings.TrimPrefix(text, indentation))
	}
	if e.Next != "" {
		lines = append(lines, "Next: "+s.nextCommand(e))
	}
	return lines
}

// notableWatchLine is watchLine, but returns an empty string if that would only say that an open pull request
// is still followed.
func notableWatchLine(e event.Event) string {
	finished := e.Type == event.Merged || e.Type == event.Closed
	goesOn := !e.Details.WatchEnded && e.Details.Expires.IsZero() && !finished
	if goesOn || e.Details.Via == string(watch.Feedback) {
		return ""
	}
	return watchLine(e)
}

// watchLine returns a sentence on whether the watch behind an event goes on, or an empty string if there is
// no watch.
func watchLine(e event.Event) string {
	kind := safeWord(e.Details.Via) + " " + safeWord(e.Watch)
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

// itemName returns an event's OWNER/REPO, with #NUMBER if it has one.
func itemName(e event.Event) string {
	_, path, _ := strings.Cut(e.Repo, "/")
	if e.Number > 0 {
		path += fmt.Sprintf("#%d", e.Number)
	}
	return safeWord(path)
}

// shortSHA returns the abbreviation of a commit id.
func shortSHA(sha string) string { return sha[:min(len(sha), 7)] }

// indentation stands before each line of an event but the first.
const indentation = "  "

// indent returns a first line, followed by the other lines indented. It skips those that are empty.
func indent(head string, lines []string) string {
	var b strings.Builder
	b.WriteString(head + "\n")
	for _, line := range lines {
		if line != "" {
			b.WriteString(indentation + line + "\n")
		}
	}
	return b.String()
}
