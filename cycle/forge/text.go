package forge

import (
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

// printable drops escape sequences, and control and direction characters.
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

func clip(text string, limit int) string {
	const more = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(more)], "") + more
}

// Excerpt is a forge's words on one clean line of at most limit bytes.
func Excerpt(text string, limit int) string {
	return clip(printable(strings.Join(strings.Fields(text), " ")), limit)
}

// LogLine is a line of a job's log as a terminal would leave it: a progress bar
// redraws its line, and only the last drawing stays.
func LogLine(line string) string {
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	return clip(strings.TrimRightFunc(printable(line), unicode.IsSpace), lineBytes)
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
