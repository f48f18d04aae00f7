package forge

import (
	"slices"
	"strings"
)

// Bounds on what a LogExcerpt remembers while it reads.
const (
	maxFailuresPerKind = TailLines // of one kind; no excerpt has room for more
	maxSuspects        = 4         // the first half and the last half of them
	windowLines        = 60        // how far below a failure its details may be
)

// A LogExcerpt reads a failed step's log line by line, in bounded memory, and picks
// the lines that name the cause. The zero value is ready to use.
//
// A copy goes on describing the log as it was when the copy was made, so a reader
// that learns only later where the step ended can keep one at little cost. Add
// lines only to the original.
type LogExcerpt struct {
	// These slices are only ever appended to or replaced, which is what keeps a copy valid.
	recent   []numberedLine // the last TailLines lines
	failures [lineKindCount][]*logFailure
	open     []*logFailure // those that still collect the lines below them

	count   int
	heading numberedLine // the last line that was not indented
	goTests goTestOutput
}

// A numberedLine is a line and its place in the log, counted from 1.
type numberedLine struct {
	number int
	text   string
}

// Add reads the next line, which LogLine has cleaned. It ignores an empty one.
func (e *LogExcerpt) Add(text string) {
	if text == "" {
		return
	}
	e.count++
	line := numberedLine{number: e.count, text: text}
	message := withoutPrefix(text)

	for len(e.open) > 0 && len(e.open[0].below) == windowLines {
		e.open = e.open[1:]
	}
	for _, f := range e.open {
		f.below = append(f.below, line)
	}

	testOutput := e.goTests.read(line, message)
	kind := classify(message)
	if kind != harmless && e.isWorthKeeping(kind, message) {
		f := &logFailure{line: line, message: message, above: testOutput}
		if testOutput == nil {
			f.above = e.linesAbove(kind, message)
		}
		e.keep(kind, f)
	}

	if !isIndented(message) {
		e.heading = line
	}
	e.recent = append(lastN(e.recent, TailLines-1), line)
}

// isWorthKeeping reports whether there is room for a failure, and it does not repeat an earlier one.
func (e *LogExcerpt) isWorthKeeping(kind lineKind, message string) bool {
	if kind == suspect {
		return true
	}
	found := e.failures[kind]
	isRepeat := func(f *logFailure) bool { return f.message == message }
	return len(found) < maxFailuresPerKind && !slices.ContainsFunc(found, isRepeat)
}

// keep remembers a failure. Of suspects it keeps the last as well as the first,
// because a program may survive any number of errors before the one that ends it.
func (e *LogExcerpt) keep(kind lineKind, f *logFailure) {
	found := e.failures[kind]
	if kind == suspect && len(found) == maxSuspects {
		dropped := found[maxSuspects/2]
		isDropped := func(f *logFailure) bool { return f == dropped }
		found = slices.DeleteFunc(slices.Clone(found), isDropped)
		e.open = slices.DeleteFunc(slices.Clone(e.open), isDropped)
	}
	e.failures[kind] = append(found, f)
	e.open = append(e.open, f)
}

// String returns the excerpt, within the same bounds as Tail. A log that fits is
// whole, and one with nothing recognised is cut to its tail. Otherwise a line "…"
// stands wherever lines were left out.
func (e *LogExcerpt) String() string {
	texts := make([]string, len(e.recent))
	for i, line := range e.recent {
		texts[i] = line.text
	}
	tail := Tail(texts)
	tailStart := e.count - strings.Count(tail, "\n")
	if tailStart <= 1 {
		return tail
	}

	picked := selection{total: e.count}
	if len(e.failures[cause])+len(e.failures[failedTest]) > 0 {
		e.pickCauses(&picked)
		return picked.String()
	}
	e.pickSuspects(&picked)
	if len(picked.lines) == 0 || picked.lines[0].number >= tailStart {
		return tail
	}
	picked.addFromEnd(e.recent)
	return picked.String()
}

// pickCauses gives the room first to the earliest cause, then to a little of every
// other. The end of the log gets a share too, in case what was recognised did no harm.
func (e *LogExcerpt) pickCauses(picked *selection) {
	found := slices.Concat(e.failures[cause], e.failures[failedTest])
	picked.addFailure(found[0], fullContext)
	picked.addFromEnd(lastN(e.recent, 2))
	for _, f := range found[1:] {
		picked.addFailure(f, briefContext)
	}
	for _, f := range lastN(e.failures[suspect], 1) {
		if f.line.number > found[0].line.number {
			picked.addFailure(f, briefContext)
		}
	}
	for _, f := range found[1:] {
		picked.addFailure(f, fullContext)
	}
	picked.addFromEnd(lastN(e.recent, 5))
}

// pickSuspects picks from a log with no certain cause: its last error, its
// first, and what came just before the first tool gave up.
func (e *LogExcerpt) pickSuspects(picked *selection) {
	suspects := e.failures[suspect]
	for _, f := range lastN(suspects, 1) {
		picked.addFailure(f, fullContext)
	}
	picked.addFromEnd(lastN(e.recent, 3))
	for _, f := range slices.Concat(firstN(suspects, 1), firstN(e.failures[trailer], 1), suspects) {
		picked.addFailure(f, briefContext)
	}
}

func firstN[T any](all []T, n int) []T { return all[:min(n, len(all))] }

func lastN[T any](all []T, n int) []T { return all[max(0, len(all)-n):] }
