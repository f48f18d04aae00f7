// Package process finds out which program ran a hook, and whether that program is still running.
package process

import (
	"os"
	"slices"
	"strings"
)

// Process identifies one process for good: the system reuses an id, but never with the same start time. The
// zero Process is one that could not be found.
type Process struct {
	PID     int    `json:"pid"`
	Started string `json:"started,omitempty"`
}

// tableEntry is a row of the system's process table.
type tableEntry struct {
	name, started string
	parent        int
}

// Find returns the running process with that id, if there is one.
func Find(pid int) (Process, bool) {
	found, ok := lookUp(pid)
	if !ok {
		return Process{}, false
	}
	return Process{PID: pid, Started: found.started}, true
}

// Dead reports whether the process is known to have ended.
func (p Process) Dead() bool {
	if p.PID <= 0 {
		return false
	}
	now, _ := Find(p.PID)
	return now != p
}

// launchers are the programs that start a hook for a harness, and end when the hook does.
var launchers = []string{
	"sh", "bash", "dash", "ash", "ksh", "zsh", "fish", "nu", "busybox", "cmd", "powershell", "pwsh",
	"env", "timeout", "gh",
}

// maxLaunchers is enough for a shell, a wrapper script and gh.
const maxLaunchers = 4

// Caller returns the nearest ancestor of this process that is not a shell or another launcher.
func Caller() Process {
	var caller Process
	pid := os.Getppid()
	for range maxLaunchers + 1 {
		found, ok := lookUp(pid)
		if !ok {
			break
		}
		caller = Process{PID: pid, Started: found.started}

		program := strings.TrimSuffix(strings.ToLower(found.name), ".exe")
		if !slices.Contains(launchers, program) {
			break
		}
		pid = found.parent
	}
	return caller
}

// maxAncestors bounds the walk up the process table, in which a reused id can make a circle.
const maxAncestors = 32

// Ancestors lists the processes above this one, nearest first.
func Ancestors() (ancestors []Process) {
	for pid := os.Getppid(); len(ancestors) < maxAncestors; {
		found, ok := lookUp(pid)
		if !ok {
			break
		}
		ancestors = append(ancestors, Process{PID: pid, Started: found.started})
		pid = found.parent
	}
	return ancestors
}

// Arguments returns the words of the process's command line, or none if they cannot be read.
func (p Process) Arguments() []string { return arguments(p.PID) }
