package teaext

import (
	"cmp"
	"slices"

	"gh-monitor/cycle/forge"
)

// diffContext is how many unchanged lines git shows after a change.
const diffContext = 3

// codeLine returns the line that the reviewer saw, which is the last row of the comment's hunk.
// The position is only a fallback: Forgejo gives the number that the line had in another commit.
func (c reviewComment) codeLine() forge.CodeLine {
	on := forge.CodeLine{Path: c.Path, Line: cmp.Or(c.NewLine, c.OldLine)}
	rows := forge.ParseHunk(c.Hunk)
	if len(rows) == 0 {
		return on
	}

	last := rows[len(rows)-1]
	seen := last.New
	if c.NewLine == 0 {
		seen = last.Old
	}

	// A comment on the first line below a hunk is given that hunk, which lacks the line.
	isBelow := on.Line == seen+1 && endsInContext(rows)
	if seen > 0 && on.Line > 0 && !isBelow {
		on.Line = seen
		on.Code = last.Code
	}
	return on
}

// endsInContext reports whether the rows end as a whole hunk does.
func endsInContext(rows []forge.DiffRow) bool {
	changed := func(row forge.DiffRow) bool { return row.Old == 0 || row.New == 0 }
	return len(rows) >= diffContext && !slices.ContainsFunc(rows[len(rows)-diffContext:], changed)
}
