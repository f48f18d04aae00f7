package render

import (
	"fmt"
	"regexp"
	"strings"

	"gh-monitor/cycle/event"
)

// headline returns an event's summary on one line, followed by whom it is for and its flags.
func headline(e event.Event) string {
	text := OneLine(escapeTokens(e.Summary))
	if e.For != "" {
		text += ", for " + safeWord(e.For)
	}
	if len(e.Flags) > 0 {
		flags := make([]string, len(e.Flags))
		for i, flag := range e.Flags {
			flags[i] = safeWord(string(flag))
		}
		text += " (" + strings.Join(flags, ", ") + ")"
	}
	return text
}

// simpleCheckName matches a name that cannot imitate any machine-read part of a heading.
var simpleCheckName = regexp.MustCompile(`^\w[\w./ -]{0,39}$`)

// namingOnlyCheck returns an event's summary with the check's name in place of "1 of 1 check". The name
// comes from the forge, so it is quoted, and an unusual one is left to the details.
func namingOnlyCheck(e event.Event) string {
	rest, isOnlyCheck := strings.CutPrefix(e.Summary, "1 of 1 check ")
	checks := e.Details.Checks
	switch {
	case !isOnlyCheck:
		return e.Summary
	case len(checks) == 1 && simpleCheckName.MatchString(checks[0].Name):
		return quoted(checks[0].Name) + " " + rest
	}
	return "the only check " + rest
}

// withoutItemNumber returns a summary for a place that already names its pull request or issue: "#12 was
// merged" becomes "merged". The number stays wherever the sentence needs it.
func withoutItemNumber(summary string, number int) string {
	item := fmt.Sprintf("#%d", number)
	for _, subject := range []string{item + " was ", item + " is ", item + " "} {
		if rest, found := strings.CutPrefix(summary, subject); found {
			return rest
		}
	}

	for _, preposition := range []string{" on ", " of "} {
		before, after, found := strings.Cut(summary, preposition+item)
		endsClause := after == "" || strings.HasPrefix(after, ";") || strings.HasPrefix(after, ",")
		isNeeded := strings.HasSuffix(before, "the head") || strings.HasPrefix(after, ", which")
		if found && endsClause && !isNeeded {
			return before + after
		}
	}
	return summary
}
