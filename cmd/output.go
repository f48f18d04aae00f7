package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cli/go-gh/v2/pkg/tableprinter"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
)

// defaultWidth is the number of columns assumed where the terminal's width is unknown.
const defaultWidth = 80

// width returns the terminal's width in columns.
func (a *app) width() int {
	if width, _, err := a.terminal.Size(); err == nil && width > 0 {
		return width
	}
	return defaultWidth
}

// style returns the style for stdout.
func (a *app) style() render.Style {
	style := render.Style{Color: a.terminal.IsColorEnabled(), Program: workspace.Program()}
	if a.terminal.IsTerminalOutput() {
		style.Width = a.width()
	}
	return style
}

// stderrStyle returns the style for stderr, which may be a terminal while stdout is not, or the other way round.
func (a *app) stderrStyle() render.Style {
	if a.stderrIsTerminal {
		return render.Style{Width: a.width()}
	}
	return render.Style{}
}

// byOutput chooses between two wordings. Programs depend on the text that goes to a pipe, so only the text
// for a terminal may change.
func byOutput(style render.Style, piped, onTerminal string) string {
	if style.IsTerminal() {
		return onTerminal
	}
	return piped
}

// print writes text to stdout. The caller must have cleaned whatever came from a forge.
func (a *app) print(text string) error {
	a.clearProgress()
	if _, err := fmt.Fprint(a.stdout, text); err != nil {
		return fmt.Errorf("cannot write the output: %w; run the command again, and read its output to the end", err)
	}
	return nil
}

// printCreated prints the id or URL of something that was just created. If that fails, the error warns
// that running the command again would create a second one.
func (a *app) printCreated(name string) error {
	if err := a.print(render.OneLine(name) + "\n"); err != nil {
		return fmt.Errorf("made %s, but cannot write the output: %w; do not run the command again", name, errors.Unwrap(err))
	}
	return nil
}

// printTable prints aligned columns on a terminal, and tab-separated values elsewhere.
// The first column is never cut, because it holds what the next command takes.
func (a *app) printTable(header []string, rows [][]string) error {
	var out strings.Builder
	table := tableprinter.New(&out, a.terminal.IsTerminalOutput(), a.width())
	if len(rows) > 0 {
		dim := func(text string) string { return a.style().Paint(render.Dim, text) }
		table.AddHeader(header, tableprinter.WithColor(dim))
	}
	for _, row := range rows {
		table.AddField(render.OneLine(row[0]), tableprinter.WithTruncate(nil))
		for _, cell := range row[1:] {
			table.AddField(render.OneLine(cell))
		}
		table.EndRow()
	}

	if err := table.Render(); err != nil {
		return err
	}
	return a.print(out.String())
}

// field is a labelled value, such as "Repository: github.com/acme/app".
type field struct{ label, value string }

// labelWidth is the column in which the values of fields begin.
const labelWidth = 12

// formatFields lines up labelled values, and leaves out the empty ones. On a terminal, a value that
// takes several lines stays in its column.
func formatFields(style render.Style, fields ...field) string {
	margin := strings.Repeat(" ", labelWidth)
	var b strings.Builder
	for _, f := range fields {
		if f.value == "" {
			continue
		}
		text := fmt.Sprintf("%-*s%s", labelWidth, f.label+":", render.Clean(f.value))
		if style.IsTerminal() {
			text = style.WrapLines(strings.ReplaceAll(text, "\n", "\n"+margin), margin)
		}
		b.WriteString(text + "\n")
	}
	return b.String()
}

// hangingIndent begins the second and later lines of a message.
const hangingIndent = "  "

// note writes a message to stderr.
func (a *app) note(format string, args ...any) {
	text := render.Clean(workspace.Spell(fmt.Sprintf(format, args...)))
	a.writeStderr(a.stderrStyle().WrapLines(text, hangingIndent))
}

// noteWithCommand writes a sentence to stderr, followed by a command that stays on one line.
func (a *app) noteWithCommand(sentence, command string) {
	sentence = render.Clean(workspace.Spell(sentence))
	command = render.Clean(workspace.Spell(command))
	a.writeStderr(a.stderrStyle().WrapBeforeCommand(sentence, command, hangingIndent))
}

// confirm is note for a message that only a person needs. It writes nothing if stdout is piped.
func (a *app) confirm(format string, args ...any) {
	if a.terminal.IsTerminalOutput() {
		a.note(format, args...)
	}
}

// warn reports an error that does not end the command.
func (a *app) warn(err error) { a.printError("warning: ", err) }

// printError writes an error to stderr, after the program's name and a prefix.
func (a *app) printError(prefix string, err error) {
	text := strings.ReplaceAll(err.Error(), "\n", "\n"+hangingIndent)
	a.note("gh-monitor: %s%s", prefix, text)
}

func (a *app) writeStderr(text string) {
	a.clearProgress()
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	fmt.Fprintln(a.stderr, text)
}

// eraseLine clears the terminal's current line, and moves the cursor to its start.
const eraseLine = "\r\x1b[K"

// showProgress replaces the terminal's last line with how many rows of a long list have been read.
func (a *app) showProgress(list string, rows int) {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	fmt.Fprintf(a.stderr, "%sReading %s: %d", eraseLine, list, rows)
	a.showsProgress = true
}

func (a *app) clearProgress() {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	if a.showsProgress {
		fmt.Fprint(a.stderr, eraseLine)
		a.showsProgress = false
	}
}
