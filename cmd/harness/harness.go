// Package harness describes the programs in which agents run, such as Claude Code and Codex. It records which
// session holds an agent and whether that session is busy, idle or gone, and it knows how to wake one.
// Its subpackages answer a harness's hooks and write its settings.
package harness

import (
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/ref"
)

// Name identifies a harness. It is also the name of the harness's program.
type Name string

// The harnesses.
const (
	Claude   Name = "claude"
	Codex    Name = "codex"
	Gemini   Name = "gemini"
	OpenCode Name = "opencode"
)

// Names lists the harnesses.
func Names() []Name { return []Name{Claude, Codex, Gemini, OpenCode} }

// ParseName returns the harness that a text names. It also accepts the name of the harness's npm package.
func ParseName(text string) (Name, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	for _, suffix := range []string{"-code", "-cli", "-ai"} {
		name = strings.TrimSuffix(name, suffix)
	}
	if slices.Contains(Names(), Name(name)) {
		return Name(name), nil
	}

	var known []string
	for _, harness := range Names() {
		known = append(known, string(harness))
	}
	return "", fmt.Errorf("%q is not a harness%s; use one of %s, or set wake_command for another",
		text, ref.Suggest(name, known), strings.Join(known, ", "))
}
