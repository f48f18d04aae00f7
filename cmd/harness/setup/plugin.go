package setup

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
)

// pluginWiring describes the Claude Code plugin, which brings no binary and relies on the gh extension.
var pluginWiring = Wiring{Harness: harness.Claude, Program: programName, Extension: true, inPlugin: true}

// pluginHooks returns the hooks of the plugin's manifest. Claude Code runs them in a POSIX shell on every system.
func pluginHooks() map[string][]hookGroup {
	w := pluginWiring
	hooks := map[string][]hookGroup{}
	for event, g := range w.groups(w.line("linux", w.missingNotice()), w.commandLine("linux")) {
		hooks[event] = []hookGroup{g}
	}
	return hooks
}

// Duplicate reports whether Claude Code, in a project directory, also runs a hook that does the work of this
// one and takes precedence over it. The user's hooks come before the project's, and both before the plugin's.
// It compares by event and by whether the hook is a waiter, so that an older or partial registration leaves
// no event unanswered.
func Duplicate(scope Scope, projectDir, event string, waiter bool) bool {
	for _, project := range []string{"", projectDir} {
		paths, err := Wiring{Harness: harness.Claude, Project: project}.paths()
		if err != nil {
			continue
		}
		text, _ := readSettings(paths.hooks)
		if !gjson.Valid(text) {
			continue // Claude Code does not load it either
		}

		for _, line := range ourLines(parseSettings(text), event) {
			precedes := scope == Plugin || !line.defersToUserHook()
			// A line that searches finds what the calling hook has found.
			runs := line.searches() || isRunnable(line.program())
			if line.waits() == waiter && precedes && runs {
				return true
			}
		}
	}
	return false
}

// inspectPlugin returns the hooks of the Claude Code plugin if it is installed and enabled, or nil.
func inspectPlugin(checkout string) (*Hooks, error) {
	paths, err := Wiring{Harness: harness.Claude}.paths()
	if err != nil {
		return nil, err
	}
	id := enabledPlugin(paths.hooks, checkout)
	if id == "" {
		return nil, nil
	}
	installed, err := readSettings(filepath.Join(paths.root, "plugins", "installed_plugins.json"))
	dir := parseSettings(installed).Get("plugins." + gjson.Escape(id) + ".0.installPath").Str
	if dir == "" {
		return nil, err
	}

	hooks := &Hooks{
		Scope: Plugin,
		Path:  filepath.Join(dir, ".claude-plugin", "plugin.json"),
		Fix:   "claude plugin update " + id,
	}
	manifest, err := readSettings(hooks.Path)
	if manifest == "" {
		return nil, err
	}
	wanted := gjson.Parse(compactJSON(pluginHooks()))
	hooks.Current = reflect.DeepEqual(parseSettings(manifest).Get("hooks").Value(), wanted.Value())
	hooks.findProgram(programName, true)
	return hooks, nil
}

// enabledPlugin returns the id, NAME@MARKETPLACE, under which our plugin is enabled in a checkout, or "".
func enabledPlugin(userSettings, checkout string) string {
	files := []string{userSettings}
	if checkout != "" {
		dir := filepath.Join(checkout, ".claude")
		files = append(files, filepath.Join(dir, "settings.json"), filepath.Join(dir, "settings.local.json"))
	}

	// A later file overrides an earlier one.
	enabled := map[string]gjson.Result{}
	for _, file := range files {
		text, _ := readSettings(file)
		maps.Copy(enabled, parseSettings(text).Get("enabledPlugins").Map())
	}

	for _, id := range slices.Sorted(maps.Keys(enabled)) {
		if strings.HasPrefix(id, programName+"@") && enabled[id].Bool() {
			return id
		}
	}
	return ""
}
