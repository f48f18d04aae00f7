package setup

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/hook"
)

// hookGroup is an entry of an event's list in a harness's settings: the handlers that run when the matcher fits.
type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookHandler `json:"hooks"`
}

// hookHandler is one command that a harness runs as a hook.
type hookHandler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout,omitempty"`

	// The rest is Claude Code's. Without Status or RewakeMessage it quotes the whole command line to the model.
	Status        string `json:"statusMessage,omitempty"`
	Rewake        bool   `json:"asyncRewake,omitempty"`
	RewakeSummary string `json:"rewakeSummary,omitempty"`
	RewakeMessage string `json:"rewakeMessage,omitempty"`
}

// hookTimeout is the limit that the harness is given for a hook. It is well past the hook's own deadline.
const hookTimeout = 6 * hook.Deadline

// groups returns the group to register for each event. startLine is the command for a session's start, and
// line that for every other event.
func (w Wiring) groups(startLine, line string) map[string]hookGroup {
	run := hookHandler{Type: "command", Command: line, Timeout: int64(hookTimeout.Seconds())}
	switch w.Harness {
	case harness.Gemini:
		run.Timeout = hookTimeout.Milliseconds()
	case harness.Claude:
		run.Status = programName
	}
	start, end := run, run
	start.Command = startLine
	end.Timeout = 0 // each harness has a short limit of its own

	on := func(matcher string, handlers ...hookHandler) hookGroup {
		return hookGroup{Matcher: matcher, Hooks: handlers}
	}
	all := map[string]hookGroup{"SessionStart": on("", start), "SessionEnd": on("", end)}
	switch w.Harness {
	case harness.Gemini:
		all["BeforeAgent"] = on("", run)
		all["AfterAgent"] = on("", run)
		all["AfterTool"] = on("run_shell_command", run)
	case harness.Codex:
		all["UserPromptSubmit"] = on("", run)
		all["Stop"] = on("", run)
		all["PostToolUse"] = on("Bash", run)
	case harness.Claude:
		all["SessionStart"] = on("", start, w.waiterHandler())
		// An interrupted turn ends with no hook, so a waiter also starts with each prompt.
		for _, event := range []string{"UserPromptSubmit", "Stop", "StopFailure"} {
			all[event] = on("", run, w.waiterHandler())
		}
		for _, event := range []string{"PostToolUse", "PostToolUseFailure"} {
			all[event] = on("Bash|PowerShell|mcp__.*", run)
		}
	}
	return all
}

// waiterHandler returns the background hook with which Claude Code wakes an idle session.
func (w Wiring) waiterHandler() hookHandler {
	return hookHandler{
		Type:          "command",
		Command:       w.waiterLine(),
		Timeout:       int64((hook.WaiterLife + time.Hour).Seconds()),
		Rewake:        true,
		RewakeSummary: "gh-monitor has news",
		RewakeMessage: "From gh-monitor:",
	}
}

// isOurHandler reports whether a handler in a settings file runs our hook.
func isOurHandler(handler node) bool {
	return hookLine(gjson.Get(handler.compact(), "command").Str).isOurs()
}

// wantedGroups returns the groups that belong in a file with these settings. Codex skips a changed hook until
// the user trusts it again, so there a pinned line stays for as long as it works.
func (w Wiring) wantedGroups(settings gjson.Result) map[string]hookGroup {
	pinned := w.pinnedLine(runtime.GOOS)
	hasPinned := w.Harness == harness.Codex && slices.Contains(ourLines(settings, "Stop"), hookLine(pinned))
	if hasPinned && isRunnable(w.Program) {
		return w.groups(pinned, pinned)
	}
	return w.groups(w.line(runtime.GOOS, w.missingNotice()), w.commandLine(runtime.GOOS))
}

// editHooks replaces our handlers in a settings file, and leaves every other.
func (w Wiring) editHooks(root node) error {
	wanted := w.wantedGroups(gjson.Parse(root.compact()))
	return root.editMember("hooks", "{}", func(events node) error {
		for _, event := range slices.Sorted(maps.Keys(wanted)) {
			err := events.editMember(event, "[]", func(groups node) error {
				registerGroup(groups, compactJSON(wanted[event]), !w.Remove)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// registerGroup removes our handlers from an event's groups and, if install is set, puts the
// wanted group there. That takes the place of our first group, since Codex ties the user's
// trust in a hook to its position.
func registerGroup(groups node, wanted string, install bool) {
	isForeign := func(handler node) bool { return !isOurHandler(handler) }
	stillToAdd := install

	groups.filter(func(group node) (keep bool) {
		handlers, ok := group.member("hooks")
		switch {
		case !ok || !slices.ContainsFunc(handlers.elements(), isOurHandler):
			return true
		case slices.ContainsFunc(handlers.elements(), isForeign):
			handlers.filter(isForeign)
			return true
		case stillToAdd:
			group.set(wanted)
			stillToAdd = false
			return true
		}
		return false
	})

	if stillToAdd {
		groups.add("").set(wanted)
	}
}
