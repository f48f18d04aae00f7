package bbext

import (
	"net/url"
	"regexp"
)

// Bitbucket shows HTML comments as text. A body's leading marker therefore travels
// as a Markdown link definition that nothing uses, which renders as nothing. The
// blank line keeps the text below from being read as the definition's title.
var (
	markerLine         = regexp.MustCompile(`\A<!-- gh-monitor ([^\n]+) -->\n`)
	linkDefinitionLine = regexp.MustCompile(`\A\[//\]: #gh-monitor/([\w.~+%-]*)(?:\r?\n\r?\n|\s*\z)`)
)

// linkDefinition returns the invisible line that stores a marker's fields.
func linkDefinition(fields string) string {
	return "[//]: #gh-monitor/" + url.QueryEscape(fields) + "\n\n"
}

// encodeMarker returns the text to post for body, with its leading marker as a link definition.
// decodeMarker undoes it exactly.
func encodeMarker(body string) string {
	if m := markerLine.FindStringSubmatch(body); m != nil {
		return linkDefinition(m[1]) + body[len(m[0]):]
	}
	if linkDefinitionLine.MatchString(body) {
		return linkDefinition("") + body // so that decodeMarker leaves the look-alike alone
	}
	return body
}

// decodeMarker turns a leading link definition back into the marker that it stores.
func decodeMarker(stored string) string {
	m := linkDefinitionLine.FindStringSubmatch(stored)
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
