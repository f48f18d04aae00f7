//go:build unix

package upgradetest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
)

// samplePath holds what the first release's setup and init wrote. It is never regenerated.
const samplePath = "testdata/released.txtar"

// harness says where a harness keeps what setup writes, and what it calls the steps of a turn.
type harness struct {
	name, agent       string
	hookFile, mcpFile string
	prompt, turnEnd   string
}

var harnesses = []harness{
	{
		name: "claude", agent: "builder", hookFile: ".claude/settings.json", mcpFile: ".claude.json",
		prompt: "UserPromptSubmit", turnEnd: "Stop",
	},
	{
		name: "codex", agent: "reviewer", hookFile: ".codex/hooks.json", mcpFile: ".codex/config.toml",
		prompt: "UserPromptSubmit", turnEnd: "Stop",
	},
	{
		name: "gemini", agent: "tester", hookFile: ".gemini/settings.json", mcpFile: ".gemini/settings.json",
		prompt: "BeforeAgent", turnEnd: "AfterAgent",
	},
	{
		name: "opencode", agent: "writer",
		hookFile: "config/opencode/plugins/gh-monitor.js", mcpFile: "config/opencode/opencode.json",
	},
}

// sampleFiles returns the frozen files by their names, with this home's paths filled in.
func (h *home) sampleFiles() map[string]string {
	archive, err := txtar.ParseFile(samplePath)
	h.must(err)

	fill := strings.NewReplacer("@PROGRAM@", h.program, "@HOME@", h.shell.Home)
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = fill.Replace(string(file.Data))
	}
	return files
}

func TestReleasedHooksDeliver(t *testing.T) {
	for _, harness := range harnesses {
		t.Run(harness.name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t, cmdtest.Binary(t))
			a := h.newAgent(harness.agent, forgetest.Writer, "--interval", "1s")
			for name, text := range h.sampleFiles() {
				h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
				h.must(os.WriteFile(h.path(name), []byte(text), 0o700))
			}

			a.ask()
			a.expect(about("message.request", a.issue))
			s := session{agent: a, harness: harness}
			s.start()
			s.checkHooks()
			s.checkMCPServer()
			s.checkSetupAgain()
		})
	}
}

// session plays a harness: it runs whatever the harness's files name, as they name it.
type session struct {
	agent   agent
	harness harness
}

// hookLines returns the command lines that are registered for an event: the waiters, or else the others.
func (s session) hookLines(event string, waiters bool) (lines []string) {
	settings := s.agent.home.read(s.harness.hookFile)
	for _, hook := range gjson.Get(settings, "hooks."+event+".#.hooks|@flatten").Array() {
		if hook.Get("asyncRewake").Bool() == waiters {
			lines = append(lines, hook.Get("command").Str)
		}
	}
	return lines
}

// runHook runs the one hook, or the one waiter, that is registered for an event.
func (s session) runHook(event string, waiter bool) cmdtest.Result {
	h, shell := s.agent.home, s.agent.shell
	h.Helper()
	lines := s.hookLines(event, waiter)
	if len(lines) != 1 {
		h.Fatalf("%s has %d hooks for %s: %q", s.harness.name, len(lines), event, lines)
	}

	cmd := shell.Program("sh", "-c", lines[0])
	input := fmt.Sprintf(`{"hook_event_name":%q,"session_id":"%s-1","cwd":%q}`, event, s.harness.name, shell.Dir)
	cmd.Stdin = strings.NewReader(input)
	return shell.Wait(cmd)
}

// report tells the hooks of an event, and returns what they hand to the model.
func (s session) report(event string) string {
	s.agent.home.Helper()
	result := s.runHook(event, false)
	if result.Code != 0 || result.Stderr != "" {
		s.agent.home.Fatalf("the %s hook of %s: %+v", event, s.harness.name, result)
	}
	return result.Stdout
}

// pluginDriver loads the plugin as OpenCode 1 does, sends a prompt, and prints what the plugin adds to it.
const pluginDriver = `
const client = { session: { get: async () => ({ data: {} }) } }
const hooks = await (await import(process.argv[1])).default.server({ client, directory: process.cwd() })
const parts = []
await hooks["chat.message"]({ sessionID: "opencode-1" }, { message: { id: "m1" }, parts })
console.log(parts.map((part) => part.text).join("\n"))
`

// prompt starts a turn, and returns what is added to the user's prompt.
func (s session) prompt() string {
	if s.harness.name != "opencode" {
		return s.report(s.harness.prompt)
	}
	h, shell := s.agent.home, s.agent.shell
	module := h.path("plugin.mjs")
	h.must(os.WriteFile(module, []byte(h.read(s.harness.hookFile)), 0o600))
	return shell.Must(shell.Program(forgetest.Program(h, "node"), "--input-type=module", "-e", pluginDriver, module))
}

// start opens the session and leaves it in its first turn. It must be told which agent it is.
func (s session) start() {
	greeting := ""
	if s.harness.name != "opencode" {
		greeting = s.report("SessionStart")
	}
	greeting += s.prompt()
	if !strings.Contains(greeting, s.agent.id) {
		s.agent.home.Fatalf("%s is not told its identity: %q", s.harness.name, greeting)
	}
}

// checkDelivers posts a request, which the route must hand over, and only once.
func (s session) checkDelivers(name string, route func() string) {
	s.agent.home.Helper()
	text := s.agent.ask()
	s.agent.home.waitFor(s.harness.name+"'s "+name, func() bool { return strings.Contains(route(), text) })
	s.agent.expect()
}

// checkHooks runs every hook of an open session, and ends the session.
func (s session) checkHooks() {
	s.checkDelivers("prompt", s.prompt)
	if s.harness.name == "opencode" {
		return
	}
	s.checkDelivers("end of a turn", func() string { return s.report(s.harness.turnEnd) })

	if s.harness.name == "claude" {
		s.report(s.harness.turnEnd) // with nothing new, the session becomes idle
		text := s.agent.ask()
		const exitWake = 2
		if woken := s.runHook("Stop", true); woken.Code != exitWake || !strings.Contains(woken.Stderr, text) {
			s.agent.home.Fatalf("the waiter did not wake the session: %+v", woken)
		}
	}

	settings := s.agent.home.read(s.harness.hookFile)
	for _, event := range gjson.Get(settings, "hooks.@keys").Array() {
		s.report(event.Str)
	}
	s.report("SessionEnd")
}

// tomlServer matches the program and the one argument of Codex's entry.
var tomlServer = regexp.MustCompile(`(?m)^\[mcp_servers.gh-monitor\]\ncommand = "(.*)"\nargs = \["(\w+)"\]$`)

// mcpCommand returns the words that start the registered MCP server.
func (s session) mcpCommand() (words []string) {
	settings := s.agent.home.read(s.harness.mcpFile)
	if match := tomlServer.FindStringSubmatch(settings); match != nil {
		return match[1:]
	}
	const paths = "[mcpServers.gh-monitor.command,mcpServers.gh-monitor.args,mcp.gh-monitor.command]|@flatten"
	for _, word := range gjson.Get(settings, paths).Array() {
		words = append(words, word.Str)
	}
	return words
}

// checkMCPServer starts the registered server, whose cycle tool must deliver a new request.
func (s session) checkMCPServer() {
	h, words := s.agent.home, s.mcpCommand()
	if len(words) == 0 {
		h.Fatalf("%s has no MCP server", s.harness.name)
	}
	transport := &mcp.CommandTransport{Command: s.agent.shell.Program(words[0], words[1:]...)}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(h.Context(), transport, nil)
	h.must(err)
	defer client.Close()

	s.checkDelivers("MCP server", func() string {
		result, err := client.CallTool(h.Context(), &mcp.CallToolParams{Name: "cycle"})
		h.must(err)
		return fmt.Sprint(result.StructuredContent)
	})
}

// checkSetupAgain runs today's setup over the released files. One of everything must be left, and work.
func (s session) checkSetupAgain() {
	h := s.agent.home
	s.agent.run("setup", s.harness.name)

	serverNames := regexp.MustCompile(`"gh-monitor":|\[mcp_servers.gh-monitor\]`)
	if settings := h.read(s.harness.mcpFile); len(serverNames.FindAllString(settings, -1)) != 1 {
		h.Errorf("%s does not have one MCP server:\n%s", s.harness.name, settings)
	}
	if s.harness.name != "opencode" {
		for _, event := range gjson.Get(h.read(s.harness.hookFile), "hooks.@keys").Array() {
			hooks, waiters := s.hookLines(event.Str, false), s.hookLines(event.Str, true)
			if len(hooks) != 1 || len(waiters) > 1 {
				h.Errorf("%s has these for %s: %q", s.harness.name, event.Str, slices.Concat(hooks, waiters))
			}
		}
	}
	s.checkDelivers("prompt after setup", s.prompt)
}
