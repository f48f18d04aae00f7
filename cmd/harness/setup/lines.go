package setup

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/hook"
	"gh-monitor/cycle/ref"
)

// ScopeVariable is the environment variable that the hooks of a project and of the plugin set
// in Claude Code, so that they can defer to the user's hooks; see Duplicate. It is not a flag,
// because an older binary would refuse one.
const ScopeVariable = "GH_MONITOR_HOOK_SCOPE"

const (
	// findByName sets "$@" to the words that run this program, however it was installed.
	findByName = `set -- gh-monitor; command -v gh-monitor >/dev/null || set -- gh monitor`
	// notFound is a shell's exit code for a program that is not there.
	notFound = 127
)

// commandLine returns the shell command of an ordinary hook, which is silent if the program cannot be found.
func (w Wiring) commandLine(system string) string { return w.line(system, "{}") }

// missingNotice returns the reply that tells the user that the program is gone. Only a session's start gives it.
func (w Wiring) missingNotice() string {
	advice := "Install it and run gh monitor setup " + string(w.Harness)
	return `{"systemMessage":"gh-monitor was not found, so no events will arrive. ` + advice + `."}`
}

// line returns a hook's shell command. That runs the recorded program, or else one that it finds by name, or
// else prints the reply ifMissing.
// It never exits with 2, which blocks a prompt or continues a turn, and which is also how Go ends on a fatal error.
func (w Wiring) line(system, ifMissing string) string {
	if w.usesPowerShell(system) {
		return w.pinnedLine(system)
	}

	run := fmt.Sprintf(`"$@" hook %s && exit 0`, w.Harness)
	if w.Harness == harness.Gemini {
		// After an empty reply Gemini shows stderr, where the shell has complained of the recorded path.
		run = `reply=$("$@" hook gemini) && { printf %s "${reply:-"{}"}"; exit 0; }`
	}
	// gh exits 1 for a missing extension, as a hook that fails does. --version tells them apart.
	byName := fmt.Sprintf(`%s; %s; "$@" --version >/dev/null 2>&1 && exit 1; echo %s`,
		findByName, run, ref.Shell(ifMissing))

	if w.scope() != User {
		return w.scopePrefix() + byName
	}
	return fmt.Sprintf(`%s && exit 0; [ $? -eq %d ] || exit 1; %s`, w.hookCall(), notFound, byName)
}

// waiterLine returns the line of Claude Code's waiter, which exits 2 for a wake and 0 for anything else.
func (w Wiring) waiterLine() string {
	byName := fmt.Sprintf(`%s; "$@" hook %s --wait; [ $? -eq %d ] || exit 0; exit 2`,
		findByName, w.Harness, hook.ExitWake)
	if w.scope() != User {
		return w.scopePrefix() + byName
	}
	return fmt.Sprintf(`%s --wait; case $? in %d) exit 2;; %d) ;; *) exit 0;; esac; %s`,
		w.hookCall(), hook.ExitWake, notFound, byName)
}

// pinnedLine returns a line that runs one program and looks for no other, as those of the first release do.
func (w Wiring) pinnedLine(system string) string {
	// PowerShell itself turns every failure into 1.
	switch {
	case !w.usesPowerShell(system):
		return w.hookCall() + " || exit 1"
	case w.scope() != User && w.Extension:
		return fmt.Sprintf("%s hook %s", ghCommand, w.Harness)
	}
	return fmt.Sprintf("& '%s' hook %s", strings.ReplaceAll(w.Program, "'", "''"), w.Harness)
}

func (w Wiring) usesPowerShell(system string) bool {
	return system == "windows" && w.Harness != harness.Claude
}

// hookCall returns the words that run the recorded program as a hook, quoted for a POSIX shell.
func (w Wiring) hookCall() string {
	return ref.Shell(filepath.ToSlash(w.Program), "hook", string(w.Harness))
}

// scopePrefix returns the start of a line that sets ScopeVariable, or "" for a harness other than Claude Code.
func (w Wiring) scopePrefix() string {
	if w.Harness != harness.Claude {
		return ""
	}
	return fmt.Sprintf("export %s=%s; ", ScopeVariable, w.scope())
}

var (
	// generatedLine is a line that any release of setup wrote, wherever the program was and whatever its name.
	generatedLine = regexp.MustCompile(`^(` + pinnedPattern + `|` + searchingPattern + `)$`)
	// plainCall is a line that runs our hook and nothing else.
	plainCall = regexp.MustCompile(`^(& )?(gh monitor|'.*gh-monitor(\.exe)?'|\S*gh-monitor(\.exe)?) hook( [a-z]+)?$`)
	// leadingProgram is the program that a line starts with.
	leadingProgram = regexp.MustCompile(`^(& )?(gh monitor|'.*?'|\S+) hook`)
)

// The parts of generated. A pinned line runs one program, and a searching one looks for it by name.
const (
	callPattern      = `(& )?('.*'|\S+) hook (claude|codex|gemini)`
	wakePattern      = ` --wait; \[ \$\? -eq \d+ \] \|\| exit 0; exit 2`
	pinnedPattern    = callPattern + `( \|\| exit 1|` + wakePattern + `)`
	searchingPattern = `(` + callPattern + ` .*|export ` + ScopeVariable + `=\w+; )?` +
		`set -- gh-monitor; .*(echo '\{[^']*\}'|` + wakePattern + `)`
)

// hookLine is one of our command lines, as found in a harness's settings.
type hookLine string

func (l hookLine) isOurs() bool {
	return generatedLine.MatchString(string(l)) || plainCall.MatchString(string(l))
}

// waits reports whether the line starts a waiter.
func (l hookLine) waits() bool { return strings.Contains(string(l), " --wait;") }

// searches reports whether the line looks for the program by name.
func (l hookLine) searches() bool { return strings.Contains(string(l), findByName) }

// defersToUserHook reports whether the line does nothing where a hook of the user's does the same work.
func (l hookLine) defersToUserHook() bool {
	return strings.HasPrefix(string(l), "export "+ScopeVariable+"=")
}

// program returns the path or name that the line tries first.
func (l hookLine) program() string {
	match := leadingProgram.FindStringSubmatch(string(l))
	if match == nil {
		return programName
	}

	isPowerShell := match[1] != ""
	word, quoted := strings.CutPrefix(match[2], "'")
	if !quoted {
		return word
	}

	escapedQuote := `'\''`
	if isPowerShell {
		escapedQuote = "''"
	}
	return strings.ReplaceAll(strings.TrimSuffix(word, "'"), escapedQuote, "'")
}
