package setup

import (
	"cmp"
	_ "embed" // for the plugin
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gh-monitor/cmd/harness"
)

//go:embed opencode.js
var openCodePluginSource string

// forwardedVariables are the variables with which the MCP server finds its files and its
// forge. Codex passes on only those that are named.
var forwardedVariables = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "BITBUCKET_TOKEN", "BITBUCKET_EMAIL",
	"GH_HOST", "GH_REPO", "GH_CONFIG_DIR", "GH_MONITOR_AGENT",
	"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "DBUS_SESSION_BUS_ADDRESS", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
}

// mcpServer is an MCP server as Claude Code and Gemini list it.
type mcpServer struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

type openCodeServer struct {
	Type    string   `json:"type"`
	Command []string `json:"command"`
}

// configPaths are where a harness keeps its files, for one user or one checkout.
type configPaths struct {
	root       string // the harness's folder
	hooks      string // the file that registers hooks
	mcpServers string // the file that lists MCP servers
	agents     string // the folder that Codex, Gemini and OpenCode all read
}

func (w Wiring) paths() (configPaths, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return configPaths{}, fmt.Errorf("cannot find the harness's settings: %w; set HOME", err)
	}
	// pick chooses the project's path, or else the user's.
	pick := func(shared, personal string) string {
		if w.Project != "" {
			return filepath.Join(w.Project, shared)
		}
		return personal
	}

	paths := configPaths{agents: pick(".agents", filepath.Join(home, ".agents"))}
	switch w.Harness {
	case harness.Claude:
		moved := os.Getenv("CLAUDE_CONFIG_DIR")
		paths.root = pick(".claude", cmp.Or(moved, filepath.Join(home, ".claude")))
		paths.hooks = filepath.Join(paths.root, "settings.json")
		paths.mcpServers = pick(".mcp.json", filepath.Join(cmp.Or(moved, home), ".claude.json"))
	case harness.Codex:
		paths.root = pick(".codex", cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")))
		paths.hooks = filepath.Join(paths.root, "hooks.json")
		paths.mcpServers = filepath.Join(paths.root, "config.toml")
	case harness.Gemini:
		paths.root = pick(".gemini", filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini"))
		paths.hooks = filepath.Join(paths.root, "settings.json")
		paths.mcpServers = paths.hooks
	default:
		configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
		paths.root = pick(".opencode", filepath.Join(configHome, "opencode"))
		paths.hooks = filepath.Join(paths.root, "plugins", programName+".js")
		paths.mcpServers = filepath.Join(paths.root, "opencode.json")
		if _, err := os.Stat(paths.mcpServers + "c"); err == nil {
			paths.mcpServers += "c"
		}
	}
	return paths, nil
}

func (w Wiring) files() ([]managedFile, error) {
	paths, err := w.paths()
	if err != nil {
		return nil, err
	}
	var files []managedFile
	switch w.Harness {
	case harness.Claude:
		files, err = w.claudeFiles(paths)
	case harness.Codex:
		files = w.codexFiles(paths)
	case harness.Gemini:
		files = w.geminiFiles(paths)
	default:
		files, err = w.openCodeFiles(paths)
	}
	return append(files, w.skillFiles(paths)...), err
}

func (w Wiring) claudeFiles(paths configPaths) ([]managedFile, error) {
	rules, err := w.readAddedRules(paths)
	if err != nil {
		return nil, err
	}
	return []managedFile{
		{path: paths.hooks, description: w.withRules("hooks"), edit: w.editJSON(strictJSON, w.editHooks, rules.editClaude)},
		rules.listFile(),
		{path: paths.mcpServers, description: "MCP server", edit: w.editJSON(strictJSON, editServerEntry(w, "mcpServers", w.claudeServer()))},
	}, nil
}

func (w Wiring) claudeServer() mcpServer {
	command := w.serverCommand()
	return mcpServer{Type: "stdio", Command: command[0], Args: command[1:]}
}

func (w Wiring) codexFiles(paths configPaths) []managedFile {
	files := []managedFile{
		{path: paths.hooks, description: "hooks", edit: w.editJSON(strictJSON, w.editHooks)},
		{path: paths.mcpServers, description: w.withRules("MCP server"), edit: w.editCodexConfig},
	}
	return append(files, w.rulesFile(filepath.Join(paths.root, "rules", programName+".rules"), w.codexRules())...)
}

func (w Wiring) geminiFiles(paths configPaths) []managedFile {
	command := w.serverCommand()
	mcp := editServerEntry(w, "mcpServers", mcpServer{Command: command[0], Args: command[1:], Env: tokenReferences()})
	files := []managedFile{{path: paths.hooks, description: "hooks, MCP server", edit: w.editJSON(commentedJSON, w.editHooks, mcp)}}
	if !w.HasRules() {
		return files
	}
	return append(files, w.rulesFile(filepath.Join(paths.root, "policies", programName+".toml"), w.geminiRules())...)
}

func (w Wiring) openCodeFiles(paths configPaths) ([]managedFile, error) {
	rules, err := w.readAddedRules(paths)
	if err != nil {
		return nil, err
	}
	mcp := editServerEntry(w, "mcp", openCodeServer{"local", w.serverCommand()})
	return []managedFile{
		{path: paths.hooks, description: "plugin", edit: w.replaceWith(w.openCodePlugin())},
		{path: paths.mcpServers, description: w.withRules("MCP server"), edit: w.editJSON(commentedJSON, mcp, rules.editOpenCode)},
		rules.listFile(),
	}, nil
}

// serverCommand returns the words that start the MCP server. No shell runs them, so they cannot look for
// the program as a hook does. Claude Code drops the plugin's server only for one with the same words.
func (w Wiring) serverCommand() []string {
	if w.Extension && (w.scope() != User || w.Harness == harness.Claude) {
		return append(strings.Fields(ghCommand), "mcp")
	}
	return []string{w.Program, "mcp"}
}

func (w Wiring) openCodePlugin() string {
	return strings.Replace(openCodePluginSource, `"PROGRAM"`, encode(w.Program, "", ""), 1)
}

// tokenReferences names the tokens for Gemini, which withholds them from a server otherwise.
func tokenReferences() map[string]string {
	env := map[string]string{}
	for _, variable := range forwardedVariables {
		if strings.HasSuffix(variable, "TOKEN") {
			env[variable] = "${" + variable + ":-}"
		}
	}
	return env
}

// replaceWith edits a file that is ours alone.
func (w Wiring) replaceWith(text string) func(string) (string, error) {
	if w.Remove {
		text = ""
	}
	return func(string) (string, error) { return text, nil }
}

// editServerEntry registers the MCP server. What the user has added to its entry stays.
func editServerEntry[T any](w Wiring, key string, entry T) func(node) error {
	return func(root node) error {
		return root.editMember(key, "{}", func(servers node) error {
			if w.Remove {
				servers.drop(programName)
				return nil
			}
			return servers.editMember(programName, "{}", func(ours node) error {
				ours.merge(encode(entry, "", ""))
				return nil
			})
		})
	}
}
