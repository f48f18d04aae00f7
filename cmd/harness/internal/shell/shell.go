// Package shell reads a script that an agent has run, to learn which programs it started and with what
// arguments and input. It runs nothing: a value that only running the script would reveal is Unknown.
package shell

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in a word for a part whose value the script does not show.
const Unknown = "\uffff"

const (
	// maxText bounds a file or a word, well above what a forge takes as a comment.
	maxText = 1 << 20
	// maxDepth bounds shells within shells.
	maxDepth = 3
	// maxWrapperArgs bounds the arguments of a wrapper that may come before its command.
	maxWrapperArgs = 10
)

// Known reports whether a text has no Unknown part.
func Known(text string) bool { return !strings.Contains(text, Unknown) }

// Command is one start of a program. It may not have been reached, or may have failed.
type Command struct {
	// Program has no directory and no .exe.
	Program string
	Args    []string
	Stdin   string
	// Repeated is set in a loop or a function, and under xargs.
	Repeated bool

	dirs  []string          // where a relative path may start, the likeliest first
	files map[string]string // what the script had written by then, by path
}

// ReadFile returns the text of a file that the command names, or of its input for "-". If the script does not
// show what it wrote there, the file is read from disk as it is now.
func (c Command) ReadFile(path string) string {
	if path == "-" || path == "/dev/stdin" {
		return c.Stdin
	}

	if text, written := c.files[path]; written && Known(text) {
		return text
	}
	for _, dir := range c.dirs {
		full := resolve(dir, path)
		if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
			continue
		}
		if data, err := os.ReadFile(full); err == nil {
			return string(data)
		}
	}
	return Unknown
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Commands lists the commands of a bash script that ran in dir. One that cannot be parsed has none.
func Commands(script, dir string) []Command {
	r := newReader(dir)
	r.readScript(script)
	return r.commands
}

// reader follows a script from its first line to its last, through every branch.
type reader struct {
	dirs      []string
	variables map[string]string
	files     map[string]string
	repeated  bool
	depth     int
	commands  []Command
	// pipesStrings is set for PowerShell, where a string or a variable on its own prints itself.
	pipesStrings bool
}

func newReader(dir string) *reader {
	return &reader{dirs: []string{dir}, variables: map[string]string{}, files: map[string]string{}}
}

// readScript parses a script and collects its commands.
func (r *reader) readScript(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || r.depth >= maxDepth {
		return
	}
	r.depth++
	r.readStatements(file)
	r.depth--
}

// readStatements reads each outermost statement within a node.
func (r *reader) readStatements(within syntax.Node) {
	syntax.Walk(within, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			r.readStatement(node, Unknown)
			return false
		case *syntax.Assign:
			r.assign(node)
			return false
		case *syntax.WordIter:
			delete(r.variables, node.Name.Value)
		}
		return true
	})
}

func (r *reader) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		return
	}
	value := r.expandWord(a.Value)
	if a.Append || a.Array != nil || a.Index != nil {
		value = Unknown
	}
	r.variables[a.Name.Value] = value
}

// readStatement collects the commands of one statement, and returns what it prints.
func (r *reader) readStatement(s *syntax.Stmt, stdin string) (stdout string) {
	stdin = r.redirectedInput(s.Redirs, stdin)
	stdout = Unknown
	switch cmd := s.Cmd.(type) {
	case nil:
		stdout = stdin // as in $(<file)
	case *syntax.CallExpr:
		stdout = r.readCall(cmd, stdin)
	case *syntax.BinaryCmd:
		first := r.readStatement(cmd.X, stdin)
		if cmd.Op == syntax.Pipe {
			stdout = r.readStatement(cmd.Y, first)
		} else {
			r.readStatement(cmd.Y, stdin)
		}
	case *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
		outer := r.repeated
		r.repeated = true
		r.readStatements(cmd)
		r.repeated = outer
	default:
		r.readStatements(cmd)
	}

	r.recordOutput(s.Redirs, stdout)
	return stdout
}

// recordOutput remembers the text of each file to which a statement's output is redirected.
func (r *reader) recordOutput(redirects []*syntax.Redirect, stdout string) {
	for _, redirect := range redirects {
		writesFile := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut
		if redirect.N != nil || !writesFile {
			continue
		}

		path := r.expandWord(redirect.Word)
		r.files = maps.Clone(r.files) // earlier commands keep theirs
		if redirect.Op == syntax.AppOut {
			r.files[path] = Unknown
		} else {
			r.files[path] = stdout
		}
	}
}

// redirectedInput returns a statement's input after its redirections.
func (r *reader) redirectedInput(redirects []*syntax.Redirect, stdin string) string {
	for _, redirect := range redirects {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = r.hereDocument(redirect)
		case syntax.WordHdoc:
			stdin = r.expandWord(redirect.Word)
		case syntax.RdrIn:
			stdin = r.newCommand(nil, stdin).ReadFile(r.expandWord(redirect.Word))
		}
	}
	return stdin
}

// wrappers are the programs that run the rest of their arguments as a command.
var wrappers = []string{"env", "command", "exec", "nohup", "timeout", "xargs"}

// readCall records a simple command, and returns what it prints.
func (r *reader) readCall(call *syntax.CallExpr, stdin string) string {
	var words []string
	for _, w := range call.Args {
		words = append(words, r.expandWord(w))
	}
	if len(words) == 0 {
		r.readStatements(call) // only assignments
		return ""
	}
	if r.pipesStrings && len(words) == 1 && call.Args[0].Lit() == "" {
		return words[0]
	}

	c := r.newCommand(words, stdin)
	switch {
	case slices.Contains(wrappers, c.Program):
		// Their options differ, so any argument may be the program.
		for i := range c.Args[:min(len(c.Args), maxWrapperArgs)] {
			inner := r.newCommand(c.Args[i:], stdin)
			inner.Repeated = inner.Repeated || c.Program == "xargs"
			r.commands = append(r.commands, inner)
		}
	case c.runsInlineScript():
		r.readScript(c.Args[1])
	case c.Program == "cd" && len(c.Args) == 1:
		// A harness may report the directory from after the script, so that stays a candidate.
		r.dirs = []string{resolve(r.dirs[0], c.Args[0]), r.dirs[len(r.dirs)-1]}
	default:
		r.commands = append(r.commands, c)
	}
	return c.output()
}

func (r *reader) newCommand(words []string, stdin string) Command {
	c := Command{Stdin: stdin, Repeated: r.repeated, dirs: r.dirs, files: r.files}
	if len(words) > 0 {
		name := words[0][strings.LastIndexAny(words[0], `/\`)+1:]
		c.Program = strings.TrimSuffix(name, ".exe")
		c.Args = words[1:]
	}
	return c
}

// output returns what the command prints, if it only passes a text on.
func (c Command) output() string {
	switch n := len(c.Args); {
	case c.Program == "cat" && n == 0:
		return c.Stdin
	case c.Program == "cat" && n == 1:
		return c.ReadFile(c.Args[0])
	case c.Program == "echo" && n > 0 && c.Args[0] == "-e":
		return controlEscapes.Replace(strings.Join(c.Args[1:], " "))
	case c.Program == "echo":
		return strings.Join(c.Args, " ")
	case c.Program == "printf" && n == 1:
		return controlEscapes.Replace(c.Args[0])
	case c.Program == "printf" && n > 1 && (c.Args[0] == `%s\n` || (c.Args[0] == "%s" && n == 2)):
		return strings.Join(c.Args[1:], "\n")
	}
	return Unknown
}

// runsInlineScript reports whether the command is a shell that is given a script with -c or -lc.
func (c Command) runsInlineScript() bool {
	isShell := slices.Contains([]string{"bash", "sh", "zsh"}, c.Program)
	return isShell && len(c.Args) >= 2 && strings.HasSuffix(c.Args[0], "c")
}
