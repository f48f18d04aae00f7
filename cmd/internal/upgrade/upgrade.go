// Package upgrade lets a long-running process notice that its executable has been
// replaced or removed, and carry on as the new one.
package upgrade

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// State is what has become of an executable.
type State int

const (
	// Unchanged means that the process should go on as it is. That includes an upgrade that is still under way.
	Unchanged State = iota
	// Replaced means that another program is there, whole, and runs.
	Replaced
	// Gone means that nothing that runs has been there for GoneAfter.
	Gone
)

const (
	// SettleTime is how long a new file must stay as it is before it is tried, and the pause between two tries.
	SettleTime = time.Second
	// GoneAfter is how long the file must stay missing or broken to count as gone.
	// `gh extension upgrade` removes it and then downloads the new one in its place.
	GoneAfter = 30 * time.Second

	probeTimeout = 5 * time.Second
)

// Executable is the file that a process was started from. It is for one goroutine.
type Executable struct {
	// Path is empty if the system cannot name the file, which then counts as unchanged.
	Path string

	// original is the file at the start, and latest the file at the last check. Nil is a missing file.
	original, latest os.FileInfo
	// changed is when latest was first seen, and probed when it was last tried.
	changed, probed time.Time
	// runs is set once latest has been seen to run.
	runs bool
}

// Self records the executable of this process. Call it when the process starts.
func Self() *Executable { return At(ownPath()) }

// At records the executable at a path.
func At(path string) *Executable {
	file := stat(path)
	if file == nil {
		return &Executable{}
	}
	return &Executable{Path: path, original: file, latest: file}
}

// ownPath returns the path of this process's executable. It prefers the name that the process was started by
// to the file behind it, because a package manager upgrades by pointing a link at another file.
func ownPath() string {
	resolved, err := os.Executable()
	if err != nil {
		return ""
	}
	named, err := exec.LookPath(os.Args[0])
	if err == nil {
		named, err = filepath.Abs(named)
	}
	if err != nil || !sameVersion(stat(named), stat(resolved)) {
		return resolved
	}
	return named
}

// Check returns the state of the executable. It costs one stat, except that it runs
// a new file with --version to learn whether it is whole. Call it repeatedly: the
// call that first sees a change always returns Unchanged.
func (e *Executable) Check(now time.Time) State {
	if e.Path == "" {
		return Unchanged
	}

	file := stat(e.Path)
	clockSetBack := now.Before(e.probed)
	if !sameVersion(file, e.latest) || clockSetBack {
		e.latest = file
		e.changed = now
		e.probed = now
		e.runs = false
	}
	if sameVersion(file, e.original) {
		return Unchanged
	}

	if file != nil && !e.runs && now.Sub(e.probed) >= SettleTime {
		e.probed = now
		e.runs = probe(e.Path)
	}
	switch {
	case e.runs:
		return Replaced
	case now.Sub(e.changed) >= GoneAfter:
		return Gone
	}
	return Unchanged
}

// Restart turns this process into the program that is now at Path, with the same
// arguments, process id and standard streams. Each of env is a NAME=VALUE pair to
// set for it. No deferred call runs, and every other file is closed, locks included.
//
// Restart returns only if it fails, as it always does on Windows. The error says
// what happened, and the caller adds what to do next.
func (e *Executable) Restart(env ...string) error {
	// Cmd.Environ keeps the last of two values for a name, where a new process would read the first.
	environ := (&exec.Cmd{Env: append(os.Environ(), env...)}).Environ()
	err := replaceProcess(e.Path, append([]string{e.Path}, os.Args[1:]...), environ)
	return fmt.Errorf("%s was replaced, and this process cannot carry on with the new version: %w", e.Path, err)
}

// GoneError describes the state Gone. The caller adds what to do next.
func (e *Executable) GoneError() error {
	if e.latest != nil {
		return fmt.Errorf("%s was replaced by a file that does not run", e.Path)
	}
	return fmt.Errorf("%s was moved or removed", e.Path)
}

// stat returns nil for a file that cannot be found.
func stat(path string) os.FileInfo {
	file, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return file
}

// sameVersion reports whether two calls of stat found the same content, or both found nothing.
func sameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// probe reports whether the program at path runs.
func probe(path string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	return exec.CommandContext(ctx, path, "--version").Run() == nil
}
