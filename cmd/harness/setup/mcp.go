package setup

import (
	"strings"

	"gh-monitor/cmd/harness"
)

// forwardedVariables are the environment variables with which the MCP server finds its files and its forge.
// Codex passes on only those that are named.
var forwardedVariables = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "BITBUCKET_TOKEN", "BITBUCKET_EMAIL",
	"GH_HOST", "GH_REPO", "GH_CONFIG_DIR", "GH_MONITOR_AGENT",
	"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "DBUS_SESSION_BUS_ADDRESS",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
}

// mcpServer is an MCP server as Claude Code and Gemini list it.
type mcpServer struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// openCodeServer is an MCP server as OpenCode lists it.
type openCodeServer struct {
	Type    string   `json:"type"`
	Command []string `json:"command"`
}

func (w Wiring) claudeServer() mcpServer {
	command := w.serverCommand()
	return mcpServer{Type: "stdio", Command: command[0], Args: command[1:]}
}

// serverCommand returns the words that start the MCP server. No shell runs them, so they cannot look for
// the program as a hook does. Claude Code drops the plugin's server only for one with the same words.
func (w Wiring) serverCommand() []string {
	if w.Extension && (w.scope() != User || w.Harness == harness.Claude) {
		return append(strings.Fields(ghCommand), "mcp")
	}
	return []string{w.Program, "mcp"}
}

// tokenReferences returns a reference to each token variable for Gemini, which otherwise
// withholds tokens from a server.
func tokenReferences() map[string]string {
	env := map[string]string{}
	for _, variable := range forwardedVariables {
		if strings.HasSuffix(variable, "TOKEN") {
			env[variable] = "${" + variable + ":-}"
		}
	}
	return env
}

// editServerEntry returns the edit that registers or removes our MCP server in the object under key. What the
// user has added to its entry stays.
func editServerEntry[T any](w Wiring, key string, entry T) func(node) error {
	return func(root node) error {
		return root.editMember(key, "{}", func(servers node) error {
			if w.Remove {
				servers.drop(programName)
				return nil
			}
			return servers.editMember(programName, "{}", func(ours node) error {
				ours.merge(compactJSON(entry))
				return nil
			})
		})
	}
}
