// Package process owns telling which program ran a hook, and whether that
// program still runs.
package process

import (
	"os"
	"slices"
	"strings"
)

// Process names one process for good: an id is used again, but not together
// with its start. The zero Process is one that could not be found.
type Process struct {
	PID     int    `json:"pid"`
	Started string `json:"started,omitempty"`
}

// tableEntry is a row of the system's process table.
type tableEntry struct {
	name, started string
	parent        int
}

// Find is the running process with that id.
func Find(pid int) (Process, bool) {
	found, ok := lookUp(pid)
	if !ok {
		return Process{}, false
	}
	return Process{pid, found.started}, true
}

// Dead reports whether the process is known to have ended.
func (p Process) Dead() bool {
	if p.PID <= 0 {
		return false
	}
	now, _ := Find(p.PID)
	return now != p
}

// launchers start a hook for a harness and end with it.
var launchers = []string{"sh", "bash", "dash", "ash", "ksh", "zsh", "fish", "nu", "busybox", "cmd", "powershell", "pwsh", "env", "timeout", "gh"}

// maxLaunchers is enough for a shell, a wrapper script and gh.
const maxLaunchers = 4

// Caller is the nearest ancestor of this process that is no shell.
func Caller() Process {
	var caller Process
	for pid, depth := os.Getppid(), 0; depth <= maxLaunchers; depth++ {
		found, ok := lookUp(pid)
		if !ok {
			break
		}
		caller, pid = Process{pid, found.started}, found.parent
		if !slices.Contains(launchers, strings.TrimSuffix(strings.ToLower(found.name), ".exe")) {
			break
		}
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
		ancestors = append(ancestors, Process{pid, found.started})
		pid = found.parent
	}
	return ancestors
}

// Arguments returns the words of the process's command line, or none if they cannot be read.
func (p Process) Arguments() []string { return arguments(p.PID) }
