package event

import (
	"errors"
	"strings"
	"unicode/utf8"

	"gh-monitor/cycle/forge"
)

// Clip cuts text to at most limit characters, ending in an ellipsis if it was longer.
func Clip(text string, limit int) string {
	count := 0
	previous := 0 // the byte offset of the previous character, which the ellipsis replaces
	for offset := range text {
		count++
		if count > limit {
			return text[:previous] + "…"
		}
		previous = offset
	}
	return text
}

// minCause is how many characters of an error's cause are kept, however long its advice is.
const minCause = 200

// ClipError returns an error's text, cut to about limit characters. The cut is made in the cause, and
// a forge's advice stays whole: half of a command that deletes a login and adds it again would do harm.
func ClipError(err error, limit int) string {
	text := err.Error()
	failure, ok := errors.AsType[*forge.Error](err)
	if !ok || failure.Next == "" || utf8.RuneCountInString(text) <= limit {
		return Clip(text, limit)
	}

	advice := "; " + failure.Next
	cause, _, found := strings.Cut(text, advice)
	if !found {
		return Clip(text, limit)
	}
	return Clip(cause, max(minCause, limit-utf8.RuneCountInString(advice))) + advice
}
