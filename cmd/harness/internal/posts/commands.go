package posts

import (
	"slices"
	"strings"

	"gh-monitor/cmd/harness/internal/shell"
	"gh-monitor/cycle/event"
)

// commandLine is a command of gh or tea, with its arguments split into flags and other words.
type commandLine struct {
	shell.Command
	words []string
	flags []flag
}

type flag struct{ name, value string }

// valueFlags are the flags that take a value in the commands that post.
var valueFlags = strings.Fields(`-R --repo -b --body -F --body-file --attach -X --method -f --raw-field --field --Field
	-H --header --input -q --jq -t --template --hostname --cache -p --preview -l --login --remote -o --output`)

func parseCommandLine(c shell.Command) commandLine {
	line := commandLine{Command: c}
	for i := 0; i < len(c.Args); i++ {
		arg := c.Args[i]
		if arg == "--" {
			line.words = append(line.words, c.Args[i+1:]...)
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			line.words = append(line.words, arg)
			continue
		}

		name, value, hasValue := strings.Cut(arg, "=")
		if isShortWithValue := arg[1] != '-' && len(arg) > 2; isShortWithValue {
			name, value, hasValue = arg[:2], strings.TrimPrefix(arg[2:], "="), true
		}
		if !hasValue && line.takesValue(name) && i+1 < len(c.Args) {
			i++
			value = c.Args[i]
		}
		line.flags = append(line.flags, flag{name: name, value: value})
	}
	return line
}

// takesValue reports whether a flag takes the next argument as its value.
func (l commandLine) takesValue(name string) bool {
	switch name {
	case "-c", "--comment":
		return l.word(1) != "review"
	case "-r", "-d", "--description":
		return l.Program == "tea"
	}
	return slices.Contains(valueFlags, name)
}

// word returns the argument at that place among those that are not flags, or "".
func (l commandLine) word(i int) string {
	if i < len(l.words) {
		return l.words[i]
	}
	return ""
}

func (l commandLine) has(names ...string) bool {
	return slices.ContainsFunc(l.flags, func(f flag) bool { return slices.Contains(names, f.name) })
}

// value returns the last value of a flag that has these names, or "".
func (l commandLine) value(names ...string) (value string) {
	for _, f := range l.flags {
		if slices.Contains(names, f.name) {
			value = f.value
		}
	}
	return value
}

// parseCommand returns what a command posts, and whether it posts at all.
func parseCommand(c shell.Command) (post, bool) {
	if c.Program != "gh" && c.Program != "tea" {
		return post{}, false
	}

	switch line := parseCommandLine(c); {
	case line.has("-h", "--help"):
		return post{}, false
	case line.word(0) == "api":
		return parseAPI(line)
	case c.Program == "gh":
		return parseGH(line)
	default:
		return parseTea(line)
	}
}

// parseGH returns what a command of gh other than api posts, and whether it posts at all.
func parseGH(line commandLine) (post, bool) {
	p := post{
		repo: parseRepo(line.value("-R", "--repo")),
		body: line.value("-b", "--body"),
		edit: line.has("--edit-last"),
	}
	p.setItem(line.word(2))

	switch line.word(0) + " " + line.word(1) {
	case "pr comment", "issue comment":
		if line.has("--delete-last", "-w", "--web") {
			return post{}, false
		}
		p.printsURL = true
	case "pr review":
		if line.has("-a", "--approve") {
			p.verdict = event.Approved
		}
	case "pr close", "pr reopen":
		p.body = line.value("-c", "--comment")
		return p, p.body != ""
	default:
		return post{}, false
	}

	if file := line.value("-F", "--body-file"); file != "" {
		p.body = line.ReadFile(file)
	}
	if line.has("--attach") {
		p.body += shell.Unknown // gh adds the file's address
	}
	return p, true
}

// parseTea returns what a command of tea other than api posts, and whether it posts at all.
func parseTea(line commandLine) (post, bool) {
	p := post{repo: parseRepo(line.value("-r", "--repo"))}
	isPull := slices.Contains([]string{"pulls", "pull", "pr"}, line.word(0))
	var rest []string
	switch {
	case line.word(0) == "comment" || line.word(0) == "c":
		rest = line.words[1:]
	case isPull && slices.Contains([]string{"approve", "lgtm", "a"}, line.word(1)):
		rest = line.words[2:]
		p.verdict = event.Approved
	case isPull && line.word(1) == "reject":
		rest = line.words[2:]
		p.verdict = event.ChangesRequested
	}
	if len(rest) == 0 {
		return post{}, false
	}

	p.setItem(rest[0])
	p.body = strings.Join(rest[1:], " ")
	if p.body == "" && p.verdict == "" {
		p.body = line.Stdin
	}
	return p, true
}

// mayListComments reports whether a command that posts nothing could print the URL of a person's comment.
func mayListComments(c shell.Command) bool {
	if c.Program != "gh" {
		return slices.Contains([]string{"tea", "gh-monitor", "curl", "wget"}, c.Program)
	}
	line := parseCommandLine(c)
	silentOnComments := []string{"create", "ready", "edit", "checks", "merge", "checkout"}
	return line.word(0) != "pr" || !slices.Contains(silentOnComments, line.word(1))
}
