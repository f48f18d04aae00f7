package setup

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
)

const program = "/opt/my tools/gh-monitor"

// home is a private home, whose files are named by their paths below it.
type home struct {
	t   *testing.T
	dir string
}

func newHome(t *testing.T, files map[string]string) home {
	h := home{t, t.TempDir()}
	t.Setenv("HOME", h.dir)
	t.Setenv("USERPROFILE", h.dir)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, "")
	}
	for path, text := range files {
		h.must(os.MkdirAll(filepath.Dir(filepath.Join(h.dir, path)), 0o700))
		h.must(os.WriteFile(filepath.Join(h.dir, path), []byte(text), 0o600))
	}
	return h
}

func (h home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h home) files() map[string]string {
	files, root := map[string]string{}, os.DirFS(h.dir)
	h.must(fs.WalkDir(root, ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, _ := fs.ReadFile(root, path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func (h home) apply(w Wiring) map[string]string {
	h.t.Helper()
	changes, err := w.Plan()
	h.must(err)
	for _, c := range changes {
		h.must(c.Apply())
	}
	return h.files()
}

const theirHooks = `{
    "zebra": 1e3,
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "lefthook hook claude && echo <gh-monitor hook>"}]}
        ]
    },
    "apple": "\u00e9"
}
`

func TestSetupIsRepeatableAndRemovalRestoresEveryByte(t *testing.T) {
	for title, c := range map[string]struct {
		harness harness.Name
		files   map[string]string
	}{
		"new Claude":   {harness.Claude, map[string]string{}},
		"new Codex":    {harness.Codex, map[string]string{}},
		"new Gemini":   {harness.Gemini, map[string]string{}},
		"new OpenCode": {harness.OpenCode, map[string]string{}},
		"Claude": {harness.Claude, map[string]string{
			".claude/settings.json": theirHooks, ".claude.json": `{"id":12345678901234567890,"mcpServers":{"other":{"command":"x"}}}`,
		}},
		"Claude on Windows": {harness.Claude, map[string]string{".claude/settings.json": "\ufeff" + strings.ReplaceAll(theirHooks, "\n", "\r\n")}},
		"Codex": {harness.Codex, map[string]string{
			".codex/hooks.json": theirHooks, ".codex/config.toml": "# Mine.\nmodel = 'm'\n\n[mcp_servers.other]\ncommand = \"x\" # why\n",
		}},
		"Gemini":           {harness.Gemini, map[string]string{".gemini/settings.json": "// Top.\n{\n\t/* a */ \"theme\": \"dark\" // last\n}\n"}},
		"OpenCode":         {harness.OpenCode, map[string]string{".config/opencode/opencode.jsonc": "{\n  // Nothing yet.\n}\n"}},
		"a trailing comma": {harness.OpenCode, map[string]string{".config/opencode/opencode.json": "{\n  \"model\": \"m\",\n}\n"}},
	} {
		t.Run(title, func(t *testing.T) {
			h := newHome(t, c.files)
			w := Wiring{Harness: c.harness, Program: "/old/renamed/gh-monitor"}
			h.apply(w)
			w.Program = program
			wired := h.apply(w)
			var all string
			for _, text := range wired {
				all += text
			}
			for text, want := range map[string]bool{program: true, `"mcp"`: true, "name: gh-monitor": true, "/old/": false, "PROGRAM": false} {
				if strings.Contains(all, text) != want {
					t.Errorf("%q is there: %v, want %v", text, !want, want)
				}
			}
			if diff := cmp.Diff(wired, h.apply(w)); diff != "" {
				t.Errorf("a second setup changed something:\n%s", diff)
			}
			w.Remove = true
			for range 2 {
				if diff := cmp.Diff(c.files, h.apply(w)); diff != "" {
					t.Errorf("after removal:\n%s", diff)
				}
			}
		})
	}
}

func TestASettingsFileThatCannotBeParsedIsRefused(t *testing.T) {
	for _, c := range []struct {
		harness          harness.Name
		path, text, want string
	}{
		{harness.Claude, ".claude/settings.json", "{\n\"a\": }", "line 2"},
		{harness.Claude, ".claude/settings.json", "{} // no", "comment"},
		{harness.Claude, ".claude/settings.json", "[]", "not a JSON object"},
		{harness.Claude, ".claude/settings.json", `{"hooks":{"Stop":{}}}`, `"Stop"`},
		{harness.Claude, ".claude.json", `{"mcpServers":[]}`, `"mcpServers"`},
		{harness.Codex, ".codex/config.toml", "a = 1\nb = ", "line 2"},
		{harness.Codex, ".codex/config.toml", `mcp_servers = {other = {command = "x"}}`, "cannot be edited safely"},
		{harness.Gemini, ".gemini/settings.json", "\xff\xfe{\x00}\x00", "not valid JSON"},
		{harness.OpenCode, ".config/opencode/opencode.json", "{", "not valid JSON"},
	} {
		newHome(t, map[string]string{c.path: c.text})
		changes, err := Wiring{Harness: c.harness, Program: program}.Plan()
		if changes != nil || err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), filepath.Base(c.path)) {
			t.Errorf("%q: got %v, want a refusal with %q", c.text, err, c.want)
		}
	}
}

func TestWhatTheUserAddedBesideOurEntriesStays(t *testing.T) {
	h := newHome(t, map[string]string{
		".gemini/settings.json": `{"mcpServers":{"gh-monitor":{"command":"old","trust":true,"env":{"A":"1"}}},
			"hooks":{"AfterAgent":[{"hooks":[{"command":"gh monitor hook"},{"command":"theirs"}]}]}}`,
		".codex/config.toml": "[mcp_servers.\"gh-monitor\"]\ncommand = \"old\"\nargs = [\n  \"mcp\",\n]\ntool_timeout_sec = 90\n\n# Theirs.\n[tui]\na = 1\n",
	})
	got := gjson.Get(h.apply(Wiring{Harness: harness.Gemini, Program: program})[".gemini/settings.json"],
		`[mcpServers.gh-monitor.command,mcpServers.gh-monitor.trust,mcpServers.gh-monitor.env.A,hooks.AfterAgent.0.hooks,hooks.AfterAgent.#]`).Raw
	if want := `["` + program + `",true,"1",[{"command":"theirs"}],2]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := h.apply(Wiring{Harness: harness.Codex, Program: program})[".codex/config.toml"]; !strings.Contains(got, "= 90") || !strings.Contains(got, program) {
		t.Errorf("after a move:\n%s", got)
	}
	if got := h.apply(Wiring{Harness: harness.Codex, Remove: true})[".codex/config.toml"]; got != "\n# Theirs.\n[tui]\na = 1\n" {
		t.Errorf("after removal:\n%s", got)
	}
}

func TestRemovalLeavesNoTrailingComma(t *testing.T) {
	h := newHome(t, map[string]string{".claude.json": `{"a":1 ,"mcpServers":{"gh-monitor":{}}}`})
	if got := h.apply(Wiring{Harness: harness.Claude, Remove: true})[".claude.json"]; got != `{"a":1 }` {
		t.Errorf("got %s", got)
	}
}

func TestALinkedFileStaysLinkedAndKeepsItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	h := newHome(t, map[string]string{"dotfiles/claude.json": "{}\n"})
	target := filepath.Join(h.dir, "dotfiles/claude.json")
	h.must(os.Chmod(target, 0o644))
	h.must(os.Symlink(target, filepath.Join(h.dir, ".claude.json")))
	if got := h.apply(Wiring{Harness: harness.Claude, Program: program})["dotfiles/claude.json"]; !strings.Contains(got, program) {
		t.Errorf("the link's target is %q", got)
	}
	files := h.apply(Wiring{Harness: harness.Claude, Remove: true})
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o644 || files[".claude.json"] != "{}\n" {
		t.Errorf("after removal: %v, %v, %q", info, err, files)
	}
}

func TestOurLinesAreKnownAgainOnEverySystem(t *testing.T) {
	for _, name := range []harness.Name{harness.Claude, harness.Codex, harness.Gemini} {
		for system, path := range map[string]string{"linux": "/it's here/monitor", "windows": `C:\It's here\gh-monitor.exe`} {
			w := Wiring{Harness: name, Program: path}
			for _, line := range []string{w.commandLine(system), w.waiterLine()} {
				if !generatedLine.MatchString(line) && !plainCall.MatchString(line) {
					t.Errorf("a second setup would not know %s", line)
				}
			}
		}
	}
}
