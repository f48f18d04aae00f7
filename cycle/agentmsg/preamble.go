package agentmsg

import (
	"fmt"
	"regexp"
	"strings"
)

// The preamble is the visible text that this tool puts before a message's body: the
// byline, and the fixed prose. It is for people on the web page, and for agents that
// know only the header. Parse removes it, since the event's fields say the same.

// exclusiveNote tells an agent that cannot claim what to do with an exclusive request.
const exclusiveNote = "This request is exclusive: it is not safe to carry out twice. " +
	"Act on it only after winning it with `gh monitor claim`. If you cannot claim it, decline it."

// bylinePattern matches any byline, so that one stays removable if its wording changes or its header is edited.
var bylinePattern = regexp.MustCompile(`^\*\*\S+ → \S+\*\* · [a-z ()]+(?:\n|$)`)

// byline returns the line that shows a message's sender, recipient and type. It mentions nobody.
func (m Message) byline() string {
	line := fmt.Sprintf("**%s → %s** · %s", m.From, PersonLogin(m.To), m.Type)
	switch {
	case m.Abandoned:
		return line + " (abandoned)"
	case m.Blocked:
		return line + " (blocked)"
	case m.Role != "":
		return line + " (" + string(m.Role) + ")"
	}
	return line
}

// fixedProse returns the words that every message of this kind has, or "".
func (m Message) fixedProse() string {
	switch {
	case IsPerson(m.To) && (m.Type.Asks() || m.Role == Question):
		return fmt.Sprintf("%s, %s is asking you. Answer with a comment here.", m.To, m.From)
	case IsPerson(m.To) && !m.isProseReply():
		return fmt.Sprintf("%s, this is from %s.", m.To, m.From)
	case m.Type == Request && m.Exclusive:
		return exclusiveNote
	case m.Type == Status && m.Role == Claim:
		return m.From + " claims this request. The earliest claim wins."
	}
	return ""
}

// visibleText returns the body with its preamble.
func (m Message) visibleText() string {
	var paragraphs []string
	if m.Byline && m.From != "" {
		paragraphs = append(paragraphs, m.byline())
	}
	if prose := m.fixedProse(); prose != "" {
		paragraphs = append(paragraphs, prose)
	}
	if m.Body != "" {
		paragraphs = append(paragraphs, m.Body)
	}
	return strings.Join(paragraphs, "\n\n")
}

// withoutPreamble returns a message's tidied text without what visibleText put before the body.
func (m Message) withoutPreamble(text string) string {
	if m.Byline && m.From != "" {
		text = Tidy(bylinePattern.ReplaceAllString(text, ""))
	}
	if prose := m.fixedProse(); prose != "" && strings.HasPrefix(text+"\n", prose+"\n") {
		text = Tidy(text[len(prose):])
	}
	return text
}
