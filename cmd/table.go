package cmd

import (
	"strings"

	"github.com/cli/go-gh/v2/pkg/tableprinter"

	"gh-monitor/cmd/render"
)

func (a *app) width() int {
	if width, _, err := a.terminal.Size(); err == nil && width > 0 {
		return width
	}
	return helpWidth
}

// table prints aligned columns on a terminal, and tab-separated values elsewhere.
// The first column is never cut, since it is what the next command takes.
func (a *app) table(header []string, rows [][]string) error {
	var out strings.Builder
	t := tableprinter.New(&out, a.terminal.IsTerminalOutput(), a.width())
	if len(rows) > 0 {
		t.AddHeader(header, tableprinter.WithColor(func(text string) string { return a.style().Paint(render.Dim, text) }))
	}
	for _, row := range rows {
		t.AddField(render.OneLine(row[0]), tableprinter.WithTruncate(nil))
		for _, cell := range row[1:] {
			t.AddField(render.OneLine(cell))
		}
		t.EndRow()
	}
	if err := t.Render(); err != nil {
		return err
	}
	return a.print("%s", out.String())
}
