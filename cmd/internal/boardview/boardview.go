// Package boardview lays out the output of the board command. It does no I/O.
package boardview

import (
	"slices"
	"strings"
	"time"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
)

// view writes one board.
type view struct {
	board       cycle.Board
	style       render.Style
	now         time.Time
	numberWidth int
}

// Render returns a board as text, within the style's width. It cuts cells to fit, but never leaves out a row.
func Render(board cycle.Board, style render.Style, now time.Time) string {
	v := view{board: board, style: style, now: now, numberWidth: numberWidth(board)}
	isEmpty := func(block string) bool { return block == "" }

	blocks := slices.DeleteFunc([]string{
		v.section("Waiting for you", rowsOf(board.ForUser, v.userRow), 2),
		v.section("Open requests", rowsOf(board.Requests, v.requestRow), 1),
		v.section("Pull requests", rowsOf(board.Pulls, v.pullRow), 1),
	}, isEmpty)
	if len(blocks) == 0 {
		blocks = append(blocks, v.paragraphs("", v.emptyState()...))
	}

	footer := v.paragraphs(render.Yellow, GapNotes(board, style)...) + v.paragraphs(render.Dim, v.hints()...)
	blocks = slices.DeleteFunc(append(blocks, footer), isEmpty)
	return strings.Join(blocks, "\n")
}

func rowsOf[T any](items []T, rowOf func(T) row) (rows []row) {
	for _, item := range items {
		rows = append(rows, rowOf(item))
	}
	return rows
}

// section returns a heading and its rows, or an empty string if there are none. textColumn is the index of
// the column to cut first. The rows are grouped under their repository's name, unless the board has only one.
func (v view) section(heading string, rows []row, textColumn int) string {
	if len(rows) == 0 {
		return ""
	}
	namesRepos := len(v.board.Repos) != 1 ||
		slices.ContainsFunc(rows, func(r row) bool { return r.repo != v.board.Repos[0] })
	widths := columnWidths(rows, textColumn, v.style.Width)

	lines := []string{v.style.Paint(render.Bold, heading)}
	for i, r := range rows {
		if namesRepos && (i == 0 || r.repo != rows[i-1].repo) {
			lines = append(lines, " "+v.style.Paint(render.Dim, render.OneLine(r.repo)))
		}
		lines = append(lines, r.line(widths, v.style))
	}
	return strings.Join(lines, "\n") + "\n"
}

// paragraphs returns the texts wrapped, each beginning on a new line.
func (v view) paragraphs(color string, texts ...string) string {
	var out strings.Builder
	for _, text := range texts {
		for line := range strings.SplitSeq(v.style.Wrap(render.Clean(text), ""), "\n") {
			if color != "" {
				line = v.style.Paint(color, line)
			}
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}
