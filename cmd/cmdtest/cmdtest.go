// Package cmdtest builds gh-monitor and runs it for tests, the demo and the benchmark, as a user with a private
// home directory.
package cmdtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// Shell is a user's environment and working directory.
type Shell struct {
	Home, Dir string
	Environ   []string
	t         forgetest.TB
}

// NewShell makes a new home, with an empty working directory in it.
func NewShell(t forgetest.TB) Shell {
	t.Helper()
	home := t.TempDir()
	s := Shell{Home: home, Dir: filepath.Join(home, "work"), Environ: forgetest.CleanEnviron(home), t: t}
	if err := os.Mkdir(s.Dir, 0o700); err != nil {
		t.Fatalf("%v", err)
	}
	if program.race {
		s = s.With(failOnRaces(t))
	}
	return s
}

// With returns a copy of the shell with more variables, such as a World's Environ. If a name appears twice,
// the later value wins.
func (s Shell) With(variables ...string) Shell {
	s.Environ = slices.Concat(s.Environ, variables)
	return s
}

// Program returns a command that runs any program in this shell. It does not start it.
func (s Shell) Program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = s.Dir
	cmd.Env = s.Environ
	return cmd
}

// Command returns a command that runs gh-monitor in this shell. It does not start it.
func (s Shell) Command(args ...string) *exec.Cmd { return s.Program(Binary(s.t), args...) }

// Result is a finished program's output and exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Wait runs a command to its end. It fails the test only if the command could not be started.
func (s Shell) Wait(cmd *exec.Cmd) Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr

	err := cmd.Run()
	if cmd.ProcessState == nil {
		s.t.Fatalf("%s: %v", cmd, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Try runs gh-monitor and returns its result, whatever its exit code.
func (s Shell) Try(args ...string) Result {
	s.t.Helper()
	return s.Wait(s.Command(args...))
}

// Must runs a command, which must succeed, and returns its trimmed output.
func (s Shell) Must(cmd *exec.Cmd) string {
	s.t.Helper()
	r := s.Wait(cmd)
	if r.Code != 0 {
		s.t.Fatalf("%s: exit %d\n%s%s", cmd, r.Code, r.Stdout, r.Stderr)
	}
	return strings.TrimSpace(r.Stdout)
}

// Run runs gh-monitor, which must succeed, and returns its trimmed output.
func (s Shell) Run(args ...string) string {
	s.t.Helper()
	return s.Must(s.Command(args...))
}

// Init sets an agent up in a World's repository, and returns a shell that acts as it.
func (s Shell) Init(w forgetest.World, id string, as forgetest.User, args ...string) Shell {
	s.t.Helper()
	s = s.With(w.Environ(as)...).With("GH_MONITOR_AGENT=" + id)
	s.Run(slices.Concat([]string{"init", "--repo", w.Repo().String()}, w.Flags(as), args)...)
	return s
}

// WithGo returns a copy of the shell that can build this module offline, from the Go caches of the user who
// runs the tests.
func (s Shell) WithGo() Shell {
	s.t.Helper()
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	dirs := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(dirs) != 3 {
		s.t.Fatalf("go env: %v", err)
	}
	path := filepath.Join(dirs[0], "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
	return s.With("PATH="+path, "GOCACHE="+dirs[1], "GOMODCACHE="+dirs[2], "GOPROXY=off", "GOTOOLCHAIN=local")
}
