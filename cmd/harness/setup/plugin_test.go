package setup

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gh-monitor/cmd/harness"
)

var update = flag.Bool("update", false, "rewrite the plugin's manifests")

const repositoryRoot = "../../.."

// manifests returns the text of each file in .claude-plugin. The plugin has no version, so that
// Claude Code takes each commit for an update.
func manifests() map[string]string {
	const description = "Tells a session of CI results, reviews and messages. " +
		"Needs the gh extension gh-monitor; run `gh monitor setup claude` in a repository to opt it in."
	authors := map[string]string{"name": "The gh-monitor authors"}

	plugin := struct {
		Name        string                 `json:"name"`
		Description string                 `json:"description"`
		Author      map[string]string      `json:"author"`
		License     string                 `json:"license"`
		Hooks       map[string][]hookGroup `json:"hooks"`
		Servers     map[string]mcpServer   `json:"mcpServers"`
	}{programName, description, authors, "MIT", pluginHooks(), map[string]mcpServer{programName: pluginWiring.claudeServer()}}

	marketplace := map[string]any{
		"name":     programName,
		"owner":    authors,
		"metadata": map[string]string{"description": "The Claude Code plugin of gh-monitor"},
		"plugins":  []map[string]string{{"name": programName, "source": "./", "description": description}},
	}
	return map[string]string{
		"plugin.json":      encode(plugin, "", "  ") + "\n",
		"marketplace.json": encode(marketplace, "", "  ") + "\n",
	}
}

func TestManifestsAgreeWithSetup(t *testing.T) {
	for file, want := range manifests() {
		path := filepath.Join(repositoryRoot, ".claude-plugin", file)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got, _ := os.ReadFile(path)
		if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Errorf("%s is out of step; run go test ./cmd/harness/setup -run TestManifests -update\n%s", file, diff)
		}
	}
}

func TestInspectFindsThePluginWhereItIsEnabled(t *testing.T) {
	root, err := filepath.Abs(repositoryRoot)
	if err != nil {
		t.Fatal(err)
	}
	h := newHome(t, map[string]string{
		".claude/settings.json":                  `{"enabledPlugins":{"gh-monitor@a.b":true}}`,
		".claude/plugins/installed_plugins.json": `{"plugins":{"gh-monitor@a.b":[{"installPath":` + encode(root, "", "") + `}]}}`,
		"off/.claude/settings.local.json":        `{"enabledPlugins":{"gh-monitor@a.b":false}}`,
	})
	t.Setenv("PATH", "")

	want := []Hooks{{
		Scope: Plugin, Path: filepath.Join(root, ".claude-plugin", "plugin.json"),
		Current: true, Program: programName, Fix: "claude plugin update gh-monitor@a.b",
	}}
	if diff := cmp.Diff(want, Inspect(harness.Claude, filepath.Join(h.dir, "on")).Hooks); diff != "" {
		t.Error(diff)
	}
	if got := Inspect(harness.Claude, filepath.Join(h.dir, "off")); got.Installed() {
		t.Errorf("where it is disabled: %+v", got)
	}
}

func TestOneRegistrationAnswersEachEvent(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	h := newHome(t, map[string]string{".claude/settings.json": releasedClaudeHooks(self)})
	project := filepath.Join(h.dir, "project")
	check := func(when string, scope Scope, event string, waiter, want bool) {
		t.Helper()
		if got := Duplicate(scope, project, event, waiter); got != want {
			t.Errorf("%s, the %s's %s hook (waiter: %v) stands down: %v", when, scope, event, waiter, got)
		}
	}

	check("beside released hooks", Plugin, "Stop", true, true)
	check("beside released hooks", Plugin, "StopFailure", false, true)
	check("beside released hooks", Plugin, "StopFailure", true, false)

	h.must(os.WriteFile(filepath.Join(h.dir, ".claude", "settings.json"), []byte(releasedClaudeHooks(program)), 0o600))
	check("beside hooks whose program is gone", Plugin, "Stop", false, false)

	h.apply(Wiring{Harness: harness.Claude, Program: programName, Project: project})
	check("with a project's hooks", Plugin, "Stop", false, true)
	check("with a project's hooks", Project, "Stop", false, false)

	h.apply(Wiring{Harness: harness.Claude, Program: program})
	check("with the user's hooks", Project, "StopFailure", true, true)

	h.apply(Wiring{Harness: harness.Claude, Program: programName, Project: h.dir})
	check("when the home directory is a project", Project, "Stop", false, false)
}
