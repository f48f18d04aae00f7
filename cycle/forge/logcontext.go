package forge

import (
	"slices"
	"strings"
)

// Bounds on each sort of context that a failure gets.
const (
	maxAbove        = 4
	maxContinuation = 5
	maxLocations    = 2
)

// A logFailure is a line that reports a failure, with the lines around it.
type logFailure struct {
	line    numberedLine
	message string         // the line without its prefix
	above   []numberedLine // those that lead up to it, the most useful first
	below   []numberedLine // all that follow it, up to windowLines
}

var (
	// detailPattern matches what a test expected and what it got, a diff, or a marked line of source.
	detailPattern = lazyRegexp(`(?i)^\W*(expect(ed)?|actual|received|got|want|left|right|but was)\b|` +
		`^\s*(E  |>|→|[-+] +\S|[-+]\w|(Failure/)?error:|caused by:|previous (read|write))| !== | != `)
	// locationPattern matches a place in a source file, as a stack trace or a compiler gives it.
	locationPattern = lazyRegexp(`\w\.[a-zA-Z]\w*(:\d+|:line \d+|", line \d+)`)
	// libraryFramePattern matches a place in code that is not the project's own.
	libraryFramePattern = lazyRegexp(`node_modules|\bnode:|-packages/|/lib/python|/rustc/|/gems/|/pkg/mod/|_testmain|` +
		`/src/(runtime|testing|time|sync|reflect|internal)/\S+\.(go|s):|\bat (java|jdk|sun|org\.junit|System)\.`)
)

// linesAbove returns the lines that lead up to a failure on the line being read.
func (e *LogExcerpt) linesAbove(kind lineKind, message string) []numberedLine {
	if kind != trailer && isIndented(message) {
		// Such as the name of the file that a linter lists problems under.
		if e.heading.number == 0 {
			return nil
		}
		return []numberedLine{e.heading}
	}

	// An exception stands under its traceback. A trailer follows its cause, whatever that looks like.
	above := slices.Clone(lastN(e.recent, maxAbove))
	slices.Reverse(above)
	if kind == trailer || slices.ContainsFunc(above, isPythonFrame) {
		return above
	}
	return slices.DeleteFunc(above, func(line numberedLine) bool { return !introducesError(line) })
}

func isPythonFrame(line numberedLine) bool {
	return strings.Contains(line.text, `  File "`)
}

// introducesError reports whether a line says where the error below it arose: the
// project's use of a C++ template, the function that a linker was in, or a diff's file.
func introducesError(line numberedLine) bool {
	return strings.HasSuffix(line.text, "required from here") ||
		strings.Contains(line.text, ": in function ") ||
		strings.HasPrefix(line.text, "+++ ")
}

// context returns the lines that make a failure useful in a log of total lines,
// the most useful first.
func (f *logFailure) context(total int) []numberedLine {
	var continuation, details, locations []numberedLine
	for i, line := range firstN(f.below, total-f.line.number) {
		message := withoutPrefix(line.text)
		kind := classify(message)
		if endsReport(kind, message) {
			break
		}

		switch {
		case libraryFramePattern().MatchString(message):
			// A place in someone else's code does not help.
		case kind == suspect || detailPattern().MatchString(message):
			details = append(details, line)
		case locationPattern().MatchString(message):
			locations = append(locations, line)
		}

		// The continuation is the unbroken run of lines directly below that belong to the same message.
		isAnnounced := i == 0 && strings.HasSuffix(f.message, ":")
		continues := isIndented(message) || isSourceLine(message) || isAnnounced
		if continues && i == len(continuation) && !libraryFramePattern().MatchString(message) {
			continuation = append(continuation, line)
		}
	}

	mostUsefulFirst := slices.Concat(
		f.above,
		firstN(details, briefContext),
		firstN(locations, maxLocations),
		firstN(continuation, maxContinuation),
		details,
	)
	var context []numberedLine
	for _, line := range mostUsefulFirst {
		if !slices.Contains(context, line) {
			context = append(context, line)
		}
	}
	return context
}

// endsReport reports whether a line is about something other than the failure above it.
func endsReport(kind lineKind, message string) bool {
	return kind > suspect || kind == trailer || isBenign(message) || isGoTestHeading(message)
}

// isSourceLine reports whether a line is numbered source code, as in "12 | let x = 1".
func isSourceLine(message string) bool {
	return strings.HasPrefix(strings.TrimLeft(message, "0123456789"), " |")
}

func isIndented(message string) bool {
	return strings.HasPrefix(message, " ") || strings.HasPrefix(message, "\t")
}
