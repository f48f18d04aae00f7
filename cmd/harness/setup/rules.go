package setup

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/ref"
)

// What an unattended agent may do: read, acknowledge and reply. Every rule has the command's name
// as a whole word straight after the program, where no later argument can make another command of it.
var (
	allowedCommands = []string{"ack", "cycle", "inbox", "log", "reply", "status", "thread"}
	allowedTools    = []string{"ack", "cycle", "inbox", "list_watches", "reply", "status", "thread"}
)

// deniedCommand is the reply with which an agent could write itself a note from the user.
// A * stands for any text. Codex's rules have no such wildcard, so they cannot deny it.
const deniedCommand = "reply *--user*"

// isDenial reports whether one of our rules is for deniedCommand.
func isDenial(rule string) bool { return strings.Contains(rule, deniedCommand) }

// HasRules reports whether the harness reads permission rules in the wiring's scope.
// Gemini does not load a project's policies.
func (w Wiring) HasRules() bool { return w.Harness != harness.Gemini || w.Project == "" }

// withRules adds the permission rules to a file's description, if this run writes them.
func (w Wiring) withRules(description string) string {
	if w.Allow {
		return description + ", permission rules"
	}
	return description
}

// programSpellings returns the ways in which an agent may be told to run this program. It is given the path
// only where no name works. A path with a character that a rule would take for a pattern is left out.
func (w Wiring) programSpellings() [][]string {
	all := [][]string{strings.Fields(ghCommand), {programName}}
	path := filepath.ToSlash(w.Program)
	needsPath := w.scope() == User && !w.Extension && !isRunnable(programName)
	if needsPath && !strings.ContainsAny(path, "*?()\\\n") {
		all = append(all, []string{path})
	}
	return all
}

// commandPrefixes returns each allowed command in each spelling.
func (w Wiring) commandPrefixes() (prefixes []string) {
	for _, program := range w.programSpellings() {
		for _, command := range allowedCommands {
			prefixes = append(prefixes, ref.Shell(program...)+" "+command)
		}
	}
	return prefixes
}

// deniedPatterns returns deniedCommand in each spelling.
func (w Wiring) deniedPatterns() (patterns []string) {
	for _, program := range w.programSpellings() {
		patterns = append(patterns, ref.Shell(program...)+" "+deniedCommand)
	}
	return patterns
}

// claudeShellRules returns the rule for a pattern in each of Claude Code's shells.
func claudeShellRules(pattern string) []string {
	if runtime.GOOS == "windows" {
		return []string{"Bash(" + pattern + ")", "PowerShell(" + pattern + ")"}
	}
	return []string{"Bash(" + pattern + ")"}
}

func (w Wiring) claudeDenials() (rules []string) {
	for _, pattern := range w.deniedPatterns() {
		rules = append(rules, claudeShellRules(pattern)...)
	}
	return rules
}

func (w Wiring) claudeRules() (rules []string) {
	for _, prefix := range w.commandPrefixes() {
		rules = append(rules, claudeShellRules(prefix+":*")...)
	}
	// The plugin's server has a longer name.
	for _, server := range []string{programName, "plugin_" + programName + "_" + programName} {
		for _, tool := range allowedTools {
			rules = append(rules, "mcp__"+server+"__"+tool)
		}
	}
	return rules
}

const rulesHeader = "# Written by `gh monitor setup %s --allow`, which overwrites it. `--remove` deletes it.\n"

func (w Wiring) codexRules() string {
	text := fmt.Sprintf(rulesHeader, w.Harness)
	for _, program := range w.programSpellings() {
		for _, command := range allowedCommands {
			pattern := stringArray(slices.Concat(program, []string{command}))
			text += fmt.Sprintf("prefix_rule(pattern = %s, decision = \"allow\")\n", pattern)
		}
	}
	return text
}

// geminiRules returns Gemini's policy file. Its rules allow with the lowest priority, so that any rule of the
// user's wins. The denial is just above them.
func (w Wiring) geminiRules() string {
	const allow = "decision = \"allow\"\npriority = 0\n"
	const deny = "decision = \"deny\"\npriority = 1\n"
	text := fmt.Sprintf(rulesHeader, w.Harness)
	text += fmt.Sprintf("\n[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = %s\n%s",
		stringArray(w.commandPrefixes()), allow)
	text += fmt.Sprintf("\n[[rule]]\nmcpName = %q\ntoolName = %s\n%s", programName, stringArray(allowedTools), allow)
	for _, pattern := range w.deniedPatterns() {
		expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		text += fmt.Sprintf("\n[[rule]]\ntoolName = \"run_shell_command\"\ncommandRegex = %s\n%s",
			compactJSON(expression), deny)
	}
	return text
}

// rulesFile returns a file of rules that is ours alone, or none if the file is to stay as it is.
func (w Wiring) rulesFile(path, text string) []managedFile {
	if !w.Allow && !w.Remove {
		return nil
	}
	return []managedFile{{path: path, description: "permission rules", edit: w.replaceWith(text), optional: true}}
}
