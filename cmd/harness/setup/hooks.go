package setup

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/hook"
	"gh-monitor/cycle/ref"
)

type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout,omitempty"`
	Rewake  bool   `json:"asyncRewake,omitempty"`
}

// patience is the harness's limit on a hook, well past the hook's own deadline.
const patience = 6 * hook.Deadline

// groups is what is registered for each event.
func (w Wiring) groups() map[string]group {
	run := handler{Type: "command", Command: w.commandLine(runtime.GOOS), Timeout: int64(patience.Seconds())}
	end := handler{Type: "command", Command: run.Command} // each harness has a short limit of its own
	if w.Harness == harness.Gemini {
		run.Timeout = patience.Milliseconds()
	}
	plain := group{Hooks: []handler{run}}
	all := map[string]group{"SessionStart": plain, "SessionEnd": {Hooks: []handler{end}}}
	if w.Harness == harness.Gemini {
		all["BeforeAgent"], all["AfterAgent"], all["AfterTool"] = plain, plain, group{"run_shell_command", plain.Hooks}
		return all
	}
	all["UserPromptSubmit"], all["Stop"], all["PostToolUse"] = plain, plain, group{"Bash", plain.Hooks}
	if w.Harness == harness.Claude {
		waiter := handler{Type: "command", Command: w.waiterLine(), Timeout: int64((hook.WaiterLife + time.Hour).Seconds()), Rewake: true}
		waiting := group{Hooks: []handler{run, waiter}}
		all["SessionStart"], all["Stop"], all["StopFailure"], all["PostToolUseFailure"] = waiting, waiting, plain, all["PostToolUse"]
	}
	return all
}

// commandLine never exits 2, which blocks a prompt or continues a turn, and
// which is also how Go ends on a fatal error.
func (w Wiring) commandLine(system string) string {
	if system == "windows" && w.Harness != harness.Claude {
		// PowerShell itself turns every failure into 1.
		return fmt.Sprintf("& '%s' hook %s", strings.ReplaceAll(w.Program, "'", "''"), w.Harness)
	}
	return ref.Shell(filepath.ToSlash(w.Program), "hook", string(w.Harness)) + " || exit 1"
}

func (w Wiring) waiterLine() string {
	return fmt.Sprintf("%s; [ $? -eq %d ] || exit 0; exit 2", ref.Shell(filepath.ToSlash(w.Program), "hook", string(w.Harness), "--wait"), hook.ExitWake)
}

var (
	// generated is a line that setup wrote, wherever the program was and whatever its name.
	generated = regexp.MustCompile(`^(& )?('.*'|\S+) hook (claude|codex|gemini)( \|\| exit 1| --wait; \[ \$\? -eq \d+ \] \|\| exit 0; exit 2)$`)
	// plainCall is a line that runs our hook and nothing else.
	plainCall = regexp.MustCompile(`^(& )?(gh monitor|'.*gh-monitor(\.exe)?'|\S*gh-monitor(\.exe)?) hook( [a-z]+)?$`)
)

func ours(handler node) bool {
	command := gjson.Get(handler.json(), "command").Str
	return generated.MatchString(command) || plainCall.MatchString(command)
}

// hooks replaces our handlers and leaves every other. A group stays in its place,
// since Codex ties the user's trust in a hook to its position.
func (w Wiring) hooks(root node) error {
	wanted := w.groups()
	return root.within("hooks", "{}", func(events node) error {
		for _, event := range slices.Sorted(maps.Keys(wanted)) {
			err := events.within(event, "[]", func(groups node) error {
				register(groups, encode(wanted[event], "", ""), !w.Remove)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func register(groups node, wanted string, missing bool) {
	groups.filter(func(g node) bool {
		handlers, ok := g.member("hooks")
		if !ok || !slices.ContainsFunc(handlers.elements(), ours) {
			return true
		}
		if slices.ContainsFunc(handlers.elements(), func(h node) bool { return !ours(h) }) {
			handlers.filter(func(h node) bool { return !ours(h) })
			return true
		}
		keep := missing
		if missing = false; keep {
			g.set(wanted)
		}
		return keep
	})
	if missing {
		groups.add("").set(wanted)
	}
}
