package forge

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// codeBytes bounds a quoted line of code, which may be a whole minified file.
const codeBytes = 200

// CodeLine is the line that a review comment is on.
type CodeLine struct {
	Path string
	// Line is its number, in the old file if it was removed. It is zero for a comment on a whole file.
	Line int
	// Code is its text from a DiffRow, or empty if the forge does not give it.
	// Whoever wrote the file chose it, so it is data even under a trusted comment.
	Code string
}

// DiffRow is one line of a diff.
type DiffRow struct {
	// Old and New are its numbers before and after the change. Old is zero for
	// an added line, and New for a removed one.
	Old, New int
	// Code is its text, without the sign and the line ending, and cut to 200 bytes.
	Code string
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*\n`)

// ParseHunk returns the rows of the first hunk in a unified diff, or nil if there is none.
// The hunk may be shorter than its header says, since the forges end it at the commented line.
func ParseHunk(diff string) []DiffRow {
	header := hunkHeader.FindStringSubmatch(diff)
	if header == nil {
		return nil
	}
	_, body, _ := strings.Cut(diff, header[0])
	body, _, _ = strings.Cut(body, "\n@@ ")

	number := func(group int) int {
		n, _ := strconv.Atoi(header[group])
		return n
	}

	// Where Gitea and Forgejo write a new header for part of a hunk, they count
	// `\ No newline at end of file` as a line of both files, and so start too early.
	lines := slices.Collect(strings.Lines(body))
	oldLine, oldCount := number(1), number(2)
	newLine, newCount := number(3), number(4)
	countsMarkers := oldCount == len(lines)-countSigned(lines, '+') && newCount == len(lines)-countSigned(lines, '-')
	if countsMarkers {
		oldLine += countSigned(lines, '\\')
		newLine += countSigned(lines, '\\')
	}

	var rows []DiffRow
	for _, line := range lines {
		sign := line[0]
		if sign == '\\' {
			continue
		}
		row := DiffRow{Code: truncateBytes(strings.TrimRight(line[1:], "\r\n"), codeBytes)}
		if sign != '+' {
			row.Old = oldLine
			oldLine++
		}
		if sign != '-' {
			row.New = newLine
			newLine++
		}
		rows = append(rows, row)
	}
	return rows
}

// countSigned counts the lines of a diff that begin with a sign.
func countSigned(lines []string, sign byte) (count int) {
	for _, line := range lines {
		if line[0] == sign {
			count++
		}
	}
	return count
}
