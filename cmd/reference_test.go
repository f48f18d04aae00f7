package cmd

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle/settings"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func allCommands() (all []command) {
	for _, g := range commandGroups() {
		all = append(all, g.commands...)
	}
	return all
}

func TestReference(t *testing.T) {
	const path, mark = "../docs/commands.md", "<!-- The rest is generated: go test ./cmd -run TestReference -update -->\n"
	data, err := os.ReadFile(path)
	head, page, found := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), mark)
	if err != nil || !found {
		t.Fatalf("%s must hold the line %s%v", path, mark, err)
	}
	if want := reference(); *update {
		if err := os.WriteFile(path, []byte(head+mark+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, page); diff != "" {
		t.Errorf("%s is out of step; run go test ./cmd -run TestReference -update\n%s", path, diff)
	}
}

func reference() string {
	page := "\n## Terms\n\n| Term | Meaning |\n|---|---|\n"
	for _, term := range terms {
		page += markdownRow(term.name, term.text)
	}
	page += "\n## Exit codes\n\n| Code | Meaning |\n|---|---|\n"
	for line := range strings.SplitSeq(exitCodesHelp, "\n") {
		code, meaning, _ := strings.Cut(line, "  ")
		page += markdownRow(code, meaning)
	}
	page += "\n## Commands\n\n| Command | Job |\n|---|---|\n"
	for _, c := range allCommands() {
		page += markdownRow(fmt.Sprintf("[%s](#%[1]s)", c.name), c.short)
	}
	page += "\nEvery command takes:\n" + flagTable(new(app).sharedFlags())
	for _, c := range allCommands() {
		page += commandSection(c)
	}
	page += "\n## Settings\n\n| Name | Default | Meaning |\n|---|---|---|\n"
	for _, s := range settings.Table {
		page += markdownRow("`"+s.Name+"`", strings.TrimPrefix("`"+s.Default+"`", "``"), codeSpans(s.Help))
	}
	return page
}

func commandSection(c command) string {
	own, _, _ := new(app).defineFlags(c)
	text := "\n### " + c.name + "\n\n`" + c.usage() + "`"
	if c.alias != "" {
		text += ", or `gh monitor " + c.alias + "`"
	}
	text += "\n"
	for paragraph := range strings.SplitSeq(c.long, "\n\n") {
		if isPreformatted(paragraph) {
			text += "\n```\n" + paragraph + "\n```\n"
		} else {
			text += "\n" + codeSpans(withBackticks(paragraph)) + "\n"
		}
	}
	if c.name == configCommand.name {
		text += "\n[Settings](#settings) lists them.\n"
	}
	text += flagTable(own)
	if f := own.Lookup("json"); f != nil {
		text += "\nJSON fields: `" + strings.Join(f.Annotations[fieldsAnnotation], "`, `") + "`.\n"
	}
	return text + "\n```console\n" + c.examples + "\n```\n"
}

func flagTable(flags *pflag.FlagSet) (table string) {
	flags.VisitAll(func(f *pflag.Flag) {
		row := describeFlag(f)
		table += markdownRow("`"+strings.TrimSpace(row.name)+"`", codeSpans(row.text))
	})
	if table == "" {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + table
}

func markdownRow(cells ...string) string {
	for i := range cells {
		cells[i] = strings.ReplaceAll(cells[i], "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

var codeInProse = regexp.MustCompile("`[^`]*`|--[a-z][a-z-]*|\\w+_[\\w*]+|@\\w+|\\*")

// codeSpans marks the flags and names in plain help, which Markdown would misread.
func codeSpans(prose string) string {
	return codeInProse.ReplaceAllStringFunc(prose, func(code string) string { return "`" + strings.Trim(code, "`") + "`" })
}

func TestHelpFits(t *testing.T) {
	style := render.Style{Width: helpWidth}
	pages := []string{rootHelp(new(app).sharedFlags(), style)}
	for _, c := range allCommands() {
		own, _, _ := new(app).defineFlags(c)
		pages = append(pages, c.help(own, new(app).sharedFlags(), style))
	}
	for line := range strings.SplitSeq(strings.Join(pages, "\n"), "\n") {
		if ansi.StringWidth(line) > helpWidth {
			t.Errorf("wider than %d columns: %s", helpWidth, line)
		}
	}
}

var shellWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// exampleArgs is what a shell would pass to gh monitor.
func exampleArgs(line string) (args []string) {
	_, line, _ = strings.Cut(line, "gh monitor ")
	for _, word := range shellWord.FindAllString(line, -1) {
		if slices.Contains([]string{"&&", "|", "&", ">"}, word) {
			break
		}
		args = append(args, strings.Trim(word, `'"`))
	}
	return args
}

func TestExamplesParse(t *testing.T) {
	examples := rootExamples
	for _, c := range allCommands() {
		examples += "\n" + c.examples
		if !strings.Contains(c.examples, "gh monitor "+c.name) {
			t.Errorf("%s has no example", c.name)
		}
	}
	for line := range strings.SplitSeq(examples, "\n") {
		name, args := splitCommand(exampleArgs(line))
		c, err := findCommand(name)
		if err == nil {
			err = checkExample(c, args)
		}
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func checkExample(c command, args []string) error {
	_, flags, _ := new(app).defineFlags(c)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if n := flags.NArg(); n < c.minArgs || c.maxArgs != unlimited && n > c.maxArgs {
		return fmt.Errorf("%d arguments do not fit %s", n, c.usage())
	}
	fields, _ := flags.GetStringSlice("json")
	for _, field := range fields {
		if !slices.Contains(flags.Lookup("json").Annotations[fieldsAnnotation], field) {
			return fmt.Errorf("no JSON field %s", field)
		}
	}
	if expression, _ := flags.GetString("jq"); expression != "" {
		return validateJQ(expression)
	}
	if c.name == "config" && flags.Arg(0) == "set" {
		_, err := settings.ParseChange(flags.Arg(1), flags.Arg(2))
		return err
	}
	return nil
}
