// Package skills owns the instructions for agents that ship inside the binary.
package skills

import _ "embed" // for the skill's text

// Monitor is the SKILL.md of the gh-monitor skill.
//
//go:embed gh-monitor/SKILL.md
var Monitor string
