package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/ref"
)

// Row is an event in a table, with a word for what has become of it.
type Row struct {
	event.Event
	State string
	// Pending is set if it still needs the agent.
	Pending bool
}

// The columns of a table.
const (
	idColumn = iota
	typeColumn
	stateColumn
	summaryColumn
	itemColumn
	ageColumn
	columnCount
)

// cells is one line of a table.
type cells [columnCount]string

var tableHeader = cells{"ID", "TYPE", "STATE", "SUMMARY", "ITEM", "AGE"}

// Widths in a table, in columns of the terminal.
const (
	columnGap = 2
	// If the summary would get less than roomySummary, the types lose their prefixes. If it would still
	// get less than tightSummary, the types and states are cut to tightType and tightState.
	roomySummary = 45
	tightSummary = 30
	tightType    = 12
	tightState   = 10
	// maxRepoName bounds the name before an item's number.
	maxRepoName = 10
)

// Table returns one line for each event, within the style's width. The summary is cut first, then the type
// and the state. An id, an item or an age is never cut.
func (s Style) Table(rows []Row, now time.Time) string {
	lines := []cells{tableHeader}
	severalRepos := spansRepos(rows)
	for _, row := range rows {
		lines = append(lines, cells{
			idColumn:      safeWord(row.ID),
			typeColumn:    safeWord(string(row.Type)),
			stateColumn:   OneLine(row.State),
			summaryColumn: s.excerpt(row.Event),
			itemColumn:    itemCell(row.Event, severalRepos),
			ageColumn:     age(now.Sub(row.Time)),
		})
	}
	widths := fitColumns(lines, s.Width)

	var b strings.Builder
	for i, line := range lines {
		colors := cells{Dim, Dim, Dim, Dim, Dim, Dim}
		if i > 0 {
			colors = colorsOf(rows[i-1])
		}
		b.WriteString(s.tableLine(line, widths, colors))
	}
	return b.String()
}

func colorsOf(row Row) cells {
	colors := cells{idColumn: Dim, typeColumn: typeColor(row.Event), stateColumn: Dim, ageColumn: Dim}
	if row.Pending {
		colors[stateColumn] = Yellow
	}
	return colors
}

func (s Style) tableLine(line cells, widths [columnCount]int, colors cells) string {
	var b strings.Builder
	for column, text := range line {
		text = ansi.Truncate(text, widths[column], "…")
		padding := widths[column] - ansi.StringWidth(text) + columnGap
		if colors[column] != "" {
			text = s.Paint(colors[column], text)
		}
		b.WriteString(text + strings.Repeat(" ", padding))
	}
	return strings.TrimRight(b.String(), " ") + "\n"
}

// fitColumns returns the width of each column. It shortens the types in lines if room is scarce.
func fitColumns(lines []cells, total int) [columnCount]int {
	widths := measure(lines)
	room := func() int {
		used := (columnCount-1)*columnGap - widths[summaryColumn]
		for _, width := range widths {
			used += width
		}
		return total - used
	}

	if room() < min(roomySummary, widths[summaryColumn]) {
		for i := range lines {
			lines[i][typeColumn] = shortType(lines[i][typeColumn])
		}
		widths = measure(lines)
	}
	if room() < min(tightSummary, widths[summaryColumn]) {
		widths[typeColumn] = min(widths[typeColumn], tightType)
		widths[stateColumn] = min(widths[stateColumn], tightState)
	}
	widths[summaryColumn] = max(min(room(), widths[summaryColumn]), len(tableHeader[summaryColumn]))
	return widths
}

// measure returns the width of the widest cell in each column.
func measure(lines []cells) (widths [columnCount]int) {
	for _, line := range lines {
		for column, text := range line {
			widths[column] = max(widths[column], ansi.StringWidth(text))
		}
	}
	return widths
}

// shortType returns a type without the prefix that says least about it.
func shortType(name string) string {
	prefixes := []string{"message.", "request.", "monitor.", "pr.review.", "pr.merge.", "pr.new.", "pr.", "ci."}
	for _, prefix := range prefixes {
		if rest, found := strings.CutPrefix(name, prefix); found {
			return rest
		}
	}
	return name
}

// spansRepos reports whether the rows have items of more than one repository.
func spansRepos(rows []Row) bool {
	first := slices.IndexFunc(rows, func(row Row) bool { return row.Number > 0 })
	return slices.ContainsFunc(rows, func(row Row) bool {
		return row.Number > 0 && !strings.EqualFold(row.Repo, rows[first].Repo)
	})
}

func itemCell(e event.Event, withRepo bool) string {
	switch {
	case e.Number == 0:
		return "-"
	case withRepo:
		return fmt.Sprintf("%s#%d", event.Clip(safeWord(path.Base(e.Repo)), maxRepoName), e.Number)
	}
	return fmt.Sprintf("#%d", e.Number)
}

// age returns a duration in its largest whole unit.
func age(d time.Duration) string {
	switch {
	case d >= ref.Day:
		return fmt.Sprintf("%dd", d/ref.Day)
	case d >= time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return "now"
}

// excerpt returns who wrote an event's text, and that text on one line. For an event without text, it returns
// the summary.
func (s Style) excerpt(e event.Event) string {
	text := OneLine(escapeTokens(s.Body(e)))
	switch {
	case text == "" || isSettledRequest(e):
		return briefSummary(e)
	case e.Has(event.FlagSent):
		return strings.TrimSpace("→ "+OneLine(e.To)) + ": " + text
	case e.Type == event.UserNote:
		return "user: " + text
	case e.Type == event.TimeFired:
		return "note: " + text
	}
	return OneLine(escapeTokens(cmp.Or(e.From, e.Author, e.Summary))) + ": " + text
}

// briefSummary returns an event's summary for a table: without the item, which has its own column, and with
// the names of its checks or the title of a new item.
func briefSummary(e event.Event) string {
	if e.Type == event.ItemOpened && e.Details.Title != "" {
		return quoted(e.Details.Title)
	}

	summary := withoutItemNumber(namingOnlyCheck(e), e.Number)
	namesItsCheck := strings.HasPrefix(summary, `"`)
	if len(e.Details.Checks) == 0 || namesItsCheck {
		return OneLine(escapeTokens(summary))
	}

	names := make([]string, len(e.Details.Checks))
	for i, check := range e.Details.Checks {
		names[i] = check.Name
	}
	return OneLine(escapeTokens(strings.Join(names, ", ") + ": " + summary))
}
