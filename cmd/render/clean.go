package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

// harmful reports whether a character can move the cursor, reorder what is shown, or hide text from a person
// while a model still reads it.
func harmful(r rune) bool {
	switch {
	case r == '\n', r == '\t':
		return false
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r), r == '\u2028', r == '\u2029':
		return true
	}
	isTagCharacter := r >= 0xe0000 && r <= 0xe007f
	return isTagCharacter
}

// escapeHarmful replaces each harmful character with its \uXXXX escape, as JSON writes it.
func escapeHarmful(text string) string {
	if !strings.ContainsFunc(text, harmful) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if !harmful(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// Clean makes text safe for a terminal, by replacing harmful characters with visible escapes.
func Clean(text string) string {
	return escapeHarmful(strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\r\n", "\n"))
}

// OneLine is Clean with line breaks and runs of blanks as single spaces.
func OneLine(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }

// JSON encodes a value on one line. Harmful characters are escaped, so it
// decodes to the same text and is still safe to show.
func JSON[T any](value T) (string, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return escapeHarmful(b.String()), err
}

// formatToken matches the start of a marker with which one of the formats begins an event or a notice.
// It leaves out a marker's colon, which a format may put after any text.
var formatToken = regexp.MustCompile(`(?i)\[(pr-monitor|agent-fleet|gh-monitor|advisories\])`)

// escapeTokens cleans text from a forge, and puts a backslash into anything that looks like a format's own marker.
func escapeTokens(text string) string {
	text = Clean(text)
	if !strings.Contains(text, "[") {
		return text
	}
	return formatToken.ReplaceAllString(text, `[\$1`)
}

// quotable returns text from a forge on one line and without double quotes, so that it can stand between a
// pair.
func quotable(text string) string { return strings.ReplaceAll(OneLine(escapeTokens(text)), `"`, `'`) }

// quoted returns text from a forge on one line, in double quotes.
func quoted(text string) string { return `"` + quotable(text) + `"` }

// quoteBlock returns the lines of a text from a forge, each after a bar.
func quoteBlock(text string) []string {
	if text == "" {
		return nil
	}
	lines := strings.Split(escapeTokens(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight("| "+line, " ")
	}
	return lines
}

// codeLabel stands before the bar on a line of code. The code has another author than the comment on it, so
// it must not read as part of that comment.
const codeLabel = "code "

// codeBlock is quoteBlock for the code that a review comment is on.
func codeBlock(code string) []string {
	lines := quoteBlock(code)
	for i, line := range lines {
		lines[i] = codeLabel + line
	}
	return lines
}

// safeURL percent-encodes a URL so that it is one word, and cannot end an attribute or a tag.
func safeURL(url string) string {
	var b strings.Builder
	for _, c := range []byte(url) {
		if c <= ' ' || c >= 0x7f || strings.IndexByte("\"'<>`\\[]", c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

var notHeaderValue = regexp.MustCompile(`[^A-Za-z0-9.:/#_-]`)

// safeWord returns a value with only the characters that a notice's header allows, and at most 200 of them.
// An empty value becomes a dash.
func safeWord(value string) string {
	value = notHeaderValue.ReplaceAllString(value, "_")
	if value == "" {
		return "-"
	}
	return value[:min(len(value), 200)]
}

var jsonEscape = regexp.MustCompile(`\\.`)

// CleanJSON rewrites the output of JSON so that its strings decode to what Clean would return for them.
func CleanJSON(text string) string {
	visible := strings.NewReplacer(`\u`, `\\u`, `\r`, `\\u000d`, `\b`, `\\u0008`, `\f`, `\\u000c`)
	return jsonEscape.ReplaceAllStringFunc(text, visible.Replace)
}
