package setup

import (
	"cmp"
	_ "embed" // for the plugin
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/skills"
)

//go:embed opencode.js
var plugin string

// forwarded are the variables with which the MCP server finds its files and its
// forge. Codex passes on only those that are named.
var forwarded = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "BITBUCKET_TOKEN", "BITBUCKET_EMAIL",
	"GH_HOST", "GH_REPO", "GH_CONFIG_DIR", "GH_MONITOR_AGENT",
	"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "DBUS_SESSION_BUS_ADDRESS", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
}

// server is an MCP server as Claude Code and Gemini list it.
type server struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

type localServer struct {
	Type    string   `json:"type"`
	Command []string `json:"command"`
}

func (w Wiring) parts() ([]part, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("cannot find the harness's settings: %w; set HOME", err)
	}
	// dir is the harness's folder: the project's, or else the user's.
	dir := func(shared, personal string) string {
		if w.Project != "" {
			return filepath.Join(w.Project, shared)
		}
		return personal
	}
	switch w.Harness {
	case harness.Claude:
		moved := os.Getenv("CLAUDE_CONFIG_DIR")
		root := dir(".claude", cmp.Or(moved, filepath.Join(home, ".claude")))
		return []part{
			{filepath.Join(root, "settings.json"), "hooks", w.editJSON(strict, w.hooks)},
			{dir(".mcp.json", filepath.Join(cmp.Or(moved, home), ".claude.json")), "MCP server",
				w.editJSON(strict, listServer(w, "mcpServers", server{Type: "stdio", Command: w.Program, Args: []string{"mcp"}}))},
			w.skill(root),
		}, nil
	case harness.Codex:
		personal := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
		root := dir(".codex", personal)
		return []part{
			{filepath.Join(root, "hooks.json"), "hooks", w.editJSON(strict, w.hooks)},
			{filepath.Join(root, "config.toml"), "MCP server", w.editCodexConfig},
			w.skill(dir(".agents", personal)),
		}, nil
	case harness.Gemini:
		root := dir(".gemini", filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini"))
		mcp := listServer(w, "mcpServers", server{Command: w.Program, Args: []string{"mcp"}, Env: tokenReferences()})
		return []part{{filepath.Join(root, "settings.json"), "hooks, MCP server", w.editJSON(commented, w.hooks, mcp)}, w.skill(root)}, nil
	}
	root := dir(".opencode", filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode"))
	config := filepath.Join(root, "opencode.json")
	if _, err := os.Stat(config + "c"); err == nil {
		config += "c"
	}
	return []part{
		{filepath.Join(root, "plugins", name+".js"), "plugin", w.own(strings.Replace(plugin, `"PROGRAM"`, encode(w.Program, "", ""), 1))},
		{config, "MCP server", w.editJSON(commented, listServer(w, "mcp", localServer{"local", []string{w.Program, "mcp"}}))},
		w.skill(root),
	}, nil
}

// tokenReferences names the tokens for Gemini, which withholds them from a server otherwise.
func tokenReferences() map[string]string {
	env := map[string]string{}
	for _, variable := range forwarded {
		if strings.HasSuffix(variable, "TOKEN") {
			env[variable] = "${" + variable + ":-}"
		}
	}
	return env
}

func (w Wiring) skill(root string) part {
	return part{filepath.Join(root, "skills", name, "SKILL.md"), "skill", w.own(skills.Monitor)}
}

// own edits a file that is ours alone.
func (w Wiring) own(text string) func(string) (string, error) {
	if w.Remove {
		text = ""
	}
	return func(string) (string, error) { return text, nil }
}

// listServer registers the MCP server. What the user has added to its entry stays.
func listServer[T any](w Wiring, key string, entry T) func(node) error {
	return func(root node) error {
		return root.within(key, "{}", func(servers node) error {
			if w.Remove {
				servers.drop(name)
				return nil
			}
			return servers.within(name, "{}", func(ours node) error {
				ours.merge(encode(entry, "", ""))
				return nil
			})
		})
	}
}
