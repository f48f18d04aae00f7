// Package usercmd runs the shell commands in the user's settings: wake_command and notify_command.
package usercmd

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/settings"
)

// gracePeriod is how long a command has to end once it is asked to.
const gracePeriod = 5 * time.Second

// New prepares a command line to run in the agent's checkout, for count events that
// the caller puts on its stdin. What it prints goes to output, or nowhere if that is nil.
func New(ctx context.Context, e *cycle.Engine, line string, count int, output *os.File) *exec.Cmd {
	cmd := shell(ctx, line)
	cmd.Env = append(os.Environ(),
		"GH_REPO="+e.Repo().String(), "GH_MONITOR_AGENT="+e.Agent.ID, "GH_MONITOR_EVENT_COUNT="+strconv.Itoa(count))
	cmd.WaitDelay = gracePeriod
	// The output is a file and not a pipe, because a process that the command leaves running may go on writing.
	if output != nil {
		cmd.Stdout, cmd.Stderr = output, output
	}
	cmd.Dir = workingDir(e.Agent)
	return cmd
}

// workingDir returns the agent's latest checkout that still exists, or none.
func workingDir(agent settings.Agent) string {
	candidates := append(slices.Clone(agent.Checkouts), agent.Checkout())
	for _, dir := range slices.Backward(candidates) {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return ""
}

// Run runs a prepared command to its end.
func Run(cmd *exec.Cmd) error {
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil // it succeeded, and left a process that holds its stdin
}
