package setup

import (
	_ "embed" // for the plugin
	"path/filepath"
	"strings"

	"gh-monitor/cmd/harness"
)

//go:embed opencode.js
var openCodePluginSource string

// files returns every file that setup writes or edits for the harness.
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

	editSettings := editJSON(strictJSON, w.editHooks, rules.editClaude)
	editServers := editJSON(strictJSON, editServerEntry(w, "mcpServers", w.claudeServer()))
	return []managedFile{
		{path: paths.hooks, description: w.withRules("hooks"), edit: editSettings},
		rules.listFile(),
		{path: paths.mcpServers, description: "MCP server", edit: editServers},
	}, nil
}

func (w Wiring) codexFiles(paths configPaths) []managedFile {
	files := []managedFile{
		{path: paths.hooks, description: "hooks", edit: editJSON(strictJSON, w.editHooks)},
		{path: paths.mcpServers, description: w.withRules("MCP server"), edit: w.editCodexConfig},
	}
	return append(files, w.rulesFile(filepath.Join(paths.root, "rules", programName+".rules"), w.codexRules())...)
}

func (w Wiring) geminiFiles(paths configPaths) []managedFile {
	command := w.serverCommand()
	server := mcpServer{Command: command[0], Args: command[1:], Env: tokenReferences()}
	editSettings := editJSON(commentedJSON, w.editHooks, editServerEntry(w, "mcpServers", server))

	files := []managedFile{{path: paths.hooks, description: "hooks, MCP server", edit: editSettings}}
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

	server := openCodeServer{Type: "local", Command: w.serverCommand()}
	editSettings := editJSON(commentedJSON, editServerEntry(w, "mcp", server), rules.editOpenCode)
	return []managedFile{
		{path: paths.hooks, description: "plugin", edit: w.replaceWith(w.openCodePlugin())},
		{path: paths.mcpServers, description: w.withRules("MCP server"), edit: editSettings},
		rules.listFile(),
	}, nil
}

func (w Wiring) openCodePlugin() string {
	return strings.Replace(openCodePluginSource, `"PROGRAM"`, compactJSON(w.Program), 1)
}

// replaceWith returns the edit for a file that is ours alone: it writes the text, or deletes
// the file for a removal.
func (w Wiring) replaceWith(text string) editFunc {
	if w.Remove {
		return fixedText("")
	}
	return fixedText(text)
}

// fixedText returns the edit that gives a file this text, whatever it had.
func fixedText(text string) editFunc {
	return func(string) (string, error) { return text, nil }
}
