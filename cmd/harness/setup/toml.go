package setup

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const serverTable = "[mcp_servers." + programName + "]"

var (
	tableHeader = regexp.MustCompile(`^\s*\[\[?[\w."' -][^\]]*\]\]?\s*(#.*)?$`)
	ourHeader   = regexp.MustCompile(`^\s*\[\s*mcp_servers\s*\.\s*["']?` + programName + `["']?\s*(\]|\.)`)
	commandKey  = regexp.MustCompile(`^\s*command\s*=`)
	argsKey     = regexp.MustCompile(`^\s*args\s*=\s*\[`)
	monitorArg  = regexp.MustCompile(`["']monitor["']\s*,[ \t]*`)
)

// codexConfig is Codex's config.toml, with our server set apart from the other settings.
type codexConfig struct {
	others map[string]any
	listed bool
	// command is the server's program, and viaGH whether its first argument is gh's word for this extension.
	command string
	viaGH   bool
	// tools has the settings of single tools.
	tools map[string]any
}

// editCodexConfig edits our server in Codex's config.toml. It works on lines, since no TOML writer keeps
// comments, and then checks that nothing but our server has changed.
func (w Wiring) editCodexConfig(text string) (string, error) {
	before, err := readCodexConfig(text)
	if err != nil || (w.Remove && !before.listed) {
		return text, err
	}
	words := w.serverCommand()
	viaGH := len(words) > 2

	var edited string
	switch {
	case w.Remove:
		edited = rewriteServer(text, func(string) string { return "" })
	case before.listed:
		edited = repointServer(text, before, words[0], viaGH)
	default:
		table := fmt.Sprintf("%s\ncommand = %s\nargs = %s\nenv_vars = %s\n",
			serverTable, compactJSON(words[0]), stringArray(words[1:]), stringArray(forwardedVariables))
		edited = appendTable(text, table)
	}
	if w.Allow {
		edited = approveTools(edited, before)
	}

	after, err := readCodexConfig(edited)
	asWanted := after.command == words[0] && after.viaGH == viaGH
	if w.Remove {
		asWanted = !after.listed
	}
	if err != nil || !asWanted || !reflect.DeepEqual(before.others, after.others) {
		return "", errors.New("its MCP servers are written in a form that cannot be edited safely; " +
			"give each a table such as " + serverTable)
	}
	return edited, nil
}

// repointServer changes the program of a server that is listed. Arguments that the user has added stay.
func repointServer(text string, before codexConfig, command string, viaGH bool) string {
	dropMonitor := before.viaGH && !viaGH
	return rewriteServer(text, func(line string) string {
		switch {
		case commandKey.MatchString(line) && before.command != command:
			return "command = " + compactJSON(command) + "\n"
		case argsKey.MatchString(line) && viaGH && !before.viaGH:
			return strings.Replace(line, "[", `["monitor", `, 1)
		case dropMonitor && monitorArg.MatchString(line):
			dropMonitor = false
			return strings.Replace(line, monitorArg.FindString(line), "", 1)
		}
		return line
	})
}

// approveTools lets the allowed tools run unasked, except those for which the user has settings.
func approveTools(text string, before codexConfig) string {
	for _, tool := range allowedTools {
		if before.tools[tool] == nil {
			text = appendTable(text, fmt.Sprintf("[mcp_servers.%s.tools.%s]\napproval_mode = \"approve\"\n",
				programName, tool))
		}
	}
	return text
}

func appendTable(text, table string) string {
	if text == "" {
		return table
	}
	return strings.TrimSuffix(text, "\n") + "\n\n" + table
}

// stringArray returns an array of strings as TOML and Starlark write it.
func stringArray(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = compactJSON(word)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func readCodexConfig(text string) (codexConfig, error) {
	config := codexConfig{others: map[string]any{}}
	if err := toml.Unmarshal([]byte(text), &config.others); err != nil {
		var decodeErr *toml.DecodeError
		if errors.As(err, &decodeErr) {
			line, _ := decodeErr.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return codexConfig{}, fmt.Errorf("it is not valid TOML (%w)", err)
	}

	servers, _ := config.others["mcp_servers"].(map[string]any)
	entry, listed := servers[programName].(map[string]any)
	args, _ := entry["args"].([]any)
	config.listed = listed
	config.command, _ = entry["command"].(string)
	config.viaGH = len(args) > 0 && args[0] == "monitor"
	config.tools, _ = entry["tools"].(map[string]any)

	delete(servers, programName)
	if servers != nil && len(servers) == 0 {
		delete(config.others, "mcp_servers")
	}
	return config, nil
}

// rewriteServer passes the lines of our server's tables through change. Comments and blank lines stay, except
// for the blank line before a table that is removed.
func rewriteServer(text string, change func(line string) string) string {
	var edited bytes.Buffer
	inside := false
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		header := tableHeader.MatchString(bare)
		if header {
			inside = ourHeader.MatchString(bare)
		}
		if inside && bare != "" && bare[0] != '#' {
			line = change(line)
		}
		if header && line == "" && bytes.HasSuffix(edited.Bytes(), []byte("\n\n")) {
			edited.Truncate(edited.Len() - 1)
		}
		edited.WriteString(line)
	}
	return edited.String()
}
