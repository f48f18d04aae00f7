package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"gh-monitor/cmd/harness"
)

// configPaths says where a harness keeps its files, for one user or one checkout.
type configPaths struct {
	root       string // the harness's folder
	hooks      string // the file that registers hooks
	mcpServers string // the file that lists MCP servers
	agents     string // the folder that Codex, Gemini and OpenCode all read
}

// paths returns the locations of the harness's files in the wiring's scope.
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
		configDir := os.Getenv("CLAUDE_CONFIG_DIR")
		paths.root = pick(".claude", cmp.Or(configDir, filepath.Join(home, ".claude")))
		paths.hooks = filepath.Join(paths.root, "settings.json")
		paths.mcpServers = pick(".mcp.json", filepath.Join(cmp.Or(configDir, home), ".claude.json"))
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
		withComments := filepath.Join(paths.root, "opencode.jsonc")
		if _, err := os.Stat(withComments); err == nil {
			paths.mcpServers = withComments
		}
	}
	return paths, nil
}
