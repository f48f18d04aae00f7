package setup

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/ref"
)

// releasedClaudeHooks returns the settings that the first release wrote for Claude Code.
func releasedClaudeHooks(path string) string {
	call := ref.Shell(filepath.ToSlash(path))
	line := encode(call+" hook claude || exit 1", "", "")
	waiter := encode(call+" hook claude --wait; [ $? -eq 10 ] || exit 0; exit 2", "", "")
	return strings.NewReplacer(
		"RUN", `{"type":"command","command":`+line+`,"timeout":30}`,
		"END", `{"type":"command","command":`+line+`}`,
		"WAIT", `{"type":"command","command":`+waiter+`,"timeout":1213200,"asyncRewake":true}`,
	).Replace(`{"hooks":{
		"PostToolUse":[{"matcher":"Bash","hooks":[RUN]}], "PostToolUseFailure":[{"matcher":"Bash","hooks":[RUN]}],
		"SessionEnd":[{"hooks":[END]}], "SessionStart":[{"hooks":[RUN,WAIT]}], "Stop":[{"hooks":[RUN,WAIT]}],
		"StopFailure":[{"hooks":[RUN]}], "UserPromptSubmit":[{"hooks":[RUN]}]}}`)
}

// releasedCodexHooks returns the hooks that the first release wrote for Codex on Linux and macOS.
func releasedCodexHooks(path string) string {
	return fmt.Sprintf(`{"hooks":{
		"PostToolUse":[{"matcher":"Bash","hooks":[%[1]s,"timeout":30}]}], "SessionEnd":[{"hooks":[%[1]s}]}],
		"SessionStart":[{"hooks":[%[1]s,"timeout":30}]}], "Stop":[{"hooks":[%[1]s,"timeout":30}]}],
		"UserPromptSubmit":[{"hooks":[%[1]s,"timeout":30}]}]}}`,
		`{"type":"command","command":`+encode(ref.Shell(path)+" hook codex || exit 1", "", ""))
}

func TestReleasedClaudeHooksAreRecognisedUpdatedAndRemoved(t *testing.T) {
	released := map[string]string{".claude/settings.json": releasedClaudeHooks("/it's gone/monitor")}
	h := newHome(t, released)
	found := Inspect(harness.Claude, "").Hooks
	if len(found) != 1 || found[0].Current || found[0].Runs() || found[0].Program != "/it's gone/monitor" {
		t.Errorf("found %+v", found)
	}

	settings := h.apply(Wiring{Harness: harness.Claude, Program: program})[".claude/settings.json"]
	if strings.Contains(settings, "s gone") {
		t.Errorf("an old line is left:\n%s", settings)
	}
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "Stop", "StopFailure"} {
		if got := gjson.Get(settings, "hooks."+event+".#.hooks.#.asyncRewake").Raw; got != "[[true]]" {
			t.Errorf("the waiters of %s are %s", event, got)
		}
	}

	if left := newHome(t, released).apply(Wiring{Harness: harness.Claude, Remove: true}); len(left) > 0 {
		t.Errorf("a removal left %v", left)
	}
}

func TestReleasedCodexHooksKeepTheirTrustWhileTheyWork(t *testing.T) {
	self, err := os.Executable()
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs this program's path, and a POSIX line")
	}
	h := newHome(t, map[string]string{".codex/hooks.json": releasedCodexHooks(self)})
	if got := h.apply(Wiring{Harness: harness.Codex, Program: self})[".codex/hooks.json"]; got != releasedCodexHooks(self) {
		t.Errorf("they became:\n%s", got)
	}
	if found := Inspect(harness.Codex, "").Hooks; len(found) != 1 || !found[0].Current {
		t.Errorf("found %+v", found)
	}

	h.apply(Wiring{Harness: harness.Codex, Program: program})
	lines := ourLines(gjson.Parse(h.files()[".codex/hooks.json"]), "Stop")
	if len(lines) != 1 || lines[0].program() != program || !lines[0].searches() {
		t.Errorf("after a move: %q", lines)
	}
}

func TestCodexServerMovesBetweenGHAndAName(t *testing.T) {
	const direct = "[mcp_servers.gh-monitor]\ncommand = \"gh-monitor\"\nargs = [\"mcp\", \"--as\", \"monitor\", \"-R\", \"a/b\"]\n"
	h := newHome(t, map[string]string{"p/.codex/config.toml": direct})
	w := Wiring{Harness: harness.Codex, Program: programName, Project: filepath.Join(h.dir, "p"), Extension: true}

	want := strings.NewReplacer(`"gh-monitor"`, `"gh"`, `["mcp"`, `["monitor", "mcp"`).Replace(direct)
	if got := h.apply(w)["p/.codex/config.toml"]; got != want {
		t.Errorf("through gh:\n%s", got)
	}
	w.Extension = false
	if got := h.apply(w)["p/.codex/config.toml"]; got != direct {
		t.Errorf("by name again:\n%s", got)
	}
}

// skillFolders returns the folders that have a copy of the skill.
func skillFolders(files map[string]string) (folders []string) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if folder, ok := strings.CutSuffix(path, "/skills/gh-monitor/SKILL.md"); ok {
			folders = append(folders, folder)
		}
	}
	return folders
}

func TestEachHarnessFindsOneCopyOfTheSkill(t *testing.T) {
	released := map[string]string{".codex/skills/gh-monitor/SKILL.md": "old"}
	if left := newHome(t, released).apply(Wiring{Harness: harness.Codex, Remove: true}); len(left) > 0 {
		t.Errorf("a removal left %v", left)
	}

	h := newHome(t, released)
	for i, step := range []struct {
		harness harness.Name
		remove  bool
		want    []string
	}{
		{harness.Gemini, false, []string{".codex", ".gemini"}},
		{harness.Codex, false, []string{".agents"}},
		{harness.OpenCode, false, []string{".agents"}},
		{harness.Gemini, true, []string{".agents"}},
		{harness.Codex, true, []string{".config/opencode"}},
		{harness.OpenCode, true, nil},
	} {
		files := h.apply(Wiring{Harness: step.harness, Program: program, Remove: step.remove})
		if diff := cmp.Diff(step.want, skillFolders(files)); diff != "" {
			t.Errorf("after step %d:\n%s", i, diff)
		}
	}
}

func TestALinkedSkillFolderKeepsTheSkill(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links")
	}
	h := newHome(t, map[string]string{".agents/skills/gh-monitor/SKILL.md": "old", ".codex/hooks.json": "{}"})
	h.must(os.Symlink(filepath.Join(h.dir, ".agents", "skills"), filepath.Join(h.dir, ".codex", "skills")))
	files := h.apply(Wiring{Harness: harness.Codex, Program: program})
	if got := files[".agents/skills/gh-monitor/SKILL.md"]; !strings.Contains(got, "name: gh-monitor") {
		t.Errorf("the skill is %q", got)
	}
}
