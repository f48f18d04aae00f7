package shell

import (
	"regexp"
	"strings"
)

// powerShellToken matches what PowerShell writes differently from bash.
var powerShellToken = regexp.MustCompile(`(?sm)` + strings.Join([]string{
	`@'\n.*?\n'@`, `@"\n.*?\n"@`, // here-strings
	`'(?:[^']|'')*'`, `"(?:[^"\x60]|\x60.|"")*"`, // strings
	`\x60.`, `\\`, // its escape character, and bash's
	`\$(?:env:)?\w+ *= *`, // an assignment
	`(?:^|;) *& `,         // the call operator
	`\(Get-Content[^()\n]*\)`,
}, "|"))

var powerShellEscape = regexp.MustCompile(`(?s)\x60.|\\|""`)

// PowerShellCommands lists the commands of a PowerShell script, by translating it to bash. That works as far
// as the script keeps to programs, strings, variables and pipes. A script with a block gives no commands.
func PowerShellCommands(script, dir string) []Command {
	script = powerShellToken.ReplaceAllStringFunc(strings.ReplaceAll(script, "\r\n", "\n"), tokenInBash)
	r := newReader(dir)
	r.pipesStrings = true
	r.readScript(script)
	return r.commands
}

// tokenInBash translates one match of powerShellToken into bash.
func tokenInBash(token string) string {
	singleQuoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	switch {
	case strings.HasPrefix(token, "@'"):
		return singleQuoted(token[3 : len(token)-3])
	case strings.HasPrefix(token, `@"`):
		return doubleQuoted(strings.ReplaceAll(token[3:len(token)-3], `"`, `""`))
	case token[0] == '\'':
		return singleQuoted(strings.ReplaceAll(token[1:len(token)-1], "''", "'"))
	case token[0] == '"':
		return doubleQuoted(token[1 : len(token)-1])
	case token[0] == '`':
		return `\` + token[1:]
	case token == `\`:
		return `\\`
	case token[0] == '$':
		return strings.TrimPrefix(strings.Trim(token, "$= "), "env:") + "="
	case token[0] == '(':
		return "$" + strings.NewReplacer("Get-Content", "cat", " -Raw", "", " -Path", "", `\`, `\\`).Replace(token)
	}
	return strings.TrimSuffix(token, "& ")
}

// doubleQuoted turns the inside of a PowerShell string into a bash string with the same variables.
func doubleQuoted(text string) string {
	return `"` + powerShellEscape.ReplaceAllStringFunc(text, func(escape string) string {
		switch last := escape[len(escape)-1:]; {
		case escape == "`n", escape == "`r", escape == "`t":
			return controlEscapes.Replace(`\` + last)
		case strings.ContainsAny(last, "$`\"\\"):
			return `\` + last
		}
		return escape[1:]
	}) + `"`
}
