package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/config"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/disk"
)

// Scope says whose settings register a set of hooks.
type Scope string

// The scopes, in order of precedence.
const (
	User    Scope = "user"
	Project Scope = "project"
	Plugin  Scope = "plugin"
)

// Installation describes which of our hooks a harness's settings register, as seen from one checkout.
type Installation struct {
	Harness harness.Name
	// Hooks has an entry for each scope that registers them, in order of precedence.
	Hooks []Hooks
	// Err names the settings files that could not be read.
	Err error
}

// Installed reports whether any scope registers the hooks.
func (i Installation) Installed() bool { return len(i.Hooks) > 0 }

// Hooks describes our hooks in one settings file.
type Hooks struct {
	Scope Scope
	Path  string
	// Current is whether they are those that setup would write today for Program.
	Current bool
	// Program is the path or name that they run, and ProgramExists whether it is there.
	Program       string
	ProgramExists bool
	// Fallback is what they run instead of a program that is gone, if they look for one and it is there.
	Fallback string
	// Fix is the command that brings them up to date.
	Fix string
}

// Runs reports whether the hooks reach a program at all.
func (h Hooks) Runs() bool { return h.ProgramExists || h.Fallback != "" }

// Inspect reports which of our hooks a harness would load in a checkout, which may be
// empty. It reads a few small files, runs nothing and makes no request.
func Inspect(name harness.Name, checkout string) Installation {
	found := Installation{Harness: name}
	add := func(hooks *Hooks, err error) {
		found.Err = errors.Join(found.Err, err)
		// A checkout in the home directory shares the user's file.
		if hooks != nil && (!found.Installed() || found.Hooks[0].Path != hooks.Path) {
			found.Hooks = append(found.Hooks, *hooks)
		}
	}

	add(Wiring{Harness: name}.inspect())
	if checkout != "" {
		add(Wiring{Harness: name, Project: checkout}.inspect())
	}
	if name == harness.Claude {
		add(inspectPlugin(checkout))
	}
	return found
}

// inspect returns the hooks in the wiring's own file, or nil.
func (w Wiring) inspect() (*Hooks, error) {
	paths, err := w.paths()
	if err != nil {
		return nil, err
	}
	text, err := readSettings(paths.hooks)
	if err != nil || text == "" {
		return nil, err
	}

	hooks := &Hooks{Scope: w.scope(), Path: paths.hooks, Fix: "gh monitor setup " + string(w.Harness)}
	if w.Project != "" {
		hooks.Fix += " --project"
	}

	if w.Harness == harness.OpenCode {
		w.Program = openCodeProgram(text)
		hooks.Current = w.openCodePlugin() == text
		hooks.findProgram(w.Program, hooks.Current)
		return hooks, nil
	}

	// Reading it as setup would also finds a file that the harness cannot parse.
	lines := ourLines(parseSettings(text), "")
	if len(lines) > 0 {
		w.Program = lines[0].program()
		w.Extension = w.Program == ghCommand
	}

	dialect := strictJSON
	if w.Harness == harness.Gemini {
		dialect = commentedJSON
	}
	wanted, err := editJSON(dialect, w.editHooks)(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", paths.hooks, err)
	}
	if len(lines) == 0 {
		return nil, nil
	}
	hooks.Current = wanted == text
	hooks.findProgram(w.Program, lines[0].searches())
	return hooks, nil
}

// findProgram records what the hooks run. first is the program that they try first, and searches says whether
// they look for another if that is gone.
func (h *Hooks) findProgram(first string, searches bool) {
	h.Program = first
	h.ProgramExists = isRunnable(first)
	if h.ProgramExists || !searches {
		return
	}

	alternatives := []string{programName, ghCommand}
	found := slices.IndexFunc(alternatives, isRunnable)
	switch {
	case found < 0:
	case first == programName: // no path was recorded, so none is gone
		h.Program = alternatives[found]
		h.ProgramExists = true
	default:
		h.Fallback = alternatives[found]
	}
}

// readSettings returns a file's text without a byte order mark or Windows line ends. A missing file is empty.
func readSettings(path string) (string, error) {
	data, err := disk.ReadLimited(path, sizeLimit(path))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), err
}

// parseSettings reads JSON that may have comments. What is not valid reads as empty.
func parseSettings(text string) gjson.Result {
	if checkJSONLimits(text) != nil {
		return gjson.Result{}
	}
	standard, err := hujson.Standardize([]byte(text))
	if err != nil {
		return gjson.Result{}
	}
	return gjson.ParseBytes(standard)
}

// ourLines returns our command lines for one event in a settings file, or for all if event is empty.
func ourLines(settings gjson.Result, event string) (lines []hookLine) {
	settings.Get("hooks").ForEach(func(key, groups gjson.Result) bool {
		if event != "" && key.Str != event {
			return true
		}
		for _, command := range groups.Get("#.hooks.#.command|@flatten").Array() {
			if line := hookLine(command.Str); line.isOurs() {
				lines = append(lines, line)
			}
		}
		return true
	})
	return lines
}

var programOfPlugin = regexp.MustCompile(`(?m)^const program = (.*)$`)

// openCodeProgram returns the program that an installed OpenCode plugin runs, or "".
func openCodeProgram(text string) string {
	if match := programOfPlugin.FindStringSubmatch(text); match != nil {
		return gjson.Parse(match[1]).Str
	}
	return ""
}

// isRunnable reports whether a path, a name on PATH or `gh monitor` can be run.
func isRunnable(program string) bool {
	if program == ghCommand {
		return IsExtension()
	}
	_, err := exec.LookPath(program)
	return err == nil
}

// IsExtension reports whether gh is on PATH and has this program as an extension.
func IsExtension() bool {
	_, err := os.Stat(filepath.Join(config.DataDir(), "extensions", programName))
	return err == nil && isRunnable("gh")
}
