package forge

import (
	"slices"
	"strings"
)

// gapMark stands for lines that an excerpt leaves out.
const gapMark = "…"

// How many lines of context go with a failure.
const (
	fullContext  = 11
	briefContext = 3
)

// A selection is the lines picked from a log so far. It never exceeds the bounds of Check.Log.
type selection struct {
	lines []numberedLine // in the log's order
	total int            // lines in the log
}

// add picks a line if there is room, and reports whether the selection now has it.
func (s *selection) add(line numberedLine) bool {
	byNumber := func(a, b numberedLine) int { return a.number - b.number }
	i, has := slices.BinarySearchFunc(s.lines, line, byNumber)
	if has {
		return true
	}

	larger := selection{lines: slices.Insert(slices.Clone(s.lines), i, line), total: s.total}
	text := larger.String()
	if len(text) > tailBytes || strings.Count(text, "\n") >= TailLines {
		return false
	}
	*s = larger
	return true
}

// addFailure picks a failure and at most limit lines of its context.
func (s *selection) addFailure(f *logFailure, limit int) {
	added := s.add(f.line)
	if !added {
		return
	}
	for _, line := range firstN(f.context(s.total), limit) {
		s.add(line)
	}
}

// addFromEnd picks as many of the last lines as there is room for.
func (s *selection) addFromEnd(lines []numberedLine) {
	for _, line := range slices.Backward(lines) {
		added := s.add(line)
		if !added {
			return
		}
	}
}

// String joins the lines, and marks each gap.
func (s *selection) String() string {
	var texts []string
	previous := 0
	for _, line := range s.lines {
		if line.number > previous+1 {
			texts = append(texts, gapMark)
		}
		texts = append(texts, line.text)
		previous = line.number
	}
	if previous < s.total {
		texts = append(texts, gapMark)
	}
	return strings.Join(texts, "\n")
}
