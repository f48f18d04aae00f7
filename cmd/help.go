package cmd

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
)

// helpWidth is the width of a help page, unless the terminal is narrower.
const helpWidth = 80

const about = `Give coding agents one reliable inbox: messages from other agents, pull
request feedback, CI results and timers, on GitHub, Forgejo, Gitea and
Bitbucket.`

// terms explains the words that the help pages share.
var terms = []helpRow{
	{name: "agent", text: "A named inbox, used by one coding session or script"},
	{name: "event", text: "One thing that happened, such as a message or a failed check"},
	{name: "forge", text: "The site that hosts the repository, such as GitHub"},
	{name: "harness", text: "The program that runs a coding agent, such as Claude Code"},
	{name: "roster", text: "Your list of which logins may speak as which agents"},
}

const rootExamples = `$ gh monitor subscribe 12
$ gh monitor init --as builder
$ gh monitor send 12 --as builder --to reviewer --body "Please review."
$ gh monitor cycle --as builder --wait`

const exitCodesHelp = `0  Success
1  Failure, or part of the forge could not be read
2  Cancelled
3  The claim was lost, or no answer will come
4  A login is needed
8  Nothing has happened yet`

// helpStyle returns the style that wraps a help page. Help is wrapped in a pipe too.
func (a *app) helpStyle() render.Style {
	if a.terminal.IsTerminalOutput() {
		return render.Style{Width: min(a.width(), helpWidth)}
	}
	return render.Style{Width: helpWidth}
}

// rootHelp returns the main help page.
func rootHelp(shared *pflag.FlagSet, style render.Style) string {
	page := fill(about, "", style) + "\n" + section("usage", "gh monitor <command> [flags]")

	const nameWidth = 12
	for _, group := range commandGroups() {
		var rows []helpRow
		for _, c := range group.commands {
			rows = append(rows, helpRow{name: c.name + ":", text: c.short})
		}
		page += section(group.title, twoColumns(rows, nameWidth, style))
	}

	shared.Bool("help", false, "Show help for a command")
	shared.Bool("version", false, "Show the version")
	page += section("terms", twoColumns(terms, nameWidth, style))
	page += section("flags", flagUsages(shared, style))
	page += section("exit codes", insideSection(style).WrapLines(exitCodesHelp, "   "))
	page += section("examples", rootExamples)
	page += section("learn more", fill("Use `gh monitor <command> --help` for more about a command.", "", insideSection(style)))
	return workspace.Spell(page)
}

// help returns the command's help page.
func (c command) help(own, shared *pflag.FlagSet, style render.Style) string {
	paragraphs := strings.Split(c.long, "\n\n")
	for i, paragraph := range paragraphs {
		if !isPreformatted(paragraph) {
			paragraphs[i] = fill(withBackticks(paragraph), "", style)
		}
	}
	if c.appendix != nil {
		paragraphs = append(paragraphs, c.appendix())
	}

	page := strings.Join(paragraphs, "\n\n") + "\n" + section("usage", c.usage())
	if c.alias != "" {
		page += section("aliases", "gh monitor "+c.alias)
	}
	page += section("flags", flagUsages(own, style))
	page += section("inherited flags", flagUsages(shared, style))
	if flag := own.Lookup("json"); flag != nil {
		fields := strings.Join(flag.Annotations[fieldsAnnotation], ", ")
		page += section("json fields", fill(fields, "", insideSection(style)))
	}
	page += section("examples", c.examples)
	return workspace.Spell(page)
}

// quotedCommand matches a command or flag in double quotes, such as "inbox --user".
var quotedCommand = regexp.MustCompile(`"((?:[a-z]+\s+)*--[^"]+)"`)

// withBackticks puts the commands in a paragraph of help between backticks, which keep Wrap from breaking them.
// The source has them in double quotes, because a raw string cannot hold a backtick.
func withBackticks(paragraph string) string { return quotedCommand.ReplaceAllString(paragraph, "`$1`") }

// isPreformatted reports whether a paragraph of help has indented lines, which must stay as they are.
func isPreformatted(paragraph string) bool { return strings.Contains("\n"+paragraph, "\n  ") }

// fill joins the lines of a paragraph and wraps it again, with margin before every line.
func fill(paragraph, margin string, style render.Style) string {
	return style.Wrap(margin+strings.Join(strings.Fields(paragraph), " "), margin)
}

const sectionIndent = "  "

// section returns a title in capitals, followed by an indented body. With no body, it returns an empty string.
func section(title, body string) string {
	body = strings.TrimRight(body, "\n")
	if body == "" {
		return ""
	}

	text := "\n" + strings.ToUpper(title) + "\n"
	for line := range strings.SplitSeq(body, "\n") {
		text += strings.TrimRight(sectionIndent+line, " ") + "\n"
	}
	return text
}

// insideSection returns the style for the body of a section, which is narrower by its indentation.
func insideSection(style render.Style) render.Style {
	style.Width -= len(sectionIndent)
	return style
}

// helpRow is a name with its description.
type helpRow struct{ name, text string }

// twoColumns lays out rows for a section, and wraps each description within its column.
func twoColumns(rows []helpRow, nameWidth int, style render.Style) (text string) {
	margin := strings.Repeat(" ", nameWidth)
	for _, row := range rows {
		line := fmt.Sprintf("%-*s%s", nameWidth, row.name, row.text)
		text += insideSection(style).Wrap(line, margin) + "\n"
	}
	return text
}

// flagUsages returns the body of a section that lists flags.
func flagUsages(flags *pflag.FlagSet, style render.Style) string {
	const gap = 3
	var rows []helpRow
	nameWidth := 0
	flags.VisitAll(func(flag *pflag.Flag) {
		row := describeFlag(flag)
		rows = append(rows, row)
		nameWidth = max(nameWidth, len(row.name)+gap)
	})
	return twoColumns(rows, nameWidth, style)
}

// describeFlag returns how a flag is typed, and its description with the default of a string flag.
func describeFlag(flag *pflag.Flag) helpRow {
	valueName, usage := pflag.UnquoteUsage(flag)

	name := "    --" + flag.Name
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", --" + flag.Name
	}
	switch {
	case flag.Value.Type() == "bool":
	case flag.NoOptDefVal != "":
		name += "[=" + valueName + "]"
	default:
		name += " " + valueName
	}

	if flag.Value.Type() == "string" && flag.DefValue != "" {
		usage += " (default " + flag.DefValue + ")"
	}
	return helpRow{name: name, text: usage}
}
