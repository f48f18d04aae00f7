package agentmsg

import "regexp"

// A header inside a body is escaped with one more backslash, which Markdown
// drops when it shows the text and Parse drops when it reads it.
var (
	headerStart        = regexp.MustCompile(`(?i)<(\\*!` + headerName + `)`)
	escapedHeaderStart = regexp.MustCompile(`(?i)<\\(\\*!` + headerName + `)`)
)

// Format returns the comment for a message, with its byline and the fixed prose of its kind
// before the body. Parse gives the message back, with its body tidied.
func Format(m Message) string {
	m.Body = Tidy(m.Body)
	comment := assemble(m, false)
	parsed, err := Parse(comment)
	if err == nil && parsed.Header == m.Header && parsed.Body == m.Body {
		return comment
	}

	// The body has something in it that would be taken for a header.
	m.Body = headerStart.ReplaceAllString(m.Body, `<\$1`)
	return assemble(m, true)
}

// assemble joins the parts of a comment. escaped says that headers in the body have been escaped.
func assemble(m Message, escaped bool) string {
	return formatHeader(m) + formatMeta(m, escaped) + m.visibleText()
}

// formatHeader returns the first hidden comment, or "" for a message that has none.
func formatHeader(m Message) string {
	if m.From == "" || m.isProseReply() {
		return ""
	}

	header := "<!-- agent-msg\nfrom: " + m.From + "\nto: " + m.To + "\ntype: " + string(m.Type) + "\n"
	if m.Re != "" {
		header += "re: " + m.Re + "\n"
	}
	return header + "-->\n"
}
