package markdown

import (
	"bytes"
	"cmp"
	"slices"
)

// edit replaces a range of the source. An empty text hides the range.
type edit struct {
	span
	text string
}

const blanks = " \t"

// rewrite applies edits to source and normalizes the space between them. An edit
// that begins within another is dropped.
func rewrite(source []byte, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})

	var out []byte
	done := 0 // how much of source has been dealt with
	for _, e := range edits {
		// closeGap may have skipped blanks at the start of this edit, which is not an overlap.
		overlaps := e.start < done && !isBlank(string(source[e.start:done]))
		if e.end <= done || overlaps {
			continue
		}

		out = appendProse(out, source[done:max(done, e.start)])
		out = append(out, e.text...)
		done = e.end
		if e.text == "" {
			out, done = closeGap(out, source, done)
		}
	}
	out = appendProse(out, source[done:])
	return string(bytes.TrimRight(out, blanks+"\n"))
}

// appendProse appends text, but no blank at the very start and no second blank line in a row.
func appendProse(out, text []byte) []byte {
	for _, c := range text {
		if len(out) == 0 && (c == ' ' || c == '\t' || c == '\n') {
			continue
		}
		if c == '\n' && atLineStart(out) {
			out = bytes.TrimRight(out, blanks)
			if bytes.HasSuffix(out, []byte("\n\n")) {
				continue
			}
		}
		out = append(out, c)
	}
	return out
}

// closeGap removes the space that only set hidden text apart: its line if it
// had one to itself, or else the blanks on one side. It returns the output, and
// the position in source from which to go on.
func closeGap(out, source []byte, position int) ([]byte, int) {
	rest := bytes.TrimLeft(source[position:], blanks)
	afterBlanks := len(source) - len(rest)
	endsLine := len(rest) == 0 || rest[0] == '\n'

	switch {
	case endsLine && atLineStart(out):
		return bytes.TrimRight(out, blanks), min(afterBlanks+1, len(source))
	case endsLine:
		return bytes.TrimRight(out, blanks), afterBlanks
	case len(out) == 0 || bytes.ContainsAny(out[len(out)-1:], blanks+"\n"):
		return out, afterBlanks
	}
	return out, position
}

// atLineStart reports whether the last line of out is blank so far.
func atLineStart(out []byte) bool {
	out = bytes.TrimRight(out, blanks)
	return len(out) == 0 || out[len(out)-1] == '\n'
}
