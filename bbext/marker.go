package bbext

import (
	"net/url"
	"regexp"
)

// Bitbucket shows HTML comments as text. A body's leading marker therefore travels
// as a Markdown link definition that nothing uses, which renders as nothing. The
// blank line keeps the text below from being read as the definition's title.
var (
	markerLine  = regexp.MustCompile(`\A<!-- gh-monitor ([^\n]+) -->\n`)
	carrierLine = regexp.MustCompile(`\A\[//\]: #gh-monitor/([\w.~+%-]*)(?:\r?\n\r?\n|\s*\z)`)
)

func carrier(fields string) string { return "[//]: #gh-monitor/" + url.QueryEscape(fields) + "\n\n" }

// conceal is the text to store for body. reveal undoes it exactly.
func conceal(body string) string {
	if m := markerLine.FindStringSubmatch(body); m != nil {
		return carrier(m[1]) + body[len(m[0]):]
	}
	if carrierLine.MatchString(body) {
		return carrier("") + body // so that reveal leaves the look-alike alone
	}
	return body
}

func reveal(stored string) string {
	m := carrierLine.FindStringSubmatch(stored)
	if m == nil {
		return stored
	}
	fields, err := url.QueryUnescape(m[1])
	if err != nil {
		return stored
	}
	rest := stored[len(m[0]):]
	if fields == "" {
		return rest
	}
	return "<!-- gh-monitor " + fields + " -->\n" + rest
}
