package boardview

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"gh-monitor/cmd/render"
)

const (
	gutter = "  "
	// narrowestCut is the width below which no cell is cut. A line wraps instead.
	narrowestCut = 6
	// narrowestText is the width below which other columns give way before the text does.
	narrowestText = 16
)

// cell is one line of clean text with its colour.
type cell struct{ text, color string }

// row is a line of a section, and the repository that it belongs to.
type row struct {
	repo  string
	cells []cell
}

// columnWidths fits the columns into a width or, if that is zero, gives each all that it needs. The text
// column is cut first, and then the widest. The first column, with the item's number, is never cut.
func columnWidths(rows []row, textColumn, width int) []int {
	widths := make([]int, len(rows[0].cells))
	excess := -width
	for i := range widths {
		for _, r := range rows {
			widths[i] = max(widths[i], ansi.StringWidth(r.cells[i].text))
		}
		excess += len(gutter) + widths[i]
	}
	if width == 0 {
		return widths
	}

	for ; excess > 0; excess-- {
		cut := textColumn
		if widths[textColumn] <= narrowestText {
			for i := 1; i < len(widths); i++ {
				if widths[i] > widths[cut] {
					cut = i
				}
			}
		}
		if widths[cut] <= narrowestCut {
			break
		}
		widths[cut]--
	}
	return widths
}

// line writes a row in columns of those widths.
func (r row) line(widths []int, style render.Style) string {
	var line strings.Builder
	for i, c := range r.cells {
		text := ansi.Truncate(c.text, widths[i], "…")
		padding := strings.Repeat(" ", max(widths[i]-ansi.StringWidth(text), 0))
		if c.color != "" {
			text = style.Paint(c.color, text)
		}
		line.WriteString(gutter + text + padding)
	}
	return strings.TrimRight(line.String(), " ")
}

// shortName cuts the middle out of an id that is longer than room. It keeps both ends, because ids that are
// derived from directories may differ at either.
func shortName(id string, room int) string {
	letters := []rune(id)
	if room == 0 || len(letters) <= room {
		return id
	}
	tail := (room - 1) / 2
	return string(letters[:room-1-tail]) + "…" + string(letters[len(letters)-tail:])
}
