package forge

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// Bounds on the part of a log that goes into a Check.
const (
	TailLines = 20
	tailBytes = 2048
	lineBytes = 400
)

// escapeCodes matches a terminal's CSI and OSC sequences.
var escapeCodes = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?`)

// printable returns a line without escape sequences, and control and direction characters.
func printable(line string) string {
	if strings.Contains(line, "\x1b") {
		line = escapeCodes.ReplaceAllString(line, "")
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) && r != '\t' {
			return -1
		}
		return r
	}, line)
}

// truncateBytes cuts text to at most limit bytes, ending in an ellipsis if it was longer.
func truncateBytes(text string, limit int) string {
	const more = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(more)], "") + more
}

// Excerpt returns a text from the forge as one printable line of at most limit bytes.
func Excerpt(text string, limit int) string {
	return truncateBytes(printable(strings.Join(strings.Fields(text), " ")), limit)
}

// LogLine returns a line of a job's log as a terminal would leave it. A progress bar
// redraws its line, and only the last drawing stays.
func LogLine(line string) string {
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	return truncateBytes(strings.TrimRightFunc(printable(line), unicode.IsSpace), lineBytes)
}

// Tail joins as many of the last lines from LogLine as a Check may hold.
func Tail(lines []string) string {
	text := strings.Join(lines[max(0, len(lines)-TailLines):], "\n")
	for len(text) > tailBytes {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

// EscapePath escapes a file or branch name for a URL, and keeps its slashes.
func EscapePath(name string) string {
	return strings.ReplaceAll(url.PathEscape(name), "%2F", "/")
}

// Digest returns a short one-way hash of its parts. It is used for event ids, stamps,
// and the keys of Memo entries that belong to a credential.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// Redact replaces every one of the secrets in a text with "[token]". A server or a proxy may echo a credential.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[token]")
		}
	}
	return text
}
