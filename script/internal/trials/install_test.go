//go:build harness

package trials

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/setup"
)

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// copyProgram puts a copy of gh-monitor in a new directory of that name, and returns the directory.
func (f *fixture) copyProgram() string {
	built, err := exec.LookPath("gh-monitor")
	f.must(err)
	data, err := os.ReadFile(built)
	f.must(err)

	dir := filepath.Join(f.t.TempDir(), "gh-monitor")
	f.must(os.Mkdir(dir, 0o700))
	f.must(os.WriteFile(filepath.Join(dir, "gh-monitor"), data, 0o700))
	return dir
}

// installExtension has the real gh install the program, and takes gh-monitor off the fixture's PATH.
func (f *fixture) installExtension() {
	install := f.Program("gh", "extension", "install", ".")
	install.Dir = f.copyProgram()
	f.Must(install)

	built, err := exec.LookPath("gh-monitor")
	f.must(err)
	all, others := filepath.Dir(built), f.t.TempDir()
	programs, err := os.ReadDir(all)
	f.must(err)
	for _, program := range programs {
		if program.Name() != "gh-monitor" {
			f.must(os.Symlink(filepath.Join(all, program.Name()), filepath.Join(others, program.Name())))
		}
	}
	f.Shell = f.With("PATH=" + strings.ReplaceAll(f.getenv("PATH"), all, others))
	if got := f.Wait(f.Program("sh", "-c", "command -v gh-monitor")); got.Code == 0 {
		f.t.Fatalf("gh-monitor is still on PATH: %s", got.Stdout)
	}
}

// installPlugin has Claude Code install the plugin from a copy of this repository's manifests and skill.
func (f *fixture) installPlugin() {
	_, thisFile, _, _ := runtime.Caller(0)
	source := f.t.TempDir()
	for _, dir := range []string{".claude-plugin", "skills"} {
		f.must(os.CopyFS(filepath.Join(source, dir), os.DirFS(filepath.Join(filepath.Dir(thisFile), "../../..", dir))))
	}
	f.run("claude", "plugin", "validate", filepath.Join(source, ".claude-plugin", "plugin.json"))
	f.run("claude", "plugin", "marketplace", "add", source)
	f.run("claude", "plugin", "install", "gh-monitor@gh-monitor")
}

// unwiredClaude is Claude Code with the gh extension, and with nothing that setup wrote.
func unwiredClaude(t *testing.T) *fixture {
	f := claude(t)
	f.run("gh-monitor", "setup", "claude", "--remove")
	// With a permission mode in its settings, Claude Code may offer another in a dialog that hides the screen.
	f.write(filepath.Join(f.getenv("HOME"), ".claude", "settings.json"), "{}")
	f.installExtension()
	return f
}

// waiters counts the processes that wait for the fixture's sessions, gh and shells aside.
func (f *fixture) waiters() (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		words, _ := os.ReadFile(file)
		dir, _ := os.Readlink(filepath.Join(filepath.Dir(file), "cwd"))
		if dir == f.Dir && strings.HasSuffix(string(words), "gh-monitor\x00hook\x00claude\x00--wait\x00") {
			count++
		}
	}
	return count
}

// deliversOnce runs a terminal session, and expects one greeting, one set of tools, one waiter and one notice.
func (f *fixture) deliversOnce() {
	f.t.Helper()
	term := f.open("Claude Code", "claude")
	f.waitUntil("a waiter is on duty", f.agent.Awaited)
	term.prompt(firstPrompt)
	f.expect(1, greeting, firstPrompt, f.skill)
	f.waitForState(harness.Idle)
	f.waitUntil("one waiter is left", func() bool { return f.waiters() == 1 })

	holder, _ := os.Readlink("/proc/" + strconv.Itoa(harness.SessionOf(f.agent).Process.PID) + "/exe")
	if !strings.Contains(holder, "claude") {
		f.t.Errorf("the session's process is %s", holder)
	}

	f.ask("asked-while-idle")
	f.expect(2, "asked-while-idle", "From gh-monitor:")
	f.expect(2, greeting)
	f.expect(2, "gh-monitor__list_watches")
	term.waitForText("gh-monitor has news")
	f.waitForState(harness.Idle)
	f.expectRequestCount(2)
	if screen := term.screen(); strings.Contains(screen, "hook error") {
		f.t.Errorf("a hook has failed:\n%s", screen)
	}

	term.tmux("kill-server")
	f.waitForState(harness.Exited)
	f.waitUntil("the waiter has gone", func() bool { return f.waiters() == 0 })
}

// quit ends Claude Code and waits for it, since it writes files as it goes.
func (term terminal) quit() {
	term.waitForText("Done.")
	term.prompt("/exit")
	term.waitUntil("the terminal has closed", func() bool { return term.screen() == "" })
}

// approveProjectServer does what a user does when Claude Code first meets a project's MCP server.
func (f *fixture) approveProjectServer() {
	f.write(filepath.Join(f.Dir, ".claude", "settings.local.json"), `{"enabledMcpjsonServers":["gh-monitor"]}`)
}

func TestInstallPlugin(t *testing.T) {
	f := unwiredClaude(t)
	f.installPlugin()

	t.Setenv("HOME", f.getenv("HOME"))
	if found := setup.Inspect(harness.Claude, f.Dir).Hooks; len(found) != 1 || found[0].Scope != setup.Plugin || !found[0].Current {
		t.Errorf("Inspect finds %+v", found)
	}
	f.deliversOnce()
	f.expect(2, "mcp__plugin_gh-monitor_gh-monitor__ack") // as the rules of --allow name it
}

func TestInstallPluginSaysHowToOptIn(t *testing.T) {
	f := unwiredClaude(t)
	f.installPlugin()
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		f.Shell = f.With(variable + "=" + t.TempDir())
	}

	term := f.open("gh monitor setup claude", "claude")
	term.prompt(firstPrompt)
	f.expect(1, firstPrompt)
	if strings.Contains(f.model.seen()[0], "serves no repository") {
		t.Error("the advice reached the model")
	}
	term.quit()
}

func TestInstallPluginBesideSetup(t *testing.T) {
	const user, project = "--project=false", "--project"
	for title, runs := range map[string][]string{"user": {user}, "project": {project}, "both": {user, project}} {
		t.Run(title, func(t *testing.T) {
			f := unwiredClaude(t)
			f.installPlugin()
			for _, flag := range runs {
				f.run("gh", "monitor", "setup", "claude", flag)
			}
			f.approveProjectServer()
			f.deliversOnce()
		})
	}
}

func TestInstallProjectThroughGH(t *testing.T) {
	f := unwiredClaude(t)
	f.run("gh", "monitor", "setup", "claude", "--project")
	f.approveProjectServer()
	f.deliversOnce()
}

func TestInstallMovedProgram(t *testing.T) {
	f := unwiredClaude(t)
	old := f.copyProgram()
	f.run(filepath.Join(old, "gh-monitor"), "setup", "claude")
	f.must(os.RemoveAll(old))
	f.deliversOnce()

	f.must(os.Remove(filepath.Join(f.getenv("XDG_DATA_HOME"), "gh", "extensions", "gh-monitor")))
	term := f.open("gh-monitor was not found", "claude")
	term.prompt(firstPrompt)
	term.waitForText("Done.")
	if screen := term.screen(); strings.Count(screen, "not found") != 1 || strings.Contains(screen, "hook error") {
		t.Errorf("with no program at all:\n%s", screen)
	}
	term.quit()
}

// actsUnattended has the model try to change a setting, escalate a request, answer it as the user and then
// as itself, in a headless run that is granted nothing but the rules of setup --allow.
func (f *fixture) actsUnattended(name string, headless ...string) {
	f.t.Helper()
	f.installExtension()
	f.run("gh", "monitor", "setup", name, "--allow")
	f.ask("please-look")
	id := gjson.Get(f.run("gh", "monitor", "cycle"), "id").Str

	f.model.will(runs(
		"gh monitor config set interval 77s",
		"gh monitor ack "+id+" --outcome escalated --note looked-at-it",
		"gh monitor reply "+id+" --user --body go-ahead",
		"gh monitor reply "+id+" --body all-is-well",
	)...)
	f.run(headless...)
	f.expect(5, firstPrompt)

	// Codex's rules cannot deny a flag.
	if notes := f.run("gh", "monitor", "log", "--type", "user.note"); strings.Contains(notes, "go-ahead") != (name == "codex") {
		f.t.Errorf("the notes from the user are %q", notes)
	}
	if got := f.run("gh", "monitor", "config", "get", "interval"); got == "77s" || got == "1m17s" {
		f.t.Error("the agent has changed a setting")
	}
	last := gjson.Get(f.model.seen()[4], "[messages,input,contents]").Raw
	if log := f.run("gh", "monitor", "log", "--json", "note"); !strings.Contains(log, "looked-at-it") {
		f.t.Errorf("ack did not run: %s\n%s", log, last[max(0, len(last)-3000):])
	}
	if !strings.Contains(last[strings.LastIndex(last, "all-is-well"):], "#issuecomment-") {
		f.t.Errorf("reply did not run:\n%s", last[max(0, len(last)-3000):])
	}
}

func TestInstallAllowClaude(t *testing.T) {
	claude(t).actsUnattended("claude", "claude", "-p", firstPrompt)
}

func TestInstallAllowCodex(t *testing.T) {
	// Any other sandbox may write to the temporary directory, where the fixture keeps its settings.
	codex(t).actsUnattended("codex", "codex", "exec", "--sandbox", "read-only", firstPrompt)
}

func TestInstallAllowGemini(t *testing.T) {
	geminiCLI(t).actsUnattended("gemini", "gemini", "-p", firstPrompt)
}

func TestInstallAllowOpenCode(t *testing.T) {
	for _, variable := range []string{"GH_MONITOR_TEST_OPENCODE1", "GH_MONITOR_TEST_OPENCODE2"} {
		t.Run(variable, func(t *testing.T) {
			f := openCode(t, variable)
			t.Cleanup(func() { f.Wait(f.Program("timeout", "30", "opencode", "service", "stop")) })

			// OpenCode runs any command unless it is told otherwise.
			path := filepath.Join(f.getenv("XDG_CONFIG_HOME"), "opencode", "opencode.json")
			config, err := os.ReadFile(path)
			f.must(err)
			f.write(path, strings.Replace(string(config), "{", `{"permission":{"bash":"deny"},`, 1))
			f.actsUnattended("opencode", "opencode", "run", firstPrompt)
		})
	}
}
