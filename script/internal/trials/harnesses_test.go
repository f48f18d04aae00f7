//go:build harness

package trials

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func claude(t *testing.T) *fixture {
	f := newFixture(t, "GH_MONITOR_TEST_CLAUDE")
	f.configureClaude(f.Dir)
	f.run("gh-monitor", "setup", "claude", "--wake")
	return f
}

// configureClaude points Claude Code at the model, and has it trust some directories.
func (f *fixture) configureClaude(trusted ...string) {
	f.Shell = f.With("ANTHROPIC_BASE_URL="+f.model.url, "ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1")
	var projects []string
	for _, dir := range trusted {
		projects = append(projects, quote(dir)+`:{"hasTrustDialogAccepted":true}`)
	}
	f.write(filepath.Join(f.getenv("HOME"), ".claude.json"),
		`{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":["dummy"]},"projects":{`+strings.Join(projects, ",")+`}}`)
	f.write(filepath.Join(f.getenv("HOME"), ".claude", "settings.json"), `{"permissions":{"defaultMode":"default"}}`)
}

func codex(t *testing.T) *fixture {
	f := newFixture(t, "GH_MONITOR_TEST_CODEX")
	f.configureCodex(f.Dir)
	f.run("gh-monitor", "setup", "codex", "--wake")
	f.trustCodexHooks()
	return f
}

// configureCodex points Codex at the model, and has it trust some directories.
func (f *fixture) configureCodex(trusted ...string) {
	f.Shell = f.With("STUB_KEY=dummy")
	f.skill = "gh-monitor/SKILL.md"
	config := fmt.Sprintf(`model = "stub"
model_provider = "stub"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.stub]
name = "stub"
base_url = "%s/v1"
env_key = "STUB_KEY"
`, f.model.url)
	for _, dir := range trusted {
		config += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", dir)
	}
	f.write(filepath.Join(f.getenv("HOME"), ".codex", "config.toml"), config)
}

// stopCodexDaemonAtEnd is for a trial that opens Codex in a terminal, which starts the daemon.
func (f *fixture) stopCodexDaemonAtEnd() {
	f.t.Cleanup(func() { f.Wait(f.Program("timeout", "30", "codex", "app-server", "daemon", "stop")) })
}

// trustCodexHooks does what a user does in /hooks.
func (f *fixture) trustCodexHooks() {
	cmd := f.Program("timeout", "60", "codex", "app-server")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		f.t.Fatal(err)
	}
	defer func() {
		_ = in.Close()
		_ = cmd.Wait()
	}()

	replies := bufio.NewScanner(out)
	replies.Buffer(nil, 1<<20)
	call := func(method, params string) gjson.Result {
		fmt.Fprintf(in, `{"id":%q,"method":%[1]q,"params":%s}`+"\n", method, params)
		for replies.Scan() {
			if reply := gjson.Parse(replies.Text()); reply.Get("id").Str == method && reply.Get("result").Exists() {
				return reply.Get("result")
			}
		}
		f.t.Fatalf("codex app-server gave no result for %s", method)
		return gjson.Result{}
	}
	call("initialize", `{"clientInfo":{"name":"trials","version":"1"}}`)
	for _, hook := range call("hooks/list", `{"cwds":[`+quote(f.Dir)+`]}`).Get("data.0.hooks").Array() {
		trust := fmt.Sprintf(`{%s:{"trusted_hash":%s}}`, hook.Get("key").Raw, hook.Get("currentHash").Raw)
		call("config/batchWrite", `{"edits":[{"keyPath":"hooks.state","mergeStrategy":"upsert","value":`+trust+`}]}`)
	}
}

func geminiCLI(t *testing.T) *fixture {
	f := newFixture(t, "GH_MONITOR_TEST_GEMINI")
	f.Shell = f.With("GOOGLE_GEMINI_BASE_URL="+f.model.url, "GEMINI_API_KEY=dummy")
	dir := filepath.Join(f.getenv("HOME"), ".gemini")
	f.write(filepath.Join(dir, "trustedFolders.json"), `{`+quote(f.Dir)+`:"TRUST_FOLDER"}`)
	f.write(filepath.Join(dir, "settings.json"), `{
  // Gemini allows comments here.
  "model": {"name": "gemini-2.5-flash"},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`)
	f.run("gh-monitor", "setup", "gemini", "--wake")
	return f
}

func openCode(t *testing.T, variable string) *fixture {
	f := newFixture(t, variable)
	f.Shell = f.With("OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true")
	f.write(filepath.Join(f.getenv("XDG_CONFIG_HOME"), "opencode", "opencode.json"), `{"model":"stub/m","autoupdate":false,"share":"disabled","provider":{"stub":
		{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"`+f.model.url+`/v1","apiKey":"dummy"},"models":{"m":{}}}}}`)
	if variable == "GH_MONITOR_TEST_OPENCODE2" {
		// The service's usual port is among those that the system hands to any connection.
		f.run("opencode", "service", "set", "port", "24374")
	}
	f.run("gh-monitor", "setup", "opencode", "--wake")
	return f
}
